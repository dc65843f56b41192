"""From a table to a series: a row for each step of its own calendar."""
