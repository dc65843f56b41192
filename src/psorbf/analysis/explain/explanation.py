"""`psorbf.explain`: importance, effect curves and surfaces, from a run's folder."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from psorbf.analysis.explain.charts import explanation_charts
from psorbf.analysis.explain.effects import Effect, category_effect, interactions, numeric_effect
from psorbf.analysis.explain.importance import Importance, importance
from psorbf.analysis.explain.swaps import Swaps
from psorbf.analysis.run import Findings, FinishedRun, RunFolder, opened
from psorbf.analysis.values import written
from psorbf.arrays import Floats, Ints, at_most
from psorbf.output.figures.writing import Charts

# Predictions are nearly all of the cost, so the features share a number of rows.
SHARED_ROWS, FEWEST_ROWS, MOST_ROWS = 4000, 100, 600
MOST_REPEATS = 10
FEW_SCORED_ROWS = 20
SURFACES, SURFACE_ROWS = 3, 300
PAIRED_FEATURES, PAIRING_ROWS = 5, 80
LEAST_PAIRED_SHARE = 0.01
SUREST = 1e-12  # keeps log-odds finite


@dataclass(frozen=True, repr=False)
class Explanation(Findings):
    command = "explain"
    responses: Ints  # those that are explained
    weights: Floats  # (responses,): what makes their squared errors comparable
    permuted: Importance
    scored_rows: int
    curves: list[Effect]  # the most important first
    surfaces: list[Effect]  # the strongest interaction first

    @property
    def shares(self) -> Floats:
        return _shares(self.permuted, self.weights)

    @property
    def ranking(self) -> Ints:
        return _ranking(self.permuted, self.weights)

    @property
    def importance(self) -> dict[str, float]:
        """Each feature's share, the largest first. They sum to 1, unless none matters."""
        names = self.run.model.schema.feature_names
        return {names[feature]: float(self.shares[feature]) for feature in self.ranking}

    @property
    def effects(self) -> dict[str, dict[str, Any]]:
        """By feature: its `values`, and at each the `effect` on each response."""
        return {
            self.names(curve)[0]: {"values": self.knots(curve)[0], "effect": self._named(curve)}
            for curve in self.curves
        }

    @property
    def pairs(self) -> list[dict[str, Any]]:
        """Each has `features`, their two lists of `values`, and a grid of `effect`."""
        return [
            {"features": self.names(each), "values": self.knots(each), "effect": self._named(each)}
            for each in self.surfaces
        ]

    @property
    def response_names(self) -> list[str]:
        return [self.run.response_names[index] for index in self.responses]

    @property
    def effect_names(self) -> list[str]:
        """The responses, and after them each class's log-odds."""
        names = self.response_names
        classes = names if self.run.model.schema.classes else []
        return names + [f"log_odds_{name.removeprefix('p_')}" for name in classes]

    def names(self, effect: Effect) -> list[str]:
        return [self.run.model.schema.features[index].name for index in effect.features]

    def knots(self, effect: Effect) -> list[Any]:
        """In the user's terms: numbers, dates, times, or the names of categories."""
        features = [self.run.model.schema.features[index] for index in effect.features]
        return [
            [written(knot, feature) for knot in knots]
            if feature.categories or feature.holds_dates
            else knots
            for feature, knots in zip(features, effect.knots, strict=True)
        ]

    def charts(self) -> Charts:
        return explanation_charts(self)

    def content(self) -> dict[str, Any]:
        found, permuted = {}, self.permuted
        for name, feature in zip(self.importance, self.ranking, strict=True):
            found[name] = {
                "rise": dict(zip(self.response_names, permuted.rise[feature], strict=True)),
                "standard_error": dict(
                    zip(self.response_names, permuted.standard_error[feature], strict=True)
                ),
                "overlap": permuted.overlap[feature],
            }
        content = {"importance": self.importance, "permutation": found, "rows": self.scored_rows}
        return content | {"effects": self.effects, "pairs": self.pairs}

    def _named(self, effect: Effect) -> dict[str, Floats]:
        return dict(zip(self.effect_names, np.moveaxis(effect.values, -1, 0), strict=True))


