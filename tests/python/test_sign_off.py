"""For a validator: verdicts by period, rivals, adverse impact, weak spots and changes."""

import fairlearn.metrics
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from openpyxl import load_workbook
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import confint_proportions_2indep
from synthetic import quick

from exactboost import Scorecard, evaluation, metrics, report


def book(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "b"])
    X["region"] = random.integers(4, size=rows)
    return X, (X.a + 0.7 * X.b - 1.7 > random.logistic(size=rows)).to_numpy().astype(int)


X, y = book(12_000, 1)
MONTHS = pd.Series(np.repeat(pd.period_range("2024-01", periods=12, freq="M"), 1_000))


@pytest.fixture(scope="module")
def model():
    return quick(categorical_features=["region"]).fit(*book(20_000, 0))


@pytest.fixture
def sheets(tmp_path):
    """Writes a report, and gives each sheet's rows, without their empty cells."""

    def written(*arguments, **options):
        report(*arguments, tmp_path / "report.xlsx", **options)
        return {
            sheet.title: [[it for it in row if it is not None] for row in sheet.values]
            for sheet in load_workbook(tmp_path / "report.xlsx")
        }

    return written


def failures(found):
    return [row for row in found["Summary"] if "fail" in row]


def line(rows, first):
    return next(row for row in rows if row[:1] == [first])


def test_a_dead_month_fails_and_no_other(model, sheets):
    labels = np.r_[y[:-1_000], np.random.default_rng(0).permutation(y[-1_000:])]
    found = sheets(model, {"2024": (X, labels)}, by=MONTHS, limits={"calibration_error": 0.15})
    assert {row[0] for row in failures(found)} == {"2024: 2024-12"}
    assert any("11 of 12 pass every test" in row for row in found["Summary"])


@pytest.mark.parametrize("seed", range(3))
def test_a_sound_model_fails_nothing_among_many_periods_and_segments(model, sheets, seed):
    rows, labels = book(12_000, 10 + seed)
    random = np.random.default_rng(seed)
    by = {"week": pd.Timestamp("2024") + pd.to_timedelta(7 * random.integers(50, size=12_000), "D")}
    by["branch"] = random.integers(30, size=12_000)
    protected = {"test": {"age": random.integers(8, size=12_000)}}
    found = sheets(model, {"test": (rows, labels)}, by=by, protected=protected)
    assert failures(found) == []
    assert any("50 of 50 pass every test" in row for row in found["Summary"])
    assert ["Verdicts in test, by branch"] in found["Segments"]
    assert "None was found in test" in found["Weak spots"][1][0]


def test_a_weak_spot_is_found_and_measured_on_other_rows(model, sheets):
    is_weak = (X.region == 2) & (X.b < 0)
    labels = y | (is_weak & (np.random.default_rng(0).random(len(y)) < 0.25))
    found = sheets(model, {"test": (X, labels)})["Weak spots"]
    segment, share, _, predicted, observed, _ = found[found.index(["Weak spots in test"]) + 2]
    assert "region in {2}" in segment and "b in" in segment
    assert share == pytest.approx(is_weak.mean(), abs=0.04) and observed > predicted + 0.15


def test_a_rival_is_compared_under_the_policy(model, sheets):
    rows = X.assign(amount=np.random.default_rng(0).lognormal(5, 1, len(X)))
    rival, money = LogisticRegression().fit(X[["a"]], y), {"value": rows.amount, "cost": 30}
    policy = model.with_policy(value="amount", cost=30)
    found = sheets(policy, {"test": (rows, y)}, rivals={"=old": rival})["Rivals"]
    chances = rival.predict_proba(X[["a"]])[:, 1]
    own, theirs = roc_auc_score(y, model.decision_function(X)), roc_auc_score(y, chances)
    assert_allclose(line(found, "AUC")[1:4], [own, theirs, own - theirs])
    flags = policy.flag(rows), chances * rows.amount > 30
    assert line(found, "the rival only")[1] == (flags[1] & ~flags[0]).sum()
    made = found[found.index(["Money against =old in test"]) + 2]
    assert_allclose(made[:2], [metrics.net_value(y, it, **money) for it in flags])
    assert made[3] > 0


