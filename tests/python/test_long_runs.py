"""Long runs, on tables small and large enough for threads to share a round."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from synthetic import METRICS, linear

from exactboost import ExactBoostClassifier

pytestmark = pytest.mark.slow

LARGE = 8_000
SIZES = [1_500, LARGE]


def interacting(n_rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 5))
    risk = X[:, 0] + np.sin(2 * X[:, 1]) * X[:, 2] + X[:, 3] * X[:, 4]
    return X, risk + 0.3 * random.normal(size=n_rows) > 0, random.exponential(size=n_rows)


@pytest.mark.parametrize("n_rows", SIZES)
def test_one_run_never_gets_worse_on_its_own_rows(n_rows):
    X, y, weights = interacting(n_rows)
    model = ExactBoostClassifier(n_estimators=1, n_rounds=1_000, random_state=0)
    history = model.fit(X, y, weights).history_["train"]
    assert np.all(np.diff(history) >= 0) and history[-1] > history[0] + 0.02
    scores = model.decision_function(X)
    assert history[-1] == pytest.approx(roc_auc_score(y, scores, sample_weight=weights), abs=1e-4)


def test_a_clean_table_gets_long_runs_and_a_noisy_one_short():
    (X, y, _), (X_new, y_new, _) = interacting(LARGE), interacting(5_000, seed=1)
    clean = ExactBoostClassifier(derived_features=False, random_state=0).fit(X, y)
    peer = HistGradientBoostingClassifier(random_state=0).fit(X, y).decision_function(X_new)
    assert clean.score(X_new, y_new) > roc_auc_score(y_new, peer) - 0.002
    noisy = ExactBoostClassifier(random_state=0).fit(*linear(LARGE, strength=0.2))
    assert clean.n_rounds_ >= 2 * noisy.n_rounds_


@pytest.mark.parametrize("search", ["greedy", "optimal"])
def test_threads_that_share_a_round_do_not_change_the_model(search):
    X, y = linear(LARGE, columns=40)
    model = ExactBoostClassifier(n_estimators=1, n_rounds=30, search=search, random_state=0)
    model.set_params(subsample=1.0, max_features=1.0)
    one, many = (model.set_params(n_jobs=it).fit(X, y).decision_function(X) for it in (1, 5))
    assert (one == many).all()


@pytest.mark.parametrize("n_rows", SIZES)
@pytest.mark.parametrize("metric", METRICS)
def test_the_threads_do_not_change_the_model(metric, n_rows, tmp_path):
    X, y, weights = interacting(n_rows)
    files = set()
    for n_jobs in (1, 2, 32):
        model = ExactBoostClassifier(metric, n_rounds=300, early_stopping=True, random_state=0)
        model.set_params(n_jobs=n_jobs).fit(X.round(1), y, weights).save(tmp_path / "model.json")
        files.add((tmp_path / "model.json").read_bytes())
    assert len(files) == 1


def test_a_very_long_run_keeps_its_ranking_and_its_probabilities():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 3)).round(1), random.random(300) < 0.5
    model = ExactBoostClassifier(n_estimators=1, n_rounds=25_000, random_state=0).fit(X, y)
    assert model.score(X, y) == pytest.approx(model.history_["train"][-1], abs=1e-4)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)


def test_the_starting_score_keeps_its_weight():
    X, y, _ = interacting(LARGE)
    model = ExactBoostClassifier(n_estimators=6, n_rounds=400, max_samples=1.0, random_state=0)
    model.fit(X[:, 1:], y, init_score=X[:, 0])
    score = model.score(X[:, 1:], y, init_score=X[:, 0])
    assert score == pytest.approx(model.history_["train"][-1], abs=1e-4)
    assert score > roc_auc_score(y, X[:, 0]) + 0.05


def test_monotone_constraints_hold():
    X, y, _ = interacting(LARGE)
    model = ExactBoostClassifier(n_estimators=2, n_rounds=500, monotonic_cst={1: 1}, random_state=0)
    model.fit(X, y)
    rising = [np.c_[X[:, :1], np.full(len(X), value), X[:, 2:]] for value in np.linspace(-2, 2, 9)]
    steps = np.diff([model.decision_function(rows) for rows in rising], axis=0)
    assert steps.min() >= 0
    assert steps.max() > 0
