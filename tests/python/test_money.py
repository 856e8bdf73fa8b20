"""What a queue catches in each period, and what flags are worth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from exactboost import evaluation, metrics

random = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "score": random.normal(size=2_000).round(1),
        "day": random.integers(40, size=2_000),
        "amount": random.lognormal(4, 1, 2_000),
        "weight": random.integers(1, 4, 2_000),
    }
)
y = random.logistic(size=2_000) < 2 * ROWS.score.to_numpy() - 1


@pytest.mark.parametrize("k", [5, 0.2, None])
def test_per_period_is_each_periods_own_metric_pooled(k):
    taken = events = money = 0
    for _, day in ROWS.assign(y=y).groupby("day"):
        own = {"k": k, "sample_weight": day.weight, "higher_is_event": True}
        size = {5: 5, 0.2: 0.2 * day.weight.sum(), None: day.weight @ day.y}[k]
        taken += size
        events += size * metrics.precision_at_k(day.y, day.score, **own)
        share = metrics.capture_at_k(day.y, day.score, value=day.amount, **own)
        money += share * (day.amount * day.weight) @ day.y
    given = {"k": k, "per": ROWS.day, "sample_weight": ROWS.weight}
    assert metrics.precision_at_k(y, ROWS.score, **given) == pytest.approx(events / taken)
    caught = metrics.capture_at_k(y, ROWS.score, value=ROWS.amount, **given)
    assert caught == pytest.approx(money / ((ROWS.amount * ROWS.weight) @ y))


def test_a_short_period_is_taken_whole_and_times_count_by_their_date():
    days = pd.to_datetime(["2024-01-01 09:00"] * 2 + ["2024-01-01 17:00", "2024-01-02 09:00"])
    labels, scores = [1, 0, 1, 0], [0.9, 0.8, 0.1, 0.2]
    assert metrics.precision_at_k(labels, scores, k=2, per=days) == pytest.approx(1 / 3)
    assert metrics.capture_at_k(labels, scores, k=2, per=days) == 0.5
    with pytest.raises(ValueError, match="missing label"):
        metrics.precision_at_k(labels, scores, k=2, per=["a", None, "a", "a"])
    with pytest.raises(ValueError, match="invalid k"):
        metrics.precision_at_k(labels, scores, k=1.5, per=days)


def test_the_scorer_reads_each_folds_own_values_and_days():
    model, folds = LogisticRegression(max_iter=500), [(np.arange(1_000), np.arange(1_000, 2_000))]
    scoring = metrics.scorer("capture_at_k", k=3, value="amount", per="day")
    (found,) = cross_val_score(model, ROWS, y, cv=folds, scoring=scoring)
    test = ROWS[1_000:]
    scores = model.fit(ROWS[:1_000], y[:1_000]).decision_function(test)
    assert found == metrics.capture_at_k(y[1_000:], scores, k=3, value=test.amount, per=test.day)
    with pytest.raises(ValueError, match="per goes with"):
        metrics.scorer("auc", per="day")


def gains(flags):
    return flags * (np.where(y, ROWS.amount, -0.1 * ROWS.amount) - 5)


MONEY = {"value": ROWS.amount, "cost": 5, "forgone": 0.1 * ROWS.amount}


def test_the_cutoff_table_takes_off_what_is_forgone():
    table = evaluation.cutoff_table(y, ROWS.score, cutoffs=[1, 0, -1], **MONEY)
    assert_allclose(table["net"], [gains(ROWS.score >= it).sum() for it in (1, 0, -1)])
    assert table["forgone"][0] == pytest.approx(0.1 * ROWS.amount[(ROWS.score >= 1) & ~y].sum())


def test_money_has_students_intervals():
    first, second = ROWS.score > 0, ROWS.score > 0.5
    assert metrics.net_value(y, first, **MONEY) == pytest.approx(gains(first).sum())
    alone = metrics.confidence_interval(y, first, metric="net_value", **MONEY)
    assert_allclose(
        alone[1:], 2_000 * np.array(stats.ttest_1samp(gains(first), 0).confidence_interval())
    )
    found = metrics.compare(y, first, second, metric="net_value", **MONEY)
    paired = stats.ttest_rel(gains(first), gains(second))
    assert_allclose(found[1:], [*(2_000 * np.array(paired.confidence_interval())), paired.pvalue])
    with pytest.raises(TypeError, match="True where a row is flagged"):
        metrics.net_value(y, ROWS.score, **MONEY)


def test_long_ids_of_teams_stay_apart():
    teams = 2**60 + np.array([0, 0, 1, 1])
    assert metrics.precision_at_k([1, 0, 0, 1], [4, 3, 1, 2], k=1, per=teams) == 1
