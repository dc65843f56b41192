"""Choosing the split: by time, by group or at random, and saying on what evidence."""

from dataclasses import replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.config.settings import DataSettings
from psorbf.data.dataset import Dataset
from psorbf.data.folds import Split
from psorbf.data.splitting.columns import Column, named_column
from psorbf.data.splitting.copies import find_copies, joined
from psorbf.data.splitting.labels import VERY_ALIKE, find_label, group_numbers, resemblance
from psorbf.data.splitting.leaks import target_copies
from psorbf.data.splitting.sequence import follow_one_another
from psorbf.data.splitting.times import Times, find_times
from psorbf.data.table import listed
from psorbf.errors import UserError

AT_RANDOM = "`split: random` changes this."


def without_leaks(data: Dataset, settings: DataSettings) -> Dataset:
    """With its split, and without features that give the target away, unless they were listed."""
    may_drop = settings.features is None
    if may_drop and 0 < len(copies := target_copies(data)) < data.x.shape[1]:
        names = listed(data.schema.features[index].name for index in copies)
        note = f"Left out {names}, which is the target again; `features` overrules this."
        data = replace(data.without(copies, "target"), notes=(*data.notes, note))
    split = choose_split(data, settings)
    labels = [
        at for at, each in enumerate(data.schema.features) if each.position in split.positions
    ]
    if may_drop and split.kind == "group" and 0 < len(labels) < data.x.shape[1]:
        data = data.without(labels, "group")
    return replace(data, split=split, notes=(*data.notes, split.note))


def choose_split(data: Dataset, settings: DataSettings) -> Split:
    kind = settings.split_wanted
    if kind == "random":
        return Split(note="Split at random, as `split` says.")
    times = None if kind == "group" else find_times(data, settings.time)
    if kind == "time":
        return (
            _by_times(times) if times else _in_file_order(data, "as `split` says", by_class=False)
        )

    label = (
        find_label(data)
        if settings.group == "auto"
        else named_column(data, settings.group, "group")
    )
    grouped = _by_group(data, label)
    if kind == "group":
        if grouped is None:
            raise UserError(
                "`split` is group, but no column was found that labels groups of like rows, and "
                "the rows have no copies. Name the column in `group`."
            )
        return grouped

    if grouped is None:
        ordered = _by_times(times) if times else _if_a_series(data)
        return ordered or Split(
            note="Split at random: the rows show no order in time, no groups and no copies. If "
            "they have them, set `split: time`, or name a column in `time` or `group`."
        )
    # Batches cut from one long process drift from each to the next. Subjects do not.
    assert grouped.units is not None
    firsts = np.sort(np.unique(grouped.units, return_index=True)[1])
    if times and not (label and _tell_rows_apart(data, label, grouped.units, times)):
        return _by_times(times)
    if follow_one_another(data, firsts):
        return (
            _by_times(times)
            if times
            else _in_file_order(data, "since each resembles the one before")
        )
    return grouped


def _tell_rows_apart(data: Dataset, label: Column, groups: Ints, times: Times) -> bool:
    """Whether later rows would be given away by their group's earlier ones."""
    latest = times.values > np.quantile(times.values, 0.7)
    recur = np.isin(groups[latest], groups[~latest]).sum() > latest.sum() / 2
    is_panel = groups.max() < np.unique(times.values).size / 10  # a few long series
    return bool(recur and not is_panel and resemblance(data, groups, label)[1] > VERY_ALIKE)


def _by_times(times: Times) -> Split:
    split = _in_time(times.values, f"by {listed(times.names)}", f"`time` {listed(times.names)}")
    return replace(split, positions=tuple(column.position for column in times.columns))


def _if_a_series(data: Dataset) -> Split | None:
    if follow_one_another(data, np.arange(len(data.x))):
        return _in_file_order(data, "since each resembles the one before")
    return None


def _in_file_order(data: Dataset, reason: str, by_class: bool = True) -> Split:
    order = np.arange(len(data.x), dtype=float)
    starts = np.flatnonzero(np.diff(data.y, prepend=-1)) if data.schema.classes else order[:0]
    if not (by_class and len(starts) == len(data.schema.classes) > 0):
        return _in_time(order, f"as the rows stand in the file, {reason}", "`split: time`")
    # Each class is a recording of its own, so its own latest rows are held out.
    sizes = np.diff(starts, append=len(order))
    within = (order - np.repeat(starts, sizes)) / np.repeat(sizes, sizes)
    return _in_time(
        within, f"as the rows of each class stand in the file, {reason}", "`split: time`"
    )


def _in_time(values: Floats, evidence: str, source: str) -> Split:
    note = (
        f"Split in time order, {evidence}: later rows are predicted from earlier ones. {AT_RANDOM}"
    )
    return Split("time", np.unique(values, return_inverse=True)[1], note, source)


def _by_group(data: Dataset, label: Column | None) -> Split | None:
    copies = find_copies(data)
    if label is None:
        if copies is None:
            return None
        count = len(copies) - copies.max() - 1
        evidence = f"{count:,} rows are copies or near copies of others, and stay with them"
        return Split(
            "group", copies, f"Split by group: {evidence}. {AT_RANDOM}", "Keeping copies together"
        )
    groups = group_numbers(label.values)
    if copies is not None:
        both = joined(2 * len(groups), groups, len(groups) + copies)[groups]
        # Rows that every subject shares, such as a blank, would join them all.
        groups = group_numbers(both) if len(np.unique(both)) > groups.max() / 2 else groups
    evidence = (
        f"the rows of each of the {groups.max() + 1:,} values of '{label.name}' stay together"
    )
    note = f"Split by group: {evidence}, so the scores are for new ones. {AT_RANDOM}"
    return Split("group", groups, note, f"`group` '{label.name}'", (label.position,))
