"""Which figures and sheets a run gets."""

from collections.abc import Callable, Iterator
from functools import partial

from psorbf.output.figures import classes, forecast, network, search, values
from psorbf.output.figures.chart import Chart
from psorbf.output.figures.writing import Charts
from psorbf.output.record import Record
from psorbf.output.sheets import score_sheet, settings_sheet


def run_charts(run: Record) -> Charts:
    return {stem: partial(make, run) for stem, make in _makers(run)}


def _makers(run: Record) -> Iterator[tuple[str, Callable[[Record], Chart | None]]]:
    report = run.report
    if report["metrics"]:
        yield "scores", lambda _: Chart(score_sheet(report["metrics"]))
    yield "settings", lambda _: Chart(settings_sheet(report["config"]))
    if report["scan"]:
        yield "scan", search.scan
    if not report["network"]:
        return
    if report["search"]["restarts"]:
        yield "convergence", search.convergence
    if report["task"] == "classification":
        yield "confusion_matrix", classes.confusion
        yield "predictions", classes.predictions
        yield "roc", classes.roc
        yield "fit", network.regions
    else:
        yield "predictions", values.predictions
        yield "errors", values.errors
        if not report["forecast"]:  # in which persistence too would lie along the diagonal
            yield "fit", values.fit
    if report["forecast"]:
        yield "forecast", forecast.forecast
        if report["metrics"]["test"] and report["forecast"]["horizon"] > 1:
            yield "steps", forecast.steps
        if not any(report["forecast"]["network_share"]):
            return
    if report["network"]["relevance"]:
        yield "relevance", network.relevance
    if "units" in report["network"]:
        yield "units", network.units
