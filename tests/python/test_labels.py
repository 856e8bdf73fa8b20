"""Any two labels, and which way the outputs face."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from synthetic import METRICS, numbers, quick

import exactboost
from exactboost import metrics

X, y = numbers()


@pytest.mark.parametrize(
    "classes",
    [
        np.array([False, True]),
        np.array([2.0, 10.0]),
        np.array([0.1, 0.7], dtype=np.float32),
        np.array([-1, 1], dtype=np.int8),
        np.array([2**63, 2**63 + 1], dtype=np.uint64),
        np.array(["bad", "good"]),
        np.array(["bad", "good"], dtype=object),
    ],
    ids=lambda classes: str(classes.dtype),
)
def test_predict_returns_the_labels_own_type(classes, tmp_path):
    expected = classes[quick().fit(X, y).predict(X)]
    model = quick().fit(X, classes[y])
    model.save(tmp_path / "model.json")
    for each in (model, exactboost.load(tmp_path / "model.json")):
        assert_array_equal(each.classes_, classes, strict=True)
        assert_array_equal(each.predict(X), expected, strict=True)


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series(y, dtype="Int64"),
        pd.Series(y, dtype="boolean"),
        pd.Series(y).map({0: "no", 1: "yes"}).astype(pd.CategoricalDtype(["yes", "no", "maybe"])),
        pl.Series(np.array(["no", "yes"])[y]).cast(pl.Categorical),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_series_of_labels(labels):
    assert_array_equal(
        quick().fit(X, labels).decision_function(X), quick().fit(X, y).decision_function(X)
    )


@pytest.mark.parametrize("metric", METRICS)
def test_pos_label_is_the_event_and_outputs_follow_classes(metric):
    labels = np.where(y == 1, "bad", "good")
    model = quick(metric, k=40, pos_label="bad").fit(X, labels)
    log_odds, flagged = model.decision_function(X), model.flag(X)

    assert model.classes_.tolist() == ["bad", "good"]
    assert metrics.auc(labels, log_odds, pos_label="good") > 0.85
    assert metrics.auc(labels, model.predict_proba(X)[:, 0], pos_label="bad") > 0.85
    assert_array_equal(flagged, log_odds <= model.threshold_)
    assert np.mean(labels[flagged] == "bad") > 1.5 * np.mean(y)
    options = {"k": 40} if metric == "precision_at_k" else {}
    expected = getattr(metrics, metric)(labels, -log_odds, pos_label="bad", **options)
    assert model.score(X, labels) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([0, 1, np.nan, 1], "NaN"),
        ([np.nan, 1, np.nan, 1], "NaN"),
        ([0, np.inf, 0, np.inf], "infinity"),
        (["a", np.nan, "a", np.nan], "missing"),
        (["a", None, "a", None], "missing"),
        (pd.array([True, False, None, True], dtype="boolean"), "missing"),
        (np.ma.array([0, 1, 0, 1], mask=[0, 0, 1, 0]), "missing"),
        ([0, 1, 2, 1], "binary.*3 classes"),
        ([0.1, 0.2, 0.3, 0.4], "continuous"),
        ([1, 1, 1, 1], "one class"),
        (["a", 1, "a", 1], "two types"),
        ([0, 1, 0], "3 labels for 4 rows"),
        (np.eye(4)[:, :2], "1d array"),
    ],
)
def test_bad_labels_name_the_cause(labels, cause):
    with pytest.raises(ValueError, match=cause):
        quick().fit(X[:4], labels)


def test_labels_that_the_model_never_saw_are_refused():
    with pytest.raises(ValueError, match=r"labels \[1, 2\]"):
        quick().fit(X, y).score(X, y + 1)
    with pytest.raises(ValueError, match="eval_set's y"):
        quick().fit(X, y, eval_set=(X, y + 1))
