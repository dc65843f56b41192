"""scan.png and convergence.png: how the network's settings were found."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from psorbf.arrays import Floats
from psorbf.experiment.run import Result, Survey
from psorbf.experiment.scan import Scan
from psorbf.networks.problem import Criterion
from psorbf.output.figures.canvas import Canvas
from psorbf.output.figures.panels import Entry, legend_above, legend_beside, panels, save
from psorbf.output.figures.style import BLUE, DASHES, PALETTE, RED
from psorbf.output.figures.ticks import log_axis, number, percent, spans_decades

WIDTH, HEIGHT = 5.2, 3.0
MOST_MARKERS = 60


def draw_scan(canvas: Canvas, run: Survey, scan: Scan) -> None:
    objective = Criterion.CV_ACCURACY if run.data.schema.classes else Criterion.CV_RMSE
    spread, score = scan.spread[scan.best], scan.score[scan.best]
    if isinstance(run, Result):
        # The score of a search that optimised something else has no place on this axis.
        spread = run.tuning.best["spread"]
        score = run.tuning.score if run.tuning.objective == objective else np.nan

    (axes,) = panels(canvas, [(1, HEIGHT)], WIDTH)
    scores = _plotted(scan.score, objective)
    band = axes.axvspan(*scan.bounds, color=BLUE, alpha=0.1, linewidth=0)
    (curve,) = axes.plot(scan.spread, scores, color=BLUE, marker=_marker(scores), markersize=3.5)
    chosen = axes.axvline(spread, color=RED, linestyle="--", linewidth=1)
    # Each unit of an evolved network has its own spread.
    is_median = isinstance(run, Result) and run.model.kind == "evolved"
    title = f"{'Median spread of the units' if is_median else 'Best spread'} {number(spread)}"
    if np.isfinite(score):
        star = _plotted(np.array([score]), objective)
        (chosen,) = axes.plot([spread], star, "*", color=RED, markersize=12, mec="white", mew=0.6)
        title += f": {objective} {_written(score, objective)}"
    axes.set_xlabel("Spread")
    _score_axis(axes, scores, objective)
    log_axis(axes.xaxis)
    low, high = (number(bound, 3) for bound in scan.bounds)
    axes.set_title(title, pad=24)
    entries = [(curve, "Scan"), (band, f"Search bounds, {low} to {high}"), (chosen, "Optimum")]
    legend_above([axes], entries, lift=0.02)
    save(canvas, axes, "scan")


def draw_convergence(canvas: Canvas, run: Result) -> None:
    objective, restarts = run.tuning.objective, run.tuning.restarts
    histories = [_plotted(np.array(restart.history), objective) for restart in restarts]
    told_apart = len(histories) <= len(PALETTE)
    (axes,) = panels(canvas, [(1, HEIGHT)], WIDTH, right=1)
    entries: list[Entry] = []
    for index, history in enumerate(histories):
        (line,) = axes.plot(history, color=BLUE, marker=_marker(history), markersize=3)
        if told_apart:
            # Restarts often coincide, and dashes let the earlier ones show through.
            line.set(color=PALETTE[index], linestyle=DASHES[index % len(DASHES)])
        else:
            line.set(alpha=0.4, linewidth=1, markersize=1.5)
        entries.append((line, f"Restart {index + 1}"))
    if len(entries) > 1 and told_apart:
        legend_beside(axes, entries)

    title = run.settings.optimizer.upper()
    if len(restarts) == 1:
        title += f": best {objective} {_written(restarts[0].score, objective)}"
    else:
        title += f": {len(restarts)} restarts"
    last = max(max(map(len, histories)) - 1, 1)
    axes.set(title=f"{title}, {run.tuning.evaluations:,} evaluations", xlabel="Iteration")
    axes.set_xlim(-0.03 * last, 1.03 * last)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    _score_axis(axes, np.concatenate(histories), objective, "Best ")
    save(canvas, axes, "convergence")


def _plotted(scores: Floats, objective: str) -> Floats:
    return np.where(
        np.isfinite(scores), scores * (100 if objective == Criterion.CV_ACCURACY else 1), np.nan
    )


def _written(score: float, objective: str) -> str:
    return percent(score) if objective == Criterion.CV_ACCURACY else number(score, keep_zeros=True)


def _marker(scores: Floats) -> str:
    return "o" if len(scores) <= MOST_MARKERS else ""


def _score_axis(axes: Axes, scores: Floats, objective: str, prefix: str = "") -> None:
    axes.grid()
    axes.set_ylabel(prefix + objective + (" (%)" if objective == Criterion.CV_ACCURACY else ""))
    if objective != Criterion.CV_ACCURACY and spans_decades(scores):
        log_axis(axes.yaxis)
    elif np.isfinite(scores).any():
        low, high = axes.dataLim.intervaly
        # A hundredth of the score at least, so that a trifling gain looks trifling.
        pad = max(0.06 * (high - low), 0.005 * abs(high)) or 0.5
        ceiling = 100 + 0.06 * max(high - low, 1) if objective == Criterion.CV_ACCURACY else np.inf
        axes.set_ylim(low - pad, min(high + pad, ceiling))
        axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
