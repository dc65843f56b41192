"""Every command and Python call, as whole processes: commands.py [small] [large] [limits]

`small` and `large` take 300 and 30,000 generated rows. `limits` takes ten times the usual
number of classes, targets, steps, lags and particles, and a poster-sized figure.
"""

import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import timing
from sizes import generated

from psorbf.config.optimizers import OPTIMIZERS

COMMANDS = [
    "inspect values.csv",
    "scan values.csv",
    "optimize values.csv --out values",
    *(f"optimize classes.csv --optimizer {name}" for name in OPTIMIZERS),
    "optimize values.csv --network evolved",
    "predict {run} values.csv --output predicted.csv",
    "explain {run}",
    "design {run} --maximize",
    "plot {run}",
    "export {run} --output model.mat",
    "export {run} --output model.onnx",
    "forecast series.csv --horizon 24",
    "compare values.csv --seeds 0-1 --against svm,bp --out study",
    "summarize values",
]
TABLE = "t = pd.read_csv('{}.csv'); y = t.pop('target'); "
CALLS = {
    "RBFRegressor": TABLE.format("values") + "psorbf.RBFRegressor().fit(t, y).predict(t)",
    "RBFClassifier": TABLE.format("classes") + "psorbf.RBFClassifier().fit(t, y).predict(t)",
    "load": TABLE.format("values") + "psorbf.load('{run}').predict(t)",
    "explain": "psorbf.explain('{run}')",
    "design": "psorbf.design('{run}', maximize=True)",
    "forecast": "psorbf.forecast(pd.read_csv('series.csv'), horizon=24)",
}
LIMITS = {
    "100 classes": "optimize many_classes.csv",
    "50 targets": "optimize targets.csv --set target=[{targets}]",
    "A horizon of 240": "forecast series.csv --horizon 240",
    "240 lags": "forecast series.csv --horizon 6 --set lags=240",
    "500 particles": "optimize values.csv --set swarm_size=500",
    "60 cm at 380 dpi": "optimize values.csv --set plots.width_cm=60 --set plots.dpi=380",
}


def write_tables(rows: int) -> None:
    generated(rows, 8, 0).to_csv("values.csv", index=False)
    generated(rows, 12, 3).to_csv("classes.csv", index=False)
    hours, noise = np.arange(rows), np.random.default_rng(0).normal(size=rows)
    load = 50 + 9 * np.sin(hours * np.pi / 12) + pd.Series(noise).ewm(alpha=0.2).mean() * 6
    times = pd.date_range("2020-01-01", periods=rows, freq="h")
    pd.DataFrame({"time": times, "load": load.round(2)}).to_csv("series.csv", index=False)


def show(name: str, timed: timing.Timed) -> None:
    print(f"| {name} | {timed.seconds:.1f} | {timed.peak_mb:,.0f} |", flush=True)


def everything(rows: int) -> None:
    write_tables(rows)

    def filled(text: str) -> str:
        return text.format(run=next(Path().glob("values/*"), None))

    for command in COMMANDS:
        show(f"`{command}`", timing.psorbf(*filled(command).split()))
    for name, code in CALLS.items():
        show(
            f"`psorbf.{name}`", timing.python("-c", f"import psorbf, pandas as pd; {filled(code)}")
        )


def limits(rows: int = 3000) -> None:
    write_tables(rows)
    generated(rows, 20, 100).to_csv("many_classes.csv", index=False)
    rng, table = np.random.default_rng(0), generated(rows, 8, 0).drop(columns="target")
    targets = np.sin(table.to_numpy() @ rng.normal(size=(8, 50))) + rng.normal(0, 0.1, (rows, 50))
    names = [f"y{index}" for index in range(50)]
    table.join(pd.DataFrame(targets, columns=names)).to_csv("targets.csv", index=False)
    for name, command in LIMITS.items():
        show(name, timing.psorbf(*command.format(targets=",".join(names)).split()))


PARTS = {"small": lambda: everything(300), "large": lambda: everything(30_000), "limits": limits}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        print(f"| {part} | Seconds | Peak MB |")
        with TemporaryDirectory() as folder, chdir(folder):
            PARTS[part]()
