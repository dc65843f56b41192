import numpy as np
import pandas as pd
import pytest
from generated_tables import HARMLESS, WITHOUT_SKILL, dated_walks, independent, subjects, walks
from helpers import settings_with
from hypothesis import given
from hypothesis import strategies as st

from psorbf.data.folds import NEVER, Split, folds_of_pairs
from psorbf.data.load import load_data
from psorbf.data.splitting.copies import count_repeats, row_keys
from psorbf.data.splitting.labels import intraclass_correlation
from psorbf.errors import UserError
from psorbf.experiment.prepare import folds_of, hold_out


@pytest.fixture
def load(tmp_path):
    def loaded(table, **settings):
        table.to_csv(tmp_path / "table.csv", index=False)
        return load_data(settings_with(data=str(tmp_path / "table.csv"), **settings))[0]

    return loaded


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def noise(rng, rows=100, **first):
    return pd.DataFrame(first | {name: rng.normal(size=rows) for name in "aby"})


def held_out_rows(data):
    return sorted(hold_out(data, None, settings_with())[1].rows)


@pytest.mark.parametrize("make", [*HARMLESS, *WITHOUT_SKILL], ids=lambda make: make.__name__)
def test_each_kind_of_table_gets_its_split(load, make):
    kinds = {load(make(np.random.default_rng(seed))).split.kind for seed in range(8)}
    assert kinds == {WITHOUT_SKILL.get(make, "random")}


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y", "%Y年%m月%d日", "%Y%m%d"]
)
@pytest.mark.parametrize("step", [1, -1], ids=["rising", "falling"])
def test_the_test_rows_are_the_latest_dates(load, rng, spelling, step):
    dates = pd.date_range("2021-11-20", periods=100).strftime(spelling)[::step]
    latest = range(71, 101) if step == 1 else range(1, 31)
    assert held_out_rows(load(noise(rng, when=dates))) == list(latest)


def test_a_date_and_a_time_in_two_columns_are_one_time(load, rng):
    stamps = pd.date_range("2021-01-01", periods=100, freq="h")
    data = load(noise(rng, day=stamps.date, at=stamps.time))
    assert "'day', 'at'" in data.split.note
    assert held_out_rows(data) == list(range(71, 101))


def test_parts_of_a_date_give_the_order_and_stay_features(load, rng):
    stamps = pd.date_range("2021-11-20", periods=100)[::-1]
    data = load(noise(rng, 年=stamps.year, 月=stamps.month, 日=stamps.day))
    assert held_out_rows(data) == list(range(1, 31))
    assert data.schema.feature_names[:3] == ["年", "月", "日"]


def test_shuffled_dates_order_a_series_but_not_independent_rows(load, rng):
    assert load(dated_walks(rng).sample(frac=1, random_state=0)).split.kind == "time"
    births = rng.permutation(pd.date_range("1960-01-01", periods=100, freq="90D"))
    assert load(noise(rng, born=births)).split.kind == "random"


def test_a_time_split_that_is_asked_for_goes_by_shuffled_dates(load, rng):
    days = rng.permutation(100)
    table = noise(rng, date=pd.date_range("2021-01-01", periods=100)[days])
    assert held_out_rows(load(table, split="time")) == list(np.flatnonzero(days >= 70) + 1)


def test_sorted_dates_of_birth_are_no_time(load, rng):
    table = noise(rng, 出生日期=pd.date_range("1960-01-01", periods=100, freq="90D"))
    assert load(table).split.kind == "random"


def test_a_first_column_that_counts_years_needs_no_name(load, rng):
    assert held_out_rows(load(noise(rng, 20, 时期=range(2020, 2000, -1)))) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("step", [1, -1], ids=["rising", "falling"])
def test_a_time_of_day_runs_on_past_midnight(load, rng, step):
    clock = pd.date_range("2021-01-01", periods=100, freq="h").strftime("%H:%M")
    assert load(noise(rng, at=clock[::step])).split.units.tolist() == list(range(100))[::step]


def test_a_yearbook_without_its_years_is_a_series(load, rng):
    growth = pd.DataFrame(rng.normal(0.08, 0.04, (30, 5)), columns=list("abcdy"))
    assert load(100 * np.exp(growth.cumsum())).split.kind == "time"


def test_elapsed_time_places_a_row_unless_it_is_the_only_input(load, rng):
    table = noise(rng, 300, **{"Time (s)": np.arange(300) / 2})
    table["y"] = table.y.cumsum()
    assert load(table).split.kind == "time"
    assert load(table[["Time (s)", "y"]]).split.kind == "random"


