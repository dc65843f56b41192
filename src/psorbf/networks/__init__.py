"""The fitted network, and a trainer for each kind."""
