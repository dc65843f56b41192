"""From a table to arrays: what each column is for, and the numbers that stand for its cells."""
