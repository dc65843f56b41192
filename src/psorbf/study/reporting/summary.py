"""The content of a study's `report.json`, from which its tables are made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path, PureWindowsPath
from statistics import fmean

from psorbf.output.files import plain
from psorbf.output.report import Report, report_head
from psorbf.output.scores import format_number
from psorbf.phrases import phrase
from psorbf.study.analysis.comparisons import (
    Comparison,
    Test,
    compare_variants,
    rank_variants,
    suitable_test,
)
from psorbf.study.analysis.grouping import Group, Study
from psorbf.study.analysis.statistics import describe
from psorbf.study.axes import value_at, variant_name
from psorbf.study.execution.task import Failure
from psorbf.study.records import Run
from psorbf.study.reporting.labels import labels_of
from psorbf.study.reporting.tables import Row, score_title

MATLAB = ("newrb", "newrbe")
UNEQUAL_EFFORT = 1.05  # the ratio of two optimisers' evaluations that deserves a note


def study_report(
    study: Study, command: str, folder: Path, notes: Sequence[str], failures: Mapping[str, Failure]
) -> Report:
    cells = [(group, variant) for group in study.groups for variant in group.variants]
    ranking, tests, labels = rank_variants(study), compare_variants(study), labels_of(study)
    report = report_head(command, folder) | {
        "varied": study.keys,
        "datasets": [_dataset(group) for group in study.groups],
        "runs": [row for cell in cells for row in _run_rows(*cell, study)],
        "summary": [
            _summary_row(group, name, study, labels[name]) | _against_the_first(group, name, tests)
            for group, name in cells
        ],
        "comparisons": [asdict(comparison) for comparison in tests],
        "friedman": ranking and asdict(ranking),
        "failures": [{"run": name, **asdict(failure)} for name, failure in failures.items()],
        "notes": list(
            dict.fromkeys([*notes, *study.notes, *_caveats(study), *_readings(study, labels)])
        ),
    }
    return plain(report)


def noted(file: str, note: str, among_several: bool) -> str:
    return f"{PureWindowsPath(file).name}: {note}" if among_several else note


def csv_tables(report: Report) -> dict[str, list[Row]]:
    ranks = report["friedman"]["mean_ranks"] if report["friedman"] else {}
    return {name: report[name] for name in ("summary", "runs", "comparisons")} | {
        "ranks": [{"variant": name, "mean_rank": rank} for name, rank in ranks.items()]
    }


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
        "test": suitable_test(group).value,
        "rivals": {  # how each was tuned
            run.model: {key: value for key, value in run.tuning.items() if key != "best"}
            for run in group.runs
            if run.tuning and not run.is_network
        },
    }


def _identity(group: Group, run: Run, keys: Sequence[str]) -> Row:
    settings = {key: value_at(run.config, key) if run.uses([key]) else "" for key in keys}
    return {"data": group.name, **settings}


def _metrics(study: Study) -> list[str]:
    """Those of every task, so that all rows have the same columns."""
    return list(dict.fromkeys(name for g in study.groups for name in g.usual_metrics))


def _run_rows(group: Group, variant: str, study: Study) -> Iterator[Row]:
    for run in group.variants[variant]:
        best = run.tuning["best"] if run.tuning else {}
        yield _identity(group, run, study.keys) | {
            "seed": run.seed,
            "score": run.score(group.split, group.metric),
            "evaluations": run.evaluations,
            "seconds": run.training_seconds,
            "run_dir": str(run.run_dir),
            "metric": group.metric,
            "split": group.split,
            "model": run.model,
            **{name: run.score(group.split, name) for name in _metrics(study)},
            "tuned": ", ".join(f"{key}={format_number(value)}" for key, value in best.items()),
        }


def _summary_row(group: Group, variant: str, study: Study, label: str) -> Row:
    runs, scores = group.variants[variant], list(group.scores(variant).values())
    described = {
        "score": describe(scores, group.sign),
        "evaluations": describe([run.evaluations for run in runs], -1),
        "seconds": describe([run.training_seconds for run in runs], -1),
    }
    usual = {n: describe(list(group.scores(variant, n).values()), 1) for n in _metrics(study)}
    return _identity(group, runs[0], study.keys) | {
        "variant": variant,
        "metric": group.metric,
        "split": group.split,
        "runs": len(scores),
        **{f"{of}_{name}": value for of, row in described.items() for name, value in row.items()},
        "model": runs[0].model,
        "label": label,
        **{f"{of}_{name}": row[name] for of, row in usual.items() for name in ("mean", "std")},
    }


def _against_the_first(group: Group, variant: str, tests: Sequence[Comparison]) -> Row:
    pair = group.name, next(iter(group.variants)), variant
    test = next((each for each in tests if (each.data, each.a, each.b) == pair), None)
    verdict = test and test.verdict
    if test and test.leader:
        words = ("worse", "better") if test.significant else ("behind", "ahead")
        verdict = phrase(f"verdict.{words[test.leader == variant]}")
    # In a paper's table, a p over seeds would pass for one that holds on new rows.
    p_holm = test.p_holm if test and test.test != Test.SAME_ROWS else None
    return {"p_holm": p_holm, "verdict": verdict}


def _readings(study: Study, labels: dict[str, str]) -> Iterator[str]:
    """What the tables do and do not show."""
    networks = [run for run in study.runs if run.is_network]
    if len({run.config.get("spread") is None for run in networks}) > 1:
        yield (
            "A gain over the untuned network shows that tuning helps, not that this optimiser is "
            "a good way to tune. For that, beat random search: --vary optimizer=pso,random."
        )
    for group in study.groups:
        scores = {name: group.scores(name).values() for name in group.variants}
        means = {name: group.sign * fmean(each) for name, each in scores.items() if each}
        ours = [mean for name, mean in means.items() if not group.variants[name][0].rival]
        if ours and (ahead := [name for name in means if means[name] > max(ours) + 1e-12]):
            names = ", ".join(labels[name] for name in sorted(ahead, key=lambda n: -means[n]))
            score = score_title(group.metric, group.split)
            yield f"{group.name}: ahead of your model in mean {score}: {names}."


def _caveats(study: Study) -> Iterator[str]:
    """What a reader of the tables could not tell from them."""
    versions = sorted({run.version for run in study.runs})
    if len(versions) > 1:
        yield (
            f"This pools runs of different versions of psorbf ({', '.join(versions)}), "
            "whose models may differ under the same settings."
        )
    files = {run.data.file for run in study.runs}
    # What a run says on every seed is about its settings, such as one that has no effect.
    for group in study.groups:
        for first, *others in group.variants.values():
            notes = () if first.rival else first.data.notes
            shared = (n for n in notes if all(n in run.data.notes for run in others))
            yield from (noted(first.data.file, note, len(files) > 1) for note in shared)
    if "optimizer" in study.keys and any(_unequal_effort(g, study.keys) for g in study.groups):
        yield (
            "The optimisers spent different numbers of evaluations. For equal budgets, use "
            "`iterations: auto` and `patience: null`."
        )
    for group in study.groups:
        yield from _score_caveats(group)


def _score_caveats(group: Group) -> Iterator[str]:
    seeds = [set(group.scores(variant)) for variant in group.variants]
    if group.test_ratio is None and max(map(len, seeds)) > 1:
        yield (
            f"{group.name}: every seed is scored on the same rows, so the deviations and tests "
            "show only a model's own randomness, and not how it would vary on other rows."
        )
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
        alike = spent.setdefault(variant_name(runs[0].config, others, runs[0].rival), [])
        alike.append(fmean(run.evaluations for run in runs))
    return any(max(alike) > UNEQUAL_EFFORT * min(alike) for alike in spent.values())
