"""What the figures of a run show, read from the figures as they are saved."""

from itertools import count

import numpy as np
import pytest
from drawing import drawn, points_not_in, texts

from psorbf.config.settings import Plots, Settings
from psorbf.data.dataset import UNSEEN_CATEGORY, Dataset, Feature, Schema
from psorbf.experiment.run import run_experiment, run_scan
from psorbf.output.figures import fonts
from psorbf.output.figures.page import Page
from psorbf.output.figures.run import run_charts
from psorbf.output.record import Record
from psorbf.output.run_files import write_run

QUICK = {
    "network": "newrb",
    "newrb": {"max_neurons": 6},
    "evolved": {"max_neurons": 3, "polish": False},
    "folds": 2,
    "swarm_size": 3,
    "iterations": 2,
    "scan": {"points": 4},
    "plots": {"enabled": False},
    "jobs": 1,
}
LONG = ("非常长的故障类别名称之低温过热与局部放电并存", "A rather long name with many words in it")


def dataset(x, y, classes=(), features=None, targets=None):
    features = features or [Feature(f"x{n + 1}", n) for n in range(x.shape[1])]
    targets = targets or (("y",) if classes else tuple(f"y{n + 1}" for n in range(y.shape[1])))
    schema = Schema(tuple(features), targets, (), tuple(classes), x.shape[1] + 1, True)
    return Dataset(schema, x, y, np.arange(1, len(x) + 1))


def blobs(classes, columns=3, rows=40):
    y = np.arange(rows) % len(classes)
    x = y[:, None] + np.random.default_rng(0).normal(0, 0.5, (rows, columns))
    return dataset(x, y, classes)


def wave(columns=1, targets=1, rows=40, scale=1, names=None):
    x = np.random.default_rng(0).uniform(10, 16, (rows, columns))
    y = scale * np.sin(x.sum(axis=1, keepdims=True) + np.arange(targets))
    return dataset(x, y, targets=names)


@pytest.fixture
def trained(tmp_path):
    folders = (tmp_path / f"run{number}" for number in count())

    def trained(data, test=None, work=run_experiment, **settings):
        folder = next(folders)
        return Record(folder, write_run(work(data, test, Settings(**QUICK | settings)), folder, 0))

    return trained


@pytest.fixture
def draw(tmp_path, caplog):
    """Draws some or all of a run's figures, and checks that there was no note and no log."""

    def draw(run, *stems, notes=0, **plots):
        charts = {stem: make for stem, make in run_charts(run).items() if stem in (stems or [stem])}
        result = drawn(charts, tmp_path / "drawn", **plots)
        assert len(result.notes) == notes, result.notes
        assert not caplog.records
        return result

    return draw


@pytest.mark.parametrize(
    ("data", "settings", "stems"),
    [
        (blobs(range(3), 2), {"restarts": 2}, "confusion_matrix roc fit"),
        (wave(), {"network": "evolved", "evolved": {"max_neurons": 2}}, "errors fit units"),
        (wave(2, 2), {"network": "adaptive"}, "errors fit relevance"),
    ],
    ids=["classes", "curve", "surfaces"],
)
def test_each_sheet_has_the_numbers_that_are_drawn(trained, draw, data, settings, stems):
    result = draw(trained(data, **settings))
    assert set(result.figures) == {"scan", "convergence", "predictions", *stems.split()}
    assert set(result.sheets) == {"scores", "settings", *result.figures}
    for stem, figure in result.figures.items():
        assert not list(points_not_in(result.sheets[stem], figure)), stem
    wrong = {name: [1.001 * n for n in cells] for name, cells in result.sheets["scan"].items()}
    assert list(points_not_in(wrong, result.figures["scan"]))


@pytest.mark.parametrize(("language", "width", "titles"), [("zh", 8, True), ("en", 16, False)])
def test_long_names_neither_overlap_nor_are_cut_off(trained, draw, language, width, titles):
    many = [f"{LONG[n % 2]} {n}" for n in range(26)]
    for run, stems in (
        (trained(blobs(LONG, 2), spread=1), ["confusion_matrix", "fit"]),
        (trained(blobs(many, rows=104), spread=1, test_size=0), ["confusion_matrix", "roc"]),
        (trained(wave(2, scale=1e7, names=LONG[:1]), spread=1), ["predictions", "fit"]),
    ):
        result = draw(run, *stems, language=language, width_cm=width, titles=titles)
        assert list(result.figures) == stems
        for figure in result.figures.values():
            assert any(axes.get_title() for axes in figure.axes) == titles


def test_a_few_long_names_are_folded_and_none_is_left_out(trained, draw):
    result = draw(trained(blobs(LONG), spread=1), "predictions", width_cm=8, titles=False)
    for axes in result.figures["predictions"].axes:
        names = ["".join(label.get_text().split()) for label in axes.get_yticklabels()]
        assert names == [name.replace(" ", "") for name in LONG]


