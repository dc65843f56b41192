import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawing import drawn, read_sheets
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import psorbf as library
from psorbf.errors import UserError
from psorbf.output.figures.classes import confusions
from psorbf.output.report import read_report
from psorbf.rivals import learning, registry
from psorbf.study.analysis.grouping import group_runs
from psorbf.study.records import find_runs
from psorbf.study.reporting.models import model_charts
from psorbf.study.reporting.summary import study_report
from psorbf.study.reporting.tables import text_tables


def predictions(run_dir):
    return pd.read_csv(Path(run_dir, "predictions.csv"))


@pytest.mark.parametrize("data", ["classes", "values"])
def test_every_rival_is_scored_on_our_rows_and_folds(compare, data):
    study = compare(f"{data}.csv --network evolved --against all --seeds 4 --folds 2")
    assert study.column("model") == ["evolved", *list(registry.RIVALS)[:10]]
    ours = predictions(study.column("run_dir")[0])
    for each in study.report["runs"]:
        theirs = predictions(each["run_dir"])
        assert theirs[["row", "split", "fold", "y"]].equals(ours[["row", "split", "fold", "y"]])
        true, predicted = theirs[theirs.split == "test"][["y", "predicted"]].to_numpy().T
        score = (
            np.mean(true == predicted)
            if data == "classes"
            else np.std([*(true - predicted), *(predicted - true)])
        )
        assert each["score"] == pytest.approx(score)
    assert {test["a"] for test in study.report["comparisons"]} == {"evolved"}
    labels = [row["label"] for row in study.table("summary.csv")]
    assert labels[:4] == ["PSO-RBF (evolved)", "RBF (untuned)", "PSO-RBF (newrb)", "Linear"]
    assert "random search" in study.err


def test_no_rival_learns_from_the_test_rows(compare, folder):
    table = pd.read_csv("values.csv")
    table[:40].to_csv("train.csv", index=False)
    outcomes = []
    for shift in (0, 50):
        test = table[40:].copy()
        test.iloc[1:] += shift
        test.to_csv("test.csv", index=False)
        study = compare("train.csv --test test.csv --against svm,elm --seeds 0 --set pca=2")
        firsts = [predictions(each).predicted[40] for each in study.column("run_dir")]
        outcomes.append((study.column("tuned"), firsts))
    assert outcomes[0][0] == outcomes[1][0]
    assert outcomes[0][1] == pytest.approx(outcomes[1][1])


def test_without_test_rows_a_rival_is_scored_on_all_rows_by_full_models(compare, monkeypatch):
    monkeypatch.setattr(learning, "SEARCH_ROWS", 20)
    monkeypatch.setattr("psorbf.rivals.linear.PENALTIES", [1e-9, 1e-10])
    study = compare("values.csv --against linear --seeds 0 --set test_size=0 --folds 4")
    saved, x = predictions(study.column("run_dir")[1]), pd.read_csv("values.csv")[["a", "b"]]
    plain = cross_val_predict(LinearRegression(), x, saved.y, cv=PredefinedSplit(saved.fold))
    np.testing.assert_allclose(saved.cv_predicted, plain, atol=1e-5)


def test_a_rival_learns_all_of_a_long_series(compare):
    np.savetxt(
        "long.csv", np.random.default_rng(0).normal(size=1400).cumsum(), header="y", comments=""
    )
    study = compare(
        "long.csv --horizon 1 --network adaptive --set max_evaluations=4 --against linear --seeds 0"
    )
    assert 900 < study.report["datasets"][0]["rivals"]["linear"]["rows"] < 980


def test_names_leave_out_a_step_that_is_off(invented, tmp_path):
    runs = invented([0.7], pca=None) + invented([0.8], pca=2)
    rows = study_report(group_runs(runs), "", tmp_path, [], {})["summary"]
    assert [row["label"] for row in rows] == ["PSO-RBF (newrb)", "PSO-RBF (newrb, pca=2)"]


def test_confusion_matrices_stand_side_by_side(folder):
    scores = {"per_class": dict.fromkeys("abcd"), "confusion_matrix": np.eye(4, dtype=int)}
    charts = {"matrices": lambda: confusions("Model", [(name, scores) for name in "ABCD"])}
    first, second, *_ = drawn(charts, folder, dpi=40).figures["matrices"].axes
    assert first.get_position().x1 < second.get_position().x0


