"""The search for derived columns, and what they leave true of a model."""

import json
from functools import cache

import matplotlib
import numpy as np
import pandas as pd
import pytest
from databases import DIALECTS, evaluate
from numpy.testing import assert_allclose, assert_array_equal
from runtimes import RUNTIMES, run
from scipy.special import expit

import exactboost
from exactboost import ExactBoostClassifier, ExactBoostEnsembler, metrics, plot

matplotlib.use("Agg")
ROWS = 5_000


def classifier(**params):
    return ExactBoostClassifier(random_state=0, n_jobs=1, **params)


@cache
def table(kind, seed=0):
    """Twice ROWS rows, whose label follows one derived column."""
    rng, n = np.random.default_rng(seed), 2 * ROWS
    size, opened = np.exp(rng.normal(0, 2, n)), rng.integers(0, 3_000, n)
    shop, product = rng.integers(12, size=(2, n))
    X = pd.DataFrame(
        {
            "income": (100 * size).round(2),
            "debt": (100 * size * np.exp(rng.normal(0, 0.2, n))).round(2),
            "a": rng.normal(size=n),
            "b": rng.normal(size=n),
            "shop": [f"shop {it}" for it in shop],
            "product": pd.Categorical(product),
            "opened": np.datetime64("2015-01-01") + opened,
            "closed": np.datetime64("2015-01-01") + opened + rng.integers(0, 20, n),
        }
    )
    if kind == "relative":
        shop, usual_price = rng.integers(150, size=n), np.exp(np.linspace(0, 8, 150))
        X["shop"] = [f"shop {it}" for it in shop]
        X["price"] = usual_price[shop] * np.exp(rng.normal(0, 0.2, n))
    signal = {
        "ratio": lambda: 10 * np.log((X.debt + 0.01) / (X.income + 0.01)),
        "product": lambda: 3 * X.a * X.b,
        "rate": lambda: 2 * np.random.default_rng(1).normal(size=(12, 12))[shop, product],
        "weekday": lambda: 3 * (X.opened.dt.day_of_week >= 5) - 1,
        "gap": lambda: ((X.closed - X.opened).dt.days - 10) / 3,
        "relative": lambda: 8 * np.log(X.price / usual_price[shop]),
        "noise": lambda: np.zeros(n),
        "additive": lambda: X.a + np.sin(2 * X.b) + shop / 6 - 1,
    }[kind]()
    return X, rng.random(n) < expit(np.asarray(signal, float))


@cache
def fitted(kind):
    X, y = table(kind)
    return classifier().fit(X[:ROWS], y[:ROWS])


def inputs_of(model):
    return [set(it.inputs) for it in model.derived_features_]


def saved(model, folder):
    model.save(folder / "model.json")
    return json.loads((folder / "model.json").read_text())["model"]


@pytest.mark.parametrize(
    ("kind", "name", "gain"),
    [
        ("ratio", "debt / income", 0.03),
        ("product", "a * b", 0.002),
        ("rate", "rate(shop, product)", 0.002),
        ("relative", "price / usual(shop)", 0.05),
        ("weekday", "weekday(opened)", 0.1),
        ("gap", "closed - opened", 0.1),
    ],
)
def test_each_kind_is_found_and_helps(kind, name, gain):
    (X, y), model = table(kind), fitted(kind)
    plain = classifier(derived_features=False).fit(X[:ROWS], y[:ROWS])
    assert model.derived_features_[0].name == name
    assert plain.derived_features_ == []
    assert model.score(X[ROWS:], y[ROWS:]) > plain.score(X[ROWS:], y[ROWS:]) + gain


@pytest.mark.parametrize("kind", ["noise", "additive"])
def test_none_is_found_where_there_is_none(kind):
    for seed in range(4):
        X, y = table(kind, seed)
        assert classifier().fit(X[: 600 << seed], y[: 600 << seed]).derived_features_ == []


def test_a_pair_that_moves_together_is_found_in_a_wide_table():
    rng = np.random.default_rng(0)
    X, apart = rng.normal(size=(2_000, 150)), rng.normal(size=2_000)
    X[:, 140] = X[:, 120] + 0.05 * apart
    model = classifier().fit(X, rng.random(2_000) < expit(2 * apart + X[:, :5].sum(axis=1)))
    assert model.derived_features_[0].name == "x140 - x120"


