"""Time and memory beside LightGBM: python benches/speed.py DATA [PART ...]

Rewrites the tables of docs/performance.md. Every library gets the same threads and tables.
Needs Linux, for the peak memory.
"""

import multiprocessing
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from catboost import CatBoostClassifier
from harness import data, simulated
from harness.report import markdown, rewrite
from harness.simulated import MILLION
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.metrics import roc_auc_score

from exactboost import ExactBoostClassifier, metrics

DOC = Path(__file__).parents[1] / "docs" / "performance.md"
THREADS = len(os.sched_getaffinity(0))
METRICS = ("auc", "ks", "precision_at_k")
TABLES = ["german", "phoneme", "german-raw", "hmeq-raw", "taiwan", "gmsc", MILLION]
TABLES += [simulated.CATEGORIES, simulated.WIDE_DENSE, simulated.WIDE_SPARSE]
ours = partial(ExactBoostClassifier, n_jobs=THREADS, random_state=0)
lightgbm = partial(LGBMClassifier, n_jobs=THREADS, verbose=-1)


def seconds(work: Callable[[], object]) -> float:
    """The best of as many tries as fit in a fifth of a second."""
    # Let the previous library's idle threads stop spinning.
    time.sleep(0.2)
    times: list[float] = []
    while sum(times) < 0.2:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def race(works: list[Callable[[], object]], allowed: float = 5) -> tuple[float, np.ndarray]:
    """The first work's seconds, and the others' times as multiples of it.

    They take turns, because a machine's speed drifts. Each figure is a median over the laps.
    """
    laps, deadline = [], time.perf_counter() + allowed
    while time.perf_counter() < deadline:
        laps.append([seconds(work) for work in works])
    times = np.array(laps)
    return float(np.median(times[:, 0])), np.median(times[:, 1:] / times[:, :1], axis=0)


@cache
def split(folder: Path, name: str) -> tuple[Any, np.ndarray, Any, np.ndarray]:
    """The first fold's training and test rows. A table with text stays a frame, with categories."""
    if name in simulated.TABLES:
        return simulated.split(name)
    table, y = data.read(folder, name)
    (train, test), text = data.folds(y)[0], table.select_dtypes(exclude="number").columns
    X = table.astype(dict.fromkeys(text, "category")).iloc if len(text) else data.one_hot(table)
    return X[train], y[train], X[test], y[test]


@cache
def raced(folder: Path, name: str) -> tuple[list[Any], float, np.ndarray]:
    """LightGBM and ours for each metric, fitted; and the times."""
    X, y = split(folder, name)[:2]
    models = [lightgbm(), *map(ours, METRICS)]
    return models, *race([partial(model.fit, X, y) for model in models])


def fits(folder: Path) -> str:
    rows = []
    for name in TABLES:
        (*_, X_test, y_test), (models, peer, times) = split(folder, name), raced(folder, name)
        aucs = [metrics.auc(y_test, model.predict_proba(X_test)[:, 1]) for model in models]
        ratios = [f"{peer:.3f} s", *(f"{taken:.2f}×" for taken in times)]
        rows.append([name, *(f"{r} ({auc:.3f})" for r, auc in zip(ratios, aucs, strict=True))])
    X, y = split(folder, MILLION)[:2]
    least = ours(n_estimators=1, n_rounds=1)
    share = 1 / race([partial(least.fit, X, y), partial(ours().fit, X, y)])[1][0]
    return (
        markdown(["fit", "LightGBM", "AUC", "KS", "P@k"], rows)
        + "\n\nA fit of one round, which only reads and bins the million rows, takes "
        f"{share:.0%} of the default fit's time."
    )


def effort(folder: Path) -> str:
    rows = []
    for name in ("german", "phoneme", "taiwan", "gmsc"):
        X, y = split(folder, name)[:2]
        slow = CatBoostClassifier(thread_count=THREADS, verbose=0, allow_writing_files=False)
        peer, (ratio,) = race([partial(it.fit, X, y) for it in (slow, ours(effort=8))], 2)
        rows.append([name, f"{peer:.2f} s", f"{ratio:.2f}×"])
    return markdown(["fit", "CatBoost", "`effort=8`"], rows)


def large(_: Path) -> str:
    """One fit of each, on one thread."""
    X, y = simulated.many_rules(np.random.default_rng(0))
    X_test, y_test = X[1_000_000:], y[1_000_000:]
    models = {
        "**ExactBoost**": ours(n_jobs=1),
        "`effort=8`": ours(n_jobs=1, effort=8),
        "LightGBM": lightgbm(n_jobs=1),
        "LightGBM, 600 trees of 63 leaves": lightgbm(n_jobs=1, n_estimators=600, num_leaves=63),
    }
    rows = [[name] for name in models]
    for n_rows in (100_000, 1_000_000):
        for row, model in zip(rows, models.values(), strict=True):
            start = time.process_time()
            model.fit(X[:n_rows], y[:n_rows])
            taken = time.process_time() - start
            row += [f"{metrics.auc(y_test, model.predict_proba(X_test)[:, 1]):.4f}", f"{taken:.1f}"]
    return markdown(["", "AUC, 100,000 rows", "seconds", "AUC, a million rows", "seconds"], rows)


