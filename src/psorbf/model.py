"""A trained network with all that it needs to predict from raw features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psorbf.arrays import Floats
from psorbf.data.dataset import Label, Schema
from psorbf.data.encoder import Encoder
from psorbf.errors import UserError
from psorbf.networks import classes
from psorbf.networks.network import Network
from psorbf.workers import Workers, blocks, working

# Rows are predicted in blocks of about this many responses, which stay in the cache.
BLOCK_CELLS = 2**18


@dataclass(frozen=True)
class Model:
    kind: str
    schema: Schema
    encoder: Encoder
    network: Network  # its outputs are in the targets' own units
    inverse_temperature: float  # of the class probabilities

    @property
    def classes(self) -> NDArray[Any]:
        """The labels, in the order of the columns of `predict_proba`."""
        return label_array(self.schema.classes)

    def predict(self, data: Any) -> NDArray[Any]:
        """Labels or values for an array or a DataFrame; several targets give a column each."""
        outputs = self._outputs_from_memory(data)
        if self.schema.classes:
            return self.classes[classes.decode(outputs)]
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict_proba(self, data: Any) -> Floats:
        """(rows, classes), calibrated on cross-validated outputs."""
        if not self.schema.classes:
            raise UserError("This is a regression model, so it has no class probabilities.")
        return self.probabilities(self._outputs_from_memory(data))

    def probabilities(self, outputs: Floats) -> Floats:
        return classes.probabilities(outputs, self.inverse_temperature)

    def outputs(self, x: Floats, workers: Workers) -> Floats:
        """The network's outputs for features coded as in `Dataset.x`."""
        widest = max(max(group.centers.shape) for group in self.network.groups)
        parts = workers.map(
            lambda block: self.network.outputs(self.encoder.apply(x[block])),
            blocks(len(x), max(BLOCK_CELLS // widest, 64)),
        )
        return np.concatenate(parts) if parts else np.empty((0, len(self.network.bias)))

    def _outputs_from_memory(self, data: Any) -> Floats:
        from psorbf.data.memory import features_from_memory

        with working("auto") as workers:
            return self.outputs(features_from_memory(data, self.schema), workers)


def label_array(labels: tuple[Label, ...]) -> NDArray[Any]:
    """Labels of one type get NumPy's dtype for it; mixed ones stay as they are."""
    return np.array(labels, dtype=object if len(set(map(type, labels))) > 1 else None)
