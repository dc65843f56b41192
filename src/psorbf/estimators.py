"""The networks as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from psorbf.arrays import Floats
from psorbf.config.ignored import without_effect
from psorbf.config.settings import Auto, Scaling, Section, Settings
from psorbf.config.validation import validate
from psorbf.data.dataset import Dataset
from psorbf.data.folds import Split, folds_of_pairs
from psorbf.data.memory import dataset_from_memory
from psorbf.data.splitting.choice import choose_split
from psorbf.errors import UserError
from psorbf.experiment.run import run_experiment
from psorbf.intervals.width import Bounds
from psorbf.networks.classes import decode
from psorbf.output.model_file import model_path, save_model
from psorbf.workers import core_count

SECTIONS = [name for name, value in Settings() if isinstance(value, Section)]

Group = Mapping[str, Any] | None


@dataclass(kw_only=True, repr=False, eq=False)
class _RBFEstimator(BaseEstimator):
    network: str = "adaptive"
    optimizer: str = "pso"
    scaling: Scaling | Literal["log"] | Auto = "auto"
    pca: float | None = None
    bounds: Sequence[float] | Auto = "auto"
    spread: float | None = None
    split: str = "auto"
    folds: Any = "auto"  # also a splitter of scikit-learn's, or (train, test) pairs
    repeats: int = 1
    swarm_size: int | Auto = "auto"
    iterations: int | Auto = "auto"
    patience: int | Auto | None = "auto"
    max_evaluations: int | None = None
    tolerance: float | None = None
    restarts: int = 1
    finalists: int = 0
    scan: Group = None
    pso: Group = None
    qpso: Group = None
    lqpso: Group = None
    adaptive: Group = None
    newrb: Group = None
    evolved: Group = None
    random_state: int | np.random.RandomState | None = 0
    n_jobs: int | None = None

    def set_params(self, **params: Any) -> Self:
        """Also takes one key of a group, such as `newrb__goal`, so that a grid can vary it."""
        nested = [key for key in params if "__" in key and key.partition("__")[0] in SECTIONS]
        for key in nested:
            section, _, name = key.partition("__")
            group = params.get(section, getattr(self, section, None))
            params[section] = {**(group or {}), name: params.pop(key)}
        return super().set_params(**params)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's relevance, summing to 1. Only the adaptive network learns it."""
        check_is_fitted(self)
        if self._relevance is None:
            raise AttributeError(f"The {self.model_.kind} network has no feature_importances_.")
        return self._relevance

    def save(self, path: str | PathLike[str]) -> None:
        """Write a `model.pkl` for `psorbf predict`, `psorbf export` and `psorbf.load`."""
        check_is_fitted(self)
        save_model(self.model_, model_path(path))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _train(self, data: Dataset, groups: Any, **overrides: Any) -> Self:
        is_given = not isinstance(self.folds, str | Real)
        settings = self._settings(overrides | ({"folds": "auto"} if is_given else {}))
        if groups is not None:
            check_consistent_length(data.x, groups)
        if is_given:
            y = data.y if data.schema.classes else data.y.squeeze()
            pairs = check_cv(self.folds).split(data.x, y, groups)
            split = Split(given_folds=folds_of_pairs(pairs, len(data.x)))
        elif groups is not None:
            units = np.unique(column_or_1d(groups).astype(str), return_inverse=True)[1]
            split = Split("group", units, source="`groups`")
        else:
            split = choose_split(data, settings)
        notes = [split.note] if split.note and split.kind != "random" else []
        if is_given or (groups is not None and settings.split != "group"):
            notes = without_effect(settings, ["split"], "with `groups` or a splitter")
        result = run_experiment(replace(data, split=split, notes=tuple(notes)), None, settings)
        self.model_ = result.model
        self.best_params_ = result.tuning.best
        self.cv_metrics_ = result.metrics["cv"]
        self.notes_ = result.notes
        self._relevance = result.relevance
        return self

    def _settings(self, overrides: dict[str, Any]) -> Settings:
        values = self.get_params(deep=False) | overrides
        values |= {name: {} for name in SECTIONS if values.get(name) is None}
        del values["n_jobs"], values["random_state"]
        return validate(values | {"seed": self._seed(), "jobs": self._jobs(), "test_size": 0})

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _jobs(self) -> int:
        """As in scikit-learn: None is one core, -1 all of them and -2 all but one."""
        jobs = 1 if self.n_jobs is None else self.n_jobs
        if not isinstance(jobs, Integral) or not jobs:
            raise UserError(f"n_jobs should be a number of cores, or -1 for all, not {jobs!r}.")
        return int(jobs if jobs > 0 else max(core_count("auto") + 1 + jobs, 1))

    def _checked(self, x: Any, *, training: bool) -> Any:
        """A DataFrame stays one, since its dtypes say which columns are categories."""
        checked = x
        if not hasattr(x, "iloc") or x.ndim != 2 or x.empty:
            checked = check_array(
                x,
                dtype=None,
                ensure_all_finite=False,
                ensure_min_samples=2 if training else 1,
                estimator=self,
                input_name="X",
            )
            cell_types = set(map(type, checked.flat)) if checked.dtype == object else ()
            if any(issubclass(kind, dict | list | set | tuple) for kind in cell_types):
                raise TypeError("Each cell of the X argument must be a string or a number.")
        validate_data(self, x, reset=training, skip_check_array=True)
        return checked

    def _require(self, y: Any) -> None:
        if y is None:
            raise UserError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )

    def _outputs(self, x: Any) -> Floats:
        check_is_fitted(self)
        return self.model_.outputs_from_memory(self._checked(x, training=False), self._jobs())


