"""A card's bins and columns: trends, groups, evidence, and what is left out."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss
from synthetic import loans

from exactboost import Scorecard, metrics

SHAPES = ["rising", "falling", "peak", "valley"]


def fitted(X, y, weights=None, **params):
    return Scorecard(**{"random_state": 0} | params).fit(X, y, weights)


def rows_of(card, feature):
    return pd.DataFrame(card.table()).query("feature == @feature")


def summary_of(card):
    return pd.DataFrame(card.summary()).set_index("feature")


def moves(card, feature):
    """The ways that the risk goes along the intervals, without repeats."""
    signs = np.sign(-np.diff(rows_of(card, feature).dropna(subset="upper").points))
    signs = signs[signs != 0]
    return signs[np.diff(signs, prepend=0) != 0].tolist()


def shaped(rows=6000, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(-1, 1, (rows, 5)), columns=[*SHAPES, "wave"])
    risk = X.rising - X.falling - 2 * X.peak**2 + 2 * X.valley**2 + np.sin(7 * X.wave)
    return X, (risk + random.logistic(size=rows) > 1).to_numpy()


@pytest.mark.parametrize("pos_label", ["bad", "good"])
def test_auto_finds_each_shape_of_the_events_risk_and_never_zigzags(pos_label):
    X, y = shaped()
    other = "good" if pos_label == "bad" else "bad"
    card = fitted(X, np.where(y, pos_label, other), pos_label=pos_label)
    assert [moves(card, name) for name in SHAPES] == [[1], [-1], [1, -1], [-1, 1]]
    assert summary_of(card).trend[SHAPES].tolist() == SHAPES
    assert len(moves(card, "wave")) <= 2


def test_given_trends_hold_whatever_the_data_says():
    X, y = shaped()
    card = fitted(X, y, trends={"wave": "free", "peak": "rising", "rising": "falling", 1: "auto"})
    assert len(moves(card, "wave")) > 2 and moves(card, "peak") == [1]
    assert summary_of(card).left_out["rising"] == "its event rates contradict the required trend"
    everywhere = fitted(X.assign(word="a"), y, trends="rising", monotonic_cst={"falling": -1})
    assert [moves(everywhere, name) for name in SHAPES] == [[1], [-1], [1], [1]]


def test_bins_are_limited_by_column():
    card = fitted(*shaped(), max_bins={"rising": 2, 2: 3})
    assert [len(rows_of(card, name)) - 1 for name in ("rising", "peak")] == [2, 3]
    assert 3 < len(rows_of(card, "falling")) - 1 <= 8


@pytest.mark.parametrize("params", [{}, {"max_n_features": 3}])
def test_no_points_run_against_the_event_rates(params):
    X, y = loans(3000)
    # Alone it goes with the risk. Beside debt it goes against it.
    echo = np.random.default_rng(1).normal(size=3000)
    X = X.assign(debt=X.debt.where(X.debt < -900, X.debt + 0.7 * echo), echo=X.debt.clip(-3) + echo)
    table = pd.DataFrame(fitted(X, y, special_values=[-999], **params).table())
    for _, rows in table[table["count"] >= 20].groupby("feature"):
        assert rows.sort_values("event_rate").points.is_monotonic_decreasing


def test_noise_and_copies_are_left_out_and_say_why():
    X, y = loans(4000)
    random = np.random.default_rng(1)
    extra = {f"noise {at}": random.normal(size=4000) for at in range(10)} | {
        "word": random.choice(list("abcdefghijklmnopqrst"), 4000),
        "cents": 100 * X.income + random.normal(size=4000),
        "dwelling": X.home.str.upper(),
        "same": 1.0,
    }
    card = fitted(X.assign(**extra), y)
    why = summary_of(card).left_out
    assert why.index.tolist() == [*X, *extra]
    assert why.index[why.isna()].tolist() == list(X) == list(pd.unique(card.table()["feature"]))
    assert why["noise 0":"word"].str.contains("noise").all() and "constant" in why["same"]
    assert why[["cents", "dwelling"]].tolist() == ["near copy of income", "near copy of home"]
    assert (
        summary_of(fitted(X, y, max_n_features=1)).left_out == "beyond max_n_features"
    ).sum() == 2


def test_a_card_that_ranks_nothing_says_so_and_lists_no_identifiers():
    X = pd.DataFrame({"id": [f"u{at}" for at in range(200)], "x": np.arange(200) % 5})
    with pytest.warns(UserWarning, match='ranks nothing: column "x" only holds'):
        card = fitted(X, np.arange(200) % 2, categorical_features=["id"])
    assert set(card.table()["feature"]) == {"x"}
    with pytest.raises(ValueError, match="raise pdo or decimals"):
        fitted(*loans(), pdo=0.01)


def test_many_small_levels_earn_no_false_confidence():
    random = np.random.default_rng(0)
    level, x = random.integers(400, size=12_000), random.normal(size=12_000)
    chance = expit(x + 0.6 * random.normal(size=400)[level] - 1)
    X, y = (
        pd.DataFrame({"x": x, "shop": np.char.add("s", level.astype(str))}),
        random.random(12_000) < chance,
    )
    cards = fitted(X[:5000], y[:5000]), fitted(X[:5000][["x"]], y[:5000])
    with_shops, without = (log_loss(y[5000:], it.predict_proba(X[5000:])) for it in cards)
    assert with_shops < without


def test_the_unit_of_the_weights_does_not_matter():
    X, y = shaped(2000)
    weights = np.random.default_rng(0).uniform(0.5, 2, 2000)
    X_new, y_new = shaped(2000, seed=1)
    cards = [fitted(X, y, each) for each in (weights, 0.3 * weights, None)]
    assert np.abs(cards[0].points(X) - cards[1].points(X)).mean() < 1
    losses = [log_loss(y_new, card.predict_proba(X_new)) for card in cards]
    assert losses[0] == pytest.approx(losses[2], rel=0.03)


def test_a_seed_changes_few_decisions():
    X, y = shaped(3000)
    first, second = (Scorecard(random_state=seed).fit(X, y).points(X) for seed in (0, 1))
    assert np.mean((first > np.median(first)) != (second > np.median(second))) < 0.015


def test_the_metric_shapes_the_card():
    # Likelihood would spend the one cut on the rare rows that are certain, and KS on the middle.
    random = np.random.default_rng(0)
    x = random.random(20_000)
    y = random.random(20_000) < 0.02 + 0.3 * x**3
    cards = {
        name: fitted(x[:, None], y, metric=name, max_bins=2, k=0.2)
        for name in ("ks", "precision_at_k")
    }
    assert cards["ks"].score(x[:, None], y) > metrics.ks(y, x) - 0.01
    assert cards["precision_at_k"].table()["upper"][0] > cards["ks"].table()["upper"][0] + 0.05


@pytest.mark.parametrize("pos_label", [0, 1])
def test_weights_of_evidence(pos_label):
    X, y = loans(2000)
    weights = 1 + np.arange(2000) % 3
    card = fitted(X, y, weights, pos_label=pos_label, max_bins=3)
    table, places, summary = card.table(), card.locate(X), summary_of(card)
    for column, name in enumerate(pd.unique(table["feature"])):
        shares = pd.crosstab(
            places[:, column], y == pos_label, weights, aggfunc="sum", normalize="columns"
        )
        woe = np.log(shares[False] / shares[True])
        assert card.woe(X)[:, column] == pytest.approx(woe[places[:, column]].to_numpy())
        assert summary.iv[name] == pytest.approx(((shares[False] - shares[True]) * woe).sum())
        points = rows_of(card, name).points
        assert (summary.min_points[name], summary.max_points[name]) == (points.min(), points.max())
    pure = fitted(np.arange(100)[:, None], np.arange(100) < 50).table()
    assert pure["woe"] == pytest.approx([-np.log(101), np.log(101), 0])


@pytest.mark.parametrize("name", [str, int])
def test_given_groups_of_levels_are_bins(name):
    random = np.random.default_rng(0)
    level = np.r_[6, random.integers(6, size=2999)]
    X, y = pd.DataFrame({"job": list(map(name, level))}), random.random(3000) < 0.1 + 0.1 * level
    groups = [[name(0), name(5), name(6)], [name(2), name(9)]]
    with pytest.warns(UserWarning, match='lists "?9"?, which column "job" never has'):
        card = fitted(X, y, level_groups={"job": groups}, max_bins=3, categorical_features=["job"])
    bins = {label.replace('"', "") for label in card.table()["bin"]}
    assert bins == {"0, 5, 6", "2, 9", "1, 3, 4", "other levels", "missing"}
    assert np.ptp(card.points(pd.DataFrame({"job": groups[1]}))) == 0


@pytest.mark.parametrize(
    "params, message",
    [
        ({"trends": {"income": "up"}}, "trends: must be 'auto'"),
        ({"trends": ["rising"]}, "trends: must be a dict"),
        ({"trends": {"home": "rising"}}, "for numeric columns"),
        ({"trends": {"debt": "falling"}, "monotonic_cst": {"debt": 1}}, "monotonic_cst"),
        ({"max_bins": {"debt": 1}}, "max_bins: must be from 2"),
        ({"level_groups": {"debt": [[1]]}}, "for categorical columns"),
        ({"level_groups": {"home": ["a", "b"]}}, "list of lists"),
        ({"level_groups": {"home": [["a"], ["a", "b"]]}}, "share no level"),
        ({"level_groups": {"home": [[1]]}}, "must be text"),
        ({"level_groups": {"home": [["a", None]]}}, "Missing values"),
        ({"level_groups": {"home": [[]]}}, "an empty one"),
        ({"unseen": "best"}, "unseen: must be"),
    ],
)
def test_refusals(params, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fitted(*loans(), **params)
