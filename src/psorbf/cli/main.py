"""The `psorbf` program. Commands import their work when they run, to keep start-up short."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from psorbf.cli import analysis, export, init, plot, predict, study, train
from psorbf.errors import UserError
from psorbf.version import __version__

USER_FAULT, INTERRUPTED = 2, 130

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
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # We use cores by whole tasks, so BLAS need not start threads of its own.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # A notebook passes on a backend that may not be installed here, and figures need none.
    os.environ.pop("MPLBACKEND", None)
    # Imports make many objects and little garbage; collecting often wastes a tenth of a run.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = run_program(None)
    if status == INTERRUPTED:
        # Everything is cleaned up by now, and a normal exit would wait for busy threads.
        sys.stdout.flush()
        os._exit(status)
    gc.freeze()  # spares the interpreter a last collection
    sys.exit(status)


def run_program(arguments: list[str] | None) -> int:
    """The exit status. A bug of ours is left to raise, with its traceback."""
    try:
        app(arguments, prog_name="psorbf")
    except SystemExit as stop:
        return int(stop.code or 0)
    except UserError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("Out of memory. Close other programs, lower --jobs, or use fewer rows.")
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _fail(message: str) -> int:
    from psorbf.cli.terminal import print_err

    print_err(f"Error: {message}", style="red")
    return USER_FAULT
