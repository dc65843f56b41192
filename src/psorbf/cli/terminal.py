"""Printing. Results go to standard output; notes and progress to standard error."""

import errno
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from psorbf.errors import UserError
from psorbf.progress import Progress, silent

CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
UNWRAPPED = 1000
GAP = 3  # between columns


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # where rich would exit as if for a bug


# Notes and the progress bar share a console, so that a note is printed above the bar.
STDERR = _Console(stderr=True)


@contextmanager
def _writing_to(stream: TextIO) -> Iterator[None]:
    """A reader that has gone, as `head` does, is no fault. Results that cannot be saved are."""
    try:
        yield
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # Windows reports a closed pipe as an invalid argument.
        is_closed = isinstance(error, BrokenPipeError) or error.errno == errno.EINVAL
        if stream is sys.stdout and not is_closed:
            raise UserError(f"Cannot write to standard output: {error.strerror}.") from None


def print_out(text: str, style: str = "") -> None:
    with _writing_to(sys.stdout):
        _Console().print(_literal(text, style), soft_wrap=True)


def print_place(lead: str, place: object) -> None:
    """The path has a line to itself, to be copied whole."""
    print_out(lead)
    print_out(str(place), style="bold")


def print_err(text: str, style: str = "dim") -> None:
    with _writing_to(sys.stderr):
        STDERR.print(_literal(text, style), soft_wrap=True)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print_err(note)


def print_json(content: Any) -> None:
    # ASCII, so that it survives any console's encoding.
    with _writing_to(sys.stdout):
        print(json.dumps(content, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> None:
    """The first `labels` columns are set to the left and the rest, being numbers, to the right.

    A table too wide for the terminal is printed in parts, each with those first columns.
    """
    console = _Console(width=None if sys.stdout.isatty() else UNWRAPPED)
    columns = [list(map(_literal, column)) for column in zip(header, *rows, strict=True)]
    parts = [columns[:labels]]
    for column in columns[labels:]:
        width = sum(max(cell.cell_len for cell in each) + GAP for each in (*parts[-1], column))
        if width - GAP > console.width and len(parts[-1]) > labels:
            parts.append(columns[:labels])
        parts[-1].append(column)
    with _writing_to(sys.stdout):
        for part in parts:
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            names, *lines = zip(*part, strict=True)
            for index, name in enumerate(names):
                justify: Any = "left" if index < labels else "right"
                table.add_column(name, justify=justify, overflow="fold")
            for line in lines:
                table.add_row(*line)
            console.print("", table)
        console.print()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    # On Windows rich moves the cursor through standard output, so could not wipe the bar.
    if not sys.stderr.isatty() or (sys.platform == "win32" and not sys.stdout.isatty()):
        yield silent
        return
    from rich import progress as bars

    display = bars.Progress(
        bars.SpinnerColumn("dots" if STDERR.encoding.startswith("utf") else "line"),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=20),
        bars.TextColumn("{task.fields[status]}", markup=False),
        bars.TimeElapsedColumn(),
        bars.TaskProgressColumn("left"),
        bars.TimeRemainingColumn(),
        console=STDERR,
        transient=True,
    )

    def show(stage: str, done: float = 0, total: float | None = None, status: str = "") -> None:
        if not display.tasks or display.tasks[0].description != stage:
            for task in display.task_ids:
                display.remove_task(task)
            display.add_task(stage, total=total, status=status)
        display.update(display.task_ids[0], completed=done, status=status)

    with display:
        yield show


def _literal(text: str, style: str = "") -> Text:
    """Users' text is shown as it is: never read as markup, nor as commands to the terminal."""
    text = text.replace("R²", "R2")  # many consoles, the Chinese one among them, lack ²
    return Text(CONTROL_CHARACTERS.sub(" ", text), style=style)