def predictions(folder: Path) -> str:
    rows = []
    for name in TABLES:
        batch, models = split(folder, name)[2], raced(folder, name)[0][:2]
        peer, (ratio,) = race([partial(model.predict_proba, batch) for model in models], 2)
        rows.append([name, f"{batch.shape[0]:,}", f"{peer * 1e3:.2f} ms", f"{ratio:.2f}×"])
    return markdown(["predict", "rows", "LightGBM", "ExactBoost"], rows)


def one_row(folder: Path) -> str:
    (peer, model, *_), frame = raced(folder, "german-raw")[0], split(folder, "german-raw")[2][:1]
    records = frame.to_dict("records")
    works = [(peer, frame), (model, frame), (model, records[0]), (model, records)]
    row = [f"{seconds(partial(it.predict_proba, X)) * 1e6:,.0f} µs" for it, X in works]
    return markdown(["LightGBM, frame", "frame", "dict", "list of one dict"], [row])


def metric_times(_: Path) -> str:
    random = np.random.default_rng(0)
    y = random.integers(2, size=10_000_000)
    scores = random.normal(y)
    measures = [roc_auc_score, *(getattr(metrics, metric) for metric in METRICS)]
    peer, ratios = race([partial(measure, y, scores) for measure in measures])
    row = [f"{peer:.2f} s", *(f"{ratio:.3f}×" for ratio in ratios)]
    return markdown(["`roc_auc_score`", *(f"`{metric}`" for metric in METRICS)], [row])


def two_fits_at_once(X: np.ndarray, y: np.ndarray) -> None:
    """They share nothing, so their speed-up is what the machine allows."""
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: ours(n_jobs=1).fit(X, y), range(2)))


def threads(folder: Path) -> str:
    rows = []
    for name in ("german", "gmsc", MILLION):
        X, y = split(folder, name)[:2]
        works = [partial(ours(n_jobs=jobs).fit, X, y) for jobs in (1, 2)]
        one, (two, pair) = race([*works, partial(two_fits_at_once, X, y)], 8)
        rows.append([name, f"{one:.3f} s", f"{1 / two:.2f}×", f"{2 / pair:.2f}×"])
    return markdown(["fit", "one thread", "speed-up on two", "speed-up of two separate fits"], rows)


def resident_megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+) kB", status)[0]) * 1024 / 1e6


def growth_input(folder: Path, kind: str, n_rows: int, width: int) -> tuple[Any, np.ndarray]:
    random = np.random.default_rng(0)
    if kind == "madelon":
        table, y = data.read(folder, kind)
        X = data.one_hot(table)
        return np.hstack([X, *(random.permutation(X) for _ in range(width // 500 - 1))]), y
    if kind == "sparse":
        X = sparse.random_array((n_rows, width), density=0.001, format="csc", random_state=random)
        return X, X @ random.normal(size=width) > 0
    X = random.standard_normal((n_rows, width), dtype=np.float32)
    return X, X[:, 0] * X[:, 1] + X[:, 2] + random.normal(size=n_rows) > 2


def growth_row(folder: Path, kind: str, n_rows: int, width: int, params: dict) -> list[str]:
    """Runs in a process of its own, so that the peak is this fit's."""
    X, y = split(folder, kind)[:2] if kind == MILLION else growth_input(folder, kind, n_rows, width)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = resident_megabytes("VmRSS"), time.perf_counter()
    ours(**params).fit(X, y)
    taken, peak = time.perf_counter() - start, resident_megabytes("VmHWM") - before
    label = f"{n_rows:,} × {width:,}" + ("" if kind == MILLION else f", {kind}")
    if "n_jobs" in params:
        label += f", {params['n_jobs']} threads"
    return [label, f"{taken:.2f} s", f"{peak:.0f} MB"]


def growth(folder: Path) -> str:
    uncapped = {"max_samples": 0.8, "subsample": 0.3, "n_estimators": 2, "n_rounds": 50}
    cases = [
        *((MILLION, 1_000_000, 50, params) for params in ({}, {"n_jobs": 8}, {"n_jobs": 32})),
        *(("float32", n_rows, 20, {}) for n_rows in (1_000_000, 10_000_000)),
        *(("caps off", n_rows, 20, uncapped) for n_rows in (1_000_000, 10_000_000)),
        *(("madelon", 2_000, width, {}) for width in (500, 5_000)),
        ("sparse", 100_000, 10_000, {}),
    ]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = pool.starmap(partial(growth_row, folder), cases, chunksize=1)
    return markdown(["input", "fit", "peak beyond the input"], rows)


if __name__ == "__main__":
    rewrite(
        DOC,
        {
            "fit": fits,
            "large": large,
            "effort": effort,
            "predict": predictions,
            "row": one_row,
            "metrics": metric_times,
            "threads": threads,
            "growth": growth,
        },
        __doc__,
    )
