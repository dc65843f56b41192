"""Which figures and sheets a run gets."""

from collections.abc import Callable, Iterator
from functools import partial

from psorbf.output.figures import classes, forecast, network, search, values
from psorbf.output.figures.chart import Chart
from psorbf.output.figures.writing import Charts
from psorbf.output.record import Record
from psorbf.output.report import Report
from psorbf.output.sheets import score_sheet, settings_sheet

Maker = Callable[[Record], Chart | None]


def run_charts(run: Record) -> Charts:
    return {stem: partial(make, run) for stem, make in _makers(run)}


def _makers(run: Record) -> Iterator[tuple[str, Maker]]:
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
    yield from _of_the_task(report).items()
    if report["forecast"] and not any(report["forecast"]["network_share"]):
        return
    if report["network"]["relevance"]:
        yield "relevance", network.relevance
    if "units" in report["network"]:
        yield "units", network.units


def _of_the_task(report: Report) -> dict[str, Maker]:
    if report["task"] == "classification":
        return {
            "confusion_matrix": classes.confusion,
            "predictions": classes.predictions,
            "roc": classes.roc,
            "fit": network.regions,
        }
    makers: dict[str, Maker] = {"predictions": values.predictions, "errors": values.errors}
    if not report["forecast"]:  # in whose fit even persistence would lie along the diagonal
        return makers | {"fit": values.fit}
    has_steps = report["metrics"]["test"] and report["forecast"]["horizon"] > 1
    return (
        makers | {"forecast": forecast.forecast} | ({"steps": forecast.steps} if has_steps else {})
    )
