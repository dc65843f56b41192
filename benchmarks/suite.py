"""The default network against five peers on 30 tables: suite.py scores|speed|peers [TABLE...]

`scores` sets our test scores beside those in suite_scores.csv, and `peers` measures the peers'
again, which takes an hour. A score is the mean over three splits, or for a large table that of
the first. `speed` times whole processes on one core, on the first split, beside the tuned SVM.
"""

import sys
from pathlib import Path
from statistics import fmean, geometric_mean
from tempfile import TemporaryDirectory

import pandas as pd
import public_data
import timing

PEERS = ["svm", "forest", "boosting", "catboost", "xrfm"]
PEER_SCRIPT = Path(__file__).with_name("peers.py")
RECORDED = Path(__file__).with_name("suite_scores.csv")
LARGE_ROWS = 4000


def run(model: str, name: str, seed: int) -> tuple[float, float]:
    """The test score and the seconds."""
    task = public_data.task(name)
    with TemporaryDirectory() as folder:
        train, test = Path(folder, "train.csv"), Path(folder, "test.csv")
        for table, file in zip(public_data.split(name, seed), (train, test), strict=True):
            table.to_csv(file, index=False)
        if model in PEERS:
            peer = timing.python(PEER_SCRIPT, model, task, train, test, cores=1)
            return float(peer.output), peer.seconds
        flags = ("--set", f"task={task}", "--test", test, "--out", folder, "--no-plots", "--json")
        ours = timing.psorbf("optimize", train, *flags, cores=1)
    score = ours.report["metrics"]["test"]["r2" if task == "regression" else "accuracy"]
    return score, ours.seconds


def mean_score(model: str, name: str) -> float:
    seeds = public_data.SPLITS[: 1 if len(public_data.load(name)) > LARGE_ROWS else None]
    return fmean(run(model, name, seed)[0] for seed in seeds)


def error(scores: pd.Series, task: str) -> pd.Series:
    """The extra point for classes keeps a perfect score from dominating a ratio."""
    return (1 - scores) ** 0.5 if task == "regression" else 1.01 - scores


def scores(names: list[str]) -> None:
    table = pd.read_csv(RECORDED, index_col=0).loc[names]
    table.insert(0, "psorbf", [mean_score("psorbf", name) for name in names])
    table["best peer"] = table[PEERS].max(axis=1)
    print(table.round(4).to_string())
    for task, rows in table.groupby(public_data.task):
        for peer in table.columns[1:]:
            ratio = geometric_mean(error(rows["psorbf"], task) / error(rows[peer], task))
            print(f"{task}: error ratio against {peer} {ratio:.3f}")


def peers(names: list[str]) -> None:
    measured = [[mean_score(peer, name) for peer in PEERS] for name in names]
    print(pd.DataFrame(measured, names, PEERS).round(5).to_csv())


def speed(names: list[str]) -> None:
    ratios = []
    print("| Dataset | psorbf s | SVM s | Ratio |")
    for name in names:
        ours, svm = (run(model, name, 0)[1] for model in ("psorbf", "svm"))
        ratios.append(svm / ours)
        print(f"| {name} | {ours:.2f} | {svm:.2f} | {svm / ours:.2f} |", flush=True)
    print(f"Geometric mean: {geometric_mean(ratios):.2f}; least: {min(ratios):.2f}")


if __name__ == "__main__":
    part, *chosen = sys.argv[1:] or ["scores"]
    everything = [*public_data.CLASSIFICATION, *public_data.REGRESSION]
    {"scores": scores, "speed": speed, "peers": peers}[part](chosen or everything)
