"""Files for `predict` and `test`, read as the training file was."""

import numpy as np
import pytest

from psorbf.config.settings import DataSettings
from psorbf.data.dataset import UNSEEN_CATEGORY
from psorbf.data.load import load_data, read_for_model
from psorbf.errors import UserError

TRAINING = "id,a,kind,b,y\n" + "".join(
    f"{n},{n * 7 % 11}.5,{'pq'[n % 2]},{n % 5}.25,{['no', 'yes'][n % 3 > 0]}\n"
    for n in range(1, 21)
)
NUMERIC = "id,a,b,y\n" + "".join(f"{n},{n * 7 % 11}.5,{n % 5}.25,{n % 7}.1\n" for n in range(1, 21))


@pytest.fixture
def match(load, save):
    def match(text, training=TRAINING, **settings):
        return read_for_model(save(text), DataSettings(), load(training, **settings).schema)[1]

    return match


@pytest.mark.parametrize(
    ("text", "has_target"),
    [
        ("id,a,kind,b,y\n9,1.5,q,2.5,yes", True),
        ("y,b,extra,kind,a\nyes,2.5,z,q,1.5", True),
        ("A ,Kind,B\n1.5,Q,2.5", False),
        ("New samples\na,kind,b,y\n1.5,q,2.5,", False),
        ("a,kind,b,y\n1.5,q,2.5,?", False),
        ("9,1.5,q,2.5,yes", True),
        ("1.5,q,2.5,yes", True),
        ("9,1.5,q,2.5", False),
        ("1.5,q,2.5", False),
        ("1.5 q 2.5", False),
        ("1,5;q;2,5", False),
    ],
)
def test_one_row_in_any_arrangement(match, text, has_target):
    matched = match(text)
    assert matched.x.tolist() == [[1.5, 1, 2.5]]
    assert (matched.labelled and matched.labelled.y.tolist()) == ([1] if has_target else None)


@pytest.mark.parametrize(
    ("text", "first"),
    [("1.5,2.5,3.5", [1.5, 2.5]), ("1,2,3\n2,5,4\n3,1,1", [2, 3]), ("1.5,", [1.5, np.nan])],
)
def test_an_id_is_told_from_a_feature_without_names(match, text, first):
    np.testing.assert_array_equal(match(text, NUMERIC).x[0], first)


def test_an_empty_cell_in_a_single_row_shifts_nothing(match):
    np.testing.assert_array_equal(match("9,,q,2.5,yes").x, [[np.nan, 1, 2.5]])


def test_a_row_of_text_alone_is_data_if_the_model_knows_it(match):
    training = "colour,size,y\n" + "red,big,1\nblue,small,2\n" * 5
    assert match("red,small", training).x.tolist() == [[1, 1]]
    assert match("size,colour\nsmall,red", training).x.tolist() == [[1, 1]]


def test_names_meet_a_model_that_has_none(match):
    training = "".join(line.split(",", 1)[1] + "\n" for line in NUMERIC.split()[1:])
    assert match("No.,p,q\n1,1.5,2.5\n2,3.5,4.5", training).x.tolist() == [[1.5, 2.5], [3.5, 4.5]]


def test_every_row_gets_a_line(match):
    matched = match("id,a,kind,b,y\n1,1.5,new,NA,maybe\n2,,,,\n3,2.5,p,1,no\n")
    expected = [[1.5, UNSEEN_CATEGORY, np.nan], [np.nan] * 3, [2.5, 0, 1]]
    np.testing.assert_array_equal(matched.x, expected)
    assert matched.labelled.rows.tolist() == [1, 3]
    assert matched.labelled.schema.classes == ("no", "yes", "maybe")
    assert matched.labelled.y.tolist() == [2, 0]


