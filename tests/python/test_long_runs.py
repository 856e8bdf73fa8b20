"""Runs that are long enough to fork into branches."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from synthetic import METRICS

from exactboost import ExactBoostClassifier

# Only a table with many rows of each class forks.
FORKED = 8_000
SIZES = [1_500, FORKED]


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
    assert np.all(np.diff(history) > 0)
    scores = model.decision_function(X)
    assert history[-1] == pytest.approx(roc_auc_score(y, scores, sample_weight=weights), abs=1e-4)


def test_forked_runs_go_on_learning_nearly_as_whole_ones_do():
    (X, y, _), (X_new, y_new, _) = interacting(FORKED), interacting(5_000, seed=1)

    def loss(runs, rounds):
        model = ExactBoostClassifier(n_estimators=runs, n_rounds=rounds, random_state=0)
        return 1 - model.fit(X, y).score(X_new, y_new)

    # 19 runs need no branches.
    assert loss(18, 600) < 1.2 * loss(19, 600)
    assert loss(6, 600) < 0.9 * loss(6, 300)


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
    X, y, _ = interacting(FORKED)
    model = ExactBoostClassifier(n_estimators=6, n_rounds=400, max_samples=1.0, random_state=0)
    model.fit(X[:, 1:], y, init_score=X[:, 0])
    score = model.score(X[:, 1:], y, init_score=X[:, 0])
    assert score == pytest.approx(model.history_["train"][-1], abs=1e-4)
    assert score > roc_auc_score(y, X[:, 0]) + 0.05


def test_monotone_constraints_hold():
    X, y, _ = interacting(FORKED)
    model = ExactBoostClassifier(n_estimators=2, n_rounds=500, monotonic_cst={1: 1}, random_state=0)
    model.fit(X, y)
    rising = [np.c_[X[:, :1], np.full(len(X), value), X[:, 2:]] for value in np.linspace(-2, 2, 9)]
    steps = np.diff([model.decision_function(rows) for rows in rising], axis=0)
    assert steps.min() >= 0
    assert steps.max() > 0
