"""The same values score the same in any container and float width, and in every export."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from databases import DIALECTS, evaluate
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from synthetic import quick

from exactboost import ExactBoostEnsembler, Scorecard, evaluation, load

NAMES = ["amount", "code", "rate"]
CONTAINERS = [
    lambda values: pd.DataFrame(values, columns=NAMES),
    lambda values: pd.DataFrame(values, columns=NAMES).convert_dtypes(),
    lambda values: pl.DataFrame(values, schema=NAMES, orient="row"),
    lambda values: pa.table(dict(zip(NAMES, values.T, strict=True))),
]


def widths(values):
    return [values, values.astype(np.float32), values.astype(np.float32).astype(float)]


def case(seed):
    """Decimals on a grid. Training has only every other one, so new rows fall on its cuts."""
    random = np.random.default_rng(seed)
    step = random.choice([0.1, 0.01, 0.003])

    def draw(rows, stride):
        amount = (stride * random.integers(-8, 9, rows) * step).round(3)
        amount[random.random(rows) < 0.15] = -999.9
        rate = (stride * random.integers(0, 30, rows) * step).round(3)
        rate[random.random(rows) < 0.1] = np.nan
        return np.c_[amount, random.choice([0.1, 0.7, 1.3, 2.0], rows), rate]

    X = draw(500, 2)
    risk = np.where(X[:, 0] < -999, 2, X[:, 0] / step / 8) + 2 * (X[:, 1] == 0.7)
    y = risk + np.nan_to_num(X[:, 2]) / step / 30 + random.logistic(size=500) > 2
    options = {"special_values": {0: [-999.9]}, "categorical_features": [1], "random_state": 0}
    cuts = {2: (step * np.array([1, 3, 10, 21, 40])).round(3)}
    models = quick(**options), Scorecard(cut_points=cuts, **options)
    return (
        X,
        y,
        draw(300, 1),
        [*models, ExactBoostEnsembler(score_columns=[2], n_estimators=4, **options)],
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_fit_and_its_scores_do_not_depend_on_the_width(seed, tmp_path):
    X, y, X_new, models = case(seed)
    for model in models:
        # A curve follows every digit, so it agrees only as far as a float32 goes.
        tolerance = 1e-3 if isinstance(model, ExactBoostEnsembler) else 0
        expected = model.fit(CONTAINERS[0](X), y).decision_function(CONTAINERS[0](X_new))
        parts = model.explain(CONTAINERS[0](X_new))
        model.save(tmp_path / "model.json")
        for rows in (make(values) for make in CONTAINERS for values in widths(X_new)):
            assert_allclose(model.explain(rows), parts, rtol=0, atol=tolerance)
            assert_allclose(
                load(tmp_path / "model.json").decision_function(rows),
                expected,
                rtol=0,
                atol=tolerance,
            )
        for values in [] if tolerance else [*widths(X), sparse.csc_array(X.astype(np.float32))]:
            for rows in widths(X_new):
                assert_array_equal(model.fit(values, y).decision_function(rows), expected)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("seed", range(2))
def test_sql_reads_either_width(seed, dialect):
    X, y, X_new, (classifier, card, _) = case(seed)
    for model, method in [(classifier, classifier.decision_function), (card, card.points)]:
        sql = model.fit(CONTAINERS[0](X.astype(np.float32)), y).to_sql(dialect)
        for values in widths(X_new):
            assert_allclose(
                evaluate(sql, CONTAINERS[0](values), dialect),
                method(CONTAINERS[0](X_new)),
                atol=1e-12,
            )


@pytest.mark.parametrize("width", range(3))
def test_a_value_on_a_cut_falls_below_it_and_the_next_one_above(width):
    column = widths(np.repeat([0.1, 0.2, 0.3, 0.4], 50))[width][:, None]
    card = Scorecard(cut_points={0: [0.1, 0.3]}).fit(column, np.arange(200) % 4 < column[:, 0] * 9)
    assert card.table()["count"].tolist() == [50, 100, 50, 0]
    assert card.locate([[np.nextafter(0.1, 1)]]).item() == 1


def test_a_special_value_too_long_for_float32():
    column = np.r_[np.full(100, 999_999_999), np.arange(300) * 1e7][:, None]
    y = np.arange(400) < 100
    models = [quick(special_values=[999_999_999], max_depth=1) for _ in range(2)]
    models[0].fit(column, y)
    models[1].fit(column.astype(np.float32), y)
    for model in models:
        assert model.predict(column[:1]) and model.predict(column[:1].astype(np.float32))
    # The rounded value is what it was in the fit.
    assert [model.predict([[1e9]]) for model in models] == [False, True]


def test_large_codes_that_happen_to_fit_a_float32_stay_apart():
    codes = np.tile([123_456_790, 123_456_792], 50)[:, None]
    y = np.tile([0, 1], 50)
    assert quick(categorical_features=[0]).fit(codes, y).score(codes, y) == 1


@pytest.mark.parametrize("width", range(3))
def test_bands_do_not_depend_on_the_width(width):
    scores, y = np.repeat([0.1, 0.2, 0.7, 0.9], 50), np.arange(200) % 2
    for other in widths(scores):
        assert evaluation.psi(widths(scores)[width], other) == 0
        cuts = widths(np.array([0.1, 0.7]))[width]
        assert evaluation.gains_table(y, other, bands=cuts)["count"].tolist() == [50, 100, 50]
        card = Scorecard(cut_points={0: widths(np.array([0.1, 0.7]))[width % 2]})
        assert card.fit(other[:, None], y).table()["count"].tolist() == [50, 100, 50, 0]
