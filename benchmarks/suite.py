"""The default network against a tuned SVM, a forest and boosting: suite.py [scores] [speed]

Scores are means over three splits. Times are of whole processes on one core, on the first split.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, geometric_mean
from tempfile import TemporaryDirectory

import pandas as pd
import public_data
import timing
from recorded import EVORBF

NAMES = (*public_data.CLASSIFICATION, *public_data.REGRESSION)
PEERS = ["svm", "forest", "boosting"]
PEER_SCRIPT = Path(__file__).with_name("peers.py")


def run(model: str, name: str, seed: int, cores: int | None = None) -> tuple[float, float]:
    """The test score and the seconds."""
    task = public_data.task(name)
    with TemporaryDirectory() as folder:
        train, test = Path(folder, "train.csv"), Path(folder, "test.csv")
        for table, file in zip(public_data.split(name, seed), (train, test), strict=True):
            table.to_csv(file, index=False)
        if model in PEERS:
            peer = timing.python(PEER_SCRIPT, model, task, train, test, cores=cores)
            return float(peer.output), peer.seconds
        flags = ("--test", test, "--out", folder, "--no-plots", "--json")
        ours = timing.psorbf("optimize", train, *flags, cores=cores)
    return ours.report["metrics"]["test"][
        "r2" if task == "regression" else "accuracy"
    ], ours.seconds


def error(scores: pd.Series, task: str) -> pd.Series:
    """The extra point for classes keeps a perfect score from dominating a ratio."""
    return (1 - scores) ** 0.5 if task == "regression" else 1.01 - scores


def scores() -> None:
    def means(name: str) -> dict[str, float]:
        return {
            model: fmean(run(model, name, seed)[0] for seed in public_data.SPLITS)
            for model in ("psorbf", *PEERS)
        }

    os.environ["OMP_NUM_THREADS"] = "1"  # the cores go to different datasets
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        table = pd.DataFrame(pool.map(means, NAMES), index=NAMES)
    table = table.assign(best=table[PEERS].max(axis=1), evorbf=pd.Series(EVORBF))
    print(table.round(4).to_string())
    for task, rows in table.groupby(public_data.task):
        for peer in ("svm", "best", "evorbf"):
            ratio = geometric_mean(error(rows["psorbf"], task) / error(rows[peer], task))
            print(f"{task}: error ratio against {peer} {ratio:.3f}")


def speed() -> None:
    models = ("psorbf", "svm")
    seconds = [[run(model, name, 0, cores=1)[1] for model in models] for name in NAMES]
    table = pd.DataFrame(seconds, index=NAMES, columns=models)
    ratios = table["svm"] / table["psorbf"]
    print(table.assign(ratio=ratios).round(2).to_string())
    print(f"Geometric mean: {geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("scores", "speed"):
        {"scores": scores, "speed": speed}[part]()
