"""Few rules, searched for on the metric."""

import re
from functools import cache

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from synthetic import METRICS

from exactboost import ExactBoostClassifier, Scorecard, metrics, plot

QUEUE = {"metric": "precision_at_k", "k": 0.05}
TOP = {"precision_at_k": {"k": 0.05}, "recall_at_fpr": {"max_fpr": 0.03}}


def payments(rows, seed):
    """Three broad signals rank most rows, and three narrow patterns fill the top."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(0, 1000, (rows, 7)), columns=list("abcdefg"))
    X["shop"] = random.choice([f"shop {it}" for it in range(40)], rows)
    narrow = [(X.d > 900) & (X.e > 800), X.shop.isin(["shop 3", "shop 7"]) & (X.f > 600), X.g > 990]
    risk = expit(-4.5 + 1.2 * (X[["a", "b", "c"]] > 500).sum(axis=1) + 3.5 * np.any(narrow, axis=0))
    return X, random.random(rows) < risk.to_numpy(), risk.to_numpy()


X, y, _ = payments(12_000, 0)
X_new, y_new, risk_new = payments(40_000, 1)


@cache
def rules(count, **params):
    return ExactBoostClassifier(max_rules=count, random_state=0, **params).fit(X, y)


@pytest.mark.parametrize("metric", TOP)
def test_three_rules_serve_their_own_metric(metric):
    own, for_auc = rules(3, metric=metric, **TOP[metric]), rules(3)
    found = [it.decision_function(X_new) for it in (own, for_auc)]
    at_the_top = [getattr(metrics, metric)(y_new, it, **TOP[metric]) for it in found]
    assert at_the_top[0] > 1.15 * at_the_top[1]
    assert roc_auc_score(y_new, found[1]) > roc_auc_score(y_new, found[0]) + 0.01


@pytest.mark.parametrize("count", [1, 3, 8])
def test_flag_takes_about_k_and_stays_within_max_fpr(count):
    assert rules(count, **QUEUE).flag(X_new).mean() == pytest.approx(0.05, abs=0.008)
    limited = rules(count, metric="recall_at_fpr", max_fpr=0.03)
    assert 0.015 < limited.flag(X_new)[~y_new].mean() < 0.034


@pytest.mark.parametrize(("count", "caution"), [(1, 0.02), (3, 0.03), (8, 0.07), (60, 0.08)])
def test_the_flagged_rows_are_not_given_more_risk_than_they_have(count, caution):
    model = rules(count, **QUEUE)
    chances, flagged = model.predict_proba(X_new)[:, 1], model.flag(X_new)
    # Here a few rules are better than their teacher, so part of their gain is taken for optimism.
    assert -caution < chances[flagged].mean() - risk_new[flagged].mean() < 0.02
    assert chances.mean() == pytest.approx(risk_new.mean(), abs=0.01)


@pytest.mark.parametrize("count", [3, 30])
def test_rules_for_noise_promise_nothing(count):
    labels = np.random.default_rng(0).random(3_000) < 0.2
    model = ExactBoostClassifier(max_rules=count, random_state=0, **QUEUE).fit(X[:3_000], labels)
    assert np.quantile(model.predict_proba(X_new)[:, 1], 0.975) < 0.26


@pytest.mark.filterwarnings("ignore:monotonic_cst runs against")
@pytest.mark.parametrize("metric", METRICS + ["partial_auc", "recall_at_fpr", "average_precision"])
def test_every_metric_takes_weights_groups_time_and_constraints(metric):
    random, rows = np.random.default_rng(0), 3_000
    model = ExactBoostClassifier(
        metric,
        max_rules=4,
        max_depth=2,
        monotonic_cst={"d": 1, "a": -1},
        interaction_cst=[["d", "e"], ["a", "shop"]],
        random_state=0,
    )
    more = {"groups": np.arange(rows) // 3, "time": np.arange(rows)}
    table = model.fit(X[:rows], y[:rows], random.exponential(size=rows), **more).rule_table()
    assert 1 < len(table["rule"]) <= 5 and table["n_features"].max() <= 2
    for rule in table["rule"][1:]:
        read = set(re.findall(r"(\w+) in \{", rule))
        assert read <= {"d", "e"} or read <= {"a", "shop"} or read <= set("bcfg")
    some, scores = X_new[:2_000], model.decision_function(X_new[:2_000])
    assert (model.decision_function(some.assign(d=some.d + 200, a=some.a - 200)) >= scores).all()
    assert roc_auc_score(y_new[:2_000], scores) > 0.53


def test_cuts_are_round_and_lists_of_levels_short():
    text = " ".join(rules(6).rule_table()["rule"])
    cuts = [float(it) for it in re.findall(r"(?<=[( ])[\d.]+(?=[,\]])", text)]
    assert 500 in cuts and np.mean([cut % 5 == 0 for cut in cuts]) > 0.8
    shops = set(re.findall(r"shop \d+", text))
    assert shops >= {"shop 3", "shop 7"} and len(shops) <= 4


def test_a_lone_category_of_many_levels_gets_rules_and_an_unseen_level_goes_with_most_rows():
    random = np.random.default_rng(0)
    shop = random.integers(200, size=10_000)
    table, labels = (
        pd.DataFrame({"shop": [f"s{it}" for it in shop]}),
        random.random(10_000) < shop / 400,
    )
    model = ExactBoostClassifier(max_rules=5, n_rounds=200, random_state=0).fit(table, labels)
    assert model.score(table, labels) > 0.6
    assert model.decision_function({"shop": "new"}) == np.median(model.decision_function(table))


def test_a_short_model_does_not_read_the_time():
    days = np.datetime64("2020-01-01") + np.arange(6_000) // 10
    table = X[:6_000].assign(day=days)
    labels = y[:6_000] | (np.random.default_rng(0).random(6_000) < np.linspace(0, 0.6, 6_000))
    model = ExactBoostClassifier(max_rules=5, derived_features=False, random_state=0)
    assert model.fit(table, labels).time_ == "day"
    assert "day" not in " ".join(model.rule_table()["rule"])


def test_one_model_on_any_number_of_threads():
    one, many = (rules(5, n_jobs=it, **QUEUE).decision_function(X_new) for it in (1, 4))
    assert np.array_equal(one, many)


@pytest.mark.parametrize("table", [np.zeros((40, 2)), np.arange(8.0).reshape(4, 2)], ids=len)
def test_a_table_with_nothing_to_find_still_fits(table):
    model = ExactBoostClassifier(max_rules=3, **QUEUE).fit(table, np.arange(len(table)) % 2)
    assert np.isfinite(model.decision_function(table)).all()


def meeting(rule, table):
    """The rows that meet a rule, from its words."""
    met = np.ones(len(table), bool)
    for name, bins in re.findall(r"(\w+) in \{(.*?)\}", rule):
        if name == "shop":
            met &= table.shop.isin(re.findall(r'"(.*?)"', bins))
        else:
            low, high = map(float, re.match(r"\((.*?), (.*?)[\])]", bins).groups())
            met &= (table[name] > low) & (table[name] <= high)
    return np.asarray(met)


@pytest.mark.parametrize("pos_label", [True, False])
def test_rule_table_measures_each_rule_as_its_words_say(pos_label):
    model = ExactBoostClassifier(max_rules=5, derived_features=False, pos_label=pos_label, **QUEUE)
    model.set_params(random_state=0).fit(X, y)
    rows, labels = X_new[:4_000], y_new[:4_000]
    weights, events = np.random.default_rng(0).integers(3, size=4_000), labels == pos_label
    table = pd.DataFrame(model.rule_table(rows, labels, value="a", sample_weight=weights))
    met = np.array([meeting(rule, rows) for rule in table.rule])

    def precision(kept):
        scores = (table.log_odds[kept].to_numpy() @ met[kept]).round(9) * (1 if pos_label else -1)
        return metrics.precision_at_k(events, scores, k=0.05, sample_weight=weights)

    assert_allclose(table["count"], met @ weights)
    assert_allclose(table.share, met @ weights / weights.sum())
    assert_allclose(table.event_rate, met @ (weights * events) / (met @ weights))
    assert_allclose(table.recall, met @ (weights * events) / (weights @ events))
    assert_allclose(table.value, met @ (weights * events * rows.a))
    assert_allclose(table.value_share, table.value / table.value[0])
    losses = [precision(table.index >= 0) - precision(table.index != at) for at in table.index]
    assert_allclose(table.metric_loss, losses, atol=1e-9)
    assert max(losses) > 0.001


def test_a_value_need_not_be_a_feature_and_a_wrong_one_is_named():
    model, rows, labels = rules(3, **QUEUE), X_new[:500], y_new[:500]
    frame = pl.from_pandas(rows.assign(loss=2.0))
    assert model.rule_table(frame, labels, value="loss")["value"][0] == 2 * labels.sum()
    with pytest.raises(ValueError, match="no such column"):
        model.rule_table(rows, labels, value="loss")
    with pytest.raises(ValueError, match="value must be finite"):
        model.rule_table(rows, labels, value=np.full(500, np.nan))
    with pytest.raises(TypeError, match="both X and y"):
        model.rule_table(rows)


def test_the_plot_shows_each_size_beside_the_full_model():
    matplotlib.use("Agg")
    model = ExactBoostClassifier(random_state=0, **QUEUE)
    few, full = plot.rule_counts(model, X, y, X_new, y_new, counts=[3, 1]).lines
    assert list(few.get_ydata()) == [rules(it, **QUEUE).score(X_new, y_new) for it in (1, 3)]
    assert full.get_ydata()[0] == model.fit(X, y).score(X_new, y_new)
    with pytest.raises(TypeError, match="no max_rules"):
        plot.rule_counts(Scorecard(), X, y, X_new, y_new)
