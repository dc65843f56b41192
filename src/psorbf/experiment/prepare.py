"""From a dataset to the problem that a trainer sees."""

from dataclasses import dataclass, replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.config.ignored import ignored_notes
from psorbf.config.settings import Settings
from psorbf.data.dataset import Dataset
from psorbf.data.encoder import Encoder, fit_encoder
from psorbf.data.folds import draw_folds, split_rows
from psorbf.data.scaling import Scaler, fit_scaler
from psorbf.data.table import listed
from psorbf.errors import UserError
from psorbf.experiment.seeds import Use, generator
from psorbf.networks.classes import encode
from psorbf.networks.problem import Problem
from psorbf.networks.trainer import Trainer

RARE_CLASS_ROWS = 3


@dataclass(frozen=True)
class Prepared:
    problem: Problem
    encoder: Encoder
    target_scaler: Scaler
    scaling: str
    notes: tuple[str, ...]
    strata: Ints

    def with_other_folds(self, count: int, repeats: int, rng: np.random.Generator) -> Problem:
        folds = draw_folds(self.strata, min(count, self.problem.rows), repeats, rng)
        return replace(self.problem, folds=folds)


def hold_out(
    data: Dataset, test: Dataset | None, settings: Settings
) -> tuple[Dataset, Dataset | None]:
    """The training rows, and the test rows if there are any."""
    if test is not None:
        return data, test
    rng = generator(settings.seed, Use.SPLIT)
    train_rows, test_rows = split_rows(_strata(data), settings.test_size, rng)
    return data.take(train_rows), data.take(test_rows) if len(test_rows) else None


def prepare(train: Dataset, settings: Settings, kind: type[Trainer]) -> Prepared:
    rows, class_count = len(train.x), len(train.schema.classes)
    if rows < 2:
        raise UserError(
            f"Only {rows} row is left to train on. Give more rows, or lower `test_size`."
        )
    scaling = kind.scaling if settings.scaling == "auto" else settings.scaling
    encoder = fit_encoder(train.x, train.schema, scaling)
    kind.check(rows, len(encoder.source), settings)

    targets = encode(train.y, class_count) if class_count else train.y
    target_scaler = fit_scaler(targets, "none" if class_count else scaling)
    rng = generator(settings.seed, Use.FOLDS)
    problem = Problem(
        x=encoder.apply(train.x),
        targets=target_scaler.apply(targets),
        target_scale=target_scaler.scale,
        labels=train.y if class_count else None,
        row_weights=_row_weights(train, settings),
        folds=draw_folds(_strata(train), _fold_count(rows, settings, kind), settings.repeats, rng),
    )
    _check_magnitudes(problem, targets)
    notes = _notes(train, encoder, settings)
    return Prepared(problem, encoder, target_scaler, scaling, notes, _strata(train))


def _check_magnitudes(problem: Problem, targets: Floats) -> None:
    """Squares of distances and errors must neither overflow nor vanish."""
    if not 1e-20 < problem.typical_distance < 1e20:
        raise UserError("The features are too large or too small to use unscaled. Set `scaling`.")
    if np.abs(targets).max() > 1e100 or 0 < np.ptp(targets) < 1e-100:
        raise UserError("The target lies beyond 1e100 or varies by under 1e-100. Change its unit.")


def _strata(data: Dataset) -> Ints:
    return data.y if data.schema.classes else np.zeros(len(data.y), dtype=np.intp)


def _fold_count(rows: int, settings: Settings, kind: type[Trainer]) -> int:
    if settings.folds == "auto":
        return min(kind.auto_folds(rows), rows)
    if settings.folds == "loo":
        return rows
    if settings.folds > rows:
        raise UserError(
            f"folds is {settings.folds}, but there are only {rows} training rows. "
            "Lower it, or use `folds: loo`."
        )
    return settings.folds


def _row_weights(train: Dataset, settings: Settings) -> Floats:
    if settings.class_weight is None:
        return np.ones(len(train.y))
    if not train.schema.classes:
        raise UserError("class_weight is for classes, but the task is regression. Remove it.")
    if settings.class_weight == "balanced":
        weights = 1 / np.bincount(train.y)[train.y]
    elif len(settings.class_weight) == len(train.schema.classes):
        weights = np.array(settings.class_weight)[train.y]
    else:
        raise UserError(
            "class_weight should be balanced, or a list with a weight for each class in this "
            f"order: {', '.join(map(str, train.schema.classes))}."
        )
    return weights / weights.mean()


def _notes(train: Dataset, encoder: Encoder, settings: Settings) -> tuple[str, ...]:
    notes = ignored_notes(settings)
    used = set(encoder.source.tolist())
    constant = [name for index, name in enumerate(train.schema.feature_names) if index not in used]
    if constant:
        notes.append(f"Ignored, being constant in the training rows: {listed(constant)}.")
    if train.schema.classes:
        sizes = np.bincount(train.y, minlength=len(train.schema.classes))
        rare = [
            f"{label} ({size})"
            for label, size in zip(train.schema.classes, sizes, strict=True)
            if size < RARE_CLASS_ROWS
        ]
        if rare:
            notes.append(f"Rare classes, with too few training rows to learn: {', '.join(rare)}.")
    return tuple(notes)
