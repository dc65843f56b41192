"""A word or a look never drops a row or a column, or moves the target: the values must agree."""

import numpy as np
import pytest
from scipy.linalg import hadamard

from psorbf.config.settings import DataSettings
from psorbf.data.columns.missing import find_codes
from psorbf.data.load import read_for_model, read_table
from psorbf.errors import UserError

N = 60
RNG = np.random.default_rng(0)
A, B, C, D, Y = RNG.uniform(0, 10, size=(5, N)).round(3)
COUNTER = np.arange(1, N + 1)
RISING = np.cumsum(RNG.integers(1, 6, N))


def rows(**columns):
    values = (np.asarray(each).tolist() for each in columns.values())
    return [list(columns), *map(list, zip(*values, strict=True))]


def with_cells(values, cell, at=(4, 20, 41)):
    return [cell if row in at else value for row, value in enumerate(np.asarray(values).tolist())]


SAMPLES = rows(name=[f"S{n}" for n in COUNTER], a=A, b=B, y=Y)


def statistic(label, of=np.sum, block=SAMPLES[1:]):
    return [label, *(round(float(of([row[at] for row in block])), 2) for at in (1, 2, 3))]


@pytest.mark.parametrize(
    "footer",
    [
        *([statistic(label)] for label in ("Grand Total", "Summe", "Итого", "")),
        [statistic("Mittelwert", np.mean)],
        [statistic("Max", np.max), statistic("SD", np.std), statistic("平均", np.mean)],
        [statistic("Mittel", np.mean), statistic("Streuung", np.std), statistic("", np.max)],
        [["Total", 999, 999, 999]],
    ],
)
def test_a_row_that_adds_up_is_skipped(load, footer):
    assert load(SAMPLES + footer).y[:, 0].tolist() == Y.tolist()


@pytest.mark.parametrize(("of", "size"), [(np.sum, 20), (np.mean, 3)])
def test_subtotals_and_a_total_on_top_are_skipped(load, of, size):
    blocks = [SAMPLES[start : start + size] for start in range(1, N, size)]
    body = [row for block in blocks for row in (*block, statistic("Teil", of, block))]
    for table in ([*body, statistic("Alle")], [statistic("全国"), *body]):
        assert load([SAMPLES[0], *table]).y[:, 0].tolist() == Y.tolist()


@pytest.mark.parametrize(
    ("sizes", "label", "leads"),
    [([20, 15, 25], "Region", True), ([1, 20, 1, 38], "East Total", False), ([2] * 30, "T", False)],
)
def test_subtotals_may_lead_their_rows_or_have_few(load, sizes, label, leads):
    table = [SAMPLES[0]]
    for end, size in zip(np.cumsum(sizes) + 1, sizes, strict=True):
        block, total = SAMPLES[end - size : end], statistic(label, block=SAMPLES[end - size : end])
        table += [total, *block] if leads else [*block, total]
    assert load(table).y[:, 0].tolist() == Y.tolist()


def test_replicates_with_their_mean_and_deviation(load):
    table = [SAMPLES[0]]
    for block in (SAMPLES[start : start + 3] for start in range(1, N, 3)):
        table += [*block, statistic("Mean", np.mean, block), statistic("SD", np.std, block)]
    assert load(table).y[:, 0].tolist() == Y.tolist()


def test_a_team_called_sd_keeps_its_rows(table_of):
    counts = np.random.default_rng(0).poisson(0.1, (N, 4))
    assert (
        table_of(
            rows(team=["SD", "MIN"] * 30, **dict(zip("abcy", counts.T, strict=True)))
        ).row_count
        == N
    )


def test_a_mean_that_was_rounded_from_a_half_is_skipped(table_of):
    for seed in range(20):
        values = np.random.default_rng(seed).integers(100, 900, (40, 4))
        table = [list("abcy"), *values.tolist(), values.mean(axis=0).round(2).tolist()]
        assert table_of(table).row_count == 40


