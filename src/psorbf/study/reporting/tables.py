"""A study's report as tables of rounded text, for the terminal and for LaTeX alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from psorbf.output.report import Report
from psorbf.output.scores import SCORES, format_score, score_name
from psorbf.study.analysis.comparisons import ACROSS, RESAMPLED, SAME_ROWS

Row = dict[str, Any]

SCORE_COLUMNS = {"mean": "Mean", "std": "SD", "median": "Median", "best": "Best", "worst": "Worst"}
MOST_PAIRS = 15
TEST_TITLES = {
    RESAMPLED: "corrected resampled t-tests",
    SAME_ROWS: "Wilcoxon tests over seeds, all scored on the same rows",
    ACROSS: "Wilcoxon tests",
}


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1  # the leading columns that are text rather than numbers


def score_title(metric: str, split: str) -> str:
    return f"{'test' if split == 'test' else 'cross-validated'} {score_name(metric)}"


def text_tables(report: Report) -> Iterator[TextTable]:
    for dataset in report["datasets"]:
        name = dataset["data"]
        yield _scores(dataset, [row for row in report["summary"] if row["data"] == name])
        if pairs := [pair for pair in report["comparisons"] if pair["data"] == name]:
            yield _tests(name, pairs)
    across = [pair for pair in report["comparisons"] if pair["data"] is None]
    for metric in dict.fromkeys(pair["metric"] for pair in across):
        title = f"{'relative ' * (SCORES[metric].better == 'lower')}{score_name(metric)}"
        yield _tests(f"Across datasets, {title}", [p for p in across if p["metric"] == metric])
    if report["friedman"]:
        yield _ranks(report["friedman"])


def _scores(dataset: Row, rows: list[Row]) -> TextTable:
    metric, better = dataset["metric"], "higher" if dataset["higher_is_better"] else "lower"
    return TextTable(
        f"{dataset['data']}: {score_title(metric, dataset['split'])} ({better} is better)",
        ["Variant", "Runs", *SCORE_COLUMNS.values(), "Evals", "Seconds"],
        [
            [
                row["variant"],
                str(row["runs"]),
                *(format_score(metric, row[f"score_{name}"]) for name in SCORE_COLUMNS),
                f"{row['evaluations_mean']:,.0f}",
                f"{row['seconds_mean']:.2f}",
            ]
            for row in rows
        ],
    )


def _tests(subject: str, pairs: list[Row]) -> TextTable:
    title = f"{subject}: {TEST_TITLES[pairs[0]['test']]}"
    if len(pairs) > MOST_PAIRS:
        title += f" (the {MOST_PAIRS} lowest p of {len(pairs)} pairs)"
        pairs = sorted(pairs, key=lambda pair: 2 if pair["p"] is None else pair["p"])[:MOST_PAIRS]
    rows = [
        [
            pair["a"],
            pair["b"],
            _difference(pair),
            "{wins}/{ties}/{losses}".format(**pair),
            _p_value(pair["p_holm"]),
            pair["verdict"],
        ]
        for pair in pairs
    ]
    return TextTable(title, ["A", "B", "A - B", "Win/tie/loss", "Holm p", "Verdict"], rows, 2)


def _difference(pair: Row) -> str:
    if pair["data"] is None and SCORES[pair["metric"]].better == "lower":
        return f"{pair['difference']:.2%}"
    return format_score(pair["metric"], pair["difference"])


def _ranks(friedman: Row) -> TextTable:
    title = f"Mean ranks over {len(friedman['datasets'])} datasets"
    if friedman["p"] is not None:
        verdict = "significant" if friedman["significant"] else "not significant"
        title += f" (Friedman test: p {_p_value(friedman['p'], '= ')}, {verdict})"
    ranks = sorted(friedman["mean_ranks"].items(), key=lambda item: item[1])
    return TextTable(title, ["Variant", "Rank"], [[name, f"{rank:.2f}"] for name, rank in ranks])


def _p_value(p: float | None, equals: str = "") -> str:
    if p is None:
        return "-"
    return "< 0.0001" if p < 1e-4 else f"{equals}{p:.4f}"
