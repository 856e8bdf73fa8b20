"""The core's plan as an ONNX model. Every table has a row for each row that is scored."""

import json

import numpy as np

try:
    from onnx import ModelProto, TensorProto, ValueInfoProto, helper
except ModuleNotFoundError as error:
    raise ImportError("to_onnx needs onnx: pip install onnx") from error

from .. import _core
from .graph import Graph, typed
from .onnx_derived import derived_columns
from .onnx_plan import Curves, Plan, Rankings, Text

# The fifth is the first whose trees give doubles.
_OPSETS = {"": 18, "ai.onnx.ml": 5}
# Protocol Buffers hold 2 GiB, which leaves some room for the trees.
_MAX_TABLE_BYTES = 1_900_000_000


def to_model(plan: Plan, packed: bool) -> ModelProto:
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
    table = graph.joined(given, *derived_columns(graph, given, plan["derived"]))
    extra = [graph("Neg", table)] if max(plan["rules"]["columns"]) >= plan["width"] else []
    if plan["rankings"]["starts"]:
        extra.append(_ranks(graph, table, plan["rankings"]))

    rules = graph.forest(graph.joined(table, *extra), plan["rules"])
    rules = graph("Squeeze", rules, graph.integers(1))
    scaled = graph("Mul", rules, graph.constant(plan["scale"]))
    score = graph("Add", graph.constant(plan["offset"]), scaled)
    if plan["curves"]["columns"]:
        score = graph("Add", score, _curves(graph, table, plan["curves"]))
    if init := plan["init"]:
        name, weight = init["name"], init["weight"]
        if packed and name in inputs:
            raise ValueError(f"init_score cannot be named {name!r}, as a packed input is")
        inputs[name] = typed(name, TensorProto.DOUBLE, "rows", 1)
        start = graph("Squeeze", name, graph.integers(1))
        score = graph("Add", score, graph("Mul", start, graph.constant(weight)))
    results = [score, graph("Sigmoid", score)]
    if plan["unit"]:
        results.append(graph("Div", rules, graph.constant(plan["unit"])))
    for name, result in zip(plan["outputs"], results, strict=True):
        graph.rename(result, name)

    outputs = [typed(name, TensorProto.DOUBLE, "rows") for name in plan["outputs"]]
    opsets = [helper.make_opsetid(*each) for each in _OPSETS.items()]
    model = helper.make_model(
        graph.finish("exactboost", list(inputs.values()), outputs),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="exactboost",
        producer_version=_core.__version__,
    )
    if packed:
        helper.set_model_props(model, {kind: json.dumps(names) for kind, names in kinds.items()})
    return model


def _encoded(graph: Graph, texts: str, columns: list[Text]) -> str:
    """One vocabulary serves every column. Texts that they all treat alike share a number."""
    numbers = {tuple(it["other"] for it in columns): 0}
    vocabulary = {
        text: numbers.setdefault(
            tuple(it["levels"].get(text, it["other"]) for it in columns), len(numbers)
        )
        for text in sorted({"", *(text for it in columns for text in it["levels"])})
    }
    # Each number leads to the start of its row of bins.
    starts = [number * len(columns) for number in vocabulary.values()]
    table = {"keys_strings": list(vocabulary), "values_int64s": starts, "default_int64": 0}
    found = graph("LabelEncoder", texts, domain="ai.onnx.ml", **table)
    places = graph("Add", found, graph.integers(*range(len(columns))))
    return graph("Gather", graph.constant(np.ravel(list(numbers)), float), places)


def _ranks(graph: Graph, table: str, rankings: Rankings) -> str:
    ranks = np.frombuffer(rankings["ranks"], np.uint8).reshape(-1, rankings["width"])
    if ranks.nbytes > _MAX_TABLE_BYTES:
        raise ValueError("the model is too large for an ONNX file: fit one with fewer rules")
    classes = graph.columns(graph.find(table, rankings["classes"]), rankings["targets"])
    rows = graph("Add", classes, graph.integers(*rankings["starts"]))
    blocks = graph("Gather", graph.constant(ranks), rows)
    return graph("Cast", graph("Flatten", blocks), to=TensorProto.DOUBLE)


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
