"""Filling a study's folder with its tables, figures and report."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from psorbf.config.settings import Plots
from psorbf.output.figures.writing import write_charts
from psorbf.output.files import write_bytes, write_json
from psorbf.output.report import REPORT_NAME, Report
from psorbf.output.tables import write_table
from psorbf.study.analysis.grouping import Study
from psorbf.study.axes import as_typed
from psorbf.study.execution.task import Failure
from psorbf.study.reporting.figures import study_charts
from psorbf.study.reporting.latex import as_latex
from psorbf.study.reporting.summary import study_report
from psorbf.study.reporting.tables import Row, text_tables


def write_study(
    study: Study,
    command: str,
    folder: Path,
    plots: Plots | None,
    notes: Sequence[str] = (),
    failures: Mapping[str, Failure] = {},
) -> Report:
    """The report is written last, with any hints about the figures among its notes."""
    report = study_report(study, command, folder, notes, failures)
    ranks = report["friedman"]["mean_ranks"] if report["friedman"] else {}
    tables = {
        "runs.csv": report["runs"],
        "summary.csv": report["summary"],
        "summary.xlsx": report["summary"],
        "comparisons.csv": report["comparisons"],
        "ranks.csv": [{"variant": name, "mean_rank": rank} for name, rank in ranks.items()],
    }
    for name, rows in tables.items():
        if rows:
            _write_rows(folder / name, rows, study.keys)
    if study.groups:
        write_bytes(folder / "summary.tex", as_latex(text_tables(report)).encode())
    if study.groups and plots:
        report["notes"] += write_charts(study_charts(study), folder, plots)
    write_json(folder / REPORT_NAME, report)
    return report


def _write_rows(path: Path, rows: Sequence[Row], settings: Sequence[str]) -> None:
    def cell(row: Row, column: str) -> object:
        # An empty cell would hide the difference between `null` and no value.
        is_number = type(row[column]) in (int, float)
        return as_typed(row[column]) if column in settings and not is_number else row[column]

    write_table(path, [(column, [cell(row, column) for row in rows]) for column in rows[0]])
