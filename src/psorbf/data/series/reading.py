"""Reading a table as a series, to train on or as a model's new history."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.settings import DataSettings
from psorbf.data.columns.coding import aside_of, code_features, feature_of, levels_in, numbers_in
from psorbf.data.columns.missing import without_codes
from psorbf.data.columns.roles import choose_inputs, choose_targets, find_columns
from psorbf.data.dataset import Dataset, Feature, Schema
from psorbf.data.folds import Split
from psorbf.data.match import match_table
from psorbf.data.memory import table_from_memory
from psorbf.data.series.calendar import ON_THE_BEAT, SLACK, find_calendar, usual_step
from psorbf.data.series.periods import with_periods
from psorbf.data.series.series import Layout, Series, on_calendar
from psorbf.data.series.stacked import check_one_series
from psorbf.data.splitting.columns import check_complete, columns_of, named_column
from psorbf.data.splitting.times import Times, find_times
from psorbf.data.table import Table, counted, listed
from psorbf.data.words import NUMBER
from psorbf.errors import UserError

MOST_GROUPS = 100


def series_by_group(table: Table, settings: DataSettings) -> dict[str, Series]:
    """A series for each label of the `group` column."""
    (column,) = find_columns(table, [settings.group], "group")
    labels, index = levels_in(table.columns[column], None)
    if index.min() < 0:
        where = table.where(column, int(index.argmin()))
        raise UserError(f"{where} is empty, so that row belongs to no series. Fill it in.")
    if len(labels) > MOST_GROUPS:
        raise UserError(
            f"{table.where(column)} names {len(labels):,} series, and the limit is {MOST_GROUPS}. "
            "Split the file, or set `group` to another column."
        )
    found = {}
    for number, label in enumerate(labels):
        group = table.names[column], label
        rows = replace(table.take(index == number), source=f"{table.source} ({' '.join(group)})")
        series = series_of(rows, settings)
        found[label] = replace(
            series,
            rows=np.append(0, np.flatnonzero(index == number) + 1)[series.rows],
            layout=replace(series.layout, group=group),
        )
    return found


def only_series(table: Table, settings: DataSettings) -> Series:
    if settings.group == "auto":
        return series_of(table, settings)
    groups = series_by_group(table, settings)
    if len(groups) > 1:
        raise UserError(
            f"{table.where()} holds {len(groups)} series, and only `psorbf forecast` takes "
            "several. Give each a file of its own."
        )
    return next(iter(groups.values()))


def table_of_history(data: Any) -> Table:
    """From memory. The dates in a pandas index become a column."""
    if hasattr(data, "iloc"):
        if data.ndim == 1:
            data = data.to_frame("value" if data.name is None else data.name)
        if hasattr(data.index, "year"):
            data = data.to_timestamp() if hasattr(data.index, "to_timestamp") else data
            data = data.rename_axis(data.index.name or "time").reset_index()
    table = table_from_memory(data, None)
    is_bare = len(table.names) == 1 and not table.has_header
    return replace(table, names=("value",) if is_bare else table.names, source="The data")


def series_of(table: Table, settings: DataSettings) -> Series:
    if settings.test or settings.split not in ("auto", "time") or settings.task == "classification":
        raise UserError(
            "A forecast is a regression that is tested on the latest rows. Remove `test`, `split` "
            "and `task`. To test on other rows, append them to the data and set `test_size`."
        )
    data, known = _all_rows(table, settings)
    times = _times(data, settings.time) or _counter(data)
    times, periods = with_periods(data, times) if times else (None, None)
    dropped = [table.names[at] for at in find_columns(table, settings.drop, "drop")]
    check_one_series(data, times.values if times else None, (*dropped, *known))

    in_time = [column.position for column in times.columns] if times else []
    others = [
        at
        for at, each in enumerate(data.schema.features)
        if (each.name in known or each.position not in in_time) and _varies(data, at)
    ]
    schema = replace(data.schema, features=tuple(data.schema.features[at] for at in others))
    layout = Layout(schema, tuple(name for name in known if name in schema.feature_names))
    layout = replace(layout, harmless=(*dropped, *known), periods=periods)
    if times and len(distinct := np.unique(times.values)) > 1:
        _check_ends(table, times)
        features = tuple(feature_of(table, column, categorical=False) for column in in_time)
        layout = replace(layout, time=features, calendar=find_calendar(distinct, times.are_dates))
    order = listed(times.names) if layout.time and times else "the file, oldest first"
    notes = [*data.notes, f"Series {listed(schema.targets)}, in the order of {order}."]
    used = {*in_time, *schema.target_positions, *(each.position for each in schema.features)}
    if unused := [name for at, name in enumerate(table.names) if at not in used]:
        notes.append(f"Not used: {listed(unused)}.")
    split = Split("time", positions=tuple(in_time))
    data = replace(data, notes=tuple(notes), split=split, place=table.describe_place())
    return on_calendar(data, times.values if layout.time and times else None, layout)


def history_of(table: Table, layout: Layout) -> Series:
    """A model's series, from a table with the columns that it was trained on."""
    if layout.group and (column := table.find(layout.group[0])) is not None:
        labels, index = levels_in(table.columns[column], None)
        if layout.group[1] not in labels:
            raise UserError(
                f"{table.where(column)} has no '{layout.group[1]}', the model's series."
            )
        table = table.take(index == labels.index(layout.group[1]))
    width = len(layout.schema.features)
    time = layout.time if layout.needs_time or len(table.names) > width + 1 else ()
    schema = replace(layout.schema, features=(*layout.schema.features, *time))
    if len(table.names) == 1:  # whatever it is called, it can only be the series
        table = replace(table, has_header=table.has_header and bool(schema.features))
    matched = match_table(table, schema, target=True)
    if matched.labelled is None:
        raise UserError(
            f"{table.where()} has no values of {listed(schema.targets)}. A forecast needs the "
            "latest of them."
        )
    y = np.full((table.row_count, 1), np.nan)
    y[matched.labelled.rows - 1] = matched.labelled.y
    rows = np.arange(1, table.row_count + 1)
    data = Dataset(schema, matched.x, y, rows, table.source, table.sha256, table.notes)
    times = None
    if time and layout.calendar:
        only_time = replace(data, schema=replace(schema, features=time), x=matched.x[:, width:])
        dates = only_time.without([len(time) - 1] if layout.periods else [], "dropped")
        found = _times(replace(dates, aside=()), time[0].name)
        if found and layout.periods:
            numbers = named_column(only_time, time[-1].name, "time")
            found = layout.periods.refined(found, numbers)
        times = found.values if found else None
    spare = [
        at
        for at, name in enumerate(table.names)
        if name not in (*schema.feature_names, *schema.targets)
    ]
    aside = tuple(aside_of(table, at, "dropped") for at in spare)
    check_one_series(replace(data, aside=aside), times, layout.harmless)
    if times is not None and layout.calendar:
        _check_step(table, np.unique(times), layout)
    return on_calendar(data, times, layout)


