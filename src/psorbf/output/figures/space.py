"""The space of a model with one or two features: a grid over it, and rows and centres in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.dataset import Feature
from psorbf.data.dates import as_days
from psorbf.intervals.width import Bounds
from psorbf.model import Model
from psorbf.output.figures.chart import INK, Entry, headed, padded_range, thinned, with_count
from psorbf.output.record import Record
from psorbf.output.tables import Column
from psorbf.phrases import phrase
from psorbf.workers import Workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

    from psorbf.output.figures.page import Page

MOST_CATEGORIES = 40
MOST_CENTERS = 200
MOST_RINGS = 60
GRID_RESPONSES = 10**7  # about 0.15 s
CURVE_POINTS, FINEST_SIDE, COARSEST_SIDE = 600, 80, 40
JITTER = 0.3
CARET_UP = 10  # matplotlib's number for that marker


@dataclass(frozen=True)
class Dimension:
    index: int
    feature: Feature
    places: Floats  # of the grid along the axis
    values: Floats  # what the network is given at each

    def place(self, x: Floats) -> Floats:
        """Where rows lie along the axis. One whose value is missing or unseen is not drawn."""
        column = x[:, self.index]
        if not self.feature.categories:
            return along_axis(self.feature, column)
        return np.where(column >= 0, jittered(column, self.index), np.nan)

    def columns(self, places: Floats) -> list[Column]:
        name, categories = self.feature.name, self.feature.categories
        if _has_dates(self.feature):
            return [(name, np.round(places * 86_400_000).astype("datetime64[ms]"))]
        if not categories:
            return [(name, places)]
        words = [None if np.isnan(place) else categories[round(place)] for place in places]
        return [(name, words), (phrase("figure.place", name=name), places)]

    def label(self, page: Page, axis: Axis) -> None:
        name = page.name(self.feature.name, phrase("numbered.feature", name=self.index + 1))
        if _has_dates(self.feature):
            axis.axis_date()
        elif self.feature.holds_dates:
            name += " (h)"
        if categories := self.feature.categories:
            page.name_ticks(axis, page.names(categories[:MOST_CATEGORIES], "category"))
            name = with_count(name, min(len(categories), MOST_CATEGORIES), len(categories))
        axis.set_label_text(name)
        limit = axis.axes.set_xlim if axis is axis.axes.xaxis else axis.axes.set_ylim
        limit(self.places[0], self.places[-1])


@dataclass(frozen=True)
class Space:
    run: Record
    dimensions: list[Dimension]

    def place(self, x: Floats) -> list[Floats]:
        return [dimension.place(x) for dimension in self.dimensions]

    @cached_property
    def grid(self) -> Floats:
        """(points, features) along one dimension, or (y points, x points, features) over two."""
        mesh = np.meshgrid(*(dimension.values for dimension in self.dimensions))
        x = np.full((*mesh[0].shape, len(self.run.model.schema.features)), np.nan)
        for dimension, values in zip(self.dimensions, mesh, strict=True):
            x[..., dimension.index] = values
        return x

    def outputs_of(self, model: Model) -> Floats:
        """At each point of the grid."""
        *shape, features = self.grid.shape
        return model.outputs(self.grid.reshape(-1, features), Workers()).reshape(*shape, -1)

    @cached_property
    def bounds(self) -> Bounds | None:
        """Only a curve has room for them."""
        is_line = len(self.dimensions) == 1
        return self.run.model.bounds(self.grid, self.outputs, Workers()) if is_line else None

    @cached_property
    def outputs(self) -> Floats:
        return self.outputs_of(self.run.model)

    @cached_property
    def centers(self) -> Floats:
        """The distinct ones, as rows of features."""
        train, model = self.run.splits["train"], self.run.model
        if (rows := self.run.report["network"]["center_rows"]) is not None:
            return train.x[np.isin(train.numbers, rows)]
        encoder = model.encoder
        scaled = np.vstack([group.centers for group in model.network.groups])
        inputs = encoder.undo(np.unique(scaled, axis=0))
        x = np.empty((len(inputs), len(model.schema.features)))
        for each in self.dimensions:
            own = encoder.source == each.index
            nearest = encoder.category[own][inputs[:, own].argmax(axis=1)]
            x[:, each.index] = nearest if each.feature.categories else inputs[:, own][:, 0]
        return x

    @property
    def center_places(self) -> list[Floats]:
        return self.place(self.centers[thinned(len(self.centers), MOST_CENTERS)])

    def columns(self, places: list[Floats]) -> list[Column]:
        pairs = zip(self.dimensions, places, strict=True)
        return [column for dimension, each in pairs for column in dimension.columns(each.ravel())]

    def sheet(self, *outputs: Column) -> list[Column]:
        """A row for each point of the grid, and beside them the centres."""
        mesh = np.meshgrid(*(dimension.places for dimension in self.dimensions))
        grid = headed(phrase("figure.network"), *self.columns(list(mesh)), *outputs)
        return grid + headed(phrase("figure.centers"), *self.columns(self.center_places))

    def frame(self, page: Page, axes: Axes) -> list[Entry]:
        """Label the axes, and mark the centres, unless they are just the training rows."""
        named = list(zip(self.dimensions, (axes.xaxis, axes.yaxis), strict=False))
        for dimension, axis in reversed(named):  # the y axis's names decide the room for the x's
            dimension.label(page, axis)
        report = self.run.report
        if len(report["network"]["center_rows"] or ()) == report["data"]["train_rows"]:
            return []
        x, *y = self.center_places
        (marks,) = axes.plot(x, y[0] if y else 0 * x, "o", c=INK, zorder=4, scaley=False)
        if not y:
            marks.set(marker=CARET_UP, markersize=5, transform=axes.get_xaxis_transform())
        elif len(x) <= MOST_RINGS:
            marks.set(fillstyle="none", markersize=7, markeredgewidth=0.7)
        else:
            marks.set(marker="+", markersize=4, markeredgewidth=0.5)
        return [(marks, with_count(phrase("figure.centers"), len(x), len(self.centers)))]


def space_of(run: Record) -> Space | None:
    used = np.unique(run.model.encoder.source)
    if len(used) > 2 or run.model.forecaster:
        return None
    side = np.clip(np.sqrt(GRID_RESPONSES / run.model.network.neurons), COARSEST_SIDE, FINEST_SIDE)
    points = CURVE_POINTS if len(used) == 1 else int(side)
    return Space(run, [dimension_of(run, index, points) for index in used.tolist()])


def dimension_of(run: Record, index: int, points: int) -> Dimension:
    feature = run.model.schema.features[index]
    if not feature.categories:
        column = np.concatenate([rows.x[:, index] for rows in run.splits.values()])
        if not feature.holds_dates:
            places = np.linspace(*padded_range(column, 0.04), points)
            return Dimension(index, feature, places, places)
        # The network is given dates as the file wrote them, such as 20240131.
        written = np.unique(column[~np.isnan(along_axis(feature, column))])
        known = along_axis(feature, written)
        places = np.linspace(known[0], known[-1], points)
        return Dimension(index, feature, places, np.interp(places, known, written))
    # A point at each edge of a category's band makes the outputs flat across the band.
    codes = np.arange(min(len(feature.categories), MOST_CATEGORIES), dtype=float).repeat(2)
    return Dimension(index, feature, codes + np.resize([-0.499, 0.499], len(codes)), codes)


def _has_dates(feature: Feature) -> bool:
    return feature.holds_dates and feature.notation != "clock"


def along_axis(feature: Feature, values: Floats) -> Floats:
    """Dates in matplotlib's days since 1970, and a time of day or a duration in hours."""
    if _has_dates(feature):
        return as_days(values, feature.notation)
    return 24 * values if feature.holds_dates else values


def jittered(codes: Floats, seed: int) -> Floats:
    """Spread across their bands, each row always alike. Two axes need different seeds."""
    return codes + np.random.default_rng(seed).uniform(-JITTER, JITTER, len(codes))
