"""The figures that set all models side by side. Rows are those of the first seed that all have."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from psorbf.arrays import Floats
from psorbf.experiment.metrics import Metrics
from psorbf.networks.classes import decode, probabilities
from psorbf.output.figures.chart import (
    GREY,
    INK,
    WHISKER,
    Chart,
    color,
    headed,
    line_look,
    number,
    point_look,
    row_columns,
    score_column,
    scored,
    thinned,
    with_count,
)
from psorbf.output.figures.classes import (
    MOST_LINES,
    class_curves,
    confusions,
    corners,
    draw_calls,
    roc_columns,
    roc_panel,
)
from psorbf.output.record import Record, Rows
from psorbf.output.report import read_report
from psorbf.output.scores import SCORES
from psorbf.output.tables import Column
from psorbf.phrases import capitalised, phrase
from psorbf.study.analysis.grouping import Group, Study
from psorbf.study.analysis.statistics import describe
from psorbf.study.records import Run
from psorbf.study.reporting.figures import draw_box
from psorbf.study.reporting.labels import labels_of

if TYPE_CHECKING:
    from psorbf.output.figures.page import Page

MOST_TARGETS = 6
MOST_MARKED = 80  # rows; more are a plain line
TRUE: dict[str, Any] = {"color": INK, "linewidth": 0.9}


@dataclass(frozen=True)
class Entrant:
    """One model's scored rows."""

    run: Run
    split: str
    label: str

    @cached_property
    def record(self) -> Record:
        return Record(self.run.run_dir, read_report(self.run.run_dir))

    @cached_property
    def rows(self) -> Rows:
        if self.split == "test":
            return self.record.splits["test"]
        train = self.record.splits["train"]
        is_scored = ~np.isnan(train.held_out[:, 0])
        return replace(train, outputs=train.held_out).take(np.flatnonzero(is_scored))

    @property
    def metrics(self) -> Metrics:
        return self.run.metrics[self.split] or {}

    @property
    def likelihoods(self) -> Floats:
        if self.run.search:
            return self.record.model.probabilities(self.rows.outputs)
        return probabilities(self.rows.outputs, 1)


def model_charts(study: Study) -> Iterator[tuple[str, Callable[[], Chart | None]]]:
    """The stems are numbered by dataset and by target, where there are several."""
    for place, group in enumerate(study.groups, 1):
        if not any(run.rival for run in group.runs):
            continue
        suffix, first = f"_{place}" * (len(study.groups) > 1), group.runs[0]
        makers: dict[str, Callable[[list[Entrant]], Chart | None]] = {}
        if first.task == "classification":
            makers = {"predictions": _classes, "roc": _roc, "confusion_matrix": _confusion}
        for target in range(min(len(first.data.targets), MOST_TARGETS) * (not makers)):
            of = f"_y{target + 1}" * (len(first.data.targets) > 1)
            makers[f"predictions{of}"] = partial(_values, target=target)
            makers[f"errors{of}"] = partial(_errors, target=target)
        yield f"metrics{suffix}", partial(_metrics, study, group)
        for stem, make in makers.items():
            yield stem + suffix, partial(_of_entrants, make, study, group)


def _of_entrants(
    make: Callable[[list[Entrant]], Chart | None], study: Study, group: Group
) -> Chart | None:
    """Variants of the split have other rows, so only those with the first one's are shown."""
    labels, by_seed = labels_of(study), [{r.seed: r for r in rs} for rs in group.variants.values()]
    seed = max(by_seed[0], key=lambda seed: sum(seed in runs for runs in by_seed))
    entrants = [
        Entrant(runs[seed], group.split, labels[variant])
        for variant, runs in zip(group.variants, by_seed, strict=True)
        if seed in runs and runs[seed].metrics[group.split]
    ]
    return make([e for e in entrants if np.array_equal(e.rows.numbers, entrants[0].rows.numbers)])


