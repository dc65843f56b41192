"""The report, tables and figures of a study."""
