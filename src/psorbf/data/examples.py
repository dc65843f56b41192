"""The built-in data, named as in `example:wine`. All but the wine are generated."""

from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.cells import Cells
from psorbf.data.table import Table
from psorbf.errors import UserError, did_you_mean

_Columns = dict[str, Floats]


def _wine() -> _Columns:
    """Aeberhard and Forina, Wine, UCI Machine Learning Repository; CC BY 4.0. See wine.txt."""
    header, *lines = (files("psorbf.data") / "wine.csv").read_text("utf-8").splitlines()
    return dict(zip(header.split(","), np.loadtxt(lines, delimiter=",").T, strict=True))


def _circles() -> _Columns:
    rng = np.random.default_rng(0)
    inner = np.repeat([1.0, 0.0], 200)
    angle = rng.uniform(0, 2 * np.pi, len(inner))
    radius = np.where(inner, 0.9, 1.8)
    x1, x2 = radius * [np.cos(angle), np.sin(angle)] + rng.normal(0, 0.15, (2, len(inner)))
    return {"x1": x1, "x2": x2, "class": inner}


def _hermite_at(x: Floats) -> _Columns:
    return {"x": x, "y": 1.1 * (1 - x + 2 * x**2) * np.exp(-(x**2) / 2)}


def _extraction() -> _Columns:
    """A yield that rises with time, peaks in the ethanol's share, and falls when overheated."""
    rng = np.random.default_rng(0)
    temperature, time, ethanol, liquid = rng.uniform(
        [30, 10, 20, 10], [90, 120, 95, 40], (150, 4)
    ).T.round()
    dissolved = 1 - np.exp(-time / 40 * 2 ** ((temperature - 60) / 25))
    kept = np.exp(-time / 500 * 2 ** ((temperature - 70) / 8))
    solvent = np.exp(-(((ethanol - 62) / 45) ** 2)) * liquid / (liquid + 5)
    measured = np.round(20 * dissolved * kept * solvent * rng.normal(1, 0.03, len(time)), 2)
    return {
        "temperature": temperature,
        "time": time,
        "ethanol": ethanol,
        "liquid": liquid,
        "yield": measured,
    }


def _load() -> _Columns:
    """A daily load with a weekly pattern, slow growth and lasting disturbances."""
    day, rng = np.arange(1.0, 366), np.random.default_rng(0)
    week = np.resize([30, 38, 40, 37, 25, -70, -100], len(day))
    weather = np.convolve(rng.normal(0, 12, len(day)), 0.8 ** np.arange(30))[: len(day)]
    return {"day": day, "load": np.round(800 + 0.2 * day + week + weather, 1)}


_EXAMPLES: dict[str, Callable[[], _Columns]] = {
    "example:wine": _wine,
    "example:circles": _circles,
    "example:hermite": lambda: _hermite_at(np.linspace(-4, 4, 101)),
    "example:extraction": _extraction,
    "example:load": _load,
}
SOURCES = tuple(_EXAMPLES)


def table(source: str) -> Table:
    if source not in _EXAMPLES:
        raise UserError(
            f"There is no {source}.{did_you_mean(source, SOURCES)} "
            f"The examples are {', '.join(SOURCES)}."
        )
    return _as_table(source, _EXAMPLES[source]())


def test_table(source: str) -> Table | None:
    """The test points of an example that has its own."""
    if source != "example:hermite":
        return None
    return _as_table(source, _hermite_at(np.sort(np.random.default_rng(0).uniform(-4, 4, 100))))


def _as_table(source: str, columns: _Columns) -> Table:
    # Rounded, so that the last bit of a machine's sine or exponential changes nothing.
    values = np.round(np.array(list(columns.values())), 12)
    plain = Table.of(source, [Cells.of_numbers(each) for each in values], list(columns))
    return replace(plain, sha256=sha256(values.astype("<f8").tobytes()).hexdigest())
