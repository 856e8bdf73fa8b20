"""Without `time`, the order of the rows means nothing, and neither do rows of no weight."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from synthetic import linear

from exactboost import ExactBoostClassifier

EFFECTS = {
    "a bowl": lambda X: X.key**2 - 1,
    "waves": lambda X: 1.4 * np.sin(5 * X.key),
    "a slope": lambda X: X.key,
    "segments that differ in slope": lambda X: np.where(np.floor(X.key) % 2, 1.4, -1.4) * X.x3,
}


def table(effect, rows, seed):
    random = np.random.default_rng(seed)
    X = linear(rows, seed, 4)[0].assign(key=random.normal(size=rows).round(2))
    chance = expit(0.7 * (X.x0 - X.x1) + effect(X) - 1.4).to_numpy()
    return X, random.random(rows) < chance, chance


def queue():
    return ExactBoostClassifier("precision_at_k", k=0.05, random_state=0)


@pytest.mark.parametrize("by", ["key", "label"])
@pytest.mark.parametrize("effect", EFFECTS)
def test_a_sorted_table_fits_as_a_shuffled_one(effect, by):
    (X, y, _), (new, labels, chance) = (table(EFFECTS[effect], 14_000, seed) for seed in (0, 1))
    order = np.argsort(X.key.to_numpy() if by == "key" else y, kind="stable")
    shuffled, in_order = queue().fit(X, y), queue().fit(X.iloc[order], y[order])
    aucs = [roc_auc_score(labels, it.decision_function(new)) for it in (shuffled, in_order)]
    assert aucs[1] == pytest.approx(aucs[0], abs=0.005)
    assert in_order.predict_proba(new)[:, 1].mean() == pytest.approx(chance.mean(), abs=0.015)
    assert in_order.flag(new).mean() == pytest.approx(0.05, abs=0.012)


def test_a_file_in_order_of_birth_gets_the_right_probabilities_and_cut_off():
    (X, y, _), (new, _, chance) = (table(EFFECTS["a bowl"], 20_000, seed) for seed in (0, 1))
    X, new = (
        it.assign(key=pd.Timestamp("1975") + pd.to_timedelta((3_000 * it.key).round(), "D"))
        for it in (X, new)
    )
    order = np.argsort(X.key.to_numpy())
    model = queue().fit(X.iloc[order], y[order])
    assert model.time_ == "key"
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(chance.mean(), abs=0.015)
    assert model.flag(new).mean() == pytest.approx(0.05, abs=0.012)


def test_someone_older_than_every_training_row_scores_as_the_oldest():
    X, y, _ = table(EFFECTS["a slope"], 2_000, 0)
    X["key"] = (45 + 10 * X.key).round()
    order = np.argsort(X.key.to_numpy())
    model = ExactBoostClassifier(random_state=0).fit(X.iloc[order], y[order])
    oldest, older = (model.decision_function(X.assign(key=X.key.max() + it)) for it in (0, 5))
    assert_array_equal(older, oldest)


@pytest.mark.parametrize("kind", ["text", "number"])
def test_a_file_sorted_by_shop_keeps_each_shops_effect(kind):
    X, shop = linear(8_000, columns=3)[0], np.arange(8_000) // 1_000
    odds = X.x0 + X.x1 - 1 + np.array([0.9, -1.2, 0.3, 1.4, -0.8, 0.2, -1.5, 1.1])[shop]
    y = np.random.default_rng(1).logistic(size=8_000) < odds
    X["shop"] = [f"shop {it}" for it in shop] if kind == "text" else shop
    model = ExactBoostClassifier(random_state=0).fit(X, y)
    assert (model.predict_proba(X)[:, 1] - y).groupby(shop).mean().abs().mean() < 0.025


@pytest.mark.parametrize("given", ["nothing", "time", "groups"])
def test_rows_of_no_weight_have_no_effect(given):
    random = np.random.default_rng(0)
    X, y, _ = table(lambda X: 4 * X.key * X.x3, 12_000, 0)
    shop = random.integers(60, size=len(X))
    X["shop"], y = [f"shop {it}" for it in shop], y | (random.random(len(X)) < shop / 200)
    is_kept = random.random(len(X)) < 0.3
    more = {} if given == "nothing" else {given: random.integers(2_000, size=len(X))}
    padded = queue().fit(X, y, is_kept, **more)
    more = {name: values[is_kept] for name, values in more.items()}
    alone = queue().fit(X[is_kept], y[is_kept], is_kept[is_kept], **more)
    assert np.abs(padded.decision_function(X) - alone.decision_function(X)).max() < 1e-9
    assert padded.threshold_ == pytest.approx(alone.threshold_, abs=1e-9)
