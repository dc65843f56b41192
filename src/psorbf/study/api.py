"""`psorbf.compare`: a study from Python, with its tables as DataFrames."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pandas as pd

from psorbf.config.sources import load_settings
from psorbf.errors import UserError
from psorbf.output.files import plain, write_bytes
from psorbf.rivals.registry import parse_rivals
from psorbf.study.axes import parse_seeds
from psorbf.study.design import make_design
from psorbf.study.reporting.summary import csv_tables
from psorbf.study.runner import Runner

type Source = str | PathLike[str] | pd.DataFrame


@dataclass(frozen=True, repr=False)
class StudyResult:
    """The tables are the CSV files of the same names in `folder`."""

    summary: pd.DataFrame
    runs: pd.DataFrame
    comparisons: pd.DataFrame
    ranks: pd.DataFrame
    failures: pd.DataFrame
    notes: list[str]
    folder: Path

    def __repr__(self) -> str:
        shown = ["data", "label", "metric", "score_mean", "score_std", "p_holm", "verdict"]
        return self.summary[shown].to_string(index=False)


def compare(
    data: Source | Sequence[Source] = (),
    against: str | Iterable[str] = (),
    *,
    seeds: str | Iterable[int] = range(10),
    vary: Mapping[str, Sequence[Any]] | None = None,
    metric: str | Sequence[str] = (),
    config: str | PathLike[str] | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> StudyResult:
    """Do what `psorbf compare` does, and write the same folder.

    `data` is a file or a DataFrame, or a list of them. `against` names rivals, or is "all".
    Further keywords are settings, as in `target="y"`, `jobs=2` or `plots={"enabled": False}`.
    """
    test = settings.pop("test", None)
    overrides = {k: fspath(v) if isinstance(v, PathLike) else v for k, v in settings.items()}
    base = load_settings(Path(config) if config else None, plain(overrides))
    if test is not None:
        base = base.model_copy(update={"test": _file(test, base.out)})
    if not isinstance(seeds, str | Iterable):
        raise UserError(f"seeds should be several, as in range(10) or [3], not {seeds!r}.")
    design = make_design(
        base,
        [_file(each, base.out) for each in (data if isinstance(data, list | tuple) else [data])],
        {key: _listed(values) for key, values in (vary or {}).items()},
        parse_seeds(seeds if isinstance(seeds, str) else ",".join(map(str, seeds))),
        parse_rivals(_listed(against)),
    )
    report = Runner(_listed(metric), scheduler=scheduler).start(design)
    if not report["runs"]:
        raise UserError(f"Every run failed. {report['failures'][0]['message']}")
    tables = csv_tables(report) | {"failures": report["failures"]}
    frames = {name: pd.DataFrame(rows) for name, rows in tables.items()}
    return StudyResult(**frames, notes=report["notes"], folder=Path(report["run_dir"]))


def _listed(values: Any) -> list[Any]:
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    return plain([values] if is_one else list(values))


def _file(source: Any, out: str) -> str:
    """A DataFrame is kept as a file beside the study, so that its runs can be repeated."""
    if isinstance(source, str | PathLike):
        return fspath(source)
    if not isinstance(source, pd.DataFrame):
        raise UserError(f"The data should be a file or a DataFrame, not {type(source).__name__}.")
    if isinstance(source.index, pd.PeriodIndex):
        source = source.to_timestamp()
    # A row of pandas' own 0, 1, 2 would be read as data.
    is_bare = source.columns.dtype.kind in "iuf"
    header = [f"column_{n + 1}" for n in range(source.shape[1])] if is_bare else True
    content = source.to_csv(header=header, index=source.index.dtype.kind == "M").encode("utf-8-sig")
    file = Path(out) / f"data_{hashlib.sha256(content).hexdigest()[:8]}.csv"
    write_bytes(file, content)
    return str(file)
