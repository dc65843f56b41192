"""Series as users have them."""

import numpy as np
import pandas as pd
import pytest
from helpers import settings_with

from psorbf import UserError
from psorbf.data.series.reading import history_of, series_by_group, series_of, table_of_history

OPENING_HOURS = pd.date_range("2024-01-01 09:00", periods=204, freq="bh")
CALENDARS = {
    "minutes": pd.date_range("2024-01-01", periods=100, freq="10min"),
    "days": pd.date_range("2024-01-01", periods=61),
    "weekdays": pd.bdate_range("2024-01-01", periods=62),
    "opening hours": OPENING_HOURS,
    "weeks": pd.date_range("2024-01-01", periods=60, freq="W"),
    "months": pd.date_range("2020-01-01", periods=50, freq="MS"),
    "month ends": pd.date_range("2020-01-01", periods=53, freq="ME"),
    "quarters": pd.date_range("2000-01-01", periods=50, freq="QE"),
    "years": pd.date_range("1960-01-01", periods=50, freq="YS"),
}


def values(rows):
    return np.random.default_rng(0).normal(size=rows).round(3)


def read(table, **settings):
    return series_of(table_of_history(pd.DataFrame(table)), settings_with(horizon=1, **settings))


def written(series, future):
    times = series.times_until(series.length + future)
    return pd.to_datetime(series.layout.calendar.written(times)).tolist()


@pytest.mark.parametrize("name", CALENDARS)
def test_gaps_and_the_future_follow_the_files_calendar(name):
    dates = CALENDARS[name]
    table = pd.DataFrame({"date": dates, "value": values(len(dates))})[:-4].drop([7, 20, 21])
    series = read(table[::-1])
    assert written(series, 4) == dates.tolist()
    assert np.flatnonzero(~series.is_true).tolist() == [7, 20, 21]
    assert series.y[series.is_true, 0].tolist() == table["value"].tolist()


@pytest.mark.parametrize(
    ("name", "seasons"),
    [("minutes", [144, 1008, 52596]), ("weekdays", [5, 260.89]), ("quarters", [4]), ("years", [])],
)
def test_dates_give_the_seasons(name, seasons):
    series = read({"date": CALENDARS[name], "value": values(len(CALENDARS[name]))})
    assert list(series.layout.calendar.seasons().values()) == seasons


def test_a_time_in_several_columns():
    hours, months = OPENING_HOURS[:-1], CALENDARS["months"][:-1]
    day_and_time = {"day": hours.strftime("%d/%m/%Y"), "time": hours.strftime("%H:%M")}
    series = read(day_and_time | {"value": values(len(hours))})
    assert written(series, 1) == OPENING_HOURS.tolist()
    series = read({"year": months.year, "month": months.month, "value": values(len(months))})
    assert written(series, 1) == CALENDARS["months"].tolist()
    assert series.schema.features == ()


@pytest.mark.parametrize(("name", "start", "step"), [("year", 1980, 1), ("t", 9.75, -0.25)])
def test_a_counter_is_the_time(name, start, step):
    series = read({name: start + step * np.arange(40), "value": values(40)})
    following = max(start, start + 39 * step) + abs(step)
    assert series.layout.calendar.written(series.times_until(41))[-1] == following
    assert series.y[:, 0].tolist() == values(40)[:: int(np.sign(step))].tolist()


def test_a_repeated_time_is_averaged():
    dates = CALENDARS["days"]
    series = read({"date": dates.insert(5, dates[5]), "value": values(62)})
    assert (series.length, series.y[5, 0]) == (61, values(62)[5:7].mean())


def test_irregular_times_count_as_steps():
    days = np.random.default_rng(0).exponential(5, 50).cumsum()
    series = read({"date": pd.to_datetime(days, unit="D").round("s"), "value": values(50)})
    assert series.is_true.all() and any("no regular step" in note for note in series.notes)


@pytest.mark.parametrize("order", ["blocks", "interleaved", "undated"])
def test_stacked_series_are_never_one(order):
    table = pd.DataFrame(
        {"date": [*CALENDARS["days"]] * 2, "site": np.repeat(["a", "b"], 61), "value": values(122)}
    )
    table = table.sort_values("date", kind="stable") if order == "interleaved" else table
    table = table.drop(columns="date") if order == "undated" else table
    with pytest.raises(UserError, match="2 series, which the column 'site' tells apart"):
        read(table)
    groups = series_by_group(table_of_history(table), settings_with(horizon=1, group="site"))
    assert groups["b"].y[:, 0].tolist() == values(122)[61:].tolist()
    if order != "undated":
        with pytest.raises(UserError, match="repeat an earlier row's time"):
            read(table.drop(columns="site"))


