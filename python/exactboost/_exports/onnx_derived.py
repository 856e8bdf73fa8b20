"""Derived columns in an ONNX graph. Those of one recipe share their operators."""

import numpy as np
from onnx import TensorProto, numpy_helper

from .graph import Graph
from .onnx_plan import Derived, Step

_OPERATORS = {"-": "Sub", "/": "Div", "*": "Mul"}


def derived_columns(graph: Graph, table: str, plan: Derived) -> list[str]:
    """Tables whose columns, side by side, are the derived ones."""
    blocks = []
    if groups := plan["groups"]:
        factors = graph.forest(table, plan["factors"])
        cleaned = graph("Mul", graph.columns(table, plan["operands"]), factors)
        widths = [it["width"] for it in groups for _ in range(2 if it["operator"] else 1)]
        operands = iter(
            graph.several("Split", len(widths), cleaned, graph.integers(*widths), axis=1)
        )
        for group in groups:
            if group["operator"]:
                blocks.append(graph(_OPERATORS[group["operator"]], next(operands), next(operands)))
            else:
                blocks.append(_part(graph, next(operands), group["steps"], plan["latest"]))
    if plan["starts"]:
        blocks.append(_looked_up(graph, table, plan))
    return blocks


def _part(graph: Graph, seconds: str, steps: list[Step], latest: float) -> str:
    is_known = graph("LessOrEqual", graph("Abs", seconds), graph.constant(latest))
    part = graph(
        "Cast", graph("Where", is_known, seconds, graph.constant(0.0)), to=TensorProto.INT64
    )
    for step in steps:
        part = graph(step["operator"], part, graph.integers(step["operand"]))
    return graph(
        "Where", is_known, graph("Cast", part, to=TensorProto.DOUBLE), graph.constant(np.nan)
    )


def _looked_up(graph: Graph, table: str, plan: Derived) -> str:
    return graph(
        "LabelEncoder",
        graph("Add", graph.find(table, plan["keys"]), graph.integers(*plan["starts"])),
        domain="ai.onnx.ml",
        keys_int64s=plan["cells"],
        values_tensor=numpy_helper.from_array(np.array(plan["values"])),
        default_tensor=numpy_helper.from_array(np.array([np.nan])),
    )
