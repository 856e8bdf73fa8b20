"""The top of the list, and many weak signals: python benches/top.py DATA

Rewrites those tables of docs/benchmarks.md. The rivals' scores are cached.
"""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import data, rivals, simulated, tuned
from harness.report import markdown, rewrite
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


def results(folder: Path, name: str) -> np.ndarray:
    """The mean over the folds, by target and method."""
    table, y = data.read(folder, name)
    folds = list(repeated_folds(name, y))

    def ours(**params: Any) -> list[np.ndarray]:
        return [
            ExactBoostClassifier(random_state=seed, **params)
            .fit(table.iloc[train], y[train])
            .decision_function(table.iloc[test])
            for seed, (train, test) in enumerate(folds)
        ]

    def mean(scores: list[np.ndarray], metric: str, **params: Any) -> float:
        measure = partial(getattr(metrics, metric), **params)
        return np.mean([measure(y[test], it) for (_, test), it in zip(folds, scores, strict=True)])

    others = [ours(), *(rival_scores(folder, name, rival) for rival in RIVALS)]
    return np.array(
        [[mean(it, **params) for it in (ours(**params), *others)] for params in TARGETS.values()]
    )


def top_of_the_list(folder: Path) -> str:
    values = np.array([results(folder, name) for name in SETS])
    leads = values[:, :, :1] - values[:, :, 1:]
    rows = [
        [label, f"{mean:.4f}", *(f"{a:+.4f} ± {b:.4f}" for a, b in zip(*lead, strict=True))]
        for label, mean, *lead in zip(
            TARGETS, values[:, :, 0].mean(axis=0), leads.mean(axis=0), stats.sem(leads), strict=True
        )
    ]
    at = list(TARGETS).index("precision at 1%")
    for name in ("gmsc", "taiwan", "mammography"):
        own, lead = values[SETS.index(name), at, 0], leads[SETS.index(name), at]
        rows.append([f"precision at 1%, {name}", f"{own:.4f}", *(f"{it:+.4f}" for it in lead)])
    return markdown(["", OURS, *(f"lead over {it}" for it in (ON_AUC, *RIVALS))], rows)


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
