"""Naming either class as the event never silently serves the other."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from synthetic import loans, numbers, quick

from exactboost import ExactBoostEnsembler, Scorecard, WoETransformer, evaluation, metrics, plot

X, y = numbers()
WRAPPERS = {
    "alone": lambda model: model,
    "pipeline": lambda model: make_pipeline(StandardScaler(), model),
    "search": lambda model: GridSearchCV(model, {"max_depth": [2]}, cv=2),
    "calibrated": lambda model: CalibratedClassifierCV(model, cv=2),
    "threshold": FixedThresholdClassifier,
    "bag": lambda model: BaggingClassifier(model, n_estimators=2, random_state=0),
    "vote": lambda model: VotingClassifier(
        [("a", model), ("b", LogisticRegression())], voting="soft"
    ),
    "final": lambda model: StackingClassifier([("a", LogisticRegression())], model, cv=2),
    "member": lambda model: StackingClassifier([("a", model)], cv=2),
    "nested": lambda model: make_pipeline(StandardScaler(), WRAPPERS["final"](model)),
}
RECODING = ("bag", "vote", "final", "member", "nested")
CLONING = (*RECODING, "search", "calibrated", "threshold")


def precision(fitted, labels, event):
    has_log_odds = hasattr(fitted, "decision_function")
    scores = fitted.decision_function(X) if has_log_odds else fitted.predict_proba(X)[:, 1]
    scores = scores if event == fitted.classes_[1] else -scores
    return metrics.precision_at_k(labels, scores, k=0.3, pos_label=event)


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("classes", [(0, 1), (1, 2), (-1, 0), ("bad", "good")], ids=str)
@pytest.mark.parametrize("index", [0, 1])
def test_the_event_is_served_or_the_user_is_told(wrapper, classes, index):
    labels, event = np.array(classes)[y], classes[index]
    scorer = metrics.scorer("precision_at_k", k=0.3)

    def served(**named):
        model = quick("precision_at_k", k=0.3, n_estimators=2, n_rounds=5, **named)
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)
            fitted = WRAPPERS[wrapper](model).fit(X, labels)
        assert precision(fitted, labels, event) != precision(fitted, labels, classes[1 - index])
        for each in (fitted, FrozenEstimator(fitted)):
            assert scorer(each, X, labels) == pytest.approx(precision(fitted, labels, event))

    served(pos_index=index)
    try:
        served(pos_label=event)
    except ValueError as told:
        assert "pos_index" in str(told)
        # A clone cannot tell the user's own 0 and 1 from recoded ones.
        assert wrapper in (CLONING if classes == (0, 1) else RECODING)


def test_a_stack_flags_the_class_at_pos_index():
    final = ExactBoostEnsembler("precision_at_k", k=0.1, pos_index=0, random_state=0)
    stack = StackingClassifier([("a", LogisticRegression())], final).fit(X, y + 1)
    assert np.mean(y[stack.final_estimator_.flag(stack.transform(X))] + 1 == 1) > 0.9


def test_cross_val_predict_explains_its_recoding():
    def predicted(labels, **named):
        return cross_val_predict(quick("ks", **named), X, labels, cv=2, method="predict_proba")

    labels = np.array(["bad", "good"])[y]
    with pytest.raises(ValueError, match="recode.*pos_index"):
        predicted(labels, pos_label="bad")
    with pytest.raises(ValueError, match="ambiguous.*pos_index"):
        predicted(y + 1, pos_label=1)
    assert_array_equal(predicted(labels, pos_index=0), predicted(y, pos_index=0))


@pytest.mark.parametrize("event", [0, 1])
def test_labels_that_cannot_have_been_recoded_need_no_pos_index(event):
    def flags(model, labels):
        return model.fit(X, labels).flag(X)

    expected = flags(Scorecard(pos_index=event), y)
    assert_array_equal(flags(Scorecard(pos_label=event), y), expected)
    assert_array_equal(flags(clone(clone(Scorecard(pos_label=event).fit(X, y))), y), expected)
    for labels in (pd.Series(y), y.tolist(), y.astype(bool)):
        assert_array_equal(flags(clone(Scorecard(pos_label=event)), labels), expected)


def test_a_woe_pipeline_has_the_cure_that_its_error_names():
    def predicted(labels, **named):
        woe = WoETransformer(trends={0: "rising"}, **named)
        pipeline = make_pipeline(woe, LogisticRegression())
        return cross_val_predict(pipeline, X, labels, cv=2, method="predict_proba")

    labels = np.where(y, "bad", "good")
    for given, event in [(labels, "bad"), (2 - y, 1)]:
        with pytest.raises(ValueError, match="pos_index"):
            predicted(given, pos_label=event)
    assert metrics.auc(y, predicted(labels, pos_index=0)[:, 0]) > 0.7
    by_index, by_label = (WoETransformer(**it) for it in ({"pos_index": 0}, {"pos_label": "bad"}))
    assert_array_equal(by_index.fit_transform(X, labels), by_label.fit_transform(X, labels))


@pytest.mark.parametrize(
    "named", [{"pos_index": 2}, {"pos_index": True}, {"pos_index": 0, "pos_label": 1}]
)
def test_a_bad_pos_index_is_named(named):
    with pytest.raises(ValueError, match="pos_index"):
        quick(**named).fit(X, y)


def test_a_scorer_refuses_members_that_disagree():
    vote = VotingClassifier([(str(at), quick(pos_index=at)) for at in (0, 1)], voting="soft")
    with pytest.raises(ValueError, match="different events"):
        metrics.scorer()(vote.fit(X, y), X, y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make", [quick, Scorecard])
def test_a_constraint_against_a_strong_trend_gets_a_warning(make):
    table, bad = loans(2_000)
    labels, options = np.where(bad, "bad", "good"), {"pos_label": "bad", "special_values": [-999]}
    with pytest.warns(UserWarning, match='against a strong trend of column "debt"') as caught:
        make(monotonic_cst={"debt": 1, "income": 1}, **options).fit(table, labels)
    assert [warning.filename for warning in caught] == [__file__]
    make(monotonic_cst={"debt": -1, "income": 1}, **options).fit(table, labels)


@pytest.mark.filterwarnings("error")
def test_points_run_the_other_way():
    points = Scorecard(random_state=0).fit(X, y).points(X)
    for measure in (metrics.ks, metrics.precision_at_k, metrics.confidence_interval):
        with pytest.warns(UserWarning, match="run the other way"):
            unaware = measure(y, points)
        assert measure(y, points, higher_is_event=True) == unaware
        assert measure(y, points, higher_is_event=False) == measure(y, -points)
    for show in (plot.ks, plot.precision_at_k, evaluation.gains_table):
        with pytest.warns(UserWarning, match="run the other way"):
            show(y, points)
        show(y, points, higher_is_event=False)

    cuts = np.unique(points)[[5, 20]]
    table = evaluation.gains_table(y, points, bands=cuts, higher_is_event=False)
    bands = pd.DataFrame({"points": points, "y": y}).groupby(np.searchsorted(cuts, points))
    assert_array_equal(table["min_score"], bands["points"].min())
    assert_array_equal(table["max_score"], bands["points"].max())
    assert_allclose(table["event_rate"], bands["y"].mean())
    assert table["max_ks"].max() == pytest.approx(metrics.ks(y, -points))


def test_a_scorer_takes_a_routed_init_score():
    def scores(estimator, scoring):
        options = {"cv": 2, "params": {"init_score": X[:, 0]}, "error_score": "raise"}
        return cross_validate(estimator, X[:, 1:], y, scoring=scoring, **options)["test_score"]

    with sklearn.config_context(enable_metadata_routing=True):
        model = quick("ks").set_fit_request(init_score=True).set_score_request(init_score=True)
        asked = metrics.scorer("ks").set_score_request(init_score=True, sample_weight=False)
        for estimator in (model, make_pipeline(FunctionTransformer(), model)):
            for scorer in (metrics.scorer("ks"), asked):
                assert_allclose(scores(estimator, scorer), scores(model, None))
