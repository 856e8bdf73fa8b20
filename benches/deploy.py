"""What a default model costs in each engine: python benches/deploy.py TABLES

Rewrites those tables of docs/performance.md. EXACTBOOST_TEST_POSTGRES must name a server.
"""

import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import onnxruntime
import pandas as pd
import psycopg
from harness import business, report
from lightgbm import LGBMClassifier
from onnx import ModelProto
from onnxmltools import convert_lightgbm
from onnxmltools.convert.common.data_types import FloatTensorType

from exactboost import ExactBoostClassifier

DOC = Path(__file__).parents[1] / "docs" / "performance.md"
BATCH_ROWS = 10_000
SINGLE_CALLS = 300
REPEATS = 5
SQL_ROWS = 3_000
SQL_TYPES = {"f": "float8", "i": "int8", "M": "timestamp", "b": "boolean", "O": "text"}

Inputs = dict[str, np.ndarray]


@cache
def fitted(folder: Path, name: str) -> tuple[ExactBoostClassifier, pd.DataFrame, np.ndarray]:
    """A default model of the whole table."""
    X, y = business.read(folder, name)
    return ExactBoostClassifier(random_state=0).fit(X, y), X, y


def drawn(X: pd.DataFrame, count: int) -> pd.DataFrame:
    return X.sample(count, replace=True, random_state=0)


def plain(X: pd.DataFrame) -> pd.DataFrame:
    """With numbers and text in place of categories."""
    is_text = {
        name: X[name].cat.categories.dtype.kind == "O" for name in X.select_dtypes("category")
    }
    return X.astype({name: object if text else float for name, text in is_text.items()})


def our_inputs(X: pd.DataFrame) -> Inputs:
    """Each column by its name, and the two packed inputs."""
    X = plain(X)
    for name in X.select_dtypes("datetime"):
        X[name] = (X[name] - pd.Timestamp(0)) // pd.Timedelta(seconds=1)
    numbers = X.select_dtypes(["number", "bool"]).astype(float)
    texts = X.drop(columns=numbers.columns).fillna("")
    inputs = {name: kind[[name]] for kind in (numbers, texts) for name in kind}
    inputs |= {"numbers": numbers, "texts": texts}
    return {name: np.ascontiguousarray(values) for name, values in inputs.items()}


def encoded(X: pd.DataFrame) -> np.ndarray:
    codes = {name: X[name].cat.codes for name in X.select_dtypes("category")}
    return np.ascontiguousarray(business.dates_as_numbers(X).assign(**codes), np.float32)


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


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ratio(ours: Callable[[], list], theirs: Callable[[], list]) -> float:
    return float(np.median([seconds(ours) / seconds(theirs) for _ in range(REPEATS)]))


def memory(field: str) -> int:
    """In kB, from Linux's record of this process."""
    lines = Path("/proc/self/status").read_text(encoding="utf-8").splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def memory_per_row(model: ModelProto, inputs: Inputs) -> float:
    """In kB. It runs in a process of its own, whose peak is first reset."""
    score = scorer(model, inputs, BATCH_ROWS, 1)
    Path("/proc/self/clear_refs").write_text("5", encoding="utf-8")
    before = memory("VmRSS")
    score()
    return (memory("VmHWM") - before) / BATCH_ROWS


def in_onnx(folder: Path, name: str) -> dict[str, float]:
    model, X, y = fitted(folder, name)
    rows = drawn(X, BATCH_ROWS)
    inputs = our_inputs(rows)
    named, packed = ((model.to_onnx(packed=it), inputs) for it in (False, True))
    rival = LGBMClassifier(verbose=-1).fit(encoded(X), y)
    kinds = [("x", FloatTensorType([None, X.shape[1]]))]
    theirs = convert_lightgbm(rival, initial_types=kinds, zipmap=False), {"x": encoded(rows)}

    def relative_time(ours: tuple[ModelProto, Inputs], *size: int) -> float:
        return ratio(scorer(*ours, *size), scorer(*theirs, *size))

    ((scores, *_),) = scorer(*named, BATCH_ROWS, 1)()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        kilobytes = pool.submit(memory_per_row, *named).result()
    return {
        f"{BATCH_ROWS:,} rows, ÷ LightGBM's time": relative_time(named, BATCH_ROWS, 1),
        "One row, packed, ÷ LightGBM's time": relative_time(packed, 1, SINGLE_CALLS),
        "One row, by name, ÷ LightGBM's time": relative_time(named, 1, SINGLE_CALLS),
        "Memory for each row of a batch, kB": kilobytes,
        "File, MB": named[0].ByteSize() / 1e6,
        "Rows that score differently, %": differing(scores, model, rows),
    }


def differing(scores: np.ndarray, model: ExactBoostClassifier, rows: pd.DataFrame) -> float:
    return 100 * float(np.mean(abs(scores - model.decision_function(rows)) > 1e-10))


def with_table(dialect: str, X: pd.DataFrame) -> Any:
    """A new connection at the default settings, with these rows, numbered, as `scored`."""
    X = X.reset_index(drop=True).reset_index(names="row_order")
    columns = ", ".join(f'"{name}" {SQL_TYPES[X[name].dtype.kind]}' for name in X)
    if dialect == "duckdb":
        database = duckdb.connect()
        database.register("given", X)
        return database.execute(f"CREATE TABLE scored ({columns}); INSERT INTO scored FROM given")
    database = psycopg.connect(os.environ["EXACTBOOST_TEST_POSTGRES"], autocommit=True)
    database.execute(f"CREATE TEMPORARY TABLE scored ({columns})")
    with database.cursor().copy("COPY scored FROM STDIN") as copy:
        for row in X.astype(object).where(X.notna(), None).itertuples(index=False):
            copy.write_row(row)
    return database


def in_sql(folder: Path, name: str) -> dict[str, float]:
    model, X, _ = fitted(folder, name)
    rows, results = drawn(X, SQL_ROWS), {}
    for label, dialect in (("DuckDB", "duckdb"), ("PostgreSQL", "postgresql")):
        query, times = model.to_sql(dialect, table="scored"), []
        for count in (1, SQL_ROWS):
            with with_table(dialect, plain(rows[:count])) as database:
                start = time.perf_counter()
                scores = [row[-1] for row in sorted(database.execute(query).fetchall())]
                times.append(time.perf_counter() - start)
        results[f"{label}, one row, seconds"] = times[0]
        results[f"{label}, each further row, ms"] = 1_000 * (times[1] - times[0]) / SQL_ROWS
        results[f"{label}, query, MB"] = len(query) / 1e6
        results[f"{label}, rows that score differently, %"] = differing(
            np.array(scores), model, rows
        )
    return results


def summary(measure: Callable[[Path, str], dict[str, float]], folder: Path) -> str:
    results = pd.DataFrame({name: measure(folder, name) for name in business.catalogue(folder)})
    rows = [
        [label, f"{it.median():.2f}", f"{it.max():.2f}", it.idxmax() if it.max() else ""]
        for label, it in results.iterrows()
    ]
    return report.markdown(["", "median", "worst", "worst table"], rows)


if __name__ == "__main__":
    parts = {
        "onnx": lambda folder: summary(in_onnx, folder),
        "sql": lambda folder: summary(in_sql, folder),
    }
    report.rewrite(DOC, parts, __doc__)
