import numpy as np
import pandas as pd
import pytest
from helpers import wave

import psorbf as library


@pytest.mark.parametrize("ends", [[""], ["_y", "_z"]])
def test_the_tables_the_scores_and_python_agree_on_the_bounds(psorbf, optimize, ends):
    x, y = wave(60, noise=0.2)
    targets = ["y", "z"][: len(ends)]
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y, "z": y**2 - 3})[["a", "b", *targets]]
    table.to_csv("data.csv", index=False)
    run = optimize("data.csv", *(f"--target={name}" for name in targets), "--set", "interval=0.8")
    new = psorbf("predict --json -o new.csv", run.folder, "data.csv").report["metrics"]
    stored, predicted = pd.read_csv(run.folder / "predictions.csv"), pd.read_csv("new.csv")

    bounds = np.reshape(library.load(run.folder).predict_interval(table), (2, 60, -1))
    for side, values in zip(("lower", "upper"), bounds, strict=True):
        for written in (stored, predicted):
            assert written[[side + end for end in ends]].to_numpy() == pytest.approx(values)
    true, is_test = table[targets].to_numpy(), stored["split"] == "test"
    is_inside, test = (bounds[0] <= true) & (true <= bounds[1]), run.report["metrics"]["test"]
    assert (test["interval"], test["coverage"]) == pytest.approx((0.8, is_inside[is_test].mean()))
    assert new["interval_width"] == pytest.approx(np.ptp(bounds, axis=0).mean())


def test_a_level_for_classes_is_not_ignored_in_silence(optimize):
    notes = optimize("example:wine", "--set", "interval=0.8").report["data"]["notes"]
    assert "`interval` has no effect on classes." in notes
