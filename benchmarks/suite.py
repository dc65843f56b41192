"""The default network against a tuned SVM, a forest and boosting: suite.py [DATASET...]

Scores are means over three splits. Times are of whole processes on one core, side by side.
"""

import sys
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import pandas as pd
import public_data
import timing

PEERS = ("svm", "forest", "boosting")
PEER_SCRIPT = Path(__file__).with_name("peers.py")


def measure(name: str, seed: int, folder: Path) -> dict[str, float]:
    task, files = public_data.task(name), (folder / "train.csv", folder / "test.csv")
    for table, file in zip(public_data.split(name, seed), files, strict=True):
        table.to_csv(file, index=False)
    flags = ("--test", files[1], "--out", folder, "--no-plots", "--json")
    ours = timing.psorbf("optimize", files[0], *flags, cores=1)
    peers = {peer: timing.python(PEER_SCRIPT, peer, task, *files, cores=1) for peer in PEERS}
    return {
        "psorbf": ours.report["metrics"]["test"]["r2" if task == "regression" else "accuracy"],
        **{peer: float(run.output) for peer, run in peers.items()},
        "psorbf_s": ours.seconds,
        "svm_s": peers["svm"].seconds,
    }


def error(scores: pd.Series, task: str) -> pd.Series:
    """The extra point for classes keeps a perfect score from dominating a ratio."""
    return (1 - scores) ** 0.5 if task == "regression" else 1.01 - scores


def main(names: list[str]) -> None:
    with TemporaryDirectory() as folder:
        means = {
            name: pd.DataFrame(measure(name, s, Path(folder)) for s in public_data.SPLITS).mean()
            for name in names
        }
    table = pd.DataFrame(means).T
    table["best"] = table[list(PEERS)].max(axis=1)
    table["speed"] = table["svm_s"] / table["psorbf_s"]
    print(table.round(4).to_string())
    for task, rows in table.groupby(public_data.task):
        for peer in ("svm", "best"):
            ratio = geometric_mean(error(rows["psorbf"], task) / error(rows[peer], task))
            print(f"{task}: error ratio against {peer} {ratio:.3f}")
    speed = table["speed"]
    print(f"Speed against the SVM: {geometric_mean(speed):.2f} times, at least {speed.min():.2f}")


if __name__ == "__main__":
    main(sys.argv[1:] or [*public_data.CLASSIFICATION, *public_data.REGRESSION])