@dataclass(kw_only=True, repr=False, eq=False)
class RBFClassifier(ClassifierMixin, _RBFEstimator):
    """An RBF network for classes, tuned by a swarm on cross-validation of all the rows given.

    The parameters are the settings of a config, with `random_state` for `seed` and `n_jobs` for
    `jobs`. A group is a dict, as in `newrb={"goal": 0.05}`. `class_weight` is "balanced", or a
    dict from label to weight. X may have missing values and categorical columns.

    Fitting sets `model_`, `classes_`, `best_params_`, `cv_metrics_` and `notes_`.
    """

    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with the same value in `groups` are held out together."""
        self._require(y)
        x, labels = self._checked(X, training=True), column_or_1d(y, warn=True)
        data = dataset_from_memory(x, y if hasattr(y, "iloc") else labels, "classification")
        check_classification_targets(check_array(labels, dtype=None, ensure_2d=False))
        self.classes_: NDArray[Any] = np.unique(np.asarray(y))
        return self._train(data, groups, class_weight=self._weights_in_order())

    def predict(self, X: Any) -> NDArray[Any]:
        chosen = decode(self._outputs(X))
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes) in the order of `classes_`, calibrated on cross-validated outputs."""
        outputs = self._outputs(X)
        return self.model_.probabilities(outputs)

    def _weights_in_order(self) -> Any:
        if not isinstance(self.class_weight, Mapping):
            return self.class_weight
        labels = self.classes_.tolist()
        unknown = [label for label in self.class_weight if label not in labels]
        # A fold may lack a rare class, so an unknown label is a slip only if a class has no weight.
        if unknown and any(label not in self.class_weight for label in labels):
            raise UserError(f"class_weight names {unknown}, but the classes are {labels}.")
        return [self.class_weight.get(label, 1) for label in labels]


@dataclass(kw_only=True, repr=False, eq=False)
class RBFRegressor(RegressorMixin, _RBFEstimator):
    """An RBF network for one or more numeric targets, tuned by a swarm on all the rows given.

    The parameters are the settings of a config, with `random_state` for `seed` and `n_jobs` for
    `jobs`. A group is a dict, as in `newrb={"goal": 0.05}`. X may have missing values and
    categorical columns.

    Fitting sets `model_`, `best_params_`, `cv_metrics_` and `notes_`.
    """

    interval: float | None = 0.9

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with the same value in `groups` are held out together."""
        self._require(y)
        x = self._checked(X, training=True)
        targets = check_array(y, ensure_2d=False, estimator=self, input_name="y")
        self._target_shape = targets.shape[1:]
        # A Series or DataFrame brings its names into the model.
        data = dataset_from_memory(x, y if hasattr(y, "iloc") else targets, "regression")
        return self._train(data, groups)

    def predict(self, X: Any) -> Floats:
        """Shaped as the y of `fit`: (rows,) or (rows, targets)."""
        return self._outputs(X).reshape(-1, *self._target_shape)

    def predict_interval(self, X: Any) -> Bounds:
        """The lower and the upper bounds at the level `interval`, each shaped as `predict` is."""
        check_is_fitted(self)
        bounds = self.model_.predict_interval(self._checked(X, training=False), self._jobs())
        return Bounds(*(side.reshape(-1, *self._target_shape) for side in bounds))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
