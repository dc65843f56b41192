"""`psorbf.design`: the inputs to try next, from a run's folder."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from psorbf.analysis.design.charts import design_charts
from psorbf.analysis.design.conditions import Condition, breaches, parse_conditions
from psorbf.analysis.design.goals import Aims, Goal, Names, read_goals
from psorbf.analysis.design.region import Region
from psorbf.analysis.design.search import Points, Search
from psorbf.analysis.design.support import Support
from psorbf.analysis.run import Findings, FinishedRun, RunFolder, opened, place_of
from psorbf.analysis.values import coded, written
from psorbf.arrays import Floats, Ints
from psorbf.data.dataset import Feature, Label
from psorbf.data.table import listed
from psorbf.errors import UserError
from psorbf.output.figures.writing import Charts
from psorbf.swarm.state import Box

DESIGNS, DESIGNS_ON_A_FRONT, MOST_DESIGNS = 5, 30, 100
BOLD_GAIN = 0.1  # of a target's measured range
MOST_TIES = 500
FEW_STEPS = 10  # with fewer in its range, staying whole may cost a feature its best value

Values = dict[str, Any]


@dataclass(frozen=True)
class Measured:
    row: int  # 1-based among the file's data rows
    split: str  # train or test; with a test file, each counts its own rows
    inputs: Values
    measured: Values


@dataclass(frozen=True)
class Design:
    inputs: Values
    predicted: Values  # for classes: the likeliest, and each `p_<class>`
    lower: Values | None
    upper: Values | None
    nearest: Measured
    distance: float  # to it, in the features' standard deviations


@dataclass(frozen=True, repr=False)
class Designs(Findings):
    command = "design"
    goals: list[Goal]
    designs: list[Design]  # the best first
    best_measured: Measured
    best_measured_within: Measured | None  # among the rows that keep the conditions

    @property
    def benchmarks(self) -> dict[str, Measured]:
        """The best measured row, and the best that keeps the conditions if that is another."""
        best, within = self.best_measured, self.best_measured_within
        others = {"best_measured_within": within} if within and within != best else {}
        return {"best_measured": best} | others

    def charts(self) -> Charts:
        return design_charts(self)

    def content(self) -> dict[str, Any]:
        within, intervals = self.best_measured_within, self.run.model.intervals
        return {
            "goals": [{"target": g.name, "goal": g.kind, "value": g.value} for g in self.goals],
            "interval": intervals and intervals.level,
            "designs": [asdict(design) for design in self.designs],
            "best_measured": asdict(self.best_measured),
            "best_measured_within": within and asdict(within),
        }


def design(
    run: RunFolder,
    *,
    maximize: Names = False,
    minimize: Names = False,
    aim: Aims = None,
    fix: Mapping[str, Label] | None = None,
    where: str | Sequence[str] = (),
    continuous: str | Sequence[str] = (),
    count: int | None = None,
    seed: int = 0,
    jobs: int | Literal["auto"] = "auto",
) -> Designs:
    """Search the inputs of the model in a run's folder, where its data supports it.

    `maximize` and `minimize` take a target or class, a list of them, or True for the only target.
    `aim` takes a number or {target: number}, `fix` {feature: value}, and `where` conditions such
    as "a + 2*b <= 600". `continuous` names features that need not stay whole numbers.
    Several things to maximise or minimise give the Pareto front.
    """
    if count is not None and not 1 <= count <= MOST_DESIGNS:
        raise UserError(f"The count of designs should be from 1 to {MOST_DESIGNS}, not {count}.")
    with opened(run, jobs) as trained:
        goals = read_goals(trained, maximize, minimize, aim)
        texts, names = ([each] if isinstance(each, str) else each for each in (where, continuous))
        rng = np.random.default_rng(seed)
        return _designed(trained, goals, fix or {}, texts, names, count, rng)


def _designed(
    run: FinishedRun,
    goals: list[Goal],
    fix: Mapping[str, Label],
    where: Sequence[str],
    continuous: Sequence[str],
    count: int | None,
    rng: np.random.Generator,
) -> Designs:
    schema = run.model.schema
    support = Support.of(run.rows.x, schema, run.takes_logs)
    support.is_whole[_continuous(continuous, schema.features)] = False
    fixed = _fixed(fix, schema.features, support)
    on_features, on_responses = _conditions(run, where, support, rng)
    region = Region(support, fixed, on_features, rng)
    search = Search(run, region, goals, on_responses, rng)
    if len(search.extremes) > 1:
        from psorbf.analysis.design.pareto import pareto_front

        found = pareto_front(search, count or DESIGNS_ON_A_FRONT)
    else:
        found = search.best(next(iter(search.extremes), None), count or DESIGNS)
    if not len(found.x):
        raise UserError(" ".join([*run.skill_notes(), _why_none(search)]))

    values = np.hstack([run.rows.x, run.measured_responses])
    is_within = ~breaches(on_features + on_responses, values).any(axis=1)
    is_within &= (run.rows.x[:, list(fixed)] == list(fixed.values())).all(axis=1)
    best = _best_measured(run, goals, np.arange(len(values)))
    within = _best_measured(run, goals, np.flatnonzero(is_within)) if is_within.any() else None
    notes = [*run.skill_notes(), *_cautions(search, found, count)]
    return Designs(run, notes, goals, _described(run, found, support), best, within)


def _fixed(
    fix: Mapping[str, Label], features: Sequence[Feature], support: Support
) -> dict[int, float]:
    fixed: dict[int, float] = {}
    for name, value in fix.items():
        index = place_of(str(name), [feature.name for feature in features], "feature")
        feature, low, high = features[index], support.low[index], support.high[index]
        if index in fixed:
            raise UserError(f"'{feature.name}' is fixed twice. Give it one value.")
        fixed[index] = coded(value, feature)
        if feature.categories and fixed[index] not in support.rows[:, index]:
            raise UserError(f"The model was trained on no row whose '{name}' is '{value}'.")
        if not low <= fixed[index] <= high:
            raise UserError(
                f"'{feature.name}' was measured from {written(low, feature)} to "
                f"{written(high, feature)}, so the model knows nothing of {value}. Fix it within "
                "that range."
            )
    return fixed


def _continuous(names: Sequence[str], features: Sequence[Feature]) -> list[int]:
    places = [place_of(name, [feature.name for feature in features], "feature") for name in names]
    if words := [features[place].name for place in places if features[place].categories]:
        raise UserError(f"Categories cannot be continuous. Leave out {listed(words)}.")
    return places


def _conditions(
    run: FinishedRun, texts: Sequence[str], support: Support, rng: np.random.Generator
) -> tuple[list[Condition], list[Condition]]:
    """Those on features alone, and those that name a response."""
    features, responses = run.model.schema.features, run.measured_responses
    columns = [*features, *(Feature(name, position=-1) for name in run.response_names)]
    low, high = np.append(support.low, responses.min(0)), np.append(support.high, responses.max(0))
    anywhere = Box(low, high).sample(200, rng)
    parsed = [
        each.scaled_by(anywhere) for text in texts for each in parse_conditions(text, columns)
    ]
    on_responses = [each for each in parsed if max(each.columns) >= len(features)]
    for each in on_responses:
        if each.relation == "==":
            raise UserError(f"'{each.text}' asks for an exact prediction. Use --aim, or <= and >=.")
    return [each for each in parsed if each not in on_responses], on_responses


def _cautions(search: Search, found: Points, count: int | None) -> Iterator[str]:
    run = search.run
    if search.region.fixed_gap > search.region.radius:
        yield "No measured row is near the fixed values, so the designs are less sure."
    if count and len(found.x) < count:
        yield f"Only {len(found.x)} of the {count} designs asked for could be distinct."
    if not run.model.schema.classes and not run.model.intervals:
        yield "The model has no prediction intervals, so neither have the designs."
    for goal in search.extremes:
        gain = goal.cost(run.measured_responses).min() - goal.cost(found.responses).min()
        if gain > BOLD_GAIN:
            yield (
                f"'{goal.name}' is predicted to pass its best measured value by {gain:.0%} of its "
                "range. No held-out row has tested the model, or its interval, that far out."
            )
    steps = search.region.repair.limits.width * search.region.support.is_whole
    features = zip(run.model.schema.features, steps, strict=True)
    if coarse := [f.name for f, n in features if 1 < n < FEW_STEPS and not f.categories]:
        yield (
            f"Kept to whole numbers, as measured: {listed(coarse)}. For values between them, add "
            "--continuous NAME."
        )


def _why_none(search: Search) -> str:
    tried = search.tried
    if np.isnan(tried.responses).all():
        return search.region.why_empty(search.rng)
    if tried.fault.all():
        texts = dict.fromkeys(each.text for each in search.conditions)
        return (
            f"Nothing that the data supports is predicted to satisfy {listed(texts)}. Loosen that."
        )
    usable = tried.take(tried.fault == 0)
    nearest = usable.responses[search.miss(usable).argmin()]
    wanted = ", ".join(f"{aim.name} = {aim.value:.6g}" for aim in search.aims)
    reached = ", ".join(f"{aim.name} = {nearest[aim.response]:.4g}" for aim in search.aims)
    return (
        f"The model cannot reach {wanted} where the data supports it and the conditions hold. "
        f"The nearest that it comes is {reached}."
    )


def _described(run: FinishedRun, found: Points, support: Support) -> list[Design]:
    schema, measured = run.model.schema, support.encoder.apply(run.rows.x)

    def named(responses: Floats) -> Values:
        return dict(zip(run.response_names, responses.tolist(), strict=True))

    bounds, designs = run.model.bounds(found.x, found.responses, run.workers), []
    for index, (x, responses) in enumerate(zip(found.x, found.responses, strict=True)):
        called = {schema.targets[0]: schema.classes[responses.argmax()]} if schema.classes else {}
        distances = np.linalg.norm(measured - support.encoder.apply(x[None]), axis=1)
        designs.append(
            Design(
                inputs=_inputs(x, schema.features),
                predicted=called | named(responses),
                lower=bounds and named(bounds[0][index]),
                upper=bounds and named(bounds[1][index]),
                nearest=_measured(run, int(distances.argmin())),
                distance=float(distances.min()),
            )
        )
    return designs


def _best_measured(run: FinishedRun, goals: list[Goal], rows: Ints) -> Measured:
    """The one nearest to the best of every goal. The model settles ties, as within a class."""

    def gaps(responses: Floats) -> Floats:
        costs = np.column_stack([goal.cost(responses) for goal in goals])
        return np.linalg.norm(costs - costs.min(axis=0), axis=1)

    measured = gaps(run.measured_responses[rows])
    tied = rows[measured == measured.min()][:MOST_TIES]
    return _measured(run, tied[gaps(run.respond(run.rows.x[tied])).argmin()])


def _measured(run: FinishedRun, index: int) -> Measured:
    schema, rows = run.model.schema, run.rows
    values = run.record.labels[rows.y[[index]]] if schema.classes else rows.y[index]
    return Measured(
        row=int(rows.numbers[index]),
        split="train" if index < len(run.record.splits["train"].x) else "test",
        inputs=_inputs(rows.x[index], schema.features),
        measured=dict(zip(schema.targets, values.tolist(), strict=False)),
    )


def _inputs(x: Floats, features: Sequence[Feature]) -> Values:
    return {each.name: written(value, each) for each, value in zip(features, x, strict=True)}
