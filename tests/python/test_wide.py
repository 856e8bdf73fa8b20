"""Tables of many columns: finding the useful ones, and rare values taken as a group."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss

from exactboost import ExactBoostClassifier, load, metrics

pytestmark = pytest.mark.slow

SHORT = {"n_estimators": 10, "n_rounds": 200, "random_state": 0}


def haystack(rows, seed):
    """Four of 150 columns matter, and mostly in pairs."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 150))
    log_odds = 3 * (X[:, 0] + 0.5) * (X[:, 1] + 0.5) + 3 * (X[:, 2] - 0.5) * (X[:, 3] + 0.5)
    return X, log_odds + random.logistic(size=rows) > 0


def flags(rows, seed, effect=1.5):
    """Indicators too rare to learn singly. Each one that is set moves the log-odds by `effect`."""
    random = np.random.default_rng(seed)
    X = (random.random((rows, 400)) < 0.003).astype(float)
    return X, effect * (X.sum(axis=1) - 1.2) + random.logistic(size=rows) > 4


def test_the_useful_columns_are_found_unless_max_features_is_set():
    train, test = haystack(1_500, 0), haystack(3_000, 1)
    model = ExactBoostClassifier(derived_features=False, random_state=0)
    even = model.set_params(max_features=0.09).fit(*train).score(*test)
    assert model.set_params(max_features=None).fit(*train).score(*test) > max(even + 0.05, 0.89)
    assert set(np.argsort(model.feature_importances_)[-4:]) == {0, 1, 2, 3}


def test_a_wide_fit_does_not_depend_on_the_threads():
    X, y = haystack(600, 0)
    one, many = (ExactBoostClassifier(n_jobs=it, random_state=0).fit(X, y) for it in (1, 20))
    assert_array_equal(one.decision_function(X), many.decision_function(X))


def test_columns_chosen_from_noise_earn_no_confidence():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(1_200, 300)), random.random(1_200) < 0.5
    models = [ExactBoostClassifier(**SHORT | {"random_state": seed}).fit(X, y) for seed in range(4)]
    assert np.mean([model.history_["out_of_bag"][-1] for model in models]) < 0.54


@pytest.mark.parametrize("pos_label", [True, False])
def test_rare_values_are_learned_as_a_group(pos_label, tmp_path):
    (X, y), (X_test, y_test) = flags(1_500, 0), flags(6_000, 1)
    model = ExactBoostClassifier(early_stopping=True, pos_label=pos_label, **SHORT).fit(X, y)
    scores = model.decision_function(X_test)
    best = metrics.auc(y_test, X_test.sum(axis=1))
    singly = ExactBoostClassifier(pos_label=pos_label, **SHORT).fit(X, y)
    assert metrics.auc(y_test, scores) > best - 0.06 > singly.score(X_test, y_test)

    assert model.predict_proba(X_test)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)
    kept = list(model.history_["round"]).index(model.n_rounds_)
    assert model.history_["train"][kept] == pytest.approx(model.score(X, y), abs=1e-3)
    assert_allclose(model.explain(X_test[:50]).sum(axis=1) + model.intercept_, scores[:50])
    model.save(tmp_path / "model.json")
    assert_array_equal(load(tmp_path / "model.json").decision_function(X_test), scores)
    assert_array_equal(model.fit(sparse.csr_array(X), y).decision_function(X_test), scores)


def test_rare_values_are_not_suspected_against_the_evidence():
    (X, y), (X_test, y_test) = flags(3_000, 0, effect=-1.5), flags(6_000, 1, effect=-1.5)
    model = ExactBoostClassifier(early_stopping=True, **SHORT).fit(X, y)
    assert model.score(X_test, y_test) > 0.55


def test_rare_values_obey_their_constraints():
    X, y = flags(1_500, 0)
    falling = [-1] * 8 + [0] * 392
    model = ExactBoostClassifier(early_stopping=True, monotonic_cst=falling, **SHORT).fit(X, y)
    steps = model.decision_function(np.eye(400)) - model.decision_function(np.zeros((1, 400)))
    assert steps[:8].max() <= 0 < np.median(steps[8:])


@pytest.mark.parametrize("seed", [3, 4])
def test_probabilities_hold_when_rare_values_are_all_there_is(seed):
    random = np.random.default_rng(seed)
    X = (random.random((4_000, 1_500)) < 0.001).astype(np.float32)
    y = X.sum(axis=1) + random.logistic(size=4_000) > 5
    model = ExactBoostClassifier(random_state=0)
    probabilities = model.fit(X[:2_000], y[:2_000]).predict_proba(X[2_000:])[:, 1]
    assert log_loss(y[2_000:], probabilities) < 0.9 * log_loss(y[2_000:], np.full(2_000, y.mean()))
