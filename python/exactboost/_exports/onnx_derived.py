"""Derived columns in an ONNX graph. Those of one recipe share their operators."""

from itertools import zip_longest

import numpy as np
from onnx import TensorProto

from .graph import Graph
from .lookups import Derived, Plan

_OPERATORS = {"-": "Sub", "/": "Div", "*": "Mul"}


def with_derived(graph: Graph, table: str, bins: str, plan: Plan) -> str:
    """The table of (columns, rows), then the derived ones. `bins` come from the searches."""
    groups: dict[object, list[int]] = {}
    for at, column in enumerate(plan["columns"]):
        groups.setdefault((column["recipe"], *column["steps"]), []).append(at)
    blocks = []
    for places in groups.values():
        columns = [plan["columns"][at] for at in places]
        if (recipe := columns[0]["recipe"]) == "lookup":
            blocks.append(_looked_up(graph, bins, columns, len(plan["searches"])))
            continue
        sides = zip(*(column["inputs"] for column in columns), strict=True)
        operands = [_operands(graph, table, side, plan) for side in sides]
        if recipe == "calendar":
            blocks.append(_part(graph, operands[0], columns[0]["steps"], plan["latest"]))
            continue
        if recipe == "/":
            is_zero = graph("Equal", operands[1], graph.constant(0.0))
            operands[1] = graph("Where", is_zero, graph.constant(np.nan), operands[1])
        blocks.append(graph(_OPERATORS[recipe], *operands))
    order = graph.integers(*np.argsort([at for places in groups.values() for at in places]))
    return graph("Concat", table, graph("Gather", graph("Concat", *blocks, axis=0), order), axis=0)


def _operands(graph: Graph, table: str, inputs: tuple[int, ...], plan: Plan) -> str:
    values = graph("Gather", table, graph.integers(*inputs))
    size = graph("Abs", values)
    is_gap = graph("Greater", size, graph.constant(plan["largest"]))
    for special in zip_longest(*(plan["special"][at] for at in inputs), fillvalue=np.nan):
        is_gap = graph("Or", is_gap, graph("Equal", values, graph.constant(np.c_[list(special)])))
    is_tiny = graph("Less", size, graph.constant(plan["smallest"]))
    values = graph("Where", is_tiny, graph.constant(0.0), values)
    return graph("Where", is_gap, graph.constant(np.nan), values)


def _part(graph: Graph, seconds: str, steps: list[tuple[str, int]], latest: float) -> str:
    is_known = graph("LessOrEqual", graph("Abs", seconds), graph.constant(latest))
    part = graph(
        "Cast", graph("Where", is_known, seconds, graph.constant(0.0)), to=TensorProto.INT64
    )
    for operator, other in steps:
        part = graph(operator, part, graph.integers(other))
    return graph(
        "Where", is_known, graph("Cast", part, to=TensorProto.DOUBLE), graph.constant(np.nan)
    )


def _looked_up(graph: Graph, bins: str, columns: list[Derived], n_searches: int) -> str:
    """One table serves them all, so a column's place is its keys' last digit."""
    strides = np.zeros((len(columns), n_searches), np.int64)
    values, places = [np.nan], dict[int, int]()
    for at, column in enumerate(columns):
        np.add.at(strides[at], column["inputs"], column["strides"])
        for value, keys in column["cells"]:
            places |= dict.fromkeys((key * len(columns) + at for key in keys), len(values))
            values.append(value)
    digits = graph(
        "MatMul", graph.constant(len(columns) * strides), graph("Cast", bins, to=TensorProto.INT64)
    )
    found = graph(
        "LabelEncoder",
        graph("Add", digits, graph.constant(np.c_[: len(columns)], np.int64)),
        domain="ai.onnx.ml",
        keys_int64s=list(places),
        values_int64s=list(places.values()),
        default_int64=0,
    )
    return graph("Gather", graph.constant(values), found)
