"""What `inspect` reports: how a file is read and split, column by column."""

from collections.abc import Iterator

import numpy as np

from psorbf.data.dataset import Dataset, Reason
from psorbf.data.table import counted
from psorbf.experiment.run import Survey
from psorbf.output.files import plain
from psorbf.output.report import Report, data_report
from psorbf.version import __version__

REASONS: dict[Reason, str] = {
    "id": "names the rows",
    "dates": "dates or times",
    "texts": "too many different texts",
    "remarks": "remarks",
    "split": "marks a split; see `test`",
    "empty": "empty",
    "dropped": "left out by `drop` or `features`",
    "group": "labels groups of rows",
    "target": "the target again",
}


def inspection_report(survey: Survey) -> Report:
    data = survey.data
    classes = data.schema.classes
    sizes = np.bincount(data.y, minlength=len(classes)) if classes else ()
    details = {
        "place": data.place,
        "columns": sorted(_columns(data), key=lambda column: column["number"]),
        "class_rows": dict(zip(map(str, classes), sizes, strict=True)),
    }
    report = {"version": __version__, "command": "inspect", "task": data.schema.task}
    return plain(report | {"data": data_report(survey) | details})


def _columns(data: Dataset) -> Iterator[Report]:
    def column(position: int, name: str, role: str, reason: str, missing: int = 0) -> Report:
        if position in data.split.positions:
            role = data.split.kind if role == "ignored" else f"{role}, {data.split.kind}"
        entry = {"number": position + 1, "name": name, "role": role}
        return entry | {"reason": reason, "missing": missing}

    schema = data.schema
    for feature, values in zip(schema.features, data.x.T, strict=True):
        holds = "dates" if feature.holds_dates else "numbers"
        holds = counted(len(feature.categories), "level") if feature.categories else holds
        yield column(feature.position, feature.name, "feature", holds, np.isnan(values).sum())
    for each in data.aside:
        reason = REASONS[each.reason] if each.reason else ""
        yield column(each.position, each.name, "ignored", reason, int(np.isnan(each.values).sum()))
    names = map(str, schema.classes) if schema.is_one_hot else schema.targets
    holds = f"{len(schema.classes)} classes" if schema.classes else "numbers"
    for position, name in zip(schema.target_positions, names, strict=True):
        yield column(position, name, "target", holds, data.unlabelled)
