"""An ONNX graph that is being written."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper


class Graph:
    """Collects nodes and constants, and names their values."""

    def __init__(self, names: Iterator[str]) -> None:
        self.names = names
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, values: ArrayLike, dtype: DTypeLike | None = None) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), next(self.names)))
        return self.constants[-1].name

    def integers(self, *values: int) -> str:
        return self.constant(values, np.int64)

    def several(self, operator: str, n_outputs: int, *inputs: str, **attributes: Any) -> list[str]:
        outputs = [next(self.names) for _ in range(n_outputs)]
        self.nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs

    def __call__(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.several(operator, 1, *inputs, **attributes)[0]

    def total(self, table: str, *axes: int) -> str:
        return self("ReduceSum", table, self.integers(*axes), keepdims=0)

    def add(self, terms: list[str]) -> str:
        return reduce(lambda total, term: self("Add", total, term), terms)

    def take(self, values: ArrayLike, places: str) -> str:
        """`values[places]`. Gather would say the same, but it copies one value at a time."""
        flat = self("Reshape", places, self.integers(-1))
        taken = self("GatherElements", self.constant(values), flat)
        return self("Reshape", taken, self("Shape", places), allowzero=1)

    def rename(self, value: str, name: str) -> None:
        """An Identity would do, but it costs time."""
        for node in self.nodes:
            for names in (node.input, node.output):
                names[:] = [name if each == value else each for each in names]

    def finish(
        self, name: str, inputs: list[ValueInfoProto], outputs: list[ValueInfoProto]
    ) -> GraphProto:
        return helper.make_graph(self.nodes, name, inputs, outputs, self.constants)


def typed(name: str, kind: int, *shape: int | str | None) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, shape)
