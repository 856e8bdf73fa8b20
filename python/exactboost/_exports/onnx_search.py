"""From raw values to whole numbers, in an ONNX graph."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, numpy_helper

from .graph import Graph
from .lookups import Search


class Values(NamedTuple):
    """A table of doubles, and its column for each of the look-ups' inputs."""

    table: str
    places: Sequence[int]


class _Node(NamedTuple):
    tree: int
    number: int
    mode: str = "LEAF"
    column: int = 0
    edge: float = 0.0
    if_true: int = 0
    if_false: int = 0


class _Leaf(NamedTuple):
    tree: int
    number: int
    target: int
    result: float


def search(graph: Graph, values: Values, searches: list[Search], starts: Sequence[int] = ()) -> str:
    """Each target's sum of its searches' results, added to its start if there are any.

    A search is a tree that bisects its edges.
    """
    nodes, leaves = [], []

    def bisect(tree: int, each: Search, number: int, first: int, last: int) -> None:
        if first == last:
            nodes.append(_Node(tree, number))
            leaves.append(_Leaf(tree, number, each["target"], float(each["results"][first])))
            return
        middle, column = (first + last) // 2, values.places[each["input"]]
        # NaN passes no test, and so gets the last result.
        below, above = number + 1, number + 2 * (middle + 1 - first)
        nodes.append(_Node(tree, number, "BRANCH_LEQ", column, each["edges"][middle], below, above))
        bisect(tree, each, below, first, middle)
        bisect(tree, each, above, middle + 1, last)

    for tree, each in enumerate(searches):
        bisect(tree, each, 0, 0, len(each["edges"]))
    starts = starts or [0] * (1 + max(each["target"] for each in searches))
    found = graph(
        "TreeEnsembleRegressor",
        values.table,
        domain="ai.onnx.ml",
        n_targets=len(starts),
        base_values=list(map(float, starts)),
        nodes_treeids=[it.tree for it in nodes],
        nodes_nodeids=[it.number for it in nodes],
        nodes_modes=[it.mode for it in nodes],
        nodes_featureids=[it.column for it in nodes],
        nodes_values_as_tensor=numpy_helper.from_array(np.array([it.edge for it in nodes])),
        nodes_truenodeids=[it.if_true for it in nodes],
        nodes_falsenodeids=[it.if_false for it in nodes],
        target_treeids=[it.tree for it in leaves],
        target_nodeids=[it.number for it in leaves],
        target_ids=[it.target for it in leaves],
        target_weights=[it.result for it in leaves],
    )
    # The results are floats, which hold whole numbers this small exactly.
    return graph("Cast", found, to=TensorProto.INT32)
