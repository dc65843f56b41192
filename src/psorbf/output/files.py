"""Writing a file so that it is either whole or absent."""

import itertools
import json
import math
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from psorbf.errors import UserError

RENAME_PAUSES = (0.02, 0.05, 0.1, 0.3, 0.5)  # seconds


class CannotWriteError(UserError):
    def __init__(self, path: Path, cause: OSError) -> None:
        super().__init__(
            f"Cannot write {path}: {cause.strerror or cause}. Check that the disk has room and "
            "that no other program has it open, or choose another place."
        )


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream whose content takes the name `path` only once all of it is on disk."""
    partial = path.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        _rename(partial, path)
    except OSError as error:
        raise CannotWriteError(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _rename(source: Path, path: Path) -> None:
    """Windows refuses for as long as a virus scanner has the new file open."""
    for pause in RENAME_PAUSES:
        with suppress(PermissionError):
            source.replace(path)
            return
        time.sleep(pause)
    source.replace(path)


def write_bytes(path: Path, content: bytes) -> None:
    with whole_file(path) as stream:
        stream.write(content)


def check_not_an_input(output: Path, *inputs: Path) -> None:
    if output.exists() and any(file.exists() and output.samefile(file) for file in inputs):
        raise UserError(f"--output {output} would overwrite an input. Choose another name.")


def unused(path: Path) -> Path:
    """`path`, or else the first that is free of the same with _2, _3 and so on."""
    others = (path.with_stem(f"{path.stem}_{number}") for number in itertools.count(2))
    return next(free for free in itertools.chain([path], others) if not free.exists())


def write_json(path: Path, content: Any) -> None:
    text = json.dumps(plain(content), indent=2, ensure_ascii=False, allow_nan=False)
    write_bytes(path, f"{text}\n".encode(errors="backslashreplace"))


def plain(value: Any) -> Any:
    """Strict JSON values: NumPy's become Python's, and an undefined number becomes None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
