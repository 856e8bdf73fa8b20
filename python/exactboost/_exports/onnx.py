"""The core's look-ups as an ONNX model. Every table has a row for each row that is scored."""

import json
from itertools import count

import numpy as np

try:
    from onnx import ModelProto, TensorProto, ValueInfoProto, helper
except ModuleNotFoundError as error:
    raise ImportError("to_onnx needs onnx: pip install onnx") from error

from .. import _core
from .graph import Graph, typed
from .lookups import Input, Lookups, Plan
from .onnx_derived import with_derived
from .onnx_rules import rules_total
from .onnx_search import Values, search

# Old enough to be widely supported.
_OPSETS = {"": 18, "ai.onnx.ml": 3}


def to_model(lookups: Lookups, packed: bool) -> ModelProto:
    graph = Graph(f"{lookups['private']}{number}" for number in count())
    columns = [it for it in lookups["columns"] if packed or it["is_used"]]
    kinds = {
        name: kind
        for name, is_text in [("numbers", False), ("texts", True)]
        if (kind := [it for it in columns if it["is_text"] == is_text])
    }
    if packed:
        inputs = {name: _input(name, kind) for name, kind in kinds.items()}
        tables = list(kinds)
    else:
        inputs = {it["name"]: _input(it["name"], [it]) for it in columns}
        tables = [graph("Concat", *(it["name"] for it in kind), axis=1) for kind in kinds.values()]
    if "texts" in kinds:
        tables[-1] = _encoded(graph, tables[-1], kinds["texts"])
    place = {id(it): at for at, it in enumerate(it for kind in kinds.values() for it in kind)}
    values = Values(
        graph("Concat", *tables, axis=1) if len(tables) > 1 else tables[0],
        [place[id(it)] for it in columns if it["is_used"]],
    )
    if lookups["derived"]["columns"]:
        values = _with_derived(graph, values, lookups["derived"])

    rules = rules_total(graph, values, lookups)
    terms = [
        graph.constant(lookups["offset"]),
        graph("Mul", rules, graph.constant(lookups["scale"])),
    ]
    if lookups["pieces"]:
        terms.append(_curves(graph, values, lookups))
    if name := lookups["init_name"]:
        if packed and name in inputs:
            raise ValueError(f"init_score cannot be named {name!r}, as a packed input is")
        inputs[name] = typed(name, TensorProto.DOUBLE, "rows", 1)
        start = graph("Squeeze", name, graph.integers(1))
        terms.append(graph("Mul", start, graph.constant(lookups["init_weight"] or 0.0)))
    score = graph.add(terms)
    results = [score, graph("Sigmoid", score)]
    if lookups["unit"]:
        results.append(graph("Div", rules, graph.constant(lookups["unit"])))
    for name, result in zip(lookups["outputs"], results, strict=True):
        graph.rename(result, name)

    outputs = [typed(name, TensorProto.DOUBLE, "rows") for name in lookups["outputs"]]
    opsets = [helper.make_opsetid(*each) for each in _OPSETS.items()]
    model = helper.make_model(
        graph.finish("exactboost", list(inputs.values()), outputs),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="exactboost",
        producer_version=_core.__version__,
    )
    if packed:
        listed = {name: json.dumps([it["name"] for it in kind]) for name, kind in kinds.items()}
        helper.set_model_props(model, listed)
    return model


def _input(name: str, columns: list[Input]) -> ValueInfoProto:
    kind = TensorProto.STRING if columns[0]["is_text"] else TensorProto.DOUBLE
    return typed(name, kind, "rows", len(columns))


def _encoded(graph: Graph, texts: str, columns: list[Input]) -> str:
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


def _with_derived(graph: Graph, values: Values, plan: Plan) -> Values:
    bins = graph("Transpose", search(graph, values, plan["searches"])) if plan["searches"] else ""
    by_column = graph("Gather", graph("Transpose", values.table), graph.integers(*values.places))
    table = graph("Transpose", with_derived(graph, by_column, bins, plan))
    return Values(table, range(len(values.places) + len(plan["columns"])))


def _curves(graph: Graph, values: Values, lookups: Lookups) -> str:
    searches, zero = lookups["curve_searches"], graph.constant(0.0)
    places = search(graph, values, searches)
    start, run, height, rise = (graph.take(it, places) for it in np.transpose(lookups["pieces"]))
    inputs = graph.integers(*(values.places[it["input"]] for it in searches))
    given = graph("Gather", values.table, inputs, axis=1)
    given = graph("Where", graph("IsNaN", given), zero, given)
    along = graph("Clip", graph("Div", graph("Sub", given, start), run), zero, graph.constant(1.0))
    return graph.total(graph("Add", height, graph("Mul", rise, along)), 1)
