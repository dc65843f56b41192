"""confusion_matrix.png: counts, with each row's recall and each column's precision."""

from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from psorbf.arrays import Floats, Ints
from psorbf.output.figures.canvas import Canvas
from psorbf.output.figures.digits import write_numbers
from psorbf.output.figures.names import Names
from psorbf.output.figures.panels import color_bar, panels, room_for, save
from psorbf.output.figures.splits import Split
from psorbf.output.figures.style import FONT_SIZE, GREY, INK, PALE
from psorbf.output.figures.ticks import name_ticks, percent

MOST_ABREAST = 6
MOST_IN_DETAIL = 10  # past this, no zeros and no decimals
MOST_WITH_NUMBERS = 36
DIGIT = 0.64 / 72  # inches wide, for each point of the font's size
DARK = 55  # per cent of shade that needs white writing


def draw_confusion(canvas: Canvas, splits: list[Split], names: Names) -> None:
    count, room = len(names.classes), room_for(names.classes)
    side = float(np.interp(count, [2, 4, MOST_ABREAST, 12, 26], [1.9, 2.4, 2.9, 4, 6]))
    across = len(splits) if count <= MOST_ABREAST else 1
    # Abreast, the names on the left serve both matrices.
    shares_names = across > 1 and splits[0].data.schema.classes == names.schema.classes
    gap = (0.3 if shares_names else room + 1, max(0.8 * room, 0.2) + 0.85)
    rows, width = [(across, side)] * (len(splits) // across), across * (side + gap[0]) - gap[0]
    all_axes = panels(canvas, rows, width, gap, left=room, below=room)
    if shares_names:
        all_axes[1].yaxis.set_visible(False)
    for axes, split in zip(all_axes, splits, strict=True):
        matrix = np.array(split.metrics["confusion_matrix"])
        labels = names.classes[: len(matrix)]
        if count <= MOST_WITH_NUMBERS:
            _draw_table(axes, matrix, labels, side)
            _name_margins(axes, len(matrix))
        else:
            _draw_shades(axes, matrix, labels)
        axes.set(xlabel="Predicted class", ylabel="True class")
        axes.set_title(f"{split.name}: {split.accuracy}")
    save(canvas, all_axes[0], "confusion_matrix")


def _row_shares(matrix: Ints) -> Floats:
    """Cells are shaded by these, so that small classes show as well as large ones."""
    return 100 * matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)


def _draw_shades(axes: Axes, matrix: Ints, labels: list[str]) -> None:
    image = axes.imshow(_row_shares(matrix), cmap="Blues", vmin=0, vmax=100, interpolation="none")
    color_bar(axes, image, "Share of the true class (%)")
    name_ticks(axes.xaxis, labels)
    name_ticks(axes.yaxis, labels)


def _draw_table(axes: Axes, matrix: Ints, labels: list[str], side: float) -> None:
    count, shares = len(matrix), _row_shares(matrix)
    edges = np.arange(count + 2) - 0.5
    shades = np.pad(shares, (0, 1), constant_values=np.nan)
    blues = colormaps["Blues"].with_extremes(bad=PALE)
    axes.pcolormesh(edges, edges, shades, cmap=blues, vmin=0, vmax=100, ec="white", lw=0.8)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)

    cells = table_cells(matrix)
    size = min(FONT_SIZE, 0.84 * side / (count + 1) / max(map(len, cells.values())) / DIGIT)
    inks = [
        "white" if shades[cell] > DARK else GREY if text == "0" else INK
        for cell, text in cells.items()
    ]
    write_numbers(axes, [(x, y) for y, x in cells], list(cells.values()), inks, size)

    name_ticks(axes.xaxis, labels)
    name_ticks(axes.yaxis, labels)


def _name_margins(axes: Axes, count: int) -> None:
    """Not as ticks, since words this long would slant the names and push the axis labels away."""
    unit = "" if count <= MOST_IN_DETAIL else " (%)"
    write = partial(axes.annotate, textcoords="offset points", annotation_clip=False)
    turn = 0 if count <= MOST_ABREAST else 90
    write(f"Recall{unit}", (count, count + 0.5), (0, -3.5), ha="center", va="top", rotation=turn)
    if axes.yaxis.get_visible():
        write(f"Precision{unit}", (-0.5, count), (-3.5, 0), ha="right", va="center")


def table_cells(matrix: Ints) -> dict[tuple[int, int], str]:
    """The text of each (row, column). The last column is recall, the last row precision."""
    count, right = len(matrix), np.diag(matrix)
    in_detail = count <= MOST_IN_DETAIL

    def share(part: int, whole: int) -> str:
        if not whole:
            return "–"
        return percent(part / whole) if in_detail else f"{100 * part / whole:.0f}"

    cells = {(y, x): str(rows) for (y, x), rows in np.ndenumerate(matrix) if rows or in_detail}
    for index in range(count):
        cells[index, count] = share(right[index], matrix[index].sum())
        cells[count, index] = share(right[index], matrix[:, index].sum())
    return cells | {(count, count): share(right.sum(), matrix.sum())}
