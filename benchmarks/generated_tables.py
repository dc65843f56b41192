"""Tables of each kind that needs its own split, and of each harmless kind that looks like one."""

import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator

Maker = Callable[[Generator], pd.DataFrame]


def _table(x: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("x").assign(y=y).round(5)


def _size(rng: Generator) -> tuple[int, int]:
    return int(np.exp(rng.uniform(np.log(30), np.log(1500)))), int(rng.integers(2, 12))


def _response(x: np.ndarray, rng: Generator) -> np.ndarray:
    z = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9)
    noise = rng.choice([0, 0.05, 0.5]) * rng.normal(size=len(x))
    return z @ rng.normal(size=z.shape[1]) + np.sin(2 * z[:, 0]) + noise


def independent(rng: Generator) -> pd.DataFrame:
    """Features from independent to nearly collinear, some of them skewed."""
    rows, width = _size(rng)
    x = rng.normal(size=(rows, width)) + rng.choice([0, 1, 5]) * rng.normal(size=(rows, 1))
    x = np.exp(x / x.std()) if rng.random() < 0.3 else x
    return _table(x, _response(x, rng))


def sorted_by_a_column(rng: Generator) -> pd.DataFrame:
    table = independent(rng)
    return table.sort_values(rng.choice(["x0", "y"]), ascending=bool(rng.integers(2)))


def sorted_by_two_columns(rng: Generator) -> pd.DataFrame:
    table = independent(rng)
    table.insert(0, "kind", rng.choice(list("ABCD"), len(table)))
    return table.sort_values(["kind", "x0"])


def sorted_by_class(rng: Generator) -> pd.DataFrame:
    (rows, width), classes = _size(rng), rng.integers(2, 8)
    labels = np.sort(rng.integers(classes, size=rows))
    x = rng.choice([1, 4, 20]) * rng.normal(size=(classes, width))[labels]
    return _table(x + rng.normal(size=x.shape), np.array(list("abcdefg"))[labels])


def factorial_design(rng: Generator) -> pd.DataFrame:
    """Every combination of levels in order, sometimes replicated."""
    factors = rng.integers(2, 5)
    counts = rng.integers(3, {2: 30, 3: 10, 4: 6}[factors], size=factors)
    x = np.array(list(itertools.product(*(np.geomspace(1, 9, count) for count in counts))))
    x = np.repeat(x, rng.choice([1, 1, 3]), axis=0)
    return _table(x, _response(x, rng) + 0.01 * rng.normal(size=len(x)))


def sweeps(rng: Generator) -> pd.DataFrame:
    """Random settings, each run through the same levels of one more factor."""
    runs, levels = rng.integers(8, 40), rng.integers(4, 20)
    x = np.repeat(rng.random((runs, 3)), levels, axis=0)
    x = np.column_stack([x, np.tile(np.linspace(0, 1, levels), runs)])
    return _table(x, _response(x, rng))


def latin_hypercube(rng: Generator) -> pd.DataFrame:
    rows, width = _size(rng)
    x = rng.permuted(np.tile(np.linspace(0, 1, rows)[:, None], width), axis=0)
    return _table(x, _response(x, rng))


def sampled_function(rng: Generator) -> pd.DataFrame:
    rows = _size(rng)[0]
    t = np.linspace(1, 4, rows) if rng.random() < 0.5 else np.sort(rng.uniform(1, 4, rows))
    x = np.column_stack([t, t**2, 1 / t])[:, : rng.integers(1, 4)]
    return _table(x, np.sin(3 * t) + rng.choice([0, 0.1]) * rng.normal(size=rows))


def discrete_inputs(rng: Generator) -> pd.DataFrame:
    """Ratings of a few levels, independent or correlated, among which equal rows are common."""
    rows, width = _size(rng)
    z = rng.normal(size=(rows, width)) + rng.choice([0, 1, 2]) * rng.normal(size=(rows, 1))
    x = np.digitize(z, np.linspace(-1, 1, rng.integers(1, 5)))
    return _table(x, np.where(_response(x, rng) + rng.normal(size=rows) > 0, "yes", "no"))


def with_a_factor(rng: Generator) -> pd.DataFrame:
    """A material that moves the target, and will recur in use."""
    table, levels = independent(rng), rng.integers(2, 9)
    level = rng.integers(levels, size=len(table))
    level = np.sort(level) if rng.random() < 0.5 else level
    table.insert(0, "material", [f"M{each}" for each in level])
    table[["x0", "y"]] += 3 * rng.normal(size=(levels, 2))[level]
    return table


