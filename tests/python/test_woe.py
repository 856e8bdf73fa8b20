"""Weights of evidence as a step of a pipeline."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks
from synthetic import loans

from exactboost import Scorecard, WoETransformer

X, y = loans(2000)
X = X.assign(noise=np.random.default_rng(1).normal(size=2000), same=1.0)
EXPECTED_FAILURES = {
    f"check_sample_weight_equivalence_on_{kind}_data": "a weight adds no evidence, and a row does"
    for kind in ("dense", "sparse")
} | {
    f"check_transformer_{name}": "fit_transform cross-fits, so it differs from transform"
    for name in ("general", "data_not_an_array")
}


def test_every_column_gets_the_evidence_of_the_cards_bins():
    options = {"max_bins": 4, "special_values": {"debt": [-999]}}
    found = WoETransformer(**options).set_output(transform="pandas").fit(X, y).transform(X[5:])
    assert list(found) == list(X) and found.index.equals(X.index[5:])
    assert_array_equal(found.iloc[:, :3], Scorecard(**options).fit(X, y).woe(X[5:]))
    shares = pd.crosstab(found.home, y[5:], normalize="columns")
    assert_allclose(shares.index, np.log(shares[0] / shares[1]), atol=0.05)
    assert (found.same == 0).all()


def test_it_can_select_and_name_columns_in_a_pipeline():
    pipeline = make_pipeline(WoETransformer(select=True), LogisticRegression())
    assert cross_val_score(pipeline, X, y, scoring="roc_auc", cv=3).min() > 0.88
    assert pipeline.fit(X, y)[:-1].get_feature_names_out().tolist() == ["income", "debt", "home"]
    assert pipeline[0].transform(X[:1].assign(home="boat"))[0, 2] == 0


def shops(rows, seed, slope=1.0, spread=0.0):
    """A number that matters, and three columns of 300 levels, of which the first may matter."""
    random, effects = np.random.default_rng(seed), np.random.default_rng(99).normal(size=300)
    codes = random.integers(300, size=(rows, 3))
    table = pd.DataFrame(codes, columns=["shop", "agent", "town"]).map("level {}".format)
    table["amount"] = random.normal(size=rows)
    log_odds = slope * table.amount + spread * effects[codes[:, 0]] - 1
    return table, (log_odds > random.logistic(size=rows)).to_numpy()


@pytest.mark.parametrize("slope", [0.4, 1.0])
@pytest.mark.parametrize(
    "model",
    [Scorecard(), make_pipeline(WoETransformer(), LogisticRegression())],
    ids=["card", "woe"],
)
def test_many_levels_of_noise_cost_next_to_nothing(model, slope):
    later, labels = shops(8000, 100, slope)

    def test_auc(seed, columns):
        table, own = shops(3000, seed, slope)
        fitted = model.fit(table[columns], own)
        return roc_auc_score(labels, fitted.decision_function(later[columns]))

    losses = [test_auc(seed, ["amount"]) - test_auc(seed, list(later)) for seed in range(6)]
    assert max(losses) < 0.02


def test_a_card_gives_little_credit_to_ids_that_are_rare_because_of_their_label():
    def orders(seed):
        """Each customer orders until they leave, so only the loyal ones have frequent ids."""
        random = np.random.default_rng(seed)
        loyalty = random.beta(1.5, 1, 3000).clip(max=0.95)
        counts = random.geometric(1 - loyalty)
        customer, ends = np.arange(3000).repeat(counts), counts.cumsum() - 1
        hint = logit(loyalty)[customer] + random.normal(size=len(customer))
        table = pd.DataFrame({"customer": [f"{seed}-{it}" for it in customer], "hint": hint})
        return table, np.isin(np.arange(len(customer)), ends)

    (table, labels), (later, later_labels) = orders(0), orders(1)
    alone = Scorecard().fit(table[["hint"]], labels)
    card = Scorecard(categorical_features=["customer"]).fit(table, labels)
    losses = [log_loss(later_labels, it.predict_proba(later)) for it in (alone, card)]
    assert losses[1] < losses[0] + 0.02


def test_fit_transform_tells_as_much_as_scikit_learns_target_encoder():
    table, labels = shops(6000, 0, spread=1.0)
    levels = table.drop(columns="amount")
    woe = WoETransformer().set_output(transform="pandas").fit_transform(levels, labels)
    np.random.seed(0)  # The encoder shuffles its folds.
    rates = TargetEncoder().fit_transform(levels, labels)
    for at, name in enumerate(levels):
        expected = roc_auc_score(labels, rates[:, at])
        assert roc_auc_score(labels, -woe[name]) == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("form", ["plain", "copies", "groups", "weights", "time", "numbers"])
def test_fit_transform_gives_no_row_its_own_label(form):
    table, labels = shops(2000, 0, slope=0)
    woe, arguments = WoETransformer(), {}
    if form in ("copies", "groups"):
        rows = np.tile(np.arange(2000), 3)
        table, labels = table.iloc[rows].reset_index(drop=True), labels[rows]
    if form == "groups":
        table["amount"], arguments = np.random.default_rng(1).normal(size=6000), {"groups": rows}
    elif form == "weights":
        arguments = {"sample_weight": np.arange(2000) % 3 / 2}
    elif form == "time":
        arguments = {"time": np.arange(2000)}
    elif form == "numbers":
        table = pd.DataFrame(np.random.default_rng(1).normal(size=(2000, 20))).add_prefix("x")
        woe = WoETransformer(trends="free")
    held_out = woe.fit_transform(table, labels, **arguments)
    assert roc_auc_score(labels, -woe.transform(table).sum(axis=1)) > 0.6
    assert roc_auc_score(labels, -held_out.sum(axis=1)) == pytest.approx(0.5, abs=0.05)


def test_fit_transform_of_counted_rows_is_near_their_evidence():
    counted = pd.DataFrame({"home": list("aabbcc"), "bad": [0, 1] * 3})
    counts = np.array([900, 100, 500, 500, 2000, 400])
    woe = WoETransformer(count_weights=True)
    found = woe.fit_transform(counted[["home"]], counted.bad, counts)
    expected = np.log(counts[::2] / counts[::2].sum() / counts[1::2] * counts[1::2].sum())
    assert_allclose(found[:, 0], expected.repeat(2), atol=0.15)


@pytest.mark.filterwarnings("ignore:no column is informative")
@parametrize_with_checks([WoETransformer()], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_estimator_checks(estimator, check):
    check(estimator)
