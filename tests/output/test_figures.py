"""What the figures of a run show, read from the figures as they are saved."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image

from psorbf.config.settings import Settings
from psorbf.data.dataset import UNSEEN_CATEGORY, Dataset, Feature, Schema
from psorbf.errors import UserError
from psorbf.experiment.run import run_experiment, run_scan
from psorbf.output.figures import fonts
from psorbf.output.figures.canvas import FONT_HINT, Canvas
from psorbf.output.figures.confusion import table_cells
from psorbf.output.figures.run import draw_run

QUICK = {
    "network": "newrb",
    "newrb": {"max_neurons": 6},
    "folds": 2,
    "swarm_size": 3,
    "iterations": 2,
    "scan": {"points": 4},
    "plots": {"dpi": 40},
    "jobs": 1,
}


def dataset(x, y, classes=(), features=None):
    features = features or [Feature(f"x{n + 1}", n) for n in range(x.shape[1])]
    targets = ("y",) if classes else tuple(f"y{n + 1}" for n in range(y.shape[1]))
    schema = Schema(tuple(features), targets, (), tuple(classes), x.shape[1] + 1, True)
    return Dataset(schema, x, y, np.arange(1, len(x) + 1))


def blobs(classes, columns=3, rows=40):
    y = np.arange(rows) % len(classes)
    return dataset(
        y[:, None] + np.random.default_rng(0).normal(0, 0.3, (rows, columns)), y, classes
    )


def wave(columns=1, targets=1, rows=40):
    x = np.random.default_rng(0).uniform(10, 16, (rows, columns))
    return dataset(x, np.sin(x.sum(axis=1, keepdims=True) + np.arange(targets)))


def trained(data, test=None, **settings):
    return run_experiment(data, test, Settings(**QUICK | settings))


def as_evolved(run):
    """Any single group of units will do, once its centres are not known as rows."""
    fitted = replace(run.fitted, center_rows=None)
    return replace(run, model=replace(run.model, kind="evolved"), fitted=fitted)


def texts(figure):
    return {text.get_text() for text in figure.findobj(Text)}


@pytest.fixture
def draw(tmp_path, monkeypatch, caplog):
    """Draws a run, checks its hints and that nothing was logged, and returns its figures."""
    figures, save = {}, Canvas.save

    def keep(canvas, figure, stem):
        figures[stem] = figure
        save(canvas, figure, stem)

    def draw(run, hints=()):
        caplog.clear()
        assert draw_run(run, tmp_path) == list(hints)
        assert not caplog.records
        assert {path.stem for path in tmp_path.iterdir()} == set(figures)
        return figures

    monkeypatch.setattr(Canvas, "save", keep)
    return draw


def test_a_scan_gets_its_curve_alone(draw, tmp_path):
    run = run_scan(blobs("ab"), None, Settings(**QUICK))
    figures = draw(run)
    assert set(figures) == {"scan"}
    (axes,) = figures["scan"].axes
    np.testing.assert_allclose(axes.lines[0].get_data(), [run.scan.spread, 100 * run.scan.score])
    assert axes.lines[-1].get_xdata() == [run.scan.spread[run.scan.best]]
    assert axes.get_xscale() == "log"
    with Image.open(tmp_path / "scan.png") as image:
        assert image.info["dpi"] == pytest.approx((40, 40), abs=0.1)


def test_classes_in_a_plane_with_awkward_names(draw):
    names = ("$x^$", "_under", "类别−一")
    run = trained(blobs(names, columns=2), restarts=2)
    figures = draw(run)
    assert set(figures) == {"scan", "convergence", "confusion_matrix", "predictions", "roc", "fit"}
    for stem in ("confusion_matrix", "predictions", "fit"):
        assert set(names) <= texts(figures[stem])
    assert len(figures["convergence"].axes[0].lines) == 2
    assert f"{run.metrics['test']['auc']:.3f}" in figures["roc"].axes[0].get_title()

    _, hits, misses = figures["predictions"].axes[1].lines
    right = np.trace(run.metrics["test"]["confusion_matrix"])
    assert (len(hits.get_xdata()), len(misses.get_xdata())) == (right, 12 - right)
    centers = figures["fit"].axes[0].lines[-1].get_xydata()
    np.testing.assert_array_equal(centers, run.train.x[np.sort(run.fitted.center_rows)])


def test_without_a_font_names_are_numbered_with_one_hint(draw, monkeypatch):
    monkeypatch.setattr(fonts, "FALLBACK_FAMILIES", ())
    monkeypatch.setitem(sys.modules, "noto_cjk_sans_otc", None)
    figures = draw(trained(blobs(("ok", "否", "是")), spread=1), hints=[FONT_HINT])
    assert set(figures) == {"confusion_matrix", "predictions", "roc"}
    assert {"ok", "Class 2", "Class 3"} <= texts(figures["confusion_matrix"])


def test_the_confusion_table_has_recall_precision_and_accuracy():
    cells = table_cells(np.array([[3, 1, 0], [0, 4, 0], [0, 0, 0]]))
    assert [[cells[row, column] for column in range(4)] for row in range(4)] == [
        ["3", "1", "0", "75.0%"],
        ["0", "4", "0", "100%"],
        ["0", "0", "0", "–"],
        ["100%", "80.0%", "–", "87.5%"],
    ]


def test_units_add_up_to_the_curve_and_centres_are_in_the_users_units(draw):
    run = trained(wave(), spread=0.2, test_size=0)
    figures = draw(as_evolved(run))
    assert set(figures) == {"predictions", "fit", "units"}
    _, curve, centers = figures["fit"].axes[0].lines
    x, y = curve.get_data()
    np.testing.assert_allclose(y, run.model.predict(x[:, None]))
    np.testing.assert_allclose(centers.get_xdata(), np.sort(run.train.x[run.fitted.center_rows, 0]))
    units = figures["units"].axes[-1].lines[-run.model.network.neurons :]
    total = sum(unit.get_ydata() for unit in units) + run.model.network.bias
    np.testing.assert_allclose(total, y, atol=1e-9)


def test_several_targets_and_the_most_relevant_features(draw):
    run = as_evolved(trained(wave(columns=40, targets=2), spread=2))
    relevance = np.arange(40) / 780
    figures = draw(replace(run, fitted=replace(run.fitted, relevance=relevance)))
    test_points = figures["fit"].axes[2].lines[-1].get_data()
    np.testing.assert_array_equal(test_points, [run.test.y[:, 1], run.test_outputs[:, 1]])
    (axes,) = figures["relevance"].axes
    assert [bar.get_width() for bar in axes.patches] == pytest.approx(100 * relevance[:14:-1])
    assert axes.get_yticklabels()[0].get_text() == "x40"
    assert "25 of 40" in axes.get_title()
    assert "24 of 40 inputs" in figures["units"].axes[0].get_title()


def test_errors_over_many_decades_get_a_log_axis_even_with_gaps(draw):
    run = trained(wave(columns=3), test_size=0)
    restart = replace(run.tuning.restarts[0], history=[np.inf, 1, 1e-4, 1e-9, 0], score=np.nan)
    tuning = replace(run.tuning, restarts=[restart], objective="training MSE")
    scan = replace(run.scan, score=np.full(4, np.nan))
    (axes,) = draw(replace(run, tuning=tuning, scan=scan))["convergence"].axes
    assert (axes.get_yscale(), axes.get_ylabel()) == ("log", "Best training MSE")
    assert "10⁻⁸" in texts(axes)


def test_one_test_row_of_a_class_that_training_never_saw(draw):
    test = dataset(np.zeros((1, 1)), np.array([2]), "abc")
    figures = draw(trained(blobs("ab", columns=1), test, spread=1))
    train, test = figures["confusion_matrix"].axes
    assert ("c" in texts(train), "c" in texts(test)) == (False, True)
    assert figures["roc"].axes[0].get_title().startswith("Train")


def test_a_constant_target_over_categories_with_gaps(draw):
    x = np.column_stack([np.arange(30) % 3, np.linspace(0, 1, 30)])
    x[0] = np.nan
    features = [Feature("soil", 0, ("clay", "loam", "sand")), Feature("depth", 1)]
    data = dataset(x, np.full((30, 1), 7.0), features=features)
    test = dataset(np.array([[UNSEEN_CATEGORY, 0.5]]), np.array([[7.0]]), features=features)
    figures = draw(as_evolved(trained(data, test, spread=1)))
    assert {"clay", "sand", "depth", "Test: R² n/a"} <= texts(figures["fit"])
    assert "soil = loam" in texts(figures["units"])


def test_hundreds_of_classes_name_only_the_worst_curves(draw):
    figures = draw(trained(blobs(range(200), rows=600), spread=1, test_size=0))
    assert "195 classes with a higher AUC" in texts(figures["roc"])


def test_many_rows_are_thinned_and_the_figure_says_so(draw):
    figures = draw(trained(wave(columns=3), wave(columns=3, rows=20_000), spread=1))
    assert len(figures["fit"].axes[0].lines[-1].get_xdata()) == 5000
    assert "Test (5,000 of 20,000 rows)" in texts(figures["fit"])
    assert "5,000 of 20,000" in figures["predictions"].axes[1].get_xlabel()


def test_a_broken_figure_is_a_hint_but_a_failed_write_is_an_error(tmp_path):
    run = run_scan(blobs("ab"), None, Settings(**QUICK))
    (hint,) = draw_run(replace(run, scan=replace(run.scan, score=np.zeros(9))), tmp_path)
    assert hint.startswith("Could not draw scan.png")
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="Cannot write"):
        draw_run(run, tmp_path / "file")
