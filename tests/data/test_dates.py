"""Dates in every usual spelling, and the columns that are set aside."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from psorbf.config.settings import DataSettings
from psorbf.data.dates import as_days
from psorbf.data.load import read_for_model
from psorbf.data.reading import delimited

A, Y = np.random.default_rng(0).normal(size=(2, 60)).round(4).tolist()
DAYS = [datetime(2023, 12, 10) + timedelta(days=n) for n in range(60)]
HOURS = [datetime(2024, 3, 1) + timedelta(hours=n) for n in range(60)]
MONTHS = [datetime(1995 + n // 12, n % 12 + 1, 1) for n in range(60)]


def since_1970(moments):
    return [(moment - datetime(1970, 1, 1)) / timedelta(days=1) for moment in moments]


def table(cells, name="date"):
    return [[name, "a", "y"], *map(list, zip(cells, A, Y, strict=False))]


def spelt(moments, pattern):
    return [pattern.format(moment, q=(moment.month + 2) // 3) for moment in moments]


@pytest.mark.parametrize(
    ("moments", "pattern"),
    [
        *((DAYS, f"{{:{each}}}") for each in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d")),
        *((DAYS, f"{{:{each}}}") for each in ("%d-%b-%y", "%B %d, %Y", "%a %d %b %Y", "%Y%m%d")),
        *((HOURS, f"{{:{each}}}") for each in ("%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%Y%m%d%H")),
        *((MONTHS, f"{{:{each}}}") for each in ("%d/%m/%Y", "%m/%d/%Y", "%b-%y", "%m/%Y", "%Y%m")),
        (DAYS, "{:%y%m%d}"),
        (DAYS[22:40], "{:%d.%m.%y}"),
        (MONTHS[:12], "{:%m/%d/%Y}"),
        (HOURS, "{:%Y-%m-%dT%H:%M:%SZ}"),
        (HOURS, "{0.year}年{0.month}月{0.day}日 {0.hour}时"),
        (MONTHS, "{0.year}年{0.month}月"),
        (MONTHS[::3], "{0.year}Q{q}"),
        (MONTHS[::3], "{0.year}年第{q}季度"),
    ],
)
def test_a_date_gets_its_value(load, moments, pattern):
    (aside,) = load(table(spelt(moments, pattern))).aside
    assert (aside.name, aside.position, aside.reason, aside.holds) == ("date", 0, "dates", "dates")
    np.testing.assert_allclose(aside.values, since_1970(moments), rtol=1e-12)


@pytest.mark.parametrize(
    ("per_day", "start"), [(1, 25_569), (1, 719_529), (86_400, 0), (86_400_000, 0)]
)
def test_a_count_of_days_or_seconds(load, per_day, start):
    counts = [start + per_day * day for day in since_1970(HOURS)]
    np.testing.assert_allclose(load(table(counts, "time")).aside[0].values, since_1970(HOURS))
    data = load(table(counts, "time"), features="time")
    days = as_days(data.x[:, 0], data.schema.features[0].notation)
    np.testing.assert_allclose(days, since_1970(HOURS))


@pytest.mark.parametrize("pattern", ["{0.month}月{0.day}日", "{:%m-%d}", "{:%d/%m}", "{:%d %b}"])
def test_dates_without_a_year_run_on_into_the_next(load, pattern):
    assert set(np.diff(load(table(spelt(DAYS, pattern))).aside[0].values)) == {1}


@pytest.mark.parametrize("pattern", ["{:%H:%M}", "{:%I:%M:%S %p}", "{:%H.%M.%S}"])
def test_times_of_day(load, pattern):
    values = load(table(spelt(HOURS, pattern))).aside[0].values
    np.testing.assert_allclose(values, np.arange(60) % 24 / 24)


def test_a_model_remembers_that_the_month_came_first(load, save):
    schema = load(table(spelt(DAYS, "{:%m/%d/%Y}")), features="date").schema
    assert schema.features[0].holds_dates
    matched = read_for_model(save("date,a\n01/02/2024,1\n"), DataSettings(), schema)[1]
    assert matched.x[:, 0].tolist() == since_1970([datetime(2024, 1, 2)])


def test_what_only_looks_like_a_date_is_a_feature(load):
    assert load(table(["1:5", "1:10", "1:100"] * 20, "r")).x[:3, 0].tolist() == [5, 10, 100]
    for labels in (["10-10-10", "12-12-17"], ["10-26-26", "17-17-17"], ["1-4", "5-9"]):
        assert load(table(labels * 30, "kind")).schema.features[0].categories == tuple(labels)
    hours = [timedelta(hours=n) for n in range(60)]
    np.testing.assert_allclose(load(table(hours, "t"), "t.xlsx").x[:, 0], np.arange(60) / 24)


def test_dropped_columns_are_aside_and_are_cut_with_the_rows(load):
    data = load(table(["p", "q", "", "p"] * 15, "site"), drop="site").take(np.array([1, 2, 3]))
    assert (data.aside[0].reason, data.aside[0].holds) == ("dropped", "texts")
    q, gap, p = data.aside[0].values
    assert (q != p, np.isnan([q, gap, p]).tolist()) == (True, [False, True, False])


def test_a_long_file_gives_the_same_timestamps_and_ids(load, monkeypatch):
    moments = [HOURS[0] + timedelta(minutes=7 * n) for n in range(300)]
    monkeypatch.setattr(delimited, "LONG_TEXT", 4000)
    rows = [[str(when), f"S{n}", n % 7 + 0.5, n % 11 + 0.5] for n, when in enumerate(moments)]
    times, names = load(rows).aside
    np.testing.assert_allclose(times.values, since_1970(moments), rtol=1e-14)
    assert (names.reason, len(set(names.values))) == ("id", 300)
