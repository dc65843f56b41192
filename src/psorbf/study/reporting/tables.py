"""A study's report as tables of rounded text, for the terminal and for LaTeX alike."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from psorbf.output.figures.chart import Chart, labelled
from psorbf.output.report import Report
from psorbf.output.scores import SCORES, format_score, score_name
from psorbf.phrases import capitalised, phrase
from psorbf.rivals.registry import RIVALS
from psorbf.study.analysis.comparisons import Test
from psorbf.study.analysis.statistics import STATISTICS

Row = dict[str, Any]

MOST_PAIRS = 15


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1  # the leading columns that are text rather than numbers


def score_title(metric: str, split: str) -> str:
    return phrase("table.score", split=phrase(f"split.{split}"), score=score_name(metric))


def text_tables(report: Report) -> Iterator[TextTable]:
    labels = {row["variant"]: row["label"] for row in report["summary"]}
    for dataset in report["datasets"]:
        name = dataset["data"]
        rows = [row for row in report["summary"] if row["data"] == name]
        ours = [row for row in rows if row["model"] not in RIVALS]
        yield (_scores if ours == rows else _models)(dataset, rows)
        pairs = [pair for pair in report["comparisons"] if pair["data"] == name]
        if pairs and len(ours) != 1:  # else the table of models has them all
            yield _tests(name, pairs, labels)
    across = [pair for pair in report["comparisons"] if pair["data"] is None]
    for metric in dict.fromkeys(pair["metric"] for pair in across):
        key = "table.across_errors" if SCORES[metric].better == "lower" else "table.across"
        pairs = [pair for pair in across if pair["metric"] == metric]
        yield _tests(phrase(key, score=score_name(metric)), pairs, labels)
    if report["friedman"]:
        yield _ranks(report["friedman"], labels)


def models_sheet(report: Report) -> Chart:
    """The same for the workbook, where numbers stay numbers."""
    keys = {"data": "data", "label": "model", "runs": "runs"}
    headings = {key: phrase(f"table.{name}") for key, name in keys.items()}
    for name, statistic in product(SCORES, ("mean", "std")):
        heading = labelled(capitalised(score_name(name)), phrase(f"table.{statistic}"))
        headings[f"{name}_{statistic}"] = heading
    headings |= zip(
        ("seconds_mean", "p_holm", "verdict"), _headings("seconds", "p", "versus"), strict=True
    )
    return _sheet(report["summary"], headings)


def tests_sheet(report: Report) -> Chart | None:
    labels = {row["variant"]: row["label"] for row in report["summary"]}
    rows = [
        pair | {"a": labels[pair["a"]], "b": labels[pair["b"]], "test": _test_name(pair["test"])}
        for pair in report["comparisons"]
    ]
    headings = {"data": phrase("table.data"), "a": "A", "b": "B", "difference": "A - B"}
    headings |= {"test": phrase("table.test"), "p": "p"}
    headings |= zip(("p_holm", "verdict"), _headings("p", "verdict"), strict=True)
    return _sheet(rows, headings) if rows else None


def _sheet(rows: list[Row], headings: dict[str, str]) -> Chart:
    columns = [(heading, [row.get(key) for row in rows]) for key, heading in headings.items()]
    return Chart([each for each in columns if any(cell is not None for cell in each[1])])


def _headings(*names: str) -> list[str]:
    return [phrase(f"table.{name}") for name in names]


def _scores(dataset: Row, rows: list[Row]) -> TextTable:
    metric, score = dataset["metric"], score_title(dataset["metric"], dataset["split"])
    return TextTable(
        phrase(f"table.{SCORES[metric].better}", data=dataset["data"], score=score),
        _headings("model", "runs", *STATISTICS, "evaluations", "seconds"),
        [
            [
                row["label"],
                str(row["runs"]),
                *(format_score(metric, row[f"score_{name}"]) for name in STATISTICS),
                f"{row['evaluations_mean']:,.0f}",
                f"{row['seconds_mean']:.2f}",
            ]
            for row in rows
        ],
    )


def _models(dataset: Row, rows: list[Row]) -> TextTable:
    """The table of a paper: every usual score, and each model's test against the first."""
    metrics = [name for name in SCORES if any(r.get(f"{name}_mean") is not None for r in rows)]
    title = phrase(
        "table.models",
        data=dataset["data"],
        split=phrase(f"split.{dataset['split']}"),
        runs=max(row["runs"] for row in rows),
        score=capitalised(score_name(dataset["metric"])),
        test=_test_name(dataset["test"]),
    )
    names = [
        capitalised(phrase("figure.percent", text=text) if SCORES[name].is_percentage else text)
        for name, text in zip(metrics, map(score_name, metrics), strict=True)
    ]
    against = phrase("table.against", model=rows[0]["label"])
    has_p = Test(dataset["test"]) != Test.SAME_ROWS
    cells = [
        [
            row["label"],
            *scores,
            f"{row['seconds_mean']:.2f}",
            *[_p_value(row["p_holm"])] * has_p,
            row["verdict"] or "-",
        ]
        for row, *scores in zip(rows, *(_column(name, rows) for name in metrics), strict=True)
    ]
    last = [*_headings("seconds"), *_headings("p") * has_p, against]
    return TextTable(title, [*_headings("model"), *names, *last], cells)


