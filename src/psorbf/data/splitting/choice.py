"""Choosing the split: by time, by group or at random, and saying on what evidence."""

from dataclasses import replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.config.settings import DataSettings
from psorbf.data.dataset import Column, Dataset, Reason
from psorbf.data.folds import Split
from psorbf.data.splitting.columns import named_column
from psorbf.data.splitting.copies import find_copies, joined
from psorbf.data.splitting.labels import (
    SAME,
    VERY_ALIKE,
    can_be_held_out,
    find_label,
    group_numbers,
    resemblance,
)
from psorbf.data.splitting.leaks import target_copies
from psorbf.data.splitting.sequence import find_runs, follow_one_another
from psorbf.data.splitting.times import Times, find_times
from psorbf.data.table import listed
from psorbf.errors import UserError

AT_RANDOM = "`split: random` changes this."
NO_EVIDENCE = (
    "Split at random: the rows show no order in time, no groups and no copies. If they have them, "
    "set `split: time`, or name a column in `time` or `group`."
)


def without_leaks(data: Dataset, settings: DataSettings) -> Dataset:
    """With its split, and without features that give the target away, unless they were listed."""
    may_drop = settings.features is None
    if may_drop and 0 < len(copies := target_copies(data)) < data.x.shape[1]:
        data = _left_out(data, copies, "target", "the target again")
    split = choose_split(data, settings)
    labels = [
        at for at, each in enumerate(data.schema.features) if each.position in split.positions
    ]
    if may_drop and split.kind == "group" and 0 < len(labels) < data.x.shape[1]:
        data = _left_out(data, labels, "group", "the label of the groups")
    return replace(data, split=split, notes=(*data.notes, split.note))


def _left_out(data: Dataset, features: list[int], reason: Reason, what: str) -> Dataset:
    names = listed(data.schema.features[index].name for index in features)
    note = f"Left out of the features: {names}, being {what}; `features` overrules this."
    return replace(data.without(features, reason), notes=(*data.notes, note))


@np.errstate(all="ignore")  # what overflows shows no order and no copies
def choose_split(data: Dataset, settings: DataSettings) -> Split:
    match settings.split_wanted:
        case "random":
            return Split(note="Split at random, as `split` says.")
        case "time":
            times = find_times(data, settings.time, sure=True)
            return _by_times(times) if times else _by_file_order(data, "as `split` says")
        case "group":
            return _groups_wanted(data, settings.group)
        case _:
            return _by_evidence(data)


def _groups_wanted(data: Dataset, wanted: int | str) -> Split:
    label = find_label(data) if wanted == "auto" else named_column(data, wanted, "group")
    split = _by_label(data, label) if label else _by_copies(data) or _by_runs(data)
    if split is None:
        raise UserError(
            "`split` is group, but no column was found that labels groups of like rows, and "
            "the rows have no copies. Name the column in `group`."
        )
    return split


def _by_evidence(data: Dataset) -> Split:
    times, label = find_times(data), find_label(data)
    if times and not (label and _gives_later_rows_away(data, label, times)):
        return _by_times(times)
    grouped = _by_label(data, label) if label else _by_copies(data)
    # Batches cut from one long process drift from each to the next. Subjects do not.
    units = grouped.units if grouped and grouped.units is not None else np.arange(len(data.x))
    if follow_one_another(data, np.sort(np.unique(units, return_index=True)[1])):
        return _by_times(times) if times else _as_a_series(data)
    return grouped or _by_runs(data) or Split(note=NO_EVIDENCE)


def _gives_later_rows_away(data: Dataset, label: Column, times: Times) -> bool:
    """Whether the same groups recur in the later rows, and decide their target."""
    groups = group_numbers(label.values)
    latest = times.values > np.quantile(times.values, 0.7)
    recur = np.isin(groups[latest], groups[~latest]).sum() > latest.sum() / 2
    is_panel = groups.max() < np.unique(times.values).size / 10  # a few long series
    return bool(recur and resemblance(data, groups, label)[1] > (SAME if is_panel else VERY_ALIKE))


def _by_times(times: Times) -> Split:
    split = _in_time(times.values, f"by {listed(times.names)}", f"`time` {listed(times.names)}")
    return replace(split, positions=tuple(column.position for column in times.columns))


def _by_file_order(data: Dataset, reason: str) -> Split:
    return _in_time(np.arange(len(data.x)), f"as the rows stand in the file, {reason}")


def _as_a_series(data: Dataset) -> Split:
    reason, classes = "since each resembles the one before", len(data.schema.classes)
    if not classes or len(starts := np.flatnonzero(np.diff(data.y, prepend=-1))) > classes:
        return _by_file_order(data, reason)
    # Each class is a recording of its own, so its own latest rows are held out.
    sizes = np.diff(starts, append=len(data.y))
    within = (np.arange(len(data.y)) - np.repeat(starts, sizes)) / np.repeat(sizes, sizes)
    return _in_time(within, f"as the rows of each class stand in the file, {reason}")


def _in_time(values: Floats | Ints, evidence: str, source: str = "`split: time`") -> Split:
    note = f"Split in time order, {evidence}: later rows are predicted from earlier ones."
    return Split("time", np.unique(values, return_inverse=True)[1], f"{note} {AT_RANDOM}", source)


def _in_groups(groups: Ints, evidence: str, source: str) -> Split:
    return Split("group", groups, f"Split by group: {evidence}. {AT_RANDOM}", source)


def _by_copies(data: Dataset) -> Split | None:
    copies = find_copies(data)
    if copies is None or not can_be_held_out(data, copies):
        return None
    count = len(copies) - copies.max() - 1
    evidence = f"{count:,} rows are copies or near copies of others, and stay with them"
    return _in_groups(copies, evidence, "Keeping copies together")


def _by_runs(data: Dataset) -> Split | None:
    runs = find_runs(data)
    if runs is None or not can_be_held_out(data, runs):
        return None
    evidence = f"the file falls into {runs.max() + 1:,} runs of like rows, which stay together"
    return _in_groups(runs, evidence, "Keeping like rows together")


def _by_label(data: Dataset, label: Column) -> Split:
    groups, copies = group_numbers(label.values), find_copies(data)
    if copies is not None:
        both = joined(2 * len(groups), groups, len(groups) + copies)[groups]
        # Rows that every subject shares, such as a blank, would join them all.
        groups = group_numbers(both) if len(np.unique(both)) > groups.max() / 2 else groups
    evidence = (
        f"the rows of each of the {groups.max() + 1:,} values of '{label.name}' stay together, "
        "so the scores are for new ones"
    )
    split = _in_groups(groups, evidence, f"`group` '{label.name}'")
    return replace(split, positions=(label.position,))
