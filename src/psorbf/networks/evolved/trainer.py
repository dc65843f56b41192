"""The paper's network: the swarm finds the number of units, their centres and their widths."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.settings import Settings
from psorbf.data.folds import stratified_order
from psorbf.errors import UserError
from psorbf.networks.evolved.fitness import SearchedWeights, SolvedWeights
from psorbf.networks.evolved.hidden import HiddenLayer, cluster_centers
from psorbf.networks.evolved.particle import Layout, Parts
from psorbf.networks.evolved.polish import Polisher
from psorbf.networks.network import Network, Units
from psorbf.networks.problem import Problem, Scores
from psorbf.networks.trainer import Context, Fitted, Trainer
from psorbf.workers import blocks

MOST_NEURONS = 200
# A few units need only so many rows to be placed. Solved weights are refitted on every row.
SEARCH_ROWS, POLISH_ROWS = 2_000, 20_000
POLISH_EVALUATIONS = 3_000
# The ends of the scan, in typical distances between rows.
NARROWEST, WIDEST = 0.03, 10.0
# Most units start open: nothing guides a closed unit, so a swarm seldom wins one back.
CLOSED, OPEN = -0.25, 1.0
# Work is cut into blocks of about this many numbers, which stay in the cache.
BLOCK_CELLS = 2**17


class EvolvedTrainer(Trainer):
    scaling = "standard"
    swarm_size = 30
    iterations = 60
    patience = 30

    def __init__(self, problem: Problem, context: Context) -> None:
        super().__init__(problem, context)
        settings = context.settings.evolved
        least = SEARCH_ROWS // 4 // max(problem.targets.shape[1], 2)  # so that rare classes count
        self._priority = stratified_order(
            np.arange(problem.rows), problem.labels, context.rng, least
        )
        self._sample = problem.sampled(np.sort(self._priority[:SEARCH_ROWS]))
        self._hidden = HiddenLayer(self._sample.x)
        self._solver = SolvedWeights(self._sample, problem)
        is_solved = settings.weights == "solve"
        self._fitness = self._solver if is_solved else SearchedWeights(self._sample, problem)
        searched_outputs = 0 if is_solved else problem.targets.shape[1]
        self.layout = Layout(settings.max_neurons, problem.x.shape[1], searched_outputs)
        self.objective = self._fitness.name
        self.polish_evaluations = POLISH_EVALUATIONS if settings.polish else 0
        self._held_out_by_polish: dict[bytes, Floats] = {}

    @classmethod
    def check(cls, rows: int, inputs: int, settings: Settings) -> None:
        if settings.evolved.max_neurons > MOST_NEURONS:
            raise UserError(
                f"evolved.max_neurons is {settings.evolved.max_neurons:,}, but a swarm can place "
                f"at most {MOST_NEURONS}. Lower it, or use --network adaptive for a large network."
            )

    def scan_range(self) -> tuple[float, float]:
        return NARROWEST * self.problem.typical_distance, WIDEST * self.problem.typical_distance

    def position_at(self, spread: float) -> Floats:
        return self._with_solved_weights(self.layout.uniform(OPEN, self._plain_centers, spread, 0))

    def box(self, bounds: tuple[float, float]) -> tuple[Floats, Floats]:
        x, (least, greatest) = self.problem.x, self._weight_bounds()
        return (
            self.layout.uniform(CLOSED, x.min(axis=0), bounds[0], least).position(),
            self.layout.uniform(OPEN, x.max(axis=0), bounds[1], greatest).position(),
        )

    def describe(self, position: Floats) -> dict[str, Any]:
        parts = self.layout.parts(position)
        spreads = np.exp(parts.log_spreads[parts.is_open])
        return {"spread": float(np.median(spreads)), "neurons": len(spreads)}

    def scan(self, spreads: Floats) -> Scores:
        def score(swarm: Parts, responses: Floats) -> Scores:
            return self._sample.score(self._solver.outputs(swarm, responses))

        return self._in_blocks(score, np.array([self.position_at(spread) for spread in spreads]))

    def evaluate(self, positions: Floats) -> Scores:
        return self._in_blocks(self._fitness.evaluate, positions)

    def validate(self, positions: Floats) -> Scores:
        # Searched weights have seen every row, so each fold solves for its own.
        return self._in_blocks(self._solver.evaluate, positions)

    def polish(
        self, position: Floats, lower: Floats, upper: Floats, budget: int
    ) -> tuple[Floats, int]:
        parts, rows = self.layout.parts(position.copy()), np.sort(self._priority[:POLISH_ROWS])
        units, low, high = (
            np.column_stack([each.centers, each.log_spreads])[parts.is_open]
            for each in map(self.layout.parts, (position, lower, upper))
        )
        show = partial(self.context.progress, "Polishing", total=budget)
        polished = Polisher(self.problem.sampled(rows)).polish(units, low, high, budget, show)
        if polished is None:
            return position, 0
        parts.centers[parts.is_open] = polished.units[:, :-1]
        parts.log_spreads[parts.is_open] = polished.units[:, -1]
        position = self._with_solved_weights(parts)
        held_out = np.full((1, *self.problem.targets.shape), np.nan)
        held_out[0, rows] = polished.held_out
        self._held_out_by_polish[position.tobytes()] = held_out
        return position, polished.evaluations

    def fit(self, position: Floats) -> Fitted:
        x, swarm = self.problem.x, self.layout.parts(position[None])
        layers = (HiddenLayer(x[block]) for block in blocks(len(x), BLOCK_CELLS // x.shape[1]))
        responses = np.concatenate([_responses(layer, swarm) for layer in layers], axis=-1)
        fitness = type(self._fitness)(self.problem, self.problem)
        weights, is_open = fitness.weights(swarm, responses)[0], swarm.is_open[0]
        spreads = np.exp(swarm.log_spreads[0, is_open])
        units = Units(swarm.centers[0, is_open], spreads, weights[:-1][is_open])
        # The polish's folds moved their own centres, so their outputs flatter the network less.
        held_out = self._held_out_by_polish.get(position.tobytes())
        if held_out is None:
            held_out = fitness.outputs(swarm, responses)[0]
        network = Network((units,), weights[-1])
        # Fitting p numbers to n rows flatters the error by about p / n. The centres and spreads
        # were only partly fitted to each held-out row: half of that was measured.
        optimism = 1 + (units.centers.size + len(spreads)) / (2 * len(x))
        return Fitted(network, held_out, is_unbiased=False, optimism=optimism, notes=self._notes())

    @cached_property
    def _plain_centers(self) -> Floats:
        return cluster_centers(self._sample.x, self.layout.units, self.context.rng)

    def _weight_bounds(self) -> tuple[Floats, Floats]:
        """Of searched weights. The bias, which comes last, stays among the targets."""
        targets = self.problem.targets[:, : self.layout.searched_outputs]
        low, high = targets.min(axis=0), targets.max(axis=0)
        given = self.context.settings.evolved.weight_bounds
        least, greatest = (low - high, high - low) if given == "auto" else given
        is_bias = np.arange(self.layout.units + 1)[:, None] == self.layout.units
        return np.where(is_bias, low, least), np.where(is_bias, high, greatest)

    def _with_solved_weights(self, parts: Parts) -> Floats:
        if self.layout.searched_outputs:
            swarm = self.layout.parts(parts.position()[None])
            weights = self._solver.weights(swarm, _responses(self._hidden, swarm))
            parts = replace(parts, weights=weights[0])
        return parts.position()

    def _in_blocks(self, score: Callable[[Parts, Floats], Scores], positions: Floats) -> Scores:
        def task(block: slice) -> Scores:
            swarm = self.layout.parts(positions[block])
            return score(swarm, _responses(self._hidden, swarm))

        sample = self._sample
        cells = sample.rows * self.layout.units + sample.targets.size * sample.folds.repeats
        scored = self.context.workers.map(task, blocks(len(positions), BLOCK_CELLS // cells))
        return Scores(
            np.concatenate([each.error for each in scored]),
            np.concatenate([each.score for each in scored]),
        )

    def _notes(self) -> tuple[str, ...]:
        classes = self.problem.targets.shape[1]
        if self.problem.labels is None or self.layout.units >= classes - 1:
            return ()
        return (
            f"{self.layout.units} units are few for {classes} classes. For better accuracy, set "
            "evolved.max_neurons to at least the number of classes.",
        )


def _responses(hidden: HiddenLayer, swarm: Parts) -> Floats:
    responses = hidden.responses(swarm.centers, swarm.log_spreads)
    responses *= swarm.is_open[..., None]
    return responses