def explain(
    run: RunFolder, target: Any = None, *, seed: int = 0, jobs: int | Literal["auto"] = "auto"
) -> Explanation:
    """What the model in a run's folder has learned, of all targets or classes or else of one."""
    with opened(run, jobs) as trained:
        return _explained(trained, target, np.random.default_rng(seed))


def _explained(run: FinishedRun, target: Any, rng: np.random.Generator) -> Explanation:
    schema, x, notes = run.model.schema, run.rows.x, run.skill_notes()
    # The first of two classes would only mirror the second.
    responses = np.arange(len(schema.classes) == 2, len(run.response_names))
    if target is not None:
        responses = np.array([run.response(str(target))])
    variances = run.measured_responses[:, responses].var(axis=0)
    weights = np.ones(len(responses)) if schema.classes else 1 / np.where(variances, variances, 1)

    def respond(x: Floats) -> Floats:
        return run.respond(x)[:, responses]

    def with_log_odds(x: Floats) -> Floats:
        """Where classes lie far apart, a small move changes these and hardly any probability."""
        values = respond(x)
        if not schema.classes:
            return values
        return np.hstack([values, np.log((values + SUREST) / (1 - values + SUREST))])

    swaps = Swaps(x, schema, rng, run.takes_logs)
    budget = int(np.clip(SHARED_ROWS / len(swaps.features), FEWEST_ROWS, MOST_ROWS))
    if "test" not in run.record.splits:
        notes.append(
            "This run has no test rows, so importance is measured on training rows, where a "
            "feature that only helps to fit noise looks useful too. Train with a test_size."
        )
    scored = list(run.record.splits.values())[-1]
    scored = scored.take(at_most(len(scored.x), budget))
    if len(scored.x) < FEW_SCORED_ROWS:
        notes.append(
            f"Importance rests on only {len(scored.x)} rows, so its order may be chance. "
            "The effects use all the rows."
        )
    permuted = importance(
        lambda x: run.respond(x, run.record.model)[:, responses],
        scored.x,
        run.truth(scored)[:, responses],
        swaps,
        repeats=min(round(budget / len(scored.x)), MOST_REPEATS),
    )

    ranked = [int(each) for each in _ranking(permuted, weights) if each in swaps.features]
    numeric = [feature for feature in ranked if not schema.features[feature].categories]
    curves = [
        numeric_effect(with_log_odds, x, [feature], budget, rng)
        if feature in numeric
        else category_effect(with_log_odds, x, feature, budget, swaps)
        for feature in ranked
    ]
    mattering = (_shares(permuted, weights)[numeric] >= LEAST_PAIRED_SHARE).sum()
    paired = numeric[: np.clip(mattering, 2, PAIRED_FEATURES)]
    strengths = interactions(respond, rng.permutation(x)[:PAIRING_ROWS], paired, swaps)
    pairs = [pair for pair in strengths if not np.isnan(x[:, pair]).any(axis=1).all()]
    pairs.sort(key=lambda pair: -strengths[pair] @ weights)
    surfaces = [
        numeric_effect(
            with_log_odds, x, pair, SURFACE_ROWS, rng, [curves[ranked.index(each)] for each in pair]
        )
        for pair in pairs[:SURFACES]
    ]
    return Explanation(run, notes, responses, weights, permuted, len(scored.x), curves, surfaces)


def _shares(permuted: Importance, weights: Floats) -> Floats:
    rises = np.maximum(permuted.rise @ weights, 0)
    return rises / (rises.sum() or 1)


def _ranking(permuted: Importance, weights: Floats) -> Ints:
    return np.argsort(-permuted.rise @ weights, kind="stable")
