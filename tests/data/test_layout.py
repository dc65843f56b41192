"""Finding the table: separators, headers, sheets and what lies around it."""

import numpy as np
import pytest
from openpyxl import load_workbook

from psorbf.config.settings import DataSettings
from psorbf.data.load import read_table
from psorbf.data.reading import delimited
from psorbf.errors import UserError

BODY = "1.5,20,0.1\n2.5,10,0.7\n0.5,30,0.4\n3.5,15,0.2\n4.5,25,0.9\n6.5,12,0.3\n"
ROWS = [[float(value) for value in line.split(",")] for line in BODY.split()]
SPACED = BODY.replace(",", "   ")


@pytest.fixture
def table(save):
    return lambda content, name="t.csv", **given: read_table(
        save(content, name), DataSettings(**given)
    )


def numbers(table):
    return np.column_stack([cells.numbers for cells in table.columns]).tolist()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (BODY, None),
        ("My results\n" + BODY, None),
        ("% made by a script, in May, at noon, twice\n" + BODY, None),
        ("Three word title\n" + BODY.replace(",", "\t"), None),
        ("Results of the third trial\n" + SPACED, None),
        ("a,b,c\n" + BODY + "\nSource: our laboratory\n", "a b c"),
        ("a,b,c\n" + BODY + "Total,112,2.6\n", "a b c"),
        ("a,b,c\n" + BODY.replace("0.5,30", "a,b,c\n0.5,30"), "a b c"),
        ("Exported,today\nRows,6\na,b,c\n" + BODY, "a b c"),
        ("in,in,out\na,b,c\nm,s,-\n" + BODY, "a b c"),
        ("in,,c\na,b,\n" + BODY, "in b c"),
        ("a,a, c \n" + BODY, "a a_2 c"),
        ("a,,c\n" + BODY, "a column_2 c"),
        ("a,b,c,\n" + BODY.replace("\n", ",\n") + ",,,\n", "a b c"),
        ("a,b,c\n" + BODY.replace("\n", ",\n"), "a b c"),
        ("a,b,c,mean\n" + BODY.replace("\n", ",\n"), "a b c mean"),
        ("sep=;\na;b;c\n" + BODY.replace(",", ";").replace(".", ","), "a b c"),
        ("a b c\n" + SPACED.replace(".", ","), "a b c"),
        ("a，b，c\n" + BODY.replace(",", "，"), "a b c"),
        ("a,b,c\r\r\n" + BODY.replace("\n", "\r\r\n"), "a b c"),
        ("# a b c\n" + SPACED, "a b c"),
        ("# a,b,c\n" + BODY, "a b c"),
        ("400,450,500\n" + BODY, "400 450 500"),
        ("400,450,y\n" + BODY, "400 450 y"),
        ("a,b,c\n" + BODY + "\n19,112,2.6\n", "a b c"),
        ("0,1,y\n" + BODY, "0 1 y"),
        ("Device,XY-200\nRate,100\n\n" + BODY, None),
        ("TOA5,CR1000,1234\na,b,c\n" + BODY, "a b c"),
        (BODY.replace(",", "\t").replace("\t10", "\t\t10").replace("\t15", " 15"), None),
        (SPACED.replace("\n", ";\n"), None),
        (BODY.replace(",", "\u3000"), None),
        (SPACED.replace("3.5", "# second run\n3.5"), None),
        (BODY + "%\n% the end\n", None),
        ("a,b,c\n" + BODY + "Mean,18.7,0.4\nSkewness,0.1,0.2\n", "a b c"),
        ("a,b,c,,a,b,c\n" + BODY.replace("\n", ",,1,2,3\n", 5), "a b c"),
    ],
)
def test_the_same_numbers_are_found(table, text, names):
    found = table(text)
    assert [row[:3] for row in numbers(found)] == ROWS
    assert (" ".join(found.names) if found.has_header else None) == names


@pytest.mark.parametrize("header", ["flow rate  T (K)  y", "flow T (K) y"])
def test_spaced_names_stay_whole(table, header):
    assert table(f"{header}\n{SPACED}").names[1:] == ("T (K)", "y")


@pytest.mark.parametrize("first", ["1,2,3", "?,NA,0.5", "1.5,,", "0,0,0", "900,20,0.5"])
def test_an_odd_first_row_is_not_lost(table, first):
    found = table(f"{first}\n{BODY}")
    assert (found.has_header, found.row_count) == (False, 7)


def test_two_numbers_can_head_a_table(table):
    lines = [line.rsplit(",", 1)[0] for line in BODY.split()] * 2
    assert table("450,550,kind\n" + "".join(f"{line},a\n" for line in lines)).has_header
    assert table(",0,1\n" + "".join(f"{n},{line}\n" for n, line in enumerate(lines))).has_header
    assert not table("0,1\n" + "\n".join(lines)).has_header


@pytest.mark.parametrize("header", ["0,1,2,3", "0,1,2,0"])
def test_the_names_that_pandas_makes_up_are_no_row(table, header):
    body = "".join(f"{n % 7},{n % 5},{n % 4},{n % 3}\n" for n in range(20))
    assert table(f"{header}\n{body}").row_count == 20
    assert table(f"{header}\n{body}0,1,2,1\n").row_count == 22


