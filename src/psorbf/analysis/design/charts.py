"""The sheet of designs, and pareto.png."""

from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from psorbf.output.figures.chart import GREY, Chart, headed, labelled, point_look, thinned
from psorbf.output.figures.writing import Charts
from psorbf.output.tables import Column
from psorbf.phrases import phrase

if TYPE_CHECKING:
    from psorbf.analysis.design.designs import Designs, Measured
    from psorbf.output.figures.page import Page

MOST_PANELS, MOST_DOTS = 10, 1500


def design_charts(found: Designs) -> Charts:
    return {"designs": partial(designs, found), "pareto": partial(pareto, found)}


def designs(found: Designs) -> Chart:
    """The designs, then the nearest measured row of each, then the best measured rows."""

    def line(kind: str, number: int | None, row: Measured | None, values: Any) -> list[Any]:
        return [phrase(f"designs.{kind}"), number, row and row.row, *values]

    first, numbered = found.designs[0], list(enumerate(found.designs, 1))
    names = list(first.predicted)
    sides = ("lower", "upper") if first.lower else ()
    bounds = [(side, name) for name in names for side in sides]

    def measured(row: Measured, distance: float | None = None) -> list[Any]:
        unknown = [None] * len(bounds)
        return [*row.inputs.values(), *map(row.measured.get, names), *unknown, distance]

    lines = []
    for number, each in numbered:
        ends = [getattr(each, side)[name] for side, name in bounds]
        values = [*each.inputs.values(), *each.predicted.values(), *ends, None]
        lines.append(line("design", number, None, values))
    lines += [line("nearest", n, d.nearest, measured(d.nearest, d.distance)) for n, d in numbered]
    lines += [line(kind, None, row, measured(row)) for kind, row in found.benchmarks.items()]
    header = [phrase(f"designs.{key}") for key in ("kind", "number", "row")]
    header += [*first.inputs, *names]
    header += [labelled(name, phrase(f"designs.{side}")) for side, name in bounds]
    columns = zip(*lines, strict=True)
    return Chart(list(zip([*header, phrase("designs.distance")], columns, strict=True)))


def pareto(found: Designs) -> Chart | None:
    """A panel for each two goals."""
    goals = [goal for goal in found.goals if goal.kind != "aim"]
    if len(goals) < 2:
        return None
    names = [goal.name for goal in goals]
    front = np.array([[each.predicted[name] for name in names] for each in found.designs])
    measured = found.run.measured_responses[:, [goal.response for goal in goals]]
    measured = measured[thinned(len(measured), MOST_DOTS)]

    def draw(page: Page) -> None:
        pairs = list(combinations(range(len(goals)), 2))[:MOST_PANELS]
        shown = page.names(names, "target")
        labels = [phrase(f"pareto.{g.kind}", name=n) for g, n in zip(goals, shown, strict=True)]
        rows = point_look(0, len(measured)) | {"color": GREY, "fillstyle": "none"}
        best = point_look(0) | {"marker": "*", "ms": 10}
        layers = {"measured": (measured, rows), "front": (front, point_look(1))}
        layers["balanced"] = (front[:1], best)
        for axes, pair in zip(page.panels(len(pairs), 0.75), pairs, strict=True):
            for points, look in layers.values():
                axes.plot(*points[:, pair].T, **look)
            axes.set(xlabel=labels[pair[0]], ylabel=labels[pair[1]])
        page.legend([(look, phrase(f"pareto.{key}")) for key, (_, look) in layers.items()])

    sheet: list[Column] = headed(phrase("pareto.front"), *zip(names, front.T, strict=True))
    return Chart(
        sheet + headed(phrase("pareto.measured"), *zip(names, measured.T, strict=True)), draw
    )