def _metrics(study: Study, group: Group) -> Chart:
    """A panel for each score, with each model's mean and standard deviation over the seeds."""
    labels = [labels_of(study)[variant] for variant in group.variants]
    panels = []
    for name in group.usual_metrics:
        rows = [describe(list(group.scores(each, name).values()), 1) for each in group.variants]
        label, (mean, std) = score_column(name, [[r[k] for r in rows] for k in ("mean", "std")])
        if SCORES[name].better and np.isfinite(mean).any():
            panels.append((capitalised(label), mean, std))

    def draw(page: Page) -> None:
        names, places = page.names(labels, "variant"), np.arange(len(labels))
        least = 14 + page.widest(names)
        all_axes = page.panels(len(panels), 0.2, least=least, lines=1.1 * len(names))
        for axes, (label, mean, std) in zip(all_axes, panels, strict=True):
            inks = [color(n) for n in range(len(names))]
            axes.barh(places, mean, 0.7, color=inks, xerr=np.nan_to_num(std), error_kw=WHISKER)
            beside = axes.secondary_yaxis("right")
            beside.set_ticks(places, [number(each, "#.4g").rstrip(".") for each in mean])
            axes.set(xlabel=label, ylim=(len(names) - 0.4, -0.6))
            page.name_ticks(axes.yaxis, names)

    sheet: list[Column] = [(phrase("table.model"), labels)]
    for label, mean, std in panels:
        sheet += headed(label, (phrase("table.mean"), mean), (phrase("table.std"), std))
    return Chart(sheet, draw)


def _values(entrants: list[Entrant], target: int) -> Chart:
    """All the predictions over the true values, and then each model's alone."""
    first, places = entrants[0], thinned(len(entrants[0].rows.y))
    true = first.rows.y[places, target]
    predicted = [each.rows.outputs[places, target] for each in entrants]

    def draw(page: Page) -> None:
        names = _names(page, entrants)
        name = page.name(first.run.data.targets[target], phrase("numbered.target", name=target + 1))
        together, *alone = page.panels(len(entrants) + 1, 0.4, least=16, lead=True)
        looks = [_look(n, len(places)) for n in range(len(entrants))]
        for axes in (together, *alone):
            axes.plot(places + 1, true, **TRUE, zorder=3 if axes is together else 1)
            axes.set(xlabel=_samples(first), ylabel=name, xmargin=0.015)
            page.whole_ticks(axes.xaxis)
        for n, (axes, entrant) in enumerate(zip(alone, entrants, strict=True)):
            for each in (together, axes):
                each.plot(places + 1, predicted[n], **looks[n])
            parts = (
                entrant.metrics.get("per_step") or entrant.metrics.get("per_target", {}).values()
            )
            scores = [*parts] or [entrant.metrics]
            page.title(axes, scored("rmse", scores[target]["rmse"]), names[n])
        page.title(together, _seed(first), phrase("table.all_models"))
        page.legend([(TRUE, phrase("figure.true")), *zip(looks, names, strict=True)])

    columns = zip((each.label for each in entrants), predicted, strict=True)
    return Chart([*_row_columns(first, places), (phrase("figure.true"), true), *columns], draw)


def _errors(entrants: list[Entrant], target: int) -> Chart:
    """Each row's error, and a box for each model with whiskers to its worst errors."""
    first, places = entrants[0], thinned(len(entrants[0].rows.y))
    errors = [each.rows.errors[places, target] for each in entrants]

    def draw(page: Page) -> None:
        names = _names(page, entrants)
        by_row, boxes = page.panels(2, 0.35, least=np.inf, lines=1.1 * len(names))
        looks = [_look(n, len(places)) for n in range(len(entrants))]
        for n, each in enumerate(errors):
            by_row.plot(places + 1, each, **looks[n], zorder=3 if n == 0 else 2)
            draw_box(boxes, n, each, color(n))
        by_row.axhline(0, **TRUE)
        by_row.set(xlabel=_samples(first), ylabel=phrase("figure.error"), xmargin=0.015)
        boxes.axvline(0, color=GREY, linewidth=0.5, zorder=0)
        boxes.set(xlabel=phrase("errors.defined"), ylim=(len(names) - 0.4, -0.6))
        page.whole_ticks(by_row.xaxis)
        page.name_ticks(boxes.yaxis, names)
        page.title(by_row, capitalised(_seed(first)))
        page.legend(list(zip(looks, names, strict=True)))

    columns = zip((each.label for each in entrants), errors, strict=True)
    return Chart([*_row_columns(first, places), *columns], draw)


