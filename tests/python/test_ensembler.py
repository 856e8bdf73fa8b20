"""The ensembler, on made-up model scores whose best combination is known."""

import numpy as np
import pandas as pd
import pytest
from databases import DIALECTS, evaluate
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from synthetic import METRICS, numbers

from exactboost import ExactBoostEnsembler, load

STRENGTHS = np.array([1.2, 0.9, 0.6])


def logits(rows, seed):
    """Independent models' exact log-odds, so that their sum is the best score there is."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=rows)
    return STRENGTHS * (random.normal(size=(rows, 3)) + STRENGTHS * (y[:, None] - 0.5)), y


X, y = logits(1500, 0)
X_test, y_test = logits(4000, 1)
BEST = roc_auc_score(y_test, X_test.sum(axis=1))


def ensembler(metric="auc", **params):
    return ExactBoostEnsembler(metric, **{"n_estimators": 16, "random_state": 0} | params)


def held_out_auc(change=lambda X: X, rows=None, **params):
    model = ensembler(**params).fit(change(X)[:rows], y[:rows])
    return roc_auc_score(y_test, model.decision_function(change(X_test)))


@pytest.mark.parametrize("metric", METRICS)
def test_comes_close_to_the_best_possible_score(metric):
    assert held_out_auc(metric=metric) > BEST - 0.005 > roc_auc_score(y_test, X_test[:, 0]) + 0.04


def test_probabilities_are_calibrated():
    probabilities = ensembler().fit(X, y).predict_proba(X_test)
    assert log_loss(y_test, probabilities) < log_loss(y_test, expit(X_test.sum(axis=1))) + 0.01


@pytest.mark.parametrize(
    "change",
    [
        expit,
        lambda X: np.exp(5 * X),
        lambda X: X * [1e-200, -1, 1e100],
        lambda X: rankdata(-X, axis=0) / len(X),
        lambda X: np.where(X > 3, np.inf, np.where(X < -3, -1e308, X)),
    ],
    ids=["probabilities", "odds", "units", "ranks", "extremes"],
)
def test_any_scale_and_direction(change):
    assert held_out_auc(change) > BEST - 0.005


def test_hard_labels_are_weighted_by_their_strength():
    votes = (X_test > 0) @ STRENGTHS
    assert held_out_auc(lambda X: X > 0) > roc_auc_score(y_test, votes) - 0.002


def test_a_gap_counts_as_no_opinion():
    def gapped(X):
        return np.where(np.random.default_rng(0).random(X.shape) < 0.3, np.nan, X)

    best = roc_auc_score(y_test, np.nansum(gapped(X_test), axis=1))
    assert held_out_auc(gapped) > best - 0.006
    first_seen_late = ensembler().fit(X, y).decision_function(gapped(X_test))
    assert roc_auc_score(y_test, first_seen_late) > best - 0.006


def test_useless_and_duplicated_models_do_no_harm():
    def padded(X):
        noise = np.random.default_rng(len(X)).random((len(X), 20))
        return np.column_stack([X, X[:, [2] * 5], noise, np.ones(len(X)), np.full(len(X), np.nan)])

    assert held_out_auc(padded) > held_out_auc() - 0.003
    assert not ensembler().fit(padded(X), y).blend_weights_[8:].any()


def test_little_data_still_beats_the_best_model():
    assert held_out_auc(rows=80) > roc_auc_score(y_test, X_test[:, 0]) + 0.02


def test_equal_models_keep_about_equal_weights_on_few_rows():
    def smallest_weight(seed):
        random = np.random.default_rng(seed)
        labels = np.arange(50) % 2
        scores = random.normal(size=(50, 1)) + random.normal(size=(50, 4)) + 2 * labels[:, None]
        return ensembler().fit(scores, labels).blend_weights_.min()

    assert np.mean([smallest_weight(seed) for seed in range(10)]) > 0.18


def test_a_small_k_favours_the_model_that_is_good_at_the_top():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=8000)
    general = random.normal(size=8000) + 1.5 * labels
    # The general model's surest rows are a coin toss, which only the weaker model can call.
    general[:800] = 4 + random.normal(size=800)
    scores = np.column_stack([general, random.normal(size=8000) + 0.8 * labels])
    on_auc = ensembler().fit(scores, labels).blend_weights_
    on_top = ensembler("precision_at_k", k=0.05).fit(scores, labels).blend_weights_
    assert on_top[1] > on_auc[1] + 0.1


def test_keeps_the_fine_ordering_also_beyond_the_training_range():
    model = ensembler(monotonic_cst=[1]).fit(X[:, :1], y)
    assert (np.diff(model.decision_function(np.linspace(-50, 50, 5000)[:, None])) > 0).all()


def test_weights_show_each_models_part_and_direction():
    weights = ensembler().fit(X * [1, -1, 1], y).blend_weights_
    assert weights == pytest.approx(X.std(axis=0) / X.std(axis=0).sum() * [1, -1, 1], abs=0.06)


def test_a_score_that_contradicts_its_constraint_is_left_out():
    model = ensembler(monotonic_cst={0: -1, 1: 1}).fit(X, y)
    assert model.blend_weights_[0] == 0 < model.blend_weights_[1]


def test_pos_label_changes_the_event_and_not_the_scale():
    labels = np.where(y == 1, "good", "bad")
    model = ensembler("precision_at_k", k=0.1, pos_label="bad").fit(X, labels)
    assert roc_auc_score(y_test, model.decision_function(X_test)) > BEST - 0.005
    flagged = model.flag(X_test)
    assert flagged.mean() == pytest.approx(0.1, abs=0.03)
    assert y_test[flagged].mean() < 0.15


def test_sample_weights():
    # Unweighted, the mislabelled copies would cancel the first column.
    both, labels = np.vstack([X, X * [-1, 1, 1]]), np.tile(y, 2)
    weights = np.repeat([1, 0.01], len(y))
    assert ensembler().fit(both, labels, weights).blend_weights_[0] > 0.3
    ignored = ensembler().fit(both, labels, weights.round()).decision_function(X_test)
    assert (ignored == ensembler().fit(X, y, np.ones(len(y))).decision_function(X_test)).all()


def test_raw_features_correct_the_scores():
    def frame(X, y):
        random = np.random.default_rng(len(y))
        region = np.where(random.random(len(y)) < 0.2 + 0.6 * y, "north", "south")
        return pd.DataFrame({"region": region, "a": X[:, 0], "b": X[:, 1], "c": X[:, 2]})

    model = ensembler(score_columns=["a", "b", "c"]).fit(frame(X, y), y)
    assert model.blend_weights_[0] == 0
    assert model.score(frame(X_test, y_test), y_test) > BEST + 0.03
    with pytest.raises(ValueError, match='"region" is categorical.*score_columns'):
        ensembler().fit(frame(X, y), y)


@pytest.mark.parametrize("passthrough", [False, True])
@pytest.mark.parametrize("cv", [3, "prefit"])
def test_as_the_final_estimator_of_a_stack(cv, passthrough):
    bases = [("linear", LogisticRegression()), ("bayes", GaussianNB())]
    for _, base in bases:
        base.fit(*numbers(seed=1))
    final = ensembler(score_columns=range(2))
    stack = StackingClassifier(bases, final, cv=cv, passthrough=passthrough).fit(*numbers(800))
    table, labels = numbers(2000, seed=2)
    best = roc_auc_score(labels, 2 * table[:, 0] - table[:, 1])
    assert roc_auc_score(labels, stack.predict_proba(table)[:, 1]) > best - 0.02


def test_saved_models_agree_on_any_number_of_threads(tmp_path):
    for n_jobs in (1, 3):
        model = ensembler(score_columns=[0, 1], n_jobs=n_jobs).fit(X, y)
        model.save(tmp_path / f"{n_jobs}.json")
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "3.json").read_bytes()
    loaded = load(tmp_path / "1.json")
    assert type(loaded) is ExactBoostEnsembler and loaded.score_columns == [0, 1]
    assert (loaded.blend_weights_ == model.blend_weights_).all()
    assert (loaded.decision_function(X_test) == model.decision_function(X_test)).all()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_sql_and_explanations_match_the_scores(dialect):
    frame = pd.DataFrame({"p": expit(X[:, 0]), "select": -X[:, 1], "vote": X[:, 2] > 0})
    frame.loc[::9, "p"] = np.nan
    model = ensembler(n_rounds=20).fit(frame[300:], y[300:])
    frame.loc[:5, "select"] = [np.nan, np.inf, -np.inf, 20, -1e4, 1e-320]
    rows = frame[:300]
    scores = pytest.approx(model.decision_function(rows), abs=1e-9)
    assert evaluate(model.to_sql(dialect), rows, dialect) == scores
    assert model.explain(rows).sum(axis=1) + model.intercept_ == scores


@pytest.mark.parametrize(
    "params, options, message",
    [
        ({"score_columns": []}, {}, "score_columns: must be at least one"),
        ({"score_columns": [3]}, {}, "score_columns: X has 3 columns"),
        ({"special_values": {1: [-1]}}, {}, "column 1 has special values"),
        ({}, {"init_score": X[:, 0]}, "takes no init_score"),
    ],
)
def test_refusals(params, options, message):
    with pytest.raises(ValueError, match=message):
        ensembler(**params).fit(X, y, **options)
