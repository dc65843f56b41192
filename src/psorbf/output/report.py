"""The content of `report.json`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from psorbf.config.sources import as_stored
from psorbf.data.splitting.copies import count_repeats, row_keys
from psorbf.experiment.forecast import ForecastResult
from psorbf.experiment.run import Result, Survey, Trained
from psorbf.experiment.tuning import Restart
from psorbf.output.files import plain
from psorbf.output.forecasts import forecast_report
from psorbf.output.formats import current_format, migrated
from psorbf.output.formula import written_out
from psorbf.version import __version__

REPORT_NAME = "report.json"

Report = dict[str, Any]


def read_report(folder: Path) -> Report:
    """A run's report in the current format, whichever version wrote it."""
    file = folder / REPORT_NAME
    report = json.loads(file.read_bytes())
    if report["command"] in ("compare", "summarize"):
        return report  # a study's summary, which no command reads further
    return migrated("report", report, report["format"], file)


def report_head(command: str, folder: Path) -> Report:
    versions = {"format": current_format("report"), "version": __version__}
    return versions | {"command": command, "run_dir": str(folder.absolute())}


def build_report(run: Survey, folder: Path, seconds: dict[str, float]) -> Report:
    """A scan's report has null for all that comes after the scan."""
    scan = run.scan
    report = report_head("scan", folder) | {
        "seed": run.settings.seed,
        "task": run.data.schema.task,
        "config": as_stored(run.settings),
        "data": data_report(run),
        "scan": scan and {"spread": scan.spread, "score": scan.score, "bounds": scan.bounds},
        "search": None,
        "network": None,
        "metrics": None,
        "forecast": None,
        "seconds": seconds,
    }
    if isinstance(run, Result):
        report.update(
            command="optimize", search=_search(run), network=_network(run), metrics=run.metrics
        )
    if isinstance(run, ForecastResult):
        report.update(command="forecast", forecast=forecast_report(run))
    return plain(report)


def data_report(run: Survey) -> Report:
    schema, split = run.data.schema, run.data.split
    return {
        "file": run.data.file,
        "sha256": run.data.sha256,
        "test_sha256": run.test.sha256 if run.test and run.has_test_file else None,
        "rows": len(run.data.x),
        "repeated_rows": count_repeats(row_keys(run.data.x, run.data.y)),
        "split": "file" if run.has_test_file else split.kind,
        "cv_split": split.kind,
        "train_rows": len(run.train.x),
        "test_rows": len(run.test.x) if run.test else 0,
        "features": schema.feature_names,
        "categorical": [feature.name for feature in schema.features if feature.categories],
        "missing_values": sum(np.isnan(rows.x).sum() for rows in (run.train, run.test) if rows),
        "targets": schema.targets,
        "classes": schema.classes,
        "scaling": run.prepared.scaling,
        "components": run.settings.pca and run.prepared.problem.x.shape[1],
        "folds": run.prepared.problem.folds.count,
        "notes": run.notes,
    }


def _search(run: Result) -> Report:
    tuning = run.tuning
    unsearched = Restart(tuning.best, tuning.score, 0, [], [], "fixed")
    first = tuning.restarts[0] if tuning.restarts else unsearched
    return {
        "optimizer": run.settings.optimizer,
        "swarm_size": tuning.plan and tuning.plan.swarm_size,
        "iterations": tuning.plan and tuning.plan.iterations,
        "best": tuning.best,
        "objective": tuning.objective,
        "score": tuning.score,
        "untuned_score": tuning.untuned_score,
        "evaluations": tuning.evaluations,
        "history": first.history,
        "history_evaluations": first.history_evaluations,
        "stopped": first.stopped,
        "restarts": [asdict(restart) for restart in tuning.restarts],
        "stability": tuning.stability,
        "finalists": tuning.finalists,
    }


def _network(run: Result) -> Report:
    refitted = _described(run.delivered) if run.is_refitted else None
    return _described(run.scored) | {"refitted": refitted}


def _described(trained: Trained) -> Report:
    model, rows, relevance = trained.model, trained.fitted.center_rows, trained.relevance
    names = model.schema.feature_names
    return {
        "kind": model.kind,
        "neurons": model.network.neurons,
        "center_rows": None if rows is None else trained.rows.rows[rows],
        "relevance": None if relevance is None else dict(zip(names, relevance, strict=True)),
        **trained.fitted.details,
        **(written_out(model) if rows is None else {}),  # no rows can name its centres
    }