def test_without_a_policy_a_rival_flags_as_many_and_a_wrong_one_is_named(model, sheets):
    found = sheets(model, {"test": (X, y)}, rivals={"old": LogisticRegression().fit(X, y)})[
        "Rivals"
    ]
    assert line(found, "the model only")[1] == line(found, "the rival only")[1] > 0
    other_labels = LogisticRegression().fit(X, np.where(y, "bad", "good"))
    for rival, message in [
        ("model.pkl", "needs a predict_proba"),
        (other_labels, "has the classes"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            sheets(model, {"test": (X, y)}, rivals={"old": rival})


SEX = np.where(np.random.default_rng(0).normal(size=len(X)) < X.b - 0.3, "F", "M")


def test_adverse_impact_agrees_with_fairlearn_and_statsmodels(model):
    flags = model.flag(X)
    table = evaluation.adverse_impact(flags, SEX, y)
    rates = {
        "fpr": fairlearn.metrics.false_positive_rate,
        "fnr": fairlearn.metrics.false_negative_rate,
        "flagged": fairlearn.metrics.selection_rate,
    }
    theirs = fairlearn.metrics.MetricFrame(
        metrics=rates, y_true=y, y_pred=flags.astype(int), sensitive_features=SEX
    ).by_group
    assert table["group"].tolist() == ["F", "M"] and table["is_reference"].tolist() == [False, True]
    assert_allclose(np.c_[table["fpr"], table["fnr"], 1 - table["pass_rate"]], theirs)
    ratio = fairlearn.metrics.demographic_parity_ratio(y, ~flags, sensitive_features=SEX)
    assert table["ratio"][0] == pytest.approx(ratio)
    counts = [
        (~flags[SEX == "F"]).sum(),
        table["count"][0],
        (~flags[SEX == "M"]).sum(),
        table["count"][1],
    ]
    limits = confint_proportions_2indep(*counts, compare="ratio", method="score", correction=False)
    assert_allclose([table["low"][0], table["high"][0]], limits, rtol=1e-3)


def test_a_tiny_group_is_no_reference_and_one_that_never_passes_has_limits():
    flags, groups = [False, True] * 100 + [False] + [True] * 40, ["a"] * 200 + ["b"] + ["c"] * 40
    table = evaluation.adverse_impact(flags, groups)
    assert table["ratio"].tolist() == [1, 2, 0] and table["low"][2] == 0 < table["high"][2] < 0.25
    assert evaluation.adverse_impact(flags, groups, reference="b")["ratio"][0] == 0.5
    with pytest.raises(ValueError, match="reference must be one of"):
        evaluation.adverse_impact(flags, groups, reference="d")


def test_the_report_gives_a_verdict_on_adverse_impact_and_names_its_cause(model, sheets):
    found = sheets(model, {"test": (X, y)}, protected={"test": {"sex": SEX}})
    assert [row[:2] for row in failures(found)] == [["test, by sex", "Adverse impact"]]
    rows = found["Adverse impact"]
    heading = rows.index(["Features that explain the gaps in test, by sex"])
    group, feature, _, share = rows[heading + 2]
    assert (group, feature) == ("F", "b") and share > 0.9


def test_the_report_lists_each_change(sheets):
    card = Scorecard().fit(X, y)
    assert "Changes" not in sheets(card, {"new": (X, None)})
    moved = card.calibrate(X, event_rate=0.4).with_threshold(probability=0.5)
    shift = (moved.points(X) - card.points(X))[0]
    rows = sheets(moved, {"new": (X, None)})["Changes"]
    assert line(rows, "calibration")[1] == f"Every total moved by {shift} points"
    assert "50.00%" in line(rows, "cut-off")[1]


def test_a_column_that_is_no_longer_collected_is_not_called_stable():
    card = Scorecard().fit(X.assign(b=X.b * (X.index < 6_000)), y, time=np.arange(len(y)) // 500)
    assert card.summary()["stable"].tolist()[:2] == [True, False]
