"""Whether a table has a sample in each column, as MATLAB's networks take it."""

from collections.abc import Sequence

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.cells import Cells
from psorbf.data.words import TEXT

FEW_VARIABLES = 60
_COLUMNS_JUDGED = 500


def samples_are_columns(matrix: Floats) -> bool | None:
    """None if nothing settles it.

    A variable keeps to its own range, so where the variables are the rows, a value's row says
    more about its size than its column does.
    """
    rows, columns = matrix.shape
    if columns <= rows:
        return False
    if rows == 1 or (rows <= 6 and columns > 8 * rows):
        return True
    top = matrix[:_COLUMNS_JUDGED, :_COLUMNS_JUDGED]
    ranks = np.searchsorted(np.sort(top, axis=None), top) / top.size
    by_row, by_column = (ranks.mean(axis).var() / (ranks.var() or 1) for axis in (1, 0))
    is_smooth = np.diff(ranks).var() < 0.2 * ranks.var(axis=1).mean()  # as spectra are
    if by_column > max(0.3, 3 * by_row):
        return False
    if rows <= 12 and columns > (50 if is_smooth else 8) * rows:
        return True
    if by_row > max(0.3, 3 * by_column):
        return True if columns >= 2 * rows and not is_smooth else None
    if columns >= 2 * rows and _are_labels(matrix[-1]) > _are_labels(matrix[:, :-1].ravel()):
        return True
    is_plain = (is_smooth and by_column > by_row) or _are_labels(matrix[:, -1])
    return False if is_plain else None


def _are_labels(numbers: Floats) -> bool:
    return 1 < len(np.unique(numbers[:5000])) <= min(10, len(numbers) / 4)


def grid_is_transposed(columns: Sequence[Cells]) -> bool:
    """Only on firm evidence, since a sheet usually has a sample in each row."""
    height = len(columns[0]) if columns else 0
    if not 1 < height <= FEW_VARIABLES or len(columns) < max(2 * height, 10):
        return False
    body = columns[1:_COLUMNS_JUDGED]  # the first may hold names
    numbers = np.column_stack([cells.numbers for cells in body])
    is_numeric = np.isfinite(numbers).mean(axis=1) > 0.5
    last = {cells.text(-1) for cells in body if cells.kinds[-1] == TEXT}
    if not is_numeric[-1] and is_numeric.any() and 1 < len(last) <= len(body) / 4:
        return True  # a row of classes
    numbers = numbers[is_numeric]
    if len(numbers) < 2 or any(cells.count(TEXT) > height / 2 for cells in body):
        return False
    steps = np.diff(numbers[0, :-1])
    has_wavelengths = numbers[0, 0] > 1 and (np.all(steps > 0) or np.all(steps < 0))
    has_names = not is_numeric[0] and columns[0].count(TEXT) < height - 1
    return not (has_wavelengths or has_names) and bool(samples_are_columns(numbers))


def transposed(columns: Sequence[Cells]) -> list[Cells]:
    def values(cells: Cells) -> list[str | float]:
        pairs = zip(cells.codes.tolist(), cells.numbers.tolist(), strict=True)
        return [cells.words[code] or number for code, number in pairs]

    return [Cells.of(row) for row in zip(*map(values, columns), strict=True)]
