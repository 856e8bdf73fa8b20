"""Calibration and cut-offs after the fit, against statsmodels, scikit-learn and brute force."""

import pickle
import re
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from runtimes import run_onnx
from scipy.special import logit
from sklearn.exceptions import NotFittedError
from sklearn.metrics import precision_recall_curve, roc_curve
from statsmodels.api import GLM, add_constant, families
from synthetic import numbers, quick

from exactboost import ExactBoostEnsembler, Scorecard, evaluation, load

X, y = numbers(1500)
X_new, y_new = numbers(3000, seed=1)
# The events have become rarer, and harder to tell.
RANDOM = np.random.default_rng(0)
y_new = np.where(RANDOM.random(3000) < 0.4, RANDOM.random(3000) < 0.05, y_new)
WEIGHTS = RANDOM.integers(0, 4, 3000)
MAKERS = {
    "classifier": quick,
    "ensembler": lambda **it: ExactBoostEnsembler(n_estimators=4, random_state=0, **it),
    "card": Scorecard,
}


@pytest.fixture(
    scope="module", params=[(kind, event) for kind in MAKERS for event in (0, 1)], ids=str
)
def model(request):
    kind, event = request.param
    return MAKERS[kind](pos_label=event).fit(X, y)


def risks(model, rows=X_new):
    return model.predict_proba(rows)[:, model.pos_label]


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_calibration_is_a_logistic_regression_on_the_scores(model, weights):
    before = model.decision_function(X_new)
    after = model.calibrate(X_new, y_new, weights).decision_function(X_new)
    np.testing.assert_array_equal(model.decision_function(X_new), before)
    is_card = isinstance(model, Scorecard)
    inputs, offset = (np.ones(3000), before) if is_card else (add_constant(before), 0 * before)
    oracle = GLM(y_new, inputs, families.Binomial(), offset=offset, freq_weights=weights).fit()
    # A card moves by whole points.
    tolerance = np.log(2) / 20 / 2 if is_card else 0.01
    np.testing.assert_allclose(after, oracle.predict(which="linear"), atol=tolerance)


@pytest.mark.parametrize("rate", [0.002, 0.9])
def test_calibration_to_a_rate(model, rate):
    new = model.calibrate(X_new, event_rate=rate, sample_weight=WEIGHTS)
    tolerance = 0.018 if isinstance(model, Scorecard) else 1e-6
    assert np.average(risks(new), weights=WEIGHTS) == pytest.approx(rate, rel=tolerance)
    assert np.ptp(new.decision_function(X_new) - model.decision_function(X_new)) < 1e-9


def test_the_order_and_the_flags_stay_even_on_the_threshold(model):
    scores, model = model.decision_function(X_new), pickle.loads(pickle.dumps(model))
    for score in scores[:15]:
        model.threshold_ = score
        for new in (model.calibrate(X_new, y_new), model.calibrate(X_new, event_rate=0.01)):
            np.testing.assert_array_equal(new.flag(X_new), model.flag(X_new))
    ranks = (np.unique(it, return_inverse=True)[1] for it in (scores, new.decision_function(X_new)))
    np.testing.assert_array_equal(*ranks)


def test_files_pickles_and_exports_follow(model, tmp_path):
    new = model.calibrate(X_new, y_new).with_threshold(X_new, share=0.1)
    scores = new.decision_function(X_new)
    new.save(tmp_path / "model.json")
    for copy in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(new))):
        np.testing.assert_array_equal(copy.decision_function(X_new), scores)
        np.testing.assert_array_equal(copy.flag(X_new), new.flag(X_new))
    frame = pd.DataFrame(X_new).add_prefix("x")
    frame.to_sql("rows", database := sqlite3.connect(":memory:"))
    found = np.ravel(database.execute(f"SELECT {new.to_sql()} FROM rows").fetchall())
    database.close()
    np.testing.assert_allclose(
        found, new.points(X_new) if isinstance(new, Scorecard) else scores, atol=1e-9
    )
    np.testing.assert_allclose(run_onnx(new.to_onnx(), frame)["score"], scores, atol=1e-9)


