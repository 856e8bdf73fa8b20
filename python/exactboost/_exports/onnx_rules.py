"""The sum of the rules in an ONNX graph. `src/export/onnx/rules.rs` explains the grids."""

from collections.abc import Callable

import numpy as np
from onnx import TensorProto, ValueInfoProto

from .graph import Graph, typed
from .onnx_plan import Forest, Grids

# Rows are scored in chunks that take about this much memory, so that their work stays in the cache.
_CHUNK_BYTES = 1_000_000
# A cell's index, its value, and that as a double.
_BYTES_PER_LOOK_UP = 16

# What fills up the last chunk. It picks the row of zeros at the end of the offsets.
_PADDING = -1

#: Adds to a graph the operators that turn one value into another.
_Step = Callable[[Graph, str], str]


def sum_of_rules(graph: Graph, table: str, steps: Forest, grids: Grids) -> str:
    """A double for each row."""
    terms = []
    if steps["roots"]:
        terms.append(graph("Squeeze", graph.forest(table, steps), graph.integers(1)))
    if grids["count"]:
        terms.append(_sum_of_grids(graph, table, grids))
    return graph("Add", *terms) if len(terms) > 1 else terms[0]


def _sum_of_grids(graph: Graph, table: str, grids: Grids) -> str:
    count, width = grids["count"], grids["bundles"]["n_targets"]
    # Signed bytes are added most quickly. At most one offset of a grid is over 127, and so turns
    # negative. The sum is then 256 too low, but a negative index counts back from the 256th cell.
    signed = grids["offsets"].view(np.int8).reshape(-1, count)
    offsets = graph.constant(np.vstack([signed, np.zeros(count, np.int8)]))
    cells = graph.constant(grids["cells"].reshape(-1, count))
    ones, across = graph.constant(np.ones(width, np.uint8)), graph.integers(1)

    def look_up(body: Graph, bundles: str) -> str:
        rows = body("MatMulInteger", ones, body("Gather", offsets, bundles))
        found = body("Cast", body("GatherElements", cells, rows, axis=0), to=TensorProto.DOUBLE)
        return body("ReduceSum", found, across, keepdims=0)

    chunk = 1 + _CHUNK_BYTES // (count * (width + _BYTES_PER_LOOK_UP))
    return _in_chunks(graph, look_up, graph.find(table, grids["bundles"]), width, chunk)


def _in_chunks(graph: Graph, step: _Step, table: str, width: int, chunk: int) -> str:
    """Applies a step, which gives a double for each row, to `chunk` rows of a table at a time."""

    def result(name: str) -> ValueInfoProto:
        return typed(name, TensorProto.DOUBLE, None)

    def in_turn(body: Graph) -> ValueInfoProto:
        # There is always some padding, since ONNX Runtime 1.22 cannot multiply an empty batch.
        n_rows, zero = body("Shape", table, end=1), body.integers(0)
        height = body("Min", body("Add", n_rows, body.integers(1)), body.integers(chunk))
        spare = body("Sub", height, body("Mod", n_rows, height))
        pads = body("Concat", zero, zero, spare, zero, axis=0)
        padded = body("Pad", table, pads, body.constant(_PADDING, np.int64))
        shape = body("Concat", body.integers(-1), height, body.integers(width), axis=0)
        one = typed(next(body.names), TensorProto.INT64, None, width)
        each = body.subgraph(lambda inner: result(step(inner, one.name)), one)
        results = body("Scan", body("Reshape", padded, shape), body=each, num_scan_inputs=1)
        return result(body("Slice", body("Reshape", results, body.integers(-1)), zero, n_rows))

    # A single row would spend more time on the Scan than on its work.
    is_single = graph("Equal", graph("Size", table), graph.constant(width, np.int64))
    at_once = graph.subgraph(lambda body: result(step(body, table)))
    return graph("If", is_single, then_branch=at_once, else_branch=graph.subgraph(in_turn))