def test_smooth_features_place_a_noisy_target_or_a_lasting_class(load, rng):
    table = walks(rng)
    noisy = table.y + 0.9 * table.y.std() * rng.normal(size=len(table))
    assert load(table.assign(y=noisy)).split.kind == "time"
    state = np.array(["on", "off"])[np.arange(len(table)) // 25 % 2]
    one_smooth = noise(rng, len(table), level=table.x0).assign(y=state)
    assert load(one_smooth).split.kind == "time"


def test_a_sorted_model_year_is_a_property(load, rng):
    assert load(noise(rng, year=np.repeat(np.arange(2000, 2010), 10))).split.kind == "random"


def test_a_row_without_a_date_stays_with_the_one_above(load, rng):
    dates = pd.Series(pd.date_range("2021-01-01", periods=100)).mask(np.arange(100) == 10)
    units = load(noise(rng, date=dates)).split.units
    assert units[10] == units[9] < units[11]


def test_recordings_sorted_by_class_each_give_their_latest_rows(load, rng):
    table = walks(rng)[:150].assign(y=np.repeat(["a", "b", "c"], 50))
    assert held_out_rows(load(table)) == [50 * c + row for c in range(3) for row in range(36, 51)]


def test_subjects_outrank_dates_but_a_few_long_series_do_not(load, rng):
    table = subjects(rng).sample(frac=1, random_state=0)
    table.insert(0, "date", pd.date_range("2020-01-01", periods=len(table)))
    assert load(table).split.kind == "group"
    stations = pd.concat(dated_walks(rng)[:150].assign(site_id=site) for site in range(6))
    assert load(stations, target="y").split.kind == "time"


def test_subjects_outrank_dates_if_the_target_is_theirs_alone(load, rng):
    patient = np.arange(480) % 12
    table = noise(rng, 480, date=pd.date_range("2020-01-01", periods=480), patient=patient)
    assert load(table.assign(y=np.where(patient % 2, "ill", "well"))).split.kind == "group"


def test_a_steel_grade_is_a_factor_and_a_heat_number_a_label(load, rng):
    level = np.arange(120) % 6
    table = noise(rng, 120, label=[f"Q{each}" for each in level])
    table["y"] += 2 * level
    assert load(table.rename(columns={"label": "钢号"})).split.kind == "random"
    assert load(table.rename(columns={"label": "炉号"})).split.kind == "group"


def test_copies_that_differ_in_their_replicate_number_stay_together(load, rng):
    row = np.arange(240) // 3
    table = pd.DataFrame(rng.normal(size=(80, 6))[row], columns=list("abcdey"))
    table.insert(4, "replicate", np.arange(240) % 3)
    units = load(table).split.units
    assert len(set(units)) == len(set(zip(units, row, strict=True))) == 80


def test_the_copies_of_a_rare_class_stay_together(load, rng):
    row = np.concatenate([np.arange(600), np.tile(np.arange(600, 610), 3)])
    table = (
        noise(rng, 610, c=rng.random(610), d=rng.random(610))
        .iloc[row]
        .assign(y=np.where(row < 600, "ok", "fault"))
    )
    assert load(table).split.kind == "group"


def test_batches_of_one_long_process_are_split_in_time(load, rng):
    table = walks(rng)
    table.insert(0, "batch", np.arange(len(table)) // 3)
    assert load(table).split.kind == "time"


def test_a_group_label_is_no_feature_unless_listed(load, rng):
    table = noise(rng, site=np.arange(100) % 4)
    assert load(table, group="site").schema.feature_names == ["a", "b"]
    assert load(table, group=1, features=["site", "a"]).schema.feature_names == ["site", "a"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"time": "dat"}, "`time` is 'dat'.*Did you mean 'date'"),
        ({"group": "y"}, "no such column beside the target"),
        ({"group": "gappy"}, "'gappy' has no value in 1 row, the first being data row 4"),
        ({"time": "gappy"}, "'gappy' has no value"),
        ({"group": "pair"}, "'pair' leaves too few groups"),
        ({"time": "pair"}, "'pair' leaves too few earlier rows"),
        ({"time": "word"}, "'word' holds text"),
        ({"split": "group"}, "Name the column in `group`"),
    ],
)
def test_a_column_that_cannot_serve_is_named(load, rng, settings, message):
    rows = np.arange(100)
    table = noise(
        rng,
        date=pd.date_range("2021-01-01", periods=100),
        gappy=np.where(rows == 3, np.nan, rows % 10),
        pair=rows % 2,
        word=rng.choice(["u", "v"], 100),
    )
    with pytest.raises(UserError, match=message):
        hold_out(load(table, **settings), None, settings_with())


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: y,
        lambda y: (1.8 * y + 32).round(1),
        lambda y: -y / 1000,
        lambda y: np.log10(y).round(4),
    ],
)
def test_the_target_in_other_units_is_left_out(load, rng, convert):
    table = noise(rng).assign(y=rng.uniform(5, 90, 100).round(2))
    table.insert(0, "again", convert(table.y))
    data = load(table)
    assert data.schema.feature_names == ["a", "b"]
    assert "'again'" in " ".join(data.notes)
    assert load(table, features=["again", "a"]).schema.feature_names == ["again", "a"]
    assert load(table[["again", "y"]]).schema.feature_names == ["again"]


