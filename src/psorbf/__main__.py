"""The `psorbf` process: what must be set before the commands are imported, and how it ends."""

import gc
import glob
import io
import os
import sys

INTERRUPTED = 130
BLAS_THREADS = (
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def main() -> None:
    # We use cores by whole tasks, so BLAS need not start threads of its own.
    os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))
    # A notebook passes on a backend that may not be installed here, and figures need none.
    os.environ.pop("MPLBACKEND", None)
    # Imports make many objects and little garbage; collecting often wastes a tenth of a run.
    gc.set_threshold(200_000)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or open(os.devnull, "w")  # noqa: PTH123, SIM115
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        setattr(sys, name, stream)
    try:
        from psorbf.cli.main import run_program

        status = run_program(expanded(sys.argv[1:]) if os.name == "nt" else sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    if status == INTERRUPTED:
        # Everything is cleaned up by now, and a normal exit would wait for busy threads.
        os._exit(status)
    gc.freeze()  # spares the interpreter a last collection
    sys.exit(status)


def expanded(arguments: list[str]) -> list[str]:
    """Windows leaves ~, * and ? to the program. Brackets are part of a file's name there."""
    # There `expanduser` takes the file ~old.csv for a home folder, without looking for its user.
    paths = (each if os.path.lexists(each) else os.path.expanduser(each) for each in arguments)  # noqa: PTH111
    return [
        match
        for path in paths
        for match in sorted(glob.glob(path.replace("[", "[[]"))) or [path]  # noqa: PTH207
    ]


if __name__ == "__main__":
    main()