def test_a_cards_points_keep_to_their_scale_and_its_reasons_and_edits_stay():
    card = Scorecard(pdo=40, base_points=500, base_odds=20).fit(X, y)
    card = card.edit({("x0", 0): int(card.table()["points"][0]) + 7})
    new = card.calibrate(X_new, event_rate=0.03)
    points, risk = new.points(X_new), new.predict_proba(X_new)[:, 1]
    np.testing.assert_allclose(points, 500 + 40 * np.log2((1 - risk) / risk / 20))
    assert np.ptp(points - card.points(X_new)) == 0 and points[0] > card.points(X_new)[0]
    np.testing.assert_array_equal(new.reasons(X_new), card.reasons(X_new))
    assert new.edits()["points"] - new.edits()["fitted_points"] == [7]


def test_calibration_scales_an_init_score_too():
    start = X_new[:, 0]
    model = quick().fit(X, y, init_score=X[:, 0])
    before = model.decision_function(X_new, start)
    after = model.calibrate(X_new, y_new, init_score=start).decision_function(X_new, start)
    assert np.corrcoef(before, after)[0, 1] == pytest.approx(1) and after.std() < before.std()


def test_a_few_separated_rows_give_no_certainty():
    model, rows = quick().fit(X, y), [[-1, 0, 0, 0], [-0.5, 0, 0, 0], [1, 0, 0, 0], [2, 0, 0, 0]]
    assert model.calibrate(rows, [0, 0, 1, 1]).predict_proba(rows).min() > 1e-3


def test_cutoffs_that_need_no_labels(model):
    risk, days = (
        risks(model),
        pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(3000) * 4.8, "min"),
    )
    sizes = np.array([(risk >= cut).sum() for cut in np.unique(risk)])
    expected = np.abs(sizes - 500).min()
    for target in (
        {"share": 1 / 6},
        {"count": 500},
        {"count": 50, "per": 10},
        {"count": 50, "per": days},
    ):
        flags = model.with_threshold(X_new, **target).flag(X_new)
        assert abs(flags.sum() - 500) == expected and risk[flags].min() > risk[~flags].max()
    np.testing.assert_array_equal(model.with_threshold(probability=0.2).flag(X_new), risk >= 0.2)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_cutoffs_that_need_labels_are_the_best_on_scikit_learns_curves(model, weights):
    events, risk = y_new == model.pos_label, risks(model)
    fpr, recall, cuts = roc_curve(events, risk, sample_weight=weights, drop_intermediate=False)
    precisions, _, their_cuts = precision_recall_curve(events, risk, sample_weight=weights)
    wanted = 0.9 if model.pos_label == 0 else 0.4
    held = slice(None) if weights is None else weights > 0
    for target, cut in [
        ({"fpr": 0.2}, cuts[fpr <= 0.2].min()),
        ({"recall": 0.8}, cuts[recall >= 0.8].max()),
        ({"precision": wanted}, their_cuts[precisions[:-1] >= wanted].min()),
    ]:
        new = model.with_threshold(X_new, y_new, sample_weight=weights, **target)
        np.testing.assert_array_equal(new.flag(X_new)[held], (risk >= cut)[held])


@pytest.mark.parametrize("event", [0, 1])
def test_a_cutoff_in_points(event):
    card = Scorecard(pos_label=event).fit(X, y)
    points = card.points(X_new)
    for cut in [*points[:20], points[0] + 0.5]:
        np.testing.assert_array_equal(card.with_threshold(points=cut).flag(X_new), points <= cut)


