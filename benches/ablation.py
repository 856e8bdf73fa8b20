"""What removing each mechanism of the trainer costs: python benches/ablation.py TABLES

It builds the crate with its `ablation` feature, under which EXACTBOOST_WITHOUT names a mechanism to
switch off, and rewrites the table of docs/method.md. Every variant fits the same splits with the
same seeds, on one thread, in turn.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness.report import markdown, write_block

ROOT = Path(__file__).parents[1]
#: The name that `defaults::is_on` knows, and the simulated table that the mechanism is there for.
MECHANISMS = {
    "Greedy runs": ("greedy", "haystack"),
    "Drawing rows by slope": ("sampling", None),
    "Drawing again the features that were cut": ("redrawing", "haystack"),
    "The interval search": ("interval search", "sharp"),
    "Exact acceptance": ("acceptance", None),
    "Folds of consecutive rows": ("order", None),
    "A stretch for each timid tree": ("stretches", None),
    "Smooth effects": ("effects", "weak"),
    "Rarity": ("rarity", "flags"),
}
SIMULATED = ("haystack", "sharp", "weak", "flags")


def simulated(name: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(seed)
    if name == "flags":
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
    """Each has its kind, the training rows and labels, and the test ones."""
    from harness import business

    if name in SIMULATED:
        for seed in range(3):
            yield name, *simulated(name, 1 + seed), *simulated(name, 11 + seed)
        return
    for it in business.splits(folder, name):
        if it.fold == 0:
            yield from [(it.kind, it.X, it.y, it.X_test, it.y_test)] * (1 + (it.kind == "later"))


def measure(folder: Path, name: str) -> list[dict[str, Any]]:
    """What each removal adds to the AUC, and to the logarithms of the log loss and of the time."""
    from exactboost import ExactBoostClassifier

    warnings.simplefilter("ignore", UserWarning)
    acting = [it for it, table in MECHANISMS.values() if name not in SIMULATED or table == name]
    rows = []
    for seed, (kind, X, y, X_test, y_test) in enumerate(cases(folder, name)):
        found = {}
        for without in ["", *acting]:
            os.environ["EXACTBOOST_WITHOUT"] = without
            model = ExactBoostClassifier(derived_features=False, random_state=seed, n_jobs=1)
            start = time.process_time()
            model.fit(X, y)
            seconds = time.process_time() - start
            loss = np.logaddexp(0, np.where(y_test, -1, 1) * model.decision_function(X_test)).mean()
            found[without] = np.array([model.score(X_test, y_test), *np.log([loss, seconds])])
        for without in acting:
            change = dict(zip(("auc", "loss", "time"), found[without] - found[""], strict=True))
            rows.append({"without": without, "kind": kind, "table": name} | change)
    return rows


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
            found = pd.DataFrame([row for job in jobs for row in job.result()])
    header = ["removed", "random rows", "later rows", "log loss ×", "time ×", "simulated"]
    print(table := markdown(header, (row_of(label, found) for label in MECHANISMS)))
    write_block(ROOT / "docs" / "method.md", "ablation", table)


if __name__ == "__main__":
    main()
