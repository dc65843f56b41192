"""The figures of a run, and the canvas that they share with those of a study."""
