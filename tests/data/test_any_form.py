"""One table, saved in any mix of forms, loads as the same arrays, names and labels."""

from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from psorbf.config.settings import DataSettings
from psorbf.data.load import load_data
from psorbf.data.reading import delimited

WORKBOOKS = ["xlsx", "xlsm", "xls", "ods"]
SEPARATORS = {"csv": ",", "txt": ";", "tsv": "\t", "dat": " "}
NAMES = {"gbk": ["温度", "压力", "流量", "类别"], "cp1252": ["Qualité", "p", "flow rate", "y"]}
LABELS = [[-1, 3, 7], ["None", "NA", "ok"], ["a b", "c,d"], ["是", "否"], None]
FORMS = ["header", "title", "units", "id", "gap", "margin", "stray", "text", "padded", "commas"]


@settings(max_examples=100)
@given(
    suffix=st.sampled_from([*WORKBOOKS, *SEPARATORS, *SEPARATORS]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    labels=st.sampled_from(LABELS),
    forms=st.fixed_dictionaries({form: st.booleans() for form in [*FORMS, "long", "missing"]}),
    seed=st.integers(0, 1000),
)
def test_the_form_changes_nothing(save, suffix, encoding, newline, labels, forms, seed):
    rng = np.random.default_rng(seed)
    is_text = suffix in SEPARATORS
    if encoding == "cp1252" and labels == ["是", "否"]:
        encoding = "gbk"
    count = 150 if forms["long"] and is_text else 24
    names = NAMES.get(encoding, NAMES["gbk"])
    x = (rng.normal(size=(count, 3)) * [1, 100, 1e-3]).round(6)
    if forms["missing"]:
        x[rng.integers(count), rng.integers(3)] = np.nan
    y = rng.permutation(np.resize(labels, count)) if labels else rng.normal(size=count).round(4)

    rows = dressed(names, x.tolist(), y.tolist(), forms, suffix)
    separator = SEPARATORS.get(suffix, ",")
    path = save(rows, f"t.{suffix}", separator=separator, encoding=encoding, newline=newline)
    with patch.object(delimited, "LONG_TEXT", 4000):
        data, _ = load_data(DataSettings(data=path))

    np.testing.assert_array_equal(data.x, x)
    assert data.rows.tolist() == list(range(1, count + 1))
    found = [data.schema.classes[index] for index in data.y] if labels else data.y[:, 0].tolist()
    assert found == y.tolist()
    assert data.schema.has_header == forms["header"]
    if forms["header"]:
        assert [*data.schema.feature_names, *data.schema.targets] == names


def dressed(names, x, y, forms, suffix):
    def cell(value):
        if value != value:
            return "NA"
        if isinstance(value, float) and forms["commas"]:
            return str(value).replace(".", ",")
        return str(value) if forms["text"] else value

    rows = [
        [cell(value) for value in (*features, label)] for features, label in zip(x, y, strict=True)
    ]
    top = []
    if forms["header"]:
        top.append([f" {name} " for name in names] if forms["padded"] else names)
        if forms["units"]:
            top.append(["K", "MPa", "kg/s", "-"])
    if forms["id"]:
        rows = [[number, *row] for number, row in enumerate(rows, 1)]
        top = [[corner, *row] for corner, row in zip(["No.", "-"], top, strict=False)]
    if forms["gap"]:
        rows.insert(9, [])
    if forms["stray"] and suffix != "dat":
        rows[3] = [*rows[3], "", "mean", 1.5]
    # Between spaces, a title of as many words as there are columns would be a header.
    rows = [*([["Trial of the 3rd of May"], []] if forms["title"] else []), *top, *rows]
    return [[], *(["", *row] for row in rows)] if forms["margin"] else rows
