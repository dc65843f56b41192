"""Placing axes and legends by arithmetic, which costs far less than a layout engine."""

from collections.abc import Iterable, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from psorbf.output.figures.canvas import Canvas, text_width

PAGE_WIDTH = 5.8  # inches of panels; with their labels, the width of a page's text
MARGIN = 1.2
LETTER = 0.075  # inches, on the wide side of average
LEGEND_HANDLE = 0.45
LEGEND_LINES = 18

Entry = tuple[Artist, str]


def panels(
    canvas: Canvas,
    rows: Sequence[tuple[int, float]],
    width: float = PAGE_WIDTH,
    gap: tuple[float, float] = (0.85, 0.8),
    *,
    left: float = 0,
    right: float = 0,
    below: float = 0,
) -> list[Axes]:
    """The axes of a new figure in reading order, from each row's count and height.

    All lengths are inches. The last three make room for long labels and legends.
    """
    across, down = gap
    full_width = width + 2 * MARGIN + left + right
    top = MARGIN + below + sum(height + down for _, height in rows) - down
    full_height = top + MARGIN
    figure, made = canvas.figure(full_width, full_height), []
    for count, height in rows:
        step = (width + across) / count
        for column in range(count):
            corner = (MARGIN + left + column * step) / full_width, (top - height) / full_height
            size = (step - across) / full_width, height / full_height
            made.append(figure.add_axes((*corner, *size)))
        top -= height + down
    return made


def save(canvas: Canvas, axes: Axes, stem: str) -> None:
    """Save the figure that holds these axes."""
    canvas.save(axes.figure.figure, stem)


def room_for(labels: Iterable[str]) -> float:
    """Inches that the longest takes."""
    return LETTER * max(map(text_width, labels), default=0)


def legend_key(color: str, marker: str, fill: str = "full") -> Line2D:
    """A marker of a legible size, however small those in the plot are."""
    key = Line2D([], [], linestyle="", color=color, marker=marker, markersize=5)
    key.set(fillstyle=fill)
    return key


def legend_above(axes: Sequence[Axes], entries: Sequence[Entry], lift: float = 0.27) -> None:
    """One line centred over all the axes, `lift` inches up so as to clear their titles."""
    figure, boxes = axes[0].figure.figure, [each.get_position() for each in axes]
    middle = (min(box.x0 for box in boxes) + max(box.x1 for box in boxes)) / 2
    top = max(box.y1 for box in boxes) + lift / figure.get_figheight()
    handles, labels = zip(*entries, strict=True)
    figure.legend(
        handles,
        labels,
        loc="lower center",
        bbox_to_anchor=(middle, top),
        ncols=len(entries),
        borderaxespad=0,
    )


def legend_beside(axes: Axes, entries: Sequence[Entry]) -> None:
    handles, labels = zip(*entries, strict=True)
    columns = -(-len(entries) // LEGEND_LINES)
    axes.figure.legend(
        handles,
        labels,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        bbox_transform=axes.transAxes,
        ncols=columns,
        borderpad=0,
        borderaxespad=0.9,
    )


def room_for_legend(labels: Sequence[str]) -> float:
    return -(-len(labels) // LEGEND_LINES) * (room_for(labels) + LEGEND_HANDLE)


def color_bar(axes: Axes, shades: ScalarMappable, label: str) -> None:
    figure, box = axes.figure.figure, axes.get_position()
    inch = 1 / figure.get_figwidth()
    strip = figure.add_axes((box.x1 + 0.1 * inch, box.y0, 0.13 * inch, box.height))
    # A contour's bar would draw a tick past its range on the tip of its arrow.
    low, high = shades.get_clim()
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
    figure.colorbar(shades, cax=strip, label=label, ticks=[t for t in ticks if low <= t <= high])
