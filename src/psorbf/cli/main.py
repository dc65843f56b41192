"""The `psorbf` program. Commands import their work when they run, to keep start-up short."""

from typing import Annotated

import typer

from psorbf.cli import analysis, export, init, plot, predict, study, train
from psorbf.cli.imports import defer_unused_numpy
from psorbf.errors import UserError
from psorbf.version import __version__

USER_FAULT = 2

app = typer.Typer(
    help="Train RBF networks tuned by particle swarms. Try: psorbf optimize example:wine",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    train.optimize,
    train.forecast,
    train.scan,
    train.inspect,
    predict.predict,
    analysis.explain,
    analysis.design,
    init.init,
    study.compare,
    study.summarize,
    plot.plot,
    export.export,
):
    app.command(cls=analysis.DesignCommand if _command is analysis.design else None)(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"psorbf {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", metavar="", callback=_show_version, help="Show the version."),
    ] = False,
) -> None:
    defer_unused_numpy()


def run_program(arguments: list[str]) -> int:
    """The exit status. A bug of ours is left to raise, with its traceback."""
    try:
        app(arguments, prog_name="psorbf")
    except SystemExit as stop:
        return int(stop.code or 0)
    except UserError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("Out of memory. Close other programs, lower --jobs, or use fewer rows.")
    return 0


def _fail(message: str) -> int:
    from psorbf.cli.terminal import print_err

    print_err(f"Error: {message}", style="red")
    return USER_FAULT
