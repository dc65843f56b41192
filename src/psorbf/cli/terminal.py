"""Printing. Results go to standard output; notes and progress to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from psorbf.progress import Progress, silent

CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
UNWRAPPED = 1000
# Notes and the progress bar share a console, so that a note is printed above the bar.
STDERR = Console(stderr=True)


def print_out(text: str, style: str = "") -> None:
    Console().print(_literal(text, style), soft_wrap=True)


def print_err(text: str, style: str = "dim") -> None:
    STDERR.print(_literal(text, style), soft_wrap=True)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print_err(note)


def print_json(content: Any) -> None:
    # ASCII, so that it survives any console's encoding.
    print(json.dumps(content, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> None:
    """The first `labels` columns are set to the left and the rest, being numbers, to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        justify: Any = "left" if index < labels else "right"
        table.add_column(_literal(name), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*map(_literal, row))
    console = Console(width=None if sys.stdout.isatty() else UNWRAPPED)
    console.print("", table, "")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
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
