import json
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from psorbf.errors import UserError
from psorbf.study.execution import task


def test_a_plain_study_equals_the_shell_loop(psorbf):
    study = psorbf("compare values.csv -c quick.yaml --seeds 1,5,9 --jobs 2 --no-plots --json")
    loop = [
        psorbf("optimize values.csv -c quick.yaml --no-plots --json --seed", seed).report
        for seed in (1, 5, 9)
    ]
    scores = [report["metrics"]["test"]["rmse"] for report in loop]
    assert [float(row["score"]) for row in study.table("runs.csv")] == scores
    (row,) = study.table("summary.csv")
    stated = [float(row[f"score_{name}"]) for name in ("mean", "std", "median", "best", "worst")]
    assert stated == pytest.approx(
        [np.mean(scores), np.std(scores, ddof=1), *np.sort(scores)[[1, 0, 2]]]
    )
    header, values = openpyxl.load_workbook(study.folder / "summary.xlsx").active.values
    assert values[header.index("score_best")] == min(scores)


def test_optimisers_share_splits_and_budgets_and_each_run_repeats(compare, psorbf):
    study = compare(
        "classes.csv --seeds 3 --vary optimizer=pso,qpso,mqpso-lqpso --set max_evaluations=null"
    )
    assert study.column("evaluations") == [4 * 31] * 3
    columns = ["data", "optimizer", "seed", "score", "evaluations", "seconds", "run_dir"]
    assert list(study.table("runs.csv")[0])[:7] == columns
    splits = set()
    for run in map(Path, study.column("run_dir")):
        lines = (run / "predictions.csv").read_text("utf-8").splitlines()
        splits.add(tuple(tuple(line.split(",")[:4]) for line in lines))
        assert not list(run.glob("*.png"))
        report = json.loads((run / "report.json").read_bytes())
        again = psorbf("optimize --json --config", run / "config.yaml").report
        assert (again["search"], again["metrics"]) == (report["search"], report["metrics"])
    assert len(splits) == 1


def test_unequal_budgets_are_kept_and_pointed_out(compare):
    study = compare(
        "classes.csv --seeds 0 --vary optimizer=pso,mqpso-lqpso "
        "--set max_evaluations=null --set iterations=1"
    )
    assert study.column("evaluations") == [8, 38]
    assert "different numbers of evaluations" in study.err


def test_mixed_tasks_under_one_file_name(psorbf, performed, folder):
    for name in ("classes", "values"):
        (folder / name).mkdir()
        shutil.copy(f"{name}.csv", f"{name}/data.csv")
    study = psorbf(
        "compare classes/data.csv values/data.csv -c quick.yaml --seeds 0-1 --vary spread=1,null "
        "--set plots.dpi=40 --json"
    )
    assert [(r["data"], r["spread"], r["metric"]) for r in study.table("summary.csv")] == [
        ("data (classes)", "1", "accuracy"),
        ("data (classes)", "null", "accuracy"),
        ("data (values)", "1", "rmse"),
        ("data (values)", "null", "rmse"),
    ]
    assert study.column("evaluations") == [0, 0, 24, 24] * 2
    assert all(test["data"] for test in study.report["comparisons"])
    assert sum(float(row["mean_rank"]) for row in study.table("ranks.csv")) == 3
    assert {path.name for path in study.folder.glob("*.png")} == {"convergence.png", "scores.png"}


def test_two_targets_are_two_datasets(compare):
    study = compare("values.csv --seeds 0 --vary target=a,y --metric r2")
    assert study.column("data") == ["values (a)", "values (y)"]
    assert study.column("metric") == ["r2", "r2"]
    assert study.report["comparisons"] == []


def test_without_test_rows_the_score_is_cross_validated(compare):
    study = compare("values.csv --seeds 0-1 --set test_size=0 --vary bounds=[0.1,1],[1,5]")
    report = json.loads(Path(study.column("run_dir")[0], "report.json").read_bytes())
    assert study.column("score")[0] == report["metrics"]["cv"]["rmse"]
    assert study.table("runs.csv")[0]["bounds"] == "[0.1, 1]"
    assert study.report["comparisons"][0]["test"] == "Wilcoxon over seeds"


