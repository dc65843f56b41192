"""Limited-memory BFGS inside a box, one evaluation at a time so that the caller can stop it."""

from collections import deque
from collections.abc import Callable

import numpy as np

from psorbf.arrays import Floats

MEMORY = 20
FIRST_STEP = 0.1
# A step must gain this share of what the slope promises (Armijo's rule), or it is cut.
ENOUGH, CUT = 1e-4, 0.3
SHORTEST_STEP = 1e-9


class Descent[Extra]:
    """`function` gives a value, its gradient and anything else, kept for the best point `x`."""

    def __init__(
        self,
        function: Callable[[Floats], tuple[float, Floats, Extra]],
        start: Floats,
        lower: Floats,
        upper: Floats,
    ) -> None:
        self._function, self._lower, self._upper = function, lower, upper
        self._pairs: deque[tuple[Floats, Floats, float]] = deque(maxlen=MEMORY)
        self.x = start
        self.value, self._gradient, self.extra = function(start)
        self.evaluations = 1
        self._step = self._next_step()

    @property
    def has_converged(self) -> bool:
        return not np.abs(self._step).max() > SHORTEST_STEP

    def advance(self) -> None:
        """Try one step, and take it if it gains."""
        if self.has_converged:
            return
        x = (self.x + self._step).clip(self._lower, self._upper)
        value, gradient, extra = self._function(x)
        self.evaluations += 1
        moved, turned = x - self.x, gradient - self._gradient
        if not value < self.value + ENOUGH * min(float(moved @ self._gradient), 0):
            self._step = CUT * self._step
            if self.has_converged and self._pairs:  # the remembered curvature may be to blame
                self._pairs.clear()
                self._step = self._next_step()
            return
        turned *= moved != 0  # a coordinate that a wall holds says nothing of the curvature
        if (curvature := float(moved @ turned)) > 0:
            self._pairs.append((moved, turned, curvature))
        self.x, self.value, self._gradient, self.extra = x, value, gradient, extra
        self._step = self._next_step()

    def _next_step(self) -> Floats:
        """The two-loop recursion, over the coordinates that no wall holds."""
        is_free = np.where(self._gradient > 0, self.x > self._lower, self.x < self._upper)
        step = -self._gradient * is_free
        if not self._pairs:
            return step * (FIRST_STEP / (np.linalg.norm(step) or 1))
        shares = []
        for moved, turned, curvature in reversed(self._pairs):
            shares.append(moved.dot(step) / curvature)
            step -= shares[-1] * turned
        _, turned, curvature = self._pairs[-1]
        step *= curvature / turned.dot(turned)
        for (moved, turned, curvature), share in zip(self._pairs, reversed(shares), strict=True):
            step += (share - turned.dot(step) / curvature) * moved
        return step * is_free
