"""A card gives the same reasons in Python, SQL and PMML, and none twice."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from databases import DIALECTS, query
from runtimes import run_pmml

from exactboost import Scorecard

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(3000, 4)), columns=list("abcd"))
X["home"] = random.choice(["own", "rent", "other"], 3000)
y = X[list("abcd")].sum(axis=1) + (X.home == "rent") + random.logistic(size=3000) > 1
X.loc[::10, "a"] = X.loc[::10, "b"] = np.nan
ROWS = X[:150]
TEXTS = {
    "a": ("R1", "It's <too> high"),
    "d": ("R1", "It's <too> high"),
    ("a", "missing"): ("R2", "No file"),
    ("b", "missing"): ("R2", "No file"),
    "home": "Housing",
}


@cache
def card(kind):
    """Its few points make many ties."""
    scaling = {"pdo": 0.3, "decimals": 1, "pos_label": False} if kind == "turned" else {"pdo": 3}
    plain = Scorecard(**scaling).fit(X, y)
    return plain if kind == "plain" else plain.with_reasons(TEXTS)


def run_pypmml(document, rows):
    from pypmml import Model

    return Model.fromString(document).predict(rows)


def assert_reasons(found, card, top):
    lines = pd.DataFrame(card.reason_table(ROWS, top))
    assert found["points"].tolist() == card.points(ROWS).tolist()
    for suffix, column in [("", "code"), ("_text", "text")][: 1 + any(lines.code != lines.text)]:
        expected = lines.pivot(index="row", columns="rank", values=column)
        expected = expected.reindex(index=range(len(ROWS)), columns=range(1, top + 1))
        given = found[[f"reason_{rank}{suffix}" for rank in expected]]
        assert given.fillna("").to_numpy().tolist() == expected.fillna("").to_numpy().tolist()


def test_bins_that_share_a_reason_add_up_their_losses():
    worded = card("worded")
    codes = pd.DataFrame(worded.reason_codes())
    lines = pd.DataFrame(worded.reason_table(ROWS, 9))
    assert not lines.duplicated(["row", "text"]).any()
    for row, bins in enumerate(worded.locate(ROWS)):
        lost = codes.iloc[bins].groupby("code").points_lost.sum()
        own = lines[lines.row == row]
        assert own.set_index("code").points_lost.to_dict() == lost[lost > 0].to_dict()
        assert own.points_lost.is_monotonic_decreasing
    assert worded.reasons(ROWS, 9)[lines.row, lines["rank"] - 1].tolist() == lines.code.tolist()
    for_one_call = card("plain").reason_table(ROWS, 9, TEXTS)
    assert for_one_call["text"].tolist() == lines.text.tolist()


def test_points_lost_do_not_count_from_a_rare_bin():
    rare = Scorecard(cut_points={"c": [-2.2, 0]}).fit(X, y)
    lost = pd.DataFrame(rare.reason_codes()).query("feature == 'c'").points_lost.tolist()
    assert lost[0] < lost[1] == 0 < lost[2]


@pytest.mark.parametrize("kind", ["plain", "worded", "turned"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_sql(dialect, kind):
    found = query(card(kind).to_sql(dialect, table="scored", reasons=6), ROWS, dialect)
    assert_reasons(found, card(kind), 6)


@pytest.mark.jvm
@pytest.mark.parametrize("kind", ["plain", "worded", "turned"])
@pytest.mark.parametrize("engine", [run_pmml, run_pypmml])
def test_pmml(engine, kind):
    assert_reasons(engine(card(kind).to_pmml(), ROWS), card(kind), 5)


def test_a_refused_row_has_no_reasons_in_sql():
    sql = Scorecard(unseen="error").fit(X, y).to_sql(table="scored", reasons=1, prefix="card_")
    found = query(sql, ROWS[:2].assign(home=["boat", "rent"]), "sqlite")
    assert found[["card_points", "card_reason_1"]].isna().to_numpy().tolist() == [[1, 1], [0, 0]]


def test_pmml_names_the_class_of_its_probability():
    document = Scorecard(pos_label="bad").fit(X, np.where(y, "bad", "good")).to_pmml()
    document = document.replace("&apos;", "'")
    assert "displayName=\"probability of 'good'\"" in document and "The event is 'bad'" in document


@pytest.mark.parametrize(
    "texts, message",
    [
        ({"a": ("1", "High"), "b": ("1", "Low")}, "each reason code has one text"),
        ({"a": ("1", "High"), "b": ("2", "High")}, "each text one code"),
        ({"a": ""}, "empty"),
        ({"a": 7}, "a text or a"),
    ],
)
def test_bad_reasons_are_named(texts, message):
    with pytest.raises((TypeError, ValueError), match=message):
        card("plain").with_reasons(texts)


def test_reasons_need_a_table():
    with pytest.raises(TypeError, match="also give a table"):
        card("plain").to_sql(reasons=2)
