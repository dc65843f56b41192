from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generated_tables import WITHOUT_SKILL

from psorbf import load


def saved(table, name="data.csv"):
    table.to_csv(name, index=False)
    return name


def plane(rows=100, seed=0):
    rng = np.random.default_rng(seed)
    x, noise = rng.uniform(0, 10, (rows, 2)).round(3), rng.normal(0, 0.1, rows)
    return pd.DataFrame(x, columns=["a", "b"]).assign(y=np.sin(x[:, 0]) + x[:, 1] + noise)


def dated(table):
    return pd.concat(
        [pd.Series(pd.date_range("2020-01-01", periods=len(table)), name="date"), table], axis=1
    )


@pytest.mark.parametrize("make", WITHOUT_SKILL, ids=lambda make: make.__name__)
def test_no_skill_is_shown_where_there_is_none(optimize, make):
    reports = [optimize(saved(make(np.random.default_rng(seed)))).report for seed in range(5)]
    assert {report["data"]["split"] for report in reports} == {WITHOUT_SKILL[make]}
    name, limit = ("r2", 0.3) if reports[0]["task"] == "regression" else ("accuracy", 0.68)
    for split in ("cv", "test"):
        assert np.median([report["metrics"][split][name] for report in reports]) < limit


@pytest.mark.parametrize("network", ["adaptive", "newrb", "newrbe", "evolved"])
def test_later_rows_change_no_score_but_reach_the_model(optimize, network):
    table = dated(plane())
    moved = table.assign(y=table.y + 5 * (table.index >= 70))
    before, after = (
        optimize(saved(each), "--network", network, "--set", "finalists=2")
        for each in (table, moved)
    )
    assert before.report["metrics"]["cv"] == after.report["metrics"]["cv"]
    written = [pd.read_csv(run.folder / "predictions.csv") for run in (before, after)]
    assert written[0].predicted.equals(written[1].predicted)
    assert (written[0].split == "test").tolist() == [False] * 70 + [True] * 30
    assert (load(after.folder).predict(table) - load(before.folder).predict(table))[
        70:
    ].mean() > 0.5
    assert after.report["network"]["refitted"]["neurons"] == load(after.folder).network.neurons


def test_a_category_of_the_later_rows_alone_reaches_the_model(optimize):
    table, is_new = dated(plane()), np.arange(100) >= 85
    table.insert(1, "line", np.where(is_new, "new", "old"))
    model = load(optimize(saved(table.assign(y=table.y + 20 * is_new))).folder)
    assert np.mean(model.predict(table.assign(line="new")) - table.y) > 10


def test_a_test_file_is_never_trained_on_and_the_folds_stay_in_time(optimize):
    table = dated(plane())
    report = optimize(saved(table[:70]), "--test", saved(table[70:], "test.csv")).report
    assert (report["data"]["split"], report["data"]["cv_split"]) == ("file", "time")
    assert report["network"]["refitted"] is None
    assert report["metrics"]["cv"]["rows"] == 42


def test_the_summary_explains_a_time_split(psorbf):
    table = dated(plane()).assign(y=np.random.default_rng(1).normal(size=100))
    done = psorbf("optimize --no-plots --set spread=1", saved(table))
    assert "Split in time order, by 'date'" in done.err
    assert "fitted again on all 100 rows" in done.out
    assert "psorbf forecast" in done.out


def test_a_class_of_the_later_rows_alone_is_reported(optimize):
    table = dated(plane()).assign(y=["p", "q"] * 45 + ["new"] * 10)
    report = optimize(saved(table)).report
    assert "Only the later rows have the class 'new'" in " ".join(report["data"]["notes"])
    assert report["metrics"]["test"]["per_class"]["new"]["support"] == 10


def test_test_rows_that_repeat_training_rows_are_counted(optimize):
    fresh = plane(20, seed=1)
    mixed = optimize(saved(plane()), "--test", saved(pd.concat([plane()[:30], fresh]), "t.csv"))
    alone = optimize("data.csv", "--test", saved(fresh, "t.csv")).report["metrics"]["test"]
    scores = mixed.report["metrics"]["test"]
    assert (scores["rows"], scores["repeated_rows"], alone["repeated_rows"]) == (50, 30, 0)
    assert scores["new_rows"]["rmse"] == pytest.approx(alone["rmse"])


def test_predict_names_the_inputs_far_outside_the_training_range(optimize, psorbf):
    model = optimize(saved(plane())).folder
    new = pd.DataFrame({"a": [5, 11, 500, -20, None], "b": [5, 5, 5, 900, 5]})
    done = psorbf("predict --output out.csv", model, saved(new, "new.csv"))
    assert pd.read_csv("out.csv").outside.fillna("").tolist() == ["", "", "a", "a, b", ""]
    assert "2 of 5 rows" in done.err


def test_inspect_shows_roles_and_the_split_and_writes_nothing(psorbf):
    table = dated(plane()).assign(y=["p", "q"] * 50)
    table.loc[3, "b"] = None
    data = psorbf("inspect --json", saved(table)).report["data"]
    roles = [(each["name"], each["role"], each["missing"]) for each in data["columns"]]
    assert roles == [
        ("date", "time", 0),
        ("a", "feature", 0),
        ("b", "feature", 1),
        ("y", "target", 0),
    ]
    assert (data["split"], data["test_rows"], data["class_rows"]) == (
        "time",
        30,
        {"p": 50, "q": 50},
    )
    assert "rows 2 to 101" in psorbf("inspect data.csv").out
    assert list(Path().iterdir()) == [Path("data.csv")]
