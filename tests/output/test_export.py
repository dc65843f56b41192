"""Octave and onnxruntime predict as the model does."""

import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from helpers import blobs, quick_run, wave

from psorbf import UserError
from psorbf.networks.network import Metric, Network, Units
from psorbf.output.export import export_model, matlab
from psorbf.output.model_file import save_model

TEXT_LABELS = np.array(["合格", 'it\'s "50%"\n\\n', "次品🙂"])
pytestmark = pytest.mark.filterwarnings("ignore:.*not seen in training")
needs_octave = pytest.mark.skipif(not shutil.which("octave"), reason="Octave is not installed")


def mixed_table(rows, seed):
    x, y = blobs(rows, seed=seed, gap=1)
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "长度": np.where(rng.random(rows) < 0.1, np.nan, 1e6 + x[:, 0]),
            "constant": 7.0,
            "colour": np.array(["红", "it's", "Blue", None])[(y + rng.integers(0, 2, rows)) % 4],
            "cylinders": pd.Categorical(rng.choice([4, 6, 12], rows)),
            "flag": x[:, 2] > 0,
            "width": x[:, 1],
        }
    )
    return table, y


def with_random_groups(model):
    """Every part of a network, whichever ones training happens to keep."""
    rng, inputs = np.random.default_rng(0), len(model.encoder.source)
    bends, turns = rng.normal(size=(2, 3, inputs)) / 2
    groups = tuple(
        Units(
            rng.normal(size=(units, inputs)),
            rng.uniform(3, 6, units),
            rng.normal(size=(units, len(model.network.bias))),
            shape,
            Metric(bends, turns, rng.uniform(0.5, 1, inputs), mix),
            norm,
        )
        for units, shape, mix, norm in [
            (7, 0.8, rng.normal(size=(inputs, inputs)), 2),
            (1, 2, None, 2),
            (5, 0.9, None, 1),
        ]
    )
    bias = model.network.bias
    linear, limits = rng.normal(size=(inputs, len(bias))), np.outer([-1, 1], rng.random(inputs))
    floor = np.where(np.arange(len(bias)) == 0, bias, -np.inf)
    linear_limits = limits * np.resize([2, np.inf], inputs)
    return replace(model, network=Network(groups, bias, linear, limits, floor, linear_limits))


@cache
def cases():
    """By name, a model and more new rows than fit in one block."""
    (x, y), (table, kinds), (u, v) = blobs(60, gap=1), mixed_table(60, 0), wave(60)
    new_x, new_u = (pd.DataFrame(make(600, seed=1)[0]) for make in (blobs, wave))
    new_u[:5] *= 3  # far from the data
    new_table = mixed_table(40, 1)[0].astype({"cylinders": float})
    new_table.loc[0, "colour"] = "never seen"
    new_table.loc[1:2, "cylinders"] = [5, np.nan]

    def model(features, target, network, **settings):
        return quick_run(features, target, network=network, test_size=0, **settings).model

    mixed = model(table, TEXT_LABELS[kinds], "adaptive")
    coded = model(u, v, "newrb")
    first, *others = coded.schema.features
    features = (replace(first, missing=(-999.0, 1e30)), *others)
    coded = replace(coded, schema=replace(coded.schema, features=features))
    return {
        "codes": (coded, new_u.replace(new_u.loc[7, 0], -999)),
        "text": (mixed, new_table),
        "metrics": (with_random_groups(mixed), new_table),
        "whole": (model(x, np.array([-1, 3, 7])[y], "newrb"), new_x),
        "boolean": (model(x, y == 1, "evolved"), new_x),
        "binary": (model(x, TEXT_LABELS[y % 2], "newrbe"), new_x.head(1)),
        "targets": (model(u, np.column_stack([v, 100 * v**2]), "adaptive"), new_u),
        "single": (model(u[:, :1], v, "evolved"), new_u[[0]]),
        "logs": (model(table, kinds, "adaptive", scaling="log", pca=4), new_table),
        "positive": (model(np.exp(u), v, "evolved", scaling="log"), np.exp(new_u) - 0.5),
        "flat": (model(u, v, "newrbe", spread=100), new_u),
    }


