import itertools
import math
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from model_files import feature, numeric, written_model
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel
from synthetic import loans, numbers, quick


def brute_force(model, X, row, weights):
    """Shapley's formula, with each absent feature drawn by itself from the training rows."""
    shares = [weights.groupby(X[name], dropna=False).sum() / weights.sum() for name in X]

    def worth(known):
        choices = [{row.iloc[at]: 1} if at in known else dict(s) for at, s in enumerate(shares)]
        grid = pd.DataFrame(itertools.product(*choices), columns=X.columns)
        chances = map(math.prod, itertools.product(*(each.values() for each in choices)))
        return model.decision_function(grid) @ list(chances)

    orders = list(itertools.permutations(range(X.shape[1])))
    gains = np.zeros(X.shape[1])
    for order in orders:
        gains[list(order)] += np.diff([worth(order[:n]) for n in range(len(order) + 1)])
    return worth(()), gains / len(orders)


@pytest.mark.parametrize("max_depth", [1, 5])
def test_contributions_are_shapley_values(max_depth):
    X, y = loans(400)
    X = X.round()
    weights = pd.Series(np.random.default_rng(0).integers(1, 4, len(X)))
    model = quick(max_depth=max_depth, special_values=[-999]).fit(X, y, weights)
    explained = model.explain(X)
    np.testing.assert_allclose(
        explained.sum(axis=1) + model.intercept_, model.decision_function(X), atol=1e-12
    )
    for at in [0, X["income"].isna().argmax(), X["home"].isna().argmax(), X["debt"].argmin()]:
        intercept, contributions = brute_force(model, X, X.iloc[at], weights)
        np.testing.assert_allclose(explained[at], contributions, atol=1e-9)
        assert model.intercept_ == pytest.approx(intercept, abs=1e-9)


def test_an_init_score_has_the_last_column():
    X, y = numbers()
    start = X[:, 0]
    model = quick().fit(X[:, 1:], y, init_score=start)
    explained = model.explain(X[:, 1:], init_score=start)
    assert explained.shape == (len(X), 4)
    np.testing.assert_array_equal(explained[:, -1], model.init_weight_ * start)
    np.testing.assert_allclose(
        explained.sum(axis=1) + model.intercept_, model.decision_function(X[:, 1:], start)
    )
    with pytest.raises(ValueError, match="fitted with an init_score"):
        model.explain(X[:, 1:])


def test_contributions_speak_of_the_greater_label():
    X, y = numbers()
    model = quick(pos_label=0).fit(X, y)
    assert np.corrcoef(model.explain(X)[:, 0], X[:, 0])[0, 1] > 0.8
    assert model.explain(X[:0]).shape == (0, 4)


def test_importances_follow_the_contributions():
    X, y = numbers()
    X[:, 3] = 1
    model = quick(max_depth=1).fit(X, y)
    means = np.abs(model.explain(X)).mean(axis=0)
    np.testing.assert_allclose(model.feature_importances_, means / means.sum(), atol=0.002)
    assert model.feature_importances_[3] == 0
    assert SelectFromModel(quick(), max_features=1).fit(X, y).get_support().argmax() == 0
    assert not quick().fit(X[:, 3:], y).feature_importances_.any()


@pytest.mark.parametrize("max_depth", [1, 4])
def test_steps_are_the_partial_dependence_on_independent_features(max_depth):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(itertools.product(range(8), range(5), range(6)), columns=["a", "b", "c"])
    y = X["a"] * (X["b"] > 1) + X["c"] + rng.logistic(size=len(X)) > 5
    model = quick(max_depth=max_depth).fit(X, y)
    scores = pd.Series(model.decision_function(X))
    for name in X:
        steps = model.step_table(name)
        bins = np.searchsorted(steps["upper"][:-1], X[name])
        dependence = scores.groupby(X[name]).transform("mean") - scores.mean()
        np.testing.assert_allclose(steps["log_odds"][bins], dependence, atol=1e-12)
        shares = np.bincount(bins, minlength=len(steps["bin"])) / len(X)
        np.testing.assert_allclose(steps["share"], shares)


def test_the_rules_as_written_add_up_to_the_score():
    X, y = numbers()
    model = quick(max_depth=3).fit(X, y)
    rules, scores = model.rule_table(), np.zeros(len(X))
    for rule, log_odds in zip(rules["rule"], rules["log_odds"], strict=True):
        passes = np.ones(len(X), dtype=bool)
        for at, bins in re.findall(r"x(\d) in {(.*?)}", rule):
            x, intervals = X[:, int(at)], re.findall(r"\((.*?), (.*?)[])]", bins)
            passes &= np.any([(x > float(a)) & (x <= float(b)) for a, b in intervals], axis=0)
        scores += log_odds * passes
    np.testing.assert_allclose(scores, model.decision_function(X), atol=1e-12)


def test_tables_name_every_kind_of_bin(tmp_path):
    home = feature("text", levels=["own", "rent"]) | {"shares": [0.75, 0.25, 0, 0]}
    features = {"age": numeric([20, 30.5], [-1.0]), "home": home}
    rules = [[0, 0, [[0, 2], [3, 4]], 1], [1, 1, [[0, 1]], -4]]
    model = written_model(tmp_path, features, rules, offset=2, scale=0.5)
    assert repr(model.rule_table()).splitlines() == [
        f"{'rule':<76}  n_features  log_odds",
        f"{'always':<76}           0         2",
        'age in {(-inf, 30.5], special -1} and home in {"own", other levels, missing}'.ljust(76)
        + "           2        -2",
        f"{'age in {(-inf, 30.5], special -1}':<76}           1       0.5",
    ]
    steps = model.step_table()
    assert steps["bin"].tolist() == [
        *["(-inf, 30.5]", "(30.5, inf)", "special -1", "missing"],
        *['"own"', '"rent"', "other levels", "missing"],
    ]
    np.testing.assert_allclose(steps["log_odds"], [-0.4, 0.6, -0.4, 0.6, -0.3, 0.9, -0.3, -0.3])
    assert pd.DataFrame(steps).shape == pl.DataFrame(steps).shape == (8, 6)
    assert model.step_table(1)["feature"].tolist() == ["home"] * 4
    for unknown in ["Age", 2, -1, 0.5]:
        with pytest.raises(ValueError, match="feature must be"):
            model.step_table(unknown)


def test_an_unfitted_model_has_nothing_to_explain():
    assert not hasattr(quick(), "feature_importances_")
    assert not hasattr(quick(), "intercept_")
    with pytest.raises(NotFittedError):
        quick().step_table()


@pytest.mark.parametrize("pos_label", [0, 1])
def test_reasons_are_the_largest_contributions_to_the_event(pos_label):
    table, labels = loans()
    start = table["income"].fillna(0)
    model = quick(pos_label=pos_label).fit(table, labels, init_score=start)
    risks = model.explain(table, start)[:, :-1] * (1 if pos_label else -1)
    order = np.argsort(-risks, kind="stable")[:, :2]
    expected = np.where(np.take_along_axis(risks, order, 1) > 0, np.array(list(table))[order], None)
    assert (model.reasons(table, top=2, init_score=start) == expected).all()
