"""The swarm's search for a network's settings, with restarts and finalists."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.settings import Settings
from psorbf.experiment.prepare import Prepared
from psorbf.experiment.scan import Scan, no_candidate_fits
from psorbf.experiment.seeds import Use, generator
from psorbf.networks.problem import Criterion
from psorbf.networks.trainer import Trainer
from psorbf.swarm.plan import Plan, make_plan
from psorbf.swarm.search import Optimum, Step, search
from psorbf.swarm.state import Box

# The recipe's verdicts on the range of the restarts' spreads, here as a share of their median.
STABLE, UNSTABLE = 0.1, 0.3
FINALIST_FOLDS, FINALIST_REPEATS = 10, 3
# Finalists differ by at least this share of the range in some setting.
FINALIST_GAP = 0.01


@dataclass(frozen=True)
class Restart:
    best: dict[str, Any]
    score: float
    evaluations: int
    history: list[float]
    history_evaluations: list[int]
    stopped: str
    polished: bool = False  # the history's last entry is the polish, and no iteration


@dataclass(frozen=True)
class Tuning:
    position: Floats
    best: dict[str, Any]
    objective: Criterion  # what `score` and the histories measure
    score: float
    untuned_score: float  # at the network's starting settings
    plan: Plan | None = None
    restarts: list[Restart] = field(default_factory=list)
    stability: dict[str, Any] | None = None
    finalists: list[dict[str, Any]] = field(default_factory=list)

    @property
    def evaluations(self) -> int:
        return sum(restart.evaluations for restart in self.restarts)


class _Polished(Optimum):
    """A search's outcome after the trainer has refined it."""


class _Ledger:
    """The swarm's objective. It remembers each candidate, and the score behind each error."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.positions: list[Floats] = []
        self.errors: list[Floats] = []
        self._scores: dict[float, float] = {}

    def __call__(self, positions: Floats) -> Floats:
        scores = self.trainer.evaluate(positions)
        self.positions.append(positions)
        self.errors.append(scores.error)
        if self.trainer.objective is None:
            self._scores.update(zip(scores.error.tolist(), scores.score.tolist(), strict=True))
        return scores.error

    def error_at(self, position: Floats) -> float:
        return float(np.fmin(self(position[None])[0], np.inf))

    def score(self, error: float) -> float:
        return self._scores.get(error, error)


def untuned(trainer: Trainer, spread: float) -> Tuning:
    ledger, position = _Ledger(trainer), trainer.position_at(spread)
    error = ledger.error_at(position)
    if not np.isfinite(error):
        raise no_candidate_fits()
    best = trainer.describe(position) | {"spread": spread}
    score = ledger.score(error)
    return Tuning(position, best, _objective_name(trainer), score, untuned_score=score)


def tune(trainer: Trainer, prepared: Prepared, scan: Scan | None) -> Tuning:
    settings, ledger = trainer.context.settings, _Ledger(trainer)
    if scan:
        bounds = scan.bounds
    else:
        bounds = trainer.scan_range() if settings.bounds == "auto" else settings.bounds
    box = Box(*trainer.box(bounds))
    plan = make_plan(_for_swarm(trainer), trainer.swarm_size, trainer.iterations, trainer.patience)
    start = trainer.position_at(scan.spread[scan.best]) if scan else None

    # Only the first search starts from the scan's best, so that the others are independent.
    optima = [
        _search(ledger, box, plan, number, start if number == 0 else None)
        for number in range(settings.restarts)
    ]
    if not np.isfinite(min(optimum.fun for optimum in optima)):
        raise no_candidate_fits()

    position, error = _settle(ledger, optima, start)
    finalists: list[dict[str, Any]] = []
    if settings.finalists:
        position, finalists = _judge_finalists(ledger, box, prepared)
        error = ledger.error_at(position)
    restarts = [
        Restart(
            best=trainer.describe(optimum.x),
            score=ledger.score(optimum.fun),
            evaluations=optimum.evaluations,
            history=[ledger.score(error) for error in optimum.history],
            history_evaluations=optimum.history_evaluations,
            stopped=optimum.stopped,
            polished=isinstance(optimum, _Polished),
        )
        for optimum in optima
    ]
    return Tuning(
        position=position,
        best=trainer.describe(position),
        objective=_objective_name(trainer),
        score=ledger.score(error),
        untuned_score=ledger.score(ledger.error_at(trainer.position_at(trainer.untuned_spread()))),
        plan=plan,
        restarts=restarts,
        stability=stability([restart.best["spread"] for restart in restarts]),
        finalists=finalists,
    )


def stability(spreads: list[float]) -> dict[str, Any] | None:
    if len(spreads) < 2:
        return None
    median, width = float(np.median(spreads)), max(spreads) - min(spreads)
    ratio = width / median
    verdict = "stable" if ratio < STABLE else "unstable" if ratio > UNSTABLE else "moderate"
    return {"median": median, "range": width, "relative_range": ratio, "verdict": verdict}


def _objective_name(trainer: Trainer) -> Criterion:
    is_regression = trainer.problem.labels is None
    return trainer.objective or (Criterion.CV_RMSE if is_regression else Criterion.CV_ACCURACY)


def _search(ledger: _Ledger, box: Box, plan: Plan, number: int, start: Floats | None) -> Optimum:
    settings, progress = ledger.trainer.context.settings, ledger.trainer.context.progress
    name, total = _objective_name(ledger.trainer), plan.evaluations * settings.restarts

    def show(step: Step) -> None:
        status = f"best {name} {ledger.score(step.fun):.4g}"
        progress("Searching", number * plan.evaluations + step.evaluations, total, status)

    progress("Searching", number * plan.evaluations, total)
    rng = generator(settings.seed, Use.SEARCH, number)
    optimum = search(ledger, box, _for_swarm(ledger.trainer), plan, rng, start, show)
    return _polished(ledger, box, optimum)


def _for_swarm(trainer: Trainer) -> Settings:
    """The settings, with up to half of `max_evaluations` kept back for the polish."""
    settings = trainer.context.settings
    if settings.max_evaluations is None:
        return settings
    kept = min(trainer.polish_evaluations, settings.max_evaluations // 2)
    return settings.model_copy(update={"max_evaluations": settings.max_evaluations - kept})


def _polished(ledger: _Ledger, box: Box, optimum: Optimum) -> Optimum:
    """The polish is the history's last entry. Its point is kept only if it scores better."""
    trainer, limit = ledger.trainer, ledger.trainer.context.settings.max_evaluations
    budget = trainer.polish_evaluations
    if limit is not None:
        budget = min(budget, limit - optimum.evaluations)
    if not budget or optimum.stopped == "tolerance" or not np.isfinite(optimum.fun):
        return optimum
    # One evaluation is left for scoring the outcome.
    position, spent = trainer.polish(optimum.x, box.lower, box.upper, budget - 1)
    if not spent:
        return optimum
    error, evaluations = ledger.error_at(position), optimum.evaluations + spent + 1
    if error < optimum.fun:
        optimum = replace(optimum, x=position, fun=error)
    return replace(
        _Polished(**vars(optimum)),
        evaluations=evaluations,
        history=[*optimum.history, optimum.fun],
        history_evaluations=[*optimum.history_evaluations, evaluations],
    )


