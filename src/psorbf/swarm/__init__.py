"""Swarm optimisers: one loop, and an update rule for each."""
