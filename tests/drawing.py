"""Drawing charts in tests, and checking what every figure must hold."""

from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from unittest.mock import patch

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.dates import date2num
from matplotlib.text import Text
from openpyxl import load_workbook

from psorbf.config.settings import Plots
from psorbf.output.figures import saving
from psorbf.output.figures.writing import WORKBOOK_NAME, write_charts


@dataclass
class Drawn:
    figures: dict
    notes: list
    sheets: dict  # {sheet: {header: values}}, as read back from the workbook


def drawn(charts, folder, **plots):
    """Writes the charts, and fails if any text overlaps another or is cut off."""
    figures, faults, save = {}, [], saving.save

    def keep(page, folder, stem):
        save(page, folder, stem)
        figures[stem] = page.figure
        faults.extend(f"{stem}: {fault}" for fault in collisions(page.figure))

    with patch.object(saving, "save", keep):
        notes = write_charts(charts, folder, Plots(**{"dpi": 72} | plots))
    assert not faults, faults
    return Drawn(figures, notes, read_sheets(folder / WORKBOOK_NAME))


def read_sheets(file):
    grids = {sheet.title: sheet.values for sheet in load_workbook(file)}
    return {
        name: {header: trimmed(cells) for header, *cells in zip(*grid, strict=True)}
        for name, grid in grids.items()
    }


def trimmed(cells):
    while cells and cells[-1] is None:
        cells.pop()
    return cells


def texts(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def collisions(figure):
    renderer, boxes, draw = FigureCanvasAgg(figure).get_renderer(), [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text():
            boxes.append((text, text.get_window_extent(renderer).padded(-figure.dpi / 100)))
        draw(text, renderer)

    with patch.object(Text, "draw", record), renderer._draw_disabled():
        figure.draw(renderer)
    for text, box in boxes:
        if not (figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)):
            yield f"{text} is cut off"
    for (a, first), (b, second) in combinations(boxes, 2):
        # The upright boxes around two slanted names overlap though the names do not.
        if first.overlaps(second) and not a.get_rotation() == b.get_rotation() == 45:
            yield f"{a} overlaps {b}"


def points_not_in(sheet, figure):
    """The lines, dots and bars of a figure whose numbers are in no columns of the sheet."""
    columns = [np.array([*map(as_number, cells)]) for cells in sheet.values()]

    def has(*series):
        points = np.column_stack(series).astype(float)
        points = points[~np.isnan(points).any(axis=1)]
        matches = [
            [np.isclose(values[:, None], column, 1e-9, 0) for column in columns]
            for values in points.T
        ]
        xs, ys = ([m for m in each if m.any(axis=1).all()] for each in (matches[0], matches[-1]))
        return any(
            (x[:, : y.shape[1]] & y[:, : x.shape[1]]).any(axis=1).all() for x in xs for y in ys
        )

    for axes in figure.axes:
        for line in axes.lines:
            if line.get_transform() is axes.transData and not has(*line.get_xydata().T):
                yield line
        for dots in axes.findobj(PathCollection):
            if not has(*dots.get_offsets().T):
                yield dots
        yield from (bars for bars in axes.containers if not has(bars.datavalues))


def as_number(cell):
    if isinstance(cell, datetime):
        return date2num(cell)
    return np.nan if isinstance(cell, str | None) else cell
