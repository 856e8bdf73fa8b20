"""Other ways to combine models' predictions. Results are cached on disk."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.utils import resample

from exactboost import metrics

from . import data, rivals

METRICS = {"auc": "AUC", "ks": "KS", "precision_at_k": "P@k"}
# The six base models are fitted thirty times on each set, so large sets are sampled.
LARGE_ROWS = 10_000
GREEDY_PICKS = 25

# (out-of-fold predictions, their labels, test predictions, metric) to test scores
Combiner = Callable[[np.ndarray, np.ndarray, np.ndarray, str], np.ndarray]


def measure(metric: str, y: np.ndarray, scores: np.ndarray) -> float:
    return getattr(metrics, metric)(y, scores)


def best_single(train: np.ndarray, y: np.ndarray, test: np.ndarray, metric: str) -> np.ndarray:
    return test[:, np.argmax([measure(metric, y, column) for column in train.T])]


def greedy(train: np.ndarray, y: np.ndarray, test: np.ndarray, metric: str) -> np.ndarray:
    """Selection with replacement (Caruana, Niculescu-Mizil, Crew, Ksikes, 2004)."""
    picks, merits, total = [], [], np.zeros(len(y))
    for _ in range(GREEDY_PICKS):
        tried = [measure(metric, y, total + column) for column in train.T]
        picks.append(np.argmax(tried))
        merits.append(max(tried))
        total += train[:, picks[-1]]
    return test[:, picks[: np.argmax(merits) + 1]].mean(axis=1)


def greedy_on_auc(train: np.ndarray, y: np.ndarray, test: np.ndarray, _: str) -> np.ndarray:
    return greedy(train, y, test, "auc")


def logistic(train: np.ndarray, y: np.ndarray, test: np.ndarray, _: str) -> np.ndarray:
    """On the probabilities as they are, as StackingClassifier does by default."""
    return LogisticRegression().fit(train, y).decision_function(test)


def learned(name: str, train: np.ndarray, y: np.ndarray, test: np.ndarray, _: str) -> np.ndarray:
    return rivals.fit_and_score(name, train, y, test)


RIVALS: dict[str, Combiner] = {
    "best single model": best_single,
    "mean": lambda train, y, test, _: test.mean(axis=1),
    "rank mean": lambda train, y, test, _: stats.rankdata(test, axis=0).mean(axis=1),
    "greedy selection, on the metric": greedy,
    "greedy selection, on AUC": greedy_on_auc,
    "logistic regression": logistic,
} | {
    name: partial(learned, name)
    for name in ["random forest", "XGBoost", "RankBoost", "DMKS", "TopPush"]
}


def results(combine: Combiner, stacks: list, y: np.ndarray, per_metric: bool) -> np.ndarray:
    """Each metric's mean over the test folds."""
    values = []
    for (train, test), (train_rows, test_rows) in zip(stacks, data.folds(y), strict=True):
        scores = None
        for metric in METRICS:
            if scores is None or per_metric:
                scores = combine(train, y[train_rows], test, metric)
            values.append(measure(metric, y[test_rows], scores))
    return np.reshape(values, (-1, len(METRICS))).mean(axis=0)


@rivals.cached
def rival_results(name: str, stacks: list, y: np.ndarray) -> np.ndarray:
    return results(RIVALS[name], stacks, y, per_metric=RIVALS[name] in (best_single, greedy))


@rivals.cached
def stacks_of(folder: Path, name: str) -> tuple[list, np.ndarray]:
    table, y = data.read(folder, name)
    if name in data.LARGE:
        table, y = resample(
            table, y, replace=False, n_samples=LARGE_ROWS, stratify=y, random_state=0
        )
    return rivals.stacked_folds(data.one_hot(table), y), y
