"""From the swarm's basis to the finished network: learn, score, blend and fit."""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.data.folds import Folds
from psorbf.networks.adaptive.blend import Blender
from psorbf.networks.adaptive.cross_validator import CrossValidator
from psorbf.networks.adaptive.final import KernelFit, center_count, fit_kernel_ridge, fit_nystrom
from psorbf.networks.adaptive.kernel_params import KernelParams
from psorbf.networks.adaptive.kernels import Candidate, Kernel, learn_candidate, learned_distances
from psorbf.networks.adaptive.sample import Sample
from psorbf.networks.trainer import Context

MOST_OUTER_FOLDS = 5
# Up to this many rows all are scored. With more, enough are for a precise estimate.
ALL_SCORED_ROWS = 2000
ONE_FOLD_ROWS = 5000
LARGEST_OUTER_FOLD = 4000
TRIAL_ROWS = 3000
FEWEST_TO_LEARN_FROM = 20
# A group must earn more of the blend where fitting it is costly.
LEAST_SHARE, LEAST_SHARE_OF_LARGE = 0.08, 0.25


@dataclass(frozen=True)
class OuterFold:
    """Of the nested cross-validation: a distance is learned on `train`, and scores `rows`."""

    repeat: int
    train: Ints
    rows: Ints


@dataclass(frozen=True)
class Ensemble:
    groups: list[Kernel]
    shares: Floats
    fits: list[KernelFit]
    held_out: Floats  # (repeats, rows, outputs)


def outer_folds(sample: Sample, folds: Folds, rng: np.random.Generator) -> list[OuterFold]:
    outer = []
    for repeat, _, held_out in folds.merged(MOST_OUTER_FOLDS):
        rows = folds.ordered(sample.draw(np.flatnonzero(held_out), LARGEST_OUTER_FOLD, rng))
        outer.append(OuterFold(repeat, np.flatnonzero(folds.training_for(repeat, rows)), rows))
    if folds.is_past_only:
        outer.reverse()  # the latest is most like the network that is delivered
    return (
        outer if len(sample.x) <= ALL_SCORED_ROWS else outer[: -(-ONE_FOLD_ROWS // len(sample.x))]
    )


class Builder:
    def __init__(
        self, sample: Sample, folds: Folds, outer: list[OuterFold], context: Context
    ) -> None:
        self.sample, self.folds, self.outer, self.context = sample, folds, outer, context
        self.centers = center_count(len(sample.x), context)

    def build(self, basis: KernelParams, validator: CrossValidator) -> Ensemble:
        self.context.progress("Learning the distances")
        candidates = self._candidates(basis, validator)
        self.context.progress("Cross-validating")
        trials = self._trials(candidates)
        shares, held_out = self._blend(trials)

        self.context.progress("Training on all rows")
        groups = [c.final for c, share in zip(candidates, shares, strict=True) if share]
        shares = shares[shares > 0]
        fits = self._fit(groups)
        if len(self.outer) == 1:
            # The final distances never saw this part, so the full-size network can be scored.
            rows = self.outer[0].rows
            held_out[0, rows] = np.tensordot(shares, [f.held_out[: len(rows)] for f in fits], 1)
        return Ensemble(groups, shares, fits, held_out + self.sample.mean)

    def _candidates(self, basis: KernelParams, validator: CrossValidator) -> list[Candidate]:
        sample, context = self.sample, self.context
        plain = Kernel.plain(basis, sample.x.shape[1])
        candidates = [Candidate(plain, [plain] * len(self.outer))]
        if context.settings.spread is not None or len(sample.x) < FEWEST_TO_LEARN_FROM:
            return candidates
        training, names = [part.train for part in self.outer], learned_distances(sample.x.shape[1])
        return candidates + context.workers.map(
            lambda job: learn_candidate(job[0], sample, training, basis, validator, job[1]),
            zip(names, context.rng.spawn(len(names)), strict=True),
        )

    def _trials(self, candidates: list[Candidate]) -> list[Floats]:
        """For each outer fold, every candidate's held-out outputs: (candidates, rows, outputs)."""
        trials = []
        for index, part in enumerate(self.outer):
            kernels = [candidate.out_of_fold[index] for candidate in candidates]
            if self.centers < len(self.sample.x) and len(self.outer) > 1:
                # These outputs are the ones reported, so they must feel the user's cap.
                fits = [self._fit_nystrom(kernel, part) for kernel in kernels]
            else:
                others = self.sample.draw(part.train, TRIAL_ROWS, self.context.rng)
                rows = np.concatenate([others, part.rows])
                folds = self.folds.scoring(part.repeat, others, part.rows)
                fits = self._fit_kernel_ridge(kernels, rows, folds)
            trials.append(np.array([fit.held_out for fit in fits]))
        return trials

    def _blend(self, trials: list[Floats]) -> tuple[Floats, Floats]:
        """The shares, and held-out outputs in which a part is blended as the others suggest."""
        scored = np.concatenate([part.rows for part in self.outer])
        least = LEAST_SHARE if len(self.outer) > 1 else LEAST_SHARE_OF_LARGE
        blender = Blender(np.concatenate(trials, axis=1), self.sample.take(scored), least)
        shares = blender.shares(np.arange(len(scored)), len(np.unique(scored)))
        held_out = np.full((self.folds.repeats, *self.sample.targets.shape), np.nan)
        if len(self.outer) > 1:
            for part, trial in zip(self.outer, trials, strict=True):
                rest = np.flatnonzero(~np.isin(scored, part.rows))
                other_shares = blender.shares(rest, len(np.unique(scored[rest])))
                held_out[part.repeat, part.rows] = np.tensordot(other_shares, trial, 1)
        return shares, held_out

    def _fit(self, groups: list[Kernel]) -> list[KernelFit]:
        """On all rows, with held-out outputs that start with those of the first outer fold."""
        part = self.outer[0]
        if self.centers < len(self.sample.x):
            return [self._fit_nystrom(group, part) for group in groups]
        rest = np.setdiff1d(np.arange(len(self.sample.x)), np.append(part.train, part.rows))
        last = np.concatenate([part.rows, rest])
        folds = self.folds.scoring(part.repeat, part.train, last)
        return self._fit_kernel_ridge(groups, np.concatenate([part.train, last]), folds)

    def _fit_kernel_ridge(self, groups: list[Kernel], rows: Ints, folds: Folds) -> list[KernelFit]:
        return self.context.workers.map(
            lambda group: fit_kernel_ridge(group, self.sample, rows, folds),
            groups,
            bytes_each=32 * len(rows) ** 2,
        )

    def _fit_nystrom(self, group: Kernel, part: OuterFold) -> KernelFit:
        return fit_nystrom(group, self.sample, part.train, part.rows, self.centers, self.context)
