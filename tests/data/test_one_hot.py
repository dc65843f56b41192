"""Classes written as a column of 0s and 1s for each."""

import pytest

from psorbf.config.settings import DataSettings
from psorbf.data.load import read_for_model
from psorbf.errors import UserError

HEADER = "a,flag,worn,good,cracked\n"
BODY = "".join(f"{n * 7 % 11}.5,{n % 2},{['1,0,0', '0,1,0', '0,0,1'][n % 3]}\n" for n in range(12))


@pytest.mark.parametrize("target", [None, [-3, -2, -1], "3:5"])
@pytest.mark.parametrize(
    ("header", "labels"), [(HEADER, ["worn", "good", "cracked"]), ("", [1, 2, 3])]
)
def test_the_columns_become_one_class(load, header, labels, target):
    data = load(header + BODY + "9.5,1,,,\n", target=target)
    assert data.x.shape == (12, 2)
    assert [data.schema.classes[index] for index in data.y] == labels * 4


def test_other_columns_of_zeros_and_ones_stay_as_they_are(load):
    assert load(BODY + "9.5,1,0,0,0\n").schema.targets == ("column_5",)
    assert load(BODY, target="3:5", task="regression").y.shape == (12, 3)
    assert load(BODY, target=-1).x.shape == (12, 4)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("good,cracked,worn,flag,a\n0,0,1,1,2.5", "worn"),
        ("2.5,1,0,1,0", "good"),
        ("2.5,1", None),
    ],
)
def test_new_rows_are_read_alike(load, save, text, label):
    schema = load(HEADER + BODY).schema
    matched = read_for_model(save(text), DataSettings(), schema)[1]
    assert matched.x.tolist() == [[2.5, 1]]
    assert (matched.labelled and schema.classes[matched.labelled.y[0]]) == label


def test_a_test_row_in_two_classes_is_refused(load, save):
    with pytest.raises(UserError, match=r"row 2: .* one 1"):
        load(BODY, test=save("1.5,0,1,0,0\n2.5,1,1,1,0\n"))
