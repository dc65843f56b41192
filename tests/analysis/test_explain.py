import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawing import drawn, points_not_in
from helpers import dataset
from matplotlib.lines import Line2D
from sklearn.linear_model import Ridge

import psorbf
from psorbf.analysis.explain.effects import numeric_effect
from psorbf.analysis.explain.swaps import RIDGE, Swaps
from psorbf.cli.main import run_program

TRUTH = {"a": lambda a: 2 * a, "b": lambda b: b**2 / 2, "c": np.sin, "echo": lambda e: 0 * e}


@pytest.fixture(scope="module")
def table():
    """`b` goes along with `a`, and so does `echo`, which has no effect."""
    rng = np.random.default_rng(0)
    a, b, c, echo = rng.normal(size=(4, 400))
    table = pd.DataFrame({"a": a, "b": 0.8 * a + 0.6 * b, "c": c, "echo": 0.95 * a + 0.3 * echo})
    table["kind"] = np.where(a + rng.normal(size=400) > 0, rng.choice(["p", "q"], 400), "r")
    y = sum(effect(table[name]) for name, effect in TRUTH.items()) + (table["kind"] == "q")
    return table.assign(y=y + rng.normal(0, 0.1, 400))


@pytest.fixture(scope="module")
def run(trained, table):
    return trained(table)


def test_curves_match_the_truth_though_features_are_correlated(run, table):
    found = psorbf.explain(run)
    for name, truth in TRUTH.items():
        values, effect = found.effects[name]["values"], found.effects[name]["effect"]["y"]
        errors = effect - (truth(values) - truth(table[name]).mean())
        assert np.abs(errors[np.abs(values) < 2]).max() < 0.2
    assert found.effects["kind"]["values"] == ["p", "q", "r"]
    assert np.diff(found.effects["kind"]["effect"]["y"]) == pytest.approx([1, -1], abs=0.1)
    ranked = list(found.importance)
    assert (ranked[0], ranked[-1]) == ("a", "echo")
    assert found.importance["echo"] < 0.01
    assert found.notes == []


def test_a_curve_is_the_running_sum_of_mean_local_differences():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2)).cumsum(axis=1)

    def respond(x):
        return np.sin(x[:, :1]) * x[:, 1:]

    effect = numeric_effect(respond, x, [0], len(x), rng)
    (knots,), rises = effect.knots, []
    for index in range(len(knots) - 1):
        rows = x[((x[:, 0] > knots[index]) | (index == 0)) & (x[:, 0] <= knots[index + 1])]
        rises.append((np.sin(knots[index + 1]) - np.sin(knots[index])) * rows[:, 1].mean())
    assert np.diff(effect.values[:, 0]) == pytest.approx(rises, abs=1e-4)
    assert np.interp(x[:, 0], knots, effect.values[:, 0]).mean() == pytest.approx(0, abs=1e-9)


def test_one_inverse_gives_each_features_regression_on_the_others(table):
    data = dataset(table[["a", "b", "c"]], table["y"])
    inputs = (data.x - data.x.mean(axis=0)) / data.x.std(axis=0)
    others = np.column_stack([inputs[:, 1:], np.minimum(inputs[:, 1:] ** 2, 9)])
    slow = Ridge(6 * RIDGE).fit(others, inputs[:, 0]).coef_
    weights = Swaps(data.x, data.schema, np.random.default_rng(0)).weights(0)[:, 0]
    assert weights == pytest.approx([0, *slow[:2], 0, *slow[2:]])


def test_the_first_surface_is_of_the_pair_that_interacts(trained):
    a, b, c, d = np.random.default_rng(0).uniform(-1, 1, (4, 200))
    columns = {"a": a, "b": b, "c": c, "d": (c + d) / 2, "y": 3 * a + 2 * b + 2 * c * (c + d)}
    pair = psorbf.explain(trained(pd.DataFrame(columns))).pairs[0]
    assert set(pair["features"]) == {"c", "d"}
    errors = pair["effect"]["y"] - 4 * np.outer(*pair["values"])
    assert np.nanstd(errors) < 0.1
    assert np.isnan(errors[0, -1])  # no row was measured there


def test_parts_of_a_total_keep_their_importance(trained):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.dirichlet([2, 2, 2], 200), columns=list("abc"))
    table["idle"], table["y"] = rng.random(200), 10 * table["a"] + rng.normal(0, 0.1, 200)
    ranked = list(psorbf.explain(trained(table)).importance)
    assert (ranked[0], ranked[-1]) == ("a", "idle")


def test_under_a_time_split_importance_comes_from_the_model_that_was_scored(trained):
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    y = a + 3 * b * (np.arange(200) >= 140)  # `b` matters in the test rows alone
    folder = trained(pd.DataFrame({"a": a, "b": b, "y": y}), split="time")
    found = psorbf.explain(folder)
    assert found.importance["b"] < 0.1
    assert np.ptp(found.effects["b"]["effect"]["y"]) > 2


