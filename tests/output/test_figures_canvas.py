import matplotlib
import numpy as np
import pytest
from PIL import Image

from psorbf.config.settings import Plots
from psorbf.data.dataset import Schema
from psorbf.output.figures.canvas import FONT_HINT, LONGEST_LABEL, Canvas, colors, text_width
from psorbf.output.figures.names import Names
from psorbf.output.figures.ticks import log_axis, number


@pytest.mark.parametrize("text", ["plain −1", "温度 −1 ℃"])
def test_every_format_is_written_without_a_warning_or_a_log(tmp_path, caplog, text):
    with Canvas(tmp_path, Plots(dpi=50, also=["pdf", "svg"]), [text]) as canvas:
        figure = canvas.figure(2, 1)
        figure.text(0.3, 0.5, canvas.label(text, "1"))
        canvas.save(figure, "a")
    assert figure.texts[0].get_text() == text
    starts = {path.name: path.read_bytes()[:4] for path in tmp_path.iterdir()}
    assert starts == {"a.png": b"\x89PNG", "a.pdf": b"%PDF", "a.svg": b"<?xm"}
    assert not canvas.hints
    assert not caplog.records


def test_blank_margins_are_trimmed_and_overhangs_kept(tmp_path):
    sizes = []
    with Canvas(tmp_path, Plots(dpi=100), []) as canvas:
        for width in (8, 1):
            figure = canvas.figure(width, 2)
            figure.text(0.5, 0.5, "A text that is about three inches from end to end", ha="center")
            canvas.save(figure, "a")
            with Image.open(tmp_path / "a.png") as image:
                sizes.append(image.size)
    np.testing.assert_allclose(sizes, [(315, 24)] * 2, atol=15)


def test_the_users_own_style_is_set_aside_and_restored(tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):
        with Canvas(tmp_path, Plots(), []):
            assert not matplotlib.rcParams["text.usetex"]
        assert matplotlib.rcParams["text.usetex"]


def test_labels(tmp_path):
    long = "抗压强度" * 20 + " (MPa)"
    with Canvas(tmp_path, Plots(), [long, "🦀"]) as canvas:
        assert canvas.label(" two\r\nlines\x00", "1") == "two lines"
        short = canvas.label(long, "1")
        assert short.startswith("抗压强度")
        assert short.endswith("(MPa)")
        assert text_width(short) <= LONGEST_LABEL
        assert not canvas.hints
        assert [canvas.label("🦀", fallback) for fallback in "12"] == ["1", "2"]
        assert canvas.hints == [FONT_HINT]


def test_names_that_differ_only_in_the_lost_middle_stay_distinct(tmp_path):
    classes = tuple("a" * 30 + middle + "z" * 30 for middle in "12")
    with Canvas(tmp_path, Plots(), classes) as canvas:
        labels = Names(canvas, Schema((), ("y",), (), classes, 1, True)).classes
    assert [label[-5:] for label in labels] == ["z (1)", "z (2)"]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([1, 3], ["1", "1.5", "2", "2.5", "3"]),
        ([0.1, 5], ["0.1", "0.2", "0.5", "1", "2", "5"]),
        ([1e-6, 0.01], ["10⁻⁶", "10⁻⁵", "10⁻⁴", "10⁻³", "10⁻²"]),
    ],
)
def test_log_ticks(tmp_path, values, labels):
    with Canvas(tmp_path, Plots(), []) as canvas:
        axes = canvas.figure(3, 3).subplots()
        axes.plot(values)
        log_axis(axes.yaxis)
        assert [label.get_text() for label in axes.get_yticklabels()] == labels


def test_numbers():
    values = [-0.5, 12345.6, 2.5e-7, 1e9, np.inf]
    assert list(map(number, values)) == ["−0.5", "12346", "2.5×10⁻⁷", "10⁹", "n/a"]
    assert [number(value, 3, keep_zeros=True) for value in (0.1, 100)] == ["0.100", "100"]


def test_colours_are_distinct():
    assert [len(set(colors(count))) for count in (0, 2, 26)] == [0, 2, 26]