def test_what_does_not_last_is_not_kept():
    X, y = table("product")
    y = y ^ (np.arange(len(y)) > 0.8 * len(y))
    order = np.random.default_rng(0).permutation(len(y))
    assert classifier().fit(X.iloc[order], y[order], time=order).derived_features_ == []
    assert inputs_of(classifier().fit(X.iloc[order], y[order]))[0] == {"a", "b"}


def test_a_groups_labels_do_not_reach_its_rate():
    """Each customer has one cell to itself, with ten rows of one label."""
    rng = np.random.default_rng(0)
    customer = rng.permutation(np.arange(900).repeat(10))
    X = pd.DataFrame({"a": customer // 30, "b": customer % 30, "c": rng.random(9_000)})
    y, model = rng.random(900)[customer] < 0.5, classifier(categorical_features=["a", "b"])
    assert {"a", "b"} in inputs_of(model.fit(X, y))
    assert model.fit(X, y, groups=customer).derived_features_ == []


def test_unseen_scores_are_not_flattered_by_rates():
    (X, y), model = table("rate"), fitted("rate")
    estimate = model.history_["out_of_bag"][model.history_["round"].index(model.n_rounds_)]
    assert estimate < model.score(X[ROWS:], y[ROWS:]) + 0.015


@cache
def crossed():
    """Three columns of many levels that go together, whose pairs have small effects."""
    rng, n = np.random.default_rng(0), 4 * ROWS
    codes = (rng.integers(60, size=n) + rng.geometric(0.15, (3, n))) % 60
    effects = rng.normal(0, 0.7, (3, 60, 60))
    log_odds = sum(effects[at][codes[at], codes[at - 1]] for at in range(3))
    X, y = pd.DataFrame(codes.T, columns=list("abc")).astype(str), rng.random(n) < expit(log_odds)
    X = "level " + X
    # Crosses must clearly beat the rates of the same pairs, as they do here for most seeds.
    return X, y, classifier().set_params(random_state=1).fit(X[:-ROWS], y[:-ROWS])


def test_columns_of_many_levels_are_crossed(tmp_path):
    X, y, model = crossed()
    plain = classifier(derived_features=False).fit(X[:-ROWS], y[:-ROWS])
    assert {"cross(a, b)", "cross(a, c)", "cross(b, c)"} <= {
        it.name for it in model.derived_features_
    }
    assert model.score(X[-ROWS:], y[-ROWS:]) > plain.score(X[-ROWS:], y[-ROWS:]) + 0.02
    assert_allclose(model.predict_proba(X[-ROWS:])[:, 1].mean(), y[-ROWS:].mean(), atol=0.02)

    file = saved(model, tmp_path)
    for derived in file["derived"]:
        levels = [file["features"][at]["levels"] for at in derived["inputs"]]
        counts = X[:-ROWS].iloc[:, derived["inputs"]].value_counts()
        keys = [key for _, keys in derived["cells"] for key in keys]
        for bins in zip(*np.unravel_index(keys, [len(it) + 2 for it in levels]), strict=True):
            assert counts[tuple(own[at] for own, at in zip(levels, bins, strict=True))] >= 5
    assert_array_equal(
        exactboost.load(tmp_path / "model.json").decision_function(X), model.decision_function(X)
    )


@pytest.mark.parametrize("kind", ["ratio", "rate", "weekday"])
def test_an_eval_set_is_scored_as_the_model_scores_it(kind):
    X, y = table(kind)
    model = classifier().fit(X[:ROWS], y[:ROWS], eval_set=(X[ROWS:], y[ROWS:]))
    watched = model.history_["eval"][model.history_["round"].index(model.n_rounds_)]
    assert model.derived_features_
    assert watched == pytest.approx(model.score(X[ROWS:], y[ROWS:]), abs=1e-3)


@pytest.mark.parametrize("kind", ["ratio", "rate"])
def test_one_seed_gives_one_model_on_any_number_of_threads(kind):
    X, y = table(kind)
    other = classifier().set_params(n_jobs=3).fit(X[:ROWS], y[:ROWS])
    assert_array_equal(other.decision_function(X), fitted(kind).decision_function(X))


def test_the_users_own_columns_get_the_credit():
    X, model = table("ratio")[0][:300], fitted("ratio")
    contributions = model.explain(X)
    assert contributions.shape == X.shape
    assert_allclose(contributions.sum(axis=1) + model.intercept_, model.decision_function(X))
    assert_allclose(model.explain(X[:1]), contributions[:1])
    assert set(model.reasons(X).ravel()) <= {*X.columns, None}
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert min(model.feature_importances_[:2]) >= model.derived_features_[0].worth / 2 > 0.25


def test_tables_plots_and_the_report_use_the_names(tmp_path):
    (X, y), model, name = table("gap"), fitted("gap"), "closed - opened"
    assert any(f"{name} in" in rule for rule in model.rule_table()["rule"])
    assert "days]" in model.step_table(name)["bin"][3]
    assert "day" in plot.steps(model, name).get_xticklabels()[-1].get_text()
    assert plot.bins(model, name, X, y).has_data()
    exactboost.report(model, {"test": (X[-500:], y[-500:])}, tmp_path / "report.html")
    assert name in (tmp_path / "report.html").read_text()


def test_past_the_last_date_only_the_parts_that_repeat_move_the_score():
    X, model = table("weekday")[0][:200], fitted("weekday")

    def later(days):
        dates = {name: X[name].to_numpy("M8[D]") + days for name in ("opened", "closed")}
        return model.decision_function(X.assign(**dates))

    assert_array_equal(later(7_000), later(7_000 + 146_097))
    assert np.abs(later(7_000) - later(7_003)).max() > 1


def test_constraints_keep_their_meaning():
    X, y = (it[:ROWS] for it in table("ratio"))
    rising = classifier(monotonic_cst={"debt": 1}).fit(X, y)
    grid = X.iloc[[0] * 200].assign(debt=np.linspace(-50, 500, 200))
    assert (np.diff(rising.decision_function(grid)) >= 0).all()
    assert all("debt" not in it for it in inputs_of(rising))
    assert classifier(max_depth=1).fit(X, y).derived_features_ == []
    assert {"debt", "income"} not in inputs_of(
        classifier(interaction_cst=[["debt", "a"]]).fit(X, y)
    )

    pairs = classifier(interaction_cst="pairwise").fit(X, y)
    assert {"debt", "income"} in inputs_of(pairs)
    for rule in pairs.rule_table()["rule"]:
        assert len({word for word in rule.split() if word in X}) <= 2

    small = classifier(max_rules=5).fit(X, y)
    assert len(small.rule_table()["rule"]) <= 6
    assert inputs_of(small)[0] == {"debt", "income"}
    assert classifier(max_rules=50).fit(*table("rate")).derived_features_ == []


def test_a_special_value_takes_no_part_in_a_formula():
    X, y = (it[:ROWS] for it in table("ratio"))
    X = X.assign(income=X.income.mask(X.a > 1.5, -1).mask(X.a < -1.5, 0))
    model = classifier(special_values={"income": [-1]}).fit(X, y)
    assert inputs_of(model)[0] == {"debt", "income"}
    steps = model.step_table(model.derived_features_[0].name)
    assert steps["bin"][-1] == "missing"
    assert steps["share"][-1] == pytest.approx(((X.income == -1) | (X.debt == 0)).mean())


def test_the_margin_bound_names_its_cure():
    X, y = table("ratio")
    with pytest.raises(ValueError, match="derived_features=False"):
        fitted("ratio").generalization_bound(X[:ROWS], y[:ROWS])
    assert fitted("ratio").generalization_bound(X[ROWS:], y[ROWS:], held_out=True).bound < 0.25


def test_the_ensembler_finds_them_too():
    X, y = table("ratio")
    model = ExactBoostEnsembler(score_columns=["a", "b"], random_state=0).fit(X[:ROWS], y[:ROWS])
    assert model.derived_features_[0].name == "debt / income"
    assert len(model.blend_weights_) == X.shape[1]
    assert metrics.auc(y[ROWS:], model.decision_function(X[ROWS:])) > 0.8


def test_the_parameter_is_checked():
    with pytest.raises(ValueError, match="derived_features: must be 'auto' or False"):
        classifier(derived_features="all").fit(*table("noise"))


@pytest.mark.parametrize("engine", [*DIALECTS, *RUNTIMES])
def test_a_fitted_models_tables_are_exported(engine):
    X, y, _ = crossed()
    model = classifier(n_estimators=2, effort=0.1).fit(X, y)
    rows = pd.concat([X[:50], X[:3].assign(a=["new", None, " LEVEL 7"])])
    assert model.derived_features_
    if engine in ("onnx", "pmml"):
        scores = run(engine, model, rows)["score"]
    else:
        scores = evaluate(model.to_sql(engine, table="scored"), rows, engine)
    assert_allclose(scores, model.decision_function(rows), rtol=0, atol=1e-12)
