"""Cards of few features, for a metric at the top of the list."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_curve
from synthetic import loans

from exactboost import Scorecard, metrics

TOP = {"precision_at_k": {"k": 0.05}, "recall_at_fpr": {"max_fpr": 0.03}}


@pytest.mark.parametrize("metric", TOP)
def test_a_small_card_serves_its_own_metric(metric):
    def table(seed):
        """Three columns tell a little of every row, and three tell much of a few."""
        random = np.random.default_rng(seed)
        values = random.random((20_000, 6))
        log_odds = -4 + 1.2 * (values[:, :3] > 0.5).sum(axis=1) + 3 * (values[:, 3:] > 0.98).any(1)
        return values, random.logistic(size=20_000) < log_odds

    (values, labels), (new, new_labels) = table(0), table(1)
    own = Scorecard(metric=metric, max_n_features=3, min_bin_share=0.01, **TOP[metric])
    for_auc = Scorecard(max_n_features=3, min_bin_share=0.01)
    found = [it.fit(values, labels).predict_proba(new)[:, 1] for it in (own, for_auc)]
    at_the_top = [getattr(metrics, metric)(new_labels, it, **TOP[metric]) for it in found]
    assert at_the_top[0] > at_the_top[1] + 0.02
    flagged = own.flag(new)
    assert found[0][flagged].mean() == pytest.approx(new_labels[flagged].mean(), abs=0.06)


def queue(rows, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 5)), columns=list("abcde"))
    return table, random.logistic(size=rows) < table.to_numpy() @ [2, 1.5, 1, 1, 1] - 2


def small_card(**parameters):
    return Scorecard("precision_at_k", k=0.05, max_n_features=3, **parameters)


def test_neither_a_dropped_column_nor_the_threads_shape_a_small_card():
    table, labels = queue(3_000)
    without = small_card(drop=["a"], n_jobs=1).fit(table.assign(a=table.a.round()), labels)
    card = small_card(drop=["a"], n_jobs=2).fit(table, labels)
    assert np.array_equal(card.points(table), without.points(table))


def test_a_small_card_warns_once_of_a_leak():
    table, labels = queue(3_000)
    with pytest.warns(UserWarning, match="predicts y almost perfectly") as caught:
        small_card().fit(table.assign(paid=labels + table.a / 100), labels)
    assert ["'paid'" in str(it.message).replace('"', "'") for it in caught] == [True]


def test_a_small_card_can_be_cut_close_to_its_limit():
    (table, labels), (new, new_labels) = queue(20_000), queue(100_000, seed=1)

    def share_of_limit_used(metric, max_fpr):
        """By the nearest cut-off. Three features of three bins give few totals to choose from."""
        card = Scorecard(metric, max_fpr=max_fpr, max_n_features=3, max_bins=3).fit(table, labels)
        fpr, *_ = roc_curve(new_labels, card.decision_function(new), drop_intermediate=False)
        return fpr[np.abs(fpr - max_fpr).argmin()] / max_fpr

    own, for_auc = (
        np.mean([abs(share_of_limit_used(metric, it) - 1) for it in (0.01, 0.02, 0.04, 0.08)])
        for metric in ("recall_at_fpr", "auc")
    )
    assert own < 0.1 < for_auc


def steps(rows, seed):
    """A step in the middle of each column ranks most rows. One near its end fills the top."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((rows, 3)), columns=list("abc"))
    log_odds = -5 + (1.6 * (table > 0.5) + 1.6 * (table > 0.9)).sum(axis=1)
    return table, random.random(rows) < expit(log_odds)


@pytest.mark.parametrize("metric", TOP)
def test_a_small_card_places_its_cuts_for_the_top_even_if_every_column_has_room(metric):
    (table, labels), (new, new_labels) = steps(20_000, 0), steps(100_000, 1)
    own = Scorecard(metric, max_n_features=6, max_bins=2, **TOP[metric]).fit(table, labels)
    for_auc = Scorecard(max_n_features=6, max_bins=2).fit(table, labels)

    def at_the_top(card):
        return getattr(metrics, metric)(new_labels, card.decision_function(new), **TOP[metric])

    assert at_the_top(own) > at_the_top(for_auc) + 0.02


def test_a_feature_is_binned_for_the_rows_that_can_reach_the_top():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"online": random.random(30_000) < 0.12, "amount": random.random(30_000)})
    cut = np.where(table.online, 0.6, 0.15)
    labels = random.random(30_000) < expit(-3.5 + 3 * table.online + 2 * (table.amount > cut))

    def cut_of(card):
        rows = pd.DataFrame(card.fit(table, labels).table())
        return rows.query("feature == 'amount'").upper.min()

    assert cut_of(Scorecard(max_bins=2)) == pytest.approx(0.15, abs=0.02)
    assert cut_of(small_card(max_bins=2)) == pytest.approx(0.6, abs=0.02)


def test_a_refit_still_weighs_the_features_for_the_top():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((30_000, 3)) < [0.15, 0.3, 0.5], columns=["online", *"ab"])
    # Most rows are ranked by b. Those that can reach the top are ranked by a.
    log_odds = np.where(table.online, -0.5 + 1.2 * table.a + 0.2 * table.b, -4 + 2.5 * table.b)
    labels = random.random(30_000) < expit(log_odds)

    def widest_of_the_two(card):
        points = pd.DataFrame(card.table()).groupby("feature").points
        return (points.max() - points.min())[["a", "b"]].idxmax()

    assert widest_of_the_two(Scorecard().fit(table, labels)) == "b"
    assert widest_of_the_two(small_card().fit(table, labels).refit(table, labels)) == "a"


@pytest.mark.parametrize("seed", range(4))
def test_a_small_card_keeps_every_limit_on_its_bins(seed):
    table, labels = loans(4_000)
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(labels))
    limits = {"max_bins": 3 + seed, "min_bin_share": 0.04, "trends": {"debt": "rising"}}
    card = small_card(special_values=[-999], **limits).fit(table, labels, weights)
    rows = pd.DataFrame(card.table())
    for _, bins in rows[rows["count"] >= 40].groupby("feature"):
        assert bins.sort_values("event_rate").points.is_monotonic_decreasing
    intervals = rows.dropna(subset="upper")
    assert intervals.groupby("feature").size().between(2, 3 + seed).all()
    assert intervals["count"].min() >= 0.04 * weights.sum()
    assert intervals.query("feature == 'debt'").event_rate.is_monotonic_increasing


@pytest.mark.parametrize("seed", range(3))
def test_a_small_card_invents_no_peak_or_valley(seed):
    card = small_card().fit(*queue(3_000, seed))
    assert set(pd.DataFrame(card.summary()).trend) == {"rising"}


@pytest.mark.parametrize("metric", ["auc", "recall_at_fpr"])
def test_a_kept_column_of_one_bin_is_not_blamed_on_the_scale(metric):
    for seed in range(40):
        random = np.random.default_rng(seed)
        table = pd.DataFrame({"shop": random.choice(list("abcdefghijkl"), 30)})
        card = Scorecard(metric, max_n_features=3, keep=["shop"])
        assert set(card.fit(table, np.arange(30) < 13).table()["feature"]) == {"shop"}
