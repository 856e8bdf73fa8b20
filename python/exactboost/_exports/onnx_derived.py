"""Derived columns in an ONNX graph. Those of one recipe share their operators."""

import numpy as np
from onnx import TensorProto, numpy_helper

from .graph import Graph
from .onnx_plan import Derived, Step

_OPERATORS = {"-": "Sub", "*": "Mul"}


def derived_columns(graph: Graph, table: str, plan: Derived) -> list[str]:
    """Tables whose columns, side by side, are the derived ones."""
    groups, relatives = plan["groups"], plan["relatives"]
    widths = [it["width"] for it in groups for _ in range(2 if it["operator"] else 1)]
    operands = iter(_operands(graph, table, plan, widths + [relatives] * bool(relatives)))
    blocks = []
    for group in groups:
        first = next(operands)
        if group["operator"] == "/":
            blocks.append(_quotient(graph, first, next(operands)))
        elif group["operator"]:
            blocks.append(graph(_OPERATORS[group["operator"]], first, next(operands)))
        else:
            if group["offsets"]:
                first = graph("Add", first, graph.forest(table, group["offsets"]))
            blocks.append(_part(graph, first, group["steps"], plan["latest"]))
    if not plan["starts"]:
        return blocks
    found = _looked_up(graph, table, plan)
    if not relatives:
        return [*blocks, found]
    plain = len(plan["starts"]) - relatives
    if plain:
        blocks.append(graph.columns(found, list(range(plain))))
    usual = graph.columns(found, list(range(plain, plain + relatives)))
    return [*blocks, graph("Div", next(operands), usual)]


def _operands(graph: Graph, table: str, plan: Derived, widths: list[int]) -> list[str]:
    """Tables of these widths, in which a value that is unfit for arithmetic is missing."""
    if not widths:
        return []
    factors = graph.forest(table, plan["factors"])
    cleaned = graph("Mul", graph.columns(table, plan["operands"]), factors)
    return list(graph.several("Split", len(widths), cleaned, graph.integers(*widths), axis=1))


def _quotient(graph: Graph, above: str, below: str) -> str:
    """A denominator of −0 must not turn the sign of an infinity."""
    is_zero = graph("Equal", below, graph.constant(0.0))
    return graph("Div", above, graph("Where", is_zero, graph.constant(0.0), below))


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
