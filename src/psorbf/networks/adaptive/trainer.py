"""The adaptive network's search space and fitness."""

from dataclasses import replace
from typing import Any

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.settings import Settings
from psorbf.errors import UserError
from psorbf.networks.adaptive.cross_validator import CrossValidator
from psorbf.networks.adaptive.ensemble import Builder, Ensemble, outer_folds
from psorbf.networks.adaptive.kernel_params import RIDGES, SHAPES, KernelParams
from psorbf.networks.adaptive.relevance import relevance
from psorbf.networks.adaptive.sample import Sample
from psorbf.networks.network import Network, Units
from psorbf.networks.problem import Criterion, Problem, Scores
from psorbf.networks.trainer import Context, Fitted, Trainer

MOST_ROWS, MOST_INPUTS, MOST_CELLS = 5_000_000, 20_000, 1_000_000_000
SEARCH_ROWS = 1000
RELEVANCE_ROWS = 200
# With fewer rows, even the three tuned settings flatter the cross-validated score.
FEWEST_FOR_AN_ESTIMATE = 20

PLAIN_SHAPE, PLAIN_RIDGE = 1.5, 0.05
# The shape's range runs past 2, so that a fair share of particles try the exact Gaussian.
SHAPE_RANGE = (SHAPES[0], 2.3)
# The third coordinate is a depth from 0 to 1, and the log ridge falls by this power of it.
# Noisy data's ridges then fill half the range, while noise-free data can still go very low.
DEPTH_POWER = 2.2
LOG_RIDGE_RANGE = float(np.log(RIDGES[1] / RIDGES[0]))


class AdaptiveTrainer(Trainer):
    scaling = "standard"
    swarm_size = 8
    iterations = 5
    patience = None

    def __init__(self, problem: Problem, context: Context) -> None:
        super().__init__(problem, context)
        if problem.labels is not None:
            self.objective = Criterion.CV_BRIER
        self.unit = problem.typical_distance
        mean = np.average(problem.targets, axis=0, weights=problem.row_weights)
        self.sample = Sample(
            problem.x / self.unit, problem.targets - mean, mean, problem.row_weights, problem.labels
        )
        self.outer = outer_folds(self.sample, problem.folds, context.rng)
        rows = np.arange(problem.rows)
        if len(self.outer) == 1 and problem.folds.is_held_out[:, self.outer[0].train].any():
            rows = self.outer[0].train
        rows = problem.folds.ordered(self.sample.draw(rows, SEARCH_ROWS, context.rng))
        self.searched = problem.take(rows)
        low, high = (0, np.inf) if context.settings.bounds == "auto" else context.settings.bounds
        spreads = low / self.unit, high / self.unit
        self.validator = CrossValidator(self.sample.take(rows), self.searched.folds, spreads)

    @classmethod
    def check(cls, rows: int, inputs: int, settings: Settings) -> None:
        if rows > MOST_ROWS or inputs > MOST_INPUTS or rows * inputs > MOST_CELLS:
            raise UserError(
                f"adaptive takes at most {MOST_ROWS:,} training rows, {MOST_INPUTS:,} inputs and "
                f"{MOST_CELLS:,} values, and there are {rows:,} rows of {inputs:,} inputs (a "
                "category counts as one). Train on a sample of the rows, or set `features`."
            )

    @classmethod
    def auto_folds(cls, rows: int) -> int:
        return rows  # leave-one-out comes free with the fit, and its error here is smooth

    def scan_range(self) -> tuple[float, float]:
        return self.unit / 50, self.unit * 10

    def position_at(self, spread: float) -> Floats:
        depth = (np.log(RIDGES[1] / PLAIN_RIDGE) / LOG_RIDGE_RANGE) ** (1 / DEPTH_POWER)
        return np.array([np.log(spread), PLAIN_SHAPE, depth])

    def box(self, bounds: tuple[float, float]) -> tuple[Floats, Floats]:
        lower, upper = np.array([np.log(bounds), SHAPE_RANGE, (0, 1)]).T
        return lower, upper

    def describe(self, position: Floats) -> dict[str, Any]:
        return self._described(self._basis(position))

    def evaluate(self, positions: Floats) -> Scores:
        held_out = self.context.workers.map(self.validator.held_out, map(self._basis, positions))
        scores = self.searched.score(np.array(held_out) + self.sample.mean)
        if self.problem.labels is None:
            return scores
        return replace(
            scores, error=np.array([self.validator.loss(outputs) for outputs in held_out])
        )

    def fit(self, position: Floats) -> Fitted:
        builder = Builder(self.sample, self.problem.folds, self.outer, self.context)
        ensemble = builder.build(self._basis(position), self.validator)
        network = Network(tuple(self._units(ensemble)), self.sample.mean)
        rows = self.sample.draw(np.arange(self.problem.rows), RELEVANCE_ROWS, self.context.rng)
        groups = [
            {"distance": group.name, "share": share, "neurons": len(fit.center_rows)}
            | self._described(group.basis)
            for group, share, fit in zip(
                ensemble.groups, ensemble.shares, ensemble.fits, strict=True
            )
        ]
        was_fixed = self.context.settings.spread is not None
        return Fitted(
            network,
            ensemble.held_out,
            is_unbiased=self.problem.rows >= FEWEST_FOR_AN_ESTIMATE or was_fixed,
            center_rows=np.unique(np.concatenate([fit.center_rows for fit in ensemble.fits])),
            relevance=relevance(network, self.problem.x[rows]),
            details={"groups": groups},
        )

    def _basis(self, position: Floats) -> KernelParams:
        log_spread, shape, depth = position.tolist()
        ridge = RIDGES[1] * float(np.exp(-LOG_RIDGE_RANGE * depth**DEPTH_POWER))
        return KernelParams(float(np.exp(log_spread)) / self.unit, min(shape, SHAPES[1]), ridge)

    def _described(self, basis: KernelParams) -> dict[str, Any]:
        return {"spread": basis.spread * self.unit, "shape": basis.shape, "ridge": basis.penalty}

    def _units(self, ensemble: Ensemble) -> list[Units]:
        """Each group with its share in its weights, taking inputs in the problem's own units."""
        return [
            replace(
                fit.units,
                weights=share * fit.units.weights,
                metric=replace(
                    group.metric,
                    bends=group.metric.bends * self.unit,
                    scale=group.metric.scale / self.unit,
                ),
            )
            for group, share, fit in zip(
                ensemble.groups, ensemble.shares, ensemble.fits, strict=True
            )
        ]