def test_a_strong_honest_predictor_stays(load, rng):
    table = independent(rng)
    table.insert(0, "sensor", table.y + 0.003 * table.y.std() * rng.normal(size=len(table)))
    assert "sensor" in load(table).schema.feature_names


def test_a_code_for_the_class_is_left_out(load, rng):
    code = rng.integers(3, size=100)
    table = noise(rng, code=code).assign(y=np.array(["x", "y", "z"])[code])
    assert load(table).schema.feature_names == ["a", "b"]


@given(st.sampled_from(["time", "group"]), st.integers(0, 99), st.integers(2, 6))
def test_no_unit_is_on_both_sides_and_no_fold_sees_the_future(kind, seed, count):
    rng = np.random.default_rng(seed)
    units, strata = rng.integers(25, size=80), rng.integers(2, size=80)
    split = Split(kind, units)
    folds = split.draw_folds(strata, count, 2, rng)
    pairs = [split.hold_out(strata, 0.3, rng), *(fold[1:] for fold in folds)]
    for train, held_out in pairs + [fold[1:] for fold in folds.merged(2)]:
        assert not set(units[train]) & set(units[held_out])
        assert kind == "group" or units[train].max() < units[held_out].min()


def test_folds_in_time_start_after_a_fair_past(load, rng):
    folds = folds_of(load(noise(rng), split="time"), settings_with(), auto_count=10)
    assert folds.of_row[0].tolist() == [NEVER] * 40 + np.repeat(range(4), 15).tolist()


def test_a_splitters_pairs_are_kept_as_given():
    pairs = [([0, 1], [3]), ([1, 2], [4]), ([0], [3, 4])]
    folds = folds_of_pairs(pairs, 5)
    assert [tuple(np.flatnonzero(rows).tolist() for rows in fold[1:]) for fold in folds] == pairs


@given(st.lists(st.tuples(*[st.sampled_from([0.0, -0.0, 1.0, 2.0, np.nan])] * 3), min_size=1))
def test_keys_find_the_repeats_that_pandas_finds(rows):
    assert count_repeats(row_keys(np.array(rows))) == pd.DataFrame(rows).duplicated().sum()


def test_the_intraclass_correlation_is_the_share_of_variance_between_groups(rng):
    groups = np.arange(4000) // 4
    values = rng.normal(size=1000)[groups] + rng.normal(size=4000)
    assert intraclass_correlation(values, groups) == pytest.approx(0.5, abs=0.05)
    assert intraclass_correlation(rng.permutation(values), groups) == 0


@pytest.mark.parametrize(
    ("file", "settings", "kind"),
    [
        ("files/debutanizer.txt", {}, "time"),
        ("files/penicillin_two_headers.xlsx", {}, "time"),
        ("files/pm25_hourly.csv", {"target": "pm2.5"}, "time"),
        ("files/airline_dated.csv", {}, "time"),
        ("files/parkinsons.csv", {}, "group"),
        ("files/cls357.xlsx", {}, "random"),
        ("files/ENB2012_data.xlsx", {}, "random"),
        *(
            (f"suite/{n}.csv", {}, "random")
            for n in ("abalone", "airfoil", "concrete", "yacht", "car", "sonar", "vowel")
        ),
    ],
)
def test_real_files(shared, file, settings, kind):
    assert load_data(settings_with(data=str(shared / file), **settings))[0].split.kind == kind


def test_a_name_in_its_own_case_comes_first(load, rng):
    table = noise(rng, T=rng.normal(size=100), t=np.arange(100) / 2)
    assert held_out_rows(load(table, time="t")) == list(range(71, 101))
