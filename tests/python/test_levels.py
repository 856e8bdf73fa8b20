"""Levels in other spellings, levels in an order, and numbers that are codes or text."""

import json
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from model_files import feature, written_model
from numpy.testing import assert_array_equal
from synthetic import loans, quick, shops

import exactboost
from exactboost import Scorecard

each_estimator = pytest.mark.parametrize("estimator", [quick, Scorecard], ids=["boost", "card"])
TOWNS = ["North End", "São Paulo", "İzmir", "Straße", "ΟΔΟΣ"]
GRADES = [f"{letter}{step}" for letter in "GFEDCBA" for step in range(1, 6)]


def scores(model, *levels):
    return model.decision_function(pd.DataFrame({"shop": pd.Series(levels, dtype=object)})).tolist()


@each_estimator
def test_a_level_in_another_spelling(estimator):
    model = estimator().fit(*shops(TOWNS))
    expected = scores(model, *TOWNS)
    assert len(set(expected)) == len(TOWNS)
    for respell in [
        str.upper,
        str.lower,
        str.swapcase,
        "\t{} \r\n".format,
        lambda text: text.replace(" ", "\xa0") + "\xa0",
        lambda text: text.replace(" ", "   "),
        lambda text: unicodedata.normalize("NFD", text.upper()),
    ]:
        assert scores(model, *map(respell, TOWNS)) == expected
    assert scores(model, "NorthEnd", "Sao Paulo") == scores(model, "unseen") * 2


@each_estimator
def test_an_exact_match_wins_and_what_could_be_two_levels_is_unseen(estimator):
    model = estimator().fit(*shops(["ab", "cd", "AB", "ab "]))
    assert len(set(scores(model, "ab", "cd", "AB", "ab "))) == 4
    assert scores(model, " AB", "CD") == scores(model, "AB", "cd")
    assert scores(model, "Ab", " ab") == scores(model, "unseen") * 2


def test_blank_text_is_missing_unless_it_is_a_level():
    model = quick().fit(*shops(["a", "b", None]))
    assert scores(model, "", " ") == scores(model, None) * 2
    model = quick().fit(*shops(["", "b", None]))
    assert scores(model, " ") == scores(model, "") != scores(model, None)


@each_estimator
def test_a_level_that_lost_its_zero(estimator):
    X, y = shops(["01", "02", "07", "12", None])
    model, number = estimator().fit(X, y), X["shop"].astype(float)
    for typed in (
        number,
        number.astype("Int64"),
        number.astype("Int64").astype("string"),
        number.astype("string"),
    ):
        assert_array_equal(
            model.decision_function(X.assign(shop=typed)), model.decision_function(X)
        )
    assert scores(model, 3, 7.5) == scores(model, "unseen") * 2
    with pytest.raises(ValueError, match="shop.*held text"):
        scores(estimator().fit(*shops(["01", "1"])), 1)


def test_a_fraction_keeps_its_zeros():
    model = quick().fit(*shops(["250.1", "a", "b"]))
    assert scores(model, "250.10") == scores(model, "unseen") != scores(model, "250.1")


def test_a_cards_bins_follow_its_points_for_a_rounded_special_value():
    X = pd.DataFrame({"x": np.repeat(np.float32([1, 2, 999_999_999]), 200)})
    y = np.arange(600) % 10 < np.repeat([1, 3, 8], 200)
    card = Scorecard(special_values=[999_999_999]).fit(X, y)
    assert_array_equal(card.locate([{"x": 1e9}]), card.locate(X[-1:]))
    assert card.points({"x": 1e9}) == card.points(X[-1:]) != card.points({"x": 2e9})


def test_a_model_of_an_earlier_format_still_matches_exactly(tmp_path):
    rules = [[0, 0, [[at, at + 1]], at + 1] for at in range(3)]
    model = written_model(tmp_path, {"shop": feature("text", levels=["north"])}, rules)
    assert scores(model, "NORTH", "") == scores(model, "unseen") * 2 != scores(model, "north", None)


def ordered(X, levels):
    return X.astype(pd.CategoricalDtype(levels, ordered=True))


