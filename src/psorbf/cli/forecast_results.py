"""A forecast's report as a few lines in the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from psorbf.cli.terminal import print_out, print_table
from psorbf.output.forecasts import as_ranges
from psorbf.output.scores import format_number, format_score, score_name

Report = dict[str, Any]

SHOWN_STEPS = 12
NO_SCORE = "No score to publish, as no rows were held out. Set test_size."


def show_forecast_scores(report: Report) -> None:
    metrics = report["metrics"]
    if not (test := metrics["test"]):
        print_out(NO_SCORE, style="bold")
        return
    naive = metrics["persistence"]
    ours, theirs = (format_score("rmse", each["rmse"]) for each in (test, naive))
    print_out(f"The score to publish: test RMSE {ours}, against {theirs} for persistence", "bold")
    names = [name for name in ("rmse", "mae", "mape", "mase") if test.get(name) is not None]
    pairs = list(zip(test["per_step"], naive["per_step"], strict=True))
    print_table(
        ["Step", *map(score_name, names), "Persistence RMSE"],
        _shortened(
            [
                [
                    str(each["step"]),
                    *(format_score(key, each[key]) for key in names),
                    format_score("rmse", other["rmse"]),
                ]
                for each, other in pairs
            ]
        ),
    )
    if "coverage" in test:
        level = report["config"]["interval"]
        print_out(f"The {100 * level:g}% intervals hold {test['coverage']:.1%} of the test values.")
    # A smaller gain than this comes by chance on a random walk.
    telling = 1 - max(0.01, 0.3 / report["data"]["test_rows"] ** 0.5)
    if lost := [each["step"] for each, other in pairs if each["rmse"] > telling * other["rmse"]]:
        some = f" at {len(lost)} of the {len(pairs)} steps, first at step {lost[0]}"
        where = some * (len(lost) < len(pairs))
        print_out(
            f"The model is no better than repeating the last value{where}, within the noise.",
            "yellow",
        )


def show_forecast(report: Report) -> None:
    about = report["forecast"]
    lags = "; ".join(f"{name} {as_ranges(each)}" for name, each in about["lags"].items() if each)
    print_out(f"Lags: {lags}" + "".join(f"; {name} known ahead" for name in about["known"]))
    if not about["is_plain"]:
        seasons = " and ".join(f"{each:g}" for each in about["seasons"])
        power = {1: "none", 0: "logarithm"}.get(about["power"], f"Box-Cox power {about['power']}")
        cycle = f"; a cycle of about {about['cycle']:.3g} rows" if about["cycle"] else ""
        print_out(
            f"Seasons: {f'{seasons} rows' if seasons else 'none'}{cycle}. "
            f"Trend: {about['trend']}. Transformation: {power}."
        )
    if not any(about["network_share"]):
        print_out(
            "The RBF units add nothing on held-out rows, so the forecast is the linear part's."
        )
    elif (gain := about["network_gain"]) is not None:
        change = "lower" if gain >= 0 else "raise"
        print_out(f"The RBF units {change} the linear part's test RMSE by {abs(gain):.1%}.")
    show_next_steps(about["next"])


def show_next_steps(columns: Mapping[str, Sequence[Any]]) -> None:
    rows = zip(*columns.values(), strict=True)
    cells = [[format_number(each, 7) for each in row] for row in rows]
    print_table(list(columns), _shortened(cells))


def _shortened(rows: list[list[str]]) -> list[list[str]]:
    if len(rows) <= SHOWN_STEPS:
        return rows
    return [*rows[: SHOWN_STEPS // 2], ["..."] * len(rows[0]), *rows[-2:]]
