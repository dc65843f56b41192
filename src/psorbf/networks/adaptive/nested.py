"""Nested cross-validation: kernels are learned, blended and scored outer fold by outer fold."""

from dataclasses import replace

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.blend import Blender
from psorbf.networks.adaptive.distances import (
    DISTANCES,
    LINEAR_MODEL,
    Candidate,
    learn_candidate,
    plain_kernel,
)
from psorbf.networks.adaptive.fitting import OuterFold, score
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
            self.candidates = self._learn()
            self.shares, *self.fold_shares = self._blend()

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

    def _learn(self) -> list[Candidate]:
        problem, context = self.problem, self.context
        context.progress("Learning the distances")
        distances = [each for each in DISTANCES if problem.x.shape[1] in each.inputs]
        training = [fold.train for fold in self.folds]
        learned = context.workers.map(
            lambda job: learn_candidate(job[0], problem, training, job[1]),
            zip(distances, context.rng.spawn(len(distances)), strict=True),
        )
        return [*learned, Candidate(LINEAR_MODEL, [LINEAR_MODEL] * len(self.folds))]

    def _blend(self) -> list[Floats]:
        """The shares by all the scored rows, and then by those that each fold trains on."""
        self.context.progress("Blending")
        trials = [
            OuterFold(
                fold.repeat,
                self._thinned(fold.train, c.TRIAL_ROWS),
                np.sort(self._thinned(fold.rows, c.TRIAL_SCORED_ROWS)),
            )
            for fold in self.folds
        ]
        parts = [trial.of(self.problem) for trial in trials]

        def outputs(candidate: Candidate) -> Floats:
            return np.concatenate(
                [
                    KernelRidge(kernel, part).held_out(kernel.params)[part.folds.is_held_out]
                    for kernel, part in zip(candidate.out_of_fold, parts, strict=True)
                ]
            )

        scored = np.concatenate([trial.rows for trial in trials])
        held_out = np.array(self.context.workers.map(outputs, self.candidates))
        is_large = self.problem.rows > c.ALL_SCORED_ROWS
        most = c.MOST_KERNELS_OF_LARGE if is_large else c.MOST_KERNELS
        blender = Blender(held_out, self.problem.take(scored), most)

        def shares(counted: Bools) -> Floats:
            return blender.shares(counted, len(np.unique(scored[counted])))

        known = [np.isin(scored, fold.train) for fold in self.folds]
        return [shares(counted) for counted in (np.ones(len(scored), bool), *known)]

    def _thinned(self, rows: Ints, count: int) -> Ints:
        return self.problem.folds.ordered(self.problem.draw(rows, count, self.context.rng))
