"""The out-of-fold scores that a parameter search leaves behind: near copies, and some broken."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterSampler, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import resample

from . import data, rivals, tuned

MOST_ROWS = 3_000


def _models() -> list[Any]:
    space = tuned.SPACE | {"n_estimators": [30, 60], "learning_rate": [0.05, 0.1, 0.2]}
    drawn = list(ParameterSampler(space, 26, random_state=0))
    drawn += [drawn[0] | {"random_state": seed} for seed in range(1, 9)]
    drawn += [drawn[1] | {"learning_rate": rate} for rate in (3.0, 10.0)]
    return [
        *(tuned.lightgbm(max_bin=31, **params) for params in drawn),
        *(rivals.scaled(LogisticRegression(C=C)) for C in np.logspace(-4, 2, 12)),
        *(rivals.scaled(KNeighborsClassifier(k)) for k in (1, 3, 7, 15, 25, 40)),
        *(
            rivals.scaled(ExtraTreesClassifier(20, min_samples_leaf=leaf, random_state=leaf))
            for leaf in (1, 2, 5, 10)
        ),
    ]


@rivals.cached
def scores_of(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """64 columns. Two models diverged, two are noise, two are constant and two are reversed."""
    table, y = data.read(folder, name)
    if len(y) > MOST_ROWS:
        table, y = resample(
            table, y, replace=False, n_samples=MOST_ROWS, stratify=y, random_state=0
        )
    X, folds = data.one_hot(table), data.folds(y)
    scores = np.column_stack(
        [cross_val_predict(it, X, y, cv=folds, method="predict_proba")[:, 1] for it in _models()]
    )
    noise = np.random.default_rng(0).random((len(y), 2))
    return np.c_[scores, noise, np.full((len(y), 2), y.mean()), 1 - scores[:, [2, 40]]], y
