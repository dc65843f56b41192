"""From the swarm's basis to the finished network: learn, score, blend and fit."""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.adaptive.basis import Basis
from psorbf.networks.adaptive.blend import Blender
from psorbf.networks.adaptive.final import GroupFit, center_count, fit_capped, fit_exact
from psorbf.networks.adaptive.groups import Candidate, Group, learn_candidate, learned_distances
from psorbf.networks.adaptive.judge import Judge
from psorbf.networks.adaptive.sample import Sample
from psorbf.networks.trainer import Context

MOST_PARTS = 5
# Up to this many rows all are scored. With more, enough are for a precise estimate.
ALL_SCORED_ROWS = 2000
ONE_PART_ROWS = 5000
LARGEST_PART = 4000
TRIAL_ROWS = 3000
FEWEST_TO_LEARN_FROM = 20
# A group must earn more of the blend where fitting it is costly.
LEAST_SHARE, LEAST_SHARE_OF_LARGE = 0.08, 0.25


@dataclass(frozen=True)
class Part:
    """Whole folds of one repeat, hidden together from the learning of a distance."""

    repeat: int
    rows: Ints


@dataclass(frozen=True)
class Ensemble:
    groups: list[Group]
    shares: Floats
    fits: list[GroupFit]
    held_out: Floats  # (repeats, rows, outputs)


def cut_parts(sample: Sample, folds: Ints, rng: np.random.Generator) -> list[Part]:
    rows, count = len(sample.x), min(int(folds.max()) + 1, MOST_PARTS)
    parts = [
        Part(repeat, sample.draw(np.flatnonzero(fold_of_row % count == part), LARGEST_PART, rng))
        for repeat, fold_of_row in enumerate(folds)
        for part in range(count)
    ]
    return parts if rows <= ALL_SCORED_ROWS else parts[: -(-ONE_PART_ROWS // rows)]


class Builder:
    def __init__(self, sample: Sample, folds: Ints, parts: list[Part], context: Context) -> None:
        self.sample, self.folds, self.parts, self.context = sample, folds, parts, context
        self.centers = center_count(len(sample.x), context)

    def build(self, basis: Basis, judge: Judge) -> Ensemble:
        self.context.progress("Learning the distances")
        candidates = self._candidates(basis, judge)
        self.context.progress("Cross-validating")
        trials = self._trials(candidates)
        shares, held_out = self._blend(trials)

        self.context.progress("Training on all rows")
        groups = [c.final for c, share in zip(candidates, shares, strict=True) if share]
        shares = shares[shares > 0]
        fits = self._fit(groups)
        if len(self.parts) == 1:
            # The final distances never saw this part, so the full-size network can be scored.
            held_out[0, self.parts[0].rows] = np.tensordot(shares, [f.held_out for f in fits], 1)
        return Ensemble(groups, shares, fits, held_out + self.sample.mean)

    def _candidates(self, basis: Basis, judge: Judge) -> list[Candidate]:
        sample, context = self.sample, self.context
        plain = Group.plain(basis, sample.x.shape[1])
        candidates = [Candidate(plain, [plain] * len(self.parts))]
        if context.settings.spread is not None or len(sample.x) < FEWEST_TO_LEARN_FROM:
            return candidates
        hidden, names = [part.rows for part in self.parts], learned_distances(sample.x.shape[1])
        return candidates + context.workers.map(
            lambda job: learn_candidate(job[0], sample, hidden, basis, judge, job[1]),
            zip(names, context.rng.spawn(len(names)), strict=True),
        )

    def _others(self, part: Part) -> Ints:
        return np.delete(np.arange(len(self.sample.x)), part.rows)

    def _trials(self, candidates: list[Candidate]) -> list[Floats]:
        """For each part, every candidate's held-out outputs: (candidates, rows, outputs)."""
        trials = []
        for index, part in enumerate(self.parts):
            others, folds = self._others(part), self.folds[part.repeat, part.rows]
            blind = [candidate.blind[index] for candidate in candidates]
            if self.centers < len(self.sample.x) and len(self.parts) > 1:
                # These outputs are the ones reported, so they must feel the user's cap.
                fits = [self._fit_capped(group, part) for group in blind]
            else:
                others = self.sample.draw(others, TRIAL_ROWS, self.context.rng)
                fits = self._fit_exact(blind, others, part.rows, folds)
            trials.append(np.array([fit.held_out for fit in fits]))
        return trials

    def _blend(self, trials: list[Floats]) -> tuple[Floats, Floats]:
        """The shares, and held-out outputs in which a part is blended as the others suggest."""
        scored = np.concatenate([part.rows for part in self.parts])
        least = LEAST_SHARE if len(self.parts) > 1 else LEAST_SHARE_OF_LARGE
        blender = Blender(np.concatenate(trials, axis=1), self.sample.take(scored), least)
        shares = blender.shares(np.arange(len(scored)), len(np.unique(scored)))
        held_out = np.full((len(self.folds), *self.sample.targets.shape), np.nan)
        if len(self.parts) > 1:
            for part, trial in zip(self.parts, trials, strict=True):
                rest = np.flatnonzero(~np.isin(scored, part.rows))
                blind_shares = blender.shares(rest, len(np.unique(scored[rest])))
                held_out[part.repeat, part.rows] = np.tensordot(blind_shares, trial, 1)
        return shares, held_out

    def _fit(self, groups: list[Group]) -> list[GroupFit]:
        part = self.parts[0]
        if self.centers < len(self.sample.x):
            return [self._fit_capped(group, part) for group in groups]
        return self._fit_exact(groups, self._others(part), part.rows, self.folds[0, part.rows])

    def _fit_exact(
        self, groups: list[Group], others: Ints, scored: Ints, folds: Ints
    ) -> list[GroupFit]:
        return self.context.workers.map(
            lambda group: fit_exact(group, self.sample, others, scored, folds),
            groups,
            bytes_each=32 * (len(others) + len(scored)) ** 2,
        )

    def _fit_capped(self, group: Group, part: Part) -> GroupFit:
        return fit_capped(
            group, self.sample, self._others(part), part.rows, self.centers, self.context
        )