NAMES = [
    "text",
    "codes",
    "metrics",
    "whole",
    "boolean",
    "binary",
    "targets",
    "single",
    "logs",
    "positive",
    "flat",
]


def assert_agrees(name, predicted, probabilities, *bounds):
    model, new = cases()[name]
    # Each response is rounded, and newrbe's weights can be huge and cancel.
    weights = sum(np.abs(group.weights).sum() for group in model.network.groups)
    tolerance = 1e-9 + 2 * np.finfo(float).eps * weights
    if model.schema.classes:
        assert [(v, isinstance(v, bool)) for v in predicted] == [
            (v, isinstance(v, bool)) for v in model.predict(new).tolist()
        ]
        wanted = model.predict_proba(new)
        probabilities = np.reshape(probabilities, wanted.shape)
        np.testing.assert_allclose(probabilities, wanted, rtol=0, atol=tolerance * 10)
    else:
        assert tolerance < 0.05
        np.testing.assert_allclose(predicted, model.predict(new), rtol=0, atol=tolerance)
        np.testing.assert_allclose(bounds, model.predict_interval(new), 1e-6, 100 * tolerance)


def run_onnx(path, table):
    session = onnxruntime.InferenceSession(path)
    codes = json.loads(session.get_modelmeta().custom_metadata_map["categories"])
    if "colour" in codes:
        assert codes["cylinders"] == {"4": 4, "6": 6, "12": 12}
        table = table.assign(colour=table["colour"].map(codes["colour"] | {"never seen": -1}))
    return session.run(None, {"features": table.to_numpy(float)})


@pytest.mark.parametrize("name", NAMES)
def test_onnx_predicts_as_the_model(name, tmp_path):
    model, new = cases()[name]
    export_model(model, tmp_path / "model.onnx")
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
    outputs = run_onnx(tmp_path / "model.onnx", new)
    assert len(outputs) == (2 if model.schema.classes else 3)
    assert_agrees(name, outputs[0].tolist(), outputs[-1], *outputs[1:])


def literal(table):
    """A matrix, or a cell array if there is text."""

    def cell(value):
        if isinstance(value, str):
            return "'" + value.replace("'", "''") + "'"
        return "NaN" if pd.isna(value) else str(value).lower()

    rows = ";\n".join(", ".join(map(cell, row)) for row in table.to_numpy(object))
    return f"{{{rows}}}" if "colour" in table else f"[{rows}]"