def _all_rows(table: Table, settings: DataSettings) -> tuple[Dataset, list[str]]:
    """A dataset in the file's order whose target may be NaN, and the names of `known`."""
    known = find_columns(table, settings.known, "known")
    target = _target(table, settings, known)
    numeric = [at for at, cells in enumerate(table.columns) if 2 * cells.count(NUMBER) > len(cells)]
    table = without_codes(table, sorted({target, *numeric}), settings.missing)
    y = numbers_in(table, target)
    if np.isnan(y).all():
        raise UserError(f"{table.where(target)} is empty. Set `target` to the series' column.")
    inputs = choose_inputs(table, table, settings, [target], classes=False)
    chosen = {each.position: each for each in inputs.features}
    chosen |= {at: feature_of(table, at, categorical=False) for at in known if at not in chosen}
    features: Sequence[Feature] = [chosen[at] for at in sorted(chosen)]
    x, _ = code_features(table, features, sorted(chosen), ", or list the column in `drop`")
    names, width = (table.names[target],), len(table.names)
    schema = Schema(tuple(features), names, (target,), (), width, table.has_header)
    schema = replace(
        schema,
        form=table.form,
        target_missing=(table.codes.get(target, ()),),
        finds_missing=settings.missing == "auto",
    )
    aside = tuple(
        aside_of(table, at, inputs.ignored.get(at, "dropped"))
        for at in range(width)
        if at != target and at not in chosen
    )
    rows = np.arange(1, table.row_count + 1)
    data = Dataset(schema, x, y[:, None], rows, table.source, table.sha256, table.notes, aside)
    return data, [table.names[at] for at in known]


