"""The sum of the rules, in an ONNX graph.

An operator costs as much to call as to run on a thousand numbers. So a batch takes many operators
that each do little for a row, and a single row takes few that work on large tables.
"""

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from .graph import Graph, typed
from .lookups import Lookups
from .onnx_search import Values, search

# A batch is scored in slices of this many rows, so that its tables stay in the cache.
_SLICE_ROWS = 512
# Protocol Buffers hold 2 GiB, which leaves some room for the nodes.
_MAX_TABLE_BYTES = 1_900_000_000
# A model that would need more for a single row scores it as a batch.
_MAX_MASK_BYTES = 50_000_000


def rules_total(graph: Graph, values: Values, lookups: Lookups) -> str:
    if sum(table.nbytes for table in lookups["truths"]) > _MAX_TABLE_BYTES:
        raise ValueError("the model is too large for an ONNX file: fit one with fewer rules")
    # The keys' values are numbered on from one key to the next. Spare keys, which make the keys a
    # power of two, have the value 0, which adds nothing and rules nothing out.
    steps = np.concatenate([[0.0], *lookups["steps"]])
    starts = np.cumsum([1, *map(len, lookups["steps"])]).tolist()
    n_keys = len(lookups["steps"])
    n_spare = 2 ** (n_keys - 1).bit_length() - n_keys
    keys = search(graph, values, lookups["key_searches"], starts[:-1] + [0] * n_spare)
    if not lookups["layers"]:
        return graph.total(graph.take(steps, keys), 1)
    weights = np.concatenate([layer["values"] for layer in lookups["layers"]])
    if len(steps) * np.count_nonzero(weights) / 8 > _MAX_MASK_BYTES:
        return _batch(graph, keys, starts, steps, lookups)
    single, batch = Graph(graph.names), Graph(graph.names)
    alone = _one_row(single, keys, n_keys + n_spare, steps, weights, lookups)
    sliced = _batch(batch, keys, starts, steps, lookups)
    return graph(
        "If",
        graph("Equal", graph("Shape", keys, end=1), graph.integers(1)),
        then_branch=single.finish("one_row", [], [typed(alone, TensorProto.DOUBLE, None)]),
        else_branch=batch.finish("batch", [], [typed(sliced, TensorProto.DOUBLE, None)]),
    )


def _one_row(
    graph: Graph,
    keys: str,
    n_keys: int,
    steps: NDArray[np.float64],
    weights: NDArray[np.int64],
    lookups: Lookups,
) -> str:
    """Each key picks a bit for every rule. Each byte of those that all leave set picks a sum."""
    masks = _masks(lookups, weights != 0)
    holding = graph("Gather", graph.constant(masks.view("<u8")), keys)
    for _ in range(n_keys.bit_length() - 1):
        holding = graph("BitwiseAnd", *graph.several("Split", 2, holding, axis=1, num_outputs=2))
    by_byte = np.zeros((masks.shape[1], 8))
    by_byte.flat[: np.count_nonzero(weights)] = weights[weights != 0]
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, np.newaxis], axis=1)
    sums = graph.constant((bits @ by_byte.T).reshape(256, -1, 8).swapaxes(1, 2))
    shifted = graph("BitShift", holding, graph.constant(np.c_[:64:8], np.uint64), direction="RIGHT")
    byte = graph("BitwiseAnd", shifted, graph.constant(255, np.uint64))
    deep = graph("GatherElements", sums, graph("Cast", byte, to=TensorProto.INT32))
    own = graph("GatherElements", graph.constant([steps]), keys, axis=1)
    return graph("Add", graph.total(deep, 1, 2), graph.total(own, 1))


def _masks(lookups: Lookups, has_value: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """For each value of each key, a bit for each rule: whether that value leaves it possible."""
    masks, first = [], 0
    for truths in [np.ones((1, 0), bool), *lookups["truths"]]:
        passes = np.ones((len(truths), sum(it.shape[1] for it in lookups["truths"])), bool)
        passes[:, first : first + truths.shape[1]] = truths
        first += truths.shape[1]
        layers: list[NDArray[np.bool_]] = []
        for layer in lookups["layers"]:
            own = passes[:, layer["conditions"]]
            layers.append(own & layers[-1][:, layer["parents"]] if layers else own)
        masks.append(np.packbits(np.hstack(layers)[:, has_value], axis=1))
    # In whole words, which the runtime combines eight times as quickly as bytes.
    return np.ascontiguousarray(np.pad(np.vstack(masks), [(0, 0), (0, -masks[0].shape[1] % 8)]))


def _batch(
    graph: Graph, keys: str, starts: list[int], steps: NDArray[np.float64], lookups: Lookups
) -> str:
    rows, zero, one = graph("Shape", keys, end=1), graph.integers(0), graph.integers(1)
    real = graph("Slice", keys, zero, graph.integers(len(starts) - 1), one)
    own = graph("Sub", real, graph.constant(starts[:-1], np.int32))
    n_slices = graph("Add", graph("Div", rows, graph.integers(_SLICE_ROWS)), one)
    height = graph("Add", graph("Div", rows, n_slices), one)
    # The slices must be alike, so the last is padded.
    spare = graph("Sub", graph("Mul", n_slices, height), rows)
    padded = graph("Pad", own, graph("Concat", zero, zero, spare, zero, axis=0))
    slices = graph("Reshape", padded, graph("Concat", n_slices, height, graph.integers(-1), axis=0))

    body, part = Graph(graph.names), next(graph.names)
    total = _layers(body, body("Transpose", part), lookups)
    inputs = [typed(part, TensorProto.INT32, None, len(starts) - 1)]
    each = body.finish("slice", inputs, [typed(total, TensorProto.DOUBLE, None)])
    totals = graph(
        "Reshape", graph("Scan", slices, body=each, num_scan_inputs=1), graph.integers(-1)
    )
    deep = graph("Slice", totals, zero, rows)
    return graph("Add", deep, graph.total(graph.take(steps, real), 1))


def _layers(graph: Graph, keys: str, lookups: Lookups) -> str:
    """The rules of several conditions, a depth at a time. The rows run along the last axis."""
    n_keys, layers = len(lookups["truths"]), lookups["layers"]
    by_key = graph.several("Split", n_keys, keys, num_outputs=n_keys)
    picked = [
        graph("Gather", graph.constant(table), key)
        for table, key in zip(lookups["truths"], by_key, strict=True)
        if table.size
    ]
    truths = graph(
        "Transpose", graph("Squeeze", graph("Concat", *picked, axis=2), graph.integers(0))
    )
    # Only a product of bytes is quick, so the values are written in base 256, with signed digits.
    largest = max(abs(value) for layer in layers for value in layer["values"])
    powers = 256 ** np.arange((largest.bit_length() + 1) // 8 + 1)[:, np.newaxis]
    above, sums = "", []
    for layer in layers:
        holding = graph("Gather", truths, graph.constant(layer["conditions"], np.int32))
        if layer["parents"]:
            parents = graph("Gather", above, graph.constant(layer["parents"], np.int32))
            holding = graph("And", holding, parents)
        digits = (np.array(layer["values"]) + 128 * powers.sum()) // powers % 256
        ones, middle = graph("Cast", holding, to=TensorProto.UINT8), graph.constant(128, np.uint8)
        sums.append(graph("MatMulInteger", graph.constant(digits, np.uint8), ones, middle))
        above = holding
    digit_sums = graph("Cast", graph.add(sums), to=TensorProto.DOUBLE)
    return graph.total(graph("Mul", digit_sums, graph.constant(powers, float)), 0)
