"""What a study crosses: its seeds, and the values of the varied settings."""

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from operator import getitem
from typing import Any

from psorbf.config.sources import parse_yaml
from psorbf.errors import UserError

MOST_SEEDS = 100_000
# Settings that never tell one variant from another, each with what to do instead of varying it.
NOT_VARIANTS = {
    "data": "Name several data files instead.",
    "seed": "Use --seeds instead.",
    **dict.fromkeys(("out", "jobs", "plots"), "It has no effect on the results."),
}


def parse_seeds(text: str) -> list[int]:
    seeds: list[int] = []
    for part in re.split("[,，]", text):
        ends = re.fullmatch(r"\s*(\d{1,30})\s*(?:-\s*(\d{1,30})\s*)?", part)
        first, last = (int(ends[1]), int(ends[2] or ends[1])) if ends else (0, -1)
        if last < first:
            raise UserError(
                f"--seeds needs whole numbers or rising ranges, as in 0-29 or 1,5,9, not '{text}'."
            )
        if len(seeds) + last - first >= MOST_SEEDS:
            raise UserError(f"--seeds {text} is more than {MOST_SEEDS:,} seeds. Give fewer.")
        seeds += range(first, last + 1)
    return list(dict.fromkeys(seeds))


def parse_varied(assignments: Iterable[str]) -> dict[str, list[Any]]:
    """The KEY=A,B,C texts of `--vary`. The values are the items of a YAML list."""
    varied: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, _, text = map(str.strip, assignment.partition("="))
        try:
            values = parse_yaml(f"[{text}]", "--vary")
        except UserError:
            values = None
        if not key or not values or not isinstance(values, list):
            raise UserError(
                "--vary needs KEY=A,B,C, as in optimizer=pso,qpso or 'bounds=[0.1,1],[1,5]', "
                f"but got '{assignment}'."
            )
        varied.setdefault(key, []).extend(values)
    return varied


def value_at(config: Mapping[str, Any], key: str) -> Any:
    """The value of a dotted key; None in the config of a version that did not have it."""
    try:
        value = reduce(getitem, key.split("."), config)
    except KeyError, TypeError:
        return None
    # All of the variance, which as a number would pass for one component.
    return "1.0" if (key, repr(value)) == ("pca", "1.0") else value


def as_typed(value: Any) -> str:
    """A setting's value as a user would write it."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_typed, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def variant_name(config: Mapping[str, Any], keys: Iterable[str], rival: str | None = None) -> str:
    """Such as `qpso, folds=5`: the names of optimisers and models speak for themselves."""
    settings = [
        ("" if key in ("optimizer", "network") else f"{key}=") + as_typed(value_at(config, key))
        for key in keys
    ]
    return ", ".join([rival, *settings] if rival else settings)
