import json

import numpy as np
import pytest

from psorbf.config.settings import DataSettings
from psorbf.data.load import load_data


def read(path, **settings):
    return load_data(DataSettings(data=str(path), **settings))[0]


@pytest.mark.parametrize(
    ("name", "target", "shape", "classes"),
    [
        ("cls357.xlsx", None, (357, 12), (1, 2, 3, 4)),
        ("reg103_noheader.xlsx", None, (103, 7), ()),
        ("multi_output719.xlsx", [-3, -2, -1], (719, 28), ()),
        ("penicillin_two_headers.xlsx", None, (900, 7), ()),
        ("rain_really_xlsx.xls", None, (120, 3), ()),
        ("fiscal_gbk_trailing_comma.csv", 2, (43, 7), ()),
        ("seven_targets_typos.xls", list(range(-7, 0)), (552, 23), ()),
        ("series_ascii.dat", None, (182, 1), ()),
        ("octane.xlsx", None, (39, 226), ()),
        ("lihc.csv", "state", (98, 1083), ("cancer", "normal")),
        ("diabetes.arff", "class", (768, 8), ("tested_negative", "tested_positive")),
        ("spectra.mat", None, (100, 401), ()),
        ("concrete_data.mat", None, (103, 7), ()),
        ("corn_trn_tst.mat", None, (240, 700), ()),
        ("roughness_workspace.mat", None, (68, 4), ()),
        ("smtp_v73.mat", None, (95_156, 3), (0, 1)),
    ],
)
def test_users_files(shared, name, target, shape, classes):
    data = read(shared / "files" / name, target=target)
    assert data.x.shape == shape
    assert data.schema.classes == classes
    assert np.isfinite(data.x).all()
    assert not any(feature.categories for feature in data.schema.features)


def test_a_header_changes_no_number(shared):
    bare, named = (read(shared / f"files/reg103_{kind}.xlsx") for kind in ("noheader", "header"))
    np.testing.assert_array_equal(bare.x, named.x)
    np.testing.assert_array_equal(bare.y, named.y)


def test_gbk_names_are_readable(shared):
    assert read(shared / "files/fiscal_gbk_trailing_comma.csv").schema.feature_names[0] == "年份"


def test_typed_commas_are_numbers(shared):
    y = read(shared / "files/seven_targets_typos.xls", target=list(range(-7, 0))).y
    assert (y[125, 6], y[353, 3]) == (1.53, 0.87)


def test_public_datasets_get_their_task_and_all_their_features(shared):
    for name, facts in json.loads((shared / "suite/splits.json").read_text("utf-8")).items():
        # Six grades of wine are classes by our rule, and a measurement by the suite's choice.
        task = "regression" if name == "winequality-red" else "auto"
        data = read(shared / f"suite/{name}.csv", task=task)
        assert (data.schema.task, data.x.shape) == (
            facts["task"],
            (facts["rows"], facts["features"]),
        )
        assert [f.name for f in data.schema.features if f.categories] == facts["categorical"]
