"""Sorting runs by dataset, then by the settings in which they differ, then by seed."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

from psorbf.config.settings import EXAMPLE_PREFIX, DataSettings
from psorbf.config.sources import merged
from psorbf.config.validation import setting_keys
from psorbf.errors import UserError
from psorbf.output.scores import MAIN_SCORE, SCORES, scores_of
from psorbf.study.axes import NOT_VARIANTS, as_typed, value_at, variant_name
from psorbf.study.records import Run

# These decide what is predicted. Scores for two targets cannot be compared, so they are datasets.
PARTS = ("sheet", "variables", "test_variables", "horizon")
DATASET_KEYS = (*PARTS, "target", "task", "test")


@dataclass(frozen=True)
class Group:
    """The runs on one dataset."""

    name: str
    metric: str
    split: str  # where the scores come from: test, or else cv
    variants: dict[str, list[Run]]

    @property
    def runs(self) -> list[Run]:
        return [run for runs in self.variants.values() for run in runs]

    @property
    def usual_metrics(self) -> list[str]:
        first = self.runs[0]
        return scores_of(first.task) + ["mase"] * bool(first.config.get("horizon"))

    @property
    def sign(self) -> int:
        """Times a score, it gives a number for which higher is better."""
        return 1 if SCORES[self.metric].better == "higher" else -1

    @property
    def test_ratio(self) -> float | None:
        """Test rows per training row; None if every seed is scored on the same rows."""
        sizes = [run.data for run in self.runs]
        if any(data.train_rows == data.rows or data.split == "time" for data in sizes):
            return None
        return max(data.test_rows / data.train_rows for data in sizes)

    def scores(self, variant: str, metric: str | None = None) -> dict[int, float]:
        """By seed, without those that are undefined."""
        metric = metric or self.metric
        scores = {run.seed: run.score(self.split, metric) for run in self.variants[variant]}
        return {seed: score for seed, score in scores.items() if score is not None}


@dataclass(frozen=True)
class Study:
    groups: list[Group]
    keys: list[str]  # the varied settings
    notes: list[str]

    @property
    def runs(self) -> list[Run]:
        return [run for group in self.groups for run in group.runs]

    @property
    def naming(self) -> list[str]:
        return _naming(self.keys)

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(name for group in self.groups for name in group.variants))


def check_metrics(wanted: Sequence[str]) -> None:
    choices = {task: [n for n in scores_of(task) if SCORES[n].better] for task in MAIN_SCORE}
    for name in wanted:
        if not any(name in names for names in choices.values()):
            listed = "; ".join(f"{', '.join(names)} for {task}" for task, names in choices.items())
            raise UserError(f"--metric cannot be '{name}'. The choices are {listed}.")
    for task, names in choices.items():
        if len(both := [name for name in names if name in wanted]) > 1:
            raise UserError(
                f"A study tests one --metric for {task}, but got {' and '.join(both)}. Give one, "
                "and test another afterwards with `psorbf summarize FOLDER --metric NAME`."
            )


def group_runs(
    runs: Sequence[Run], metrics: Sequence[str] = (), keys: Sequence[str] | None = None
) -> Study:
    """Without `keys`, the varied settings are those that differ among the runs on a dataset."""
    datasets, notes = list(_sorted_by(runs, _dataset_identity).values()), []
    if keys is None:
        datasets = [_in_effect(members) for members in datasets]
        runs = [run for members in datasets for run in members]
        keys = [key for key in _result_keys() if any(_differ(each, key) for each in datasets)]
        others = [key for key in _result_keys() if key not in [*keys, *DataSettings.model_fields]]
        if between := [key for key in others if _differ(runs, key)]:
            notes.append(f"These settings differ between the datasets: {', '.join(between)}.")

    groups = []
    for name, members in zip(_names([each[0] for each in datasets]), datasets, strict=True):
        members.sort(key=lambda run: bool(run.rival))  # the first variant is tested against
        variants = _sorted_by(
            members, lambda run: variant_name(run.config, run.uses(_naming(keys)), run.rival)
        )
        for variant, repeats in variants.items():
            by_seed = _sorted_by(repeats, lambda run: run.seed)
            variants[variant] = [by_seed[seed][0] for seed in sorted(by_seed)]
            notes += [
                f"Skipped {repeat.run_dir}: it repeats the data, settings and seed of "
                f"{first.run_dir.name}."
                for first, *rest in by_seed.values()
                for repeat in rest
            ]
        split = "test" if all(run.data.test_rows for run in members) else "cv"
        task = members[0].task
        metric = next((name for name in metrics if SCORES[name].task == task), MAIN_SCORE[task])
        groups.append(Group(name, metric, split, variants))
    notes += [
        f"--metric {name} has no effect, since no dataset is for {SCORES[name].task}."
        for name in metrics
        if groups and all(group.metric != name for group in groups)
    ]
    return Study(groups, list(keys), notes)


def _naming(keys: Sequence[str]) -> list[str]:
    return [key for key in keys if key not in DATASET_KEYS] or ["network"]


def _in_effect(runs: Sequence[Run]) -> list[Run]:
    """A value counts as `auto` where `auto` came to the same, so that such runs are one variant."""
    autos = {
        (key, value)
        for run in runs
        for key, value in run.came_to.items()
        if value_at(run.config, key) == "auto"
    }
    changes = [{key: "auto" for key, _ in autos & run.came_to.items()} for run in runs]
    return [
        run.model_copy(update={"config": merged(run.config, each)})
        for run, each in zip(runs, changes, strict=True)
    ]


def _sorted_by(runs: Iterable[Run], identity: Callable[[Run], Hashable]) -> dict[Any, list[Run]]:
    piles: dict[Any, list[Run]] = {}
    for run in runs:
        piles.setdefault(identity(run), []).append(run)
    return piles


def _dataset_identity(run: Run) -> Hashable:
    """By content, since a file may have been moved, or edited under the same name."""
    data, parts = run.data, tuple(str(run.config.get(key)) for key in PARTS)
    return data.sha256, data.test_sha256, parts, data.targets, run.task


def _result_keys() -> list[str]:
    ignored = [*NOT_VARIANTS, *DATASET_KEYS]
    return [key for key in setting_keys() if key.partition(".")[0] not in ignored]


def _differ(runs: Iterable[Run], key: str) -> bool:
    return len({as_typed(value_at(run.config, key)) for run in runs if run.uses([key])}) > 1


def _path(source: Any) -> PureWindowsPath:
    # It takes both kinds of slash, so suits runs from any system.
    return PureWindowsPath(str(source).removeprefix(EXAMPLE_PREFIX))


def _part(key: str, run: Run) -> str:
    return f"{key} {as_typed(run.config.get(key))}"


_DISTINCTIONS: tuple[Callable[[Run], str], ...] = (
    lambda run: _path(run.config.get("data")).parent.name or "example",
    lambda run: _path(run.data.file).suffix.lstrip("."),
    *(partial(_part, key) for key in PARTS),
    lambda run: ", ".join(run.data.targets),
    lambda run: run.task,
    lambda run: f"test {_path(run.config.get('test') or 'split').stem}",
    lambda run: run.data.sha256[:8],
    lambda run: (run.data.test_sha256 or "")[:8],
)


def _names(datasets: Sequence[Run]) -> list[str]:
    """The file's name, with whatever tells it from others of that name."""
    names = [_path(run.data.file).stem for run in datasets]
    for distinction in _DISTINCTIONS:
        longer = [f"{n} ({distinction(run)})" for n, run in zip(names, datasets, strict=True)]
        before, after = Counter(names), Counter(longer)
        names = [
            new if after[new] < before[old] else old for old, new in zip(names, longer, strict=True)
        ]
    return names
