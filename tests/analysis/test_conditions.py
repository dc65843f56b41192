import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psorbf.analysis.design.conditions import breaches, parse_conditions
from psorbf.data.dataset import Feature
from psorbf.errors import UserError

NAMES = ["a", "b", "fly ash", "水泥", "水泥用量", "CO(GT)", "w/c", "400", "max", "温度（℃）", "2nd"]
COLUMNS = [*(Feature(name, 0) for name in NAMES), Feature("kind", 0, ("1", "a", "type B"))]
ROW = np.array([[1.0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 2]])


def holds(text):
    return not breaches(parse_conditions(text, COLUMNS), ROW).any()


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("a + 2*b", 5),
        ("-b^2 + b**3 / (a + 1)", 0),
        ("fly ash-a", 2),
        ("Fly  Ash * `fly ash` * 'fly ash'", 27),
        ("水泥用量＋水泥×（２）", 13),
        ("CO(GT) + w/c / b", 9.5),
        ("`400` + 400 + 1e2 + .5 + 007", 515.5),
        ("max + max(a, b) + abs(-a) + sqrt(水泥)", 14),
        ("b² + 10³ + b⁻¹ + (a + b)²", 1013.5),
        ("温度（℃）+ 2nd + 2", 23),
    ],
)
def test_arithmetic_on_names_as_they_are_written(formula, value):
    assert holds(f"{formula} == {value}")
    assert not holds(f"{formula} = {value + 0.001}")


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("a <= 1", "a < 1"),
        ("b ≥ 2", "b > 2"),
        ("0 < a < b", "0 < b < a"),
        ("a != 2 and b = 2", "a ≠ 1 AND b = 2"),
        ("kind == type B", "kind == a"),
        ("kind != 1 and a > 0", 'kind != "type B"'),
        ("log(b) > 0", "log(a - b) > 0"),
        ("a / b < 1", "a / (b - 2) < 1"),
    ],
)
def test_comparisons(true, false):
    assert holds(true)
    assert not holds(false)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fly ahs < 3", "no column named 'fly ahs'. Did you mean 'fly ash'"),
        ("ab < 3", "no column named 'ab'"),
        ("kind == type C", "no category of 'kind' named 'type C'"),
        ("kind > 1", "holds categories"),
        ("400 < 500", "names no column"),
        ("a + b", "Cannot read"),
        ("a < 1 or b < 1", "Cannot read"),
        ("2a < 1", "Cannot read"),
        ("", "Cannot read"),
        ("a.real < 1", "Cannot read"),
        ("min(a) < 1", "Cannot read"),
        ("open('made', 'w') < a", "no column named 'open'"),
        ("(" * 900 + "a" + ")" * 900 + "<1", "Cannot read"),
        ("a+" * 2000 + "a<1", "2,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_read_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        parse_conditions(text, COLUMNS)


def test_a_raised_digit_is_a_power_unless_it_is_part_of_a_name():
    columns = [Feature(name, 0) for name in ("x", "x2", "sand (kg/m³)")]
    for text in ("x² = 9", "x2 = 5", "sand (kg/m³) = 7", "sand (kg/m3) = 7"):
        assert not breaches(parse_conditions(text, columns), np.array([[3.0, 5, 7]])).any()


def test_a_date_is_never_read_as_a_subtraction():
    columns = [Feature("day", 0, notation="dmy"), Feature("code", 0, notation="digits")]
    row = np.array([[31.0, 19700201]])
    text = "day > 1969-12-01 and day = 01/02/1970 and code < 19700202 and day < 1970-02-01"
    assert (breaches(parse_conditions(text, columns), row) > 0).tolist() == [[0, 0, 0, 1]]
    for text in ("1970-02-01 < day", "code > 1970-02-01", "day > 5", "2 * day > 5"):
        with pytest.raises(UserError, match=r"date|should be a number"):
            parse_conditions(text, columns)


@given(st.lists(st.sampled_from([*NAMES, "kind", "and", *"+-*/^()<>=!,.'`[_ 09"]), max_size=9))
def test_any_text_is_arithmetic_or_refused(words):
    try:
        conditions = parse_conditions("a <= " + "".join(words), COLUMNS)
    except UserError:
        return
    assert np.isfinite(breaches(conditions, ROW)).all()