@pytest.mark.parametrize(
    "target", [{"precision": 0.99}, {"fpr": 0}, {"count": 4000}, {"share": 1e-3}]
)
def test_an_impossible_target_gives_the_nearest_which_then_works(target):
    card = Scorecard(max_bins=2).fit(X, y)
    with pytest.raises(ValueError, match="the nearest is") as error:
        card.with_threshold(X_new, y_new, **target)
    name, nearest = re.search(r"nearest is (\w+)=([\d.e-]+)", str(error.value)).groups()
    flags = card.with_threshold(X_new, y_new, **{name: float(nearest)}).flag(X_new)
    reached = {"precision": y_new[flags].mean(), "fpr": flags[y_new == 0].mean()}
    reached |= {"count": flags.sum(), "share": flags.mean()}
    assert reached[name] == pytest.approx(float(nearest), rel=1e-4)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda it: it.calibrate(X), "either y or event_rate"),
        (lambda it: it.calibrate(X, y, event_rate=0.1), "either y or event_rate"),
        (lambda it: it.calibrate(X, event_rate=5), "event_rate"),
        (lambda it: it.calibrate(X, 1 - y), "do not rank"),
        (lambda it: it.calibrate(X, y[1:]), "1499 labels"),
        (lambda it: it.calibrate(X, y, y), "only one class"),
        (lambda it: it.calibrate(X, y, -y), "not negative"),
        (lambda it: it.calibrate(pd.DataFrame(X), pd.Series(y)[::-1]), "different orders"),
        (lambda it: it.with_threshold(X), "one of share"),
        (lambda it: it.with_threshold(X, share=0.1, count=5), "one of share"),
        (lambda it: it.with_threshold(X, share=10), "at most 1"),
        (lambda it: it.with_threshold(X, share=0.1, per=5), "per goes with count"),
        (lambda it: it.with_threshold(X, count=5, per=[None] * 1500), "missing label"),
        (lambda it: it.with_threshold(share=0.1), "needs X"),
        (lambda it: it.with_threshold(X, recall=0.1), "needs X and y"),
        (lambda it: it.with_threshold(points=500), "only a Scorecard"),
        (lambda it: it.with_threshold(probability=np.nan), "invalid probability"),
    ],
)
def test_bad_requests_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(quick().fit(X, y))


def test_an_estimator_must_be_fitted():
    with pytest.raises(NotFittedError):
        quick().with_threshold(probability=0.5)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_cutoff_table_is_that_of_brute_force(sign):
    scores, value = X_new[:, 0].round(1), np.where(y_new, np.exp(X_new[:, 1]), np.nan)
    options = {"value": value, "cost": 0.3, "sample_weight": WEIGHTS, "higher_is_event": sign > 0}

    def line(cutoff):
        flags = WEIGHTS * (scores >= sign * cutoff)
        caught, rest, gain = flags @ y_new, WEIGHTS - flags, flags @ np.nan_to_num(value)
        rates = flags.sum() / WEIGHTS.sum(), caught / flags.sum(), caught / (WEIGHTS @ y_new)
        rates += flags @ (1 - y_new) / (WEIGHTS @ (1 - y_new)), rest @ y_new / rest.sum()
        return cutoff, flags.sum(), *rates, gain, 0.3 * flags.sum(), gain - 0.3 * flags.sum()

    table = pd.DataFrame(evaluation.cutoff_table(y_new, sign * scores, **options))
    np.testing.assert_allclose(table, [line(cutoff) for cutoff in table.cutoff])
    with np.errstate(invalid="ignore"):
        every = [line(sign * cut) for cut in [9, *np.unique(scores)[::-1], -9]]
    assert table.net.max() == pytest.approx(max(it[-1] for it in every))
    given = evaluation.cutoff_table(
        y_new, sign * scores, cutoffs=[it[0] for it in every[::-1]], **options
    )
    np.testing.assert_allclose(pd.DataFrame(given), every, atol=1e-9)