@pytest.mark.parametrize("factors", [3, 11])
@pytest.mark.parametrize("with_target", [False, True])
def test_the_centre_point_of_a_design_stays(table_of, factors, with_target):
    signs = hadamard(16)[:, 1 : factors + 1]
    design = np.vstack([signs, np.zeros(factors)]) * 25 + 60.5
    design = np.column_stack([design, Y[:17]]) if with_target else design
    names = [f"x{n}" for n in range(design.shape[1])]
    for order in (design, design[::-1]):
        assert table_of([names, *order.tolist()]).row_count == 17


def test_one_subtotal_is_skipped_and_a_series_loses_nothing(load, table_of):
    assert len(load([*SAMPLES[:31], statistic("Teil", block=SAMPLES[1:31]), *SAMPLES[31:]]).x) == N
    for series in np.random.default_rng(0).normal(size=(20, 1000, 1)).round(4):
        assert table_of(series.tolist()).row_count == 1000


@pytest.mark.parametrize("name", ["Max", "Min", "Sum", "SD", "Total"])
def test_a_row_that_does_not_add_up_stays(load, name):
    assert len(load([*SAMPLES, [name, 9.5, 9.2, 7.4]]).x) == N + 1
    assert len(load([*SAMPLES, [name, 25, 31, 28]]).x) == N + 1


def test_rows_that_add_up_by_chance_stay(table_of):
    centre = [["a", "b", "y"], *([a, b, a / 7 + b] for a in (40, 60) for b in (1, 3)), [50, 2, 5.5]]
    assert table_of(centre).row_count == 5
    assert table_of(rows(x=COUNTER - 1, y=(2.345 * (COUNTER - 1)).round(3))).row_count == N
    # Counts that are mostly 0 repeat a sum by chance, above or below their rows.
    counts = np.random.default_rng(0).integers(50, 900, (40, 6))
    counts[:3] = [[0, 0, 0, 0, 7, 3], [812, 455, 391, 728, 5, 9], [812, 455, 391, 728, 1, 4]]
    for order in (counts, counts[::-1]):
        assert table_of([list("abcdey"), *order.tolist()]).row_count == 40
    for seed in range(60):
        small = np.random.default_rng(seed).integers(0, 2 + seed % 4, (40, 2 + seed % 7))
        assert table_of([list("abcdefgh"[: small.shape[1]]), *small.tolist()]).row_count == 40


@pytest.fixture
def table_of(save):
    return lambda content: read_table(save(content), DataSettings())


@pytest.mark.parametrize(
    ("name", "values", "target", "kept"),
    [
        ("Reynolds number", 250 * RISING, Y, True),
        ("Reynolds number", 250 * RISING, ["laminar"] * 30 + ["turbulent"] * 30, True),
        ("Cycle number", COUNTER, 2 - COUNTER / 100 + Y / 200, True),
        ("cycle", COUNTER, np.exp(-((COUNTER / 50) ** 2)), True),
        ("cycle", COUNTER, np.sort(Y)[::-1], True),
        ("place", COUNTER, [*np.sort(Y)[1:], 0], False),
        ("batch number", COUNTER, Y, False),
        ("batch number", COUNTER, np.sort(Y), False),
        ("id", COUNTER, 2 - COUNTER / 100, False),
        ("id", RNG.permutation(RISING), Y, False),
        ("lap", [f"{n % 7 + 1}:{n * 7 % 60:02}" for n in COUNTER], Y, True),
        ("ID", np.resize([10, 12, 16], N), Y, True),
        ("Probe", 1000 + RISING, ["sick"] * 30 + ["well"] * 30, False),
        ("Probe", 20_230_000 + 70 * RISING, ["sick"] * 30 + ["well"] * 30, False),
        ("Probe", 1000 + RISING, np.repeat(["sick", "well"] * 2, 15), False),
        ("sales per day", (25_000 + 4000 * A).round(), Y, True),
        ("day", 45_000 + COUNTER, Y, False),
        ("comment", np.resize(["low", "mid", "high"], N), Y, True),
        ("comment", with_cells([""] * N, "redo"), Y, False),
    ],
)
def test_ids_are_told_from_quantities(load, name, values, target, kept):
    data = load(rows(**{name: values}, a=A, b=B, c=C, d=D, y=target))
    assert (name in data.schema.feature_names) == kept


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Note", Y),
        ("note", np.resize(list("ABC"), N)),
        ("cycle number", 1234 * RISING),
        ("index", 7 * RISING),
        ("note", [*Y[:10].tolist(), *[""] * 50]),
        ("revenue_month", (25_000 + 4000 * Y).round()),
        ("fertiliser", np.resize(["10-26-26", "17-17-17", "10-10-10"], N)),
    ],
)
def test_the_last_column_with_values_is_the_target(load, name, values):
    assert load(rows(a=A, b=B, **{name: values}, spare=[""] * N)).schema.targets == (name,)


