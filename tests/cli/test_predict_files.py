"""What `predict` takes from the training file's form, and what it writes back."""

from pathlib import Path

import numpy as np
import pandas as pd
from helpers import blobs
from scipy.io import loadmat, savemat


def test_from_a_mat_file_to_a_mat_file(psorbf, optimize):
    x, y = blobs(gap=6)
    x[:3, 0] = -999
    savemat("d.mat", {"P": x.T, "T": y + 1})
    folder = optimize("d.mat", "--network", "newrb").folder
    savemat("new.mat", {"P": x[2:6].T})  # square, so only the model knows its samples
    report = psorbf("predict --json", folder, "new.mat", "--output", "out.mat").report
    assert "-999 means missing: 1 value" in " ".join(report["notes"])
    written = loadmat("out.mat")
    np.testing.assert_array_equal(written["column_1"], x[2:6, :1])
    assert written["predicted"][1:, 0].tolist() == (y[3:6] + 1).tolist()


def test_text_comes_back_as_written(psorbf, optimize):
    x, y = blobs()
    pd.DataFrame(x[:, :1], columns=["a"]).assign(y=y).to_csv("d.csv", index=False)
    folder = optimize("d.csv", "--network", "newrb").folder
    lines = ["code,phone,version,a", "0012,+8613800138000,1.10,0.50", "12E3,+861,1.1,2"]
    Path("new.csv").write_text("\n".join(lines))
    for name in ("out.csv", "out.xlsx"):
        assert psorbf("predict", folder, "new.csv", "--output", name).status == 0
    written = Path("out.csv").read_text("utf-8-sig").splitlines()
    assert [",".join(line.split(",")[:4]) for line in written] == lines
    sheet = pd.read_excel("out.xlsx", dtype=object, engine="openpyxl")
    assert sheet.iloc[0, :4].tolist() == ["0012", "+8613800138000", "1.10", 0.5]