def test_a_timestamp_between_spaces_does_not_shift_the_names(table):
    lines = [f"2024-05-01 08:0{n}:00 {line}" for n, line in enumerate(SPACED.splitlines())]
    assert table("\n".join(["time a b c", *lines])).names[2:] == ("a", "b", "c")


def test_a_half_filled_last_column_is_part_of_the_table(table):
    assert len(table(BODY.replace("\n", ",1\n") + BODY.replace("\n", ",\n") * 2).names) == 4


def test_the_header_setting_overrules(table):
    assert table(BODY, header=True).names == ("1.5", "20", "0.1")
    assert table("400,450,500\n" + BODY, header=False).row_count == 7


@pytest.mark.parametrize("header", ["", "colour,size,class\n"])
def test_a_table_of_text_alone(table, header):
    found = table(header + "red,big,yes\nblue,small,no\nred,small,no\n" * 4)
    assert (found.has_header, found.row_count) == (bool(header), 12)


def test_the_row_names_that_r_writes_do_not_shift_the_header(table):
    lines = [f'"{number}" {line}' for number, line in enumerate(SPACED.splitlines(), 1)]
    assert table("\n".join(['"a" "b" "c"', *lines])).names[1:] == ("a", "b", "c")


def test_the_first_sheet_with_a_table_is_read_unless_one_is_named(table):
    sheets = {"Empty": [], "About": [["Notes"], ["by", "me"]], "Data": ROWS, "More": ROWS[:5]}
    assert table(sheets, "t.xlsx").sheet == "Data"
    assert "not used: 'Empty', 'About', 'More'" in table(sheets, "t.xlsx").notes[-1]
    assert table(sheets, "t.xlsx", sheet="more").row_count == 5
    assert table(sheets, "t.xlsx", sheet=4).sheet == "More"
    with pytest.raises(UserError, match=r"no sheet 'Dta'.*'Data'.*`sheet`"):
        table(sheets, "t.xlsx", sheet="Dta")


def test_a_merged_label_belongs_to_all_its_rows(save):
    path = save([["x", "y"], [0.1, "a"], [0.2, ""], [0.3, "b"], [0.4, ""]], "t.xlsx")
    book = load_workbook(path)
    book.active.merge_cells("B2:B3")
    book.active.merge_cells("B4:B5")
    book.save(path)
    assert read_table(path, DataSettings()).as_columns()[1][1].tolist() == ["a", "a", "b", "b"]


def test_the_content_decides_the_format(table):
    assert numbers(table(BODY, "really_text.xls")) == ROWS


def test_the_encoding_setting_overrules(table):
    assert table(("Größe,b,c\n" + BODY).encode("cp1252"), encoding="cp1252").names[0] == "Größe"
    with pytest.raises(UserError, match="is not utf-8"):
        table(("温度,b,c\n" + BODY).encode("gbk"), encoding="utf-8")
    with pytest.raises(UserError, match="unknown encoding"):
        table(BODY, encoding="chinese-ish")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no data rows"),
        ("a,b,c\n", "no data rows"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        (b"\x89HDF\0\0\x01", "neither a workbook nor"),
        ("<html><table>", "neither a workbook nor"),
        ("a,b,c\n" + BODY + "1,53,20,0.4\n", "row 8: there are more than 3 values"),
        (SPACED + "1.5 0.3\n", "row 7: there are fewer than 3 values"),
        ('a,b,c\n1,2,"3\n' + BODY, "row 2: a quotation mark"),
    ],
)
def test_what_cannot_be_read_is_refused(table, content, message):
    with pytest.raises(UserError, match=message):
        table(content)


def test_a_mistyped_path_gets_a_suggestion(save):
    with pytest.raises(UserError, match=r"Did you mean 'data\.csv'"):
        read_table(save(BODY).replace("data.csv", "dta.csv"), DataSettings())


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize(
    "late", ["008,NA,是", "008,oops,a", "", "008,1.5,a,,stray", "8,2", '9,1,"a\nb"']
)
def test_a_long_file_reads_as_a_short_one_would(save, monkeypatch, late, encoding):
    lines = [f"{number:03},{number / 7:.5f},{'ab'[number % 2]}" for number in range(900)]
    lines.insert(300, late)
    path = save("\n".join(["id,x,y", *lines]), encoding=encoding)
    short = read_table(path, DataSettings())
    monkeypatch.setattr(delimited, "LONG_TEXT", 2500)
    long = read_table(path, DataSettings())
    assert (long.notes, long.sha256) == (short.notes, short.sha256)
    np.testing.assert_array_equal(long.file_rows, short.file_rows)
    for ours, theirs in zip(long.columns, short.columns, strict=True):
        assert list(map(ours.spelling, range(900))) == list(map(theirs.spelling, range(900)))


