"""What the refit weighs beside the runs: smooth effects, a start, and runs from nothing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import cross_val_score
from synthetic import loans

from exactboost import ExactBoostClassifier, ExactBoostEnsembler

TRAIN, TEST = slice(2_000), slice(2_000, None)


def weak_signals(counts=False):
    random = np.random.default_rng(0)
    X = random.poisson(0.05, (6_000, 150)) if counts else random.normal(size=(6_000, 60))
    risk = X @ random.normal(scale=1 if counts else 0.25, size=X.shape[1])
    return X.astype(float), risk - risk.mean() + random.logistic(size=6_000) > 0


def few(random_state=0, **params):
    return ExactBoostClassifier(n_estimators=8, random_state=random_state, **params)


@pytest.mark.parametrize("counts", [False, True])
def test_many_weak_signals_come_close_to_logistic_regression(counts):
    X, y = weak_signals(counts)
    models = [LogisticRegression(), *map(few, range(5))]
    theirs, *own = (it.fit(X[TRAIN], y[TRAIN]).predict_proba(X[TEST])[:, 1] for it in models)
    assert (
        np.mean([roc_auc_score(y[TEST], it) for it in own]) > roc_auc_score(y[TEST], theirs) - 0.02
    )
    assert np.mean([log_loss(y[TEST], it) for it in own]) < 1.06 * log_loss(y[TEST], theirs)
    model = models[-1]
    explained = model.explain(X[:20]).sum(axis=1) + model.intercept_
    assert_allclose(explained, model.decision_function(X[:20]), atol=1e-9)


def test_the_effects_are_judged_on_rows_that_they_did_not_see():
    X, y = (it[:600] for it in weak_signals())
    model = ExactBoostClassifier(random_state=0).fit(X[:, :40], y)
    kept = model.history_["out_of_bag"][model.history_["round"].index(model.n_rounds_)]
    honest = cross_val_score(LogisticRegression(), X[:, :40], y, scoring="roc_auc", cv=8).mean()
    seen = roc_auc_score(y, LogisticRegression().fit(X[:, :40], y).decision_function(X[:, :40]))
    assert kept < honest + 0.015 < seen - 0.02


def test_a_sparse_table_gives_the_same_model_even_where_zeros_are_few():
    X, y = weak_signals(counts=True)
    X[:, :10] = 1 - X[:, :10]
    dense, stored = (few().fit(it[TRAIN], y[TRAIN]) for it in (X, sparse.csr_array(X)))
    assert_array_equal(stored.decision_function(sparse.csr_array(X)), dense.decision_function(X))


@pytest.mark.filterwarnings("ignore:monotonic_cst runs against")
@pytest.mark.parametrize("max_rules", [None, 150])
def test_constraints_hold_in_every_part(max_rules):
    X, y = weak_signals()
    X[::7, :6] = np.nan
    model = few(monotonic_cst=dict.fromkeys(range(6), 1), max_rules=max_rules, pos_label=False)
    model.fit(X[TRAIN], y[TRAIN])
    for column in range(6):
        grid = np.repeat(X[:30], 40, axis=0)
        grid[:, column] = np.tile(np.linspace(-3, 3, 40), 30)
        assert (np.diff(model.decision_function(grid).reshape(30, 40)) >= 0).all()


def interacting():
    """A table whose signal is in a product, and a weak but honest score of it."""
    random = np.random.default_rng(0)
    X = random.normal(size=(6_000, 4))
    y = 3 * X[:, 0] * X[:, 1] + X[:, 2] + random.logistic(size=6_000) > 0
    return X, y, 2 * X[:, 2] + random.normal(scale=3, size=6_000)


def test_a_weak_score_leaves_neither_estimator_worse_than_the_classifier_alone():
    X, y, weak = interacting()
    alone = few().fit(X[TRAIN], y[TRAIN]).score(X[TEST], y[TEST])
    started = few().fit(X[TRAIN], y[TRAIN], init_score=weak[TRAIN])
    assert started.score(X[TEST], y[TEST], init_score=weak[TEST]) > alone - 0.003
    both = np.c_[weak, X]
    stacked = ExactBoostEnsembler(score_columns=[0], n_estimators=8, random_state=0)
    assert stacked.fit(both[TRAIN], y[TRAIN]).score(both[TEST], y[TEST]) > alone - 0.003


def test_the_ensembler_learns_whom_to_trust_where():
    random = np.random.default_rng(0)
    y, north = random.random((2, 6_000)) < 0.4
    first, second = (random.normal(size=6_000) + 1.5 * y * knows for knows in (north, ~north))
    second[north & (random.random(6_000) < 0.5)] = np.nan
    X = pd.DataFrame({"first": first, "second": second, "region": np.where(north, "N", "S")})
    model = ExactBoostEnsembler(score_columns=["first", "second"], n_estimators=8, random_state=0)
    best = roc_auc_score(y[TEST], np.where(north, first, second)[TEST])
    assert model.fit(X[TRAIN], y[TRAIN]).score(X[TEST], y[TEST]) > best - 0.01
    assert (model.blend_weights_[:2] > 0.25).all()


def test_effort_buys_more_rounds_in_all():
    X, y, _ = interacting()
    models = [ExactBoostClassifier(effort=it, random_state=0) for it in (0.25, 2)]
    sizes = [
        len(it.set_params(derived_features=False).fit(X, y).rule_table()["rule"]) for it in models
    ]
    assert sizes[1] > 2 * sizes[0]
    for effort in (0, 101, np.nan, "high"):
        with pytest.raises((ValueError, TypeError), match="invalid effort"):
            ExactBoostClassifier(effort=effort).fit(X, y)


@pytest.mark.parametrize(("most", "cost"), [(1, 0.35), (10, 0.06), (100, 0.006)])
def test_max_rules_keeps_the_ranking_and_the_probabilities(most, cost):
    (X, y), (X_new, y_new) = loans(1_500), loans(5_000, 1)
    full, small = (few(max_rules=it).fit(X, y) for it in (None, most))
    assert len(small.rule_table()["rule"]) <= 1 + most < len(full.rule_table()["rule"])
    assert small.score(X_new, y_new) > full.score(X_new, y_new) - cost
    # One table of this size is off by 0.02 through its luck alone.
    others = [few(max_rules=most).fit(*loans(1_500, seed)) for seed in (2, 3, 4)]
    misses = []
    for model in (small, *others):
        chances = model.predict_proba(X_new)[:, 1]
        halves = (chances > chances.mean(), chances <= chances.mean())
        misses.append([np.mean(chances[half] - y_new[half]) for half in halves])
    assert np.abs(np.mean(misses, axis=0)).max() < 0.03


def test_max_rules_serves_the_ensembler_and_leaves_a_smaller_model_alone():
    X, y = loans()
    stacked = ExactBoostEnsembler(score_columns=["income"], max_rules=30, random_state=0).fit(X, y)
    assert len(stacked.rule_table()["rule"]) <= 31 and stacked.score(*loans(2_000, 1)) > 0.9
    free, ample = (few(max_rules=it).fit(X, y) for it in (None, 100_000))
    assert_array_equal(free.decision_function(X), ample.decision_function(X))
