"""The classifier and the scorers among scikit-learn's tools."""

import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    parametrize_with_checks,
)
from synthetic import loans, numbers, quick

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, Scorecard, metrics

X, y = numbers()
SAMPLED = "rows are sampled, and a repeated row is drawn more often than one of greater weight"
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": SAMPLED,
    "check_sample_weight_equivalence_on_sparse_data": SAMPLED,
}


@parametrize_with_checks(
    [ExactBoostClassifier(), quick("ks"), quick("precision_at_k")]
    + [ExactBoostEnsembler(n_estimators=8, n_rounds=30), Scorecard()],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_plain_search_tunes_the_chosen_metric():
    table, labels = loans()
    grid = {"max_depth": [1, 2]}
    plain = GridSearchCV(quick("ks"), grid, cv=2).fit(table, labels)
    scored = GridSearchCV(quick("ks"), grid, cv=2, scoring=metrics.scorer("ks")).fit(table, labels)
    assert plain.best_score_ == scored.best_score_ > 0.5


@pytest.mark.parametrize("estimator", [LogisticRegression(), GaussianNB()], ids=repr)
def test_scorers_judge_other_classifiers(estimator):
    expected = cross_val_score(estimator, X, y, scoring="roc_auc")
    for pos_label in (None, 0, 1):
        scorer = pickle.loads(pickle.dumps(metrics.scorer("auc", pos_label=pos_label)))
        assert cross_val_score(estimator, X, y, scoring=scorer) == pytest.approx(expected)


def test_scorers_follow_the_pos_label_inside_a_pipeline():
    labels = np.where(y == 1, "bad", "good")
    model = make_pipeline(StandardScaler(), quick("precision_at_k", pos_label="bad")).fit(X, labels)
    expected = metrics.precision_at_k(y, model.predict_proba(X)[:, 0])
    assert metrics.scorer("precision_at_k")(model, X, labels) == pytest.approx(expected)
    assert metrics.scorer("precision_at_k", pos_label="good")(model, X, labels) > expected


def test_weights_reach_the_scorers():
    weights = np.random.default_rng(0).exponential(size=len(y))
    train, test = np.arange(200), np.arange(200, 400)
    scores = quick().fit(X[train], y[train], weights[train]).decision_function(X[test])
    expected = pytest.approx(roc_auc_score(y[test], scores, sample_weight=weights[test]))
    options = {"cv": [(train, test)], "scoring": {"auc": metrics.scorer("auc")}}

    search = GridSearchCV(quick(), {}, refit="auc", **options).fit(X, y, sample_weight=weights)
    assert search.best_score_ == expected
    with config_context(enable_metadata_routing=True):
        model = quick().set_fit_request(sample_weight=True)
        folds = cross_validate(model, X, y, params={"sample_weight": weights}, **options)
    assert folds["test_auc"][0] == expected


def test_a_bad_scorer_is_refused_before_any_search():
    with pytest.raises(ValueError, match="invalid metric"):
        metrics.scorer("gini")


def test_the_ensembler_has_every_option_of_the_classifier():
    assert set(ExactBoostClassifier().get_params()) <= set(ExactBoostEnsembler().get_params())
