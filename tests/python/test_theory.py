"""The bound's terms against independent arithmetic, and its coverage on a known population."""

import itertools
from math import comb, log, sqrt

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.exceptions import NotFittedError

from exactboost import ExactBoostClassifier, metrics, plot

METRICS = ["auc", "ks", "precision_at_k"]


def fit(X, y, metric="auc", **options):
    options = {"max_depth": 1, "n_estimators": 2, "n_rounds": 15, "random_state": 0} | options
    return ExactBoostClassifier(metric, n_jobs=1, **options).fit(X, y)


def normal_rows(rows, gaps=(5.0, 1.0)):
    random = np.random.default_rng(0)
    y = random.random(rows) < 0.4
    return random.normal(size=(rows, len(gaps))) + np.outer(y, gaps), y


def total_variation(model, X):
    """Of an additive model, read from its scores as one column moves at a time."""
    total = 0.0
    for column in range(X.shape[1]):
        probe = np.tile(X[0], (len(X), 1))
        probe[:, column] = np.sort(X[:, column])
        total += np.abs(np.diff(model.decision_function(probe))).sum()
    return total


def enumerated_capacity(rows, sums, walks):
    """The union bound over so many single sets and orders, from every draw of signs."""
    signs = np.array(list(itertools.product([-1, 1], repeat=rows)))
    total = signs.sum(axis=1)
    best_start = (np.maximum(signs.cumsum(axis=1), 0).max(axis=1) * 2) - total
    tails = [
        sums * np.mean(total >= r) + walks * np.mean(best_start >= r) for r in range(1, rows + 1)
    ]
    return np.minimum(tails, 1).sum() + np.abs(total).mean()


@pytest.fixture(scope="module")
def small():
    """14 negatives and 12 positives: a continuous column, a flag with NaN, and three levels."""
    y = np.arange(26) >= 14
    columns = {
        "amount": np.arange(26.0),
        "flag": np.resize([0, 1, np.nan, 1], 26),
        "home": np.resize(["own", "rent", "other"], 26),
    }
    # The flag picks 2 · 4 sets of rows and the levels 2³. The amount has two orders.
    return pd.DataFrame(columns), y, [enumerated_capacity(n, 8 + 8, 2) for n in (14, 12)]


@pytest.mark.parametrize("metric", ["auc", "ks"])
def test_penalties_of_a_small_case(small, metric):
    X, y, (c0, c1) = small
    found = fit(X, y, metric).generalization_bound(X, y, delta=0.1)
    assert found.complexity == pytest.approx((c0 / 14 + c1 / 12) / found.theta)
    assert found.confidence == pytest.approx(3 * sqrt((1 / 14 + 1 / 12) * log(1920) / 2))
    assert found.vacuous and float(found) > 1 and "vacuous" in str(found)


@pytest.mark.parametrize(("k", "share"), [(None, 12 / 26), (5, 5 / 26), (0.3, 0.3)])
def test_precision_penalties_of_a_small_case(small, k, share):
    X, y, (c0, c1) = small
    found = fit(X, y, "precision_at_k", k=k).generalization_bound(X, y, delta=0.1)
    slope = min(max(16 * c0 / part, 16 * c1 / (16 - part)) for part in range(1, 16))
    assert found.k == pytest.approx(share)
    assert found.complexity == pytest.approx(slope / (found.theta * share * 26))
    assert found.confidence == pytest.approx(3 * sqrt(log(1920 * 30) / 52) / share)


def test_penalties_of_rules_with_two_conditions():
    X = np.random.default_rng(0).integers(3, size=(600, 2))
    y = (X[:, 0] == 2) ^ (X[:, 1] == 2)
    model = fit(X, y, max_depth=2, n_rounds=60, derived_features=False)
    found = model.generalization_bound(X, y)
    # Each class has 6 + 6 conditions.
    slope = 0.0
    for n in np.bincount(y):
        tails = stats.binom.sf(np.ceil((n + np.arange(1, n + 1)) / 2) - 1, n, 0.5)
        slope += (np.minimum(2 * comb(13, 2) * tails, 1) + 2 * tails).sum() / n
    assert found.complexity == pytest.approx(slope / found.theta)
    assert found.confidence == pytest.approx(
        3 * sqrt((1 / np.bincount(y)).sum() * log(96 * 6 / 0.05) / 2)
    )


