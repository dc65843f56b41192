"""What a model has learned: the importance and the effect of each feature."""
