"""The names in a study's folder that more than one module must know."""

MANIFEST_NAME = "study.json"
RUNS_FOLDER = "runs"
