"""The business tables, their splits, and what is measured on them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

from exactboost import metrics

# A longer table has little noise, and is tested on its first fold alone.
ROWS_FOR_ALL_FOLDS = 15_000
TOP = 0.02
# The cuts for later rows: the share of the rows where training ends, and where testing ends.
CUTS = [(2 / 3, 1), (1 / 2, 3 / 4), (5 / 6, 1)]


@dataclass(frozen=True)
class Split:
    """Rows to train on, and test rows that have no copy among them."""

    table: str
    kind: str
    fold: int
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray


def catalogue(folder: Path) -> dict[str, dict[str, Any]]:
    return json.loads((folder / "tables.json").read_text(encoding="utf-8"))


def read(folder: Path, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """With text and codes as categories, and dates as dates."""
    about = catalogue(folder)[name]
    X = pd.read_csv(
        folder / f"{name}.csv.gz", keep_default_na=False, na_values=[""], parse_dates=about["dates"]
    )
    y = X.pop("target").to_numpy()
    text = X.select_dtypes(exclude=["number", "bool", "datetime"]).columns
    return X.astype(dict.fromkeys([*text, *about["numeric_categories"]], "category")), y


def dates_as_numbers(X: pd.DataFrame) -> pd.DataFrame:
    dates = X.select_dtypes("datetime")
    return X.assign(**{name: (X[name] - pd.Timestamp(0)) / pd.Timedelta(days=1) for name in dates})


def splits(folder: Path, name: str) -> Iterator[Split]:
    """The random splits and, for a table in time order, the splits into earlier and later rows."""
    X, y = read(folder, name)
    row = pd.util.hash_pandas_object(X, index=False).to_numpy()

    def split(kind: str, fold: int, train: np.ndarray, test: np.ndarray) -> Split:
        test = test[~np.isin(row[test], row[train])]
        part = [X.iloc[rows].reset_index(drop=True) for rows in (train, test)]
        return Split(name, kind, fold, part[0], y[train], part[1], y[test])

    folds = list(StratifiedKFold(3, shuffle=True, random_state=0).split(y, y))
    for fold, (train, test) in enumerate(folds if len(y) < ROWS_FOR_ALL_FOLDS else folds[:1]):
        yield split("random", fold, np.random.default_rng(fold).permutation(train), test)
    if catalogue(folder)[name]["in_time_order"]:
        for fold, shares in enumerate(CUTS):
            cut, end = (int(share * len(y) + 1e-6) for share in shares)
            yield split("later", fold, np.arange(cut), np.arange(cut, end))


def time_of(folder: Path, split: Split) -> Any:
    """What to pass as `time`: the table's column of times, or else the order of its rows."""
    return catalogue(folder)[split.table].get("time", np.arange(len(split.y)))


def measures(y: np.ndarray, probability: np.ndarray) -> dict[str, float]:
    return {
        "auc": metrics.auc(y, probability),
        "ks": metrics.ks(y, probability),
        "precision_at_k": metrics.precision_at_k(y, probability),
        "precision_at_top": metrics.precision_at_k(y, probability, k=TOP),
        "log_loss": log_loss(y, probability),
    }
