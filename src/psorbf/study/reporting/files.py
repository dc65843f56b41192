"""Filling a study's folder with its tables, figures and report."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from psorbf.config.settings import Plots
from psorbf.output.figures.chart import Chart
from psorbf.output.figures.writing import Charts, write_charts
from psorbf.output.files import write_bytes, write_json
from psorbf.output.report import REPORT_NAME, Report
from psorbf.output.sheets import settings_sheet
from psorbf.output.tables import write_table
from psorbf.phrases import speaking
from psorbf.study.analysis.grouping import Study
from psorbf.study.axes import as_typed
from psorbf.study.execution.task import Failure
from psorbf.study.reporting.figures import study_charts
from psorbf.study.reporting.latex import as_latex
from psorbf.study.reporting.models import model_charts
from psorbf.study.reporting.summary import csv_tables, study_report
from psorbf.study.reporting.tables import Row, models_sheet, tests_sheet, text_tables


def write_study(
    study: Study,
    command: str,
    folder: Path,
    plots: Plots,
    notes: Sequence[str] = (),
    failures: Mapping[str, Failure] = {},
) -> Report:
    """The report is written last, with any hints about the figures among its notes."""
    report = study_report(study, command, folder, notes, failures)
    report["plots"] = plots.model_dump(mode="json")
    for name, rows in csv_tables(report).items():
        if rows:
            _write_rows(folder / f"{name}.csv", rows, study.keys)
    if study.groups:
        _write_rows(folder / "summary.xlsx", report["summary"], study.keys)
        report["notes"] += write_paper(study, folder, plots)
    write_json(folder / REPORT_NAME, report)
    return report


def write_paper(study: Study, folder: Path, plots: Plots) -> list[str]:
    """All that is in the user's language: the LaTeX, the workbook and the figures."""
    with speaking(plots.language):
        report = study_report(study, "", folder, (), {})
        write_bytes(folder / "summary.tex", as_latex(text_tables(report)).encode())
    charts: Charts = {
        "models": partial(models_sheet, report),
        "tests": partial(tests_sheet, report),
        "settings": lambda: Chart(settings_sheet(study.groups[0].runs[0].config)),
        **study_charts(study),
        **dict(model_charts(study)),
    }
    return write_charts(charts, folder, plots)


def _write_rows(path: Path, rows: Sequence[Row], settings: Sequence[str]) -> None:
    def cell(row: Row, column: str) -> object:
        # An empty cell would hide the difference between `null` and no value.
        is_number = type(row[column]) in (int, float)
        return as_typed(row[column]) if column in settings and not is_number else row[column]

    write_table(path, [(column, [cell(row, column) for row in rows]) for column in rows[0]])
