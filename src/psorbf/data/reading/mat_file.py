"""MATLAB's .mat files to named matrices: through SciPy, h5py for version 7.3, and mat-io for
tables and strings. Sizes are checked before anything is unpacked, and no object is ever built
from a class that the file names."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import SEEK_END, BytesIO
from itertools import islice
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from psorbf.data.table import MOST_VALUES
from psorbf.errors import UserError

_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_NUMBERS = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}  # the other types of element
_CELL, _STRUCT, _OBJECT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 5, 16, 17
_COMPLEX = 0x800
_DATA_OBJECTS = ("table", "timetable", "string", "categorical")
_MANY_PARTS = 50  # a longer cell or struct array is a list of samples


@dataclass(frozen=True, eq=False)
class Variable:
    name: str  # as MATLAB reaches it: data.X, sets{2}
    values: NDArray[Any]  # two dimensions, of numbers, or else of objects that are cells
    columns: tuple[str, ...] = ()  # the names in a table
    unreadable: str = ""  # what it is, if no matrix

    def __str__(self) -> str:
        return f"{self.name} ({self.unreadable or '×'.join(map(str, self.values.shape))})"


@dataclass(frozen=True)
class _Object:
    kind: str


@dataclass
class _Budget:
    source: str
    values: int = 0
    size: int = 0

    def spend(self, values: int = 0, size: int = 0) -> None:
        self.values += values
        self.size += size
        if self.values > MOST_VALUES or self.size > 8 * MOST_VALUES:
            raise UserError(
                f"{self.source} would unpack to more than {MOST_VALUES:,} values or "
                f"{8 * MOST_VALUES // 10**6} MB, which is the limit. Save the data alone, as in "
                "save('data.mat', 'X', 'Y'), or fewer rows of it."
            )


def is_mat(path: Path, start: bytes) -> bool:
    """Version 4 has no signature, and `save -ascii` writes text under the same suffix."""
    is_signed = start.startswith(b"MATLAB ") and (b"MAT-file" in start[:20] or b"\0" in start)
    return is_signed or (path.suffix.lower() == ".mat" and b"\0" in start)


def read_variables(path: Path, source: str) -> list[Variable]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            variables = _flattened(_load(path, _Budget(source)))
            if any(each.unreadable in _DATA_OBJECTS for each in variables):
                variables = _with_objects(path) or variables
            return variables
    except UserError, PermissionError:
        raise
    except Exception as error:  # the libraries raise nearly every kind on a damaged file
        raise UserError(
            f"{source} cannot be read as a .mat file ({str(error)[:80] or type(error).__name__}). "
            "It may be damaged or cut short: copy it again, or save it again from MATLAB."
        ) from error


def _load(path: Path, budget: _Budget) -> dict[str, Any]:
    with path.open("rb") as stream:
        header = stream.read(_HEADER)
    if header[124:] in (b"\0\2IM", b"\2\0MI"):
        return _load_hdf5(path, budget)
    from scipy.io import loadmat, whosmat

    if b"\0" in header[:4]:
        budget.spend(sum(abs(prod(map(int, shape))) for _, shape, _ in whosmat(path)))
        return loadmat(path)
    if not (order := {b"IM": "<", b"MI": ">"}.get(header[126:])):
        raise ValueError("it lacks MATLAB's header; in Octave, use save -v7")
    content: dict[str, Any] = {}
    with path.open("rb") as stream:
        for start, size, head in list(_variables(stream, order, _Budget(budget.source))):
            if name := _plain_matrix(head, order, budget):
                content[name] = None  # read below, with no copy in between
                continue
            stream.seek(start)
            element = _checked(stream.read(size), head, order, budget)
            # By default SciPy keeps one byte of each 16-bit character.
            codec = "utf-16-le" if order == "<" else "utf-16-be"
            content |= loadmat(BytesIO(header + element), uint16_codec=codec)
    plain = [name for name, value in content.items() if value is None]
    return content | (loadmat(path, variable_names=plain) if plain else {})


def _variables(stream: BinaryIO, order: str, declared: _Budget) -> Iterator[tuple[int, int, bytes]]:
    """Of a version 5 file: where each starts, its size there, and its first bytes, unpacked."""
    start, end = _HEADER, stream.seek(0, SEEK_END)
    while start < end:
        stream.seek(start)
        head = stream.read(4096)
        kind, size = struct.unpack_from(order + "II", head)
        if start + 8 + size > end or kind not in (_MATRIX, _COMPRESSED):
            raise ValueError("a variable is incomplete")
        head = head if kind == _MATRIX else zlib.decompressobj().decompress(head[8:], 256)
        unpacked, flags, rows, columns = struct.unpack_from(order + "4xI8xI12xii", head)
        declared.spend(abs(rows * columns) * (flags & 0xFF != _OPAQUE), unpacked)
        yield start, 8 + size, head
        start += 8 + size


def _plain_matrix(head: bytes, order: str, budget: _Budget) -> str:
    """The name of a real matrix of numbers, whose first bytes are all that there is to check."""
    size, flags = struct.unpack_from(order + "4xI8xI", head)
    if not _SPARSE < flags & 0xFF < _FUNCTION or flags & _COMPLEX:
        return ""
    _, shape, name, numbers = islice(_elements(memoryview(head)[8:], order, size), 4)
    if numbers[0] not in _NUMBERS:
        raise ValueError("a matrix holds no numbers")
    if len(name[1]):  # or else it holds the objects
        budget.spend(_count(shape[1], order))
    return bytes(name[1]).decode("latin-1")


def _checked(element: bytes, head: bytes, order: str, budget: _Budget) -> bytes:
    """A variable, unpacked. SciPy trusts what a file declares, and crashes if that is wrong."""
    (size,) = struct.unpack_from(order + "4xI", head)
    if struct.unpack_from(order + "I", element) == (_COMPRESSED,):
        stream = zlib.decompressobj()
        element = stream.decompress(memoryview(element)[8:], size + 16)
        if not stream.eof:
            raise ValueError("a variable is not as long as it says")
    parts = _check_matrix(memoryview(element)[8 : 8 + size], order, budget)
    if len(parts) == 4 and not len(parts[2]):  # the objects, as a file within the file
        for _, inner in _elements(parts[3][8:], order, len(parts[3]) - 8):
            _check_matrix(inner, order, budget)
    return element


def _elements(data: memoryview, order: str, end: int) -> Iterator[tuple[int, memoryview]]:
    start = 0
    while start < end:
        kind, size = struct.unpack_from(order + "II", data, start)
        tag = 4 if kind >> 16 else 8  # a small element keeps its size beside its type
        kind, size = (kind & 0xFFFF, kind >> 16) if tag == 4 else (kind, size)
        if kind not in (*_NUMBERS, _MATRIX) or start + tag + size > end:
            raise ValueError("an element is of no known type or size")
        yield kind, data[start + tag : start + tag + size]
        start += -(-(tag + size) // 8) * 8


def _count(shape: memoryview, order: str) -> int:
    if len(shape) < 8:
        raise ValueError("a matrix has no shape")
    return int(abs(prod(struct.unpack(f"{order}{len(shape) // 4}i", shape))))


def _check_matrix(data: memoryview, order: str, budget: _Budget) -> list[memoryview]:
    elements = list(_elements(data, order, len(data)))
    parts = [part for _, part in elements]
    inner = [_check_matrix(part, order, budget) for kind, part in elements if kind == _MATRIX]
    flags = struct.unpack_from(order + "I", parts[0])[0] if parts else _FUNCTION
    if (mclass := flags & 0xFF) in (_FUNCTION, _OPAQUE):
        return []
    budget.spend(count := _count(parts[1], order))
    if mclass in (_CELL, _STRUCT, _OBJECT):
        is_whole = count <= max(len(inner), 1)
    else:
        is_whole = not inner and len(parts) == 4 + bool(flags & _COMPLEX) + 2 * (mclass == _SPARSE)
    if not is_whole:
        raise ValueError("a variable lacks some of its parts")
    return parts


def _load_hdf5(path: Path, budget: _Budget) -> dict[str, Any]:
    import h5py
    from scipy.sparse import csc_array

    def members(group: Any) -> dict[str, Any]:
        if not all(isinstance(group.get(name, getlink=True), h5py.HardLink) for name in group):
            raise ValueError("it links to another file")
        return {name: group[name] for name in group if name[0] != "#"}

    def content(node: Any) -> Any:
        kind = bytes(node.attrs.get("MATLAB_class", b"")).decode()
        budget.spend(1000)  # bounds references that go round in circles
        if "MATLAB_object_decode" in node.attrs:
            return _Object(kind)
        if isinstance(node, h5py.Group):
            parts = {name: content(each) for name, each in members(node).items()}
            if rows := int(node.attrs.get("MATLAB_sparse", 0)):
                data, index, starts = (np.ravel(parts.get(key, [])) for key in ("data", "ir", "jc"))
                budget.spend(rows * len(starts))
                return csc_array((data, index, starts), shape=(rows, len(starts) - 1))
            is_array = parts and not any("MATLAB_class" in node[name].attrs for name in parts)
            fields = [(name, object) for name in parts]
            return np.rec.fromarrays(list(parts.values()), fields) if is_array else parts
        if node.external or node.is_virtual:
            raise ValueError("it links to another file")
        budget.spend(node.size, node.size * node.dtype.itemsize)
        values = np.empty((0, 0)) if node.attrs.get("MATLAB_empty") else node[()].T
        if values.dtype == object:
            return np.frompyfunc(lambda link: content(node.file[link]), 1, 1)(values)
        if kind == "char":
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
        return values

    with h5py.File(path, "r") as file:
        return {name: content(node) for name, node in members(file).items()}


def _with_objects(path: Path) -> list[Variable]:
    try:
        from matio import load_from_mat

        return _flattened(load_from_mat(str(path)))
    except ImportError, UnicodeDecodeError:  # it is an extra, and fails on 16-bit characters
        return []


def _flattened(content: dict[str, Any]) -> list[Variable]:
    return [
        each for name, value in content.items() if name[:2] != "__" for each in _parts(name, value)
    ]


def _parts(name: str, value: Any) -> Iterator[Variable]:
    """The matrices in a value, however structs and cell arrays wrap them."""
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _parts(f"{name}.{field}", inner)
    elif hasattr(value, "iloc"):
        frame = value.reset_index(drop=value.index.name is None)
        yield Variable(name, frame.to_numpy(object, na_value=None), tuple(map(str, frame.columns)))
    elif kind := _other_kind(value):
        yield Variable(name, np.empty((0, 0)), unreadable=kind)
    else:
        if hasattr(value, "tocsc"):
            value = value.tocsc()
            value.check_format()
            value = value.toarray()
        value = np.asarray(value)
        value = (
            value if value.ndim == 2 else value.reshape(-1, *np.squeeze(value).shape[1:2] or [1])
        )
        yield from _array_parts(name, value)


def _other_kind(value: Any) -> str:
    if isinstance(value, _Object):
        return value.kind
    if type(value).__name__ == "MatlabOpaque" and isinstance(value, np.ndarray):
        return str(value.flat[0]["_Class"])
    if type(value).__name__.startswith("Matlab") or not hasattr(value, "dtype"):
        return "object"
    if value.dtype.kind == "c" or getattr(value.dtype, "names", None) == ("real", "imag"):
        return "complex"
    return "×".join(map(str, value.shape)) if sum(size > 1 for size in value.shape) > 2 else ""


def _array_parts(name: str, array: NDArray[Any]) -> Iterator[Variable]:
    fields = array.dtype.names or ()
    if not fields and array.dtype != object:
        yield Variable(name, array if array.dtype.kind in "biuf" else array.astype(str).astype("O"))
        return
    if fields and array.size == 1:
        yield from _parts(name, {field: array[field].item() for field in fields})
        return
    cells = np.column_stack([array[field].ravel("F") for field in fields]) if fields else array
    if not any(np.size(cell) > 1 for cell in cells.flat):
        yield Variable(name, np.frompyfunc(_scalar, 1, 1)(cells), fields)
    elif array.size <= _MANY_PARTS:
        for index, inner in enumerate(array.ravel("F"), 1):
            inner = {field: inner[field] for field in fields} or inner
            yield from _parts(f"{name}({index})" if fields else f"{name}{{{index}}}", inner)
    elif not fields and len({np.shape(cell) for cell in array.flat}) == 1 and 1 in array.shape:
        yield from _parts(name, np.array(array.ravel().tolist()).squeeze())
    else:
        yield Variable(name, np.empty((0, 0)), unreadable=f"{array.size:,} separate arrays")


def _scalar(cell: Any) -> Any:
    if isinstance(cell, np.ndarray):
        cell = cell.item() if cell.size else None
    return float(cell) if isinstance(cell, int) else cell
