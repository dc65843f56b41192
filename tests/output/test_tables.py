from pathlib import Path

import numpy as np
import pytest
from openpyxl import load_workbook

from psorbf.config.settings import DataSettings
from psorbf.data.load import read_table
from psorbf.errors import UserError
from psorbf.output.tables import EXCEL_ROWS, write_table

LABELS = [
    "=1+1",
    "-x",
    "@home",
    "'=1",
    "是",
    'a,"b"',
    "007",
    "+",
    "#N/A!",
    "110101199003071234",
    "_x0041_",
]


@pytest.mark.parametrize("name", ["t.csv", "t.XLSX"])
def test_what_is_written_reads_back_the_same(tmp_path, name):
    numbers = np.random.default_rng(0).normal(size=len(LABELS)) * 1e-7
    numbers[3] = np.nan
    write_table(tmp_path / name, [("=名", LABELS), ("x", numbers), ("n", range(-5, 6))])
    columns = dict(read_table(str(tmp_path / name), DataSettings()).as_columns())
    assert columns["=名"].tolist() == LABELS
    np.testing.assert_array_equal(columns["x"], numbers)
    assert columns["n"].tolist() == list(range(-5, 6))


def test_a_csv_file_opens_safely_in_excel(tmp_path):
    write_table(tmp_path / "t.csv", [("类", ["=1+1", None, "-2"]), ("x", [-1.5, np.nan, 2.0])])
    assert (tmp_path / "t.csv").read_bytes().decode() == "\ufeff类,x\r\n'=1+1,-1.5\r\n,\r\n-2,2\r\n"


def test_a_workbook_holds_no_formula(tmp_path):
    write_table(tmp_path / "t.xlsx", [("y", ["=1+1", -1.5, "a\x07"])])
    cells = [
        (cell.value, cell.data_type) for cell in load_workbook(tmp_path / "t.xlsx").active["A"]
    ]
    assert cells[1:] == [("=1+1", "s"), (-1.5, "n"), ("a_x0007_", "s")]


def test_dates_from_before_excels_calendar_are_text(tmp_path):
    dates = np.array(["1749-01-01", "1900-01-01", "1900-03-01"], "datetime64[ms]")
    write_table(tmp_path / "t.xlsx", [("month", dates)])
    cells = [cell.value for cell in load_workbook(tmp_path / "t.xlsx").active["A"]]
    assert cells[1:] == ["1749-01-01 00:00:00", "1900-01-01 00:00:00", dates[2].item()]


@pytest.mark.parametrize(("name", "rows"), [("t.xlsx", EXCEL_ROWS), ("t.xls", 1)])
def test_what_cannot_be_written_is_refused_at_once(tmp_path, name, rows):
    with pytest.raises(UserError, match=r"ends in \.csv"):
        write_table(tmp_path / name, [("x", np.zeros(rows))])
    assert not list(tmp_path.iterdir())


def test_a_table_too_long_for_a_sheet_is_refused_with_its_true_size(tmp_path):
    with pytest.raises(UserError, match="1,048,575 rows, and this table has 1,100,000"):
        write_table(tmp_path / "t.xlsx", [("x", np.zeros(1_100_000))])


def test_text_too_long_for_a_cell_is_refused_and_not_cut(tmp_path):
    with pytest.raises(UserError, match="row 2 has a longer text"):
        write_table(tmp_path / "t.xlsx", [("x", ["a" * 40_000])])
    assert not list(tmp_path.iterdir())


def test_a_file_that_a_scanner_holds_for_a_moment_is_still_written(tmp_path, monkeypatch):
    refusals, replace = [PermissionError()] * 2, Path.replace

    def held(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", held)
    write_table(tmp_path / "t.csv", [("x", [1])])
    assert [file.name for file in tmp_path.iterdir()] == ["t.csv"]
