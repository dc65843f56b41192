"""A figure of the width and type size asked, whose height grows with what is put on it.

Lengths are in ems, the size of the type, so one rule holds at every width and size.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullLocator

from psorbf.config.settings import Plots
from psorbf.output.figures.chart import Entry, Look, labelled, number, one_line
from psorbf.output.figures.fonts import Fonts
from psorbf.phrases import capitalised, phrase

LAYOUT_DPI = 150  # whatever is saved, since measuring text takes a whole image's memory
LINE = 1.25  # from one line of text to the next
MARGINS = 5.0  # a panel's ticks, label and title, across or down
LOWEST_PANEL, HIGHEST_PANEL = 7.0, 24.0
LONGEST_NAME, LONGEST_AT_A_TICK = 26.0, 16.0
FEW_NAMES = 12  # these may take two lines each
LEGEND_KEY = 3.9  # its handle, and the gaps around it
MOST_NAMED_TICKS = 60
# A line may break after a space, a hyphen or a Chinese character, and within a very long word.
WORD = re.compile(
    r"(?:[（(][^\s()（）]{1,8}[）)]"  # but not within a unit in brackets
    r"|[（(]?(?:[\u2e80-\ud7ff]|[^\s\u2e80-\ud7ff（，：_-]{1,16}|.))"
    r"(?: −?\d+\.\d+%?(?=[,，]|$),?)?"  # or between a score and its value
    r"[，：）_-]*\s*"
)


class _Canvas(FigureCanvasAgg):
    """As wide as the PNG, so that drawing reuses the text that the layout has measured."""

    def get_width_height(self, *, physical: bool = False) -> tuple[int, int]:
        return round(self.figure.bbox.width), super().get_width_height(physical=physical)[1]


class Page:
    """Draw on the axes of `panels` as usual, and pass users' text through `name` or `names`."""

    def __init__(self, plots: Plots, fonts: Fonts) -> None:
        self.plots, self.fonts = plots, fonts
        self.width = plots.inches * 72 / plots.points
        self.figure = Figure(figsize=(plots.inches, 0), dpi=LAYOUT_DPI, layout="constrained")
        _Canvas(self.figure)
        self.panel_width, self.panel_height = self.width, 0.0
        self._panels: list[Axes] = []
        self._rows = 1
        self._unwrapped: dict[str, str] = {}

    def panels(
        self,
        count: int = 1,
        aspect: float = 0.55,
        *,
        least: float = 22,
        lines: float = 0,
        highest: float = HIGHEST_PANEL,
        lead: bool = False,
    ) -> list[Axes]:
        """Axes in reading order, as many abreast as can be `least` wide. Call it once.

        Each is `aspect` times as high as wide up to `highest`, or as `lines` of text if more.
        With `lead`, the first has a row to itself.
        """
        across = max(min(int(self.width / least), count - lead), 1)
        self._rows = lead + math.ceil((count - lead) / across)
        self.panel_width = self.width / across
        height = np.clip(aspect * (self.panel_width - MARGINS), LOWEST_PANEL, highest)
        self.panel_height = max(float(height), LINE * lines)
        self._grow(self._rows * (self.panel_height + MARGINS))
        grid = self.figure.add_gridspec(self._rows, across)
        places = [grid[0, :]] * lead + [grid[lead * across + n] for n in range(count - lead)]
        self._panels = [self.figure.add_subplot(place) for place in places]
        return self._panels

    def title(self, axes: Axes, text: str = "", subject: str = "") -> None:
        """Call it after labelling the x axis. Without titles, the `subject` that tells one panel
        from the others stands below it, as (a), (b) and so on."""
        if self.plots.titles:
            both = subject and text
            axes.set_title(labelled(subject, text) if both else subject or capitalised(text))
        elif subject and len(self._panels) > 1:
            letter = chr(ord("a") + self._panels.index(axes) % 26)
            axes.set_xlabel(f"{axes.get_xlabel()}\n({letter}) {subject}".lstrip())

    def legend(self, entries: Sequence[Entry], *, beside: bool = False) -> None:
        """Below the panels, or `beside` them if there is room. An entry's artist may be a look."""
        keys = [Line2D([], [], **key) if isinstance(key, dict) else key for key, _ in entries]
        labels = [self.wrapped(label, self.width - LEGEND_KEY) for _, label in entries]
        widths = [self.measure(label) + LEGEND_KEY for label in labels]
        place: Any = "outside lower center"
        if beside and self.width - max(widths) > 26 and 1.4 * len(labels) < self.panel_height:
            place = "outside right center"
            self.figure.legend(keys, labels, loc=place)
            return
        columns = next(
            count
            for count in range(len(labels), 0, -1)
            if count == 1 or sum(map(max, np.array_split(widths, count))) <= self.width
        )
        self.figure.legend(keys, labels, loc=place, ncols=columns)
        lines = math.ceil(len(labels) / columns) + "".join(labels).count("\n")
        self._grow(0.5 + 1.4 * lines)

    def name(self, text: str, fallback: str, room: float = LONGEST_NAME) -> str:
        """The text on one line and no wider than `room`, or `fallback` if no font can draw it."""
        text = one_line(text)
        if not text or not self.fonts.cover(text):
            return fallback
        # It loses its middle, since names of a series differ at the end, which also has the unit.
        short, kept = text, min(len(text), round(3 * room))
        while len(short) > room and (width := self.measure(short)) > room:
            kept = min(kept - 1, int(kept * room / width) + 1)
            short = f"{text[: kept - kept // 2].rstrip()}…{text[len(text) - kept // 2 :]}"
        return short

    def names(
        self, texts: Iterable[str], kind: str, numbers: Iterable[int] = (), share: float = 0.36
    ) -> list[str]:
        """Distinct; if many, within `share` of the width. `kind` is a phrase in `numbered`."""
        texts, room = list(texts), min(LONGEST_AT_A_TICK, share * self.width)
        if len(texts) <= FEW_NAMES:
            room = LONGEST_NAME
        numbers = list(numbers) or range(1, len(texts) + 1)
        labels = [
            self.name(text, phrase(f"numbered.{kind}", name=n), room)
            for text, n in zip(texts, numbers, strict=True)
        ]
        uses = Counter(labels)
        return [
            f"{self.name(label, '', room - 2)} ({n})" if uses[label] > 1 else label
            for label, n in zip(labels, numbers, strict=True)
        ]

    def name_ticks(self, axis: Axis, names: Sequence[str]) -> None:
        """Name the places 0, 1, 2..., folded or slanted where they must be."""
        step = math.ceil(len(names) / MOST_NAMED_TICKS)
        places, labels = range(0, len(names), step), names[::step]
        if axis is axis.axes.yaxis:
            axis.set_ticks(places, self._folded(labels))
            return
        share = self._rows / len(self._panels)  # of any growth, among the panels abreast
        beside = self._widest(label.get_text() for label in axis.axes.get_yticklabels())
        spacing = max((self.panel_width - beside - MARGINS) / (len(names) + 0.5), 1.5)
        folded = [self.wrapped(label, spacing) for label in labels] if spacing > 4 else labels
        if self._widest(folded) <= spacing:
            axis.set_ticks(places, folded)
            self._grow(LINE * (_most_lines(folded) - 1) * share)
        else:
            labels = [self.name(label, "", LONGEST_AT_A_TICK) for label in labels]
            slant: Look = {"rotation": 45, "va": "top"}
            if spacing < 2.5:
                slant = {"rotation": 90, "va": "center"}
            axis.set_ticks(places, labels, rotation_mode="anchor", ha="right", **slant)
            self._grow(self._widest(labels) * math.sin(math.radians(slant["rotation"])) * share)

    def _folded(self, names: Sequence[str]) -> list[str]:
        room = min(0.35 * self.width, 14) if len(names) <= FEW_NAMES + 1 else math.inf
        return [self.wrapped(name, room) for name in names]

    def whole_ticks(self, axis: Axis) -> None:
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5], min_n_ticks=1))

    def log_axis(self, axis: Axis) -> None:
        """Make `axes.xaxis` or `axes.yaxis` logarithmic. Call it after plotting."""
        (axis.axes.set_xscale if axis is axis.axes.xaxis else axis.axes.set_yscale)("log")
        low, high = (axis.axes.get_xlim if axis is axis.axes.xaxis else axis.axes.get_ylim)()
        is_wide = high > 300 * low
        decades = LogLocator(subs=[1] if is_wide else [1, 2, 5], numticks=9)
        axis.set_major_locator(decades if high > 8 * low else MaxNLocator(5))
        axis.set_minor_locator(NullLocator())
        style = ".0e" if is_wide and (low < 1e-4 or high > 1e5) else ".6g"
        axis.set_major_formatter(lambda tick, _: number(tick, style))

    def score_axis(self, axis: Axis, is_percentage: bool = False) -> None:
        """Call it after plotting. Errors that span decades get a logarithmic axis."""
        low, high = axis.get_data_interval()
        if not is_percentage and low >= 0 and high > 30 * axis.get_minpos():
            self.log_axis(axis)
        elif math.isfinite(high - low):
            # A hundredth of the score at least, so that a trifling gain looks trifling.
            pad = max(0.06 * (high - low), 0.005 * abs(high)) or 0.5
            ceiling = max(high, 100) + 0.06 * max(high - low, 1) if is_percentage else math.inf
            limit = axis.axes.set_xlim if axis is axis.axes.xaxis else axis.axes.set_ylim
            limit(low - pad, min(high + pad, ceiling))
        axis.grid(True)

    def measure(self, text: str) -> float:
        font = FontProperties(family=self.fonts.families, size=1)
        return max(
            text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]
            for line in text.split("\n")
        )

    def widest(self, names: Iterable[str]) -> float:
        """The room that these names take down a y axis."""
        return self._widest(self._folded(list(names)))

    def _widest(self, texts: Iterable[str]) -> float:
        return max(map(self.measure, set(texts)), default=0)

    def lay_out(self) -> None:
        """Place the panels, and again for as long as that makes text wrap or ticks give way."""
        if self.fonts.families != rcParams["font.family"]:  # names have added to them
            rcParams["font.family"] = list(self.fonts.families)
            for text in self.figure.findobj(Text):
                text.set_fontfamily(self.fonts.families)
        engine: Any = self.figure.get_layout_engine()
        self.figure.set_layout_engine(None)  # or saving would do it all again, for each format
        for _ in range(7):
            engine.execute(self.figure)
            all_axes = self.figure.axes
            if (growth := max(map(self._height_for_names, all_axes))) > 0:
                self._grow((growth + 0.5) * self._rows)
                continue
            axes_changed = [self._uncrowd(axis) for a in all_axes for axis in (a.xaxis, a.yaxis)]
            growth = max(self._wrap_labels(axes) for axes in all_axes)
            if not any(axes_changed) and not growth:
                return
            self._grow(growth * self._rows)

    def _height_for_names(self, axes: Axes) -> float:
        """How much higher the panel must be for all the names down its side, unless too many."""
        if not isinstance(axes.yaxis.get_major_locator(), FixedLocator):
            return 0
        names = [label.get_text() for label in axes.get_yticklabels()]
        need = LINE * _most_lines(names) * np.ptp(axes.get_ylim())
        are_names = list(axes.get_yticks()) == list(range(len(names))) and len(names) > 1
        return need - axes.bbox.height / self._em_pixels if are_names and need < 60 else 0

    def _wrap_labels(self, axes: Axes) -> float:
        """Returns how much higher the panel must be for them."""
        width, height = np.divide(axes.bbox.size, self._em_pixels)
        # A y label gets the height to fit in about two lines, or it would squeeze the panel.
        growth = max(np.ceil(0.55 * self.measure(axes.get_ylabel()) - height), 0)
        rooms = {axes.title: width, axes.xaxis.label: width, axes.yaxis.label: height + growth}
        for label, room in rooms.items():
            before = label.get_text()
            if self.wrapped(before, room + 0.5) != before:
                whole = self._unwrapped.get(before, before)
                label.set_text(after := self.wrapped(whole, room + 0.5))
                self._unwrapped[after] = whole
                growth += LINE * max(after.count("\n") - before.count("\n"), 0.1)
        return growth

    def wrapped(self, text: str, room: float) -> str:
        if len(text) <= room or self.measure(text) <= room:
            return text
        lines = []
        for paragraph in text.split("\n"):
            width = self.measure(paragraph)
            even = self._lines(paragraph, min(width / max(math.ceil(width / room), 1) + 2, room))
            full = self._lines(paragraph, room)
            lines += even if len(even) == len(full) else full
        return "\n".join(line.rstrip() for line in lines)

    def _lines(self, paragraph: str, room: float) -> list[str]:
        lines = [""]
        for word in WORD.findall(paragraph):
            if lines[-1] and self.measure(lines[-1] + word.rstrip()) > room:
                lines.append("")
            lines[-1] += word
        return lines

    def _uncrowd(self, axis: Axis) -> bool:
        """Drop ticks whose labels would touch, and move a power of ten into the axis's label."""
        low, high = sorted(axis.get_view_interval())
        ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=False)
        shown = {place: label for place, label in ticks if low <= place <= high}
        if len(shown) < 2 or not axis.get_visible():
            return False
        places, texts = np.array(list(shown)), [label.get_text() for label in shown.values()]
        is_x, slant = axis is axis.axes.xaxis, shown[places[0]].get_rotation()
        pixels = axis.axes.transData.transform(np.column_stack([places, places]))[:, 1 - is_x]
        need = 1.7 if slant == 45 else 1.15 * _most_lines(texts)
        if is_x and not slant:
            need = self._widest(texts) + 0.4
        step = math.ceil(need * self._em_pixels / np.abs(np.diff(pixels)).min())
        if power := axis.get_major_formatter().get_offset():
            label, below, subject = axis.get_label_text().partition("\n(")
            power = number(float(power.replace("−", "-")), ".0e")
            axis.set_label_text(f"{label} (×{power}){below}{subject}")
        if power or step > 1:
            axis.set_ticks(places[::step], texts[::step])
        return bool(power) or step > 1

    @property
    def _em_pixels(self) -> float:
        return self.plots.points / 72 * LAYOUT_DPI

    def _grow(self, ems: float) -> None:
        self.figure.set_figheight(self.figure.get_figheight() + ems * self.plots.points / 72)


def _most_lines(texts: Iterable[str]) -> int:
    return 1 + max((text.count("\n") for text in texts), default=0)
