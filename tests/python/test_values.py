"""Missing, infinite and special values."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from synthetic import METRICS, numbers, quick


def fit_column(values, labels, **params):
    """The scores of some values, by a model of one column in which each value is repeated."""
    model = quick(**params).fit(np.repeat(values, 40)[:, None], np.repeat(labels, 40))
    return lambda *queries: model.decision_function(np.array(queries)[:, None])


def test_infinity_is_the_largest_value_and_is_not_missing():
    score = fit_column([2, 5, np.inf, np.nan], [0, 1, 1, 0])
    assert min(score(5, np.inf)) > max(score(2, np.nan, -np.inf))
    score = fit_column([2, 5, np.inf, np.nan], [0, 0, 1, 0])
    assert score(np.inf) > max(score(2, 5, np.nan))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("labels", [[0, 1, 0], [0, 1, 1], [0, 0, 1]])
def test_missing_values_take_either_side_or_stand_alone(metric, labels):
    scores = fit_column([1, 2, np.nan], labels, metric=metric)(1, 2, np.nan)
    is_positive = np.array(labels) == 1
    assert scores[is_positive].min() > scores[~is_positive].max()


def test_nan_first_seen_at_predict_scores_as_the_median():
    score = fit_column([1, 2, 3, 4, 5], [0, 0, 1, 0, 0])
    assert score(np.nan) == score(3) > max(score(1, 5))


@pytest.mark.parametrize("value", [3.0, np.nan, -999.0, np.inf])
def test_a_useless_column_fits(value):
    X, y = numbers()
    X[:, 2] = value
    assert quick(special_values=[-999]).fit(X, y).score(X, y) > 0.85
    alone = quick(special_values=[-999]).fit(X[:, [2]], y)
    assert alone.predict_proba(X[:, [2]])[:, 1] == pytest.approx(y.mean(), abs=0.05)


def test_a_column_that_was_all_missing_may_later_hold_text():
    X, y = numbers()
    X[:, 2] = np.nan
    model, later = quick().fit(X, y), X.astype(object)
    later[:, 2] = "text"
    assert_array_equal(model.decision_function(later), model.decision_function(X))


def test_special_values_are_outside_the_order_and_its_constraint():
    values, labels = [-999, -998, 1, 2, 999], [1, 0, 0, 1, 0]
    score = fit_column(values, labels, special_values={0: [-999, -998, 999]}, monotonic_cst=[1])
    assert min(score(-999, 2)) > max(score(-998, 1, 999))
    assert_array_equal(score(-1000, 1000), score(1, 2))


def test_a_column_of_special_values_only_is_learnt():
    score = fit_column([-1, -2], [0, 1], special_values=[-1, -2])
    assert score(-2) > score(-1)


def test_a_special_value_is_found_in_a_float32_column():
    values = np.array([-999.9, 1, 2], dtype=np.float32)
    score = fit_column(values, [1, 0, 1], special_values=[-999.9], monotonic_cst=[1])
    assert score(values[0]) > score(1)
