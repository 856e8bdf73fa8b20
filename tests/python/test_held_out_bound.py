"""The bound from held-out rows: against SciPy, and its coverage of a known population."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from synthetic import METRICS, numbers, quick

from exactboost import ExactBoostEnsembler

pytestmark = pytest.mark.slow

X, y = numbers(400)
X_all, y_all = numbers(200_000, seed=1)


@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.parametrize("metric", METRICS)
def test_it_covers_the_population_and_is_near_it(metric, pos_label):
    # A coarse model has ties across every cut.
    model = quick(metric, k=0.2, n_estimators=2, n_rounds=4, pos_label=pos_label).fit(X, y)
    truth = 1 - model.score(X_all, y_all)
    samples = zip(np.split(X_all, 200), np.split(y_all, 200), strict=True)
    bounds = [model.generalization_bound(*rows, 0.2, held_out=True).bound for rows in samples]
    assert np.mean(np.less(bounds, truth)) <= 0.2
    assert np.median(bounds) < truth + 0.16


def test_auc_is_hoeffdings_bound():
    model, rows = ExactBoostEnsembler(random_state=0).fit(X, y), (X_all[:900], y_all[:900])
    found = model.generalization_bound(*rows, held_out=True)
    loss, trials = 1 - model.score(*rows), np.bincount(rows[1]).min()

    def surprise(p):
        return trials * special.rel_entr([loss, 1 - loss], [p, 1 - p]).sum() + np.log(0.05)

    assert (found.margin_loss, found.theta, found.complexity) == pytest.approx((loss, 0, 0))
    assert found.bound == pytest.approx(optimize.brentq(surprise, loss, 0.99))


@pytest.mark.parametrize("n_rows", [50, 200_000])
def test_ks_is_clopper_and_pearsons_at_the_threshold(n_rows):
    model = quick("ks").fit(X, y, np.arange(400) % 3, init_score=X[:, 0])
    table, labels, start = X_all[:n_rows], y_all[:n_rows], X_all[:n_rows, 0]
    wrong = model.flag(table, start) != labels
    tests = [stats.binomtest(wrong[labels == c].sum(), (labels == c).sum()) for c in (0, 1)]
    found = model.generalization_bound(table, labels, held_out=True, init_score=start)
    assert found.bound == pytest.approx(sum(test.proportion_ci().high for test in tests))


def test_the_margin_bound_refuses_a_fit_on_groups():
    with pytest.raises(ValueError, match="held-out"):
        quick().fit(X, y, groups=np.arange(400) // 2).generalization_bound(X, y)