def test_the_swap_set_is_a_cross_table():
    first, second, value = X_new[:, 0] > 1, X_new[:, 1] < 0, np.abs(X_new[:, 2])
    labels = np.where(y_new, "bad", "good")
    found = evaluation.swap_set(
        labels, first, second, value=value, sample_weight=WEIGHTS, pos_label="bad"
    )
    rows = pd.DataFrame(
        {"count": WEIGHTS, "events": WEIGHTS * y_new, "value": WEIGHTS * y_new * value}
    )
    sums = rows.groupby([~first, ~second]).sum()
    assert found["flagged_by"].tolist() == ["both", "first only", "second only", "neither"]
    np.testing.assert_allclose(pd.DataFrame(found)[sums.columns], sums)
    np.testing.assert_allclose(found["event_rate"], sums.events / sums["count"])
    with pytest.raises(TypeError, match="model.flag"):
        evaluation.swap_set(y_new, X_new[:, 0], second)


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("event", [0, 1])
def test_a_probability_from_the_roc_curve_flags_the_rows_that_have_it(kind, event, tmp_path):
    rows = X.round()
    model = MAKERS[kind](pos_label=event).fit(rows, y)
    chances = risks(model, rows)
    cuts = roc_curve(y == event, chances, drop_intermediate=False)[2][1:]
    for cut in cuts[:: 1 + len(cuts) // 25]:
        for wanted in (cut, np.nextafter(cut, 1)):
            moved = model.with_threshold(probability=wanted)
            np.testing.assert_array_equal(moved.flag(rows), chances >= wanted)
        moved = model.with_threshold(probability=cut)
        moved.save(tmp_path / "model.json")
        copies = [load(tmp_path / "model.json"), pickle.loads(pickle.dumps(moved))]
        for copy in (*copies, moved.calibrate(event_rate=0.03)):
            np.testing.assert_array_equal(copy.flag(rows), chances >= cut)
    table = evaluation.cutoff_table(y == event, chances, cutoffs=cuts)
    assert table["count"].tolist() == [(chances >= cut).sum() for cut in cuts]
    for count in table["count"][:: 1 + len(cuts) // 25]:
        assert model.with_threshold(rows, count=count).flag(rows).sum() == count
        assert model.with_threshold(rows, share=count / len(y)).flag(rows).sum() == count


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("event", [0, 1])
@pytest.mark.parametrize("weights", [None, np.where(y, 0.5, 2.0)], ids=["plain", "weighted"])
def test_a_rate_without_rows_is_the_prior_correction(kind, event, weights, tmp_path):
    MAKERS[kind](pos_label=event).fit(X, y, weights).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    shift = logit(0.03) - logit(np.average(y == event, weights=weights))
    tolerance = np.log(2) / 20 / 2 if kind == "card" else 1e-6
    once = model.calibrate(event_rate=0.03)
    for new in (once, model.calibrate(event_rate=0.4).calibrate(event_rate=0.03)):
        np.testing.assert_allclose(logit(risks(new)) - logit(risks(model)), shift, atol=tolerance)


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("placed_by", ["training", "eval_set", "calibrate"])
def test_an_undersampled_fit_is_corrected_once(kind, placed_by):
    (rows, labels), later = numbers(8000, seed=2), numbers(8000, seed=3)
    kept = (labels == 1) | (np.arange(8000) % 4 == 0)
    eval_set = later if placed_by == "eval_set" else None
    model = MAKERS[kind](pos_label=1).fit(rows[kept], labels[kept], eval_set=eval_set)
    if placed_by == "calibrate":
        model = model.calibrate(*later)
    rate = later[1].mean()
    assert risks(model.calibrate(event_rate=rate), later[0]).mean() == pytest.approx(rate, abs=0.02)


def test_a_rate_without_rows_says_what_it_lacks(model):
    with pytest.raises(TypeError, match="without X"):
        model.calibrate(event_rate=0.1, sample_weight=WEIGHTS)
    old = load(Path(__file__).parents[1] / "fixtures" / "v2" / "classifier.json")
    with pytest.raises(ValueError, match="earlier release.*give calibrate X"):
        old.calibrate(event_rate=0.1)
