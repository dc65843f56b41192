"""Which columns are the targets, which the features, and which are left out."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from psorbf.config.settings import DataSettings
from psorbf.data.columns.classes import one_hot_ending
from psorbf.data.columns.coding import aside_of, count_levels, feature_of, holds_text, is_gap
from psorbf.data.columns.identifiers import is_identifier, is_plain_identifier
from psorbf.data.columns.notation import notation_of
from psorbf.data.dataset import Feature, Reason
from psorbf.data.table import Table, listed
from psorbf.data.words import DATE, EMPTY, GAPS_IN_CATEGORIES, MARKER, NUMBER, TEXT
from psorbf.errors import UserError, did_you_mean

_REMARKS = re.compile(r"(remark|note|comment)s?|备注|说明|注释", re.IGNORECASE)
_SPLITS = re.compile(
    r"(train|test)(ing)?|val(id(ation)?)?|(训练|测试|验证)(集|样本)?", re.IGNORECASE
)
_WAVELENGTH = re.compile(r"(\D*)(\d+(?:[.,]\d+)?).*")
_SPECTRUM = 10  # columns at least
_FEWEST_MEASUREMENTS = 10
_USUAL_CATEGORIES = 100
_MOST_CATEGORIES = 1000  # each becomes an input of its own

_WORDING = {"id": "an ID", "split": "a split; see `test`", "texts": "too many different texts"}


@dataclass
class Inputs:
    features: list[Feature] = field(default_factory=list)
    ignored: dict[int, Reason] = field(default_factory=dict)  # by column


def choose_targets(table: Table, settings: DataSettings) -> list[int]:
    if settings.target not in (None, ()):
        wanted = settings.target if isinstance(settings.target, tuple) else (settings.target,)
        targets = find_columns(table, wanted, "target")
        for setting in ("features", "drop"):
            both = set(targets) & set(find_columns(table, getattr(settings, setting), setting))
            if both:
                raise UserError(
                    f"{table.where(min(both))} is in both `target` and `{setting}`. "
                    "Remove it from one of them."
                )
        return targets
    dropped = find_columns(table, settings.drop, "drop")
    named = find_columns(table, settings.features, "features")
    targets = [each for each in table.targets if each not in dropped]
    if not targets:
        free = [each for each in range(len(table.names)) if each not in dropped]
        targets = [_default_target(table, free)]
        # The other columns of a one-hot class would give the last one away.
        free = [each for each in free if 0 < each <= targets[0] and each not in named]
        if settings.task != "regression" and targets[0] in free:
            targets = one_hot_ending(table, free) or targets
    if targets[-1] in named:
        raise UserError(
            f"{table.where(targets[-1])} is in `features`, but as the last column it is also the "
            "target. Set `target`, or remove it from `features`."
        )
    return targets


def _default_target(table: Table, columns: Sequence[int]) -> int:
    candidates = (each for each in reversed(columns) if _may_be_target(table, each))
    if (last := next(candidates, None)) is None:
        raise UserError(f"{table.where()}: no column is left to be the target. Set `target`.")
    if notation_of(table.columns[last], "") == "clock":  # 3:45 may be how long something took
        raise UserError(f"{table.where(last)} holds times. Set `target` to the column to predict.")
    start = _start_of_spectrum(table, last)
    before = [each for each in columns if each < start < last and _may_be_target(table, each)]
    before = [each for each in before if not _reason_to_ignore(table, each)]
    if len(before) > 1:
        raise UserError(
            f"{table.where()} ends in a run of wavelengths. Set `target` to the column to "
            f"predict, such as one of {listed(table.names[each] for each in before)}."
        )
    return before[0] if before else last


def _may_be_target(table: Table, column: int) -> bool:
    cells = table.columns[column]
    notation = notation_of(cells, table.names[column])
    return not (
        notation not in ("", "ratio", "clock")
        or is_gap(cells, GAPS_IN_CATEGORIES).all()
        or _are_remarks(table, column)
        or _is_split(table, column)
        or is_plain_identifier(table, column)
    )


def _start_of_spectrum(table: Table, last: int) -> int:
    """Of a run that ends at `last`: names that differ by a number in order, over values that
    hardly differ from column to column. `last` itself if there is none."""
    parts = [_WAVELENGTH.fullmatch(name) for name in table.names[last::-1]]
    run = list(takewhile(lambda part: part and parts[0] and part[1] == parts[0][1], parts))
    numbers = [float(part[2].replace(",", ".")) for part in run if part]
    if not table.has_header or len(run) < _SPECTRUM or len(set(np.sign(np.diff(numbers)))) > 1:
        return last
    if abs(numbers[0] - numbers[-1]) == len(run) - 1 and 1900 <= min(numbers) < max(numbers) < 2100:
        return last  # years
    start = last + 1 - len(run)
    top = np.array([cells.numbers[:500] for cells in table.columns[start : last + 1]])
    top[~np.isfinite(top)] = 0
    changes = np.diff(top, axis=0).var(axis=1)
    # x1, x2, ... are no wavelengths unless they are alike, or start far from 1.
    is_spectrum = changes.mean() < top.var(axis=1).mean() or min(numbers) >= 100
    return start if is_spectrum and changes[-1] <= 25 * changes[:-1].max() else last


def _are_remarks(table: Table, column: int) -> bool:
    """Under such a name: mostly empty, or text that is mostly the same or mostly different."""
    if not _REMARKS.fullmatch(table.names[column]):
        return False
    cells = table.columns[column]
    counts = np.bincount(cells.codes[cells.kinds == TEXT], minlength=1)
    if cells.count(NUMBER) >= counts.sum():
        return cells.count(NUMBER) < min(len(cells) / 5, _FEWEST_MEASUREMENTS)
    varied = 2 * np.count_nonzero(counts) > counts.sum()
    return bool(counts.sum() < 0.75 * len(cells) or varied or counts.max() > 0.8 * counts.sum())


def _is_split(table: Table, column: int) -> bool:
    cells = table.columns[column]
    words = cells.distinct_words(TEXT).values() if _SPLITS.fullmatch(cells.text(0)) else ()
    return len(words) > 1 and all(map(_SPLITS.fullmatch, words))


def find_columns(
    table: Table, wanted: Iterable[int | str | None] | None, setting: str
) -> list[int]:
    columns = [
        column
        for each in wanted or ()
        if each is not None
        for column in _find_several(table, each, setting)
    ]
    for place, column in enumerate(columns):
        if column in columns[:place]:
            raise UserError(f"{table.where(column)} is given twice in `{setting}`. Remove one.")
    return columns


def _find_several(table: Table, wanted: int | str, setting: str) -> list[int]:
    """One column, or else a list without its brackets, or a range as MATLAB writes it: 1:7."""
    if isinstance(wanted, str) and table.find(wanted) is None:
        if len(parts := re.split("[,，]", wanted)) > 1:
            return [c for part in parts for c in _find_several(table, part.strip(), setting)]
        if ends := re.fullmatch(r"(-?\d+)[:：](-?\d+|end)", wanted):
            first, last = (
                _find_column(table, int(end.replace("end", "-1")), setting) for end in ends.groups()
            )
            if first <= last:
                return list(range(first, last + 1))
    return [_find_column(table, wanted, setting)]


def _find_column(table: Table, wanted: int | str, setting: str) -> int:
    width = len(table.names)
    number = int(wanted) if re.fullmatch(r"-?\d+", str(wanted)) else 0
    by_number = (number - (number > 0)) % width if 1 <= abs(number) <= width else None
    by_name = table.find(str(wanted))
    # Under a header of numbers, 3 is the third column and "3" the one of that name.
    for column in (by_number, by_name) if isinstance(wanted, int) else (by_name, by_number):
        if column is not None:
            return column
    names = f"a name ({listed(table.names, 12)}) or " if table.has_header else ""
    raise UserError(
        f"{table.where()} has no column '{wanted}'.{did_you_mean(str(wanted), table.names)} "
        f"In `{setting}`, give {names}a number from 1 to {width}; -1 is the last."
    )


def choose_inputs(
    table: Table,
    labelled: Table,
    settings: DataSettings,
    targets: Sequence[int],
    *,
    classes: bool,
) -> Inputs:
    """`labelled` is the rows of `table` that have a target."""
    dropped = {*targets, *find_columns(table, settings.drop, "drop")}
    named = find_columns(table, settings.features, "features")
    forced = find_columns(table, settings.categorical, "categorical")
    columns = [column for column in named or range(len(table.names)) if column not in dropped]
    target = aside_of(table, targets[0], "dropped").values
    if classes and len(targets) > 1:
        target = np.arange(len(targets)) @ np.array([table.columns[at].numbers for at in targets])
    inputs = Inputs()
    for column in sorted(columns):
        reason = _reason_to_ignore(labelled, column)
        # Judged on all the rows, since those left out would leave gaps in a counter.
        if not reason and is_identifier(
            table, column, target, inputs=len(columns), classes=classes
        ):
            reason = "id"
        if reason and (reason == "empty" or not (named or column in forced)):
            inputs.ignored[column] = reason
            continue
        feature = feature_of(labelled, column, categorical=column in (*forced, *table.categorical))
        if len(feature.categories) > _MOST_CATEGORIES:
            raise UserError(
                f"{table.where(column)} has {len(feature.categories):,} categories, and the limit "
                f"is {_MOST_CATEGORIES:,}. Group them, or add the column to `drop`."
            )
        inputs.features.append(feature)
    return inputs


def _reason_to_ignore(table: Table, column: int) -> Reason | None:
    cells = table.columns[column]
    values = len(cells) - cells.count(EMPTY) - cells.count(MARKER)
    if not values:
        return "empty"
    if _are_remarks(table, column):
        return "remarks"
    if _is_split(table, column):
        return "split"
    if notation := notation_of(cells, table.names[column]):
        is_quantity = notation == "ratio" or (notation == "clock" and _are_durations(table, column))
        return None if is_quantity else "dates"
    distinct = count_levels(cells) if holds_text(cells) else 0
    if distinct >= 5 and distinct > 0.9 * values:
        return "id"
    return "texts" if distinct > min(_USUAL_CATEGORIES, max(values / 2, 20)) else None


def _are_durations(table: Table, column: int) -> bool:
    """Times of day stay within a day, and either order the rows or go with a date."""
    days = table.columns[column].numbers
    steps = np.diff(days)
    is_alone = sum(cells.count(DATE) > 0 for cells in table.columns) == 1
    is_unordered = min(np.sum(steps < 0), np.sum(steps > 0)) > 0.1 * len(steps)
    is_readable = not table.columns[column].count(TEXT)
    return bool(is_readable and (np.fmax.reduce(days) > 1 or (is_alone and is_unordered)))


def keep_only_input(table: Table, inputs: Inputs) -> None:
    """A series has nothing but its counter or its dates to go by."""
    for column, reason in reversed(inputs.ignored.items()):
        feature = feature_of(table, column, categorical=False)
        if reason in ("id", "dates") and not feature.categories:
            del inputs.ignored[column]
            inputs.features.append(feature)
            return
    ignored = f" Ignored: {describe_ignored(table, inputs)}." if inputs.ignored else ""
    raise UserError(
        f"{table.where()} has no column to use as a feature.{ignored} A table needs at least one "
        "beside the target, with a row for each sample; see `features` and `drop`."
    )


def describe_ignored(table: Table, inputs: Inputs) -> str:
    by_reason: dict[str, list[str]] = {}
    for column, reason in inputs.ignored.items():
        by_reason.setdefault(_WORDING.get(reason, reason), []).append(table.names[column])
    return "; ".join(f"{listed(names)} ({reason})" for reason, names in by_reason.items())
