"""The Dask fit: its quality beside the local fit, and a fit of more data than the workers can hold.

python benches/dask_fit.py DATA_FOLDER [--write]
"""

import argparse
import tempfile
import time
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster
from distributed.diagnostics import MemorySampler
from harness import data, report

from exactboost import ExactBoostClassifier, metrics
from exactboost.dask import DaskExactBoostClassifier

DOC = Path(__file__).parents[1] / "docs" / "benchmarks-jobs.md"
WORKERS = 2
COLUMNS = [f"x{at}" for at in range(32)]
ROWS_PER_FILE = 200_000


def sorted_by_class(folder: Path, name: str, n_folds: int) -> str:
    X, y = data.read(folder, name)
    results: dict[str, list[tuple[float, float, float]]] = {"local": [], "Dask": []}
    for train, test in data.folds(y)[:n_folds]:
        train = train[np.argsort(y[train], kind="stable")]
        table = X.iloc[train].assign(target=y[train]).reset_index(drop=True)
        frame = dd.from_pandas(table, npartitions=16)
        fits = {"local": (ExactBoostClassifier, table), "Dask": (DaskExactBoostClassifier, frame)}
        for kind, (estimator, rows) in fits.items():
            model = estimator(random_state=0).fit(rows[list(X)], rows["target"])
            chances = model.predict_proba(X.iloc[test])[:, 1]
            brier = np.mean((chances - y[test]) ** 2)
            results[kind].append(
                (metrics.auc(y[test], chances), metrics.ks(y[test], chances), brier)
            )
    means = ([kind, *(f"{m:.4f}" for m in np.mean(each, 0))] for kind, each in results.items())
    return report.markdown([f"{name}, mean of {n_folds} test folds", "AUC", "KS", "Brier"], means)


def synthetic(seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A file's rows, about 3% of them positive, and their true log-odds."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((len(COLUMNS), ROWS_PER_FILE), dtype=np.float32)
    log_odds = x[0] - x[1] / 2 + np.abs(x[2]) + x[3] * (x[4] > 0) - 5.3
    target = log_odds + random.logistic(size=ROWS_PER_FILE) > 0
    return pd.DataFrame(x.T, columns=COLUMNS).assign(target=target), log_odds


def write_file(folder: Path, seed: int) -> int:
    path = folder / f"part-{seed:05}.parquet"
    synthetic(seed)[0].to_parquet(path, compression=None, use_dictionary=False)
    return path.stat().st_size


def beyond_memory(client: Client, limit: int, ratio: float) -> str:
    n_files = int(np.ceil(ratio * limit / (4 * len(COLUMNS) * ROWS_PER_FILE)))
    with tempfile.TemporaryDirectory() as name:
        writes = [dask.delayed(write_file)(Path(name), seed) for seed in range(1, n_files + 1)]
        size = sum(dask.compute(*writes))
        frame = dd.read_parquet(name)
        workers, memory = set(client.nthreads()), MemorySampler()
        before, started = psutil.Process().memory_info().rss, time.perf_counter()
        with memory.sample("fit", interval=0.1):
            model = DaskExactBoostClassifier(random_state=0).fit(frame[COLUMNS], frame["target"])
        seconds = time.perf_counter() - started
        growth = psutil.Process().memory_info().rss - before
    test, log_odds = synthetic(0)
    rows = {
        "rows × columns": f"{n_files * ROWS_PER_FILE:,} × {len(COLUMNS)}",
        "Parquet files": f"{size / 1e9:.2f} GB",
        f"memory limit of the {WORKERS} workers together": f"{limit / 1e9:.2f} GB",
        "their peak memory, sampled": f"{memory.to_pandas()['fit'].max() / 1e9:.2f} GB",
        "workers restarted": len(workers - set(client.nthreads())),
        "growth of the client and scheduler's process": f"{growth / 1e9:.2f} GB",
        "fit": f"{seconds:.0f} s",
        "test AUC": model.score(test[COLUMNS], test["target"]),
        "test AUC of the true log-odds": metrics.auc(test["target"], log_odds),
    }
    return report.markdown(["synthetic rows from Parquet", ""], rows.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.csv.gz, with a column `target`")
    parser.add_argument("--set", default="gmsc")
    parser.add_argument("--folds", type=int, default=5, choices=range(1, 6))
    parser.add_argument("--worker-gb", type=float, default=0.8, help="each worker's memory limit")
    parser.add_argument("--ratio", type=float, default=3.1, help="Parquet size over total memory")
    parser.add_argument("--write", action="store_true", help=f"update docs/{DOC.name}")
    args = parser.parse_args()

    limit = int(args.worker_gb * 1e9)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=WORKERS, threads_per_worker=1, memory_limit=limit, **loopback)
    with cluster, Client(cluster) as client:
        quality = sorted_by_class(args.folder, args.set, args.folds)
        print(quality, end="\n\n", flush=True)
        scale = beyond_memory(client, WORKERS * limit, args.ratio)
        print(scale)
    if args.write:
        report.write_block(DOC, "dask", f"{quality}\n\n{scale}")


if __name__ == "__main__":
    main()
