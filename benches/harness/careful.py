"""LightGBM as a careful analyst uses it: the strongest rival on later rows.

The analyst adds weekdays, hours and the gaps between dates, tries three sizes of tree with early
stopping on the last fifth of the rows, and fits the best one again on all the rows.
"""

from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, early_stopping

SHARED = {
    "learning_rate": 0.04,
    "subsample": 0.7,
    "subsample_freq": 1,
    "min_child_samples": 40,
    "reg_lambda": 10,
    "cat_smooth": 30,
    "metric": "auc",
    "random_state": 0,
    "n_jobs": 1,
    "verbose": -1,
}
SIZES: list[dict[str, Any]] = [
    {"num_leaves": 4, "colsample_bytree": 0.5},
    {"num_leaves": 16, "colsample_bytree": 0.5, "extra_trees": True},
    {"num_leaves": 48, "colsample_bytree": 0.4},
]
MOST_TREES, FEWEST_TREES, PATIENCE = 1_500, 50, 80
# The last fit has a quarter more rows, and so bears more trees.
MORE_TREES = 1.15


def with_calendar(X: pd.DataFrame) -> pd.DataFrame:
    """Dates as seconds, with their parts and gaps, under names that LightGBM accepts."""
    X = X.copy()
    dates = X.select_dtypes("datetime")
    for name, date in dates.items():
        X[name] = (date - pd.Timestamp(0)).dt.total_seconds()
        X[f"weekday of {name}"] = date.dt.dayofweek
        X[f"hour of {name}"] = date.dt.hour
    for first, second in combinations(sorted(dates), 2):
        X[f"{first} less {second}"] = X[first] - X[second]
    return X.set_axis(range(X.shape[1]), axis=1)


class CarefulLightGBM:
    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        cut = len(y) * 4 // 5
        trials = [
            LGBMClassifier(n_estimators=MOST_TREES, **SHARED, **size).fit(
                X[:cut],
                y[:cut],
                eval_set=[(X[cut:], y[cut:])],
                callbacks=[early_stopping(PATIENCE, verbose=False)],
            )
            for size in SIZES
        ]
        best = max(trials, key=lambda trial: trial.best_score_["valid_0"]["auc"])
        trees = max(FEWEST_TREES, int(MORE_TREES * best.best_iteration_))
        self.model = best.set_params(n_estimators=trees).fit(X, y)
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.model.predict_proba(X)
