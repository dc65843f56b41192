"""The flags that several commands share, and how they become settings."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from psorbf.config.optimizers import OPTIMIZERS
from psorbf.errors import UserError

if TYPE_CHECKING:
    from psorbf.config.settings import Settings

DATA_HELP = "A workbook, text or .mat file, or built-in data such as example:wine."

Data = Annotated[str | None, Argument(help=DATA_HELP, show_default=False)]
Config = Annotated[Path | None, Option("--config", "-c", help="A YAML file of settings.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Any setting, as in --set newrb.goal=0.05."),
]
SetPlots = Annotated[
    list[str] | None,
    Option("--set", metavar="plots.KEY=VALUE", help="As in --set plots.language=zh."),
]
Seed = Annotated[int | None, Option(help="Decides the split, the folds and the swarm.")]
Optimizer = Annotated[str | None, Option(help=f"One of {', '.join(OPTIMIZERS)} (default: pso).")]
Network = Annotated[str | None, Option(help="adaptive (the default), newrb, newrbe or evolved.")]
Folds = Annotated[str | None, Option(help="A number of folds, or loo for leave-one-out.")]
Target = Annotated[
    list[str] | None,
    Option(help="The column to predict, by name or number (default: the last). May be repeated."),
]
Test = Annotated[str | None, Option(help="A separate test file.")]
Horizon = Annotated[int | None, Option(help="Forecast a series so many steps ahead.")]
Out = Annotated[str | None, Option(help="Where the results' folder is made (default: runs).")]
Jobs = Annotated[str | None, Option(help="How many cores to use (default: all).")]
# Without the empty metavar, the help would show a switch as taking a <bool>.
NoPlots = Annotated[bool, Option("--no-plots", metavar="", help="Draw no figures.")]
Json = Annotated[
    bool, Option("--json", metavar="", help="Print the report as JSON, and nothing else.")
]

SETTING_FLAGS = ("data", "seed", "optimizer", "network", "folds", "test", "horizon", "out", "jobs")


def settings_from(flags: dict[str, Any], **fixed: Any) -> Settings:
    """`flags` are a command's parameters, by name. `fixed` settings overrule them."""
    from psorbf.config.sources import PATH_KEYS, load_settings, parse_assignments

    overrides = parse_assignments(flags.get("assignments") or ())
    overrides |= {name: flags[name] for name in SETTING_FLAGS if flags.get(name) is not None}
    for name in PATH_KEYS:  # Windows leaves a ~ for the program to expand
        if isinstance(overrides.get(name), str):
            overrides[name] = os.path.expanduser(overrides[name])  # noqa: PTH111
    if flags.get("target"):
        overrides["target"] = _columns(flags["target"])
    if flags.get("no_plots"):
        overrides["plots.enabled"] = False
    config = flags.get("config")
    return load_settings(Path(config) if config else None, overrides | fixed)


def plot_changes(assignments: list[str] | None, no_plots: bool = False) -> dict[str, Any]:
    """For a command that draws from a finished run, whether or not that run drew anything."""
    from psorbf.config.sources import parse_assignments

    changes = parse_assignments(assignments or ())
    if others := [key for key in changes if key.partition(".")[0] != "plots"]:
        raise UserError(
            f"This command trains nothing, so it takes only plots settings and not '{others[0]}'. "
            "Write them as in --set plots.language=zh."
        )
    return {"plots.enabled": not no_plots} | changes


def _columns(texts: list[str]) -> Any:
    """Numbers, a list of them or a YAML list; any other text is a name just as it was typed."""
    from psorbf.config.sources import parse_yaml

    columns: list[Any] = []
    for text in texts:
        if re.fullmatch(r"-?\d+(,\s*-?\d+)*", text):
            columns += map(int, text.split(","))
        elif re.fullmatch(r"\[.*,.*\]|\[-?\d+\]", text):
            columns += parse_yaml(text, "--target")
        else:
            columns.append(text)
    return columns[0] if len(columns) == 1 else columns
