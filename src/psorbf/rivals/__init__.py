"""The models that papers set beside an RBF network, each tuned on the same folds."""