def _settle(ledger: _Ledger, optima: list[Optimum], start: Floats | None) -> tuple[Floats, float]:
    """The recipe's median for a lone spread. Settings that depend on each other have no median."""
    best = min(optima, key=lambda optimum: optimum.fun)
    if len(optima) > 1 and len(best.x) == 1:
        trainer = ledger.trainer
        median = trainer.position_at(np.median([trainer.describe(o.x)["spread"] for o in optima]))
        error, by_scan = (
            ledger.error_at(median),
            np.inf if start is None else ledger.error_at(start),
        )
        if np.isfinite(error) and error <= by_scan:
            return median, error
    return best.x, best.fun


def _judge_finalists(
    ledger: _Ledger, box: Box, prepared: Prepared
) -> tuple[Floats, list[dict[str, Any]]]:
    """Score the best few distinct candidates again, on fresh repeated folds."""
    trainer, context = ledger.trainer, ledger.trainer.context
    context.progress("Judging the finalists")
    errors = np.concatenate(ledger.errors)
    ranked = np.concatenate(ledger.positions)[np.argsort(errors, kind="stable")]
    ranked = ranked[: np.isfinite(errors).sum()]
    finalists: list[Floats] = []
    while len(ranked) and len(finalists) < context.settings.finalists:
        finalists.append(ranked[0])
        ranked = ranked[(np.abs(ranked - ranked[0]) > FINALIST_GAP * box.width).any(axis=1)]

    rng = generator(context.settings.seed, Use.FINALISTS)
    problem = prepared.with_other_folds(FINALIST_FOLDS, FINALIST_REPEATS, rng)
    scores = type(trainer)(problem, context).validate(np.array(finalists))
    judged = [
        trainer.describe(position) | {"score": score}
        for position, score in zip(finalists, scores.score, strict=True)
    ]
    return finalists[int(np.fmin(scores.error, np.inf).argmin())], judged
