"""Rows and columns are matched by the labels that they carry."""

import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import TunedThresholdClassifierCV
from synthetic import numbers, quick

import exactboost
from exactboost import ExactBoostEnsembler, Scorecard, metrics

ARRAY, LABELS = numbers()
X, y = pd.DataFrame(ARRAY, columns=["age", "debt", "c", "d"]), pd.Series(LABELS)
OTHER = pd.Series(np.arange(400) % 7 + 1.0)
MODEL = quick().fit(X, y)
ESTIMATORS = [quick, lambda: ExactBoostEnsembler(random_state=0), Scorecard]


def shuffled(values):
    return values.sample(frac=1, random_state=0)


CALLS = {
    "fit": lambda move: quick().fit(move(X), y),
    "card": lambda move: Scorecard().fit(X, move(y)),
    "refit": lambda move: Scorecard().fit(X, y).refit(X, move(y)),
    "weights": lambda move: quick().fit(X, y, move(OTHER)),
    "weights beside an array": lambda move: quick().fit(ARRAY, y, move(OTHER)),
    "groups": lambda move: quick().fit(X, y, groups=move(OTHER)),
    "time": lambda move: quick().fit(X, y, time=move(OTHER)),
    "init_score": lambda move: quick().fit(X, y, init_score=OTHER).predict(X, move(OTHER)),
    "eval_set": lambda move: quick().fit(X, y, eval_set=(X, move(y))),
    "X_val": lambda move: quick().fit(X, y, X_val=X, y_val=y, sample_weight_val=move(OTHER)),
    "score": lambda move: MODEL.score(X, move(y)),
    "metric": lambda move: metrics.auc(y, move(X["age"])),
    "interval": lambda move: metrics.confidence_interval(move(y), X["age"]),
    "scorer": lambda move: metrics.scorer()(MODEL, X, move(y)),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_one_index_in_two_orders_is_refused(call):
    call(lambda values: values)
    with pytest.raises(ValueError, match="same index in different orders"):
        call(shuffled)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(400) // 2),
        pd.Index([f"id{at}" for at in range(400)]),
        pd.date_range("2020", periods=400),
        pd.MultiIndex.from_product([range(20), range(20)]),
    ],
    ids=["repeated", "text", "dates", "levels"],
)
def test_any_kind_of_index(index):
    rows, labels = X.set_axis(index), y.set_axis(index)
    with pytest.raises(ValueError, match="same index"):
        MODEL.score(rows, shuffled(labels))
    # Unrelated indexes go by position.
    assert MODEL.score(rows, y) == MODEL.score(X, labels) == MODEL.score(X, y)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=["classifier", "ensembler", "card"])
@pytest.mark.parametrize(
    "labels",
    [[2021, 2022, 2023, 2024], range(4), pd.MultiIndex.from_product([["a", "b"], [1, 2]])],
    ids=["years", "counted", "tuples"],
)
def test_labels_that_are_not_strings_are_matched_too(estimator, labels, tmp_path):
    table = X.set_axis(labels, axis=1)
    fitted = estimator().fit(table, y)
    assert not hasattr(fitted, "feature_names_in_")
    expected = fitted.decision_function(ARRAY)
    fitted.save(tmp_path / "model.json")
    for model in (exactboost.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        turned = table.iloc[:, ::-1]
        for rows in (turned, turned.to_dict("records"), pd.DataFrame(ARRAY)):
            assert_array_equal(model.decision_function(rows), expected)
        assert model.decision_function(turned.iloc[3]) == expected[3]
        with pytest.raises(ValueError, match="now missing"):
            model.predict(table.iloc[:, 1:])


def test_a_parameter_names_a_column_by_its_label_unless_that_is_a_position_too():
    years = X.set_axis([2021, 2022, 2023, 2024], axis=1)
    expected = quick(monotonic_cst={1: -1}).fit(ARRAY, y).decision_function(ARRAY)
    model = quick(monotonic_cst={2022: -1}).fit(years, y, eval_set=None)
    assert_array_equal(model.decision_function(years), expected)
    from_one = X.set_axis([1, 2, 3, 4], axis=1)
    with pytest.raises(ValueError, match="label and another's position.*'2'"):
        quick(monotonic_cst={2: -1}).fit(from_one, y)
    model = quick(monotonic_cst={"2": -1}).fit(from_one, y)
    assert_array_equal(model.decision_function(from_one), expected)


def test_an_eval_set_is_matched_by_label():
    years = X.set_axis([2021, 2022, 2023, 2024], axis=1)
    straight, turned = (
        quick().fit(years, y, eval_set=(it, y)) for it in (years, years.iloc[:, ::-1])
    )
    assert straight.history_ == turned.history_


def test_a_misspelt_column_is_shown():
    renamed = X.rename(columns={"age": "Age "})
    for rows in (renamed, renamed.iloc[0], renamed.to_dict("records")):
        with pytest.raises(ValueError, match="X has 'Age '. Is that 'age'"):
            MODEL.predict(rows)
    with pytest.raises(ValueError, match="X has 'debt'. Is that 'Debts'"):
        quick(monotonic_cst={"Debts": 1}).fit(X, y)


def test_a_ranking_metric_says_why_it_cannot_tune_a_threshold():
    with pytest.raises(TypeError, match="same at every threshold"):
        TunedThresholdClassifierCV(quick(), scoring=metrics.scorer("ks"), cv=2).fit(X, y)


def test_scoring_during_a_refit_uses_one_model_or_the_other():
    model, first = quick().fit(X, y), MODEL.predict(X)

    class RefitsWhileRead(dict):
        def __getitem__(self, key):
            refit = threading.Thread(target=model.fit, args=(X, np.where(y, "bad", "good")))
            refit.start()
            refit.join()
            return super().__getitem__(key)

    assert model.predict(RefitsWhileRead(X.iloc[0])) == first[0]
    assert model.classes_.tolist() == ["bad", "good"]
