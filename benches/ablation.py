"""What removing each mechanism of the trainer costs: python benches/ablation.py TABLES

It builds the crate with its `ablation` feature, under which EXACTBOOST_WITHOUT names a mechanism to
switch off, and rewrites the tables of docs/method.md. Every variant fits the same splits with the
same seeds, on one thread, in turn.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from harness.report import markdown, write_block
from harness.simulated import many_rules

ROOT = Path(__file__).parents[1]
#: The name that `defaults::is_on` knows, and the simulated table that the mechanism is there for.
MECHANISMS = {
    "Deep trees": ("deep trees", "haystack"),
    "The additive model": ("additive", "weak"),
    "Rare values": ("rare values", "flags"),
    "Rates of levels": ("rates", None),
    "The correction for chance in splits on levels": ("chance gain", "levels"),
    "Validation by time": ("time", None),
    "The effect of dates after training": ("future", "shocks"),
    "Drawing rows by gradient": ("sampling", "large"),
    "Larger samples for later trees": ("growth", "large"),
    "A stronger penalty on noisy tables": ("noise ridge", "large"),
    "Redrawing the features of earlier splits": ("reused features", "haystack"),
    "The interval search": ("interval search", "sharp"),
    "Exact acceptance": ("acceptance", None),
}
EXACT_STEPS = {
    "The interval search": "interval search",
    "Exact acceptance": "acceptance",
    "Both": "interval search,acceptance",
}
SIMULATED = ("haystack", "sharp", "weak", "flags", "levels", "shocks", "large")
#: A longer table would take most of the time.
MOST_ROWS = 20_000


def simulated(name: str, seed: int, is_training: bool) -> tuple[Any, np.ndarray]:
    random = np.random.default_rng(seed)
    if name == "large":
        X, y = many_rules(np.random.default_rng(0))
        return (X[:500_000], y[:500_000]) if is_training else (X[-100_000:], y[-100_000:])
    if name == "levels":
        X = pd.DataFrame(random.normal(size=(6_000, 4)))
        risk = 0.7 * (X[0] * X[1] + X[2] * X[3]).to_numpy() - 2
        X = X.assign(**{f"noise {it}": random.integers(8, size=len(X)) for it in range(8)})
        X = X.rename(columns=str).astype(dict.fromkeys(X.columns[4:], "category"))
    elif name == "shocks":
        # The months' levels come and go, and the last one of training is high.
        month = np.arange(12_000) // 1_000 if is_training else np.full(12_000, 12)
        X = pd.DataFrame(
            {
                "x": random.normal(size=12_000),
                "month": np.datetime64("2023") + 30 * month.astype("m8[D]"),
            }
        )
        risk = X.x.to_numpy() + np.r_[np.sin(2.2 * np.arange(11)), 1.5, 0][month]
    elif name == "flags":
        X = (random.random((1_500, 400)) < 0.003).astype(float)
        risk = 1.5 * X.sum(axis=1) - 5.8
    elif name == "weak":
        X = random.normal(size=(10_000, 200))
        risk = X @ np.random.default_rng(0).normal(scale=0.15, size=200)
    elif name == "sharp":
        X = random.normal(size=(20_000, 20))
        risk = 40 * (X[:, :10] > 1.37).sum(axis=1) - 20
    else:
        X = random.normal(size=(2_000, 150))
        risk = 3 * (X[:, 0] + 0.5) * (X[:, 1] + 0.5) + 3 * (X[:, 2] - 0.5) * (X[:, 3] + 0.5)
    return X, (risk + random.logistic(size=len(risk)) > 0).astype(int)


def cases(folder: Path, name: str) -> Iterator[tuple[Any, ...]]:
    """Each has its kind and its time, the training rows and labels, and the test ones."""
    from harness import business

    if name in SIMULATED:
        for seed in range(1 if name == "large" else 3):
            yield name, None, *simulated(name, 1 + seed, True), *simulated(name, 11 + seed, False)
        return
    for it in business.splits(folder, name):
        if (it.fold == 0 or it.kind == "later") and len(it.y) <= MOST_ROWS:
            time = business.time_of(folder, it) if it.kind == "later" else None
            yield it.kind, time, it.X, it.y, it.X_test, it.y_test


def measure(folder: Path, name: str) -> list[dict[str, Any]]:
    """What each removal adds to the AUC, and to the logarithms of the log loss and of the time."""
    from exactboost import ExactBoostClassifier

    warnings.simplefilter("ignore", UserWarning)
    acting = [it for it, table in MECHANISMS.values() if name not in SIMULATED or table == name]
    rows = []
    for seed, (kind, time, X, y, X_test, y_test) in enumerate(cases(folder, name)):
        found = {}
        for without in ["", *acting]:
            os.environ["EXACTBOOST_WITHOUT"] = without
            model = ExactBoostClassifier(derived_features=False, random_state=seed, n_jobs=1)
            start = process_time()
            model.fit(X, y, time=time)
            seconds = process_time() - start
            loss = np.logaddexp(0, np.where(y_test, -1, 1) * model.decision_function(X_test)).mean()
            found[without] = np.array([model.score(X_test, y_test), *np.log([loss, seconds])])
        for without in acting:
            change = dict(zip(("auc", "loss", "time"), found[without] - found[""], strict=True))
            rows.append({"without": without, "kind": kind, "table": name} | change)
    return rows


def measure_few_rules(folder: Path, name: str) -> list[dict[str, Any]]:
    """What each removal adds to the precision in the top 5%, on the first split."""
    from harness import business

    from exactboost import ExactBoostClassifier

    warnings.simplefilter("ignore", UserWarning)
    split, rows = next(business.splits(folder, name)), []
    for rules in (3, 8):
        model = ExactBoostClassifier(
            "precision_at_k", k=0.05, max_rules=rules, random_state=0, n_jobs=1
        )
        found = {}
        for label, without in {"": "", **EXACT_STEPS}.items():
            os.environ["EXACTBOOST_WITHOUT"] = without
            model.fit(split.X[:MOST_ROWS], split.y[:MOST_ROWS])
            found[label] = model.score(split.X_test, split.y_test)
        rows += [
            {"rules": rules, "removed": it, "change": found[it] - found[""]} for it in EXACT_STEPS
        ]
    return rows


def few_rules_table(found: pd.DataFrame) -> str:
    changes = found.groupby(["removed", "rules"], sort=False).change
    cells = changes.apply(lambda it: f"{it.mean():+.3f} ± {it.sem():.3f}").unstack(sort=False)
    return markdown(["removed", *(f"{it} rules" for it in cells)], cells.reset_index().to_numpy())


def row_of(label: str, found: pd.DataFrame) -> list[str]:
    without, table = MECHANISMS[label]
    found = found[found.without == without].groupby(["kind", "table"]).mean(numeric_only=True)
    row = [label]
    for auc in (found.auc["random"], found.auc["later"]):
        row.append(f"{1e4 * auc.mean():+.0f} ± {1e4 * auc.sem():.0f}")
    loss, seconds = np.exp(found.loc["random", ["loss", "time"]].mean())
    own = found.loc[table].iloc[0] if table else None
    purpose = (
        "" if own is None else f"{table}: {1e4 * own.auc:+.0f}, log loss × {np.exp(own.loss):.2f}"
    )
    return [*row, f"{loss:.3f}", f"{seconds:.2f}", purpose]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    names = [path.name.removesuffix(".csv.gz") for path in sorted(folder.glob("*.csv.gz"))]
    with tempfile.TemporaryDirectory() as site:
        feature = "--config-settings=build-args=--features=python,ablation"
        options = ["--quiet", "--no-deps", "--target", site, feature, str(ROOT)]
        subprocess.run([sys.executable, "-m", "pip", "install", *options], check=True)
        sys.path.insert(0, site)
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            jobs = [pool.submit(measure, folder, name) for name in [*names, *SIMULATED]]
            small_jobs = [pool.submit(measure_few_rules, folder, name) for name in names]
            found, small = (
                pd.DataFrame([row for job in each for row in job.result()])
                for each in (jobs, small_jobs)
            )
    header = ["removed", "random rows", "later rows", "log loss ×", "time ×", "simulated"]
    print(table := markdown(header, (row_of(label, found) for label in MECHANISMS)))
    write_block(ROOT / "docs" / "method.md", "ablation", table)
    print(table := few_rules_table(small))
    write_block(ROOT / "docs" / "method.md", "few rules", table)


if __name__ == "__main__":
    main()
