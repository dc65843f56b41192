"""`psorbf forecast`, and the other commands on a series."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

QUICK = "--set swarm_size=4 --set iterations=2 --set scan.points=5 --jobs 1"


@pytest.fixture
def sales():
    month, rng = np.arange(96), np.random.default_rng(0)
    values = 50 + month / 2 + 9 * np.sin(2 * np.pi * month / 12) + rng.normal(size=96)
    table = pd.DataFrame(
        {"month": pd.period_range("2016-01", periods=96, freq="M"), "sales": values}
    )
    table.to_csv("sales.csv", index=False)
    return table


def test_a_run_goes_on_from_the_end_and_predict_repeats_it(psorbf, sales):
    run = psorbf(f"forecast sales.csv --horizon 4 --json {QUICK}")
    report, table = run.report, pd.read_csv(run.folder / "forecast.csv")
    assert list(table) == ["step", "month", "predicted", "lower", "upper"]
    assert table["month"].tolist() == [f"2024-0{month}-01" for month in (1, 2, 3, 4)]
    assert [report["data"][key] for key in ("split", "train_rows", "test_rows")] == ["time", 67, 29]
    assert [len(report["metrics"][key]["per_step"]) for key in ("test", "persistence")] == [4, 4]
    assert {"forecast.png", "steps.png", "errors.png"} <= {
        each.name for each in run.folder.iterdir()
    }
    assert not any("Could not" in note for note in report["data"]["notes"])
    assert "seasonality of 12 steps" in (run.folder / "description.txt").read_text("utf-8")

    sales[::-1].to_csv("history.csv", index=False)
    assert psorbf("predict", run.folder, "history.csv", "-o", "next.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("next.csv"), table)
    sales[-5:].to_csv("history.csv", index=False)
    refusal = psorbf("predict", run.folder, "history.csv")
    assert refusal.status == 2 and "needs at least 13" in " ".join(refusal.err.split())


def test_one_column_and_no_skill(psorbf):
    np.savetxt("walk.txt", np.random.default_rng(1).normal(size=200).cumsum())
    assert "psorbf forecast" in " ".join(psorbf("optimize walk.txt").err.split())
    run = psorbf(f"forecast walk.txt --no-plots {QUICK}")
    assert "no better than repeating the last value" in run.out


def test_each_group_is_forecast(psorbf, sales):
    parts = [sales.assign(shop="a"), sales.assign(shop="b", sales=sales["sales"] * 10)]
    pd.concat(parts).to_csv("shops.csv", index=False)
    run = psorbf(f"forecast shops.csv --set group=shop --json --no-plots {QUICK}")
    table = pd.read_csv(run.folder / "forecast.csv")
    assert table["shop"].tolist() == ["a", "b"]
    assert table["predicted"][1] == pytest.approx(10 * table["predicted"][0], rel=0.01)
    again = psorbf("predict --json", Path(run.report["groups"]["b"]["run_dir"]), "shops.csv").report
    assert again["next"]["predicted"] == pytest.approx([table["predicted"][1]])
    assert psorbf("predict", run.folder, "shops.csv", "-o", "both.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("both.csv"), table)


@pytest.mark.usefixtures("sales")
def test_inspect_scan_and_compare_take_a_horizon(psorbf):
    assert psorbf("inspect sales.csv --horizon 2 --json").report["data"]["test_rows"] == 29
    assert psorbf(f"scan sales.csv --horizon 2 --json --no-plots {QUICK}").report["scan"]["score"]
    line = f"compare sales.csv --horizon 2 --vary lags=2,12 --seeds 2 --json --no-plots {QUICK}"
    runs = pd.read_csv(psorbf(line).folder / "runs.csv")
    rmse = runs.groupby("lags")["rmse"]
    assert rmse.mean()[12] < rmse.mean()[2]
