"""Which figures a run gets."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from psorbf.errors import UserError
from psorbf.experiment.run import Result, Survey
from psorbf.output.figures.canvas import Canvas
from psorbf.output.figures.confusion import draw_confusion
from psorbf.output.figures.fit import draw_fit
from psorbf.output.figures.names import Names
from psorbf.output.figures.predictions import draw_class_predictions, draw_value_predictions
from psorbf.output.figures.regions import draw_regions
from psorbf.output.figures.relevance import draw_relevance
from psorbf.output.figures.roc import draw_roc
from psorbf.output.figures.search import draw_convergence, draw_scan
from psorbf.output.figures.space import dimensions, used_features
from psorbf.output.figures.splits import splits_of
from psorbf.output.figures.units import draw_units

Drawing = tuple[str, Callable[[], None]]


def draw_run(run: Survey, folder: Path) -> list[str]:
    """Save every figure that applies, and return hints for the user."""
    with Canvas(folder, run.settings.plots, _texts(run)) as canvas, np.errstate(all="ignore"):
        for stem, draw in _drawings(canvas, run):
            try:
                draw()
            except UserError:
                raise
            except Exception as error:  # a finished run is worth more than one of its figures
                canvas.hints.append(f"Could not draw {stem}.png, which is a bug: {error!r}.")
    return canvas.hints


def _drawings(canvas: Canvas, run: Survey) -> Iterator[Drawing]:
    if run.scan:
        yield "scan", partial(draw_scan, canvas, run, run.scan)
    if not isinstance(run, Result):
        return
    if run.tuning.restarts:
        yield "convergence", partial(draw_convergence, canvas, run)
    splits = splits_of(run)
    names = Names(canvas, splits[-1].data.schema)  # the test rows may bring further classes
    space = dimensions(run.model, splits, names)
    if run.model.schema.classes:
        yield "confusion_matrix", partial(draw_confusion, canvas, splits, names)
        yield "predictions", partial(draw_class_predictions, canvas, splits, names)
        yield "roc", partial(draw_roc, canvas, run.model, splits, names)
        if space:
            yield "fit", partial(draw_regions, canvas, run, splits, names, space)
    else:
        yield "predictions", partial(draw_value_predictions, canvas, splits, names)
        yield "fit", partial(draw_fit, canvas, run, splits, names, space)
    if run.relevance is not None:
        yield "relevance", partial(draw_relevance, canvas, run.relevance, names)
    if run.model.kind == "evolved":
        yield "units", partial(draw_units, canvas, run, splits[0], names, space)


def _texts(run: Survey) -> Iterator[str]:
    """Only names that may be drawn, since a font for the others would be loaded for nothing."""
    if not isinstance(run, Result):
        return
    schema = (run.test or run.train).schema
    yield from map(str, schema.classes or schema.targets)
    has_space = len(used_features(run.model)) <= 2
    if has_space or run.relevance is not None or run.model.kind == "evolved":
        for feature in schema.features:
            yield from (feature.name, *feature.categories)
