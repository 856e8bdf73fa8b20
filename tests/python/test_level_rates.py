"""A category of many levels gives what its levels tell, and costs nothing if they are noise."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from databases import DIALECTS, evaluate
from numpy.testing import assert_allclose
from runtimes import RUNTIMES, run
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import TargetEncoder

from exactboost import ExactBoostClassifier

SETTINGS = [{}, {"derived_features": False}, {"max_depth": 1}, {"max_rules": 60}]


def classifier(**params):
    return ExactBoostClassifier(random_state=0, **params)


def shops(n_levels, spread, rows):
    """Twice so many rows. Each shop moves the log-odds by a normal amount."""
    random = np.random.default_rng(0)
    shop = random.integers(n_levels, size=2 * rows)
    X = pd.DataFrame({"shop": [f"shop {it}" for it in shop], "x": random.normal(size=2 * rows)})
    odds = X.x.to_numpy() + spread * random.normal(size=n_levels)[shop] - 1
    y = random.logistic(size=2 * rows) < odds
    return X[:rows], y[:rows], X[rows:], y[rows:]


def listed_levels(model, folder):
    model.save(folder / "model.json")
    return json.loads((folder / "model.json").read_text())["model"]["features"][0]["levels"]


@pytest.mark.parametrize("params", SETTINGS, ids=str)
@pytest.mark.parametrize("n_levels", [15, 40, 700])
def test_levels_of_noise_cost_next_to_nothing(n_levels, params):
    X, y, new, labels = shops(n_levels, 0, 4_000)
    with_shop, without = (classifier(**params).fit(it, y) for it in (X, X[["x"]]))
    assert with_shop.score(new, labels) > without.score(new, labels) - 0.003


@pytest.mark.parametrize("params", SETTINGS, ids=str)
@pytest.mark.parametrize(("n_levels", "spread"), [(40, 0.4), (500, 0.5), (500, 1.5)])
def test_levels_give_as_much_as_scikit_learns_target_encoder(n_levels, spread, params):
    X, y, new, labels = shops(n_levels, spread, 8_000)
    encoder = TargetEncoder(random_state=0)
    rates = encoder.fit_transform(X[["shop"]], y), encoder.transform(new[["shop"]])
    peer = LogisticRegression(C=100).fit(np.c_[rates[0], X.x], y)
    theirs = roc_auc_score(labels, peer.decision_function(np.c_[rates[1], new.x]))
    model = classifier(**params).fit(X, y)
    assert model.score(new, labels) > theirs - 0.006
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(y.mean(), abs=0.015)


def test_a_few_bad_levels_among_many_are_told_apart():
    def table(seed):
        random = np.random.default_rng(seed)
        shop, x = random.integers(100, size=12_000), random.normal(size=12_000)
        log_odds = -2.5 + 0.5 * x + 3 * (shop < 2) * (x > 0)
        X = pd.DataFrame({"shop": pd.Categorical(shop), "x": x})
        return X, random.logistic(size=12_000) < log_odds, (shop < 2) & (x > 0)

    (X, y, _), (new, _, is_bad) = table(0), table(1)
    chances = classifier().fit(X, y).predict_proba(new)[:, 1]
    assert chances[is_bad].mean() > 0.38 and np.quantile(chances[~is_bad], 0.98) < 0.3


@pytest.mark.parametrize("timed", [False, True])
def test_customers_who_come_back_are_known_by_their_id(timed, tmp_path):
    X, y, new, labels = shops(2_000, 3, 6_000)
    with warnings.catch_warnings(action="error"):
        model = classifier().fit(X, y, time=np.arange(len(y)) if timed else None)
    assert model.score(new, labels) > classifier().fit(X[["x"]], y).score(new, labels) + 0.1
    assert X.shop.value_counts()[listed_levels(model, tmp_path)].min() == 3


@pytest.mark.filterwarnings("ignore:.*too rare")
def test_an_id_that_tells_nothing_keeps_its_small_levels_out_of_the_file(tmp_path):
    X, y, _, _ = shops(2_000, 0, 6_000)
    model = classifier().fit(X, y)
    assert X.shop.value_counts()[listed_levels(model, tmp_path)].min() == 5


def test_with_a_time_no_rate_sees_a_later_row():
    """A customer comes back only after paying, so having a later row gives the label away."""
    random = np.random.default_rng(0)
    loans = random.geometric(0.25, 3_000)
    customer = np.repeat(np.arange(3_000), loans)
    nth = pd.Series(customer).groupby(customer).cumcount().to_numpy()
    day, y = random.integers(300, size=3_000)[customer] + 10 * nth, nth == loans[customer] - 1
    X = pd.DataFrame({"customer": customer, "x": y + 1.5 * random.normal(size=len(y))})
    early = day < 250
    model = classifier(categorical_features=["customer"]).fit(X[early], y[early], time=day[early])
    assert model.score(X[~early], y[~early]) > roc_auc_score(y[~early], X.x[~early]) - 0.01
    chance = model.predict_proba(X[~early])[:, 1]
    assert chance.mean() == pytest.approx(y[~early].mean(), abs=0.04)


def test_a_few_levels_are_named_in_the_rules_and_many_are_looked_up():
    few, many = (classifier().fit(*shops(count, 1, 6_000)[:2]) for count in (40, 600))
    assert few.derived_features_ == []
    assert [it.name for it in many.derived_features_] == ["rate(shop)"]


@pytest.mark.parametrize("engine", [*DIALECTS, *RUNTIMES])
@pytest.mark.parametrize("n_levels", [40, 300])
def test_every_engine_and_the_explanation_agree(n_levels, engine):
    X, y, new, _ = shops(n_levels, 1, 3_000)
    model = classifier(n_estimators=2, n_rounds=60).fit(X, y)
    new = new[:60].assign(shop=[*new.shop[:58], "new shop", None])
    expected = model.decision_function(new)
    if engine in ("onnx", "pmml"):
        found = run(engine, model, new)["score"]
    else:
        found = evaluate(model.to_sql(engine), new, engine)
    assert_allclose(found, expected, atol=1e-9)
    assert_allclose(model.explain(new).sum(axis=1) + model.intercept_, expected, atol=1e-9)
