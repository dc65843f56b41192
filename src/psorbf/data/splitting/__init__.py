"""Finding how rows depend on each other, so that held-out rows are truly new."""
