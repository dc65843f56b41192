"""The container of `model.pkl`: a valid pickle that we never hand to an unpickler.

The file is the pickle of one bytes object, which holds

    MAGIC, SHA-256 of the rest, format version (4 bytes), length of the JSON (8 bytes),
    the JSON, then the arrays' values as little-endian float64.

In the JSON an array is {"shape": [...], "start": index of its first value}.
"""

import hashlib
import json
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from psorbf.errors import UserError

MAGIC = b"psorbf model\n"
PICKLE_START = b"\x80\x04\x8e"  # protocol 4, then a bytes object with an 8-byte length
PICKLE_STOP = b"."
DIGEST_BYTES = 32
SIZES = struct.Struct("<IQ")


def pack(version: int, content: Any) -> bytes:
    arrays: list[np.ndarray] = []

    def reference(array: np.ndarray) -> dict[str, Any]:
        start = sum(earlier.size for earlier in arrays)
        arrays.append(array.astype("<f8"))
        return {"shape": array.shape, "start": start}

    text = json.dumps(content, default=reference).encode()
    body = b"".join([SIZES.pack(version, len(text)), text, *(a.tobytes() for a in arrays)])
    payload = MAGIC + hashlib.sha256(body).digest() + body
    return PICKLE_START + len(payload).to_bytes(8, "little") + payload + PICKLE_STOP


def unpack(path: Path) -> tuple[int, Any]:
    """The format version and the content."""
    body = _verified_body(path)
    version, text_bytes = SIZES.unpack_from(body)
    values = np.frombuffer(body[SIZES.size + text_bytes :], dtype="<f8")

    def dereference(entry: dict[str, Any]) -> Any:
        if entry.keys() != {"shape", "start"}:
            return entry
        array = values[entry["start"] :][: math.prod(entry["shape"])]
        return array.reshape(entry["shape"]).astype(float)

    return version, json.loads(bytes(body[SIZES.size :][:text_bytes]), object_hook=dereference)


def damaged(path: Path) -> UserError:
    return UserError(f"{path} is damaged or incomplete. Copy it again, or repeat its run.")


def _verified_body(path: Path) -> memoryview:
    try:
        with path.open("rb") as stream:
            start, length, magic = (
                stream.read(len(PICKLE_START)),
                stream.read(8),
                stream.read(len(MAGIC)),
            )
            if (start, magic) != (PICKLE_START, MAGIC):
                raise UserError(
                    f"{path} is not a psorbf model. Give the model.pkl from a run folder."
                )
            digest, rest = stream.read(DIGEST_BYTES), memoryview(stream.read())
    except OSError as error:
        raise UserError(
            f"Cannot read the model {path}: {error.strerror}. Give the model.pkl from a run folder."
        ) from None
    body = rest[:-1]
    if (
        int.from_bytes(length, "little") != len(MAGIC) + DIGEST_BYTES + len(body)
        or rest[-1:] != PICKLE_STOP
        or hashlib.sha256(body).digest() != digest
    ):
        raise damaged(path)
    return body
