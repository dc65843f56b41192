"""From a file to a table: every format becomes a grid of cells, and the table is found in it."""
