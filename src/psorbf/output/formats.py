"""The versions of what users store, and the migrations that bring each up to date.

Readers know the current format alone. To change a format, add a migration here and a sample
to `tests/stored/`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from psorbf.config.settings import Settings
from psorbf.config.sources import merged
from psorbf.errors import UserError

Content = dict[str, Any]
Stored = Literal["model", "report", "rows", "study"]


def _model_1(model: Content) -> Content:
    model["inverse_temperature"] = model.pop("sharpness")
    model["encoder"] |= {"log_floor": 0 * model["encoder"]["fill"], "components": None}
    model["intervals"] = model["forecaster"] = None
    model["schema"]["form"], model["ranges"] = {}, None
    model["network"] |= {"linear": None, "limits": None, "floor": None}
    for group in model["network"]["groups"]:
        group["norm"] = 2
    return model


def _config_1(config: Content) -> Content:
    return merged(Settings(split="random").model_dump(mode="json"), config)


def _study_1(manifest: Content) -> Content:
    manifest["design"]["cells"] = [
        {"settings": _config_1(each)} for each in manifest["design"]["cells"]
    ]
    return manifest


def _report_1(report: Content) -> Content:
    config = report["config"] = _config_1(report["config"])
    for restart in report["search"]["restarts"] if report["search"] else ():
        polishes = config["network"] == "evolved" and config["evolved"]["polish"]
        restart["polished"] = polishes and restart["stopped"] != "tolerance"
    report["data"]["split"] = "file" if report["data"]["test_sha256"] else "random"
    report["data"] |= {"cv_split": "random", "repeated_rows": None, "components": None}
    report["forecast"] = None
    if report["network"]:
        report["network"]["refitted"] = report["search"]["untuned_score"] = None
    return report


# Each takes the format of its place in the list, counted from 1, to the next.
MIGRATIONS: dict[Stored, list[Callable[[Content], Content]]] = {
    "model": [_model_1],
    "report": [_report_1],
    "rows": [],
    "study": [_study_1],
}


def current_format(kind: Stored) -> int:
    return len(MIGRATIONS[kind]) + 1


def migrated(kind: Stored, content: Content, version: int, file: Path) -> Content:
    if version > current_format(kind):
        raise UserError(f"{file} is in format {version}, from a newer psorbf. Upgrade psorbf.")
    for migration in MIGRATIONS[kind][version - 1 :]:
        content = migration(content)
    return content
