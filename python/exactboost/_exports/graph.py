"""An ONNX graph that is being written."""

from collections.abc import Callable
from copy import copy
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from .onnx_plan import Forest

_BRANCH_LEQ = 0


class Graph:
    """Collects nodes and constants, and names their values."""

    def __init__(self, prefix: str) -> None:
        self.names = (f"{prefix}{number}" for number in count())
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

    def forest(self, table: str, forest: Forest) -> str:
        """Each target's sum, as (rows, targets)."""
        splits = np.array(forest["edges"])
        return self(
            "TreeEnsemble",
            table,
            domain="ai.onnx.ml",
            n_targets=forest["n_targets"],
            tree_roots=forest["roots"],
            nodes_featureids=forest["columns"],
            nodes_modes=numpy_helper.from_array(np.full(len(splits), _BRANCH_LEQ, np.uint8)),
            nodes_splits=numpy_helper.from_array(splits),
            nodes_truenodeids=forest["low"],
            nodes_trueleafs=_as_integers(forest["low_is_leaf"]),
            nodes_falsenodeids=forest["high"],
            nodes_falseleafs=_as_integers(forest["high_is_leaf"]),
            leaf_targetids=forest["targets"],
            leaf_weights=numpy_helper.from_array(np.array(forest["values"])),
        )

    def find(self, table: str, forest: Forest) -> str:
        """The same for a forest that gives positions."""
        return self("Cast", self.forest(table, forest), to=TensorProto.INT64)

    def joined(self, *tables: str) -> str:
        return self("Concat", *tables, axis=1) if len(tables) > 1 else tables[0]

    def columns(self, table: str, places: list[int]) -> str:
        return self("Gather", table, self.integers(*places), axis=1)

    def subgraph(
        self, write: Callable[["Graph"], ValueInfoProto], *inputs: ValueInfoProto
    ) -> GraphProto:
        """The body of an If or a Scan, with one output. It can read this graph's values."""
        body = copy(self)
        body.nodes = []
        output = write(body)
        return helper.make_graph(body.nodes, next(self.names), inputs, [output])

    def rename(self, value: str, name: str) -> None:
        """An Identity would do, but it costs time."""
        for node in self.nodes:
            for names in (node.input, node.output):
                names[:] = [name if each == value else each for each in names]

    def finish(
        self, name: str, inputs: list[ValueInfoProto], outputs: list[ValueInfoProto]
    ) -> GraphProto:
        return helper.make_graph(self.nodes, name, inputs, outputs, self.constants)


def _as_integers(flags: list[bool]) -> list[int]:
    """Before 1.24, onnx hands booleans on to protobuf, which refuses them from its version 7."""
    return list(map(int, flags))


def typed(name: str, kind: int, *shape: int | str | None) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, shape)
