"""Other ways to combine models' predictions. Results are cached on disk."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils import resample

from exactboost import metrics

from . import data, rivals

# The six base models are fitted thirty times on each set, so large sets are sampled.
LARGE_ROWS = 10_000
GREEDY_PICKS = 25

Measure = Callable[[np.ndarray, np.ndarray], float]
# (out-of-fold predictions, their labels, test predictions, metric) to test scores
Combiner = Callable[[np.ndarray, np.ndarray, np.ndarray, Measure], np.ndarray]


def best_single(train: np.ndarray, y: np.ndarray, test: np.ndarray, measure: Measure) -> np.ndarray:
    return test[:, np.argmax([measure(y, column) for column in train.T])]


def greedy(train: np.ndarray, y: np.ndarray, test: np.ndarray, measure: Measure) -> np.ndarray:
    """Selection with replacement (Caruana, Niculescu-Mizil, Crew, Ksikes, 2004)."""
    picks, merits, total = [], [], np.zeros(len(y))
    for _ in range(GREEDY_PICKS):
        tried = [measure(y, total + column) for column in train.T]
        picks.append(np.argmax(tried))
        merits.append(max(tried))
        total += train[:, picks[-1]]
    return test[:, picks[: np.argmax(merits) + 1]].mean(axis=1)


def logistic(train: np.ndarray, y: np.ndarray, test: np.ndarray, _: Measure) -> np.ndarray:
    """On the probabilities as they are, as StackingClassifier does by default."""
    return LogisticRegression().fit(train, y).decision_function(test)


RIVALS: dict[str, Combiner] = {
    "best single model": best_single,
    "mean": lambda train, y, test, _: test.mean(axis=1),
    "greedy selection, on the metric": greedy,
    "greedy selection, on AUC": lambda train, y, test, _: greedy(train, y, test, metrics.auc),
    "logistic regression": logistic,
}


@rivals.cached
def stacks_of(folder: Path, name: str) -> tuple[list, np.ndarray]:
    table, y = data.read(folder, name)
    if name in data.LARGE:
        table, y = resample(
            table, y, replace=False, n_samples=LARGE_ROWS, stratify=y, random_state=0
        )
    return rivals.stacked_folds(data.one_hot(table), y), y
