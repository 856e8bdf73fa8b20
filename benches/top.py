"""The top of the list, and many weak signals: python benches/top.py DATA

Rewrites those tables of docs/benchmarks.md. The rivals' results are stored.
"""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import data, rivals, simulated, tuned
from harness.report import markdown, rewrite
from harness.stored import stored
from lightgbm import LGBMClassifier
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from exactboost import ExactBoostClassifier, metrics

DOC = Path(__file__).parents[1] / "docs" / "benchmarks.md"
#: The sets with at most 25% positives.
SETS = "a1a gmsc hmeq-raw housing ijcnn1 mammography oil-spill svmguide3 taiwan w1a".split()
TARGETS: dict[str, dict[str, Any]] = {
    "partial AUC to 5%": {"metric": "partial_auc"},
    "recall at 5%": {"metric": "recall_at_fpr"},
    "average precision": {"metric": "average_precision"},
    "precision at 1%": {"metric": "precision_at_k", "k": 0.01},
    "precision at 2%": {"metric": "precision_at_k", "k": 0.02},
}
OURS, ON_AUC = "**ExactBoost**", "ours on AUC"
RIVALS = ["CatBoost", tuned.NAME, "LightGBM"]
REPEATS = 3


def repeated_folds(name: str, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for repeat in range(1 if name in data.LARGE else REPEATS):
        yield from StratifiedKFold(5, shuffle=True, random_state=repeat).split(y, y)


def rival_scores(folder: Path, name: str, rival: str) -> list[np.ndarray]:
    table, y = data.read(folder, name)
    X, folds = data.one_hot(table), list(repeated_folds(name, y))
    if rival == tuned.NAME:
        return tuned.fold_scores([(X[train], y[train], X[test]) for train, test in folds])
    fit = rivals.cached(rivals.fit_and_score)
    later = [fit(rival, X[train], y[train], X[test]) for train, test in folds[5:]]
    return rivals.fold_scores(rival, X, y) + later


def mean(folder: Path, name: str, scores: list[np.ndarray], metric: str, **params: Any) -> float:
    y, measure = data.read(folder, name)[1], partial(getattr(metrics, metric), **params)
    folds = zip(repeated_folds(name, y), scores, strict=True)
    return np.mean([measure(y[test], it) for (_, test), it in folds])


def our_scores(folder: Path, name: str, **params: Any) -> list[np.ndarray]:
    table, y = data.read(folder, name)
    return [
        ExactBoostClassifier(random_state=seed, **params)
        .fit(table.iloc[train], y[train])
        .decision_function(table.iloc[test])
        for seed, (train, test) in enumerate(repeated_folds(name, y))
    ]


def top_of_the_list(folder: Path) -> str:
    def theirs(rival: str, target: dict[str, Any]) -> float:
        return np.mean([mean(folder, it, rival_scores(folder, it, rival), **target) for it in SETS])

    on_auc, rows = {name: our_scores(folder, name) for name in SETS}, []
    for label, target in TARGETS.items():
        own = np.array(
            [mean(folder, it, our_scores(folder, it, **target), **target) for it in SETS]
        )
        leads = own - [mean(folder, it, on_auc[it], **target) for it in SETS]
        others = (stored(("rare events", it, label), partial(theirs, it, target)) for it in RIVALS)
        lead = f"{leads.mean():+.4f} ± {stats.sem(leads):.4f}"
        rows.append([label, f"{own.mean():.4f}", lead, *(f"{it:.4f}" for it in others)])
    return markdown(["", OURS, "gain over training on AUC", *RIVALS], rows)


def weak_signals(_: Path) -> str:
    rows = []
    for name in simulated.WEAK:
        X, y, X_test, y_test = simulated.split(name)
        models = [ExactBoostClassifier(random_state=0), LGBMClassifier(verbose=-1)]
        aucs, times = [], []
        for model in [*models, LogisticRegression(max_iter=1000)]:
            start = time.perf_counter()
            model.fit(X, y)
            times.append(time.perf_counter() - start)
            aucs.append(metrics.auc(y_test, model.predict_proba(X_test)[:, 1]))
        rows.append([name, *aucs, f"{times[0] / times[1]:.2f}"])
    return markdown(
        ["test AUC", OURS, "LightGBM", "logistic regression", "time ÷ LightGBM's"], rows
    )


if __name__ == "__main__":
    rewrite(DOC, {"top": top_of_the_list, "weak": weak_signals}, __doc__)
