"""newrb's greedy choice of centres (eq. 6), for many spreads and folds at once.

The obvious way projects each new centre out of every candidate column, in every fold. Here
the kernel is never changed. Each network keeps only its candidates' squared norms and their
products with the targets, and downdates them, so that one matrix product per neuron serves
all folds. A network's orthonormal vectors have a place for every row, but inner products
count only its training rows: the held-out rows ride along and are predicted for free.

Arrays lead with (spreads, folds): an entry per network.
"""

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.networks.matlab import EPSILON, STRIP_ROWS, basic_solution
from psorbf.workers import blocks

TINY = 1e-290
# Bounds the rounding error of a column, as a share of its length. Less than this is noise.
ROUNDING = 16 * EPSILON
# A norm known to this share of its size is as good as exact.
CLOSE_ENOUGH = 1e-9
# With less than this share left of a chosen column, the solve may have to drop columns.
NEARLY_DEPENDENT = 1e-8
# A product with several vectors first copies the kernel. A few go faster singly, by cached strips.
FEW_VECTORS, LARGE_KERNEL_ROWS, CACHED_ROWS = 5, 720, 16


class Selection:
    """Grows a network for each kernel and each row of `train`.

    kernels: (spreads, rows, rows), symmetric. targets: (rows, outputs).
    train: (folds, rows), each row's weight in the fit, and 0 where it is held out.
    """

    def __init__(self, kernels: Floats, targets: Floats, train: Floats, max_neurons: int) -> None:
        self.kernels, self.targets, self.train = kernels, targets, train
        networks, rows = (len(kernels), len(train)), len(targets)
        self.capacity = min(max_neurons, int((train > 0).sum(axis=1).max()))
        self.steps = 0  # a network that has stopped adds a zero vector at each
        self.basis = np.empty((*networks, self.capacity, rows))
        self.along = np.empty_like(self.basis)  # every column's share of each basis vector
        self.chosen = np.zeros((*networks, self.capacity), dtype=np.intp)
        self.neurons = np.zeros(networks, dtype=np.intp)
        self.growing = np.ones(networks, dtype=bool)
        self.least_left = np.ones(networks)
        self._spread, self._fold = np.indices(networks)

        # With targets of unit length, a product is a cosine times the candidate's length.
        lengths = np.sqrt(train @ targets**2)[:, :, None]
        self.unit_targets = train[:, None] * targets.T / np.maximum(lengths, TINY)
        products = self.unit_targets.reshape(-1, rows) @ kernels
        self.products = products.reshape(*networks, -1, rows)
        strips = [train @ np.square(kernels[:, strip]).mT for strip in blocks(rows, STRIP_ROWS)]
        self.first_norms = np.concatenate(strips, axis=-1)
        # Each true norm lies within `doubt` above `norms`. Infinity marks a non-candidate.
        self.doubt = 2 * ROUNDING * self.first_norms
        self.norms = np.where(train > 0, self.first_norms - self.doubt / 2, np.inf)
        self._scratch = np.empty_like(self.products)

    def grow(self, goal: float) -> None:
        """Add neurons until the MSE is below `goal`, first checked at two, or none is left."""
        residuals = _Residuals(self.targets, self.train, len(self.kernels)) if goal else None
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            while self.steps < self.capacity and self.growing.any():
                vector = self._add(self._best_candidates())
                if residuals:
                    residuals.remove(vector)
                    self.growing &= (residuals.mse() >= goal) | (self.steps < 2)

    def centers(self, spread: int, fold: int) -> Ints:
        return self.chosen[spread, fold, : self.neurons[spread, fold]]

    def outputs(self) -> Floats:
        """(spreads, folds, rows, outputs): each network's outputs on every row."""
        basis = self.basis[:, :, : self.steps]
        ones = np.ones_like(self.norms)
        bias, bias_norm = self._orthogonalised(ones, np.vecdot(basis, self.train[:, None]))
        bias = bias[..., None] / np.sqrt(np.maximum(bias_norm, EPSILON**2))[..., None, None]
        weighted = self.train[:, :, None] * self.targets
        outputs = basis.mT @ (basis @ weighted) + bias * (bias.mT @ weighted)

        least_left = np.minimum(self.least_left, bias_norm / self.train.sum(axis=1))
        for spread, fold in np.argwhere(least_left < NEARLY_DEPENDENT**2).tolist():
            train = self.train[fold] > 0
            hidden = self.kernels[spread, self.centers(spread, fold)].T
            weights = basic_solution(hidden[train], self.targets[train], self.train[fold, train])
            outputs[spread, fold] = hidden @ weights[:-1] + weights[-1]
        return outputs

    def _best_candidates(self) -> Ints:
        """Rank by the best score that rounding allows, and recompute where that could mislead."""
        squares = np.square(self.products, out=self._scratch)
        fourth_powers = np.einsum("sfor,sfor->sfr", squares, squares) + TINY
        at_most = fourth_powers / np.square(np.maximum(self.norms, 0))
        best = at_most.argmax(axis=-1)

        leader = (self._spread, self._fold, best)
        self.growing &= self.norms[leader] < np.inf
        unsure = self.growing & (self.doubt[leader] > CLOSE_ENOUGH * self.norms[leader])
        if unsure.any():
            at_least = fourth_powers / np.square(self.norms + self.doubt)
            at_least[self.norms <= 0] = 0
            rivals = at_most >= at_least.max(axis=-1, keepdims=True)
            unsure &= (rivals.sum(axis=-1) > 1) | (self.norms[leader] <= 0)
            # Columns that would soon come back here are cheaper to do in the same product.
            stale = (rivals | (self.doubt > 0.01 * self.norms)) & (self.norms < np.inf)
            if unsure.any():
                best[unsure] = self._recompute(unsure, stale & unsure[..., None])
        return best

    def _recompute(self, networks: Bools, stale: Bools) -> Ints:
        """Refresh norms that downdating has cancelled, as pivoted QR does; return each best."""
        each_products, each_norms = [], []
        for spread, fold in np.argwhere(networks).tolist():  # `dot` starts sooner than `@`
            basis, train = self.basis[spread, fold, : self.steps], self.train[fold]
            left = self.kernels[spread].compress(stale[spread, fold], axis=0)
            left -= left.dot((basis * train).T).dot(basis)
            each_products.append(left.dot(self.unit_targets[fold].T))
            each_norms.append(np.square(left, out=left).dot(train))
        products, fresh = np.concatenate(each_products).T, np.concatenate(each_norms)
        first = self.first_norms[stale]
        fresh[fresh <= (2 * ROUNDING) ** 2 * first] = np.inf

        self.products.mT[stale] = products.T
        self.doubt[stale] = np.where(fresh < np.inf, 2 * ROUNDING * np.sqrt(fresh * first), 0)
        self.norms[stale] = fresh - self.doubt[stale] / 2
        self.growing[networks] = (stale & (self.norms < np.inf))[networks].any(axis=-1)
        scores = np.full(stale.shape, -1.0)
        scores[stale] = (np.square(np.square(products)).sum(axis=0) + TINY) / fresh**2
        return scores[networks].argmax(axis=-1)

    def _orthogonalised(self, columns: Floats, shares: Floats) -> tuple[Floats, Floats]:
        """What the basis leaves of one column per network, and its squared norm."""
        basis = self.basis[:, :, : self.steps]
        columns -= (shares[:, :, None] @ basis)[:, :, 0]
        # Once is not enough when little is left.
        shares = np.vecdot(basis, (columns * self.train)[:, :, None])
        columns -= (shares[:, :, None] @ basis)[:, :, 0]
        return columns, np.vecdot(columns * self.train, columns)

    def _add(self, best: Ints) -> Floats:
        leader = (self._spread, self._fold, best)
        shares = self.along[self._spread, self._fold, : self.steps, best]
        vector, norm = self._orthogonalised(self.kernels[self._spread, best], shares)
        vector *= np.where(self.growing, 1 / np.sqrt(norm), 0)[..., None]
        left = np.where(self.growing, norm / self.first_norms[leader], 1)
        np.minimum(self.least_left, left, out=self.least_left)
        self.basis[:, :, self.steps] = vector
        self.chosen[:, :, self.steps] = best
        self.neurons += self.growing
        along = self.along[:, :, self.steps]
        self.steps += 1

        self._times_kernels(vector * self.train, out=along)
        cosines = self.unit_targets @ vector[..., None]
        self.products -= np.multiply(cosines, along[:, :, None], out=self._scratch)
        self.norms -= np.square(along)
        self.norms[leader] = np.inf
        return vector

    def _times_kernels(self, vectors: Floats, out: Floats) -> None:
        """The product that sets the cost."""
        spreads, folds, rows = vectors.shape
        if not 1 < folds <= FEW_VECTORS or rows < LARGE_KERNEL_ROWS:
            np.matmul(vectors, self.kernels, out=out)
            return
        whole = rows - rows % CACHED_ROWS
        strips = self.kernels[:, :whole].reshape(spreads, -1, 1, CACHED_ROWS, rows)
        products = np.matvec(strips, vectors[:, None])
        out[..., :whole] = products.swapaxes(1, 2).reshape(spreads, folds, whole)
        out[..., whole:] = vectors @ self.kernels[:, whole:].mT


class _Residuals:
    """What each network's basis leaves of the targets and, last, of the bias column."""

    def __init__(self, targets: Floats, train: Floats, spreads: int) -> None:
        columns = np.vstack([targets.T, np.ones(len(targets))])
        self.left = np.tile(np.sqrt(train)[:, None] * columns, (spreads, 1, 1, 1))
        self.root = np.sqrt(train)
        self.cells = train.sum(axis=1) * targets.shape[1]

    def remove(self, vector: Floats) -> None:
        vector = vector * self.root
        self.left -= (self.left @ vector[..., None]) * vector[:, :, None]

    def mse(self) -> Floats:
        targets, bias = self.left[:, :, :-1], self.left[:, :, -1]
        by_bias = np.square(targets @ bias[..., None]).sum(axis=(2, 3))
        by_bias /= np.maximum(np.vecdot(bias, bias), TINY)
        return (np.vecdot(targets, targets).sum(axis=-1) - by_bias) / self.cells
