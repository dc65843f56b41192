"""Doing runs, on the cores of this machine or on a cluster."""
