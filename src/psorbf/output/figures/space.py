"""The space of one or two features: its axes, a grid over it, and the rows and centres in it."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.markers import CARETUPBASE

from psorbf.arrays import Floats, Ints
from psorbf.experiment.run import Result
from psorbf.model import Model
from psorbf.output.figures.names import Names
from psorbf.output.figures.panels import Entry
from psorbf.output.figures.splits import Split, thinned, with_count
from psorbf.output.figures.style import INK
from psorbf.output.figures.ticks import name_ticks, padded_range
from psorbf.workers import Workers

MOST_CATEGORIES = 40
MOST_CENTERS = 200
MOST_RINGS = 60
GRID_RESPONSES = 10**7  # about 0.15 s
CURVE_POINTS, FINEST_SIDE, COARSEST_SIDE = 600, 140, 40
JITTER = 0.3


@dataclass(frozen=True)
class Dimension:
    feature: int
    name: str
    categories: list[str]
    places: Floats  # of the grid along the axis
    values: Floats  # what the network is given at each

    def place(self, x: Floats) -> Floats:
        """Where rows lie along the axis. One whose value is missing or unseen is not drawn."""
        column = x[:, self.feature]
        if not self.categories:
            return column
        return np.where(column >= 0, jittered(column, self.feature), np.nan)

    def label(self, axis: Axis) -> None:
        axis.set_label_text(self.name)
        axes = axis.axes
        (axes.set_xlim if axis is axes.xaxis else axes.set_ylim)(self.places[0], self.places[-1])
        if self.categories:
            name_ticks(axis, self.categories)


def used_features(model: Model) -> Ints:
    return np.unique(model.encoder.source)


def dimensions(model: Model, splits: list[Split], names: Names) -> list[Dimension]:
    """One for each feature that the network uses, or none if it uses more than two."""
    features = used_features(model)
    if len(features) > 2:
        return []
    affordable = np.sqrt(GRID_RESPONSES / model.network.neurons)
    side = int(np.clip(affordable, COARSEST_SIDE, FINEST_SIDE))
    points = CURVE_POINTS if len(features) == 1 else side
    return [_dimension(feature, splits, names, points) for feature in features]


def _dimension(feature: int, splits: list[Split], names: Names, points: int) -> Dimension:
    name, categories = names.feature(feature), names.categories(feature)
    if not categories:
        column = np.concatenate([split.data.x[:, feature] for split in splits])
        places = np.linspace(*padded_range(column, 0.04), points)
        return Dimension(feature, name, [], places, places)
    shown = categories[:MOST_CATEGORIES]
    # A point at each edge of a category's band makes the outputs flat across the band.
    codes = np.arange(len(shown), dtype=float).repeat(2)
    places = codes + np.resize([-0.499, 0.499], len(codes))
    name = with_count(name, len(shown), len(categories), "categories")
    return Dimension(feature, name, shown, places, codes)


def jittered(codes: Floats, seed: int) -> Floats:
    """Spread across their bands, each row always alike. Two axes need different seeds."""
    return codes + np.random.default_rng(seed).uniform(-JITTER, JITTER, len(codes))


def grid_outputs(model: Model, space: list[Dimension]) -> Floats:
    """(points, outputs) along one dimension, or (y points, x points, outputs) over two."""
    mesh = np.meshgrid(*(dimension.values for dimension in space))
    x = np.full((mesh[0].size, len(model.schema.features)), np.nan)
    for dimension, values in zip(space, mesh, strict=True):
        x[:, dimension.feature] = values.ravel()
    return outputs_at(model, x).reshape(*mesh[0].shape, -1)


def outputs_at(model: Model, x: Floats) -> Floats:
    return model.outputs(x, Workers())


def center_places(run: Result, space: list[Dimension]) -> list[Floats]:
    """The distinct centres' places along each dimension."""
    if run.fitted.center_rows is not None:
        rows = np.unique(run.fitted.center_rows)
        return [dimension.place(run.train.x)[rows] for dimension in space]
    encoder = run.model.encoder
    scaled = np.vstack([group.centers for group in run.model.network.groups])
    inputs = encoder.scaler.undo(np.unique(scaled, axis=0))
    x = np.empty((len(inputs), len(run.model.schema.features)))
    for dimension in space:
        own = encoder.source == dimension.feature
        nearest_category = encoder.category[own][inputs[:, own].argmax(axis=1)]
        x[:, dimension.feature] = nearest_category if dimension.categories else inputs[:, own][:, 0]
    return [dimension.place(x) for dimension in space]


def draw_centers(axes: Axes, run: Result, space: list[Dimension]) -> Entry:
    """Rings or fine crosses in a plane, and wedges under a line: none covers the data."""
    places = center_places(run, space)
    count = len(places[0])
    shown = thinned(count, MOST_CENTERS)
    (marks,) = axes.plot(places[0][shown], np.zeros(len(shown)), "o", scalex=False, scaley=False)
    if len(space) == 1:
        marks.set(marker=CARETUPBASE, markersize=7, transform=axes.get_xaxis_transform())
    elif count <= MOST_RINGS:
        marks.set(ydata=places[1], fillstyle="none", markersize=8, markeredgewidth=0.9)
    else:
        marks.set(ydata=places[1][shown], marker="+", markersize=5, markeredgewidth=0.6)
    marks.set(color=INK, zorder=4)
    return marks, with_count("Centres", len(shown), count, "shown")