def test_a_sparse_target_beyond_an_empty_column(load):
    table = rows(a=A, b=B, **{"": [""] * N}, y=[*Y[:25].tolist(), *[""] * 35])
    assert load(table, "t.xlsx").y[:, 0].tolist() == Y[:25].tolist()


@pytest.mark.parametrize("label", ["{}", "{} nm", "X{}", "nm_{}.5"])
def test_the_end_of_a_spectrum_is_no_target(load, label):
    spectra = {label.format(1100 + 2 * n): A + B * np.sin(n / 9) for n in range(30)}
    assert load(rows(name=[f"S{n}" for n in COUNTER], fat=Y, **spectra)).schema.targets == ("fat",)
    assert load(rows(**spectra, fat=Y)).schema.targets == ("fat",)
    with pytest.raises(UserError, match=r"wavelengths.*'water', 'fat'"):
        load(rows(water=C, fat=Y, **spectra))


def test_numbered_variables_are_no_spectrum(load):
    columns = {f"x{n}": RNG.normal(size=N) for n in range(1, 30)}
    assert load(rows(age=A, **columns)).schema.targets == ("x29",)
    years = {str(2010 + n): A + n * B / 50 for n in range(12)}
    assert load(rows(area=C, **years)).schema.targets == ("2021",)


@pytest.mark.parametrize(
    "code",
    [-999, -200, -9999.0, 9999, 1e30, -1, -999.25, 32767, -988, 888, 1e10, 1e6, -327.68, -9.99],
)
def test_codes_are_gaps_in_features_and_targets(load, code):
    data = load(rows(a=with_cells(A, code), b=B, y=with_cells(Y, code, (1, 2, 3))))
    assert (len(data.x), np.isnan(data.x).sum(axis=0).tolist()) == (N - 3, [3, 0])
    assert "means missing: 6 values in 'a', 'y'" in " ".join(data.notes)


@pytest.mark.parametrize(
    "values",
    [
        with_cells(A + 500, 0),
        with_cells(A, 4817.3, [4]),
        with_cells(A, 5000),
        with_cells((100 * A).round(), 999),
        np.resize([-1, 0, 1], N),
        np.resize([199, 299, 399, 999], N),
        with_cells((A - 5).round(), -9),
        with_cells(A + 20, -20),
        with_cells(A - 60, -110),
        with_cells(2 * A - 10, -100, [4]),
    ],
)
def test_zeros_extremes_and_levels_are_no_codes(load, values):
    assert not np.isnan(load(rows(a=values, b=B, y=Y)).x).any()


def test_codes_at_both_ends_are_found(load):
    values = with_cells(with_cells(A - 5, -9999), 9999, (7, 8))
    assert np.isnan(load(rows(a=values, b=B, y=Y)).x).sum() == 5


