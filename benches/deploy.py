"""A default model's time in ONNX Runtime, divided by a default LightGBM's, on one thread.

Usage: python benches/deploy.py DATA_FOLDER
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
from harness import data, report
from lightgbm import LGBMClassifier
from onnx import ModelProto
from onnxmltools import convert_lightgbm
from onnxmltools.convert.common.data_types import FloatTensorType

from exactboost import ExactBoostClassifier

DOC = Path(__file__).parents[1] / "docs" / "deploying.md"
SETS = "german-raw hmeq-raw phoneme taiwan gmsc ijcnn1 splice a1a w1a madelon".split()
BATCH_ROWS = 10_000
SINGLE_CALLS = 1_000
REPEATS = 7

Inputs = dict[str, np.ndarray]


def scorer(model: ModelProto, inputs: Inputs, rows: int, calls: int) -> Callable[[], list]:
    """Each call gets other rows, as in a service: one row over and over would stay in the cache."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feeds = [
        {each.name: inputs[each.name][at : at + rows] for each in session.get_inputs()}
        for at in range(calls)
    ]
    return lambda: [session.run(None, feed) for feed in feeds]


def ratio(ours: Callable[[], list], theirs: Callable[[], list]) -> float:
    def seconds(score: Callable[[], list]) -> float:
        start = time.process_time()
        score()
        return time.process_time() - start

    return float(np.median([seconds(ours) / seconds(theirs) for _ in range(REPEATS)]))


def as_inputs(table: pd.DataFrame) -> Inputs:
    """Each column by its name, and the two packed inputs."""
    numbers = table.select_dtypes(["number", "bool"]).astype(float)
    texts = table.drop(columns=numbers.columns).fillna("").astype(object)
    inputs = {name: kind[[name]] for kind in (numbers, texts) for name in kind}
    inputs |= {"numbers": numbers, "texts": texts}
    return {name: np.ascontiguousarray(values) for name, values in inputs.items()}


def measure(table: pd.DataFrame, y: np.ndarray) -> list[object]:
    rows = np.random.default_rng(0).integers(len(y), size=BATCH_ROWS)
    model = ExactBoostClassifier(random_state=0, n_jobs=1).fit(table, y)
    inputs = as_inputs(table.iloc[rows])
    named, packed = ((model.to_onnx(packed=it), inputs) for it in (False, True))
    floats = data.one_hot(table).astype(np.float32)
    rival = LGBMClassifier(n_jobs=1, verbose=-1).fit(floats, y)
    kinds = [("x", FloatTensorType([None, floats.shape[1]]))]
    theirs = convert_lightgbm(rival, initial_types=kinds, zipmap=False), {"x": floats[rows]}

    ((scores, _),) = scorer(*named, BATCH_ROWS, 1)()
    error = abs(scores - model.decision_function(table.iloc[rows])).max()
    timed = (named, BATCH_ROWS, 1), (named, 1, SINGLE_CALLS), (packed, 1, SINGLE_CALLS)
    ratios = [ratio(scorer(*ours, *size), scorer(*theirs, *size)) for ours, *size in timed]
    sizes = len(named[0].graph.input), f"{len(model.rule_table()['rule']):,}"
    return [*sizes, *(f"{it:.1f}" for it in ratios), f"{error:.0e}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    times = f"{BATCH_ROWS:,} rows", "one row", "one row, packed"
    header = ["data", "inputs", "rules", *times, "largest error"]
    text = report.markdown(header, ([name, *measure(*data.read(folder, name))] for name in SETS))
    print(text)
    report.write_block(DOC, "onnx", text)


if __name__ == "__main__":
    main()
