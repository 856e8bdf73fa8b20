"""The core's plan as an ONNX model. Every table has a row for each row that is scored."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

try:
    from onnx import ModelProto, TensorProto, ValueInfoProto, helper
except ModuleNotFoundError as error:
    raise ImportError("to_onnx needs onnx: pip install onnx") from error

from .. import _core
from .graph import Graph, typed
from .onnx_derived import derived_columns
from .onnx_plan import Curves, Plan, Text, WholeDays
from .onnx_rules import sum_of_rules

# The fifth is the first whose trees give doubles.
_OPSETS = {"": 18, "ai.onnx.ml": 5}


def to_model(plan: Plan, core: _core.Model, packed: bool) -> ModelProto:
    graph, tables = Graph(plan["private"]), []
    inputs: dict[str, ValueInfoProto] = {}
    kinds = {"numbers": plan["numbers"], "texts": [it["name"] for it in plan["texts"]]}
    kinds = {kind: names for kind, names in kinds.items() if names}
    for kind, names in kinds.items():
        widths = {kind: len(names)} if packed else dict.fromkeys(names, 1)
        element = TensorProto.STRING if kind == "texts" else TensorProto.DOUBLE
        inputs |= {name: typed(name, element, "rows", width) for name, width in widths.items()}
        table = graph.joined(*widths)
        tables.append(_encoded(graph, table, plan["texts"]) if kind == "texts" else table)
    given = graph.joined(*tables)
    if plan["whole_days"]["columns"]:
        given = _with_whole_days(graph, given, sum(map(len, kinds.values())), plan["whole_days"])
    table = graph.joined(given, *derived_columns(graph, given, plan["derived"]))
    rules = sum_of_rules(graph, table, plan["steps"], plan["grids"])
    scaled = graph("Mul", rules, graph.constant(plan["scale"]))
    score = graph("Add", graph.constant(plan["offset"]), scaled)
    if plan["curves"]["columns"]:
        score = graph("Add", score, _curves(graph, table, plan["curves"]))

    def other_input(name: str) -> str:
        """A column of numbers that need not be a feature."""
        if packed and name in kinds:
            raise ValueError(f"a column cannot be named {name!r}, as a packed input is")
        inputs[name] = typed(name, TensorProto.DOUBLE, "rows", 1)
        return graph("Squeeze", name, graph.integers(1))

    if init := plan["init"]:
        start = graph("Mul", other_input(init["name"]), graph.constant(init["weight"]))
        score = graph("Add", score, start)
    results = [score, graph("Sigmoid", score)]
    if plan["unit"]:
        results.append(graph("Div", rules, graph.constant(plan["unit"])))
    if policy := _core.policy(core):
        risk = score if core.pos_label else graph("Neg", score)
        results.append(_expected_value(graph, risk, policy, other_input))
        results.append(graph("Greater", results[-1], graph.constant(0.0)))
    elif (points := plan["flagged_points"]) is not None:
        results.append(graph("LessOrEqual", results[-1], graph.constant(points)))
    else:
        comparison = "GreaterOrEqual" if core.pos_label else "LessOrEqual"
        results.append(graph(comparison, score, graph.constant(core.threshold)))
    for name, result in zip(plan["outputs"], results, strict=True):
        graph.rename(result, name)

    *numbers, flag = plan["outputs"]
    outputs = [typed(name, TensorProto.DOUBLE, "rows") for name in numbers]
    outputs.append(typed(flag, TensorProto.BOOL, "rows"))
    opsets = [helper.make_opsetid(*each) for each in _OPSETS.items()]
    model = helper.make_model(
        graph.finish("exactboost", list(inputs.values()), outputs),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="exactboost",
        producer_version=_core.__version__,
    )
    names_of_kinds = {kind: json.dumps(names) for kind, names in kinds.items() if packed}
    helper.set_model_props(model, names_of_kinds | {"checksum": str(core.checksum())})
    return model


def _expected_value(
    graph: Graph, risk: str, policy: dict[str, Any], read: Callable[[str], str]
) -> str:
    """NaN for a row whose amount is missing, negative or infinite."""
    zero, one = graph.constant(0.0), graph.constant(1.0)

    def amount(given: float | str) -> str:
        if not isinstance(given, str):
            return graph.constant(given)
        column = read(given)
        is_finite = graph("Less", column, graph.constant(np.inf))
        is_valid = graph("And", graph("GreaterOrEqual", column, zero), is_finite)
        return graph("Where", is_valid, column, graph.constant(np.nan))

    value, cost, forgone = (amount(policy[name]) for name in ("value", "cost", "forgone"))
    chance = graph("Sigmoid", risk)
    saved = graph("Sub", graph("Mul", chance, value), cost)
    return graph("Sub", saved, graph("Mul", graph("Sub", one, chance), forgone))


def _encoded(graph: Graph, texts: str, columns: list[Text]) -> str:
    """One vocabulary serves every column. Texts that they all treat alike share a number."""
    numbers = {tuple(it["other"] for it in columns): 0}
    vocabulary = {
        text: numbers.setdefault(
            tuple(it["levels"].get(text, it["other"]) for it in columns), len(numbers)
        )
        for text in sorted({"", *(text for it in columns for text in it["levels"])})
    }
    table = {"keys_strings": list(vocabulary), "values_int64s": list(vocabulary.values())}
    found = graph("LabelEncoder", texts, domain="ai.onnx.ml", default_int64=0, **table)
    # Each number has a row of bins, one for each column.
    return graph("GatherElements", graph.constant(list(numbers), float), found, axis=0)


def _with_whole_days(graph: Graph, table: str, width: int, plan: WholeDays) -> str:
    """The table with each of those dates at the start of its day, by the core's own steps."""

    def offsets(moments: str) -> str:
        return graph.forest(moments, plan["offsets"]) if plan["offsets"] else graph.constant(0.0)

    moments, day = graph.columns(table, plan["columns"]), graph.constant(86_400.0)
    ahead = offsets(moments)
    midnight = graph("Mul", graph("Floor", graph("Div", graph("Add", moments, ahead), day)), day)
    starts = graph("Sub", midnight, offsets(graph("Sub", midnight, ahead)))
    places = list(range(width))
    for at, column in enumerate(plan["columns"]):
        places[column] = width + at
    return graph.columns(graph.joined(table, starts), places)


def _curves(graph: Graph, table: str, curves: Curves) -> str:
    places, zero = graph.find(table, curves["search"]), graph.constant(0.0)
    start, run, height, rise = (
        graph("Gather", graph.constant(it), places) for it in np.transpose(curves["pieces"])
    )
    given = graph.columns(table, curves["columns"])
    given = graph("Where", graph("IsNaN", given), zero, given)
    along = graph("Clip", graph("Div", graph("Sub", given, start), run), zero, graph.constant(1.0))
    heights = graph("Add", height, graph("Mul", rise, along))
    return graph("ReduceSum", heights, graph.integers(1), keepdims=0)
