"""What each format version stored must open in every later version. Never rewrite a sample."""

import csv
import json
from pathlib import Path

import pytest

import psorbf
from psorbf.cli.main import run_program
from psorbf.config.sources import load_settings
from psorbf.output.formats import MIGRATIONS, current_format
from psorbf.output.report import read_report

STORED = Path(__file__).parent / "stored"
every_sample = pytest.mark.parametrize(
    "folder", sorted(STORED.glob("format*/*/")), ids=lambda path: path.name
)


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_current_formats_have_samples():
    assert list(STORED.glob(f"format{max(map(current_format, MIGRATIONS))}/*/model.pkl"))


@every_sample
def test_a_stored_model_predicts_as_it_did(folder, tmp_path):
    data, output = folder.parent / "data.csv", tmp_path / "predicted.csv"
    assert run_program(["predict", str(folder), str(data), "--output", str(output)]) == 0
    for now, then in zip(read_rows(output), read_rows(folder / "predicted.csv"), strict=True):
        for column, value in then.items():
            assert now[column] == value or float(now[column]) == pytest.approx(
                float(value), abs=1e-6
            )


@every_sample
def test_a_stored_config_and_report_open(folder, tmp_path):
    settings = load_settings(folder / "config.yaml", {})
    assert settings.network == psorbf.load(folder).kind
    assert run_program(["summarize", str(folder), "--out", str(tmp_path), "--no-plots"]) == 0
    (runs,) = tmp_path.glob("*/runs.csv")
    test = json.loads((folder / "report.json").read_text("utf-8"))["metrics"]["test"]
    assert float(read_rows(runs)[0]["score"]) == test.get("accuracy", test.get("rmse"))


@every_sample
@pytest.mark.parametrize("name", ["model.mat", "model.onnx"])
def test_a_stored_model_exports(folder, name, tmp_path):
    assert run_program(["export", str(folder), "--output", str(tmp_path / name)]) == 0
    assert (tmp_path / name).stat().st_size


@every_sample
def test_a_stored_config_runs_again(folder, tmp_path):
    config = ["--config", str(folder / "config.yaml"), "--out", str(tmp_path), "--no-plots"]
    assert run_program(["optimize", *config]) == 0
    now, then = read_report(next(tmp_path.iterdir())), read_report(folder)
    assert now["data"]["test_rows"] == then["data"]["test_rows"]
    if then["network"]["kind"] in ("newrb", "newrbe"):  # MATLAB's, so they may never change
        score = "accuracy" if then["task"] == "classification" else "rmse"
        assert now["metrics"]["test"][score] == pytest.approx(then["metrics"]["test"][score], 1e-4)


@pytest.mark.parametrize(
    "rows", sorted(STORED.glob("format*/*/rows.npz")), ids=lambda p: p.parent.name
)
def test_stored_rows_give_the_figures(rows, tmp_path):
    assert run_program(["plot", str(rows.parent), "--out", str(tmp_path)]) == 0
    assert list(tmp_path.rglob("predictions.png"))
