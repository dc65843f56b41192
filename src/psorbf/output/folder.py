"""Making the timestamped folder of a run or a study."""

import itertools
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from psorbf.config.settings import EXAMPLE_PREFIX, Settings
from psorbf.output.files import CannotWriteError

LONGEST_NAME = 40


def data_name(source: str) -> str:
    return safe_name(Path(source.removeprefix(EXAMPLE_PREFIX)).stem) or "data"


def safe_name(text: str) -> str:
    """Short, and safe as part of a file name on any system."""
    return re.sub(r"[^\w-]+", "-", text)[:LONGEST_NAME].strip("-")


@contextmanager
def new_folder(out: Path, *words: str) -> Iterator[Path]:
    """Made before the work, so that an unwritable place is found early; removed if left empty."""
    name = "_".join([f"{datetime.now():%Y-%m-%d_%H%M%S}", *words])
    try:
        out.mkdir(parents=True, exist_ok=True)
        folder = _claim(out, name)
    except OSError as error:
        raise CannotWriteError(out, error) from error
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()


def run_folder(settings: Settings, method: str) -> AbstractContextManager[Path]:
    words = data_name(str(settings.data)), method, f"seed{settings.seed}"
    return new_folder(Path(settings.out), *words)


@contextmanager
def folder_beside(run: Path, out: Path | None, command: str) -> Iterator[Path]:
    """For what a command adds to a run: `out`, or a new folder in it if it holds anything."""
    if out is not None and not out.is_file() and not any(out.glob("*")):
        yield out
    else:
        with new_folder(out or run, command) as folder:
            yield folder


def _claim(out: Path, name: str) -> Path:
    # Making a folder is atomic, so two processes never get the same one.
    folder, numbers = out / name, itertools.count(2)
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            folder = out / f"{name}_{next(numbers)}"
        else:
            return folder
