"""Runs an exported model on rows in ONNX Runtime, or in JPMML-Evaluator."""

import json
from functools import cache

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

RUNTIMES = ["onnx", pytest.param("pmml", marks=pytest.mark.jvm)]


def onnx_session(exported):
    onnx.checker.check_model(exported, full_check=True)
    for trees in (it for it in exported.graph.node if it.op_type == "TreeEnsemble"):
        lists = {it.name: it.ints for it in trees.attribute}
        # ONNX Runtime 1.22 misreads any other root.
        for root in lists["tree_roots"]:
            assert lists["nodes_truenodeids"][root] != lists["nodes_falsenodeids"][root]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(exported.SerializeToString(), options)


def run_onnx(exported, frame, missing_text=""):
    session = onnx_session(exported)
    listed = session.get_modelmeta().custom_metadata_map

    def table(each):
        name = each.name
        # A packed input has columns that the model does not use, and those may be absent.
        columns = frame.reindex(columns=json.loads(listed[name]) if name in listed else [name])
        if each.type == "tensor(string)":
            return columns.astype(object).fillna(missing_text).to_numpy()
        return columns.to_numpy(float, na_value=np.nan)

    inputs = {each.name: table(each) for each in session.get_inputs()}
    results = session.run(None, inputs)
    # The runtime walks the trees in another way for a single row.
    for row in range(0, len(frame), 1 + len(frame) // 200):
        alone = session.run(None, {name: values[row : row + 1] for name, values in inputs.items()})
        np.testing.assert_allclose(
            np.ravel(alone), [it[row] for it in results], rtol=1e-14, atol=1e-14
        )
    names = [each.name for each in session.get_outputs()]
    return pd.DataFrame(dict(zip(names, results, strict=True)))


@cache
def _java():
    from jpmml_evaluator import make_backend

    return make_backend("jpype")


def run_pmml(document, frame, nan_as_missing=True):
    """A row that the engine refuses has its message in the column "errors"."""
    from jpmml_evaluator import make_evaluator

    evaluator = make_evaluator(document.encode(), _java()).verify()
    kinds = {each.getName(): each.getDataType() for each in evaluator.getInputFields()}

    def column(name):
        if kinds.get(name) == "double":
            return frame[name].to_numpy(float, na_value=np.nan)
        return frame[name].astype(object).where(frame[name].notna(), None)

    rows = pd.DataFrame({name: column(name) for name in frame})
    results = evaluator.evaluateAll(rows, nan_as_missing=nan_as_missing, parallelism=1)
    return results.reset_index(drop=True)


def run(runtime, model, frame, **options):
    """The outputs for each row."""
    if runtime == "pmml":
        return run_pmml(model.to_pmml(**options), frame)
    # The default spelling is a level in some tests.
    named, packed = (
        run_onnx(model.to_onnx(missing_text="(gap)", packed=it, **options), frame, "(gap)")
        for it in (False, True)
    )
    pd.testing.assert_frame_equal(packed, named, check_exact=True)
    return named
