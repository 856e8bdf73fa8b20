"""The scorecard against optbinning's: test KS on random splits and on later rows, and time.

Usage: python benches/scorecard.py DATA_FOLDER [credit customers later time]

The folder holds `tables/` and `datasets/`. optbinning's results are kept in `results/`: delete that
file to run it again.
"""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import business, data, optbinning_card, report
from sklearn.model_selection import RepeatedStratifiedKFold

from exactboost import Scorecard, metrics

DOC = Path(__file__).parents[1] / "docs" / "benchmarks-jobs.md"
STORED = Path(__file__).parent / "results" / "optbinning.json"
CREDIT = ["heloc", "polish", "german-raw", "australian", "hmeq-raw", "taiwan", "gmsc"]
CUSTOMERS = ["telco", "bank-churn", "hr", "vehicle-fraud", "marketing", "bank-marketing", "adult"]
LATER = ["vehicle-fraud", "hotel", "electricity", "talkingdata", "bank-marketing", "rain"]
LIMIT = 4
# The folds of a shorter table are noisy, so they are drawn four times.
SHORT = 2_500

Split = tuple[pd.DataFrame, np.ndarray, pd.DataFrame, np.ndarray]


def random_splits(folder: Path, name: str, seed: int = 0) -> Iterator[Split]:
    if name in business.catalogue(folder / "tables"):
        X, y = business.read(folder / "tables", name)
    else:
        X, y = data.read(folder / "datasets", name)
    folds = RepeatedStratifiedKFold(n_repeats=4 if len(y) < SHORT else 1, random_state=seed)
    for train, test in folds.split(y, y):
        train = np.random.default_rng(seed).permutation(train)
        yield X.iloc[train], y[train], X.iloc[test], y[test]


def later_split(folder: Path, name: str) -> Iterator[Split]:
    *_, last = business.splits(folder / "tables", name)
    yield last.X, last.y, last.X_test, last.y_test


def our_ks(split: Split, limit: int | None, timed: bool = False) -> float:
    X, y, X_test, y_test = split
    limits = {"max_bins": limit, "max_n_features": limit} if limit else {}
    card = Scorecard(n_jobs=1, **limits).fit(X, y, time=np.arange(len(y)) if timed else None)
    return metrics.ks(y_test, card.decision_function(X_test))


def rival_ks(key: str, splits: list[Split], limit: int | None) -> list[float]:
    stored = json.loads(STORED.read_text()) if STORED.exists() else {}
    if key not in stored:
        stored[key] = []
        for X, y, X_test, y_test in splits:
            card = optbinning_card.fitted(optbinning_card.readable(X), y, limit)
            risk = card.predict_proba(optbinning_card.readable(X_test))[:, 1]
            stored[key].append(round(metrics.ks(y_test, risk), 5))
        lines = (f" {json.dumps(name)}: {json.dumps(ks)}" for name, ks in stored.items())
        STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return stored[key]


def table(header: list[str], rows: dict[str, list[float]]) -> str:
    rows["mean"] = list(np.mean(list(rows.values()), axis=0))
    return report.markdown(["test KS", *header], ([name, *row] for name, row in rows.items()))


def on_random_splits(names: list[str], folder: Path) -> str:
    rows = {}
    for name in names:
        splits, rows[name] = list(random_splits(folder, name)), []
        for limit in (None, LIMIT):
            rows[name].append(np.mean([our_ks(split, limit) for split in splits]))
            rows[name].append(np.mean(rival_ks(f"{name}, limit {limit}", splits, limit)))
    small = f"{LIMIT} × {LIMIT}"
    return table(["Scorecard", "optbinning", f"Scorecard, {small}", f"optbinning, {small}"], rows)


def on_later_rows(folder: Path) -> str:
    rows = {}
    for name in LATER:
        (split,) = later_split(folder, name)
        ours = [our_ks(split, None, timed) for timed in (False, True)]
        rows[name] = [*ours, *rival_ks(f"{name}, later", [split], None)]
    return table(["Scorecard", "Scorecard with `time`", "optbinning"], rows)


def seconds(_: Path) -> str:
    """The CPU time of our fit and of optbinning's, on 100,000 rows of 50 columns."""
    random, rows = np.random.default_rng(0), []
    X = pd.DataFrame(random.normal(size=(100_000, 50))).add_prefix("x")
    for informative in (10, 50):
        risk = np.tanh(X.to_numpy()[:, :informative]).sum(axis=1) * 2 / np.sqrt(informative)
        y = (risk + random.logistic(size=len(X)) > 2).astype(int)
        rows.append([f"{informative} of the columns matter"])
        for fit in (Scorecard(n_jobs=1).fit, optbinning_card.fitted):
            fit(X[:500], y[:500])  # Loads the libraries.
            start = time.process_time()
            fit(X, y)
            rows[-1].append(f"{time.process_time() - start:.1f}")
    return report.markdown(["CPU seconds", "Scorecard", "optbinning"], rows)


PARTS: dict[str, Callable[[Path], str]] = {
    "credit": partial(on_random_splits, CREDIT),
    "customers": partial(on_random_splits, CUSTOMERS),
    "later": on_later_rows,
    "time": seconds,
}

if __name__ == "__main__":
    report.rewrite(DOC, PARTS, __doc__)
