"""The `plot` command."""

from pathlib import Path
from typing import Annotated

import typer

from psorbf.cli import options as o
from psorbf.errors import UserError


def plot(
    folder: Annotated[Path, typer.Argument(help="The folder of a run or a study.")],
    assignments: o.SetPlots = None,
    out: Annotated[
        Path | None, typer.Option(help="The folder to write (default: a new one inside FOLDER).")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Draw the figures and tables of a run or a study again. Needs no data, and trains nothing.

    Example: psorbf plot runs/RUN --set plots.language=zh --set plots.width_cm=8
    """
    from psorbf.cli.terminal import print_json, print_notes, print_place
    from psorbf.output.folder import folder_beside
    from psorbf.output.record import open_record
    from psorbf.output.run_files import redraw_run
    from psorbf.study.runner import redraw_study

    changes = o.plot_changes(assignments)
    record = open_record(folder)
    with folder_beside(record.folder, out, "plot") as made:
        redraw = redraw_study if "summary" in record.report else redraw_run
        notes = redraw(record, made, changes)
    print_notes(notes)
    files = sorted(file.name for file in made.glob("*"))
    if not files:
        raise UserError("Nothing could be written.")
    if as_json:
        print_json({"command": "plot", "out": str(made.absolute()), "files": files, "notes": notes})
    else:
        print_place(f"The {len(files)} file(s) are in", made)
