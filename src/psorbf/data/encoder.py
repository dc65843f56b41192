"""From features to a network's inputs: gaps, categories, logarithms, scaling and PCA."""

from dataclasses import dataclass, replace

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.config.settings import Scaling
from psorbf.data.dataset import Schema
from psorbf.data.scaling import Scaler, fit_scaler
from psorbf.errors import UserError

NUMERIC = -1
# No unit responds this far out, and squared distances stay finite.
FAR_AWAY = 1e30


@dataclass(frozen=True)
class Encoder:
    """Every array has an entry per input. A feature that never varies in training has none.

    With `components`, the network sees not these inputs but their principal components.
    """

    source: Ints  # the feature that the input comes from
    category: Ints  # the category that it indicates, or NUMERIC
    fill: Floats  # stands in for a missing value of that feature
    log_floor: Floats  # the logarithm is taken of the value or this, if greater; 0 for no logarithm
    scaler: Scaler
    components: Floats | None = None  # (inputs, components)

    @property
    def is_numeric(self) -> Bools:
        return self.category == NUMERIC

    def apply(self, x: Floats) -> Floats:
        inputs = x.take(self.source, axis=1)
        np.copyto(inputs, self.fill, where=np.isnan(inputs))
        if not self.is_numeric.all():
            np.copyto(inputs, inputs == self.category, where=~self.is_numeric)
        if self.log_floor.any():
            np.log(np.maximum(inputs, self.log_floor), out=inputs, where=self.log_floor > 0)
        with np.errstate(over="ignore"):
            scaled = np.clip(self.scaler.apply(inputs), -FAR_AWAY, FAR_AWAY)
        return scaled if self.components is None else scaled @ self.components

    def undo(self, points: Floats) -> Floats:
        """The inputs, in their features' own units, at points of the network's space."""
        inputs = self.scaler.undo(points if self.components is None else points @ self.components.T)
        return np.exp(inputs, out=inputs, where=self.log_floor > 0)

    def by_feature(self, shares: Floats, features: int) -> Floats:
        """From a share for each of the network's inputs. A component's is split by its loadings."""
        by_input = shares if self.components is None else self.components**2 @ shares
        return np.bincount(self.source, by_input, minlength=features).astype(float)


def fit_encoder(
    x: Floats, schema: Schema, scaling: Scaling, logs: bool = False, pca: float | None = None
) -> Encoder:
    """Gaps get the median or the commonest category. Indicators stay 0 or 1."""
    inputs: list[tuple[int, int, float, float, float, float]] = []
    for index, feature in enumerate(schema.features):
        column = np.ascontiguousarray(x[:, index])
        known = column[~np.isnan(column)]
        if not len(known) or known.min() == known.max():
            continue
        if feature.categories:
            codes, counts = np.unique(known, return_counts=True)
            commonest = float(codes[counts.argmax()])
            inputs += [(index, int(code), commonest, 0.0, 0.0, 1.0) for code in codes]
        else:
            # Zeros count as half the least value measured, as for a limit of detection.
            floor = float(known[known > 0].min()) / 2 if logs and known.min() >= 0 else 0.0
            values = np.log(np.maximum(known, floor)) if floor else known
            scaler, median = fit_scaler(values[:, None], scaling), float(np.median(known))
            inputs.append((index, NUMERIC, median, floor, scaler.offset[0], scaler.scale[0]))
    if not inputs:
        raise UserError(
            "No feature varies among the training rows, so there is nothing to learn from. "
            "Check the `features`, `drop` and `target` settings."
        )
    source, category, fill, floors, offset, scale = map(np.array, zip(*inputs, strict=True))
    encoder = Encoder(source, category, fill, floors, Scaler(offset, scale))
    return encoder if pca is None else _projecting(encoder, encoder.apply(x), pca)


def _projecting(encoder: Encoder, scaled: Floats, pca: float) -> Encoder:
    """A whole `pca` is a count of components, and a fraction the share of variance to keep."""
    mean = scaled.mean(axis=0)
    _, lengths, axes = np.linalg.svd(scaled - mean, full_matrices=False)
    rank, kept = int((lengths > 1e-10 * lengths[0]).sum()), np.cumsum((lengths / lengths[0]) ** 2)
    count = (
        pca if isinstance(pca, int) else min(int(np.searchsorted(kept, pca * kept[-1])) + 1, rank)
    )
    if count > rank:
        raise UserError(
            f"pca is {pca}, but the training rows have only {rank} principal component(s). "
            "Lower it, or give a share of the variance, such as 0.95."
        )
    axes = axes[:count]
    # An axis's sign is arbitrary, so its largest loading is made positive.
    signs = np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])
    centered = replace(encoder.scaler, offset=encoder.scaler.undo(mean))
    return replace(encoder, scaler=centered, components=axes.T * signs)
