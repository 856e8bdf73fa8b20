"""Trains for each metric on real data, and prints test metrics beside scikit-learn's boosting."""

import time

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_validate
from threadpoolctl import threadpool_limits

from exactboost import ExactBoostClassifier, metrics

METRICS = {"auc": "AUC", "ks": "KS", "precision_at_k": "P@k"}


def compare(title: str, X: np.ndarray, y: np.ndarray) -> None:
    models = {
        f"ExactBoost on {label}": ExactBoostClassifier(metric, random_state=0)
        for metric, label in METRICS.items()
    }
    models["HistGradientBoosting"] = HistGradientBoostingClassifier(random_state=0)
    scoring = {label: metrics.scorer(metric) for metric, label in METRICS.items()}

    print(f"\n{title}: {len(y)} rows, {y.sum()} positives")
    print(f"{'':22}{''.join(f'{label:>8}' for label in scoring)}{'seconds':>9}")
    for name, model in models.items():
        started = time.perf_counter()
        folds = cross_validate(model, X, y, cv=5, scoring=scoring, error_score="raise")
        means = "".join(f"{folds[f'test_{label}'].mean():8.3f}" for label in scoring)
        print(f"{name:22}{means}{time.perf_counter() - started:9.2f}")


if __name__ == "__main__":
    # On tables this small the baseline needs no threads, and they stall on busy cores.
    threadpool_limits(1, user_api="openmp")
    print("Mean test metrics of five folds, at default settings. k is the number of positives.")
    X, progression = load_diabetes(return_X_y=True)
    compare("Diabetes, fastest quarter", X, progression > np.quantile(progression, 0.75))
    X, benign = load_breast_cancer(return_X_y=True)
    compare("Breast cancer, malignant", X, benign == 0)
