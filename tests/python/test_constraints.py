"""`interaction_cst`, constraints that oppose the data, and columns that give the label away."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import linear, quick

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, Scorecard, load

X = linear(3_000, columns=5)[0]
y = (
    3 * (X.x0 * X.x1 + X.x1 * X.x2 + X.x3 * X.x4) + np.random.default_rng(1).logistic(size=3_000)
    > 0
)


def interacting(model):
    """The pairs of columns whose joint effect is not the sum of their own, by brute force."""
    rows, other = X[:200], X[200:400].reset_index(drop=True)

    def score(*swapped):
        return model.decision_function(rows.assign(**{it: other[it] for it in swapped}))

    pairs = [(a, b) for at, a in enumerate(X) for b in X.columns[at + 1 :]]
    joint = {(a, b): score(a, b) - score(a) - score(b) + score() for a, b in pairs}
    return {a[1] + b[1] for (a, b), it in joint.items() if np.abs(it).max() > 1e-6}


@pytest.mark.parametrize("cls", [ExactBoostClassifier, ExactBoostEnsembler])
@pytest.mark.parametrize(
    ("allowed", "pairs"),
    [
        ([["x0", "x1"], [1, 2]], {"01", "12", "34"}),
        ([{0, 1, 2}, {3}], {"01", "02", "12"}),
        ("no_interactions", set()),
    ],
)
def test_only_allowed_columns_interact(cls, allowed, pairs):
    assert interacting(cls(interaction_cst=allowed, random_state=0).fit(X, y)) == pairs


@pytest.mark.parametrize("params", [{}, {"max_rules": 40}, {"search": "optimal", "n_rounds": 60}])
def test_pairwise_rules_read_two_columns(params, tmp_path):
    model = ExactBoostClassifier(interaction_cst="pairwise", random_state=0, **params).fit(X, y)
    assert max(len(set(re.findall(r"x\d", it))) for it in model.rule_table()["rule"]) == 2
    model.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").interaction_cst == "pairwise"


@pytest.mark.parametrize("allowed", ["pairs", [0, 1], [["x0", "x9"]], [[0, 5]], 2])
def test_bad_interactions_are_named(allowed):
    with pytest.raises((ValueError, TypeError), match="invalid interaction_cst"):
        quick(interaction_cst=allowed).fit(X, y)


@pytest.mark.parametrize("cls", [ExactBoostClassifier, ExactBoostEnsembler, Scorecard])
@pytest.mark.parametrize("of_risk", [{"x0": 1, "x1": 1, "x2": -1}, {"x0": 1}])
def test_constraints_that_are_meant_of_the_other_class_are_refused(cls, of_risk):
    rows, bad = linear(3_000, strength=0.3)
    labels = np.where(bad, "bad", "good")
    with pytest.raises(ValueError, match="monotonic_cst.*turn every sign"):
        cls(pos_label="bad", monotonic_cst=of_risk).fit(rows, labels)
    turned = {name: -sign for name, sign in of_risk.items()}
    cls(pos_label="bad", monotonic_cst=turned, random_state=0).fit(rows, labels)


def test_one_constraint_among_sound_ones_may_oppose_its_trend():
    rows, labels = linear(3_000)
    with pytest.warns(UserWarning, match='strong trend of column "x2"'):
        model = quick(monotonic_cst={"x0": 1, "x1": 1, "x2": 1}).fit(rows, labels)
    assert (
        model.decision_function(rows + [0, 0, 1, 0, 0, 0, 0, 0]) >= model.decision_function(rows)
    ).all()


@pytest.mark.parametrize("cls", [ExactBoostClassifier, Scorecard])
@pytest.mark.parametrize("form", ["amount", "gap", "text"])
def test_a_column_that_gives_the_label_away_is_named(cls, form):
    rows, labels = linear(1_000)
    leak = {
        "amount": labels * (5 + rows.x7.abs()),
        "gap": rows.x7.where(labels == 1),
        "text": np.where(labels, "charged off", np.where(rows.x7 > 0, "paid", "current")),
    }
    with pytest.warns(UserWarning, match='column "outcome" predicts y almost perfectly'):
        cls(random_state=0).fit(rows.assign(outcome=leak[form]), labels)


@pytest.mark.filterwarnings("error")
def test_a_strong_honest_column_is_not():
    quick().fit(*linear(1_000, strength=4))


@pytest.mark.parametrize("params", [{}, {"max_rules": 20}, {"pos_label": False}], ids=str)
@pytest.mark.parametrize("rare_rows", [0, 1])
def test_an_unseen_level_scores_as_its_columns_average(params, rare_rows, tmp_path):
    random = np.random.default_rng(0)
    which = random.integers(4, size=4_000)
    labels = random.random(4_000) < np.linspace(0.05, 0.8, 4)[which]
    rows = linear(4_000, columns=1)[0].assign(shop=np.array(["n", "s", "e", "w"], object)[which])
    rows.loc[labels & (rows.index % 5 == 0), "shop"] = None
    rows.loc[np.flatnonzero(labels)[:rare_rows], "shop"] = "kiosk"
    unseen = rows.assign(shop="centre")
    for seed in range(4):
        model = ExactBoostClassifier(random_state=seed, **params).fit(rows, labels)
        assert model.predict_proba(unseen)[:, 1].mean() == pytest.approx(labels.mean(), abs=0.07)
    assert_allclose(
        model.explain(unseen[:5]).sum(axis=1) + model.intercept_,
        model.decision_function(unseen[:5]),
    )
    model.save(tmp_path / "model.json")
    assert_array_equal(
        load(tmp_path / "model.json").decision_function(unseen), model.decision_function(unseen)
    )


def test_an_unseen_level_leans_to_the_rare_ones_where_they_have_the_rows():
    random = np.random.default_rng(0)
    is_rare = random.random(4_000) < 0.2
    shop = np.where(is_rare, np.char.add("kiosk ", np.arange(4_000).astype(str)), "main")
    labels = random.random(4_000) < np.where(is_rare, 0.7, 0.1)
    rows = linear(4_000, columns=1)[0].assign(shop=shop)
    model = ExactBoostClassifier(random_state=0).fit(rows, labels)
    assert model.predict_proba(rows.assign(shop="new"))[:, 1].mean() == pytest.approx(0.7, abs=0.07)
