"""The content of a study's `report.json`, from which its tables are made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from psorbf.output.files import plain
from psorbf.output.formats import current_format
from psorbf.output.report import Report
from psorbf.study.analysis.comparisons import compare_variants, rank_variants
from psorbf.study.analysis.grouping import Group, Study
from psorbf.study.analysis.statistics import describe
from psorbf.study.axes import value_at, variant_name
from psorbf.study.execution.task import Failure
from psorbf.study.records import Run
from psorbf.study.reporting.tables import Row
from psorbf.version import __version__

MATLAB = ("newrb", "newrbe")
UNEQUAL_EFFORT = 1.05  # the ratio of two optimisers' evaluations that deserves a note


def study_report(
    study: Study, command: str, folder: Path, notes: Sequence[str], failures: Mapping[str, Failure]
) -> Report:
    cells = [(group, variant) for group in study.groups for variant in group.variants]
    ranking = rank_variants(study)
    report = {
        "format": current_format("report"),
        "version": __version__,
        "command": command,
        "run_dir": str(folder.absolute()),
        "varied": study.keys,
        "datasets": [_dataset(group) for group in study.groups],
        "runs": [row for cell in cells for row in _run_rows(*cell, study.keys)],
        "summary": [_summary_row(*cell, study.keys) for cell in cells],
        "comparisons": [asdict(comparison) for comparison in compare_variants(study)],
        "friedman": ranking and asdict(ranking),
        "failures": [{"run": name, **asdict(failure)} for name, failure in failures.items()],
        "notes": list(dict.fromkeys([*notes, *study.notes, *_caveats(study)])),
    }
    return plain(report)


def _dataset(group: Group) -> Row:
    run = group.runs[0]
    return {
        "data": group.name,
        "file": run.config.get("data"),
        "sha256": run.data.sha256,
        "task": run.task,
        "metric": group.metric,
        "split": group.split,
        "higher_is_better": group.sign > 0,
    }


def _identity(group: Group, run: Run, keys: Sequence[str]) -> Row:
    return {"data": group.name, **{key: value_at(run.config, key) for key in keys}}


def _run_rows(group: Group, variant: str, keys: Sequence[str]) -> Iterator[Row]:
    for run in group.variants[variant]:
        yield _identity(group, run, keys) | {
            "seed": run.seed,
            "score": run.score(group.split, group.metric),
            "evaluations": run.evaluations,
            "seconds": run.training_seconds,
            "run_dir": str(run.run_dir),
            "metric": group.metric,
            "split": group.split,
        }


def _summary_row(group: Group, variant: str, keys: Sequence[str]) -> Row:
    runs, scores = group.variants[variant], list(group.scores(variant).values())
    described = {
        "score": describe(scores, group.sign),
        "evaluations": describe([run.evaluations for run in runs], -1),
        "seconds": describe([run.training_seconds for run in runs], -1),
    }
    return _identity(group, runs[0], keys) | {
        "variant": variant,
        "metric": group.metric,
        "split": group.split,
        "runs": len(scores),
        **{f"{of}_{name}": value for of, row in described.items() for name, value in row.items()},
    }


def _caveats(study: Study) -> Iterator[str]:
    """What a reader of the tables could not tell from them."""
    versions = sorted({run.version for group in study.groups for run in group.runs})
    if len(versions) > 1:
        yield (
            f"This pools runs of different versions of psorbf ({', '.join(versions)}), "
            "whose models may differ under the same settings."
        )
    # What a run says on every seed is about its settings, such as one that has no effect.
    for group in study.groups:
        for first, *others in group.variants.values():
            shared = (n for n in first.data.notes if all(n in run.data.notes for run in others))
            yield from (f"{group.name}: " * (len(study.groups) > 1) + note for note in shared)
    if "optimizer" in study.keys and any(_unequal_effort(g, study.keys) for g in study.groups):
        yield (
            "The optimisers spent different numbers of evaluations. For equal budgets, use "
            "`iterations: auto` and `patience: null`."
        )
    for group in study.groups:
        seeds = [set(group.scores(variant)) for variant in group.variants]
        if group.split == "cv":
            yield f"{group.name}: with no test rows, the scores are cross-validated."
        if group.split == "cv" and any(run.model in MATLAB for run in group.runs):
            yield (
                f"{group.name}: for newrb and newrbe that score comes from the scan, so it cannot "
                "tell one search from another. Hold out test rows to compare optimisers."
            )
        if unscored := len(group.runs) - sum(map(len, seeds)):
            yield f"{group.name}: {group.split} {group.metric} is undefined in {unscored} run(s)."
        if len({frozenset(each) for each in seeds if each}) > 1:
            yield f"{group.name}: the variants' seeds differ; tests use those that a pair shares."


def _unequal_effort(group: Group, keys: Sequence[str]) -> bool:
    """Among runs that differ in nothing but the optimiser."""
    others = [key for key in keys if key != "optimizer"]
    spent: dict[str, list[float]] = {}
    for runs in group.variants.values():
        rivals = spent.setdefault(variant_name(runs[0].config, others), [])
        rivals.append(fmean(run.evaluations for run in runs))
    return any(max(rivals) > UNEQUAL_EFFORT * min(rivals) for rivals in spent.values())