def _target(table: Table, settings: DataSettings, known: list[int]) -> int:
    """By default the last column that has no other role."""
    named = [each for each in (settings.time, settings.group) if each not in ("auto", None)]
    taken = {*known, *find_columns(table, named, "time")}
    dropped = find_columns(table, settings.drop, "drop")
    if both := set(known) & set(dropped):
        raise UserError(f"{table.where(min(both))} is in both `known` and `drop`. Remove one.")
    drop = (
        tuple(at + 1 for at in taken.union(dropped)) if settings.target is None else settings.drop
    )
    targets = choose_targets(
        table, settings.model_copy(update={"drop": drop, "task": "regression"})
    )
    if len(targets) > 1:
        raise UserError("A forecast has one target. Run it once for each, with --target.")
    if targets[0] in taken:
        raise UserError(
            f"{table.where(targets[0])} is the target, so it cannot be `known`, `time` or `group`."
        )
    return targets[0]


def _times(data: Dataset, wanted: int | str) -> Times | None:
    """A column of years goes on as years, and not as dates."""
    times = find_times(data, wanted, sure=True)
    if times is None:
        return None
    if times.are_years and len(np.unique(times.values)) < len(times.values) and wanted == "auto":
        times = find_times(data)  # a year that rows share may be only a property of theirs
    for column in times.columns if times else ():
        check_complete(data, column, "time")
    if times and times.are_years:
        return Times(times.columns, times.columns[0].values, are_dates=False)
    return times


def _counter(data: Dataset) -> Times | None:
    """The first column that mostly moves by one fixed step, such as a row number or seconds."""
    for column in columns_of(data):
        if column.holds == "texts" or np.isnan(column.values).any() or len(column.values) < 3:
            continue
        distinct = np.unique(column.values)
        if len(distinct) < max(np.sqrt(len(column.values)), 3):
            continue
        step, moves = usual_step(distinct), np.diff(column.values)
        moves = moves[moves != 0] * np.sign(np.median(moves[moves != 0]))
        is_steady = np.mean(np.abs(moves / step - 1) < 0.1 * SLACK) > ON_THE_BEAT
        # One that starts again is an hour or a month, unless it comes first and runs long.
        if is_steady and (moves.min() > 0 or (column.position < 2 and len(distinct) > 60)):
            return Times((column,), column.values, column.holds == "dates")
    return None


def _varies(data: Dataset, feature: int) -> bool:
    return bool(np.fmin.reduce(data.x[:, feature]) < np.fmax.reduce(data.x[:, feature]))


def _check_ends(table: Table, times: Times) -> None:
    """A slip in a year would make a row from the middle the series' first or latest."""
    order = np.argsort(times.values, kind="stable")
    for end, neighbour in (order[:2], order[:-3:-1]):
        is_far = 2 * abs(times.values[end] - times.values[neighbour]) > np.ptp(times.values)
        if is_far and times.run_in_order and 0 < end < len(order) - 1:
            raise UserError(
                f"{table.where(times.columns[0].position, int(end))} is out of order, and far from "
                "all the other times. Correct it, or remove the row."
            )


def _check_step(table: Table, times: Floats, layout: Layout) -> None:
    calendar = layout.calendar
    if not calendar or not calendar.is_regular or len(times) < 3:
        return
    ratio = usual_step(times) / calendar.step
    if abs(ratio - 1) > SLACK:
        raise UserError(
            f"{table.where()} has a row every {ratio:.3g} steps of the model's series. Give a "
            "history at the same rate as the training data."
        )
    if (steps := calendar.places(times)[-1]) > 100 * len(times):
        raise UserError(
            f"{table.where()} has {counted(len(times), 'row')} over {steps:,} steps. Check its "
            "earliest and latest times."
        )