@pytest.mark.parametrize("network", ["newrb", "newrbe", "evolved"])
def test_classes_and_gaps_with_every_network(trained, table, network):
    labelled = table[["c", "a"]].assign(label=pd.cut(table["a"], [-9, -1, 0, 9], labels=[*"LMH"]))
    labelled.loc[::9, "c"] = np.nan
    found = psorbf.explain(trained(labelled[:120], network=network))
    assert list(found.importance) == ["a", "c"]
    effects = found.effects["a"]["effect"]
    assert effects["p_H"][-4] > 0 > effects["p_H"][3]
    assert sum(effects[f"p_{label}"] for label in "LMH") == pytest.approx(0, abs=1e-6)


def test_a_model_without_skill_says_so_first(trained, capsys):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=list("aby"))
    folder = str(trained(noise))
    for line in (["explain", folder], ["design", folder, "--maximize", "--count", "1"]):
        assert run_program([*line, "--no-plots"]) == 0
        assert capsys.readouterr().err.startswith("The model has no skill for 'y'")


def test_the_command_draws_and_its_sheets_have_the_numbers(run, capsys):
    assert run_program(["explain", str(run), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    folder = Path(report["out"])
    assert (folder.parent, report["notes"]) == (run, [])
    assert {path.stem for path in folder.glob("*.png")} == {"importance", "effects", "surfaces"}
    sheets = pd.read_excel(folder / "results.xlsx", sheet_name=None, engine="openpyxl")
    shares = sheets["Importance"].set_index("Feature")["Importance (%)"] / 100
    assert shares.to_dict() == pytest.approx(report["importance"])
    curve = sheets["Effects"]["b: Effect on y"].dropna()
    assert curve.tolist() == pytest.approx(report["effects"]["b"]["effect"]["y"])


def test_what_is_drawn_is_in_the_sheets_and_nothing_overlaps(run, tmp_path):
    result = drawn(psorbf.explain(run).charts(), tmp_path, width_cm=8)
    missing = points_not_in(result.sheets["Effects"], result.figures["effects"])
    assert not [each for each in missing if isinstance(each, Line2D)]  # the histograms are scaled


def test_the_ticks_of_effects_do_not_follow_the_height_of_a_panel(run, tmp_path):
    found = psorbf.explain(run)
    for curve in found.curves:
        curve.values[:, 0] = np.linspace(-0.32, 0.38, len(curve.values))
    axes = drawn({"effects": found.charts()["effects"]}, tmp_path).figures["effects"].axes[0]
    ticks = axes.get_yticks().tolist()
    axes.figure.set_figheight(axes.figure.get_figheight() / 2)
    assert axes.get_yticks().tolist() == ticks


def test_dates_are_drawn_as_dates_and_times_in_hours(trained, dated, tmp_path):
    table = dated.assign(day=dated["day"].dt.strftime("%Y%m%d"))
    folder = trained(table, features=["day", "curing"], split="random")
    figures = drawn(psorbf.explain(folder).charts(), tmp_path).figures
    limits = {axes.get_xlabel(): axes.get_xlim() for axes in figures["effects"].axes}
    assert limits["curing (h)"] == pytest.approx((1, 4), abs=0.2)
    assert limits["day"] == pytest.approx((19723, 19802), abs=3)  # days since 1970
    assert "surfaces" in figures


def test_log_scaling_gives_wide_features_a_log_axis(trained, tmp_path):
    a, b = np.random.default_rng(0).uniform(1, 5, (2, 40))
    found = psorbf.explain(trained(pd.DataFrame({"a": 10**a, "b": b, "y": a + b}), scaling="log"))
    all_axes = drawn(found.charts(), tmp_path).figures["effects"].axes
    assert {axes.get_xlabel(): axes.get_xscale() for axes in all_axes} == {
        "a": "log",
        "b": "linear",
    }
    assert "rests on only 12 rows" in found.notes[0]


def test_a_run_of_the_first_release_is_refused_with_the_way_forward():
    with pytest.raises(psorbf.UserError, match="psorbf optimize --config"):
        psorbf.explain(Path(__file__).parents[1] / "stored" / "format1" / "adaptive")


@pytest.mark.filterwarnings("ignore")
def test_the_manuals_recipe_for_shap(trained, table, tmp_path, monkeypatch):
    pytest.importorskip("shap")
    page = (Path(__file__).parents[2] / "docs" / "explain.md").read_text("utf-8")
    (recipe,) = [code for code in re.findall(r"```python\n(.*?)```", page, re.S) if "shap" in code]
    table = table[["a", "c", "kind", "y"]][:60]
    monkeypatch.chdir(tmp_path)
    table.to_excel("data.xlsx", index=False)
    folder, names = trained(table), {}
    exec(recipe.replace("runs/RUN", folder.as_posix()), names)
    values = names["values"]
    totals = values.values.sum(axis=1) + values.base_values
    assert totals == pytest.approx(psorbf.load(folder).predict(table.loc[names["rows"].index]))
    assert (tmp_path / "shap.png").exists()
