import json
import random
import sys
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import psorbf
from psorbf.cli.main import run_program

PARTS = ["水泥", "fly ash", "sand"]


def strength(t):
    bonus = np.where(t["kind"] == "B", 3, 0)
    return 0.4 * t["水泥"] + 0.1 * t["fly ash"] - 0.01 * (t["heat"] - 55) ** 2 + bonus


@pytest.fixture(scope="module")
def mixes():
    """Whole parts of 100, a temperature, a time that goes along with it, and a category."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.multinomial(100, rng.dirichlet([2, 2, 2], 150)), columns=PARTS)
    table["heat"] = rng.uniform(20, 80, 150)
    table["time"] = table["heat"] / 10 + rng.normal(0, 0.2, 150)
    table["kind"] = rng.choice(["A", "B", "C"], 150)
    table["strength"] = strength(table) + rng.normal(0, 0.2, 150)
    table["cost"] = table["水泥"] ** 2 / 100 + table["heat"] / 10 + rng.normal(0, 0.2, 150)
    return table


@pytest.fixture(scope="module")
def run(trained, mixes):
    return trained(mixes, target="strength", drop=["cost"])


@pytest.fixture(scope="module")
def both(trained, mixes):
    return trained(mixes, target=["strength", "cost"])


def inputs(found):
    return pd.DataFrame([each.inputs for each in found.designs])


def test_designs_are_distinct_and_look_like_the_data(run, mixes):
    found = psorbf.design(run, maximize=True, where="水泥 + 2*fly ash <= 90 and 水泥 < 61")
    table, model = inputs(found), psorbf.load(run)
    assert len(table) == 5
    assert (table[PARTS].sum(axis=1) == 100).all()
    assert all(kind == np.int64 for kind in table[PARTS].dtypes)
    assert (table["水泥"] + 2 * table["fly ash"]).max() <= 90
    assert (table["time"] - table["heat"] / 10).abs().max() < 0.7
    assert all((a != b).any() for a, b in combinations(table.to_numpy(), 2))

    best = strength({"水泥": 60, "fly ash": 15, "heat": 55, "kind": "B"})
    assert 0 <= best - strength(table)[0] < 0.01 * np.ptp(mixes["strength"])
    predicted = [each.predicted["strength"] for each in found.designs]
    assert predicted == sorted(predicted, reverse=True) == pytest.approx(model.predict(table))
    assert [each.upper["strength"] for each in found.designs] == pytest.approx(
        model.predict_interval(table)[1]
    )
    nearest = found.designs[0].nearest
    assert nearest.inputs == pytest.approx(mixes.iloc[nearest.row - 1, :6].to_dict())
    assert found.best_measured.row == mixes["strength"].argmax() + 1
    allowed = mixes.query("水泥 + 2*`fly ash` <= 90 and 水泥 < 61")
    assert found.best_measured_within.row == allowed["strength"].idxmax() + 1


def test_an_aim_is_met_under_fixed_values_and_a_curved_equation(run):
    fix = {"kind": "c", "SAND": 30}
    found = psorbf.design(run, aim=15, fix=fix, where="heat * time = 250", count=2)
    table = inputs(found)
    assert set(zip(table["kind"], table["sand"], strict=True)) == {("C", 30)}
    assert (table["heat"] * table["time"]).to_numpy() == pytest.approx(250)
    assert found.designs[0].predicted["strength"] == pytest.approx(15, abs=0.1)


def test_a_hole_in_the_data_gets_no_design(trained):
    rng = np.random.default_rng(0)
    angle, radius = rng.uniform(0, 2 * np.pi, 150), rng.uniform(0.8, 1, 150)
    ring = pd.DataFrame({"a": radius * np.cos(angle), "b": radius * np.sin(angle), "y": radius})
    folder = trained(ring)
    assert np.linalg.norm(inputs(psorbf.design(folder, minimize="y")), axis=1).min() > 0.25
    with pytest.raises(psorbf.UserError, match="far from every measured row"):
        psorbf.design(folder, minimize="y", where="a^2 + b^2 < 0.01")


def test_a_total_is_kept_despite_rounding_and_a_mistyped_row(trained):
    shares = np.random.default_rng(0).dirichlet([2, 2, 2], 80).round(3)
    shares[5, 0] += 0.3
    table = pd.DataFrame(shares, columns=list("abc")).assign(y=shares @ [3, 2, 1])
    found = psorbf.design(trained(table), maximize=True, count=2)
    assert inputs(found).sum(axis=1).to_numpy() == pytest.approx(1, abs=0.001)


def test_a_column_that_is_a_ratio_stays_one(trained):
    water, cement = np.random.default_rng(0).uniform([150, 200], [220, 500], (60, 2)).T
    table = pd.DataFrame({"w": water, "c": cement, "w/c": water / cement, "y": cement - water})
    found = inputs(psorbf.design(trained(table), maximize=True, where="w/c >= 0.5", count=2))
    assert found["w/c"].tolist() == pytest.approx((found["w"] / found["c"]).tolist())
    assert found["c"][0] == pytest.approx(440, rel=0.05)


def test_levels_that_happen_to_be_whole_can_be_freed(trained):
    table = pd.DataFrame(product([5, 6, 7], [40, 50, 60, 70, 80]), columns=["pH", "heat"])
    y = -((table["pH"] - 5.6) ** 2) - ((table["heat"] - 60) / 20) ** 2
    folder = trained(table.assign(y=y), test_size=0, task="regression", network="newrbe")
    whole = psorbf.design(folder, maximize=True, count=1)
    assert whole.designs[0].inputs["pH"] == 6
    assert "as measured: 'pH'. For values between" in whole.notes[-1]
    freed = psorbf.design(folder, maximize=True, continuous="pH", count=1)
    assert freed.designs[0].inputs["pH"] == pytest.approx(5.6, abs=0.15)


def test_under_log_scaling_designs_differ_in_what_matters_and_by_ratios(trained):
    logs = np.random.default_rng(0).uniform(-3, 3, (100, 3))
    y = -((logs[:, 0] + 1.5) ** 2) - (logs[:, 1] + 1) ** 2
    table = pd.DataFrame(10**logs, columns=["a", "b", "idle"]).assign(y=y)
    found = psorbf.design(trained(table, scaling="log"), maximize=True, count=3)
    places = np.log10(inputs(found).to_numpy()) / logs.std(axis=0)
    assert places[0, :2] * logs.std(axis=0)[:2] == pytest.approx([-1.5, -1], abs=0.2)
    assert min(np.linalg.norm((a - b)[:2]) for a, b in combinations(places, 2)) > 0.59
    nearest = np.linalg.norm(logs / logs.std(axis=0) - places[0], axis=1).min()
    assert found.designs[0].distance == pytest.approx(nearest)


@pytest.mark.parametrize("style", ["%Y-%m-%d", "%Y%m%d"])
def test_dates_and_times_are_read_and_written_as_such(trained, dated, style):
    table = dated.assign(day=dated["day"].dt.strftime(style))
    folder = trained(table, features=["day", "curing"], split="random")
    last = pd.Timestamp("2024-02-20").strftime(style)
    found = psorbf.design(folder, maximize=True, where=f"curing <= 2:30 and day <= {last}")
    assert (str(found.designs[0].inputs["day"]), found.designs[0].inputs["curing"]) == (
        last,
        "2:30:00",
    )
    assert set(inputs(found)["day"].astype(str)) <= set(table["day"])
    predicted = [each.predicted["y"] for each in found.designs]
    assert psorbf.load(folder).predict(inputs(found)) == pytest.approx(predicted, abs=0.001)
    fixed = psorbf.design(folder, maximize=True, fix={"curing": "1:15"}, count=1)
    assert fixed.designs[0].inputs["curing"] == "1:15:00"


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        ({"aim": 500}, "cannot reach strength = 500 .* nearest that it comes is strength = [34]"),
        ({"maximize": True, "where": "heat > 90"}, "Nothing satisfies 'heat > 90',"),
        ({"maximize": True, "where": ["heat > 60", "heat < 50"]}, "'heat < 50' at once"),
        ({"maximize": True, "where": "水泥 + sand > 110"}, "such as a total"),
        ({"maximize": True, "where": "strength > 500"}, "is predicted to satisfy"),
        ({"maximize": True, "fix": {"heat": 200}}, "was measured from 2"),
        ({"maximize": True, "fix": {"heta": 30}}, "Did you mean 'heat'"),
        ({"maximize": True, "fix": {"heat": "warm"}}, "should be a number"),
        ({"maximize": True, "continuous": ["kind"]}, "Categories cannot be continuous"),
        ({"maximize": "yield"}, "no target named 'yield'"),
        ({"maximize": True, "minimize": True}, "two goals"),
        ({}, "Say what to search for"),
    ],
)
def test_a_wish_that_cannot_be_met_is_explained(run, wish, message):
    with pytest.raises(psorbf.UserError, match=message):
        psorbf.design(run, **wish, count=1)


def test_one_target_is_maximised_under_a_limit_on_another(both):
    (found,) = psorbf.design(both, maximize="strength", where="cost <= 20", count=1).designs
    assert 19 < found.predicted["cost"] <= 20


def test_several_targets_give_a_front_and_its_figure(both, capsys):
    line = ["design", str(both), "--maximize", "strength", "--minimize", "--json"]
    assert run_program(line) == 0
    report = json.loads(capsys.readouterr().out)
    front = pd.DataFrame([each["predicted"] for each in report["designs"]]).sort_values("cost")
    assert len(front) == 30
    assert front["strength"].is_monotonic_increasing
    assert np.ptp(front["strength"]) > 25
    assert all(sum(each["inputs"][part] for part in PARTS) == 100 for each in report["designs"])
    assert "pass its best measured value" in report["notes"][0]
    assert len(list(both.glob("*design*/pareto.png"))) == 1


def test_a_front_leaves_the_callers_random_numbers_alone(both):
    before = random.getstate()
    psorbf.design(both, maximize="strength", minimize="cost", count=2)
    assert random.getstate() == before


def test_a_front_without_pymoo_names_the_extra(both, monkeypatch):
    monkeypatch.delitem(sys.modules, "psorbf.analysis.design.pareto", raising=False)
    monkeypatch.setitem(sys.modules, "pymoo.algorithms.moo.nsga2", None)
    with pytest.raises(psorbf.UserError, match=r"\[pareto\]"):
        psorbf.design(both, maximize=True)


def test_the_probability_of_a_class(trained, mixes):
    labelled = mixes.iloc[:, :6].assign(grade=np.where(mixes["strength"] > 18, "good", "poor"))
    folder = trained(labelled)
    found = psorbf.design(folder, maximize="good", count=1)
    assert found.designs[0].predicted["grade"] == found.best_measured.measured["grade"] == "good"
    assert strength(inputs(found))[0] > 22
    with pytest.raises(psorbf.UserError, match="'p_good', 'p_poor'"):
        psorbf.design(folder, maximize=True)


def test_the_command_overwrites_nothing_and_its_sheet_has_the_designs(run, tmp_path, capsys):
    line = ["design", str(run), "--count", "2", "--out", str(tmp_path), "--fix", "kind=A"]
    assert run_program([*line, "--minimize"]) == 0
    assert "lower 90%" in capsys.readouterr().out
    stored = json.loads((tmp_path / "design.json").read_bytes())["designs"][1]
    sheet = pd.read_excel(tmp_path / "results.xlsx", engine="openpyxl").iloc[1]
    assert sheet[list(stored["inputs"])].to_dict() == pytest.approx(stored["inputs"])
    assert sheet["strength: lower bound"] == pytest.approx(stored["lower"]["strength"])
    before = (tmp_path / "design.json").read_bytes()
    assert run_program([*line, "--maximize"]) == 0
    assert (tmp_path / "design.json").read_bytes() == before
