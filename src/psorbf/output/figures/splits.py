"""The training and the test rows, each with its outputs, scores and look."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from psorbf.arrays import Floats, Ints
from psorbf.data.dataset import Dataset
from psorbf.experiment.metrics import Metrics
from psorbf.experiment.run import Result
from psorbf.output.figures.panels import Entry, legend_key
from psorbf.output.figures.style import BLUE, RED
from psorbf.output.figures.ticks import number, percent

MOST_POINTS = 5000  # more only pile up
MOST_TARGETS = 12


@dataclass(frozen=True)
class Split:
    name: str
    data: Dataset
    outputs: Floats
    metrics: Metrics
    color: str
    marker: str

    @property
    def rows(self) -> int:
        return len(self.outputs)

    @property
    def shown(self) -> Ints:
        return thinned(self.rows)

    @property
    def label(self) -> str:
        return with_count(self.name, len(self.shown), self.rows, "rows")

    @property
    def accuracy(self) -> str:
        return f"accuracy {percent(self.metrics['accuracy'])}"

    def target_metrics(self, target: int) -> Metrics:
        per_target = self.metrics.get("per_target")
        return per_target[self.data.schema.targets[target]] if per_target else self.metrics

    def r2(self, target: int) -> str:
        r2 = self.target_metrics(target)["r2"]
        return f"R² {r2:.4f}" if r2 >= 0 else f"R² {number(r2, 3)}"

    def rmse(self, target: int) -> str:
        return f"RMSE {number(self.target_metrics(target)['rmse'], 3, keep_zeros=True)}"


def splits_of(run: Result) -> list[Split]:
    splits = [Split("Train", run.train, run.train_outputs, run.metrics["train"] or {}, BLUE, "o")]
    if run.test and run.test_outputs is not None:
        splits.append(
            Split("Test", run.test, run.test_outputs, run.metrics["test"] or {}, RED, "^")
        )
    return splits


def thinned(count: int, most: int = MOST_POINTS) -> Ints:
    """Rising indices, at random since even steps could fall in with a pattern in the rows."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def with_count(text: str, shown: int, count: int, things: str) -> str:
    """Owns up to whatever was left out."""
    return text if shown == count else f"{text} ({shown:,} of {count:,} {things})"


def marker_size(points: int) -> float:
    return float(np.interp(np.log10(points + 1), [1.5, 3.7], [4.8, 1.6]))


def draw_points(axes: Axes, splits: list[Split], pairs: list[tuple[Floats, Floats]]) -> list[Entry]:
    """Each split's x and y, thinned, in that split's look."""
    size = marker_size(sum(len(split.shown) for split in splits))
    entries: list[Entry] = []
    for split, (x, y) in zip(splits, pairs, strict=True):
        shown = split.shown
        axes.plot(
            x[shown], y[shown], split.marker, color=split.color, ms=size + 0.3, mew=0, alpha=0.7
        )
        entries.append((legend_key(split.color, split.marker), split.label))
    return entries
