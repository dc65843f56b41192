"""A forecast's own figures: forecast.png and steps.png."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from psorbf.output.figures.chart import INK, RED, Chart, Entry, line_look, point_look
from psorbf.output.record import Record
from psorbf.output.scores import score_name
from psorbf.output.tables import Column
from psorbf.phrases import capitalised, phrase

if TYPE_CHECKING:
    from psorbf.output.figures.page import Page

EMS_PER_TIME = 9.0  # along the axis, for each label
MARKED_STEPS = 30  # more are a plain line


def forecast(run: Record) -> Chart:
    """The end of the series, and the next steps with their interval."""
    about, target = run.report["forecast"], run.report["data"]["targets"][0]
    past, ahead = np.array(about["latest"]["values"], float), about["next"]
    places = np.arange(1 - len(past), about["horizon"] + 1)
    written = places.tolist()
    if about["latest"]["times"]:
        written = about["latest"]["times"] + list(ahead.values())[1]
    label = phrase("forecast.time" if about["latest"]["times"] else "forecast.step")

    def draw(page: Page) -> None:
        (axes,) = page.panels(1, 0.42)
        true: dict[str, Any] = {"color": INK, "linewidth": 0.8}
        guess: dict[str, Any] = {"color": RED, "linewidth": 1.1, "linestyle": "--", "markersize": 3}
        guess["marker"] = "^" if about["horizon"] <= MARKED_STEPS else ""
        future = places[len(past) - 1 :]
        axes.plot(places[: len(past)], past, **true)
        axes.plot(future, [past[-1], *ahead["predicted"]], markevery=slice(1, None), **guess)
        entries: list[Entry] = [(true, phrase("figure.true")), (guess, phrase("forecast.name"))]
        if "lower" in ahead:
            lower, upper = ([past[-1], *ahead[side]] for side in ("lower", "upper"))
            band = axes.fill_between(future, lower, upper, color=RED, alpha=0.18, linewidth=0)
            level = 100 * run.report["config"]["interval"]
            entries.append((band, phrase("forecast.band", level=level)))
        if about["latest"]["times"]:
            stride = -(-len(places) // max(int(page.panel_width / EMS_PER_TIME), 2))
            ticks = np.arange((len(past) - 1) % stride, len(places), stride)
            axes.set_xticks(places[ticks], [_short(written[at]) for at in ticks])
        else:
            page.whole_ticks(axes.xaxis)
        axes.set(xlabel=label, ylabel=page.name(target, phrase("numbered.target", name=1)))
        axes.set(xmargin=0.015)
        page.title(axes, phrase("forecast.title", horizon=about["horizon"]))
        page.legend(entries)

    times = written
    with suppress(TypeError, ValueError):  # as text, dates could not be an axis in Excel
        times = list(map(datetime.fromisoformat, written))
    blank = [None] * len(past)
    sheet: list[Column] = [(label, times), (phrase("figure.true"), past)]
    sheet += [
        (phrase(f"forecast.{name}"), blank + ahead[key])
        for key, name in (("predicted", "name"), ("lower", "lower"), ("upper", "upper"))
        if key in ahead
    ]
    return Chart(sheet, draw)


def steps(run: Record) -> Chart:
    """The test RMSE at each step, beside the linear part's and that of repeating the last value."""
    metrics = run.report["metrics"]
    labels = {"test": "forecast.name", "linear": "split.linear", "persistence": "split.persistence"}
    lines: list[Column] = [
        (capitalised(phrase(label)), [each["rmse"] for each in metrics[key]["per_step"]])
        for key, label in labels.items()
    ]
    places = np.arange(1, run.report["forecast"]["horizon"] + 1)

    def draw(page: Page) -> None:
        (axes,) = page.panels(1, 0.5)
        entries: list[Entry] = []
        for index, (label, scores) in enumerate(lines):
            dashes = line_look(index)["linestyle"]
            look = point_look(index, 10 * len(places), fillstyle="none", mew=0.7, ls=dashes)
            axes.plot(places, scores, **look)
            entries.append((look, label))
        axes.set(xlabel=phrase("forecast.step"), ylabel=score_name("rmse"), ylim=(0, None))
        page.whole_ticks(axes.xaxis)
        page.title(axes, phrase("steps.title"))
        page.legend(entries)

    return Chart([(phrase("forecast.step"), places), *lines], draw)


def _short(time: str | float) -> str:
    if not isinstance(time, str):
        return f"{time:.7g}"
    day, _, clock = time.partition(" ")
    return f"{day}\n{clock.removesuffix(':00')}".strip()
