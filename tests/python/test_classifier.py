"""What a fit promises: weights, constraints, starting scores, probabilities and parameters."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.metrics import brier_score_loss
from synthetic import METRICS, fixed, loans, numbers, quick

from exactboost import ExactBoostClassifier, metrics

X, y = numbers()
X_test, y_test = numbers(3_000, seed=1)
TRUE_LOG_ODDS = 2 * X_test[:, 0] - X_test[:, 1] - 1


@pytest.mark.parametrize("search", ["greedy", "optimal"])
@pytest.mark.parametrize("metric", METRICS)
def test_a_fit_comes_near_the_true_model(metric, search):
    model = quick(metric, search=search, n_estimators=20).fit(X, y)
    measure = getattr(metrics, metric)
    assert model.score(X_test, y_test) == measure(y_test, model.decision_function(X_test))
    assert model.score(X_test, y_test) > measure(y_test, TRUE_LOG_ODDS) - 0.07


def test_probabilities_are_calibrated_and_ranked_like_the_scores():
    model = ExactBoostClassifier(random_state=0).fit(X, y)
    log_odds, probabilities = model.decision_function(X_test), model.predict_proba(X_test)
    assert_allclose(probabilities, np.c_[expit(-log_odds), expit(log_odds)])
    assert_array_equal(model.predict(X_test), log_odds > 0)
    best = brier_score_loss(y_test, expit(TRUE_LOG_ODDS))
    assert brier_score_loss(y_test, probabilities[:, 1]) < best + 0.02


def test_noise_earns_no_confidence():
    model = quick(n_estimators=20, max_depth=4).fit(X[:, 2:], y)
    assert model.predict_proba(X_test[:, 2:])[:, 1].std() < 0.08


def test_k_is_a_share_of_the_training_rows():
    model = quick("precision_at_k", k=40, n_estimators=20).fit(X, y)
    scores = model.decision_function(X_test)
    assert_array_equal(scores, model.set_params(k=0.1).fit(X, y).decision_function(X_test))
    assert model.score(X_test, y_test) == pytest.approx(
        metrics.precision_at_k(y_test, scores, k=300)
    )
    assert_array_equal(model.flag(X_test), scores >= model.threshold_)
    assert model.flag(X_test).mean() == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("metric", METRICS)
def test_rows_of_weight_zero_change_nothing(metric, tmp_path):
    (table, labels), (extra, _) = loans(), loans(200, seed=1)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(labels))
    quick(metric).fit(table, labels, weights).save(tmp_path / "plain.json")
    padded = pd.concat([extra.assign(home="new"), table]), np.r_[np.ones(200, int), labels]
    quick(metric).fit(*padded, np.r_[np.zeros(200), weights]).save(tmp_path / "padded.json")
    assert (tmp_path / "plain.json").read_text() == (tmp_path / "padded.json").read_text()


def test_weights_decide_the_ranking_and_the_probabilities():
    column, labels = np.repeat([0.0, 0, 1, 1], 100)[:, None], np.repeat([0, 1, 0, 1], 100)
    model = quick().fit(column, labels, sample_weight=np.repeat([9, 1, 1, 3], 100))
    assert model.predict_proba([[0], [1]])[:, 1] == pytest.approx([0.1, 0.75], abs=0.05)


def test_whole_weights_rank_as_repeated_rows_when_nothing_is_sampled():
    column = np.round(X[:, :2])
    weights = 1 + 9 * (y == (column[:, 0] < 0))
    unsampled = quick(n_estimators=1, n_rounds=5, subsample=1.0, max_features=1.0, max_samples=1.0)
    unsampled.set_params(max_depth=1)
    gaps = []
    for seed in range(9):
        unsampled.set_params(random_state=seed)
        repeated = (column.repeat(weights, axis=0), y.repeat(weights))
        fits = [(column, y, weights), repeated, (column, y)]
        gaps.append(1 - np.corrcoef([unsampled.fit(*it).decision_function(column) for it in fits]))
    # The ridge goes by the evidence, which is not quite the same in the two readings.
    _, to_repeated, to_unweighted = np.median(gaps, axis=0)[0]
    assert to_repeated < to_unweighted / 100


@pytest.mark.parametrize("metric", METRICS)
def test_three_positives_in_a_thousand_rows(metric):
    features = X_test[:1000]
    labels = features[:, 0] >= np.sort(features[:, 0])[-3]
    model = ExactBoostClassifier(metric, random_state=0).fit(features, labels)
    assert metrics.auc(labels, model.decision_function(features)) > 0.99


@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.parametrize("max_depth", [1, 4])
def test_constraints_hold_even_against_the_data(max_depth, pos_label):
    model = quick(monotonic_cst=[1, 1, -1, 0], max_depth=max_depth, pos_label=pos_label).fit(X, y)
    for column, sign in enumerate([1, 1, -1]):
        rows = np.repeat(X_test[:50], 60, axis=0)
        rows[:, column] = np.tile(np.linspace(-3, 3, 60), 50)
        assert (sign * np.diff(model.decision_function(rows).reshape(50, 60)) >= 0).all()
    assert model.score(X_test, y_test) > 0.8


def test_columns_are_given_by_name_or_position():
    table, labels = loans()
    by_name = quick(monotonic_cst={"debt": 1}, special_values={"debt": -999, "income": [-999]})
    by_position = quick(monotonic_cst=np.array([0, 1, 0]), special_values=[-999])
    assert_array_equal(
        by_name.fit(table, labels).decision_function(table),
        by_position.fit(table, labels).decision_function(table),
    )


@pytest.mark.parametrize("pos_label", [0, 1])
def test_init_score_is_improved_on_and_then_required(pos_label):
    model = quick(pos_label=pos_label).fit(X[:, 1:], y, init_score=2 * X[:, 0])
    rest, start = X_test[:, 1:], 2 * X_test[:, 0]
    assert model.score(rest, y_test, init_score=start) > metrics.auc(y_test, start) + 0.01
    moved = model.decision_function(rest, start + 1) - model.decision_function(rest, start)
    assert_allclose(moved, model.init_weight_)
    for method in (model.decision_function, model.predict_proba, model.predict, model.flag):
        with pytest.raises(ValueError, match="with an init_score"):
            method(rest)
    with pytest.raises(ValueError, match="without an init_score"):
        quick().fit(X, y).predict(X_test, init_score=start)


def test_history_follows_the_training_and_evaluation_rows():
    model = fixed(early_stopping=False).fit(X, y, eval_set=[(X_test, y_test)])
    history = pd.DataFrame(model.history_)
    assert (model.n_estimators_, model.n_rounds_, history["round"].iloc[-1]) == (8, 30, 30)
    assert history["train"].iloc[-1] == pytest.approx(model.score(X, y), abs=1e-3)
    assert history["eval"].iloc[-1] == pytest.approx(model.score(X_test, y_test), abs=1e-3)
    assert "eval" not in model.fit(X, y).history_


def test_the_progress_bar_shows_only_when_asked(capsys):
    quick().fit(X, y)
    assert capsys.readouterr() == ("", "")
    fixed(verbose=1).fit(X, y)
    assert "240/240" in capsys.readouterr().err


@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
def test_the_seed_decides_the_model(seed):
    first, again, other = (quick(random_state=seed(n)).fit(X, y).threshold_ for n in (1, 1, 2))
    assert first == again != other


BAD_PARAMETERS = {
    "metric": ["logloss", None, len],
    "k": [0, -1, 601, 1.5, "10", True],
    "margin": [-0.1, np.nan, "wide"],
    "n_estimators": [0, -1, 2.5, True, 10**30],
    "n_rounds": [0, 10**9],
    "subsample": [0, 2],
    "max_features": ["sqrt", 3],
    "max_depth": [0, -1, 100],
    "max_shift": [0, np.inf],
    "max_samples": [100],
    "max_bins": [1, 2.5],
    "search": ["best"],
    "auc_weight": [-1, 2],
    "early_stopping": ["auto", 10],
    "rescale": ["yes", 1],
    "categorical_features": ["home", ["absent"], [3], [-1], [True], [1.5], 1],
    "monotonic_cst": [[1], {"debt": 2}, {"home": 1}, {"absent": 1}, {"debt": 1, 1: -1}, 1],
    "special_values": [{"home": [1]}, {"debt": ["none"]}, [np.nan], {9: [1]}, "-999"],
    "pos_label": [2, "1", [1]],
    "n_jobs": [0, 1.5, "all"],
    "random_state": [-1, 0.5, "seed"],
    "verbose": [0.5, "yes"],
}


@pytest.mark.parametrize(
    ("name", "value"),
    [(name, value) for name, bad in BAD_PARAMETERS.items() for value in bad]
    + [("monotonic_cst", pd.Series({"debt": 1, "income": -1, "home": 0}))],
)
def test_a_bad_parameter_is_named(name, value):
    model = quick("precision_at_k").set_params(**{name: value})
    with pytest.raises((ValueError, TypeError), match=f"invalid {name}"):
        model.fit(*loans())
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sample_weight", np.full(400, -1)),
        ("sample_weight", np.full(400, np.nan)),
        ("sample_weight", np.ones(3)),
        ("init_score", np.full(400, np.inf)),
        ("init_score", np.ones((400, 2))),
        ("init_score", np.ones(3)),
        ("eval_set", X),
        ("eval_set", [(X, y), (X, y)]),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        quick().fit(X, y, **{name: value})
