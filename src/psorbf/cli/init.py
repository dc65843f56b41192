"""The `init` command."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(help="Where to put the two files.")] = Path(),
    example: Annotated[
        str, typer.Option(help="The sample data: wine, extraction or load.")
    ] = "wine",
) -> None:
    """Write a commented config.yaml and a data.xlsx to replace. Overwrites nothing.

    Example: psorbf init my-study
    """
    from importlib.resources import files

    from psorbf.cli.terminal import print_err, print_out
    from psorbf.config.settings import EXAMPLE_PREFIX
    from psorbf.data import examples
    from psorbf.output.files import write_bytes
    from psorbf.output.tables import write_table

    sample = examples.table(EXAMPLE_PREFIX + example.removeprefix(EXAMPLE_PREFIX))
    config, data = folder / "config.yaml", folder / "data.xlsx"
    template = files("psorbf.config") / "template.yaml"
    writers = {
        config: lambda: write_bytes(config, template.read_bytes()),
        data: lambda: write_table(data, sample.as_columns()),
    }
    for path, write in writers.items():
        if path.exists():
            print_err(f"Kept {path}, which already exists.")
        else:
            write()
            print_out(f"Wrote {path}")
    quoted = f'"{config}"' if " " in str(config) else config
    print_out(f"Put your own table in {data}, with the target last, then run")
    print_out(f"psorbf optimize --config {quoted}", style="bold")
