"""The adaptive network's search space and fitness.

The kernels and their shares are learned first. A position is then a step that all of them take
from their learned parameters, so it means the same to a trainer on other rows or folds.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.settings import Settings
from psorbf.errors import UserError
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.cross_validator import CrossValidator
from psorbf.networks.adaptive.fitting import KernelFit, OuterFold, fit
from psorbf.networks.adaptive.kernel import Kernel
from psorbf.networks.adaptive.loss import Calibration, row_losses
from psorbf.networks.adaptive.nested import Nested
from psorbf.networks.adaptive.outliers import gross_errors, without
from psorbf.networks.adaptive.reach import linear_limits
from psorbf.networks.adaptive.relevance import relevance
from psorbf.networks.network import Network, Units
from psorbf.networks.problem import Criterion, Problem, Scores
from psorbf.networks.trainer import Context, Fitted, Trainer


class AdaptiveTrainer(Trainer):
    scaling = "standard"
    scan_points = c.SCAN_POINTS
    swarm_size = 6
    iterations = 6
    patience = None
    threaded_size = 250

    def __init__(self, problem: Problem, context: Context) -> None:
        self.unit, fixed = problem.typical_distance, context.settings.spread
        self.errors = gross_errors(replace(problem, x=problem.x / self.unit), context.rng)
        self.floor = problem.floor  # scaled there and back, zero would not be exact
        problem, self.scaler = without(problem, self.errors, self.linear_scaling(context.settings))
        super().__init__(problem, context)
        if problem.labels is not None:
            self.objective = Criterion.CV_BRIER
        self.scaled = replace(problem, x=problem.x / self.unit)
        self.nested = nested = Nested(self.scaled, self.context, fixed and fixed / self.unit)
        kept = [each for each in np.argsort(-nested.shares, kind="stable") if nested.shares[each]]
        self.kernels = [nested.candidates[each].final for each in kept]
        self.shares = nested.shares[kept]
        self.leader = next(kernel for kernel in self.kernels if kernel.metric)
        self.tried: list[tuple[Floats, Floats]] = []  # each position, and its loss on each row

    @classmethod
    def check(cls, rows: int, inputs: int, settings: Settings) -> None:
        if rows > c.MOST_ROWS or inputs > c.MOST_INPUTS or rows * inputs > c.MOST_CELLS:
            raise UserError(
                f"adaptive takes at most {c.MOST_ROWS:,} training rows, {c.MOST_INPUTS:,} inputs "
                f"and {c.MOST_CELLS:,} values, and there are {rows:,} rows of {inputs:,} inputs "
                "(a category counts as one). Train on a sample of the rows, or set `features`."
            )

    @classmethod
    def auto_folds(cls, rows: int) -> int:
        return rows  # leave-one-out comes free with the fit, and its error here is smooth

    @cached_property
    def validator(self) -> CrossValidator:
        return CrossValidator(self.kernels, self.shares, self.scaled, self.context.rng)

    def untuned_spread(self) -> float:
        return self.leader.params.spread * self.unit

    def scan_range(self) -> tuple[float, float]:
        return self.untuned_spread() / c.SCAN_REACH, self.untuned_spread() * c.SCAN_REACH

    def position_at(self, spread: float) -> Floats:
        step = np.array([np.log(spread / self.untuned_spread()), 0, 0, 0])
        return _position(step[: self._dimensions])

    def box(self, bounds: tuple[float, float]) -> tuple[Floats, Floats]:
        spreads = np.log(np.divide(bounds, self.untuned_spread()))
        ends = _position(np.array([spreads, c.SHAPE_STEPS, c.RIDGE_STEPS, c.LINEAR_STEPS]))
        return ends[: self._dimensions, 0], ends[: self._dimensions, 1]

    def describe(self, position: Floats) -> dict[str, Any]:
        return self._described(self.leader, position)

    def evaluate(self, positions: Floats) -> Scores:
        searched = self.validator.problem
        steps = map(_step, positions)
        held_out = np.array(self.context.workers.map(self.validator.held_out, steps))
        is_scored = searched.folds.is_held_out
        truth = searched.take(np.nonzero(is_scored)[1])
        losses = np.array([row_losses(outputs[is_scored], truth) for outputs in held_out])
        self.tried += zip(positions.copy(), losses, strict=True)
        scores = searched.score(searched.floored(held_out))
        return scores if searched.labels is None else replace(scores, error=losses.mean(axis=1))

    def fit(self, position: Floats) -> Fitted:
        problem, context, folds = self.problem, self.context, self.nested.folds
        position = self._within_bounds(position)  # it may come from a search on fewer rows
        kernels = [kernel.moved(_step(position)) for kernel in self.kernels]
        # The kernels never saw a lone outer fold, so the full-size network can be scored on it.
        lone = folds[0] if len(folds) == 1 else None
        fits = fit(kernels, self.scaled, lone, context)
        held_out = np.full((problem.folds.repeats, *problem.targets.shape), np.nan)
        for index, fold in enumerate(folds):
            context.progress("Cross-validating", index, len(folds))
            if lone:
                outputs = np.tensordot(self.shares, [each.held_out for each in fits], 1)
            else:
                outputs = self.nested.held_out(index, _step(self._best_for(fold, position)))
            held_out[fold.repeat, fold.rows] = outputs

        network = self._network(fits, self.describe(position)["spread"])
        if problem.labels is not None:
            scored = ~np.isnan(held_out).any(axis=2)
            shift = Calibration.fit(held_out[scored], problem.take(np.nonzero(scored)[1])).shift
            network, held_out = replace(network, bias=network.bias + shift), held_out + shift
        return Fitted(
            replace(network.rescaled(self.scaler.scale, self.scaler.offset), floor=self.floor),
            self.scaler.undo(held_out),
            is_unbiased=problem.rows >= c.FEWEST_FOR_AN_ESTIMATE or bool(context.settings.spread),
            center_rows=np.unique(np.concatenate([each.center_rows for each in fits])),
            relevance=relevance(network, problem.x, context.rng),
            details=self._details(fits, position),
            ignored=self.errors,
        )

    @property
    def _dimensions(self) -> int:
        return 4 if self.leader.params.linear else 3

    def _best_for(self, fold: OuterFold, position: Floats) -> Floats:
        """Of the positions that the search could have chosen, the best on the training rows."""
        tried = [pair for pair in self.tried if np.allclose(pair[0], self._within_bounds(pair[0]))]
        if not tried:
            return position
        scored = self.validator.rows[np.nonzero(self.validator.problem.folds.is_held_out)[1]]
        known = np.isin(scored, fold.train)
        if not known.any():
            return self._within_bounds(np.zeros(self._dimensions))
        return min(tried, key=lambda pair: np.nan_to_num(pair[1] @ known, nan=np.inf))[0]

    def _within_bounds(self, position: Floats) -> Floats:
        """A user's bounds are on the spread itself, and the learned one may lie outside them."""
        settings = self.context.settings
        if settings.bounds == "auto" or settings.spread:
            return position
        return np.clip(position, *self.box(settings.bounds))

    def _described(self, kernel: Kernel, position: Floats) -> dict[str, Any]:
        moved = kernel.moved(_step(position))
        return {
            "spread": self.untuned_spread() * float(np.exp(_step(position)[0])),
            "shape": moved.shape,
            "ridge": moved.params.penalty,
        } | ({"linear": moved.params.slope_variance / self.unit**2} if moved.params.linear else {})

    def _details(self, fits: list[KernelFit], position: Floats) -> dict[str, Any]:
        of_units = float(self.shares[[kernel.metric is not None for kernel in self.kernels]].sum())
        groups = [
            {"distance": kernel.name, "share": share / of_units, "neurons": len(each.center_rows)}
            | self._described(kernel, position)
            for kernel, share, each in zip(self.kernels, self.shares, fits, strict=True)
            if kernel.metric
        ]
        return {"groups": groups, "linear_share": round(1 - of_units, 12)}

    def _network(self, fits: list[KernelFit], spread: float) -> Network:
        """The fits blended, and taking inputs in the problem's own units."""
        x, networks = self.problem.x, [each.network for each in fits]
        groups = tuple(
            self._at_spread(replace(units, weights=share * units.weights), spread)
            for share, network in zip(self.shares, networks, strict=True)
            for units in network.groups
        )
        bias = self.shares @ np.array([network.bias for network in networks])
        linear = np.tensordot(self.shares, np.array([each.linear for each in networks]), 1)
        network = Network(groups, bias, linear / self.unit)
        if self.problem.labels is None:
            return network
        # Past the training rows a value follows its trend; a class stays as at their edge.
        limits = np.array([x.min(axis=0), x.max(axis=0)])
        lifted = linear_limits(self.scaled, limits, self.context.rng) if linear.any() else None
        return replace(network, limits=limits, linear_limits=lifted)

    def _at_spread(self, units: Units, spread: float) -> Units:
        """The same units, with their metric stretched so that all groups have one spread."""
        assert units.metric is not None
        stretch, metric = spread / units.spreads[0], units.metric
        scale = metric.scale * stretch / self.unit
        metric = replace(metric, bends=metric.bends * self.unit, scale=scale)
        spreads = np.full(len(units.spreads), spread)
        return replace(units, centers=units.centers * stretch, spreads=spreads, metric=metric)


def _step(position: Floats) -> Floats:
    """As `KernelParams.moved` takes it.

    The learned settings are nearly right, so a cube spends most of the search close to them.
    """
    return np.append(np.sign(position) * np.abs(position) ** c.WARP, 0)[:4]


def _position(step: Floats) -> Floats:
    return np.sign(step) * np.abs(step) ** (1 / c.WARP)
