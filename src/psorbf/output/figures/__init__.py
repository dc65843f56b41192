"""Figures, for runs and studies alike: a `Chart` is drawn on a `Page`, by `write_charts`."""