@pytest.mark.parametrize("flags", ["--network evolved", "--set scan.points=0"])
def test_a_study_with_no_score_ends_at_once(compare, performed, flags):
    with pytest.raises(UserError, match="nothing to compare"):
        compare(f"values.csv --set test_size=0 {flags}")
    assert len(performed) == 1


def test_settings_without_effect_are_named_once(compare):
    told = compare("values.csv --seeds 0-1 --set seed=5 --set evolved.max_neurons=3").err
    for words in ("`seed` has no effect", "evolved", "60 rows"):
        assert told.count(words) == 1


def test_the_terminal_shows_the_table_and_runs_can_have_figures(psorbf, performed, folder):
    shown = psorbf("compare classes.csv -c quick.yaml --seeds 0 --run-plots --set plots.dpi=30").out
    (path,) = folder.glob("runs/*/runs/*/report.json")
    accuracy = f"{json.loads(path.read_bytes())['metrics']['test']['accuracy']:.2%}"
    assert f"PSO-RBF (newrb) 1 {accuracy} - {accuracy}" in " ".join(shown.split())
    assert path.with_name("confusion_matrix.png").is_file()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "No data given"),
        ("classes.csv absent.csv", "no file .*absent.csv"),
        ("classes.csv --vary optimizer=pso,bees", "not 'bees'"),
        ("classes.csv --vary newrb.gaol=0,1", "Did you mean 'newrb.goal'"),
        ("classes.csv --vary target=y,z", "'z'"),
        ("classes.csv --metric f1", "macro_f1"),
        ("classes.csv --metric kappa --metric auc", "kappa and auc"),
        ("classes.csv --set task=regression --metric mape", "has zeros"),
        ("--resume .", "no readable study.json"),
    ],
)
def test_faults_are_found_before_any_run(compare, performed, folder, line, complaint):
    with pytest.raises(UserError, match=complaint):
        compare(line)
    assert performed == []
    assert not (folder / "runs").exists()


@pytest.mark.parametrize(("folds", "finished"), [("500,3", 2), ("500", 0)])
def test_a_run_that_the_data_cannot_support_stops_nothing(compare, capsys, folds, finished):
    with pytest.raises(UserError, match=f"2 of {2 + finished} run"):
        compare(f"classes.csv --seeds 0-1 --vary folds={folds}")
    out, err = capsys.readouterr()
    assert len(json.loads(out)["runs"]) == finished
    assert err.count("folds is 500") == 1


def test_a_bug_gives_status_1_and_resuming_tries_only_that_run(compare, psorbf, performed):
    def fails_for_seed_1(data, test, settings, run=task.run_experiment):
        return 1 / 0 if settings.seed == 1 else run(data, test, settings)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(task, "run_experiment", fails_for_seed_1)
        study = compare("classes.csv --seeds 0-2")
    assert (study.status, study.column("seed")) == (1, [0, 2])
    assert "ZeroDivisionError" in study.report["failures"][0]["traceback"]

    performed.clear()
    resumed = psorbf("compare --json --resume", study.folder)
    assert (resumed.status, resumed.column("seed")) == (0, [0, 1, 2])
    assert [settings.seed for settings in performed] == [1]


def test_resuming_refuses_other_settings_and_changed_data(compare, folder):
    study = compare("classes.csv --seeds 0").folder.relative_to(folder)
    assert compare(f"classes.csv --seeds 0 --jobs 1 --resume {study}").column("seed") == [0]
    with pytest.raises(UserError, match="other data or settings"):
        compare(f"classes.csv --seeds 0-1 --resume {study}")
    with (folder / "classes.csv").open("a") as stream:
        stream.write("1,1,1\n")
    with pytest.raises(UserError, match=r"classes\.csv has changed"):
        compare(f"classes.csv --seeds 0 --resume {study}")
