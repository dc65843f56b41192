import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawing import read_sheets
from helpers import wave

STORED = Path(__file__).parents[1] / "stored"
SMALL = ("--set", "plots.dpi=40")


def contents(folder, pattern="*"):
    return {file.name: file.read_bytes() for file in folder.glob(pattern) if file.is_file()}


@pytest.fixture
def run(optimize):
    """Made without plots, from a file that is gone."""
    np.savetxt("gone.csv", np.column_stack(wave(40)), delimiter=",", header="a,b,y", comments="")
    folder = optimize("gone.csv", "--network", "newrb", "--set", "spread=1").folder
    Path("gone.csv").unlink()
    return folder


def test_a_later_drawing_is_the_first_again(psorbf):
    first = psorbf("optimize example:circles --json --network newrb --set spread=1", *SMALL).folder
    again = Path(psorbf("plot --json", first).report["out"])
    assert again.parent == first
    assert len(contents(first, "*.png")) == 4
    assert contents(again, "*.png") == contents(first, "*.png")
    assert read_sheets(again / "results.xlsx") == read_sheets(first / "results.xlsx")


def test_a_run_without_plots_or_data_is_drawn_in_chinese_and_nothing_is_overwritten(psorbf, run):
    before = contents(run)
    line = "plot --json --set plots.language=zh --set plots.also=svg --out"
    report = psorbf(line, run, run, *SMALL).report
    assert contents(run) == before
    assert (report["notes"], Path(report["out"]).parent) == ([], run)
    assert {"errors.png", "fit.png", "predictions.svg"} <= set(report["files"])
    for svg in contents(Path(report["out"]), "*.svg").values():
        assert not re.search("[a-z]{3}", " ".join(re.findall(">([^<]*)</text>", svg.decode())))
    sheets = read_sheets(Path(report["out"], "results.xlsx"))
    headers = [header for sheet in sheets.values() for header in sheet]
    assert all(re.search("[\u4e00-\u9fff]|^[A-Z²]+$", text) for text in [*sheets, *headers])


def test_the_workbook_has_the_scores_and_the_settings(optimize):
    finished = optimize("example:wine", "--network", "newrb")
    sheets, test = read_sheets(finished.folder / "results.xlsx"), finished.report["metrics"]["test"]
    scores = pd.read_excel(finished.folder / "results.xlsx", index_col=[0, 1], engine="openpyxl")
    assert scores.loc[("Test", "All"), "Accuracy"] == test["accuracy"]
    assert scores.loc[("Test", "2"), "Recall"] == test["per_class"]["2"]["recall"]
    settings = dict(zip(*sheets["settings"].values(), strict=True))
    assert (settings["network"], settings["pso.c1"], settings["spread"]) == ("newrb", 1.5, "null")


def test_a_folder_of_0_1_0_gets_what_it_can_and_the_rest_is_named(psorbf):
    shutil.copytree(STORED / "study1/runs/01_data_pso_seed0", "old", copy_function=shutil.copyfile)
    report = psorbf("plot old --json --out drawn", *SMALL).report
    assert {"scan.png", "confusion_matrix.png", "predictions.png"} <= set(report["files"])
    assert [note.split()[3] for note in report["notes"]] == ["roc."]
    table = pd.read_csv("old/predictions.csv").query("split == 'test'").set_index("row")
    sheet = read_sheets("drawn/results.xlsx")["predictions"]
    rows = sheet["Test: Row in the file"]
    assert sheet["Test: Predicted class"] == table.loc[rows, "predicted"].tolist()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--set seed=1", "only plots settings"),
        ("--set plots.font=Nonesuch", "These would serve: "),
        ("--set plots.width_cm=0", "plots.width_cm"),
    ],
)
def test_a_bad_setting_writes_nothing(psorbf, run, words, message):
    before = set(run.iterdir())
    finished = psorbf(f"plot {words}", run)
    assert (finished.status, set(run.iterdir())) == (2, before)
    assert message in " ".join(finished.err.split())


def test_damaged_files_are_named(psorbf, run):
    (run / "rows.npz").write_bytes((run / "rows.npz").read_bytes()[:900])
    assert "rows.npz is damaged" in psorbf("plot --json", run).report["notes"][0]
    (run / "report.json").write_text("{")
    assert "damaged" in psorbf("plot", run).err
    assert psorbf("plot nowhere").status == 2


def test_a_missing_font_is_refused_before_training(psorbf):
    assert psorbf("optimize example:wine --set plots.font=Nonesuch").status == 2
    assert not Path("runs").exists()


def test_a_forecasts_figures_say_which_step_and_scale_and_its_dates_are_dates(psorbf):
    days = pd.date_range("2024-01-01", periods=60)
    values = 50 + np.sin(np.arange(60)) + np.random.default_rng(0).normal(0, 0.1, 60)
    pd.DataFrame({"day": days, "load": values}).to_csv("load.csv", index=False)
    psorbf("forecast", "load.csv", "--horizon", "2", "--no-plots")
    sheets = read_sheets(next(Path().glob("runs/*/results.xlsx")))
    assert "Test (step 1): Error" in sheets["errors"]
    assert "CV RMSE of scaled changes" in sheets["scan"]
    assert sheets["forecast"]["Time"][-1] == pd.Timestamp("2024-03-02")


def test_predict_loads_no_code_for_training_or_drawing(process, run):
    Path("new.csv").write_text("a,b\n1,2\n")
    program = process(f"predict {run} new.csv", PYTHONPROFILEIMPORTTIME="1")
    imports = program.communicate()[1].decode()
    assert (program.returncode, "psorbf.model" in imports) == (0, True)
    assert not re.findall(r"experiment\.run|networks\.trainer|matplotlib|scipy|pandas", imports)


def test_a_notebooks_backend_is_ignored(process, run):
    plotting = process(f"plot {run} --out drawn --set plots.dpi=30", MPLBACKEND="not_installed")
    assert plotting.communicate()[1] == b""
    assert Path("drawn/fit.png").exists()


def test_the_terminal_leads_with_the_score_to_publish(psorbf):
    line = "optimize example:wine --no-plots --network newrb --set spread=1"
    assert psorbf(line).out.startswith("The score to publish: test accuracy ")
