"""The core's look-ups as an ONNX graph. `src/export/lookups/` explains them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import count, zip_longest
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _core
from .onnx_derived import Plan, with_derived

try:
    from onnx import (
        GraphProto,
        ModelProto,
        NodeProto,
        TensorProto,
        ValueInfoProto,
        helper,
        numpy_helper,
    )
except ModuleNotFoundError as error:
    raise ImportError("to_onnx needs onnx: pip install onnx") from error

# Old enough to be widely supported. The second is for LabelEncoder.
_OPSETS = {"": 18, "ai.onnx.ml": 2}
# A batch is scored in slices of this many rows, so that its tables stay in the cache.
_SLICE_ROWS = 512
# Protocol Buffers hold 2 GiB, which leaves some room for the nodes.
_MAX_TABLE_BYTES = 1_900_000_000

# The input that is searched, the target that gets the result, the edges and the results.
Search = tuple[int, int, list[float], list[int]]


@dataclass
class Lookups:
    inputs: list[tuple[str, tuple[list[tuple[str, int]], int] | None]]
    derived: Plan
    init: tuple[str, float] | None
    outputs: list[str]
    private: str
    key_searches: list[Search]
    steps: list[list[float]]
    truths: list[NDArray[np.bool_]]
    layers: list[tuple[list[int], list[int], list[int]]]
    curve_searches: list[Search]
    pieces: list[list[float]]
    offset: float
    scale: float
    unit: float | None


class _Graph:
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

    def total(self, table: str, axis: int) -> str:
        return self("ReduceSum", table, self.integers(axis), keepdims=0)

    def add(self, terms: list[str]) -> str:
        return reduce(lambda total, term: self("Add", total, term), terms)

    def finish(
        self, name: str, inputs: list[ValueInfoProto], outputs: list[ValueInfoProto]
    ) -> GraphProto:
        return helper.make_graph(self.nodes, name, inputs, outputs, self.constants)


def _typed(name: str, kind: int, *shape: int | str) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, shape)


def to_model(lookups: Lookups) -> ModelProto:
    if sum(table.nbytes for table in lookups.truths) > _MAX_TABLE_BYTES:
        raise ValueError("the model is too large for an ONNX file: fit one with fewer rules")
    graph = _Graph(f"{lookups.private}{number}" for number in count())
    types = {
        name: TensorProto.STRING if levels else TensorProto.DOUBLE
        for name, levels in lookups.inputs
    }
    columns = [_encode(graph, name, *levels) if levels else name for name, levels in lookups.inputs]
    rules, *start = _in_slices(graph, columns, lookups)
    if lookups.init:
        name, weight = lookups.init
        types[name] = TensorProto.DOUBLE
        start.append(
            graph("Mul", graph("Squeeze", name, graph.integers(1)), graph.constant(weight))
        )
    scaled = graph("Mul", rules, graph.constant(lookups.scale))
    score = graph.add([graph.constant(lookups.offset), scaled, *start])
    # Sigmoid would be the obvious operator, but a runtime may approximate it.
    one = graph.constant(1.0)
    values = [score, graph("Div", one, graph("Add", one, graph("Exp", graph("Neg", score))))]
    if lookups.unit:
        values.append(graph("Div", rules, graph.constant(lookups.unit)))

    for name, value in zip(lookups.outputs, values, strict=True):
        graph.nodes.append(helper.make_node("Identity", [value], [name]))
    inputs = [_typed(name, kind, "rows", 1) for name, kind in types.items()]
    outputs = [_typed(name, TensorProto.DOUBLE, "rows") for name in lookups.outputs]
    opsets = [helper.make_opsetid(*each) for each in _OPSETS.items()]
    return helper.make_model(
        graph.finish("exactboost", inputs, outputs),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="exactboost",
        producer_version=_core.__version__,
    )


def _encode(graph: _Graph, name: str, levels: list[tuple[str, int]], other: int) -> str:
    texts, codes = zip(*levels, strict=True)
    table = {"keys_strings": texts, "values_int64s": codes, "default_int64": other}
    encoded = graph("LabelEncoder", name, domain="ai.onnx.ml", **table)
    return graph("Cast", encoded, to=TensorProto.DOUBLE)


def _in_slices(graph: _Graph, columns: list[str], lookups: Lookups) -> list[str]:
    """Each row's sum of the rules and, if there are any, of the curves.

    Within a slice, the rows run along each table's last axis.
    """
    rows, zero, one = graph("Shape", columns[0], end=1), graph.integers(0), graph.integers(1)
    shape = graph("Concat", graph.integers(len(columns)), rows, axis=0)
    by_column = graph("Reshape", graph("Concat", *columns, axis=0), shape, allowzero=1)
    n_slices = graph("Add", graph("Div", rows, graph.integers(_SLICE_ROWS)), one)
    height = graph("Add", graph("Div", rows, n_slices), one)

    body, turn, going = _Graph(graph.names), next(graph.names), next(graph.names)
    first = body("Mul", turn, height)
    part = body("Slice", by_column, first, body("Add", first, height), one)
    # The slices must be alike, so the last is padded.
    padding = body(
        "Concat", zero, zero, zero, body("Sub", height, body("Shape", part, start=1)), axis=0
    )
    table = body("Pad", part, padding)
    if (plan := lookups.derived)["columns"]:
        bins = _search(body, table, plan["searches"]) if plan["searches"] else ""
        table = with_derived(body, table, bins, plan)
    sums = [_rules(body, table, lookups)]
    if lookups.pieces:
        sums.append(_curves(body, table, lookups))
    loop = body.finish(
        "slice",
        [_typed(turn, TensorProto.INT64), _typed(going, TensorProto.BOOL)],
        [_typed(body("Identity", going), TensorProto.BOOL)]
        + [_typed(each, TensorProto.DOUBLE, "slice_rows") for each in sums],
    )
    results = graph.several(
        "Loop", len(sums), graph("Squeeze", n_slices), graph.constant(True), body=loop
    )
    return [graph("Slice", graph("Reshape", it, graph.integers(-1)), zero, rows) for it in results]


def _rules(graph: _Graph, table: str, lookups: Lookups) -> str:
    keys = _search(graph, table, lookups.key_searches)
    firsts = np.cumsum([0, *map(len, lookups.steps)])[:-1, np.newaxis]
    places = graph("Add", keys, graph.constant(firsts, np.int32))
    total = graph.total(_take(graph, np.concatenate(lookups.steps), places), 0)
    return graph("Add", total, _deep_rules(graph, keys, lookups)) if lookups.layers else total


def _deep_rules(graph: _Graph, keys: str, lookups: Lookups) -> str:
    n_keys = len(lookups.truths)
    by_key = graph.several("Split", n_keys, keys, num_outputs=n_keys)
    picked = [
        graph("Gather", graph.constant(table), key)
        for table, key in zip(lookups.truths, by_key, strict=True)
        if table.size
    ]
    truths = graph(
        "Transpose", graph("Squeeze", graph("Concat", *picked, axis=2), graph.integers(0))
    )
    # Only a product of bytes is quick, so the values are written in base 256, with signed digits.
    largest = max(abs(value) for *_, values in lookups.layers for value in values)
    powers = 256 ** np.arange((largest.bit_length() + 1) // 8 + 1)[:, np.newaxis]
    above, sums = "", []
    for conditions, parents, values in lookups.layers:
        holding = graph("Gather", truths, graph.constant(conditions, np.int32))
        if parents:
            holding = graph(
                "And", holding, graph("Gather", above, graph.constant(parents, np.int32))
            )
        digits = graph.constant((np.array(values) + 128 * powers.sum()) // powers % 256, np.uint8)
        ones = graph("Cast", holding, to=TensorProto.UINT8)
        sums.append(graph("MatMulInteger", digits, ones, graph.constant(128, np.uint8)))
        above = holding
    digit_sums = graph("Cast", graph.add(sums), to=TensorProto.DOUBLE)
    return graph.total(graph("Mul", digit_sums, graph.constant(powers, float)), 0)


def _curves(graph: _Graph, table: str, lookups: Lookups) -> str:
    places = _search(graph, table, lookups.curve_searches)
    start, run, height, rise = (_take(graph, it, places) for it in np.transpose(lookups.pieces))
    inputs = graph.integers(*(search[0] for search in lookups.curve_searches))
    values, zero = graph("Gather", table, inputs), graph.constant(0.0)
    values = graph("Where", graph("IsNaN", values), zero, values)
    along = graph("Clip", graph("Div", graph("Sub", values, start), run), zero, graph.constant(1.0))
    return graph.total(graph("Add", height, graph("Mul", rise, along)), 0)


def _take(graph: _Graph, values: ArrayLike, places: str) -> str:
    """`values[places]`. Gather would say the same, but it copies one value at a time."""
    flat = graph("Reshape", places, graph.integers(-1))
    taken = graph("GatherElements", graph.constant(values), flat)
    return graph("Reshape", taken, graph("Shape", places))


def _search(graph: _Graph, table: str, searches: list[Search]) -> str:
    """Each target's sum of its searches' results. They bisect in step, so the short end first."""
    # One more finds 0 for every value, and fills the gaps where a target has fewer searches.
    ordered = sorted([(0, -1, [], [0]), *searches], key=lambda search: len(search[2]))
    depths = [max(1, len(search[2]).bit_length()) for search in ordered]
    values = graph("Gather", table, graph.integers(*(search[0] for search in ordered)))
    # Edges are counted from the top, so that NaN, which passes no test, stays at the last result.
    edges = [_from_top(it[2], depth, np.nan) for it, depth in zip(ordered, depths, strict=True)]
    results = [_from_top(it[3], depth, 0) for it, depth in zip(ordered, depths, strict=True)]
    places, found, done = "", [], 0
    for step in range(1, depths[-1] + 1):
        middles = [
            each[len(each) // 2**step - 1 :: len(each) // 2 ** (step - 1)] for each in edges[done:]
        ]
        edge = graph.constant(middles)
        if places:
            edge = graph("GatherElements", edge, places, axis=1)
        below = graph("Cast", graph("LessOrEqual", values, edge), to=TensorProto.INT32)
        places = graph.add([places, places, below]) if places else below
        if ending := depths.count(step):
            own, done = graph.constant(results[done : done + ending], np.int32), done + ending
            ended = places
            if done < len(ordered):
                sizes = graph.integers(ending, len(ordered) - done)
                ended, places = graph.several("Split", 2, places, sizes)
                values = graph.several("Split", 2, values, sizes)[1]
            found.append(graph("GatherElements", own, ended, axis=1))

    by_target: list[list[int]] = [[] for _ in range(1 + max(search[1] for search in searches))]
    for at, (_, target, _, outcomes) in enumerate(ordered):
        if any(outcomes):
            by_target[target].append(at)
    terms = list(zip_longest(*by_target, fillvalue=0)) or [(0,) * len(by_target)]
    stacked = graph("Concat", *found, axis=0)
    return graph.add([graph("Gather", stacked, graph.integers(*term)) for term in terms])


def _from_top(values: list[Any], depth: int, filler: float) -> list[Any]:
    return values[::-1] + [filler] * (2**depth - len(values))
