"""The default network: a blend of kernel ridge regressions, each with its own distance."""
