"""The default network: a blend of groups of units, each with its own idea of distance."""
