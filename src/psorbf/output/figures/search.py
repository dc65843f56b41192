"""scan.png and convergence.png: how the network's settings were found."""

from typing import TYPE_CHECKING

import numpy as np

from psorbf.output.figures.chart import (
    BLUE,
    INK,
    PALETTE,
    RED,
    Chart,
    Entry,
    Look,
    headed,
    labelled,
    line_look,
    number,
    score_column,
    scored,
)
from psorbf.output.record import Record
from psorbf.output.scores import MAIN_SCORE, SCORES, score_name, score_of
from psorbf.output.tables import Column
from psorbf.phrases import phrase

if TYPE_CHECKING:
    from psorbf.output.figures.page import Page

MOST_MARKERS = 60
STAR: Look = {"marker": "*", "markersize": 10, "markeredgewidth": 0.5, "linestyle": "", "zorder": 3}


def scan(run: Record) -> Chart:
    curve, search = run.report["scan"], run.report["search"]
    name = f"cv_{MAIN_SCORE[run.report['task']]}"
    label, scores = score_column(name, curve["score"], _score_label(run, name))
    optimum = phrase("scan.optimum")
    if search:
        spread, score = search["best"]["spread"], search["score"]
        if (objective := score_of(search["objective"])) != name:
            # Its score has no place on this axis, and its spread need not be at this curve's best.
            optimum, score = phrase("scan.chosen", score=score_name(objective)), None
    else:
        best = np.nan_to_num(-scores if name == "cv_accuracy" else scores, nan=np.inf).argmin()
        spread, score = curve["spread"][best], curve["score"][best]
    star = label, score_column(name, [score])[1]

    def draw(page: Page) -> None:
        (axes,) = page.panels()
        band = axes.axvspan(*curve["bounds"], color=BLUE, alpha=0.1, linewidth=0)
        (line,) = axes.plot(curve["spread"], scores, color=BLUE, marker=_marker(len(scores)))
        chosen = axes.axvline(spread, color=RED, linestyle="--", linewidth=0.9)
        has_own_spreads = "units" in (run.report["network"] or ())
        title = phrase("scan.median" if has_own_spreads else "scan.best", spread=number(spread))
        if score is not None:
            (chosen,) = axes.plot([spread], star[1], color=RED, markeredgecolor="white", **STAR)
            title = labelled(title, scored(name, score))
        axes.set(xlabel=phrase("scan.spread"), ylabel=label)
        page.score_axis(axes.yaxis, SCORES[name].is_percentage)
        page.log_axis(axes.xaxis)
        page.title(axes, title)
        page.legend(
            [(line, phrase("scan.curve")), (band, phrase("scan.bounds")), (chosen, optimum)]
        )

    sheet: list[Column] = [(phrase("scan.spread"), curve["spread"]), (label, scores)]
    sheet += [(phrase("scan.bounds"), curve["bounds"])]
    sheet += headed(optimum, (phrase("scan.spread"), [spread]), star)
    return Chart(sheet, draw)


def convergence(run: Record) -> Chart:
    search = run.report["search"]
    name = score_of(search["objective"])
    restarts, best = search["restarts"], phrase("convergence.best", score=_score_label(run, name))
    label, _ = score_column(name, [], best)
    # A polish is the last entry of its history, and no iteration of the swarm.
    histories = [score_column(name, restart["history"])[1] for restart in restarts]
    swarms = [h[: len(h) - r["polished"]] for h, r in zip(histories, restarts, strict=True)]
    polishes = [history[len(swarm) :] for history, swarm in zip(histories, swarms, strict=True)]
    names = [phrase("convergence.restart", number=n + 1) for n in range(len(restarts))]
    if len(restarts) == 1:
        names = [search["optimizer"].upper()]

    def draw(page: Page) -> None:
        (axes,) = page.panels()
        entries: list[Entry] = []
        for index, (swarm, polish) in enumerate(zip(swarms, polishes, strict=True)):
            look = line_look(index) if len(swarms) <= len(PALETTE) else {"c": BLUE, "lw": 0.5}
            (line,) = axes.plot(swarm, marker=_marker(len(swarm) * len(swarms)), **look)
            entries.append((line, names[index]))
            if len(polish):
                axes.plot([len(swarm) - 1], polish, color=line.get_color(), **STAR)
        entries = entries if len(entries) <= len(PALETTE) else []
        if any(map(len, polishes)):
            entries.append(({"color": INK, **STAR}, phrase("convergence.polish")))
        if len(entries) > 1 or any(map(len, polishes)):
            page.legend(entries)
        last = max(*map(len, swarms), 2) - 1
        axes.set(xlabel=phrase("convergence.iteration"), ylabel=label)
        axes.set_xlim(-0.03 * last, 1.03 * last)
        page.whole_ticks(axes.xaxis)
        page.score_axis(axes.yaxis, SCORES[name].is_percentage)
        outcome = scored(name, search["score"])
        title = phrase("convergence.title", outcome=outcome, evaluations=search["evaluations"])
        page.title(axes, title, search["optimizer"].upper())

    sheet: list[Column] = [(phrase("convergence.iteration"), range(max(map(len, swarms))))]
    for subject, swarm, polish in zip(names, swarms, polishes, strict=True):
        sheet += headed(subject, (label, swarm))
        if len(polish):
            last = phrase("convergence.last"), [len(swarm) - 1]
            sheet += headed(subject, last, (phrase("convergence.polish"), polish))
    return Chart(sheet, draw)


def _score_label(run: Record, name: str) -> str:
    """A forecast's network learns scaled changes, so its errors are not in the series' units."""
    forecast = run.report["forecast"]
    is_scaled = forecast and not forecast["is_plain"]
    return phrase("forecast.scaled", score=score_name(name)) if is_scaled else score_name(name)


def _marker(points: int) -> str:
    return "o" if points <= MOST_MARKERS else ""
