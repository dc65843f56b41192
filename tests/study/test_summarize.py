import json
import shutil
import subprocess
from pathlib import Path

import pytest

from psorbf.config.settings import Plots
from psorbf.errors import UserError
from psorbf.study.analysis.grouping import group_runs
from psorbf.study.reporting.files import write_study
from psorbf.study.reporting.latex import escape

AWKWARD = r"[a]*_b&c%d$e$#f{g}~^<>|"


def test_a_loops_runs_are_grouped_and_all_else_is_skipped(psorbf, compare, folder):
    quick = "classes.csv -c quick.yaml --no-plots --json"
    loop = [
        psorbf(f"optimize {quick} --seed {seed} --jobs {seed + 1} --set newrb.goal={goal}")
        for goal in (0, 0.2)
        for seed in (0, 1)
    ]
    psorbf(f"scan {quick}")
    compare("values.csv --seeds 0")
    psorbf("summarize runs --no-plots")
    shutil.copytree(loop[0].folder, "runs/copy")
    for name, content in {"foreign": '{"command": "make"}', "list": "[]", "cut": '{"a'}.items():
        (folder / "runs" / name).mkdir()
        (folder / "runs" / name / "report.json").write_text(content)
    (folder / "runs/killed").mkdir()

    summary = psorbf("summarize runs --no-plots --json", loop[1].folder)
    assert summary.report["varied"] == ["newrb.goal"]
    assert {(run["newrb.goal"], run["seed"]): run["score"] for run in summary.report["runs"]} == {
        (r["config"]["newrb"]["goal"], r["seed"]): r["metrics"]["test"]["accuracy"]
        for r in (run.report for run in loop)
    }
    assert [row["runs"] for row in summary.report["summary"]] == [2, 2]
    reasons = {"a scan": 1, "a study;": 1, "the summary": 1, "repeats": 1, "incomplete": 1}
    for reason, count in (reasons | {"damaged": 3, "Skipped": 8}).items():
        assert summary.err.count(reason) == count


def test_a_study_named_alone_gives_its_own_summary_again(psorbf, compare):
    study = compare("values.csv --seeds 0-2 --vary spread=0.2,1")
    again = psorbf("summarize --no-plots --json", study.folder)
    for part in ("runs", "summary", "comparisons"):
        assert again.report[part] == study.report[part]


@pytest.mark.parametrize(("name", "complaint"), [(".", "no completed run"), ("x", "no folder x")])
def test_nothing_to_summarize(psorbf, name, complaint):
    with pytest.raises(UserError, match=complaint):
        psorbf("summarize", name)


def test_a_file_edited_between_runs_is_another_dataset(invented):
    old, new = invented([0.5, 0.6])
    new.data.sha256 = "b"
    assert [group.name for group in group_runs([old, new]).groups] == ["a (a)", "a (b)"]


@pytest.mark.parametrize(("came_to", "variants"), [("random", 1), ("time", 2)])
def test_auto_is_one_variant_with_the_value_that_it_came_to(invented, came_to, variants):
    runs = invented([0.5, 0.6], folds=10) + invented([0.5] * 4, folds="auto")[2:]
    runs[0].data.folds = runs[1].data.folds = 10 if came_to == "random" else 5
    assert len(group_runs(runs).variants) == variants


def test_a_scan_of_the_points_that_auto_gives_is_no_other_variant(psorbf):
    quick = "--network newrb --set iterations=1 --set newrb.max_neurons=3 --no-plots --out runs"
    for seed, points in enumerate(("auto", 30, 5)):
        psorbf(f"optimize example:wine --seed {seed} --set scan.points={points} {quick}")
    rows = psorbf("summarize runs --no-plots --json").report["summary"]
    assert {row["variant"]: row["runs"] for row in rows} == {
        "scan.points=auto": 2,
        "scan.points=5": 1,
    }


@pytest.fixture
def stored_study(folder):
    """Written by 0.1.0, with its paths made relative."""
    stored = Path(__file__).parents[1] / "stored"
    shutil.copy(stored / "format1/data.csv", folder)
    return shutil.copytree(stored / "study1", folder / "study")


def test_a_stored_study_summarises_and_pools_with_new_runs(psorbf, stored_study, monkeypatch):
    then = json.loads((stored_study / "report.json").read_bytes())
    now = psorbf("summarize study --no-plots --json").report
    for old, new in zip(then["summary"], now["summary"], strict=True):
        assert old.items() <= new.items()

    monkeypatch.setattr("psorbf.output.report.__version__", "9.9")
    config = stored_study / "runs/01_data_pso_seed0/config.yaml"
    new = psorbf("optimize data.csv --seed 2 --out runs --json --config", config)
    pooled = psorbf("summarize study/runs --no-plots --json", new.folder)
    assert [(r["variant"], r["runs"]) for r in pooled.report["summary"]] == [
        ("pso", 3),
        ("qpso", 2),
    ]
    assert "different versions of psorbf (0.1.0, 9.9)" in pooled.err


def test_a_stored_study_resumes_to_the_scores_that_it_had(psorbf, performed, stored_study):
    then = json.loads((stored_study / "report.json").read_bytes())
    shutil.rmtree(stored_study / "runs/02_data_qpso_seed1")
    resumed = psorbf("compare --resume study --json")
    assert resumed.column("score") == [run["score"] for run in then["runs"]]
    assert len(performed) == 1


def test_what_summarize_cannot_use_is_named(psorbf, stored_study):
    told = psorbf("summarize study --no-plots --set folds=5 --metric r2").err
    assert "no effect: folds" in told
    assert "--metric r2 has no effect" in told


def write(runs, folder, plots):
    return write_study(group_runs(runs), "summarize", folder, plots)


def test_identical_and_undefined_scores(invented, tmp_path):
    runs = invented([None], data="unscored", folds=2)
    for data in ("$x$", "_y"):
        for folds in (2, 3, 4):
            runs += invented([1.0] * 8, data=data, folds=folds)
    report = write(runs, tmp_path, Plots(dpi=30))
    assert {(test["p_holm"], test["significant"]) for test in report["comparisons"]} == {(1, False)}
    assert (report["friedman"]["p"], report["summary"][0]["score_mean"]) == (1, None)
    assert "unscored: test accuracy is undefined in 1 run(s)." in report["notes"]


def test_latex_escapes():
    assert escape("a_b & 5%\n\\x") == r"a\_b \& 5\% \textbackslash{}x"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles(invented, tmp_path):
    runs = []
    for number in range(12):
        for name in ("first", AWKWARD + "\\"):
            runs += invented([1, 2 + len(name)], f"{AWKWARD}{number}", "rmse", network=name)
    write(runs, tmp_path, Plots(enabled=False))
    paper = r"\documentclass{article}\begin{document}\input{summary}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
