"""The sheets of scores and of settings in `results.xlsx`."""

import json
from collections.abc import Iterator
from typing import Any

from psorbf.output.report import Report
from psorbf.output.scores import SCORES, score_name
from psorbf.output.tables import Column
from psorbf.phrases import capitalised, phrase


def score_sheet(metrics: dict[str, Report | None]) -> list[Column]:
    """A row for each split, and under it one for each class, target or step."""
    rows: list[tuple[str, Any, Report]] = []
    for name, scores in metrics.items():
        if scores:
            split = capitalised(phrase(f"split.{name}"))
            parts = scores.get("per_class", {}) | scores.get("per_target", {})
            rows.append((split, phrase("scores.all"), scores))
            rows += [(split, part, each) for part, each in parts.items()]
            steps = enumerate(scores.get("per_step", ()), 1)
            rows += [(split, phrase("scores.step", number=n), each) for n, each in steps]
    splits, subjects, results = zip(*rows, strict=True)
    counts = [each.get("rows", each.get("support")) for each in results]
    sheet: list[Column] = [(phrase("figure.split"), splits), (phrase("scores.subject"), subjects)]
    sheet.append((phrase("scores.rows"), counts))
    for name in SCORES:
        if any(name in each for each in results):
            sheet.append((capitalised(score_name(name)), [each.get(name) for each in results]))
    if "accuracy_interval" in (metrics["test"] or ()):
        ends = zip(*(each.get("accuracy_interval", (None, None)) for each in results), strict=True)
        sheet += zip((phrase("scores.low"), phrase("scores.high")), ends, strict=True)
    return sheet


def settings_sheet(config: dict[str, Any]) -> list[Column]:
    keys, values = zip(*_flattened(config), strict=True)
    return [(phrase("settings.key"), keys), (phrase("settings.value"), values)]


def _flattened(config: dict[str, Any], section: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{section}{key}.")
        else:
            is_plain = type(value) in (str, int, float)
            yield section + key, value if is_plain else json.dumps(value, ensure_ascii=False)