def _classes(entrants: list[Entrant]) -> Chart:
    first, places = entrants[0], thinned(len(entrants[0].rows.y))
    order = np.argsort(first.rows.y, kind="stable")[places]
    shown = [each.rows.take(order) for each in entrants]
    classes = np.array(list(first.metrics["per_class"]))

    def draw(page: Page) -> None:
        ticks, names = page.names(classes, "class"), _names(page, entrants)
        lines, least = min(len(ticks), MOST_LINES), 15 + page.widest(ticks)
        all_axes = page.panels(len(entrants), 0.3, least=least, lines=lines)
        for axes, entrant, name, rows in zip(all_axes, entrants, names, shown, strict=True):
            keys = draw_calls(page, axes, places, rows, ticks, len(first.rows.y))
            page.title(axes, number(entrant.metrics["accuracy"], ".2%"), name)
        page.legend(keys)

    sheet = [*row_columns(places, shown[0].numbers), (phrase("classes.true"), classes[shown[0].y])]
    calls = (classes[decode(rows.outputs)] for rows in shown)
    return Chart([*sheet, *zip((each.label for each in entrants), calls, strict=True)], draw)


def _confusion(entrants: list[Entrant]) -> Chart:
    return confusions(phrase("table.model"), [(each.label, each.metrics) for each in entrants])


def _roc(entrants: list[Entrant]) -> Chart | None:
    if entrants[0].metrics["auc"] is None:
        return None
    curves = [_mean_curve(each.rows.y, each.likelihoods) for each in entrants]

    def draw(page: Page) -> None:
        (axes, _), names = roc_panel(page), _names(page, entrants)
        for n, curve in enumerate(curves):
            axes.plot(*curve, **line_look(n), zorder=4 if n == 0 else 3)
        is_mean = len(entrants[0].metrics["per_class"]) > 2
        page.title(axes, _seed(entrants[0]), phrase("table.mean_roc") if is_mean else "ROC")
        areas = (
            f"{name}, AUC {e.metrics['auc']:.3f}" for name, e in zip(names, entrants, strict=True)
        )
        page.legend([(line_look(n), text) for n, text in enumerate(areas)], beside=True)

    sheet: list[Column] = []
    for entrant, curve in zip(entrants, curves, strict=True):
        sheet += headed(entrant.label, *roc_columns(curve))
    return Chart(sheet, draw)


def _mean_curve(true: Any, likelihoods: Floats) -> Floats:
    """Of the second of two classes, or else the mean of each class's against the rest."""
    curves = list(class_curves(true, likelihoods, likelihoods.shape[1]).values())
    if len(curves) == 1:
        return corners(*curves[0])
    x = np.linspace(0, 1, 501)
    return corners(
        np.append(0, x), np.append(0, np.mean([np.interp(x, *c) for c in curves], axis=0))
    )


def _names(page: Page, entrants: list[Entrant]) -> list[str]:
    return page.names([each.label for each in entrants], "variant")


def _look(index: int, rows: int) -> dict[str, Any]:
    marks = {"marker": point_look(index)["marker"], "ms": 2.5, "mew": 0.4, "fillstyle": "none"}
    return line_look(index) | {"linewidth": 0.7} | (marks if rows <= MOST_MARKED else {})


def _samples(entrant: Entrant) -> str:
    count = len(entrant.rows.y)
    return with_count(phrase("predictions.sample"), len(thinned(count)), count)


def _seed(entrant: Entrant) -> str:
    key = "table.first_step" if "per_step" in entrant.metrics else "table.seed"
    return phrase(key, split=phrase(f"split.{entrant.split}"), seed=entrant.run.seed)


def _row_columns(entrant: Entrant, places: Any) -> list[Column]:
    return row_columns(places, entrant.rows.numbers[places])
