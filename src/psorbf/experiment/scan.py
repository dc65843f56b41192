"""The score against the spread, and the search bounds drawn from that curve."""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats
from psorbf.errors import UserError
from psorbf.networks.trainer import Trainer
from psorbf.workers import blocks

# The curve has risen once it is within this share of its height from the top.
SHOULDER = 0.1
MARGIN = 0.3
FLAT = 0.01
LEVEL, END = 0.02, 0.13
FAULTLESS = 1e-3  # a loss that leaves nothing to gain
POINTS_AT_ONCE = 10


@dataclass(frozen=True)
class Scan:
    spread: Floats
    score: Floats  # cross-validated accuracy, or RMSE
    best: int  # the point that the search starts from
    bounds: tuple[float, float]
    notes: tuple[str, ...]


def scan_spread(trainer: Trainer) -> Scan:
    settings = trainer.context.settings
    low, high = trainer.scan_range() if settings.bounds == "auto" else settings.bounds
    points = trainer.scan_points if settings.scan.points == "auto" else settings.scan.points
    spreads = np.geomspace(low, high, points)
    errors, scores = np.empty((2, len(spreads)))
    for block in blocks(len(spreads), POINTS_AT_ONCE):
        trainer.context.progress("Scanning the spread", block.start, len(spreads))
        scored = trainer.scan(spreads[block])
        errors[block], scores[block] = scored.error, scored.score
    fitted = np.isfinite(errors)
    if not fitted.any():
        raise no_candidate_fits()
    scores[~fitted] = np.nan
    best = int(np.where(fitted, errors, np.inf).argmin())

    loss = _loss(errors, scores, trainer)
    if settings.bounds != "auto":
        bounds = settings.bounds
    else:
        bounds = bounds_from_curve(spreads, loss, best)
    return Scan(spreads, scores, best, bounds, _remarks(spreads, loss, best))


def bounds_from_curve(spreads: Floats, loss: Floats, best: int) -> tuple[float, float]:
    """30% outside the points where the curve rises and falls, around all of its high peaks."""
    high = loss <= loss.min() + SHOULDER * np.ptp(loss)
    high[best] = True
    first, last = np.flatnonzero(high)[[0, -1]]
    rise, fall = spreads[max(first - 1, 0)], spreads[min(last + 1, len(spreads) - 1)]
    return float(rise * (1 - MARGIN)), float(fall * (1 + MARGIN))


def no_candidate_fits() -> UserError:
    return UserError(
        "No candidate network could be fitted. Check the data for extreme values, and leave "
        "`scaling` and `bounds` at auto."
    )


def _loss(errors: Floats, scores: Floats, trainer: Trainer) -> Floats:
    """From 0 for a faultless network up to a useless one, whose exact error is of no interest."""
    problem = trainer.problem
    if problem.labels is not None:
        return np.nan_to_num(1 - scores, nan=1)
    by_guessing = problem.squared_errors(problem.targets.mean(axis=0)).mean()
    return np.sqrt(np.fmin(errors / (by_guessing or 1), 1))


def _remarks(spreads: Floats, loss: Floats, best: int) -> tuple[str, ...]:
    if np.ptp(loss) <= FLAT * loss.max():
        return ("The scan is flat: the spread hardly matters on these data.",)
    # A curve that has levelled off toward its end has nothing to offer beyond it.
    count = max(round(END * len(loss)), 2)
    nearby = loss[-count:] if best else loss[:count]
    is_improving = loss[best] > FAULTLESS and np.ptp(nearby) > LEVEL * loss[best]
    if best in (0, len(spreads) - 1) and is_improving:
        end = "upper" if best else "lower"
        return (
            f"The scan's best spread, {spreads[best]:.4g}, is at its {end} end. "
            "Set `bounds` to look beyond it.",
        )
    return ()
