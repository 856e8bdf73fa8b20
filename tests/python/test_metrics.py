"""The metrics against scikit-learn, SciPy and brute force."""

from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score, roc_curve

from exactboost import metrics

ALL = [metrics.auc, metrics.ks, metrics.precision_at_k]


def tied(seed, rows=60):
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % 3 == 0).astype(int)
    return y, random.integers(0, 8, rows) + y * random.integers(-2, 3), random.integers(0, 4, rows)


@pytest.mark.parametrize("seed", range(10))
def test_auc_and_ks_agree_with_scikit_learn_and_scipy(seed):
    y, scores, weights = tied(seed)
    for w in (None, weights * 0.37):
        expected = roc_auc_score(y, scores, sample_weight=w)
        assert metrics.auc(y, scores, sample_weight=w) == pytest.approx(expected)
        false_rate, true_rate, _ = roc_curve(y, scores, sample_weight=w)
        assert metrics.ks(y, scores, sample_weight=w) == pytest.approx(max(true_rate - false_rate))
    expected = ks_2samp(scores[y == 0], scores[y == 1]).statistic
    assert metrics.ks(y, scores, two_sided=True) == pytest.approx(expected)


@pytest.mark.parametrize("k", range(1, 7))
def test_precision_is_the_mean_over_all_orders_of_the_ties(k):
    y, scores = np.array([1, 0, 1, 0, 0, 1]), np.array([3, 2, 2, 2, 1, 1])
    orders = (sorted(order, key=lambda row: -scores[row]) for order in permutations(range(6)))
    expected = np.mean([y[order[:k]].mean() for order in orders])
    assert metrics.precision_at_k(y, scores, k=k) == pytest.approx(expected)
    assert metrics.precision_at_k(y, scores, k=np.int32(k)) == pytest.approx(expected)
    assert metrics.precision_at_k(y, scores, k=k / 6) == pytest.approx(expected)


def test_weights_count_as_repeated_rows():
    y, scores, weights = tied(0)
    repeated = np.repeat(y, weights), np.repeat(scores, weights)
    for k in (None, 11, 0.3):
        weighted = metrics.precision_at_k(y, scores, k=k, sample_weight=weights)
        assert weighted == pytest.approx(metrics.precision_at_k(*repeated, k=k))


@pytest.mark.parametrize("margin", [0, 0.125, 0.3])
def test_margin_losses_follow_their_definitions(margin):
    y, scores, _ = tied(1)
    scores = scores / 8
    lowered = scores - margin * y
    negatives, positives = lowered[y == 0], lowered[y == 1]
    expected = {
        "auc": np.mean(negatives[:, None] < positives),
        "ks": max(np.mean(negatives <= t) - np.mean(positives <= t) for t in lowered),
        "precision_at_k": metrics.precision_at_k(y, lowered),
    }
    for metric, value in expected.items():
        loss = metrics.margin_loss(y, scores, metric=metric, margin=margin)
        assert loss == pytest.approx(1 - value)


@pytest.mark.parametrize("y", [[1, 1, 0, 0], [0, 0, 1, 1]])
def test_constant_scores_earn_nothing(y):
    scores = [7] * 4
    assert (metrics.auc(y, scores), metrics.ks(y, scores)) == (0.5, 0)
    assert metrics.precision_at_k(y, scores, k=2) == 0.5


def test_no_tolerance_merges_scores():
    assert metrics.auc([0, 1], [0, 1e-12]) == 1


@pytest.mark.parametrize("metric", ALL)
def test_no_counter_overflows(metric):
    assert metric(np.repeat([0, 1], 70_000), np.arange(140_000)) == 1


@pytest.mark.parametrize("metric", ALL)
def test_extreme_weights_stay_in_range(metric):
    y, scores, _ = tied(2)
    weights = np.logspace(-8, 8, len(y))
    assert 0 <= metric(y, scores, sample_weight=weights) <= 1
    assert 1 - 1e-12 <= metric(y, y, sample_weight=weights) <= 1


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series, pl.Series, pa.array])
def test_any_container_and_pos_label(container):
    y, scores = container(["bad", "good", "bad", "good"]), container([0.9, 0.6, 0.5, 0.1])
    assert metrics.auc(y, scores, pos_label="bad") == 0.75
    assert metrics.auc(y, scores) == 0.25


@pytest.mark.parametrize(
    ("y", "scores", "options", "cause"),
    [
        ([0, 1, 1], [1, 2, 3], {"k": 10}, "invalid k.*10"),
        ([0, 1, 1], [1, 2, 3], {"k": 0}, "invalid k"),
        ([0, 1, 1], [1, 2, 3], {"k": -1}, "invalid k"),
        ([0, 1, 1], [1, 2, 3], {"k": 2.0}, "invalid k"),
        ([0, 1, 1], [1, 2, 3], {"k": True}, "invalid k"),
        ([0, 1, 1], [1, 2, 3], {"pos_label": 2}, "pos_label"),
        ([0, 1, 1], [1, 2, 3], {"sample_weight": [1, -1, 1]}, "sample_weight"),
        ([0, 1, 1], [1, 2, 3], {"sample_weight": [0, 1, 1]}, "one class"),
        ([1, 1, 1], [1, 2, 3], {}, "one class"),
        ([0, 1, 2], [1, 2, 3], {}, "binary"),
        ([0, 1, 1], [1, np.nan, 3], {}, "y_score contains NaN"),
        ([0, 1, 1], [1, 2], {}, "2 values for 3"),
        ([0, 1, 1], np.ones((3, 2)), {}, "y_score"),
        ([0, 1, 1], ["1", "2", "3"], {}, "y_score"),
        ([], [], {}, "no rows"),
    ],
)
def test_errors_name_the_cause(y, scores, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        metrics.precision_at_k(y, scores, **options)
