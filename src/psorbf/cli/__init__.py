"""Commands and their display: the only place that prints."""
