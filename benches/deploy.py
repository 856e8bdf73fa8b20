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
REPEATS = 7


def scorer(model: ModelProto, inputs: dict[str, np.ndarray], rows: int) -> Callable[[], list]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feed = {each.name: inputs[each.name][:rows] for each in session.get_inputs()}
    return lambda: session.run(None, feed)


def ratio(ours: Callable[[], list], theirs: Callable[[], list], calls: int) -> float:
    def seconds(score: Callable[[], list]) -> float:
        start = time.process_time()
        for _ in range(calls):
            score()
        return time.process_time() - start

    return float(np.median([seconds(ours) / seconds(theirs) for _ in range(REPEATS)]))


def as_input(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float)[:, np.newaxis]
    return column.fillna("").to_numpy(object)[:, np.newaxis]


def measure(table: pd.DataFrame, y: np.ndarray) -> list[object]:
    rows = np.random.default_rng(0).integers(len(y), size=BATCH_ROWS)
    model = ExactBoostClassifier(random_state=0, n_jobs=1).fit(table, y)
    ours = model.to_onnx(), {name: as_input(table[name].iloc[rows]) for name in table}
    floats = data.one_hot(table).astype(np.float32)
    rival = LGBMClassifier(n_jobs=1, verbose=-1).fit(floats, y)
    kinds = [("x", FloatTensorType([None, floats.shape[1]]))]
    theirs = convert_lightgbm(rival, initial_types=kinds, zipmap=False), {"x": floats[rows]}

    error = abs(scorer(*ours, BATCH_ROWS)()[0] - model.decision_function(table.iloc[rows])).max()
    batch = ratio(scorer(*ours, BATCH_ROWS), scorer(*theirs, BATCH_ROWS), 1)
    single = ratio(scorer(*ours, 1), scorer(*theirs, 1), 200)
    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    kinds = {"numbers": table.columns.drop(texts), "texts": texts}
    inputs = {
        kind: np.hstack([ours[1][it] for it in names])
        for kind, names in kinds.items()
        if len(names)
    }
    packed = ratio(scorer(model.to_onnx(packed=True), inputs, 1), scorer(*theirs, 1), 200)
    sizes = len(ours[0].graph.input), f"{len(model.rule_table()['rule']):,}"
    return [*sizes, f"{batch:.2f}", f"{single:.1f}", f"{packed:.1f}", f"{error:.0e}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    header = [
        "data",
        "inputs",
        "rules",
        f"{BATCH_ROWS:,} rows",
        "one row",
        "one row, packed",
        "largest error",
    ]
    text = report.markdown(header, ([name, *measure(*data.read(folder, name))] for name in SETS))
    print(text)
    report.write_block(DOC, "onnx", text)


if __name__ == "__main__":
    main()
