"""A report as a few lines in the terminal."""

from pathlib import Path
from typing import Any

from psorbf.cli.terminal import print_out, print_table
from psorbf.output.scores import format_number, format_score, score_name, scores_of
from psorbf.phrases import capitalised

Report = dict[str, Any]

SPLITS = {"test": "Test", "cv": "Cross-validated", "train": "Train"}  # the most telling first


def show_run(report: Report, folder: Path) -> None:
    network, search = report["network"], report["search"]
    best = {name: value for name, value in search["best"].items() if name != "neurons"}
    _show_scores(report)
    print_out(_rows_line(report))
    if search["restarts"]:
        print_out(
            f"Search: {search['optimizer']}, {search['swarm_size']} particles, "
            f"{search['evaluations']:,} evaluations, best {search['objective']} "
            f"{format_number(search['score'])} at {_listed(best, *best)}"
        )
    if stability := search["stability"]:
        scores = [each["score"] for each in search["restarts"] if each["score"] is not None]
        median, width = format_number(stability["median"]), format_number(stability["range"])
        print_out(
            f"Restarts: {len(search['restarts'])}, median spread {median}, "
            f"range {width} ({stability['verdict']}); {search['objective']} from "
            f"{format_number(min(scores))} to {format_number(max(scores))}"
        )
    are_many = network["neurons"] > report["data"]["train_rows"]
    why = " (more than the rows, since each group has a unit on a row)" * are_many
    print_out(f"Network: {network['kind']}, {network['neurons']:,} neurons{why}")
    for group in network.get("groups", ()):
        basis = _listed(group, "spread", "shape", "ridge")
        print_out(f"  {group['share']:4.0%} by {group['distance']} distance: {basis}")
    _show_folder(report, folder)


def _show_scores(report: Report) -> None:
    by_split = {name: report["metrics"][key] for key, name in SPLITS.items()}
    by_split = {name: scores for name, scores in by_split.items() if scores}
    split, scores = next(iter(by_split.items()))
    names = ["accuracy"] if report["task"] == "classification" else ["r2", "rmse"]
    said = ", ".join(f"{score_name(name)} {format_score(name, scores[name])}" for name in names)
    if split == SPLITS["train"]:
        print_out("No score to publish, as no rows were held out. Set test_size.", style="bold")
    else:
        print_out(f"The score to publish: {split.lower()} {said}", style="bold")
    show_metrics(by_split)
    print_out("Train is the fit to rows already seen. It flatters, and may well be perfect.")


def show_scan(report: Report, folder: Path) -> None:
    scan = report["scan"]
    name = "accuracy" if report["task"] == "classification" else "rmse"
    print_out(_rows_line(report))
    print_table(
        ["Spread", f"Cross-validated {name.replace('rmse', 'RMSE')}"],
        [
            (format_number(spread), format_score(name, score))
            for spread, score in zip(scan["spread"], scan["score"], strict=True)
        ],
    )
    low, high = map(format_number, scan["bounds"])
    whose = "Suggested" if report["config"]["bounds"] == "auto" else "Your"
    print_out(f"{whose} bounds: [{low}, {high}]")
    _show_folder(report, folder)


def show_metrics(by_split: dict[str, Report]) -> None:
    has_classes = "accuracy" in next(iter(by_split.values()))
    columns = scores_of("classification" if has_classes else "regression")
    rows = []
    for split, metrics in by_split.items():
        targets = {f"  {name}": scores for name, scores in metrics.get("per_target", {}).items()}
        for label, scores in ({split: metrics} | targets).items():
            rows.append([label, *(format_score(name, scores[name]) for name in columns)])
    names = [capitalised(score_name(name)).removesuffix(" accuracy") for name in columns]
    print_table(["", *names], rows)
    for split, metrics in by_split.items():
        if interval := metrics.get("accuracy_interval"):
            print_out(f"{split} accuracy, 95% interval: {interval[0]:.1%} to {interval[1]:.1%}")


def _listed(values: Report, *names: str) -> str:
    return ", ".join(f"{name} {format_number(values[name])}" for name in names)


def _rows_line(report: Report) -> str:
    data = report["data"]
    folds = "leave-one-out" if data["folds"] == data["train_rows"] else f"{data['folds']} folds"
    return f"Rows: {data['train_rows']:,} to train ({folds}), {data['test_rows']:,} to test"


def _show_folder(report: Report, folder: Path) -> None:
    print_out(f"Finished in {report['seconds']['total']:.1f} s. The results are in")
    print_out(str(folder), style="bold")
