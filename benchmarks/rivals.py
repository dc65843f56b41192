"""Whether the rivals are straw men, and what they cost: rivals.py [scores] [speed]

Scores are on the first split of each dataset, beside those of peers.py. Times are of whole
processes on two cores, on 500 rows, beside plain_rivals.py.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import public_data
import timing

HERE = Path(__file__).parent
RIVALS = "linear,pls,svm,bp,elm,grnn,forest,boosting"
SEEDS, CORES = 10, 2


def scores(folder: Path) -> None:
    found = {}
    train, test = folder / "train.csv", folder / "test.csv"
    for name in public_data.FIFTEEN:
        task = public_data.task(name)
        for table, file in zip(public_data.split(name, 0), (train, test), strict=True):
            table.to_csv(file, index=False)
        flags = ("--test", test, "--against", RIVALS, "--seeds", 0, "--metric", "r2")
        study = timing.psorbf(
            "compare", train, *flags, "--out", folder, "--no-plots", "--json", cores=1
        )
        found[name] = {run["model"]: run["score"] for run in study.report["runs"]} | {
            f"plain {peer}": float(timing.python(HERE / "peers.py", peer, task, train, test).output)
            for peer in ("svm", "forest")
        }
    table = pd.DataFrame(found).T
    print(table.round(3).to_string(), table.mean().round(3).to_string(), sep="\n")


def speed(folder: Path) -> None:
    file = folder / "data.csv"
    for name in ("wdbc", "concrete"):
        public_data.load(name).sample(500, random_state=0).to_csv(file, index=False)
        script = HERE / "plain_rivals.py", public_data.task(name), file, SEEDS, CORES
        plain = timing.python(*script, cores=CORES).seconds
        print(f"{name}: the plain script takes {plain:.1f} s", flush=True)
        flags = ("--seeds", f"1-{SEEDS}", "--out", folder, "--no-plots")
        for rivals in (RIVALS, "all"):
            ours = timing.psorbf("compare", file, "--against", rivals, *flags, cores=CORES).seconds
            print(f"  --against {rivals}: {ours:.1f} s, ratio {plain / ours:.2f}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("scores", "speed"):
        with TemporaryDirectory() as name:
            {"scores": scores, "speed": speed}[part](Path(name))