def test_shuffled_rows_are_put_in_the_order_of_their_dates():
    table = pd.DataFrame({"date": CALENDARS["days"], "value": values(61)})
    assert read(table.sample(frac=1, random_state=0)).y[:, 0].tolist() == values(61).tolist()


@pytest.mark.parametrize("form", ["%b", "%B", "%m月"])
def test_a_year_and_a_months_name(form):
    months = CALENDARS["months"][:-1]
    table = pd.DataFrame({"year": months.year, "month": months.strftime(form), "v": values(49)})
    series = read(table[::-1])
    assert written(series, 1) == CALENDARS["months"].tolist()
    assert series.y[:, 0].tolist() == values(49).tolist()
    assert written(history_of(table_of_history(table[-5:]), series.layout), 1)[-1].month == 2


@pytest.mark.parametrize(
    ("slip", "message"),
    [(None, "no value in 1 row"), ("2042-01-21", "row 21.*far"), ("2014-01-21", "row 21.*far")],
)
def test_a_missing_or_mistyped_date_is_pointed_out(slip, message):
    dates = pd.Series(CALENDARS["days"])
    dates[20] = pd.Timestamp(slip)
    with pytest.raises(UserError, match=message):
        read({"date": dates, "value": values(61)})


def test_series_that_two_columns_tell_apart():
    keys = pd.MultiIndex.from_product([["a", "b"], ["x", "y"], CALENDARS["days"]])
    table = keys.to_frame(False, ["shop", "good", "date"]).assign(value=values(244))
    with pytest.raises(UserError, match="'shop' and 'good' tell apart"):
        read(table)


def test_future_values_that_go_unused_are_pointed_out(load):
    assert any(note.startswith("'heat': values after") for note in read(load).notes)
    assert not any("values after" in note for note in read(load, known="heat").notes)


QUARTERS = pd.date_range("2024-01-01", periods=96 * 5 + 41, freq="15min")
PERIODS = {
    "时段": np.arange(len(QUARTERS)) % 96 + 1,
    "period": np.arange(len(QUARTERS)) % 96,
    "n": np.arange(len(QUARTERS)) % 96 + 1,
    "hhmm": QUARTERS.hour * 100 + QUARTERS.minute,
    "minute": QUARTERS.hour * 60 + QUARTERS.minute,
    "hour": QUARTERS.hour + QUARTERS.minute / 60,
}


def by_period(name):
    load = np.sin(2 * np.pi * np.arange(len(QUARTERS)) / 96) + values(len(QUARTERS)) / 10
    return pd.DataFrame({"date": QUARTERS.normalize(), name: PERIODS[name], "load": load})[:-1]


@pytest.mark.parametrize("name", PERIODS)
def test_a_date_and_the_period_of_its_day(name):
    table = by_period(name).drop([7, 200])
    series = read(table.sample(frac=1, random_state=0))
    assert written(series, 1) == QUARTERS.tolist()
    assert series.y[series.is_true, 0].tolist() == table["load"].tolist()
    assert series.schema.features == ()
    for rows in (1, 3, 25, 40, 100):  # less than a day, with and without its start, and more
        history = history_of(table_of_history(table[-rows:]), series.layout)
        assert written(history, 1) == QUARTERS[-rows - 1 :].tolist()


@pytest.mark.parametrize("name", ["时段", "hhmm", "minute", "hour"])
def test_periods_of_the_daytime_alone(name):
    table = by_period(name)[(QUARTERS.hour[:-1] >= 6) & (QUARTERS.hour[:-1] < 19)]
    assert written(read(table), 0) == QUARTERS[table.index].tolist()


@pytest.mark.parametrize("name", ["shop", "station"])
def test_numbered_series_are_not_periods(name):
    table = pd.MultiIndex.from_product([CALENDARS["days"], range(1, 25)]).to_frame(False)
    table = table.set_axis(["date", name], axis=1).assign(value=np.tile(values(24), 61))
    with pytest.raises(UserError, match=f"24 series, which the column '{name}'"):
        read(table)