@pytest.mark.parametrize("pos_label", [True, False])
@pytest.mark.parametrize("metric", METRICS)
def test_margin_loss_is_that_of_the_scaled_scores_at_the_best_margin(metric, pos_label):
    X, y = normal_rows(6000)
    model = fit(X, y, metric, pos_label=pos_label)
    scores = model.decision_function(X) / total_variation(model, X) * (1 if pos_label else -1)
    grid = 2 ** (-np.arange(1, 96) / 8)
    losses = model.margin_curve(X, y, grid).losses
    for margin, loss in zip(grid, losses, strict=True):
        # A gap may equal the margin exactly, and rounding then decides its side.
        least, most = (
            metrics.margin_loss(y == pos_label, scores, metric=metric, margin=margin * factor)
            for factor in (1 - 1e-9, 1 + 1e-9)
        )
        assert least - 1e-12 <= loss <= most + 1e-12

    found = model.generalization_bound(X, y)
    sums = losses + found.complexity * found.theta / grid + found.confidence
    assert (found.theta, float(found)) == pytest.approx((grid[sums.argmin()], sums.min()))
    assert not found.vacuous and "vacuous" not in str(found)

    margins, curve = model.margin_curve(X, y)
    assert margins == pytest.approx(np.linspace(0, np.ptp(scores), 101))
    assert np.all(np.diff(curve) >= 0) and curve[0] < 0.1 < curve[-1]


@pytest.mark.parametrize("metric", METRICS)
def test_bounds_cover_the_population_loss(metric):
    # The population is a weighted table, so its loss is exact.
    cells = np.array(list(itertools.product(range(16), range(16), [0, 1])))
    X, y = cells[:, :2], cells[:, 2]
    chance = stats.binom.pmf(X[:, 0], 15, 0.2 + 0.55 * y) * (0.6 - 0.2 * y) / 16
    random = np.random.default_rng(0)
    for _ in range(20):
        rows = random.choice(len(cells), 8000, p=chance)
        model = fit(X[rows], y[rows], metric)
        found = model.generalization_bound(X[rows], y[rows], delta=0.2)
        options = {"sample_weight": chance} | ({"k": found.k} if found.k else {})
        loss = 1 - getattr(metrics, metric)(y, model.decision_function(X), **options)
        assert loss <= float(found) < 1


def test_the_plot_shows_the_curve():
    X, y = normal_rows(200)
    model = fit(X, y, "ks")
    ax = plot.margin_curve(model, X, y, ax=Figure().subplots())
    np.testing.assert_array_equal(ax.lines[0].get_data(), model.margin_curve(X, y))
    assert "KS" in ax.get_ylabel()


def test_memorised_noise_gets_no_promise():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((400, 10)))
    y = random.random(400) < 0.5
    model = fit(X, y, n_rounds=400)
    assert model.score(X, y) > 0.6
    assert model.generalization_bound(X, y).vacuous


def test_a_constant_model_loses_at_every_margin():
    X, y = np.zeros((40, 1)), np.arange(40) % 2
    assert fit(X, y).generalization_bound(X, y).margin_loss == 1


def test_what_the_proof_does_not_cover_is_refused():
    X, y = normal_rows(200)
    model = ExactBoostClassifier(n_estimators=1, n_rounds=3)
    with pytest.raises(NotFittedError):
        model.generalization_bound(X, y)
    with pytest.raises(ValueError, match="sample_weight"):
        model.fit(X, y, sample_weight=1 + y).generalization_bound(X, y)
    model.fit(X, y, init_score=X[:, 0])
    for method in (model.generalization_bound, model.margin_curve):
        with pytest.raises(ValueError, match="sums of rules.*init_score"):
            method(X, y)
    model.fit(X, y)
    with pytest.raises(ValueError, match="training rows"):
        model.generalization_bound(X[:100], y[:100])
    with pytest.raises(ValueError, match="100 labels for 200 rows"):
        model.generalization_bound(X, y[:100])
    for delta in (0, 1, np.nan):
        with pytest.raises(ValueError, match="delta"):
            model.generalization_bound(X, y, delta)
    with pytest.raises(ValueError, match="margin"):
        model.margin_curve(X, y, [-0.1])


def test_copies_that_the_fit_found_are_not_the_users_groups():
    random = np.random.default_rng(0)
    rows = random.normal(size=(500, 4))
    labels = rows[:, 0] + random.logistic(size=500) > 0
    drawn = random.integers(500, size=2_000)
    model = ExactBoostClassifier(max_depth=1, derived_features=False, random_state=0)
    model.fit(rows[drawn], labels[drawn])
    found = model.generalization_bound(rows[drawn], labels[drawn])
    assert found.bound >= 1 - model.score(rows, labels)
