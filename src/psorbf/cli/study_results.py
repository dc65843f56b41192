"""The end of a study: writing its summary, and showing it in the terminal."""

from pathlib import Path

from psorbf.cli.terminal import print_err, print_json, print_notes, print_out, print_table
from psorbf.config.settings import Plots
from psorbf.output.report import Report
from psorbf.study.display import text_tables
from psorbf.study.grouping import Study
from psorbf.study.study_files import write_study

NAMED_FAILURES = 3


def conclude(study: Study, report: Report, folder: Path, plots: Plots, as_json: bool) -> None:
    write_study(study, report, folder, plots)
    print_notes(report["notes"])
    if as_json:
        print_json(report)
    elif report["runs"]:
        for table in text_tables(report):
            print_out(table.title, style="bold")
            print_table(table.header, table.rows, table.labels)
        print_out(f"The results of {len(report['runs']):,} run(s) are in")
        print_out(str(folder), style="bold")
    _print_failures(report)


def _print_failures(report: Report) -> None:
    by_message: dict[str, list[str]] = {}
    for failure in report["failures"]:
        by_message.setdefault(failure["message"], []).append(failure["run"])
    for message, runs in by_message.items():
        more = f" and {len(runs) - NAMED_FAILURES} more" if len(runs) > NAMED_FAILURES else ""
        print_err(f"Failed: {', '.join(runs[:NAMED_FAILURES])}{more}. {message}", style="red")