def _column(metric: str, rows: list[Row]) -> list[str]:
    """Means and deviations, all to the same decimal place."""
    pairs = [(row[f"{metric}_mean"], row[f"{metric}_std"]) for row in rows]
    style: str = SCORES[metric].style
    size = min(max(abs(mean), std or 0) or 1 for mean, std in pairs if mean is not None)
    if style.endswith("g") and 1e-4 < size < 1e7:
        style = f".{max(3 - math.floor(math.log10(size)), 0)}f"
    texts = (
        [format(each, style).rstrip("%") for each in pair if each is not None] for pair in pairs
    )
    return [" ±".join(both) or "-" for both in texts]


def _test_name(test: str) -> str:
    return phrase(f"table.{Test(test).name.lower()}")


def _tests(subject: str, pairs: list[Row], labels: dict[str, str]) -> TextTable:
    title = phrase("table.tests", subject=subject, test=_test_name(pairs[0]["test"]))
    if len(pairs) > MOST_PAIRS:
        title += phrase("table.lowest", shown=MOST_PAIRS, count=len(pairs))
        pairs = sorted(pairs, key=lambda pair: 2 if pair["p"] is None else pair["p"])[:MOST_PAIRS]
    rows = [
        [
            labels[pair["a"]],
            labels[pair["b"]],
            _difference(pair),
            "{wins}/{ties}/{losses}".format(**pair),
            _p_value(pair["p_holm"]),
            pair["verdict"],
        ]
        for pair in pairs
    ]
    return TextTable(title, ["A", "B", "A - B", *_headings("tally", "p", "verdict")], rows, 2)


def _difference(pair: Row) -> str:
    if pair["data"] is None and SCORES[pair["metric"]].better == "lower":
        return f"{pair['difference']:.2%}"
    return format_score(pair["metric"], pair["difference"])


def _ranks(friedman: Row, labels: dict[str, str]) -> TextTable:
    title = phrase("table.ranks", count=len(friedman["datasets"]))
    if friedman["p"] is not None:
        verdict = phrase(f"verdict.{'' if friedman['significant'] else 'not_'}significant")
        title += phrase("table.friedman", p=_p_value(friedman["p"], "= "), verdict=verdict)
    ranks = sorted(friedman["mean_ranks"].items(), key=lambda item: item[1])
    rows = [[labels[name], f"{rank:.2f}"] for name, rank in ranks]
    return TextTable(title, _headings("model", "rank"), rows)


def _p_value(p: float | None, equals: str = "") -> str:
    if p is None:
        return "-"
    return "< 0.0001" if p < 1e-4 else f"{equals}{p:.4f}"
