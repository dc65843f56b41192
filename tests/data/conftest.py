import csv
import io
from itertools import zip_longest

import pytest

from psorbf.config.settings import DataSettings
from psorbf.data.load import load_data


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text, bytes, rows, or a dict of sheets of rows; the suffix chooses the format."""

    def save(content, name="data.csv", *, separator=",", encoding="utf-8", newline="\n"):
        path = tmp_path_factory.mktemp("table") / name
        if isinstance(content, list) and path.suffix not in WORKBOOKS:
            stream = io.StringIO()
            csv.writer(stream, delimiter=separator, lineterminator=newline).writerows(content)
            content = stream.getvalue()
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        else:
            WORKBOOKS[path.suffix](path, content if isinstance(content, dict) else {"S": content})
        return str(path)

    return save


@pytest.fixture(scope="session")
def load(save):
    """The training data in a file of this content."""

    def load(content, name="data.csv", **settings):
        return load_data(DataSettings(data=save(content, name), **settings))[0]

    return load


def _xlsx(path, sheets):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if value == "" else value for value in row])
    book.save(path)


def _xls(path, sheets):
    from xlwt import Workbook

    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                sheet.write(row, column, value)
    book.save(str(path))


def _ods(path, sheets):
    import pandas as pd

    with pd.ExcelWriter(path, engine="odf") as book:
        for name, rows in sheets.items():
            frame = pd.DataFrame(list(zip_longest(*rows)), dtype=object).T
            frame.to_excel(book, sheet_name=name, header=False, index=False)


WORKBOOKS = {".xlsx": _xlsx, ".xlsm": _xlsx, ".xls": _xls, ".ods": _ods}
