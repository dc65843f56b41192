"""Using a finished run: what its model has learned, and which inputs to try next."""