@pytest.mark.parametrize("labels", [("007", "08"), ("3.10", "3.2"), ("true", "FALSE")])
def test_recurring_labels_stay_as_written_all_through_a_long_file(load, monkeypatch, labels):
    monkeypatch.setattr(delimited, "LONG_TEXT", 2500)
    lines = [f"{number / 7:.5f},{labels[number % 2]}" for number in range(900)]
    data = load("\n".join(["x,y", *lines]))
    assert [data.schema.classes[index] for index in data.y] == [*labels] * 450


def test_a_timestamp_between_commas_does_not_shift_the_names(table):
    lines = [f"2024-05-01,08:0{n},{line}" for n, line in enumerate(BODY.split())]
    assert table("\n".join(["Mast 4", "", "Day Hour,a,b,c", "", *lines])).names[2:] == tuple("abc")


def test_a_reading_below_the_limit_does_not_make_a_header(table):
    assert table("a,y\n<0.1,hi\n" + "0.5,lo\n1.5,hi\n" * 5).row_count == 11


def test_a_header_of_some_words_and_many_numbers(table):
    genes = "2937,19,5637,81,700"
    body = "".join(f"{line},0.1,0.2,0.3,0.4,0.5\n" for line in BODY.split())
    assert table(f"a,b,c,{genes}\n{body}").row_count == 6


def test_thousands_without_any_decimals(table):
    found = table("kg;y\n1.287;70\n755;41\n2.430;126\n1.255;69\n")
    assert found.columns[0].numbers.tolist() == [1287, 755, 2430, 1255]


def test_thousands_of_columns(table):
    lines = [
        ",".join(f"gene{n}" for n in range(7129)),
        *[",".join(["0.123456789012345678"] * 7129)],
    ]
    assert len(table("\n".join(lines)).names) == 7129


def test_bytes_are_never_replaced(table):
    assert table(("流量(m³),b,c\n" + BODY).encode("gb18030")).names[0] == "流量(m³)"
    for garbled in ("温度价格".encode("gbk") + b"\x80", "报警".encode("gbk") + b"\x81,\x8d"):
        with pytest.raises(UserError, match="not text in UTF-8"):
            table(garbled + b",b,c\n" + BODY.encode())


def test_a_formula_without_a_value_is_refused_only_in_the_table(table):
    with pytest.raises(UserError, match=r"row 8, column 'b'.*save it"):
        table([list("abc"), *ROWS, [1, "=1+1", 3]], "t.xlsx")
    assert numbers(table([list("abc"), *ROWS, ["Total", "=1+1", "=1+2"]], "t.xlsx")) == ROWS


@pytest.mark.parametrize("far", ["CQ1048576", "XFD1048576", "A1048576", "XFD90"])
def test_a_far_cell_is_named(save, far):
    book = load_workbook(path := save(ROWS * 20, "t.xlsx"))
    book.active[far] = "x"
    book.save(path)
    with pytest.raises(UserError, match=f"cell {far} lies far"):
        read_table(path, DataSettings())


def test_a_merged_label_in_an_ods(save):
    from odf.opendocument import load
    from odf.table import TableCell

    book = load(path := save([["x", "y"], [0.1, "a"], [0.2, ""], [0.3, "b"]], "t.ods"))
    book.getElementsByType(TableCell)[3].setAttribute("numberrowsspanned", 2)
    book.save(path)
    assert read_table(path, DataSettings()).as_columns()[1][1].tolist() == ["a", "a", "b"]


@pytest.mark.parametrize(
    ("name", "written", "setting"),
    [
        *((name, each, None) for name in ("α角", "Ⅰ级", "二噁英") for each in ("utf-8", "gbk")),
        ("状态", "gbk", "cp936"),  # these bytes are UTF-8 too
        ("温度", "utf-8-sig", "gbk"),
        ("温度", "utf-8", "utf-8-sig"),
        ("含水率", "utf-8", "gbk"),  # these bytes are no GBK
        ("温度", "utf-16-le", "utf-16"),
        ("溫度", "big5", "Big5"),
    ],
)
def test_a_mark_then_the_setting_then_the_likeliest_encoding(table, name, written, setting):
    found = table(f"{name},b,c\n{BODY}".encode(written), encoding=setting)
    assert (found.names[0], numbers(found)) == (name, ROWS)


@pytest.mark.parametrize("setting", [None, "gbk"])
def test_a_mark_that_the_text_belies_is_dropped(table, setting):
    found = table(b"\xef\xbb\xbf" + f"温度,b,c\n{BODY}".encode("gbk"), encoding=setting)
    assert (found.names[0], numbers(found)) == ("温度", ROWS)


def test_an_arff_is_known_by_its_content_in_any_encoding(table):
    text = "@relation r\n" + "".join(f"@attribute {name} real\n" for name in "abc") + "@data\n"
    found = table((text + BODY).encode("utf-16"), "t.txt")
    assert (found.names, numbers(found)) == (("a", "b", "c"), ROWS)


def test_a_tilde_that_is_no_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(delimited, "LONG_TEXT", 2500)
    (tmp_path / "~t.csv").write_text(BODY * 99, "utf-8")
    assert numbers(read_table("~t.csv", DataSettings())) == ROWS * 99
    with pytest.raises(UserError, match="There is no file"):
        read_table("~\\absent.csv", DataSettings())