def octave(folder, code):
    """The values that `code` passes to `show`."""
    start = "show = @(value) disp(jsonencode(value));\n"
    (folder / "check.m").write_text(start + code, "utf-8")
    command = ["octave", "--no-gui", "--no-window-system", "--norc", "--quiet", "check.m"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture(scope="module")
def from_octave(tmp_path_factory):
    folder, code = tmp_path_factory.mktemp("octave"), ""
    for name, (model, new) in cases().items():
        export_model(model, folder / f"{name}.mat")
        code += f"[y, p, a, b] = predict_{name}({literal(new)}); show({{y, p, a, b}});\n"
    return dict(zip(cases(), octave(folder, code), strict=True))


@needs_octave
@pytest.mark.parametrize("name", NAMES)
def test_octave_predicts_as_the_model(name, from_octave):
    assert_agrees(name, *from_octave[name])


@needs_octave
def test_octave_describes_the_model_and_checks_its_input(tmp_path):
    export_model(cases()["text"][0], tmp_path / "m.mat")
    about, same, empty, *errors = octave(
        tmp_path,
        """show(predict_m());
        [~, p] = predict_m({1e6, 7, 'Blue', 4, true, NaN; '1e6', 7, ' BLUE ', '4.0', 'TRUE', 'NA'});
        show(p); show(size(predict_m(zeros(0, 6))));
        try, predict_m(ones(2, 5)); catch fault, show(fault.message); end
        try, predict_m({'1,5', 7, 'Blue', 4, true, 0}); catch fault, show(fault.message); end
        try, predict_m([1 1 1 4 1 1; Inf 1 1 4 1 1]); catch fault, show(fault.message); end
        """,
    )
    assert about["classes"] == sorted(TEXT_LABELS)
    assert about["categories"][2] == ["Blue", "it's", "红"]
    assert same[0] == pytest.approx(same[1], abs=1e-12)
    assert empty == [0, 1]
    assert "these 6 columns: 长度, constant," in errors[0]
    assert errors[1].startswith("X(1, 1) is not a finite number")
    assert errors[2].startswith("X(2, 1) is not a finite number")


@needs_octave
def test_any_file_name_gives_its_own_working_function(tmp_path):
    stems = ["模型", "网络", "end", "exp", "1 it's 100%", "a.b", "a-b", "x" * 100]
    model, new = cases()["single"]
    for stem in stems:
        export_model(model, tmp_path / "导出" / f"{stem}.mat")
    scripts = list((tmp_path / "导出").glob("*.m"))
    assert len(scripts) == len(stems)
    assert all(script.read_bytes().isascii() and len(script.stem) <= 63 for script in scripts)
    calls = "".join(f"show({script.stem}({new.iloc[0, 0]}));\n" for script in scripts)
    shown = octave(tmp_path, f"addpath('导出');\n{calls}")
    assert shown == pytest.approx([model.predict(new)[0]] * len(stems))


def test_a_changed_function_is_never_replaced(tmp_path):
    export_model(cases()["whole"][0], tmp_path / "m.mat")
    export_model(cases()["single"][0], tmp_path / "m.mat")
    before = (tmp_path / "m.mat").read_bytes()
    (tmp_path / "predict_m.m").write_text("% mine")
    with pytest.raises(UserError, match=r"predict_m\.m already exists"):
        export_model(cases()["whole"][0], tmp_path / "m.mat")
    assert (tmp_path / "predict_m.m").read_text() == "% mine"
    assert (tmp_path / "m.mat").read_bytes() == before


def test_a_full_disk_leaves_no_file(tmp_path, monkeypatch):
    def fill_the_disk(stream, *_, **__):
        stream.write(b"MATLAB")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(matlab, "savemat", fill_the_disk)
    with pytest.raises(UserError, match="No space left"):
        export_model(cases()["whole"][0], tmp_path / "m.mat")
    assert not list(tmp_path.iterdir())


def psorbf(folder, *arguments, without="sklearn"):
    """The command, where importing one package fails."""
    code = f"import sys; sys.modules['{without}'] = None; import psorbf.__main__ as m; m.main()"
    command = [sys.executable, "-X", "utf8", "-c", code, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def test_the_export_agrees_with_the_predict_command(tmp_path):
    model, new = cases()["text"]
    save_model(model, tmp_path / "model.pkl")
    new.to_csv(tmp_path / "new.csv", index=False)
    assert psorbf(tmp_path, "predict", "model.pkl", "new.csv", "-o", "out.csv").returncode == 0
    assert psorbf(tmp_path, "export", ".", "--output", "m.onnx").returncode == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        predicted = [row["predicted"] for row in csv.DictReader(stream)]
    assert run_onnx(tmp_path / "m.onnx", new)[0].tolist() == predicted


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("m.onnx", 'pip install ".[onnx]"'),
        ("m.txt", "ends in .mat"),
        ("model.mat", "would overwrite an input"),
    ],
)
def test_a_refusal_names_the_fix(output, message, tmp_path):
    save_model(cases()["whole"][0], tmp_path / "model.mat")
    done = psorbf(tmp_path, "export", "model.mat", "--output", output, without="onnx")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert message in done.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["model.mat"]