def test_points_for_thousands_need_evidence(load, save):
    def text(*last):
        return (
            "a\ty\n"
            + "".join(f"{a + 10:.3f}\t{y + 1:.3f}\n" for a, y in zip(A, Y, strict=True))
            + "".join(f"{a}\t1.234\n" for a in last)
        )

    assert load(text(15), "t.txt").x[-1] == 15
    assert load(text(999), "t.txt").y[-1] == 1.234
    assert load(text(987, 850, 901), "t.txt").y[-1] == 1234
    with pytest.raises(UserError, match=r"987 beside.*`decimal: point`"):
        load(text(987), "t.txt")
    schema = load(rows(a=A, y=Y)).schema
    for new in (text(987, 850, 901), "a;y\n1,250;1,234\n"):
        assert read_for_model(save(new), DataSettings(), schema)[1].labelled.y[-1] == 1.234


def test_a_few_new_rows_as_pandas_writes_them(load, save):
    schema = load(rows(a=A, b=B, c=C, d=D, y=Y)[1:]).schema
    for new in ("0,1,2,3\n1.5,2,7,4\n", ",0,1,2,3\n0,1.5,2,7,4\n"):
        assert read_for_model(save(new), DataSettings(), schema)[1].x.tolist() == [[1.5, 2, 7, 4]]
    with pytest.raises(UserError, match="row numbers"):
        read_for_model(save("0,1.5,2,7,4\n1,2.5,1,7,3\n"), DataSettings(), schema)


def test_a_class_is_no_code_unless_set(load):
    table = rows(a=with_cells(A, -999), y=np.resize([1, 2, -999], N))
    assert load(table).schema.classes == (-999, 1, 2)
    assert load(table, missing=-999).schema.classes == (1, 2)
    assert load(table, missing=[]).x.min() == -999


def test_heavy_tails_and_spikes_rarely_lose_a_value():
    rng = np.random.default_rng(0)
    kinds = [
        lambda n: rng.lognormal(2, 2, n),
        lambda n: 20 * rng.standard_cauchy(n),
        lambda n: 10 * rng.pareto(0.7, n),
        lambda n: rng.normal(5, 1, n) + (rng.random(n) < 0.03) * rng.normal(0, 500, n),
        lambda n: (rng.random(n) < 0.1) * rng.exponential(80, n),
    ]
    columns = [
        kind(rng.integers(30, 500)).round(digits)
        for kind in kinds
        for digits in (0, 1, 3)
        for _ in range(100)
    ]
    assert np.mean([bool(find_codes({0: column})) for column in columns]) < 0.003


def test_a_model_remembers_its_codes(load, save):
    schema = load(rows(a=with_cells(A, -200), b=B, y=Y)).schema
    table, matched = read_for_model(save("a,b,y\n-200,1,2\n3,-200,-200\n"), DataSettings(), schema)
    np.testing.assert_array_equal(matched.x, [[np.nan, 1], [3, np.nan]])
    assert matched.labelled.rows.tolist() == [1]
    assert table.as_columns()[0][1].tolist() == [-200, 3]


def test_the_target_that_costs_the_rows_is_named(load):
    data = load(rows(a=A, p=B, q=with_cells(Y, "", range(40))), target="2:3")
    assert "'q' is missing in 40" in " ".join(data.notes)


@pytest.mark.parametrize(
    ("written", "categories"),
    [
        (["Li", "Na", "K"], ("K", "Li", "Na")),
        (["EU", "NA", "AS"], ("AS", "EU", "NA")),
        (["red", "NA", "blue"], ("blue", "red")),
        (["red", "#SPILL!", "blue"], ("blue", "red")),
        (["3.1", "3.10", "007", "7"], ("007", "3.1", "3.10", "7")),
    ],
)
def test_categories_are_as_written(load, written, categories):
    data = load(rows(a=A, kind=np.resize(written, N), y=Y), categorical="kind")
    assert data.schema.features[1].categories == categories
    expected = [categories.index(each) if each in categories else np.nan for each in written]
    np.testing.assert_array_equal(data.x[: len(written), 1], expected)
