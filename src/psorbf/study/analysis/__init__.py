"""Grouping finished runs, and testing their differences."""
