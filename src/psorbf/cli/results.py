"""A report as a few lines in the terminal."""

from pathlib import Path

from psorbf.cli.forecast_results import NO_SCORE, Report, show_forecast, show_forecast_scores
from psorbf.cli.terminal import print_out, print_place, print_table
from psorbf.output.scores import MAIN_SCORE, format_number, format_score, score_name, scores_of
from psorbf.phrases import capitalised

SPLITS = {"test": "Test", "cv": "Cross-validated", "train": "Train"}  # the most telling first
HELD_OUT = {
    "random": "at random",
    "time": "the latest",
    "group": "in whole groups",
    "file": "from the test file",
}
POOR_SKILL = 0.3
MOST_COLUMNS_SHOWN = 60


def show_run(report: Report, folder: Path) -> None:
    network, search = report["network"], report["search"]
    best = {name: value for name, value in search["best"].items() if name != "neurons"}
    (show_forecast_scores if report["forecast"] else _show_scores)(report)
    print_out(_rows_line(report))
    if search["restarts"]:
        print_out(
            f"Search: {search['optimizer']}, {search['swarm_size']} particles, "
            f"{search['evaluations']:,} evaluations, best {search['objective']} "
            f"{format_number(search['score'])} at {_listed(best, *best)}"
            f" (untuned: {format_number(search['untuned_score'])})"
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
    if share := network.get("linear_share"):
        print_out(f"  Together they are {1 - share:.0%} of the blend, and a linear model the rest.")
    if network["refitted"]:
        print_out(
            f"model.pkl was then fitted again on all {report['data']['rows']:,} rows, so that it "
            "knows the latest. The scores are those from before it saw them."
        )
    if report["forecast"]:
        show_forecast(report)
    _show_folder(report, folder)


def _show_scores(report: Report) -> None:
    by_split = {name: report["metrics"][key] for key, name in SPLITS.items()}
    by_split = {name: scores for name, scores in by_split.items() if scores}
    split, scores = next(iter(by_split.items()))
    if new_rows := scores.get("new_rows"):
        by_split = {split: scores, "  new rows only": new_rows} | by_split
    names = ["accuracy"] if report["task"] == "classification" else ["r2", "rmse"]
    said = ", ".join(f"{score_name(name)} {format_score(name, scores[name])}" for name in names)
    if split == SPLITS["train"]:
        print_out(NO_SCORE, style="bold")
    else:
        print_out(f"The score to publish: {split.lower()} {said}", style="bold")
    show_metrics(by_split)
    print_out("Train is the fit to rows already seen. It flatters, and may well be perfect.")
    if repeated := scores.get("repeated_rows"):
        print_out(
            f"{repeated:,} of the {scores['rows']:,} test rows repeat training rows, so the test "
            f"score flatters. {'Publish that of the new rows.' if new_rows else 'Test on others.'}",
            style="yellow",
        )
    if report["data"]["cv_split"] == "time" and split != SPLITS["train"] and _is_poor(scores):
        print_out(
            "Later rows are predicted poorly: the relation drifts, or the features say little of "
            "the target. A random split would only hide that. To predict a series from its own "
            "past, use `psorbf forecast`."
        )


def _is_poor(scores: Report) -> bool:
    """Kappa is to classes what R² is to numbers: 0 for guessing, and 1 at best."""
    skill = scores.get("r2", scores.get("kappa"))
    return skill is not None and skill < POOR_SKILL


def show_scan(report: Report, folder: Path) -> None:
    scan = report["scan"]
    name = MAIN_SCORE[report["task"]]
    print_out(_rows_line(report))
    print_table(
        ["Spread", f"Cross-validated {score_name(name)}"],
        [
            (format_number(spread), format_score(name, score))
            for spread, score in zip(scan["spread"], scan["score"], strict=True)
        ],
    )
    low, high = map(format_number, scan["bounds"])
    whose = "Suggested" if report["config"]["bounds"] == "auto" else "Your"
    print_out(f"{whose} bounds: [{low}, {high}]")
    _show_folder(report, folder)


def show_inspection(report: Report) -> None:
    data = report["data"]
    print_out(f"Table: {data['place']}")
    columns = data["columns"]
    if hidden := max(len(columns) - MOST_COLUMNS_SHOWN, 0):  # plain features go first
        plain = [each for each in columns if each["role"] == "feature" and not each["missing"]]
        skipped = {each["number"] for each in plain[MOST_COLUMNS_SHOWN // 4 :][:hidden]}
        columns = [each for each in columns if each["number"] not in skipped]
        print_out(f"{len(skipped):,} of the features are not shown; --json lists them all.")
    print_table(
        ["Column", "Name", "Role", "Reason", "Missing"],
        [
            [str(each[key]) for key in ("number", "name", "role", "reason", "missing")]
            for each in columns
        ],
        labels=4,
    )
    if sizes := data["class_rows"]:
        print_table(["Class", "Rows"], [[label, f"{size:,}"] for label, size in sizes.items()])
    print_out(f"Task: {report['task']}")
    print_out(_rows_line(report))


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
        if level := metrics.get("interval"):
            print_out(
                f"{split} rows inside their {100 * level:g}% prediction interval: "
                f"{metrics['coverage']:.1%}, at a mean width of "
                f"{format_number(metrics['interval_width'])}"
            )


def _listed(values: Report, *names: str) -> str:
    return ", ".join(f"{name} {format_number(values[name])}" for name in names)


def _rows_line(report: Report) -> str:
    data = report["data"]
    folds = "leave-one-out" if data["folds"] == data["train_rows"] else f"{data['folds']} folds"
    how = {"time": " in time order", "group": " of whole groups"}.get(data["cv_split"], "")
    test = f"{data['test_rows']:,} to test" + f" ({HELD_OUT[data['split']]})" * bool(
        data["test_rows"]
    )
    return f"Rows: {data['train_rows']:,} to train ({folds}{how}), {test}"


def _show_folder(report: Report, folder: Path) -> None:
    print_place(f"Finished in {report['seconds']['total']:.1f} s. The results are in", folder)
