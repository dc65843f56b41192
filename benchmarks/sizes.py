"""Commands on generated data of many sizes, as whole processes: sizes.py [WORD]

WORD keeps only the cases whose flags contain it. Boosting is scored on the same rows.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import timing
from sklearn.datasets import make_classification, make_friedman1

PEER_SCRIPT = Path(__file__).with_name("peers.py")
CASES = [  # rows, features, classes (0 for regression), flags
    (100, 2, 2, "--network adaptive"),
    (2_000, 20, 2, "--network adaptive"),
    (20_000, 20, 2, "--network adaptive"),
    (200_000, 20, 2, "--network adaptive"),
    (2_000, 500, 2, "--network adaptive"),
    (20_000, 16, 26, "--network adaptive"),
    (2_000, 20, 2, "--network adaptive --folds 10 --set repeats=3"),
    (100, 2, 2, "--network newrb"),
    (2_000, 20, 2, "--network newrb"),
    (1_000, 16, 26, "--network newrb"),
    (200, 20, 2, "--network newrb --folds loo"),
    (400, 20, 2, "--network newrbe"),
    (1_000, 20, 2, "--network newrbe"),
    (2_000, 20, 2, "--network evolved"),
    (200_000, 10, 0, "--network evolved"),
    (1_000_000, 20, 2, "--network adaptive"),  # last, since later ones would inherit its memory
]


def generated(rows: int, features: int, classes: int) -> pd.DataFrame:
    if classes:
        informative = min(max(features // 2, 2), 10)
        redundant = min(features - informative, 2)
        x, y = make_classification(
            rows,
            features,
            n_informative=informative,
            n_redundant=redundant,
            n_classes=classes,
            random_state=0,
        )
    else:
        x, y = make_friedman1(rows, features, noise=1, random_state=0)
    return pd.DataFrame(x).add_prefix("x").assign(target=y).round(6)


def measure(rows: int, features: int, classes: int, flags: str, folder: Path) -> None:
    table, train, test = generated(rows, features, classes), folder / "a.csv", folder / "b.csv"
    table[: rows * 7 // 10].to_csv(train, index=False)
    table[rows * 7 // 10 :].to_csv(test, index=False)
    task, score = ("classification", "accuracy") if classes else ("regression", "r2")
    run = timing.psorbf(
        "optimize", train, "--test", test, *flags.split(), "--out", folder, "--json"
    )
    predict = timing.psorbf("predict", run.report["run_dir"], test, "--output", folder / "c.csv")
    boosting = float(timing.python(PEER_SCRIPT, "boosting", task, train, test).output)
    print(
        f"| {rows:,} | {features} | {classes or ''} | `{flags.removeprefix('--network ')}` "
        f"| {run.seconds:.1f} | {run.peak_mb:,.0f} | {predict.seconds:.1f} "
        f"| {run.report['metrics']['test'][score]:.3f} | {boosting:.3f} |",
        flush=True,
    )


def main(word: str = "") -> None:
    print("| Rows | Features | Classes | Network | Train s | MB | Predict s | Score | Boosting |")
    for *size, flags in CASES:
        if word in flags:
            with TemporaryDirectory() as folder:
                measure(*size, flags, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
