"""From a table to a dataset: numbers, targets, tasks, IDs, categories and gaps."""

import subprocess
import sys
from datetime import date

import numpy as np
import pytest

from psorbf.config.settings import DataSettings
from psorbf.data.columns.classes import are_class_codes
from psorbf.data.load import load_data
from psorbf.errors import UserError

N = 30
A, B, C, Y = np.random.default_rng(0).normal(size=(4, N)).round(4).tolist()
COUNTER = list(range(1, N + 1))
CLASSES = sorted([1, 2, 3] * 10)


def rows(**columns):
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def with_cell(values, cell):
    return [*values[:4], cell, *values[5:]]


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("1,53", 1.53),
        ("0，87", 0.87),
        ("１２．５", 12.5),
        ("−3", -3),
        ("1,234.5", 1234.5),
        ("1 234,5", 1234.5),
        ("12.5%", 0.125),
        ("$3.50", 3.5),
        ("1.0D+03", 1000),
        ("2020年", 2020),
        ("21.5°C", 21.5),
        *((gap, np.nan) for gap in ("", "NA", "?", "#N/A", "NaN", "-", "None", "-nan", "\\N")),
    ],
)
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_numbers_as_people_write_them(load, name, cell, number):
    data = load(rows(a=with_cell(A, cell), y=Y), name)
    np.testing.assert_array_equal(data.x[:, 0], with_cell(A, number))


def test_the_rest_of_the_file_says_what_a_comma_means(load):
    assert load("a;y\n1,234;0,5\n1.234;2,25\n7;1,5\n").x[:, 0].tolist() == [1.234, 1234, 7]
    assert load('a,y\n"1,234",0.5\n987,2.25\n7,1.5\n').x[:, 0].tolist() == [1234, 987, 7]


def test_a_comma_that_could_go_either_way_is_asked_about(load):
    table = rows(a=with_cell(A, "1,234"), y=Y)
    with pytest.raises(UserError, match=r"row 6, column 'a': '1,234' could be 1234 or 1\.234"):
        load(table, "t.xlsx")
    assert load(table, "t.xlsx", decimal="comma").x[4, 0] == 1.234
    assert load(table, "t.xlsx", decimal="point").x[4, 0] == 1234


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        ([7, -1, 3], (-1, 3, 7)),
        (["1", "1.0", "2"], (1, 2)),
        (["是", "否", "是 "], ("否", "是")),
        (["None", "NA", "low"], ("NA", "None", "low")),
        (["01", "02", "10"], ("01", "02", "10")),
        ([1, 2, "other"], ("1", "2", "other")),
        (["+", "-", "+"], ("+", "-")),
    ],
)
def test_labels_come_back_as_written(load, written, classes):
    found = load(rows(a=A, y=written * 10)).schema.classes
    assert (found, list(map(type, found))) == (classes, list(map(type, classes)))


def test_rows_without_a_target_are_left_out_and_gaps_are_counted(load):
    data = load(rows(a=["?", *A[1:]], y=with_cell(CLASSES, "NA")))
    assert data.rows.tolist() == [row for row in COUNTER if row != 5]
    assert "1 missing value in 'a'" in " ".join(data.notes)
    assert "1 row without a target" in " ".join(data.notes)


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ([0, 2, 5], False),
        ([1] * 20 + [2] * 20 + [3], True),
        (np.random.default_rng(0).integers(0, 26, 2000), True),
        (np.repeat(range(1, 20), [20, 90, 20, 44, 8, 92, 20, 15, 88] * 2 + [14]), True),
        (np.repeat(range(100), 16), True),
        (np.random.default_rng(0).poisson(9, 4000), False),
        (np.random.default_rng(0).geometric(0.3, 1000), False),
        (np.random.default_rng(0).integers(20, 45, 2000), False),
        (np.random.default_rng(0).integers(0, 100, 1000), False),
        ([0.5, 1.5, 2.5] * 20, False),
    ],
)
def test_class_codes_are_told_from_measurements(numbers, expected):
    assert are_class_codes(np.array(numbers, float), "target") == expected


def test_the_task_is_said_and_can_be_overruled(load):
    assert "`task: regression`" in load(rows(a=A, y=CLASSES)).notes[1]
    assert load(rows(a=A, y=CLASSES), task="regression").y.shape == (N, 1)


