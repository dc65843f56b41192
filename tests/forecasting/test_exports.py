"""Octave and onnxruntime forecast as the model does."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

from psorbf.output.export import export_model

CASES = "everything", "short history", "plain", "ended trend", "outliers", "spikes", "surprise"


@pytest.fixture(scope="module", params=CASES)
def case(request, forecast, load):
    """A model in which every part counts, a history as a matrix, and its forecast."""
    if request.param == "everything":
        table = load.assign(shift=np.resize([30, 4, 4, 12, 4], len(load)))
        table["load"] += table["shift"]
        model = forecast(table, known=["heat", "shift"], categorical="shift", target="load").model
        table = table.assign(days_since_1970=table["date"].map(lambda day: day.timestamp() / 86400))
    elif request.param == "ended trend":
        table = load[["load"]].assign(
            load=np.random.default_rng(0).normal(2, 1, len(load)).cumsum()
        )
        model = forecast(table).model
        table.loc[200:, "load"] = table.loc[199, "load"] + np.array([0.5, 0.2, 1.5])
    elif request.param in CASES[4:]:
        table = load[["load"]].dropna()
        table.loc[60, "load"] *= 9 if request.param == "spikes" else 1
        model = forecast(table).model
        if request.param != "surprise":
            table.loc[[0, 150, 151, 170, 199], "load"] *= [9, 30, 20, -5, 4]
        else:
            table.loc[197:, "load"] += 200
    else:
        table = load[["load"]].dropna()
        model = forecast(table, lags="auto" if request.param == "short history" else [1, 7]).model
        table = table[-30:].copy()
    table.loc[195:, "load"] += 40 * (request.param in CASES[:3])  # a break
    weights = np.random.default_rng(0).normal(size=model.forecaster.weights.shape) / 1000
    forecaster = replace(model.forecaster, share=np.array([0.2, 0.5, 1]), weights=weights)
    if not forecaster.is_plain:  # so that some corrections fade
        limits = np.geomspace(0.001, 10, 3)
        forecaster = replace(forecaster, largest_regression=limits, largest_departure=limits[::-1])
    model = replace(model, forecaster=forecaster)
    matrix = table[[each.name for each in model.input_columns]].to_numpy(float)
    return model, matrix, model.forecast(table)[["predicted", "lower", "upper"]].to_numpy().T


def test_onnx(case, tmp_path):
    model, matrix, expected = case
    export_model(model, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert np.array(session.run(None, {"history": matrix})) == pytest.approx(expected, rel=1e-7)


@pytest.mark.skipif(not shutil.which("octave"), reason="Octave is not installed")
def test_octave(case, tmp_path):
    model, matrix, expected = case
    export_model(model, tmp_path / "model.mat")
    np.savetxt(tmp_path / "history.txt", matrix)
    line = "[y, ~, low, high] = predict_model(load('history.txt')); disp(jsonencode([y low high]'))"
    done = subprocess.run(
        ["octave", "-q", "--eval", line], cwd=tmp_path, capture_output=True, check=False
    )
    assert done.stdout, done.stderr
    assert np.array(json.loads(done.stdout)) == pytest.approx(expected, rel=1e-7)
