"""A small builder of ONNX graphs. A value in the graph is known by its name."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

Value = str


class Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: Value | ArrayLike, name: str = "", **attributes: Any) -> Value:
        """Add an operator. Any input that is not a name is a constant."""
        names = [each if isinstance(each, Value) else self._constant(each) for each in inputs]
        name = name or f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def _constant(self, values: ArrayLike) -> Value:
        array = np.asarray(values)
        # Operators need their operands of one type, and int64 for indices.
        array = array.astype({"f": np.float64, "i": np.int64}.get(array.dtype.kind, array.dtype))
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name