ORDERED = {
    "pandas": lambda X: ordered(X, GRADES),
    "polars": lambda X: pl.from_pandas(X).cast({"shop": pl.Enum(GRADES)}),
    "arrow": lambda X: pa.table(ordered(X, GRADES)),
    "arrow-backed": lambda X: pa.table(ordered(X, GRADES)).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("form", ORDERED)
def test_an_order_counts_as_that_of_numbers(form, tmp_path):
    X, y = shops(GRADES, rows=1500)
    X, y = X[X["shop"] != "D3"], y[X["shop"] != "D3"]
    ranks = X.assign(shop=X["shop"].map(GRADES.index))
    params = {"monotonic_cst": {"shop": 1}}
    of_ranks = scores(quick(**params).fit(ranks, y), *range(35))
    quick(**params).fit(ORDERED[form](X), y).save(tmp_path / "model.json")
    model = exactboost.load(tmp_path / "model.json")
    expected = scores(model, *GRADES)
    assert expected == sorted(expected) == pytest.approx(of_ranks, abs=0.25)
    assert scores(model, *map(str.lower, GRADES)) == expected
    assert (
        json.loads((tmp_path / "model.json").read_text())["model"]["features"][0]["levels"]
        == GRADES
    )
    assert model.step_table()["bin"][0].startswith('"G1"')


def test_a_card_follows_the_order():
    X, y = shops(GRADES, rows=1500)
    card = Scorecard().fit(ordered(X, GRADES), y)
    assert np.diff(card.points(pd.DataFrame({"shop": GRADES}))).max() <= 0


@pytest.mark.parametrize("levels", [[1, 2, 5, 9], [9, 1, 5, 0.5], [2**60 + at for at in range(4)]])
def test_ordered_numbers(levels):
    X, y = shops(levels)
    model = quick(monotonic_cst=[1]).fit(ordered(X, levels), y)
    assert np.diff(scores(model, *levels)).min() > 0
    assert_array_equal(model.decision_function(ordered(X, levels)), model.decision_function(X))


def test_listing_an_ordered_column_as_categorical_drops_its_order():
    X, y = shops(GRADES)
    listed = quick(categorical_features=["shop"]).fit(ordered(X, GRADES), y)
    assert scores(listed, *GRADES) == scores(quick().fit(X, y), *GRADES)


def test_arrow_chunks_must_agree_on_the_order():
    def table(*orders):
        chunks = [pa.table(ordered(pd.DataFrame({"shop": it * 100}), it)) for it in orders]
        return pa.concat_tables(chunks), [level == "a" for it in orders for level in it * 100]

    model = quick(monotonic_cst=[1]).fit(*table(["c", "b"], ["b", "a"]))
    assert scores(model, "c") <= scores(model, "b") < scores(model, "a")
    for orders in [(["a", "b"], ["b", "a"]), (["a", "b"], ["a", "c"])]:
        with pytest.raises(ValueError, match="'shop'.*do not agree"):
            quick().fit(*table(*orders))


@pytest.mark.parametrize("spell", ["{:.3f}".format, "${:,.2f}".format, "{:.1f} %".format])
@pytest.mark.parametrize("gap", ["?", "n/a", ""])
def test_amounts_as_text_are_refused(spell, gap):
    X, y = loans()
    X["debt"] = X["debt"].map(spell).mask(X.index % 50 == 7, gap)
    with pytest.raises(ValueError, match="'debt' holds numbers as text") as caught:
        quick().fit(X, y)
    assert f"{gap!r} in row 7" in str(caught.value)
    quick(categorical_features=["debt"]).fit(X, y)


@pytest.mark.parametrize(
    "levels",
    [
        ["1", "2", "3", "4+"],
        [f"{at:02}" for at in range(40)],
        [str(94000 + at) for at in range(40)],
        [f"{letter}{at}.1" for letter in ["", "2", "3", "V"] for at in range(20)],
    ],
    ids=["few", "padded", "postcodes", "diagnoses"],
)
def test_codes_as_text_are_categories(levels):
    assert quick().fit(*shops(levels)).score(*shops(levels)) > 0.7


LONG = [2**60 + at for at in range(4)]
LONG_FORMS = {
    "int64": lambda X: X.astype("int64"),
    "nullable": lambda X: X.astype("Int64"),
    "objects": lambda X: X,
    "polars": lambda X: pl.from_pandas(X.astype("int64")),
    "arrow": lambda X: pa.table(X.astype("int64")).to_reader(),
    "array": lambda X: X.to_numpy("uint64"),
    "lists": lambda X: X.to_numpy().tolist(),
}


@pytest.mark.parametrize("form", LONG_FORMS.values(), ids=LONG_FORMS)
def test_codes_too_long_for_a_float_stay_apart(form):
    X, y = shops(LONG)
    model = quick(categorical_features=[0]).fit(form(X), y, eval_set=(form(X), y))
    as_text = X.astype(str)
    expected = quick().fit(as_text, y, eval_set=(as_text, y)).decision_function(as_text)
    assert_array_equal(model.decision_function(form(X)), expected)
    assert_array_equal(model.decision_function(form(X[:3])), expected[:3])
    assert len(set(expected)) == 4


@each_estimator
def test_long_codes_in_a_category_in_dicts_and_as_floats(estimator):
    X, y = shops([*LONG, None])
    model = estimator().fit(X.astype("Int64").astype("category"), y)
    assert len(set(model.decision_function([{"shop": code} for code in [*LONG, None]]))) == 5
    with pytest.raises(ValueError, match="'shop'.* as a float"):
        model.predict(X.astype(float))
    with pytest.raises(ValueError, match="'shop'.* as a float"):
        estimator(categorical_features=["shop"]).fit(X.astype(float), y)
