"""The `explain` and `design` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

from psorbf.cli import options as o
from psorbf.errors import UserError

if TYPE_CHECKING:
    from psorbf.analysis.design.designs import Designs
    from psorbf.analysis.explain.explanation import Explanation

SHOWN_FEATURES, SHOWN_DESIGNS = 25, 5

Run = Annotated[Path, typer.Argument(help="The folder of a run of optimize.")]
Out = Annotated[Path | None, Option(help="The folder to write (default: a new one inside RUN).")]
Seed = Annotated[int, Option(min=0, help="Decides the random draws.")]
Jobs = Annotated[int | None, Option(min=1, help="How many cores to use (default: all).")]


class DesignCommand(TyperCommand):
    """Typer has no option whose value may be left out, so an empty one is put in."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        filled = []
        for word, following in zip(args, [*args[1:], "--"], strict=False):
            is_bare = word in ("--maximize", "--minimize") and following.startswith("--")
            filled += [word, ""] if is_bare else [word]
        return super().parse_args(ctx, filled)


def explain(
    run: Run,
    target: Annotated[str | None, Option(help="One target or class (default: all).")] = None,
    out: Out = None,
    assignments: o.SetPlots = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    no_plots: o.NoPlots = False,
    as_json: o.Json = False,
) -> None:
    """Show what a model has learned: the importance and the effect of each feature.

    Example: psorbf explain runs/RUN
    """
    from psorbf.analysis.explain import explanation
    from psorbf.cli.terminal import progress_bar

    plots = o.plot_changes(assignments, no_plots)
    with progress_bar() as progress:
        progress("Explaining")
        found = explanation.explain(run, target, seed=seed, jobs=jobs or "auto")
        folder = found.save(out, plots)
    _finish(found, folder, as_json, _show_explanation)


def design(
    run: Run,
    maximize: Annotated[
        list[str] | None,
        Option(metavar="[TARGET]", help="A target or a class to make large. May be repeated."),
    ] = None,
    minimize: Annotated[
        list[str] | None, Option(metavar="[TARGET]", help="Likewise, to make small.")
    ] = None,
    aim: Annotated[
        list[str] | None, Option(metavar="[TARGET=]VALUE", help="A value to hit. May be repeated.")
    ] = None,
    fix: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Hold a feature. May be repeated.")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="CONDITION", help='As in "a + 2*b <= 600". May be repeated.'),
    ] = None,
    continuous: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A feature that need not stay whole. May be repeated."),
    ] = None,
    count: Annotated[
        int | None, Option(help="How many designs (default: 5, or 30 on a Pareto front).")
    ] = None,
    out: Out = None,
    assignments: o.SetPlots = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    no_plots: o.NoPlots = False,
    as_json: o.Json = False,
) -> None:
    """Search for the inputs that maximise, minimise or hit a target, near the measured rows.

    Example: psorbf design runs/RUN --maximize --fix age=28 --where "cement + slag <= 450"
    """
    from psorbf.analysis.design import designs
    from psorbf.cli.terminal import progress_bar

    plots = o.plot_changes(assignments, no_plots)
    with progress_bar() as progress:
        progress("Searching")
        found = designs.design(
            run,
            maximize=maximize or (),
            minimize=minimize or (),
            aim=_assigned(aim or [], "--aim"),
            fix=_assigned(fix or [], "--fix"),
            where=where or (),
            continuous=continuous or (),
            count=count,
            seed=seed,
            jobs=jobs or "auto",
        )
        folder = found.save(out, plots)
    _finish(found, folder, as_json, _show_designs)


def _assigned(texts: list[str], flag: str) -> dict[str, str]:
    values = {}
    for text in texts:
        name, _, value = text.replace("＝", "=").rpartition("=")
        if flag == "--fix" and not name:
            raise UserError(f"--fix takes NAME=VALUE, as in --fix age=28, not '{text}'.")
        if name.strip() in values:
            raise UserError(f"{flag} is given twice for the same column. Give it one value.")
        values[name.strip()] = value.strip()
    return values


def _finish(found: Explanation | Designs, folder: Path, as_json: bool, show: Any) -> None:
    from psorbf.cli.terminal import print_err, print_json, print_place

    for note in found.notes:
        print_err(note, "yellow")
    if as_json:
        print_json(found.as_dict() | {"out": str(folder.absolute())})
        return
    show(found)
    print_place("The results are in", folder)


def _show_explanation(found: Explanation) -> None:
    import numpy as np

    from psorbf.cli.terminal import print_out, print_table

    names = found.response_names if len(found.responses) <= SHOWN_DESIGNS else []
    rows = []
    for name, share in list(found.importance.items())[:SHOWN_FEATURES]:
        effect = found.effects.get(name, {}).get("effect")
        spans = [f"{np.ptp(effect[each]):.3g}" if effect else "0" for each in names]
        rows.append([name, f"{share:.1%}", *spans])
    print_table(["Feature", "Importance", *(f"Moves {name} by" for name in names)], rows)
    print_out(f"Importance is by conditional permutation of {found.scored_rows:,} rows.")
    if found.pairs:
        pairs = "; ".join(" with ".join(pair["features"]) for pair in found.pairs)
        print_out(f"Surfaces, the strongest interaction first: {pairs}.")


def _show_designs(found: Designs) -> None:
    """A column for each design, since a table of many features would not fit across."""
    from psorbf.cli.terminal import print_out, print_table
    from psorbf.output.scores import format_number

    shown, model = found.designs[:SHOWN_DESIGNS], found.run.model
    measured = list(found.benchmarks.values())

    def line(label: str, designed: list[Any], others: list[Any]) -> list[str]:
        cells = [*(designed or [None] * len(shown)), *(others or [None] * len(measured))]
        return [label, *("" if v is None else format_number(v, 5) for v in cells)]

    rows = [
        line(name, [each.inputs[name] for each in shown], [row.inputs[name] for row in measured])
        for name in model.schema.feature_names
    ]
    rows.append(line("", [], []))
    wanted = {*model.schema.targets, *(goal.name for goal in found.goals)}
    for name in filter(wanted.__contains__, shown[0].predicted):
        predicted = [each.predicted[name] for each in shown]
        rows.append(line(name, predicted, [row.measured.get(name) for row in measured]))
        if model.intervals:
            for side in ("lower", "upper"):
                ends = [getattr(each, side)[name] for each in shown]
                rows.append(line(f"  {side} {100 * model.intervals.level:g}%", ends, []))
    rows.append(line("", [], []))
    rows.append(line("Nearest row", [d.nearest.row for d in shown], [m.row for m in measured]))
    rows.append(line("  distance", [f"{each.distance:.2f}" for each in shown], []))
    for name in model.schema.targets:
        rows.append(line(f"  its {name}", [each.nearest.measured[name] for each in shown], []))
    header = [str(number) for number in range(1, len(shown) + 1)]
    print_table(["Design", *header, *["Best row", "Best allowed"][: len(measured)]], rows)
    if len(shown) < len(found.designs):
        print_out(f"These are the first {len(shown)} of {len(found.designs)} designs.")
