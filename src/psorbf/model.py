"""A trained network with all that it needs to predict from raw features."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from psorbf.arrays import Bools, Floats
from psorbf.config.settings import Auto
from psorbf.data.dataset import UNSEEN_CATEGORY, Dataset, Feature, Label, Schema
from psorbf.data.encoder import Encoder
from psorbf.data.series.series import Series
from psorbf.errors import UserError
from psorbf.forecasting.forecaster import Forecaster
from psorbf.intervals.width import Bounds, Intervals
from psorbf.networks import classes
from psorbf.networks.network import Network
from psorbf.workers import Workers, blocks, working

if TYPE_CHECKING:
    import pandas as pd

# Rows are predicted in blocks of about this many responses, which stay in the cache.
BLOCK_CELLS = 2**18
# An input is far outside the training range once it passes an end by this share of the range.
FAR_OUTSIDE = 0.5


@dataclass(frozen=True)
class Model:
    kind: str
    schema: Schema
    encoder: Encoder
    network: Network  # its outputs are in the targets' own units
    inverse_temperature: float  # of the class probabilities
    intervals: Intervals | None = None
    ranges: Floats | None = None  # (2, features): the least and greatest in training
    forecaster: Forecaster | None = None  # if set, the fields above describe its lag table

    @property
    def classes(self) -> NDArray[Any]:
        """The labels, in the order of the columns of `predict_proba`."""
        return label_array(self.schema.classes)

    @property
    def input_columns(self) -> tuple[Feature, ...]:
        """What an exported model takes: the features, or the columns of a history."""
        return self.forecaster.columns if self.forecaster else self.schema.features

    @property
    def interval_level(self) -> float | None:
        intervals = self.forecaster.band if self.forecaster else self.intervals
        return intervals.level if intervals else None

    def predict(self, data: Any) -> NDArray[Any]:
        """Labels or values for an array or a DataFrame; several targets give a column each.

        A forecasting model takes a history, and gives the next values.
        """
        if self.forecaster:
            return np.asarray(self.forecast(data)["predicted"])
        outputs = self.outputs_from_memory(data)
        if self.schema.classes:
            return self.classes[classes.decode(outputs)]
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict_proba(self, data: Any) -> Floats:
        """(rows, classes), calibrated on cross-validated outputs."""
        if not self.schema.classes:
            raise UserError("This is a regression model, so it has no class probabilities.")
        return self.probabilities(self.outputs_from_memory(data))

    def predict_interval(self, data: Any, jobs: int | Auto = "auto") -> Bounds:
        """The lower and the upper bounds at `intervals.level`, each shaped as `predict` is."""
        from psorbf.data.memory import features_from_memory

        if self.forecaster and self.forecaster.band:
            lower, upper = self.forecast(data)[["lower", "upper"]].to_numpy().T
            return Bounds(lower, upper)
        x = features_from_memory(data, self.schema)
        with working(jobs) as workers:
            bounds = self.bounds(x, self.outputs(x, workers), workers)
        if bounds is None:
            raise UserError(
                "This model has no prediction intervals. They need regression, enough held-out "
                "rows, an `interval` setting, and a model trained by a later psorbf than 0.1.0."
            )
        return bounds.take(np.s_[:, 0]) if len(self.schema.targets) == 1 else bounds

    # Quoted, or `inspect.signature` would look for pandas, which is not loaded yet.
    def forecast(self, history: Any) -> "pd.DataFrame":  # noqa: UP037
        """The steps after an array, Series or DataFrame, in the form of `forecast.csv`."""
        import pandas as pd

        from psorbf.data.series.reading import history_of, table_of_history

        if not (forecaster := self.forecaster):
            raise UserError("This model does not forecast. Train one with `psorbf.forecast`.")
        series = history_of(table_of_history(history), forecaster.layout)
        return pd.DataFrame(dict(self.next_steps(series)))

    def next_steps(self, series: Series) -> list[tuple[str, Any]]:
        assert self.forecaster
        return self.forecaster.next_steps(series, lambda x: self.outputs(x, Workers()))

    def probabilities(self, outputs: Floats) -> Floats:
        return classes.probabilities(outputs, self.inverse_temperature)

    def outputs(self, x: Floats, workers: Workers) -> Floats:
        """The network's outputs for features coded as in `Dataset.x`."""
        widest = max(max(group.centers.shape) for group in self.network.groups)
        parts = workers.map(
            lambda block: self.network.outputs(self.encoder.apply(x[block])),
            blocks(len(x), max(BLOCK_CELLS // widest, 64)),
        )
        return np.concatenate(parts) if parts else np.empty((0, len(self.network.bias)))

    def bounds(self, x: Floats, outputs: Floats, workers: Workers) -> Bounds | None:
        """Around the `outputs` for coded features, if the model has intervals."""
        if not (intervals := self.intervals):
            return None
        parts = workers.map(
            lambda block: intervals.bounds(self.encoder.apply(x[block]), outputs[block]),
            blocks(len(x), max(BLOCK_CELLS // max(intervals.anchors.shape), 64)),
        )
        lower, upper = np.concatenate(parts, axis=1) if parts else (outputs, outputs)
        return Bounds(self.network.floored(lower), upper)

    def outside(self, x: Floats) -> Bools | None:
        """(rows, features): the inputs unlike any in training. A model of 0.1.0 cannot tell."""
        if self.ranges is None:
            return None
        low, high = self.ranges
        margin = FAR_OUTSIDE * high - FAR_OUTSIDE * low
        is_category = np.array([bool(feature.categories) for feature in self.schema.features])
        is_far = np.where(
            is_category, x == UNSEEN_CATEGORY, (x < low - margin) | (x > high + margin)
        )
        return is_far & np.isin(np.arange(x.shape[1]), self.encoder.source)

    def outputs_from_memory(self, data: Any, jobs: int | Auto = "auto") -> Floats:
        from psorbf.data.memory import features_from_memory

        with working(jobs) as workers:
            return self.outputs(features_from_memory(data, self.schema), workers)


def ranges_of(data: Dataset) -> Floats:
    return np.array([np.fmin.reduce(data.x), np.fmax.reduce(data.x)])


def label_array(labels: tuple[Label, ...]) -> NDArray[Any]:
    """Labels of one type get NumPy's dtype for it; mixed ones stay as they are."""
    return np.array(labels, dtype=object if len(set(map(type, labels))) > 1 else None)
