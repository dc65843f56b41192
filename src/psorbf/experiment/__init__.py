"""Split, scan, search, retrain and score. Returns results and writes nothing."""
