"""Rows as dicts, and short frames, score as a long frame does."""

from collections import defaultdict
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from synthetic import loans, quick

from exactboost import Scorecard

X, y = loans()
X = X.assign(branch=pd.Categorical(np.arange(600) % 5), new=np.arange(600) % 2 == 0, unused=1.0)
MODEL = quick().fit(X, y)
SCORES = MODEL.decision_function(X)
ROWS = X.to_dict("records")


def test_dicts_and_short_frames_score_as_the_whole_frame():
    assert_array_equal(MODEL.decision_function(ROWS), SCORES)
    for at, row in enumerate(ROWS[:40]):
        for one in (
            row,
            [row],
            dict(reversed(row.items())) | {"id": []},
            X[at : at + 1],
            X.iloc[at],
            [X.iloc[at]],
        ):
            assert_array_equal(MODEL.decision_function(one), SCORES[at : at + 1])
    short = X[:100]
    for frame in (short.convert_dtypes(), short.astype({"home": "category"}).iloc[:, ::-1]):
        assert_array_equal(MODEL.decision_function(frame), SCORES[:100])
    card = Scorecard().fit(X, y)
    assert_array_equal(card.points(ROWS), card.points(X))
    assert_array_equal(MODEL.explain(ROWS[0]), MODEL.explain(X[:1]))


def test_one_row_of_categories_or_nullable_columns():
    for frame in (
        X.astype("category"),
        X.convert_dtypes(),
        X.convert_dtypes(dtype_backend="pyarrow"),
    ):
        singly = [MODEL.decision_function(frame[at : at + 1])[0] for at in range(40)]
        assert_array_equal(singly, SCORES[:40])


def test_any_spelling_of_a_number_or_a_gap():
    expected = MODEL.decision_function(X[:1].assign(debt=2.0, income=np.nan))
    for debt, income in [(2, None), (np.int8(2), pd.NA), (Decimal(2), np.float32("nan"))]:
        row = ROWS[0] | {"debt": debt, "income": income}
        del row["unused"]
        assert_array_equal(MODEL.decision_function(row), expected)


def test_a_gap_in_one_row_does_not_widen_the_float32_of_another():
    debt = X["debt"].replace(-999, 999_999_999).astype(np.float32)
    model = quick(special_values=[999_999_999]).fit(
        debt.astype(float).mask(debt > 1e6, 999_999_999).to_frame(), debt > 1e6
    )
    expected = model.decision_function(pd.DataFrame({"debt": np.float32([999_999_999, np.nan])}))
    for gap in (None, np.nan, pd.NA):
        rows = [{"debt": np.float32(999_999_999)}, {"debt": gap}]
        assert_array_equal(model.decision_function(rows), expected)


def test_a_short_frame_with_sparse_columns():
    short = X[:100].astype({"income": "Sparse[float64]", "debt": "Sparse[float32]"})
    assert_array_equal(MODEL.decision_function(short), SCORES[:100])


def test_an_empty_list_scores_as_an_empty_frame():
    assert MODEL.predict_proba([]).shape == MODEL.predict_proba(X[:0]).shape


WITHOUT_DEBT = {name: value for name, value in ROWS[0].items() if name != "debt"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (WITHOUT_DEBT, "missing:\n- debt"),
        ([ROWS[0], WITHOUT_DEBT], "missing:\n- debt"),
        (defaultdict(float, WITHOUT_DEBT), "missing:\n- debt"),
        (ROWS[0] | {"debt": "2"}, "held numbers"),
        ([ROWS[0], ROWS[0] | {"debt": "2"}], "mixes text and numbers"),
        (X.to_dict("list"), "'income' holds a list, but a dict is one row"),
        (X.to_dict(), "'income' holds a dict, but a dict is one row"),
        ([ROWS[0], [1, 2]], "mixes dicts"),
        (X[:1].assign(debt=pd.Timestamp("2020")), "held numbers .* now holds dates"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_rows_name_the_cause(rows, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        MODEL.decision_function(rows)


def test_a_model_without_names_takes_no_dict():
    with pytest.raises(TypeError, match="named columns"):
        quick().fit(X[["debt"]].to_numpy(), y).predict({"x0": 1.0})
