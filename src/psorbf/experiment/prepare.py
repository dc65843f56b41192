"""From a dataset to the problem that a trainer sees."""

from dataclasses import dataclass, replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.config.ignored import ignored_notes, without_effect
from psorbf.config.settings import Settings
from psorbf.data.dataset import Dataset
from psorbf.data.encoder import Encoder, fit_encoder
from psorbf.data.folds import Folds, Split
from psorbf.data.scaling import Scaler, fit_scaler
from psorbf.data.table import listed
from psorbf.errors import UserError
from psorbf.experiment.seeds import Use, generator
from psorbf.networks.classes import encode
from psorbf.networks.problem import Problem, zero_floor
from psorbf.networks.trainer import Trainer

RARE_CLASS_ROWS = 3
MOST_OUTPUTS = 500
FOLDS_IN_TIME = 4  # many short ones would score the next few rows, which are the easiest


@dataclass(frozen=True)
class Prepared:
    problem: Problem
    encoder: Encoder
    target_scaler: Scaler
    scaling: str
    notes: tuple[str, ...]
    split: Split
    strata: Ints

    def with_other_folds(self, count: int, repeats: int, rng: np.random.Generator) -> Problem:
        return replace(self.problem, folds=self.split.draw_folds(self.strata, count, repeats, rng))


def hold_out(
    data: Dataset, test: Dataset | None, settings: Settings
) -> tuple[Dataset, Dataset | None]:
    """The training rows, and the test rows if there are any."""
    share = settings.test_size if test is None else 0
    rng = generator(settings.seed, Use.SPLIT)
    train_rows, test_rows = data.split.hold_out(_strata(data), share, rng)
    train = data.take(train_rows)
    data.split.take(train_rows).most_folds(_strata(train))
    if data.schema.classes and np.ptp(train.y) == 0:
        raise UserError(
            f"{data.split.source} leaves only the class '{data.schema.classes[train.y[0]]}' to "
            "train on. Lower `test_size`, or set `split: random`."
        )
    return train, data.take(test_rows) if len(test_rows) else test


def prepare(
    train: Dataset, settings: Settings, kind: type[Trainer], scaled_as: Prepared | None = None
) -> Prepared:
    """With `scaled_as`, a position that was found on that problem means the same on this one."""
    rows, class_count = len(train.x), len(train.schema.classes)
    if (outputs := class_count or train.y.shape[1]) > MOST_OUTPUTS:
        what, fix = ("classes", ", or set `task: regression`") if class_count else ("targets", "")
        raise UserError(
            f"There are {outputs:,} {what}, and the limit is {MOST_OUTPUTS}. Check `target`{fix}."
        )
    scaling = kind.scaling if settings.scaling == "auto" else settings.scaling
    linear = kind.linear_scaling(settings)
    if scaled_as:
        encoder = scaled_as.encoder
    else:
        encoder = fit_encoder(train.x, train.schema, linear, scaling == "log", settings.pca)
    kind.check(rows, len(encoder.source), settings)

    targets = encode(train.y, class_count) if class_count else train.y
    target_scaler = fit_scaler(targets, "none" if class_count else linear)
    floor = None if class_count else zero_floor(targets)
    problem = Problem(
        x=encoder.apply(train.x),
        targets=target_scaler.apply(targets),
        target_scale=target_scaler.scale,
        labels=train.y if class_count else None,
        row_weights=_row_weights(train, settings),
        folds=folds_of(train, settings, kind.auto_folds(rows)),
        floor=None if floor is None else target_scaler.apply(floor),
    )
    _check_magnitudes(problem, targets)
    notes = _notes(train, encoder, settings)
    return Prepared(problem, encoder, target_scaler, scaling, notes, train.split, _strata(train))


def folds_of(train: Dataset, settings: Settings, auto_count: int) -> Folds:
    split, strata = train.split, _strata(train)
    most = split.most_folds(strata)
    if settings.folds == "auto":
        count = min(auto_count, FOLDS_IN_TIME) if split.kind == "time" else auto_count
    elif settings.folds == "loo":
        count = most
    elif (count := settings.folds) > most:
        raise UserError(
            f"folds is {count}, but there are only {len(strata):,} training rows, and a "
            f"{split.kind} split of them has at most {most:,}. Lower it, or use `folds: loo`."
        )
    return split.draw_folds(strata, count, settings.repeats, generator(settings.seed, Use.FOLDS))


def _check_magnitudes(problem: Problem, targets: Floats) -> None:
    """Squares of distances and errors must neither overflow nor vanish."""
    if not 1e-20 < problem.typical_distance < 1e20:
        raise UserError("The features are too large or too small to use unscaled. Set `scaling`.")
    if np.abs(targets).max() > 1e100 or 0 < np.ptp(targets) < 1e-100:
        raise UserError("The target lies beyond 1e100 or varies by under 1e-100. Change its unit.")


def _strata(data: Dataset) -> Ints:
    return data.y if data.schema.classes else np.zeros(len(data.y), dtype=np.intp)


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
    if train.split.kind == "time":
        notes += without_effect(settings, ["repeats"], "on folds in time order")
    used = set(encoder.source.tolist())
    constant = [name for index, name in enumerate(train.schema.feature_names) if index not in used]
    if settings.scaling == "log" and len(
        signed := encoder.source[encoder.is_numeric & (encoder.log_floor == 0)]
    ):
        names = [train.schema.feature_names[index] for index in signed]
        notes.append(f"No logarithm is taken of {listed(names)}, for having negative values.")
    if constant:
        notes.append(f"Ignored, being constant in the training rows: {listed(constant)}.")
    if train.schema.classes:
        sizes = np.bincount(train.y, minlength=len(train.schema.classes))
        rare = [
            f"{label} ({size})"
            for label, size in zip(train.schema.classes, sizes, strict=True)
            if 0 < size < RARE_CLASS_ROWS
        ]
        if absent := [train.schema.classes[index] for index in np.flatnonzero(sizes == 0)]:
            rows = "the later rows" if train.split.kind == "time" else "the test groups"
            notes.append(
                f"Only {rows} have the class {listed(absent)}, so the model that is scored cannot "
                "know it, and those rows count as errors."
            )
        if rare:
            notes.append(f"Rare classes, with too few training rows to learn: {', '.join(rare)}.")
    return tuple(notes)
