"""Nested cross-validation: kernels are learned, blended and scored outer fold by outer fold."""

from dataclasses import replace

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.blend import Blender
from psorbf.networks.adaptive.distances import (
    KRIGING,
    LINEAR_MODEL,
    Candidate,
    Distance,
    first_distances,
    is_quiet,
    learn_candidate,
    plain_kernel,
)
from psorbf.networks.adaptive.fitting import OuterFold, score
from psorbf.networks.adaptive.kernel import Kernel
from psorbf.networks.adaptive.kernel_ridge import KernelRidge
from psorbf.networks.problem import Problem
from psorbf.networks.trainer import Context


class Nested:
    shares: Floats  # of the candidates' final kernels
    fold_shares: list[Floats]  # of each outer fold's

    def __init__(self, problem: Problem, context: Context, spread: float | None) -> None:
        """A fixed `spread`, in typical distances, leaves nothing to learn."""
        self.problem, self.context = problem, context
        self.folds = self._outer_folds()
        if spread or problem.rows < c.FEWEST_TO_LEARN_FROM:
            plain = plain_kernel(problem, spread)
            self.candidates = [Candidate(plain, [plain] * len(self.folds))]
            self.shares = np.ones(1)
            self.fold_shares = [self.shares] * len(self.folds)
        else:
            self.candidates, (self.shares, *self.fold_shares) = self._compete()

    def held_out(self, index: int, step: Floats) -> Floats:
        """An outer fold's outputs from its own shares and kernels, these moved by `step`."""
        fold, shares = self.folds[index], self.fold_shares[index]
        fold = replace(fold, train=self._thinned(fold.train, c.SCORING_ROWS))
        kept = np.flatnonzero(shares)
        kernels = [self.candidates[each].out_of_fold[index].moved(step) for each in kept]
        return np.tensordot(shares[kept], score(kernels, self.problem, fold, self.context), 1)

    def _outer_folds(self) -> list[OuterFold]:
        folds, rows, outer = self.problem.folds, self.problem.rows, []
        are_many = rows > c.MANY_ROWS and folds.trains_on_the_rest
        for repeat, _, held_out in folds.merged(
            c.OUTER_FOLDS_OF_MANY if are_many else c.OUTER_FOLDS
        ):
            scored = self._thinned(np.flatnonzero(held_out), c.LARGEST_OUTER_FOLD)
            train = folds.ordered(np.flatnonzero(folds.training_for(repeat, scored)))
            outer.append(OuterFold(repeat, train, scored))
            if are_many and rows > c.ALL_SCORED_ROWS and len(scored) >= c.ENOUGH_SCORED:
                return outer[-1:]
        return outer

    def _learn(self, distances: list[Distance]) -> list[Candidate]:
        training = [fold.train for fold in self.folds]
        return self.context.workers.map(
            lambda job: learn_candidate(job[0], self.problem, training, job[1]),
            zip(distances, self.context.rng.spawn(len(distances)), strict=True),
        )

    def _compete(self) -> tuple[list[Candidate], list[Floats]]:
        """The candidates, and their shares by all scored rows and then by each fold's own."""
        problem = self.problem
        self.context.progress("Learning the distances")
        linear = Candidate(LINEAR_MODEL, [LINEAR_MODEL] * len(self.folds))
        candidates = [*self._learn(first_distances(problem)), linear]
        self.context.progress("Blending")
        trials = [
            OuterFold(
                fold.repeat,
                self._thinned(fold.train, c.TRIAL_ROWS),
                np.sort(self._thinned(fold.rows, c.TRIAL_SCORED_ROWS)),
            )
            for fold in self.folds
        ]
        parts = [trial.of(problem) for trial in trials]
        scored = np.concatenate([trial.rows for trial in trials])
        truth = problem.take(scored)
        held_out = self.context.workers.map(lambda one: _tried(one.out_of_fold, parts), candidates)
        # In time order the first folds have few rows to learn from, and their errors would
        # drown the others'.
        periods = np.repeat(np.arange(len(trials)), [len(trial.rows) for trial in trials])
        periods *= problem.folds.is_past_only
        latest = np.flatnonzero(periods == periods[-1])
        if is_quiet(problem, [each[latest] for each in held_out], truth.take(latest)):
            candidates = self._learn([KRIGING]) + candidates
            held_out.insert(0, _tried(candidates[0].out_of_fold, parts))

        most = c.MOST_KERNELS_OF_LARGE if problem.rows > c.ALL_SCORED_ROWS else c.MOST_KERNELS
        blender = Blender(np.array(held_out), truth, most, periods)

        def shares(counted: Bools) -> Floats:
            return blender.shares(counted, len(np.unique(scored[counted])))

        of_folds = [shares(np.isin(scored, fold.train)) for fold in self.folds]
        first, is_small = candidates[0].final, problem.rows <= c.KRIGING_ROWS
        if first.name == KRIGING.name and is_small and problem.folds.are_rows_independent:
            # A fold of so few rows can miss the likelihood's peak. So the final kernel is judged,
            # with Akaike's penalty for having seen the rows.
            errors = _tried([first] * len(parts), parts) - truth.targets
            held_out[0] = truth.targets + errors * np.exp((truth.x.shape[1] + 2) / problem.rows)
            blender = Blender(np.array(held_out), truth, most, periods)
        return candidates, [shares(np.ones(len(scored), bool)), *of_folds]

    def _thinned(self, rows: Ints, count: int) -> Ints:
        return self.problem.folds.ordered(self.problem.draw(rows, count, self.context.rng))


def _tried(kernels: list[Kernel], parts: list[Problem]) -> Floats:
    """Each outer fold's held-out outputs from its own kernel, end to end."""
    return np.concatenate(
        [
            KernelRidge(kernel, part).held_out(kernel.params)[part.folds.is_held_out]
            for kernel, part in zip(kernels, parts, strict=True)
        ]
    )