def sorted_by_a_curved_cause(rng: Generator) -> pd.DataFrame:
    """The other features depend on the sorted one, and not in a straight line."""
    cause = np.sort(rng.uniform(-2, 2, _size(rng)[0]))
    x = np.column_stack([cause**2, np.sin(2 * cause)]) + 0.1 * rng.normal(size=(len(cause), 2))
    x = np.column_stack([cause, x])
    return _table(x, _response(x, rng))


def with_a_count(rng: Generator) -> pd.DataFrame:
    """A whole number such as an age, which repeats as a label does and moves every feature."""
    rows, width = _size(rng)
    age = rng.integers(20, 20 + rng.integers(10, 40), rows)
    x = np.column_stack([age, age[:, None] + 3 * rng.normal(size=(rows, width))])
    return _table(x, _response(x, rng))


def with_blanks(rng: Generator) -> pd.DataFrame:
    """Many rows are all zero, as those of an idle machine are."""
    rows, width = _size(rng)
    x = rng.exponential(size=(rows, width)) * (rng.random((rows, 1)) < 0.7)
    return _table(x, _response(x, rng))


def many_tight_classes(rng: Generator) -> pd.DataFrame:
    labels = np.repeat(np.arange(rng.integers(12, 40)), rng.integers(4, 12))
    x = 5 * rng.normal(size=(labels.max() + 1, 20))[labels] + rng.normal(size=(len(labels), 20))
    return _table(x, np.char.add("face", labels.astype(str)))


def walks(rng: Generator) -> pd.DataFrame:
    values = rng.normal(size=(rng.integers(150, 600), rng.integers(3, 9))).cumsum(axis=0)
    return _table(values[:, 1:], values[:, 0])


def dated_walks(rng: Generator) -> pd.DataFrame:
    table = walks(rng)
    table.insert(0, "date", pd.date_range("2020-01-01", periods=len(table)))
    return table


def logged_walks(rng: Generator) -> pd.DataFrame:
    """With gaps, or read so coarsely that most rows repeat the one before."""
    values = rng.normal(size=(rng.integers(300, 500), 6)).cumsum(axis=0)
    if rng.random() < 0.5:
        return _table(np.round(values[:, 1:] / 4), values[:, 0])
    return _table(np.where(rng.random(values.shape) < 0.2, np.nan, values)[:, 1:], values[:, 0])


def subjects(rng: Generator) -> pd.DataFrame:
    """Features that tell the subjects apart, and a target that belongs to the subject alone."""
    count, visits = rng.integers(20, 60), rng.integers(3, 12)
    subject = np.repeat(np.arange(count), visits)
    values = rng.normal(size=(count, 7))[subject] + 0.3 * rng.normal(size=(len(subject), 7))
    table = _table(values[:, 1:], values[:, 0])
    table.insert(0, rng.choice(["patient", "subject_id", "试件编号", "tree", "who"]), subject + 1)
    if table.columns[0] == "who":
        table["who"] = [f"P{each}" for each in subject]
    return table.sample(frac=1, random_state=0) if rng.random() < 0.5 else table


def unlabelled_subjects(rng: Generator) -> pd.DataFrame:
    """One subject after another, each of one class, and no column that says which."""
    count = rng.integers(30, 60)
    subject = np.repeat(np.arange(count), rng.integers(4, 9, count))
    x = rng.normal(size=(count, 10))[subject] + 0.5 * rng.normal(size=(len(subject), 10))
    return _table(x, rng.choice(["ill", "well"], count)[subject])


def repeated_noise(rng: Generator) -> pd.DataFrame:
    """Each row two to five times, exactly or nearly, adjacent or not."""
    rows, width = rng.integers(60, 150), rng.integers(4, 20)
    row = np.repeat(np.arange(rows), rng.integers(2, 6))
    row = rng.permutation(row) if rng.random() < 0.5 else row
    x = rng.normal(size=(rows, width))[row]
    x += rng.choice([0, 0.01, 0.05]) * rng.normal(size=x.shape)
    return _table(x, rng.choice(["A", "B"], rows)[row])


HARMLESS: list[Maker] = [
    independent,
    sorted_by_a_column,
    sorted_by_two_columns,
    sorted_by_class,
    factorial_design,
    sweeps,
    latin_hypercube,
    sampled_function,
    discrete_inputs,
    with_a_factor,
    sorted_by_a_curved_cause,
    with_a_count,
    with_blanks,
    many_tight_classes,
]
WITHOUT_SKILL: dict[Maker, str] = {
    walks: "time",
    dated_walks: "time",
    logged_walks: "time",
    subjects: "group",
    unlabelled_subjects: "group",
    repeated_noise: "group",
}
