"""The quality of the paper's method, and the growth of the default fit with rows and effort."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from synthetic import METRICS, linear

from exactboost import ExactBoostClassifier, metrics

PAPER = {
    "derived_features": False,
    "auc_weight": 0,
    "max_depth": 1,
    "rescale": True,
    "max_samples": 1.0,
    "margin": 0.05,
    "max_shift": 0.5,
    "n_estimators": 250,
    "n_rounds": 50,
    "subsample": 0.2,
    "max_features": 0.2,
}


def tumours():
    X, X_new, y, y_new = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
    return X, y, X_new, y_new


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("table", [tumours, lambda: (*linear(1_000), *linear(10_000, 1))])
def test_the_papers_method_is_level_with_adaboost_on_its_own_metric(table, metric):
    X, y, X_new, y_new = table()
    ours, theirs = (
        getattr(metrics, metric)(y_new, model.fit(X, y).decision_function(X_new))
        for model in (
            ExactBoostClassifier(metric, random_state=0, **PAPER),
            AdaBoostClassifier(random_state=0),
        )
    )
    assert ours > theirs - 0.02


@pytest.mark.slow
def test_more_rows_and_more_effort_each_teach_it_more():
    random = np.random.default_rng(0)
    X = random.normal(size=(460_000, 12)).astype("f4")
    odds = np.zeros(len(X))
    for _ in range(150):
        columns, cuts = random.choice(12, 3, replace=False), random.normal(0, 0.6, 3)
        odds += random.normal() * ((X[:, columns] > cuts) == (random.random(3) < 0.5)).all(axis=1)
    y = random.logistic(size=len(X)) < 2 * (odds - odds.mean()) / odds.std()

    def auc(model, rows):
        return roc_auc_score(
            y[-60_000:], model.fit(X[:rows], y[:rows]).decision_function(X[-60_000:])
        )

    few, many = (auc(ExactBoostClassifier(random_state=0), rows) for rows in (40_000, 400_000))
    assert many > few + 0.01
    assert many > auc(HistGradientBoostingClassifier(random_state=0), 400_000) + 0.005
    for effort in (4, 30):
        assert auc(ExactBoostClassifier(effort=effort, random_state=0), 40_000) > few
