"""The training and the test rows as figures show them."""

from dataclasses import dataclass
from functools import cached_property

from psorbf.arrays import Ints
from psorbf.experiment.metrics import Metrics
from psorbf.intervals.width import Bounds
from psorbf.output.figures.chart import MOST_POINTS, scored, thinned, with_count
from psorbf.output.record import Record, Rows
from psorbf.phrases import capitalised, phrase
from psorbf.workers import Workers


@dataclass(frozen=True)
class Split:
    run: Record
    key: str
    most: int = MOST_POINTS  # rows to show

    @property
    def name(self) -> str:
        name, forecast = capitalised(phrase(f"split.{self.key}")), self.run.report["forecast"]
        has_steps = forecast and forecast["horizon"] > 1
        return phrase("forecast.first_step", split=name) if has_steps else name

    @property
    def rows(self) -> Rows:
        return self.run.predictions[self.key]

    @property
    def metrics(self) -> Metrics:
        return self.run.report["metrics"][self.key]

    @cached_property
    def places(self) -> Ints:
        """Of the rows that are shown, among all."""
        return thinned(len(self.rows.y), self.most)

    @cached_property
    def shown(self) -> Rows:
        return self.rows.take(self.places)

    @cached_property
    def bounds(self) -> Bounds | None:
        """Of the rows that are shown, where the intervals were scored."""
        if "interval" not in self.metrics:
            return None
        return self.run.model.bounds(self.shown.x, self.shown.outputs, Workers())

    @property
    def classes(self) -> list[str]:
        """Test rows may have more than the model."""
        return list(self.metrics["per_class"])

    def counted(self, text: str) -> str:
        return with_count(text, len(self.places), len(self.rows.y))

    def headline(self, name: str, target: int = 0) -> str:
        return phrase("table.score", split=self.name, score=self.scores(name, target=target))

    def scores(self, *names: str, target: int = 0) -> str:
        metrics = list(self.metrics.get("per_target", {"": self.metrics}).values())[target]
        metrics = metrics.get("per_step", [metrics])[0]  # a forecast's rows are those of step 1
        return phrase("figure.comma").join(scored(name, metrics[name]) for name in names)


def splits_of(run: Record) -> list[Split]:
    return [Split(run, key) for key in run.split_names]


def points_in(splits: list[Split]) -> int:
    return sum(len(split.places) for split in splits)
