from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs

LABELS = np.array(["是", "否", "[red]"])


@pytest.fixture
def table():
    x, y = blobs(gap=4)
    return pd.DataFrame(x, columns=["甲", "b", "c", "d"]).assign(类别=LABELS[y])


@pytest.fixture
def model(optimize, table):
    table.to_csv("train.csv", index=False)
    return optimize("train.csv", "--network", "newrb").folder / "model.pkl"


def test_the_output_is_the_input_with_predictions_and_probabilities(psorbf, model, table):
    table[["d", "c", "b", "甲"]].assign(note="x").to_excel("new.xlsx", index=False)
    finished = psorbf("predict", model, "new.xlsx", "--output", "out/p.xlsx")
    output = pd.read_excel("out/p.xlsx", engine="openpyxl")
    assert list(output) == [
        "d",
        "c",
        "b",
        "甲",
        "note",
        "predicted",
        "p_[red]",
        "p_否",
        "p_是",
        "outside",
    ]
    assert output["predicted"].tolist() == table["类别"].tolist()
    assert (output.filter(like="p_").idxmax(axis=1) == "p_" + output["predicted"]).all()
    assert "[red]" in finished.out


def test_rows_with_a_target_are_scored_and_all_are_predicted(psorbf, model, table):
    table.loc[0, "类别"], table.loc[1, "类别"] = None, "是"
    table.to_csv("new.csv", index=False)
    report = psorbf("predict --json", model, "new.csv").report
    assert report["metrics"]["accuracy"] == pytest.approx(88 / 89)
    assert len(pd.read_csv(report["output"])) == 90


def test_one_row_without_a_header(psorbf, model, table):
    table.iloc[1:2, :4].to_csv("one.csv", index=False, header=False)
    assert psorbf("predict", model, "one.csv").status == 0
    assert pd.read_csv("one_predicted.csv")["predicted"].tolist() == ["否"]


def test_a_missing_feature_is_named(psorbf, model, table):
    table.drop(columns="c").to_csv("new.csv", index=False)
    finished = psorbf("predict", model, "new.csv")
    assert finished.status == 2
    assert "'c'" in finished.err


def test_neither_an_input_nor_an_earlier_result_is_overwritten_unasked(psorbf, model):
    before = Path("train.csv").read_bytes()
    assert psorbf("predict", model, "train.csv", "--output", "./train.csv").status == 2
    assert Path("train.csv").read_bytes() == before
    for _ in range(2):
        psorbf("predict", model, "train.csv")
    assert len(list(Path().glob("train_predicted*.csv"))) == 2


def test_an_output_open_in_excel_does_not_cost_the_result(psorbf, model, monkeypatch):
    def replace_unless_locked(self, target, replace=Path.replace):
        if target.name == "open.csv":
            raise PermissionError(13, "Permission denied")
        return replace(self, target)

    Path("open.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    finished = psorbf("predict", model, "train.csv", "--output", "open.csv")
    assert (finished.status, Path("open.csv").read_text()) == (0, "old")
    assert "open_2.csv" in finished.err
    assert len(pd.read_csv("open_2.csv")) == 90
