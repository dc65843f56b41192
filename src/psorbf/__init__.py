"""Radial-basis-function networks tuned by particle swarms."""

__version__ = "0.1.0"
