"""Sizes, fonts and formats, whatever is drawn."""

import re
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from drawing import drawn, texts
from helpers import settings_with
from matplotlib.text import Text
from PIL import Image

from psorbf.config.settings import Plots
from psorbf.errors import UserError
from psorbf.output.figures import fonts
from psorbf.output.figures.chart import Chart, line_look, number, point_look
from psorbf.output.figures.writing import check_fonts, write_charts


def chart(*names, values=(1, 3), log=False):
    def draw(page):
        (axes,) = page.panels()
        axes.plot(values)
        axes.axhspan(1, 2, alpha=0.2)
        if names:
            page.name_ticks(axes.xaxis, page.names(names, "class"))
        if log:
            page.log_axis(axes.yaxis)

    return {"a": lambda: Chart([("y", values)], draw)}


def test_every_format_is_as_wide_as_asked_with_text_at_its_size(tmp_path, caplog):
    asked = {"width_cm": 8, "dpi": 600, "font_size": 7.5, "also": ["eps", "pdf", "svg", "tiff"]}
    result = drawn(chart("温度 −1 ℃", "plain"), tmp_path, **asked)
    assert (result.notes, caplog.records) == ([], [])
    assert {text.get_size() for text in result.figures["a"].findobj(Text)} == {7.5}
    for name in ("a.png", "a.tiff"):
        with Image.open(tmp_path / name) as image:
            assert (image.width, round(image.info["dpi"][0])) == (1890, 600)
    assert image.mode == "RGB"
    svg, pdf, eps = ((tmp_path / f"a.{kind}").read_bytes() for kind in ("svg", "pdf", "eps"))
    assert ">温度 −1 ℃</text>" in svg.decode()
    for content, before in (
        (svg, b'width="'),
        (pdf, rb"MediaBox \[ 0 0 "),
        (eps, rb"HiRes\D+0\S* 0\S* "),
    ):
        assert float(re.search(before + rb"([\d.]+)", content)[1]) == pytest.approx(8 / 2.54 * 72)
    assert re.search(rb"/FontFile2|/CharProcs", pdf)
    assert re.search(rb"/FontType (3|42) def", eps)


def test_a_tiff_may_have_more_pixels_than_pillow_would_open(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert not drawn(chart(), tmp_path, also=["tiff"]).notes
    assert (tmp_path / "a.tiff").exists()


def test_latin_letters_and_chinese_each_get_their_font(tmp_path):
    result = drawn(chart("温度"), tmp_path, font="dejavu serif， Noto Sans CJK JP")
    families = result.figures["a"].axes[0].get_xticklabels()[0].get_fontfamily()
    assert families[:2] == ["DejaVu Serif", "Noto Sans CJK JP"]


def test_a_missing_font_is_refused_with_those_that_would_serve(monkeypatch):
    with pytest.raises(UserError, match=r"not installed.*would serve: \w.*For Chinese: .*Noto"):
        check_fonts(Plots(font="Times Old Roman"))
    monkeypatch.setattr(fonts, "FALLBACK_FAMILIES", ())
    with pytest.raises(UserError, match="no font for it"):
        check_fonts(Plots(language="zh"))
    check_fonts(Plots(language="zh", enabled=False))


@pytest.mark.parametrize(
    "plots",
    [{"width_cm": 800}, {"dpi": 9600}, {"width_cm": 50, "dpi": 1200}, {"font_size": 30}],
    ids=str,
)
def test_an_absurd_size_is_refused(plots):
    with pytest.raises(UserError, match=r"'plots\.\w+' should be \w"):
        settings_with(plots=plots)


def test_the_users_own_style_is_set_aside_and_restored(tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):
        assert not drawn(chart(), tmp_path).notes
        assert matplotlib.rcParams["text.usetex"]


def test_a_run_without_plots_has_its_workbook_and_never_loads_matplotlib(tmp_path):
    code = (
        "import sys; from psorbf.cli.main import run_program; "
        "run_program('optimize example:circles --no-plots --network newrb --set spread=1'.split());"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True)
    assert list(tmp_path.glob("runs/*/results.xlsx"))


def test_names_are_on_one_line_short_and_distinct(tmp_path):
    twins = ["a" * 30 + middle + "z" * 30 for middle in "12"]
    result = drawn(chart(" two\r\nlines\x00", "抗压" * 40 + " (MPa)", "🦀", *twins), tmp_path)
    labels = [label.get_text() for label in result.figures["a"].axes[0].get_xticklabels()]
    patterns = ["two lines", r"抗压.*….*\(MPa\)", "Class 3", r"a+…z+\s\(4\)", r"a+…z+\s\(5\)"]
    for pattern, label in zip(patterns, labels, strict=True):
        assert re.fullmatch(pattern, label, re.DOTALL)
    assert len(result.notes) == 1


@pytest.mark.parametrize(
    ("values", "labels"),
    [([0.1, 5], {"0.1", "0.2", "0.5", "1", "2", "5"}), ([1e-6, 2], {"10⁻⁶", "10⁻³", "1"})],
)
def test_log_ticks(tmp_path, values, labels):
    assert labels <= texts(drawn(chart(values=values, log=True), tmp_path).figures["a"])


def test_numbers():
    values = [-0.5, 12345.6, 2.5e-7, 1e9, np.inf]
    assert list(map(number, values)) == ["−0.5", "12346", "2.5×10⁻⁷", "10⁹", "–"]


def test_lines_and_points_differ_in_more_than_colour():
    assert len({line_look(n)["linestyle"] for n in range(10)}) == 10
    assert len({point_look(n)["marker"] for n in range(11)}) == 11
    assert len({line_look(n)["color"] for n in range(26)}) == 26


def test_a_failure_costs_only_its_own_figure(tmp_path):
    (tmp_path / "taken.png").mkdir()
    broken = {"b": lambda: 1 / 0, "c": lambda: Chart([("y", [1])], lambda _: 1 / 0)}
    notes = write_charts(broken | {"taken": chart()["a"]} | chart(), tmp_path, Plots(dpi=30))
    assert [note.split()[3] for note in notes] == ["b,", "c.png,", "taken.png."]
    assert (tmp_path / "a.png").exists()