def test_an_unreadable_target_costs_only_the_scores(match):
    matched = match("a,b,y\n1.5,2.5,to do\n3.5,4.5,to do", NUMERIC)
    assert (len(matched.x), matched.labelled) == (2, None)
    assert "No scores" in matched.notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,y\n1.5,2.5", "lacks 1 feature of the model: 'b'"),
        ("1.5", "needs 2 features"),
        ("4,2,3", "nothing shows which are absent"),
        ("a,b\n1.5,high", "row 2, column 'b': 'high' is not a number"),
    ],
)
def test_what_does_not_fit_is_named(match, text, message):
    with pytest.raises(UserError, match=message):
        match(text, NUMERIC)


def test_the_test_file_follows_the_data_and_changes_nothing_in_it(save):
    rows = [line.split(",") for line in TRAINING.split()]
    given = {"data": save({"Main": rows}, "t.xlsx"), "sheet": "Main", "target": 5, "drop": "b"}
    alone, _ = load_data(DataSettings(**given))
    test_file = save([["y", "kind", "a"], ["aaa", "new", 1.5], ["yes.", "p", 2.5]], "test.xlsx")
    data, test = load_data(DataSettings(**given, test=test_file))
    assert data.schema == alone.schema
    assert test.schema.features == data.schema.features
    assert (test.schema.classes, test.y.tolist()) == (("no", "yes", "aaa"), [2, 1])


def test_a_test_file_needs_its_target(save):
    with pytest.raises(UserError, match="no values of the target 'y'"):
        load_data(DataSettings(data=save(NUMERIC), test=save("a,b\n1.5,2.5\n")))


@pytest.mark.parametrize(
    "text",
    [
        "column_1,column_2,predicted\n1.5,2.5,0.7\n",
        "column_1,column_2,predicted_input,predicted\n1.5,2.5,0.7,0.7\n",
    ],
)
def test_earlier_predictions_do_not_pass_for_the_target(match, text):
    matched = match(text, "".join(line.split(",", 1)[1] + "\n" for line in NUMERIC.split()[1:]))
    assert (matched.x.tolist(), matched.labelled) == ([[1.5, 2.5]], None)


def test_one_workbook_can_hold_the_training_and_the_test_rows(save):
    rows = [line.split(",") for line in NUMERIC.split()]
    path = save({"训练集": rows, "Old": rows[:8], "测试集": rows[:4]}, "t.xlsx")
    data, test = load_data(DataSettings(data=path, test=path))
    assert (len(data.x), len(test.x)) == (20, 3)
    path = save({"test": rows[:8], "train": rows}, "t.xlsx")
    assert len(load_data(DataSettings(data=path, test=path, sheet="train"))[1].x) == 7
    with pytest.raises(UserError, match="looks like the test rows"):
        load_data(DataSettings(data=path, test=path))


def test_testing_on_the_training_file_is_said(save):
    test = load_data(DataSettings(data=save(NUMERIC), test=save(NUMERIC)))[1]
    assert "The test rows are the training rows" in test.notes[-1]


def test_a_model_remembers_its_decimal_mark(match):
    training = "km;y\n" + "".join(f"{n}.{n}50;{n},5\n" for n in range(1, 10))
    assert match("km;age\n150.000;5\n20.000;2\n", training).x.tolist() == [[150_000], [20_000]]
    assert match("km,age\n1.250,5\n", training).x.tolist() == [[1.25]]


def test_true_is_one(match):
    words = "on,a,ok\n" + "".join(f"{n % 2 > 0},{n}.5,{n % 3 > 0}\n" for n in range(12))
    digits = words.replace("True", "1").replace("False", "0")
    for training, new in ((words, digits), (digits, words)):
        matched = match(new, training)
        assert matched.x[:2, 0].tolist() == matched.labelled.y[:2].tolist() == [0, 1]


def test_an_index_is_never_the_first_feature(match):
    training = "".join(line.split(",", 1)[1] + "\n" for line in NUMERIC.split()[1:])
    lines = "".join(f"{n},1.5,2.5\n" for n in range(6))
    assert match(",a,b\n" + lines, training).x.tolist() == [[1.5, 2.5]] * 6
    with pytest.raises(UserError, match="may be row numbers"):
        match(lines, training)
