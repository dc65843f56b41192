"""Small datasets and trainers for the tests."""

import numpy as np

from psorbf.config.sources import load_settings
from psorbf.data.memory import dataset_from_memory
from psorbf.experiment.prepare import prepare
from psorbf.experiment.run import run_experiment
from psorbf.networks.registry import trainer_type
from psorbf.networks.trainer import Context
from psorbf.progress import silent
from psorbf.workers import Workers

QUICK = {"swarm_size": 4, "iterations": 2, "scan.points": 5, "jobs": 1}


def settings_with(**overrides):
    """Write a dotted key with two underscores: newrb__goal."""
    return load_settings(None, {key.replace("__", "."): v for key, v in overrides.items()})


def dataset(x, y):
    y = np.asarray(y)
    return dataset_from_memory(x, y, "regression" if y.dtype.kind == "f" else "classification")


def blobs(rows=90, classes=3, features=4, seed=0, gap=2.5):
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    centers = gap * np.random.default_rng(0).normal(size=(classes, features))
    return centers[labels] + rng.normal(size=(rows, features)), labels


def wave(rows=80, features=2, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (rows, features))
    return x, np.sin(2 * x[:, 0]) + 0.3 * x[:, -1] + noise * rng.normal(size=rows)


def make_trainer(x, y, **overrides):
    settings = settings_with(**overrides)
    kind = trainer_type(settings.network)
    context = Context(settings, np.random.default_rng(0), Workers(), silent)
    return kind(prepare(dataset(x, y), settings, kind).problem, context)


def run(x, y, test=None, **overrides):
    """A run at the default budget."""
    return run_experiment(dataset(x, y), test and dataset(*test), settings_with(**overrides))


def quick_run(x, y, test=None, **overrides):
    return run(x, y, test, **QUICK | overrides)
