"""LightGBM with parameters from a random search: the strongest rival on business tables."""

from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from scipy.stats import loguniform, uniform
from sklearn.model_selection import RandomizedSearchCV, StratifiedKFold

from .rivals import cached

NAME = "LightGBM, tuned"
SPACE = {
    "n_estimators": [50, 100, 200, 300],
    "learning_rate": loguniform(0.015, 0.15),
    "num_leaves": [4, 8, 12, 20, 31],
    "colsample_bytree": uniform(0.2, 0.8),
    "subsample": uniform(0.5, 0.5),
    "min_child_samples": [3, 10, 20, 50],
    "reg_lambda": loguniform(0.01, 30),
    "extra_trees": [False, True],
}
SEARCHED_ROWS = 40_000


def lightgbm(**params: Any) -> LGBMClassifier:
    return LGBMClassifier(verbose=-1, subsample_freq=1, **params)


@cached
def best_params(X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """The best of 20 draws by three-fold AUC."""
    rows = np.random.default_rng(0).permutation(len(y))[:SEARCHED_ROWS]
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    search = RandomizedSearchCV(
        lightgbm(), SPACE, n_iter=20, scoring="roc_auc", cv=folds, refit=False, random_state=0
    )
    return search.fit(X.take(rows, axis=0), y[rows]).best_params_


@cached
def fold_scores(folds: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> list[np.ndarray]:
    """For each (training table, labels, test table), the test scores.

    The first fold's search serves them all. It has seen the others' test rows, which can only
    favour this rival.
    """
    params = best_params(*folds[0][:2])
    return [lightgbm(**params).fit(X, y).predict_proba(test)[:, 1] for X, y, test in folds]
