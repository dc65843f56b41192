import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs

REPORT_KEYS = {
    "data": "file sha256 rows train_rows test_rows features targets classes notes",
    "scan": "spread score bounds",
    "search": "optimizer best score evaluations history stopped restarts",
    "network": "kind neurons center_rows",
    "metrics": "train cv test",
    "seconds": "load scan search fit total",
}


def test_init_then_optimize_fills_the_run_folder(psorbf):
    assert psorbf("init work").status == 0
    finished = psorbf("optimize --config work/config.yaml --json")
    report, folder = finished.report, finished.folder
    assert re.fullmatch(r"\d{4}-\d\d-\d\d_\d{6}_data_pso_seed0", folder.name)
    assert {path.name for path in folder.iterdir()} == {
        *("report.json", "config.yaml", "model.pkl", "predictions.csv", "scan.png"),
        *("convergence.png", "confusion_matrix.png", "predictions.png", "roc.png", "relevance.png"),
        *("results.xlsx", "rows.npz", "description.txt"),
    }
    assert json.loads((folder / "report.json").read_text("utf-8")) == report
    for section, keys in REPORT_KEYS.items():
        assert set(keys.split()) <= set(report[section])
    assert (report["format"], report["task"]) == (2, "classification")
    assert (report["data"]["rows"], report["data"]["classes"]) == (178, [1, 2, 3])
    assert report["metrics"]["test"]["accuracy"] > 0.94


def test_init_overwrites_nothing(psorbf):
    Path("data.xlsx").write_text("mine")
    assert "Kept data.xlsx" in psorbf("init").err
    assert Path("data.xlsx").read_text() == "mine"
    assert Path("config.yaml").exists()


def test_the_predictions_file_backs_the_report(optimize):
    finished = optimize("example:wine", "--network", "newrb", "--folds", "4")
    table = pd.read_csv(finished.folder / "predictions.csv")
    assert " ".join(table) == "row split fold cultivar predicted p_1 p_2 p_3 cv_predicted"
    assert (table.filter(like="p_").to_numpy().argmax(axis=1) + 1 == table["predicted"]).all()
    assert table["row"].tolist() == list(range(1, 179))
    for split, rows in table.groupby("split"):
        accuracy = (rows["cultivar"] == rows["predicted"]).mean()
        assert accuracy == pytest.approx(finished.report["metrics"][split]["accuracy"])
    train = table[table["split"] == "train"]
    held_out = (train["cultivar"] == train["cv_predicted"]).mean()
    assert held_out == pytest.approx(finished.report["metrics"]["cv"]["accuracy"])
    assert table["cv_predicted"].count() == len(train)
    assert set(train["fold"]) == {1, 2, 3, 4}
    assert set(finished.report["network"]["center_rows"]) <= set(train["row"])


def test_a_runs_config_repeats_it_from_another_folder(optimize, psorbf, monkeypatch):
    np.savetxt("my.csv", np.column_stack(blobs(gap=0.8)), delimiter=",")
    first = optimize("my.csv", "--seed", 5, "--optimizer", "qpso")
    monkeypatch.chdir("runs")
    again = psorbf("optimize --json --config", first.folder / "config.yaml")
    assert again.folder != first.folder
    for name in ("model.pkl", "predictions.csv", "config.yaml"):
        assert (again.folder / name).read_bytes() == (first.folder / name).read_bytes()


def test_several_targets_and_undefined_scores(optimize):
    x = np.random.default_rng(0).uniform(size=(60, 2))
    targets = {"row": x.sum(axis=1) + 1, "zeros": np.maximum(x[:, 1] - 0.5, 0)}
    pd.DataFrame({"a": x[:, 0], "b": x[:, 1]} | targets).to_csv("two.csv", index=False)
    finished = optimize("two.csv", "--target", "row", "--target", "-1", "--set", "test_size=0")
    metrics = finished.report["metrics"]
    assert metrics["test"] is None
    assert metrics["train"]["per_target"]["zeros"]["mape"] is None
    assert metrics["train"]["per_target"]["row"]["mape"] < 0.01
    table = pd.read_csv(finished.folder / "predictions.csv")
    assert list(table)[3:7] == ["row_input", "zeros", "predicted_row", "predicted_zeros"]
    np.testing.assert_allclose(
        table["error_row"], table["predicted_row"] - targets["row"], atol=1e-12
    )
    held_out = (table["cv_predicted_zeros"] - table["zeros"]).abs().mean()
    assert held_out == pytest.approx(metrics["cv"]["per_target"]["zeros"]["mae"])


def test_a_class_only_in_the_test_file_is_counted_as_wrong(optimize):
    x, y = blobs(gap=9)
    pd.DataFrame(x).add_prefix("x").assign(y=y)[y < 2].to_csv("train.csv", index=False)
    pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv("test.csv", index=False)
    report = optimize("train.csv", "--test", "test.csv").report
    assert (report["data"]["train_rows"], report["data"]["test_rows"]) == (60, 90)
    assert report["metrics"]["test"]["accuracy"] == pytest.approx(2 / 3)


def test_scan_prints_the_curve_and_bounds(psorbf):
    finished = psorbf("scan example:circles --network newrb --set scan.points=6")
    assert len(re.findall(r"\d+\.\d\d%", finished.out)) == 6
    assert "Suggested bounds: [" in finished.out
    folder = Path(finished.out.splitlines()[-1])
    files = {path.name for path in folder.iterdir()}
    assert files == {"config.yaml", "report.json", "results.xlsx", "scan.png"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("optimize", "No data given"),
        ("optimize missing.xlsx", "no file missing.xlsx"),
        ("optimize --config missing.yaml", "Cannot read the config"),
        ("optimize example:wine --target cultivr", "Did you mean 'cultivar'"),
        ("optimize example:wine --set swarmsize=3", "Did you mean 'swarm_size'"),
        ("optimize example:wine --set folds", "KEY=VALUE"),
        ("optimize example:wine --folds 500", "only 125 training rows"),
        ("optimize example:hermite --set class_weight=balanced", "the task is regression"),
        ("predict missing.pkl example:wine", "Cannot read the model"),
    ],
)
def test_a_fault_gives_status_2_and_leaves_no_run(psorbf, line, message):
    finished = psorbf(line)
    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err
    assert not list(Path().glob("runs/*"))


@pytest.mark.parametrize("optimizer", ["pso", "qpso", "mqpso-lqpso"])
def test_the_main_job_on_a_real_workbook(psorbf, optimize, shared, optimizer):
    workbook = shared / "files" / "cls357.xlsx"
    finished = optimize(workbook, "--network", "newrb", "--optimizer", optimizer)
    assert finished.report["metrics"]["test"]["accuracy"] > 0.85
    assert psorbf("predict --json", finished.folder, workbook).report["metrics"]["accuracy"] > 0.9


def test_the_help_shows_no_value_after_a_switch(psorbf):
    switches = re.findall(r"--(?:json|no-plots) +(\S+)", psorbf("optimize", "--help").out)
    assert switches == ["Draw", "Print"]
