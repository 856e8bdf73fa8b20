"""What a modeller decides: unseen values, edits, refits, and the wording of reasons."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from databases import evaluate
from numpy.testing import assert_array_equal
from sklearn.base import clone
from synthetic import loans

from exactboost import Scorecard, load

X, y = loans(2000)
X.loc[:1, "home"] = "rare"
# No record is the safest bin of all, and no actual debt can reach it.
y = np.where(X.debt == -999, 0, y | (np.arange(2000) % 10 == 0))
STRANGE = X[:3].assign(home=["Z", "a", "a"], debt=[0, np.nan, -1])


def fitted(**params):
    options = {"special_values": {"debt": [-999, -1]}, "random_state": 0}
    return Scorecard(**options | params).fit(X, y)


def table_of(card):
    return pd.DataFrame(card.table())


def average(rows):
    return np.average(rows.points, weights=rows["count"])


def assert_everything_follows_the_table(card, rows, path):
    expected = card.table()["points"][card.locate(rows)].sum(axis=1).round(4)
    card.save(path)
    for each in (card, load(path), pickle.loads(pickle.dumps(card))):
        assert_array_equal(each.points(rows), expected)
        assert repr(each.edits()) == repr(card.edits()) and repr(each.summary()) == repr(
            card.summary()
        )
    assert_array_equal(evaluate(card.to_sql(), rows, "sqlite"), expected)
    assert card.explain(rows).sum(axis=1) + card.intercept_ == pytest.approx(
        card.decision_function(rows)
    )


@pytest.fixture(scope="module")
def card():
    return fitted()


@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.parametrize("unseen", ["neutral", "worst"])
def test_unseen_values_earn_what_the_rule_says(unseen, pos_label, tmp_path):
    card = fitted(unseen=unseen, pos_label=pos_label)
    table, places = table_of(card), card.locate(STRANGE)
    for place in (places[0, 2], places[1, 1], places[2, 1]):
        rows = table[(table.feature == table.feature[place]) & (table["count"] > 0)]
        expected = {"neutral": average(rows), "worst": rows.points.min()}
        assert table.points[place] == pytest.approx(expected[unseen], abs=0.5)
    assert_everything_follows_the_table(card, STRANGE, tmp_path / "card")


def test_unseen_values_can_be_refused():
    card = fitted(unseen="error")
    assert_array_equal(card.points(X), fitted().points(X))
    for row, cause in enumerate(['"home" has the level "Z"', "a missing value", "the value -1"]):
        for method in (card.points, card.predict_proba, card.flag, card.explain, card.reasons):
            with pytest.raises(ValueError, match=cause):
                method(STRANGE[row : row + 1])
    assert pd.isna(evaluate(card.to_sql(), STRANGE, "sqlite")).all()
    assert card.psi(X, STRANGE)["psi"][2] > 1
    assert card.edit({("home", "other levels"): "worst"}).points(STRANGE[:1]) < card.points(X).max()
    # A row of no weight is not seen, and does not stop the fit.
    clone(card).fit(pd.concat([X, STRANGE]), np.r_[y, 0, 0, 0], np.arange(2003) < 2000)


def test_a_card_of_format_version_1_keeps_its_rule_and_can_be_edited(tmp_path):
    folder = Path(__file__).parents[1] / "fixtures" / "v1"
    old = load(folder / "scorecard.json")
    assert (
        old.unseen == pickle.loads((folder / "scorecard.pickle").read_bytes()).unseen == "missing"
    )
    assert old.summary()["iv"][0] > 0
    rows = STRANGE.assign(branch=0, home=["new", None, "own"])
    edited = old.edit({("home", "missing"): 0})
    assert (edited.points(rows) != old.points(rows)).tolist() == [False, True, False]
    assert_everything_follows_the_table(edited, rows, tmp_path / "card")


@pytest.mark.parametrize("params", [{}, {"pos_label": 0, "decimals": 1}])
def test_an_edit_changes_its_bins_and_no_others(params, tmp_path):
    card = fitted(**params)
    before = table_of(card)
    edited = card.edit({("debt", "special -999"): "neutral", (0, 2): 40, ("debt", "missing"): -7})
    debt = before[before.feature == "debt"]
    expected = before.points.astype(float)
    expected[[2, debt.index[-3], debt.index[-1]]] = 40, round(average(debt), card.decimals), -7
    assert_array_equal(edited.table()["points"], expected)
    assert_array_equal(card.table()["points"], before.points)
    assert edited.threshold_ == card.threshold_ and len(card.edits()["bin"]) == 0
    assert_everything_follows_the_table(edited, pd.concat([X, STRANGE]), tmp_path / "card")

    again = pd.DataFrame(edited.edit({("income", before.bin[2]): 41}).edits())
    assert again.bin.tolist() == [before.bin[2], "special -999", "missing"]
    assert again.iloc[0].tolist()[2:4] == [before.points[2], 41]


def test_a_level_that_is_a_number_is_never_taken_for_a_position():
    coded = X.assign(home=X.home.map({"b": 0, "a": 1, "c": 1}))
    card = Scorecard(categorical_features=["home"]).fit(coded, y)
    with pytest.raises(ValueError, match="Write '0' for the level, or '1' for the bin"):
        card.edit({("home", 0): 5})
    assert card.edit({("home", "0"): 5, ("home", 3): 5}).edits()["bin"].tolist() == ["0", "missing"]


def test_an_unseen_row_goes_on_copying_after_an_edit():
    table = table_of(fitted(unseen="worst").edit({("home", "a"): -50}))
    assert table.points[table.bin == "other levels"].item() == -50


@pytest.mark.parametrize(
    "points, message",
    [
        ({("age", 0): 1}, "feature must be"),
        ({("debt", "large"): 1}, 'debt has no bin "large". Its bins are'),
        ({("debt", 99): 1}, "a position below"),
        ({("debt", -1): 1}, "a position below"),
        ({("debt", 0): 1.5}, "at most 0 decimals"),
        ({("debt", 0): np.nan}, "finite"),
        ({("debt", 0): 2e9, ("debt", 1): 2e9}, "too large"),
        ({("debt", 0): "best"}, "'neutral' or 'worst'"),
        ({("debt", 0): 1, (1, 0): 2}, "edited twice"),
        ({"debt": 1}, r"\(feature, bin\)"),
    ],
)
def test_bad_edits_are_named(card, points, message):
    with pytest.raises((TypeError, ValueError), match=message):
        card.edit(points)


def test_a_refit_keeps_the_other_bins_and_edits():
    def bins(card):
        return table_of(card).groupby("feature").bin.agg(set).to_dict()

    card = fitted(cut_points={0: [0]}).edit({("debt", 0): 3, ("income", 0): 3})
    X_new, y_new = loans(1500, seed=5)
    with pytest.warns(UserWarning, match=r"edits and reasons are gone: income \(-inf, 0\]"):
        new = card.refit(X_new[["home", "debt", "income"]], y_new, cut_points={"income": [-1, 1]})
    income = {"(-inf, -1]", "(-1, 1]", "(1, inf)", "missing"}
    kept = bins(card) | {"income": income}
    assert bins(new) == kept
    assert new.table()["count"].sum() == 3 * 1500
    assert fitted().refit(X_new, y_new, cut_points={"income": [-1, 1]}).score(X_new, y_new) > 0.6
    assert (new.cut_points, card.cut_points) == ({"income": [-1, 1]}, {0: [0]})
    before, after = (pd.DataFrame(it.edits()).set_index("feature") for it in (card, new))
    assert after.index.tolist() == ["debt"]
    assert (after.points - after.fitted_points).debt == (before.points - before.fitted_points).debt


def test_a_refit_adds_only_the_columns_that_it_names():
    card = fitted(max_n_features=1)
    (feature,) = set(card.table()["feature"])
    assert feature != "home"
    new = card.refit(X, y, level_groups={"home": [["a", "c"]]})
    assert set(new.table()["feature"]) == {feature, "home"} and '"a", "c"' in new.table()["bin"]
    with pytest.raises(ValueError, match="not on the card"):
        card.edit({("home", 0): 1})
    with pytest.raises(ValueError, match="home"):
        card.refit(X.drop(columns="home"), y, level_groups={"home": [["a", "c"]]})


def test_a_card_of_format_version_1_is_refitted_under_a_current_rule():
    old = load(Path(__file__).parents[1] / "fixtures" / "v1" / "scorecard.json")
    rows, labels = X.assign(branch=0), np.where(y, "bad", "good")
    with pytest.raises(ValueError, match="unseen: must be 'neutral', 'worst' or 'error'"):
        old.refit(rows, labels)
    edited = old.edit({("debt", 0): "worst"}).set_params(unseen="neutral")
    assert edited.refit(rows, labels).edits()["bin"].tolist() == edited.edits()["bin"].tolist()


def test_a_refit_keeps_the_special_values_and_the_event():
    # So a card from a file that Rust wrote has them.
    card = fitted().set_params(special_values=None)
    assert "special -999" in card.refit(X, y, cut_points={"debt": [0]}).table()["bin"]
    with pytest.raises(ValueError, match="pos_label names the other class"):
        card.set_params(pos_label=0).refit(X, y)


def test_a_refit_keeps_why_a_column_was_left_out_with_its_figures():
    card = Scorecard().fit(X.assign(extra=np.arange(2000) % 7), y)
    before, after = (pd.DataFrame(it.summary()) for it in (card, card.refit(X.assign(extra=y), y)))
    assert "noise" in before.left_out[3] and after.iloc[3].equals(before.iloc[3])


def test_a_listed_level_without_rows_is_no_baseline():
    rows = pd.DataFrame({"job": np.where(y, "a", None)})
    rows.loc[:300, "job"] = "a"
    with pytest.warns(UserWarning, match="never has"):
        card = Scorecard(level_groups={"job": [["b"]]}).fit(rows, y)
    assert card.reasons(rows[:1], top=1).tolist() == [[None]]


@pytest.mark.parametrize("baseline", ["best", "mean"])
def test_reasons_count_from_the_baseline(card, baseline):
    table, rows = table_of(card), X[:200]
    actual = table[~table.bin.str.contains("missing|special|other") & (table["count"] >= 100)]
    assert (
        table.points[table.bin == "special -999"].item()
        > actual.query("feature == 'debt'").points.max()
    )
    best = actual.groupby("feature").points.max()
    start = (
        best if baseline == "best" else table.groupby("feature")[["points", "count"]].apply(average)
    )
    table["lost"] = start[table.feature].to_numpy() - table.points
    lines = table.loc[card.locate(rows).ravel()].assign(row=np.repeat(np.arange(200), 3))
    lines = lines[lines.lost > 0].sort_values(["row", "lost"], ascending=[True, False])
    lines = lines.groupby("row").head(2)

    texts = {("income", "missing"): "No proof of income", "income": "Low income"}
    found = pd.DataFrame(card.reason_table(rows, 2, texts, baseline=baseline))
    assert_array_equal(found[["row", "feature", "bin"]], lines[["row", "feature", "bin"]])
    assert found.points_lost.tolist() == pytest.approx(lines.lost.tolist())
    income = np.where(found.bin == "missing", "No proof of income", "Low income")
    assert_array_equal(found.text, np.where(found.feature == "income", income, found.feature))
    assert_array_equal(card.reasons(rows, 2, baseline)[found.row, found["rank"] - 1], found.feature)


def test_bad_wording_is_named(card):
    with pytest.raises(ValueError, match="'incme'"):
        card.reason_table(X, texts={"incme": "Low income"})
    with pytest.raises(ValueError, match="one bin, which can have only one text"):
        texts = {("home", "a"): "Rents", ("home", "c"): "Lives with family"}
        fitted(level_groups={"home": [["a", "c"]]}).reason_table(X, texts=texts)
    with pytest.raises(ValueError, match="baseline"):
        card.reasons(X, baseline="median")
    assert len(card.reason_table(X[:0])["row"]) == 0