def test_a_unit_and_a_score_stay_whole_on_their_line():
    page = Page(Plots(), fonts.Fonts(Plots()))
    name = page.name("全市居民日用电量（万kW·h）", "")
    for room in range(8, 16):
        assert "（万kW·h）" in page.wrapped(name, room)
        assert "RMSE 1.332" in page.wrapped("Strength at 28 days: Test RMSE 1.332", room)


def test_stacked_matrices_of_few_classes_fit_on_a_page(trained, draw):
    figures = draw(trained(blobs(LONG), spread=1), "confusion_matrix", width_cm=16).figures
    assert 2.54 * figures["confusion_matrix"].get_figheight() < 13


def test_centres_that_are_all_the_rows_do_not_cover_them(trained, draw):
    run = trained(blobs("ab", 2), network="newrbe", spread=1)
    assert "Centres" not in texts(draw(run, "fit").figures["fit"])


def test_without_titles_panels_are_lettered(trained, draw):
    figure = draw(trained(wave(3), spread=1), "predictions", titles=False).figures["predictions"]
    assert [axes.get_xlabel() for axes in figure.axes] == ["Sample\n(a) Train", "Sample\n(b) Test"]


def test_a_scan_gets_its_curve_alone(trained, draw):
    run = trained(blobs("ab"), work=run_scan)
    result, scan = draw(run), run.report["scan"]
    assert list(result.sheets) == ["settings", "scan"]
    (axes,) = result.figures["scan"].axes
    assert axes.get_xscale() == "log"
    assert result.sheets["scan"]["CV accuracy (%)"] == [100 * each for each in scan["score"]]
    assert axes.lines[-1].get_xydata().tolist() == [
        [scan["spread"][np.argmax(scan["score"])], 100 * max(scan["score"])]
    ]


@pytest.mark.parametrize(
    ("network", "key"), [("adaptive", "Chosen by CV Brier score"), ("newrb", "Optimum")]
)
def test_the_scan_names_the_score_that_chose_the_spread_if_it_shows_another(
    trained, draw, network, key
):
    (legend,) = draw(trained(blobs("ab"), network=network), "scan").figures["scan"].legends
    assert legend.get_texts()[-1].get_text() == key


def test_classes_in_a_plane_with_awkward_names(trained, draw):
    names = ("$x^$", "_under", "=类别−一")
    run = trained(blobs(names, columns=2), spread=1)
    result = draw(run, "confusion_matrix", "predictions", "fit")
    for figure in result.figures.values():
        assert set(names) <= texts(figure)
    assert result.sheets["confusion_matrix"]["True class"] == [*names, *names]

    _, hits, misses = result.figures["predictions"].axes[1].lines
    right = np.trace(run.report["metrics"]["test"]["confusion_matrix"])
    assert (len(hits.get_xdata()), len(misses.get_xdata())) == (right, 12 - right)
    centers = result.figures["fit"].axes[0].lines[-1].get_xydata()
    rows = np.sort(run.report["network"]["center_rows"]) - 1
    np.testing.assert_array_equal(centers, blobs(names, columns=2).x[rows])


def test_without_a_font_names_are_numbered_with_one_note(trained, draw, monkeypatch):
    monkeypatch.setattr(fonts, "FALLBACK_FAMILIES", ())
    result = draw(trained(blobs(("ok", "否", "是")), spread=1), "confusion_matrix", "roc", notes=1)
    assert "pip install" in result.notes[0]
    assert {"ok", "Class 2", "Class 3"} <= texts(result.figures["confusion_matrix"])


def test_the_confusion_matrix_has_recall_precision_and_accuracy(trained, draw):
    run = trained(blobs("abc"), spread=1, test_size=0)
    run.report["metrics"]["train"]["confusion_matrix"] = [[3, 1, 0], [0, 4, 0], [0, 0, 0]]
    result = draw(run, "confusion_matrix")
    (axes,) = result.figures["confusion_matrix"].axes
    cells = {text.get_position(): text.get_text() for text in axes.texts}
    assert [[cells[x, y] for x in range(4)] for y in range(4)] == [
        ["3", "1", "0", "75.0%"],
        ["0", "4", "0", "100%"],
        ["0", "0", "0", "–"],
        ["100%", "80.0%", "–", "87.5%"],
    ]
    numbers = list(result.sheets["confusion_matrix"].values())[2:]
    assert numbers == [[3, 0, 0], [1, 4, 0], [0, 0, 0], [75, 100], [100, 80]]


