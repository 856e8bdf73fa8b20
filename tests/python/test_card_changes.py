"""Refits and new scales, and what they keep: bins, edits and reasons."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from synthetic import loans

from exactboost import Scorecard, load

X, y = loans(3000)
X["noise"] = np.random.default_rng(1).normal(size=3000)


@pytest.fixture(scope="module", params=[0, 1])
def card(request):
    card = Scorecard(special_values={"debt": [-999]}, pos_label=request.param).fit(X, y)
    penalty = {("income", 1): int(card.table()["points"][1]) - 5}
    card = card.edit(penalty, reason="Policy").edit({("home", "missing"): "worst"})
    return card.with_reasons({"home": ("H", "Housing"), ("income", "missing"): "No proof"})


def frame(report):
    return pd.DataFrame(report).set_index("feature")


def assert_edits_and_reasons_hold(card, penalty):
    edits, table = frame(card.edits()), frame(card.table())
    assert (edits.points - edits.fitted_points)["income"] == pytest.approx(-penalty)
    assert edits.points["home"] == table.points["home"].min()
    assert edits.reason.fillna("").tolist() == ["Policy", ""]
    codes = frame(card.reason_codes())
    assert set(codes.code["home"]) == {"H"} and codes.text["income"].iloc[-1] == "No proof"


def test_the_file_keeps_the_reasons_of_edits_and_of_bins(card, tmp_path):
    card.save(tmp_path / "card.json")
    for each in (load(tmp_path / "card.json"), pickle.loads(pickle.dumps(card))):
        assert_edits_and_reasons_hold(each, 5)


@pytest.mark.parametrize(
    "scaling, ratio",
    [
        ({"base_points": 300}, 1),
        ({"pdo": 40, "base_odds": 19}, 2),
        ({"pdo": 2, "decimals": 1}, 0.1),
    ],
)
def test_a_new_scale_keeps_what_the_card_means(card, scaling, ratio, tmp_path):
    card = card.with_threshold(points=float(np.sort(card.points(X))[900]))
    new = card.rescale(**scaling)
    assert new.get_params() == card.get_params() | scaling and card.pdo == 20
    risk = new.predict_proba(X)[:, card.pos_label]
    assert_allclose(
        new.points(X), new.base_points + new.pdo * np.log2((1 / risk - 1) / new.base_odds)
    )
    assert_allclose(new.decision_function(X), card.decision_function(X), atol=0.01)
    assert_array_equal(new.flag(X), card.flag(X))
    assert_array_equal(new.reasons(X), card.reasons(X))
    assert new.drift(X)["psi"].max() < 0.01
    new.save(tmp_path / "card.json")
    assert_edits_and_reasons_hold(load(tmp_path / "card.json"), 5 * ratio)
    assert_edits_and_reasons_hold(new.refit(X, y), 5 * ratio)
    assert_edits_and_reasons_hold(card.set_params(**scaling).refit(X, y), 5 * ratio)


def test_a_coarser_scale_rounds_or_is_refused(card):
    new = card.rescale(pdo=7)
    assert_allclose(new.decision_function(X), card.decision_function(X), atol=2 * np.log(2) / 7)
    for scaling, message in [
        ({"pdo": 0.01}, "raise pdo"),
        ({"pdo": 1e9}, "too large"),
        ({"pdo": -1}, "positive"),
    ]:
        with pytest.raises(ValueError, match=message):
            card.rescale(**scaling)


def test_a_refit_drops_keeps_and_reshapes(card):
    wrong_way = "falling" if card.pos_label else "rising"
    new = card.refit(X, y, drop=["debt"], keep=["noise"])
    assert frame(new.summary()).left_out.dropna().to_dict() == {"debt": "dropped by hand"}
    assert frame(new.table()).bin["income"].equals(frame(card.table()).bin["income"])
    assert_edits_and_reasons_hold(new, 5)
    assert set(clone(new).fit(X, y).table()["feature"]) == {"income", "home", "noise"}

    back = new.refit(X, y, trends={"debt": wrong_way}, drop="noise")
    assert (back.keep, back.drop, back.trends) == ([], ["noise"], {"debt": wrong_way})
    assert frame(back.table()).bin["debt"].tolist() == ["(-inf, inf)", "special -999", "missing"]
    again = back.refit(X, y, trends={"debt": "auto"})
    assert frame(again.table()).bin["debt"].equals(frame(card.table()).bin["debt"])
    assert_edits_and_reasons_hold(again, 5)


def test_an_edit_outlives_new_bins_that_leave_its_own_alone(card):
    cuts = frame(card.table()).upper["income"].iloc[:3]
    assert_edits_and_reasons_hold(card.refit(X, y, cut_points={"income": list(cuts)}), 5)


def test_a_refit_on_the_same_rows_changes_little():
    card = Scorecard(special_values={"debt": [-999]}).fit(X, y)
    again = card.refit(X, y)
    assert_array_equal(again.table()["bin"], card.table()["bin"])
    assert_allclose(again.table()["points"], card.table()["points"], atol=1)


def test_given_levels_match_in_any_spelling():
    card = Scorecard(level_groups={"home": [["A ", "B"]]}).fit(X, y)
    assert '"a", "b"' in card.table()["bin"]


@pytest.mark.parametrize(
    "params, message",
    [
        ({"keep": ["debt"], "drop": ["debt"]}, "not in drop"),
        ({"keep": ["debt", "home"], "max_n_features": 1}, "max_n_features is 1"),
        ({"drop": list(X)}, "every column"),
        ({"drop": ["age"]}, "no column 'age'"),
        ({"max_bins": 1000}, "from 2 to 255"),
        ({"min_bin_events": -1}, "min_bin_events"),
        ({"special_values": {"debt": ["N/A"]}}, r"replace\('N/A', -999\)"),
        ({"special_values": {"home": "unknown"}}, "level_groups"),
    ],
)
def test_refusals(params, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Scorecard(**params).fit(X, y)
