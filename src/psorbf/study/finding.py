"""Finding the runs in the folders that a user names."""

from collections.abc import Sequence
from pathlib import Path

from psorbf.errors import UserError
from psorbf.output.report import REPORT_NAME
from psorbf.study.layout import RUNS_FOLDER
from psorbf.study.records import NotARunError, Run, is_study, read_run


def find_runs(paths: Sequence[Path]) -> tuple[list[Run], list[str]]:
    """The runs, and a note for each folder that is skipped."""
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no folder {path}. Name run folders, or their parent.")
    # `runs/*` means the same as `runs`, so a study is opened only when nothing else is named.
    if all(map(is_study, paths)):
        paths = [path / RUNS_FOLDER for path in paths]
    folders = {folder.resolve(): folder for path in paths for folder in _candidates(path)}
    runs, notes = [], []
    for folder in folders.values():
        try:
            runs.append(read_run(folder))
        except NotARunError as reason:
            notes.append(f"Skipped {folder}: {reason}.")
    return runs, notes


def _candidates(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path.parent] if path.name == REPORT_NAME else []
    if is_study(path) or (path / REPORT_NAME).exists():
        return [path]
    try:
        return sorted(child for child in path.iterdir() if child.is_dir()) or [path]
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