def test_units_add_up_to_the_curve_and_the_polish_is_no_iteration(trained, draw):
    run = trained(wave(), network="evolved", evolved={"max_neurons": 2}, test_size=0)
    result = draw(run, "convergence", "units")
    sheet = result.sheets["units"]
    np.testing.assert_allclose(sheet["y1: Network"], run.model.predict(np.c_[sheet["x1"]]))
    total = sum(np.array(sheet[name]) for name in sheet if "Unit" in name) + sheet["y1: Bias"]
    np.testing.assert_allclose(total, sheet["y1: Network"], atol=1e-6)

    swarm, polish = result.figures["convergence"].axes[0].lines
    *iterations, polished = run.report["search"]["history"]
    assert swarm.get_ydata().tolist() == iterations
    assert (polish.get_ydata().tolist(), polish.get_linestyle()) == ([polished], "None")
    assert "After gradient descent" in texts(result.figures["convergence"])


def test_only_the_most_relevant_features_are_drawn(trained, draw):
    run = trained(wave(columns=40, targets=2), network="evolved")
    run.report["network"]["relevance"] = {f"x{n + 1}": n / 780 for n in range(40)}
    result = draw(run, "relevance", "units")
    (axes,) = result.figures["relevance"].axes
    assert [bar.get_width() for bar in axes.patches] == pytest.approx(np.arange(39, 14, -1) / 7.8)
    assert axes.get_yticklabels()[0].get_text() == "x40"
    assert "25 of 40" in axes.get_xlabel()
    assert "25 of 40" in result.figures["units"].axes[0].get_xlabel()
    assert not list(points_not_in(result.sheets["units"], result.figures["units"]))


def test_errors_over_many_decades_get_a_log_axis_even_with_gaps(trained, draw):
    run = trained(wave(columns=3), test_size=0)
    run.report["search"] |= {"objective": "training MSE", "score": None}
    run.report["search"]["restarts"][0]["history"] = [None, 1, 1e-4, 1e-9, 0]
    run.report["scan"]["score"] = [None] * 4
    (axes,) = draw(run, "scan", "convergence").figures["convergence"].axes
    assert (axes.get_yscale(), axes.get_ylabel()) == ("log", "Best training MSE")
    assert "10⁻⁸" in texts(axes)


def test_one_test_row_of_a_class_that_training_never_saw(trained, draw):
    test = dataset(np.zeros((1, 1)), np.array([2]), "abc")
    figures = draw(trained(blobs("ab", columns=1), test, spread=1)).figures
    train, test = figures["confusion_matrix"].axes
    assert ("c" in texts(train), "c" in texts(test)) == (False, True)
    assert figures["roc"].axes[0].get_title().startswith("Train")


def test_a_constant_target_over_categories_with_gaps(trained, draw):
    x = np.column_stack([np.arange(30) % 3, np.linspace(0, 1, 30)])
    x[0] = np.nan
    features = [Feature("soil", 0, ("clay", "loam", "sand")), Feature("depth", 1)]
    data = dataset(x, np.full((30, 1), 7.0), features=features)
    test = dataset(np.array([[UNSEEN_CATEGORY, 0.5]]), np.array([[7.0]]), features=features)
    figures = draw(trained(data, test, network="evolved"), "errors", "fit", "units").figures
    assert {"clay", "sand", "depth", "Test R² –"} <= texts(figures["fit"])
    assert "soil = loam" in texts(figures["units"])


def test_hundreds_of_classes_name_only_the_worst_curves(trained, draw):
    run = trained(blobs(range(120), rows=360), spread=1, test_size=0)
    assert "115 classes with a higher AUC" in texts(draw(run, "roc").figures["roc"])


@pytest.mark.parametrize(("is_series", "shown"), [(True, 5000), (False, 300)])
def test_many_rows_are_thinned_in_their_order_and_say_so(trained, draw, is_series, shown):
    test = wave(columns=3, rows=6000)
    if is_series:
        test.y[:, 0] = np.sin(np.arange(6000) / 100)
    run = trained(wave(columns=3), test, spread=1)
    axes = draw(run, "predictions").figures["predictions"].axes[1]
    places, true = axes.lines[0].get_data()
    assert (len(places), f"{shown:,} of 6,000" in axes.get_xlabel()) == (shown, True)
    assert (np.diff(places) > 0).all()
    np.testing.assert_array_equal(true, test.y[places - 1, 0])


@pytest.mark.parametrize("notation", ["iso", "digits"])
def test_dates_are_drawn_as_dates(trained, draw, notation):
    days = np.datetime64("2024-01-01") + np.timedelta64(9, "D") * np.arange(40)
    digits = np.array([float(str(day).replace("-", "")) for day in days])
    x = digits if notation == "digits" else days.astype(float)
    data = dataset(x[:, None], wave().y, features=[Feature("day", 0, notation=notation)])
    result = draw(trained(data, spread=1, test_size=0), "fit", width_cm=8)
    assert "2024-01" in texts(result.figures["fit"])
    assert np.array(result.sheets["fit"]["Train: day"], "datetime64[D]").tolist() == days.tolist()
    assert not list(points_not_in(result.sheets["fit"], result.figures["fit"]))