def test_rivals_forecast_the_rows_that_we_do(compare):
    series = np.sin(np.arange(80) / 2) + np.random.default_rng(0).normal(0, 0.05, 80)
    np.savetxt("series.csv", series, header="y", comments="")
    study = compare(
        "series.csv --vary horizon=1,4 --set lags=6 --against rbf,linear,persistence --seeds 0"
    )
    assert study.column("data") == [f"series (horizon {h})" for h in (1, 4) for _ in range(4)]
    ours, rbf, linear, persistence = study.report["runs"][4:]
    errors = [series[-24:] - series[-24 - step : -step] for step in range(1, 5)]
    assert persistence["score"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert max(linear["mase"], rbf["mase"]) < persistence["mase"] / 3
    assert predictions(linear["run_dir"]).row.equals(predictions(ours["run_dir"]).row)
    assert "Could not" not in study.err


@pytest.mark.parametrize("split", ["time", "group"])
def test_rivals_respect_time_and_groups(compare, split):
    table = pd.read_csv("values.csv").assign(unit=np.arange(60) // (3 if split == "group" else 1))
    table.to_csv("units.csv", index=False)
    study = compare(f"units.csv --target y --set {split}=unit --against grnn --seeds 0-1")
    ours, _, theirs, _ = (predictions(each) for each in study.column("run_dir"))
    assert ours[["split", "fold"]].equals(theirs[["split", "fold"]])
    assert theirs.groupby(table.unit).split.nunique().max() == 1
    assert ("over seeds" in study.report["comparisons"][0]["test"]) == (split == "time")


def test_a_rival_varies_only_with_what_bears_on_it(compare, psorbf):
    study = compare(
        "values.csv --against linear --seeds 0 --vary optimizer=ga,random --vary pca=1,2"
    )
    assert [row["label"] for row in study.report["summary"]] == [
        *(f"{name}-RBF (newrb, pca={n})" for name in ("GA", "Random") for n in (1, 2)),
        "Linear (pca=1)",
        "Linear (pca=2)",
    ]
    shutil.rmtree(study.column("run_dir")[-1])
    resumed = psorbf("compare --json --resume", study.folder)
    again = psorbf("summarize --no-plots --json", study.folder)
    assert resumed.column("score") == again.column("score") == study.column("score")


@pytest.mark.parametrize(
    ("lead", "rows", "verdict"),
    [(0.1, {}, "better"), (-0.1, {}, "worse"), (0.1, {"came_to": "time"}, "ahead on these rows")],
)
def test_a_loss_is_as_plain_as_a_win(invented, tmp_path, lead, rows, verdict):
    ours = np.linspace(0.7, 0.8, 10)
    theirs = invented(ours + lead + np.resize([0.01, -0.01, 0], 10), **rows)
    theirs = [each.model_copy(update={"model": "svm", "search": None}) for each in theirs]
    report = study_report(group_runs(theirs + invented(ours, **rows)), "", tmp_path, [], {})
    assert [row["verdict"] for row in report["summary"]] == [None, verdict]
    assert (report["summary"][1]["p_holm"] is None) == bool(rows)
    assert ("Holm p" in next(text_tables(report)).header) != bool(rows)
    assert any("ahead of your model" in note for note in report["notes"]) == (lead > 0)


def test_a_rival_that_fails_or_is_too_slow_costs_nothing_else(compare, monkeypatch):
    monkeypatch.setitem(registry.RIVALS, "svm", registry.RIVALS["svm"]._replace(most_rows=10))
    slow = compare("classes.csv --against svm,pls --seeds 0-1")
    assert (slow.status, slow.column("model")) == (0, ["newrb", "newrb", "pls", "pls"])
    assert slow.err.count("svm is left out. It is too slow") == 1

    monkeypatch.setattr(learning, "grid_search", lambda *_: 1 / 0)
    broken = compare("classes.csv --against pls --seeds 0")
    assert (broken.status, broken.column("model")) == (1, ["newrb"])


@pytest.mark.parametrize(
    ("names", "complaint"),
    [("svn", "Did you mean 'svm'.*forest, boosting"), ("svm,persistence", "only for forecasts")],
)
def test_a_wrong_rival_is_refused_before_any_run(compare, performed, names, complaint):
    with pytest.raises(UserError, match=complaint):
        compare(f"values.csv --against {names}")
    assert performed == []


@pytest.mark.parametrize(
    ("flags", "stems"),
    [
        ("classes.csv --set test_size=0", {"predictions", "roc", "confusion_matrix"}),
        (
            "values.csv --target a --target y",
            {"predictions_y1", "errors_y1", "predictions_y2", "errors_y2"},
        ),
    ],
)
def test_the_figures_fit_and_their_sheets_have_the_predictions(compare, folder, flags, stems):
    study = compare(f"{flags} --against pls --seeds 0")
    charts = dict(model_charts(group_runs(find_runs([study.folder])[0])))
    assert set(drawn(charts, folder, width_cm=8, dpi=40).figures) == stems | {"metrics"}
    sheets = read_sheets(study.folder / "results.xlsx")
    saved = predictions(study.column("run_dir")[1])
    if "errors_y2" in stems:
        np.testing.assert_allclose(sheets["errors_y2"]["PLS"], saved[saved.split == "test"].error_y)
    else:
        in_order = saved.sort_values("y", kind="stable").cv_predicted
        assert sheets["predictions"]["PLS"] == in_order.astype(str).tolist()
    assert sheets["models"]["Model"] == ["PSO-RBF (newrb)", "PLS"]


def test_a_study_is_redrawn_in_chinese_after_a_move(compare, psorbf, folder):
    compare("values.csv --against linear --seeds 0-1").folder.rename(folder / "moved")
    (folder / "values.csv").unlink()
    psorbf("plot moved --out again --set plots.language=zh --set plots.dpi=30")
    assert "线性模型" in (folder / "again/summary.tex").read_text("utf-8")
    assert (folder / "again/errors.png").is_file()


def test_python_gets_the_same_tables(compare, performed):
    command = compare("values.csv --against grnn --seeds 0-1")
    options = {"seeds": range(2), "config": "quick.yaml", "plots": {"enabled": False}}
    study = library.compare(pd.read_csv("values.csv"), "grnn", **options)
    assert study.runs.score.tolist() == command.column("score")
    assert list(study.summary) == list(command.table("summary.csv")[0])
    assert (study.folder / "summary.tex").is_file()


def test_a_script_needs_no_main_guard(folder):
    (folder / "script.py").write_text(
        "import psorbf\n"
        "quick = {'seeds': [0], 'config': 'quick.yaml', 'plots': {'enabled': False}}\n"
        "study = psorbf.compare('values.csv', **quick)\n"
        "print(len(study.runs))"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True).strip() == "1"


def test_a_narrow_terminal_breaks_no_number(psorbf, performed, monkeypatch):
    line = "compare values.csv -c quick.yaml --against pls --seeds 0-1 --no-plots"
    numbers = re.findall(r"\S+ ±\d\S+", psorbf(line).out)
    monkeypatch.setattr("psorbf.cli.terminal.UNWRAPPED", 60)
    assert sorted(re.findall(r"\S+ ±\d\S+", psorbf(line).out)) == sorted(numbers)
    assert len(numbers) == 10


@pytest.mark.parametrize("index", [None, pd.period_range("2020-01", periods=40, freq="M")])
def test_a_frame_without_names_keeps_its_rows_and_its_periods(tmp_path, index):
    x = np.random.default_rng(0).integers(0, 99, (40, 3))
    frame = pd.DataFrame(np.c_[x, x.sum(axis=1)], index=index)
    quick = {"network": "newrb", "spread": 1, "jobs": 1, "plots": {"enabled": False}}
    study = library.compare(frame, seeds=[0], out=tmp_path, **quick)
    data = read_report(Path(study.runs["run_dir"][0]))["data"]
    assert (data["rows"], data["targets"]) == (40, ["column_4"])
    assert ("2023-04-01" in Path(data["file"]).read_text("utf-8")) == (index is not None)