@pytest.mark.parametrize(
    ("name", "values", "target", "kept"),
    [
        ("x1", COUNTER, CLASSES, False),
        ("x1", [number + 1000 for number in COUNTER], CLASSES, False),
        ("x1", COUNTER[1::2] + COUNTER[::2], CLASSES, False),
        ("", [3 * number for number in COUNTER], Y, False),
        ("序号", COUNTER, Y, False),
        ("PatientID", [number**3 % 1009 for number in COUNTER], Y, False),
        ("name", [f"S{number}" for number in COUNTER], Y, False),
        ("day", [date(2024, 1, number) for number in COUNTER], Y, False),
        ("day", [f"{number}/1/2024" for number in COUNTER], Y, False),
        ("", [*range(20), *range(10)], CLASSES, False),
        ("index", [number * 37 % 101 for number in COUNTER], CLASSES, False),
        ("subject_id", [number // 2 for number in COUNTER], CLASSES, False),
        ("编号", [f"S{number // 2}" for number in COUNTER], CLASSES, False),
        ("编号", [1 + number / 10 for number in COUNTER], CLASSES, False),
        ("part", [f"{number}#" for number in COUNTER], Y, False),
        ("part", ["train"] * 20 + ["test"] * 10, Y, False),
        ("date", [20240100 + number for number in COUNTER], Y, False),
        ("日期", [45000 + 7 * number for number in COUNTER], Y, False),
        ("time", [1_700_000_000 + 60 * number for number in COUNTER], Y, False),
        ("day", [f"3月{number // 3 + 1}日" for number in COUNTER], Y, False),
        ("time", [30_000 + 60 * number for number in COUNTER], Y, True),
        ("site_id", CLASSES, Y, True),
        ("time", COUNTER, Y, True),
        ("year", [number + 1990 for number in COUNTER], CLASSES, True),
        ("x", [number / 10 for number in COUNTER], Y, True),
        ("ID", C, Y, True),
        ("NO", [number**3 % 1009 for number in COUNTER], Y, True),
    ],
)
def test_ids_are_ignored_and_real_features_kept(load, name, values, target, kept):
    data = load(rows(**{name: values}, a=A, b=B, y=target))
    assert data.x.shape[1] == 2 + kept
    assert any("Ignored" in note for note in data.notes) != kept


def test_an_id_stays_when_it_is_named_or_alone(load):
    assert load(rows(id=COUNTER, a=A, y=Y), features=["id", "a"]).x.shape[1] == 2
    assert load(rows(id=COUNTER, y=Y)).x[:, 0].tolist() == COUNTER
    days = [date(1970, 1, 1 + number) for number in COUNTER]
    assert load(rows(day=days, y=Y), "t.xlsx").x[:, 0].tolist() == COUNTER


def test_record_numbers_are_ids_without_a_name(load):
    records = [1_000_025 + number**3 for number in COUNTER]
    assert load(rows(n=records, a=A, y=CLASSES)[1:]).x[:, 0].tolist() == A
    unordered = [1_000_025 + number**3 % 1009 for number in COUNTER]
    assert load(rows(n=unordered, a=A, y=CLASSES)[1:]).x[:, 0].tolist() == unordered


def test_a_twelve_hour_clock(load):
    times = [
        "1970-01-02 12:00 AM",
        "1970-01-02 6:00 AM",
        "1970-01-02 12:00 PM",
        "1970-01-02 6:00 pm",
    ]
    assert load(rows(t=times, y=Y[:4])).x[:, 0].tolist() == [1, 1.25, 1.5, 1.75]


@pytest.mark.parametrize("last", [["训练集", "测试集"] * 15, [date(2024, 1, n) for n in COUNTER]])
def test_a_last_column_of_dates_or_splits_is_not_the_target(load, last):
    schema = load(rows(a=A, y=Y, last=last)).schema
    assert (schema.feature_names, schema.targets) == (["a"], ("y",))


@pytest.mark.parametrize(
    ("table", "note"),
    [
        (rows(kind=CLASSES, a=A, y=Y)[1:], "'column_1' is used as a feature"),
        (rows(kind=["M", "B"] * 15, a=A, y=Y)[1:], "'column_1' is used as a feature"),
        (rows(diagnosis=["M", "B"] * 15, a=A, y=Y), "'diagnosis' is used as a feature"),
        ([A, B, C, Y], "set `transpose: true`"),
        (rows(a=A, y=[-999, -999, *CLASSES[2:]]), "'-999' counts as a class"),
        (rows(kind=["Red", "red", "blue"] * 10, y=Y), "'Red', 'red' count as different"),
    ],
)
def test_what_may_not_be_meant_is_said(load, table, note):
    assert note in " ".join(load(table).notes)


def test_categories(load):
    table = rows(doors=[2, 4, "5more"] * 10, kind=["None", "b", "?"] * 10, code=CLASSES, y=Y)
    data = load(table, categorical="code")
    found = [feature.categories for feature in data.schema.features]
    assert found == [("2", "4", "5more"), ("None", "b"), ("1", "2", "3")]
    np.testing.assert_array_equal(data.x[:3], [[0, 0, 0], [1, 1, 0], [2, np.nan, 0]])


def test_columns_are_chosen_by_name_or_number(load):
    table = rows(a=A, b=B, c=C, y=Y, 备注=with_cell([""] * N, "odd"))
    assert load(table).schema.targets == ("y",)
    assert load(table, target=["B", 1], drop="c").schema.feature_names == ["y"]
    assert load(table, target="y", features="1:2").schema.feature_names == ["a", "b"]
    assert load(table, target="c，y", drop=2).schema.targets == ("c", "y")
    assert load(table, target=1, drop="-2:end").schema.feature_names == ["b"]
    assert load(table, drop="y").schema.targets == ("c",)


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (rows(a=with_cell(A, "1.2.3"), y=Y), {}, r"sheet 'S', row 6, column 'a': '1.2.3' is not a"),
        (rows(a=with_cell(CLASSES, "2x"), y=Y), {}, "'2x' is not a number"),
        (rows(a=[f"{each} kg" for each in A], b=B, y=Y), {}, "kg' is not a number"),
        (rows(a=[f"({-x})" if x < 1 else x for x in A], b=B, y=Y), {}, "is not a number"),
        (rows(a=with_cell(A, "-Inf"), y=Y), {}, "not a finite number"),
        (rows(a=A, y=with_cell(Y, "high")), {}, "row 6, column 'y'"),
        (rows(a=A, b=B, y=["3:45", "4:10"] * 15), {}, "holds times. Set `target`"),
        (rows(a=A, y=["ok"] * N), {}, "only one class"),
        (rows(a=A, y=[f"S{n}" for n in COUNTER]), {}, "too many to be classes. Set `target`"),
        (rows(a=A, y=Y), {"task": "classification"}, "Set `task: regression`"),
        (rows(a=A, y=[""] * N), {"target": "y"}, "0 rows with a target"),
        (rows(a=[1] * N, y=Y), {}, "nothing to learn"),
        (rows(y=Y), {}, "no column to use as a feature"),
        ([["1.5;2;a"], ["2.5;3;b"], ["0.5;3;b"]], {}, "Text to Columns"),
        (rows(a=A, yield_=Y), {"target": "yield"}, "Did you mean 'yield_'"),
        (rows(a=A, y=Y), {"target": 0}, "from 1 to 2"),
        (rows(a=A, y=Y), {"target": ["y", -1]}, "given twice in `target`"),
        (rows(a=A, y=Y), {"target": "y", "features": ["a", "y"]}, "both `target` and `features`"),
    ],
)
def test_faults_are_named(load, table, settings, message):
    with pytest.raises(UserError, match=message):
        load(table, "t.xlsx", **settings)


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [("wine", (178, 13), (1, 2, 3)), ("circles", (400, 2), (0, 1)), ("hermite", (101, 1), ())],
)
def test_examples(name, shape, classes):
    data, test = load_data(DataSettings(data=f"example:{name}"))
    assert (data.x.shape, data.schema.classes) == (shape, classes)
    assert (test and test.x.shape) == ((100, 1) if name == "hermite" else None)


@pytest.mark.parametrize(
    ("name", "spared"),
    [
        ("t.csv", "pandas python_calamine scipy.io h5py"),
        ("t.xlsx", "pandas charset_normalizer openpyxl scipy.io h5py"),
    ],
)
def test_small_files_import_nothing_slow(save, name, spared):
    code = (
        "import sys; from psorbf.data.load import DataSettings, load_data;"
        "load_data(DataSettings(data=sys.argv[1])); print(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", code, save(rows(a=A, y=Y), name)], text=True
    )
    assert not set(spared.split()) & set(loaded.split())
