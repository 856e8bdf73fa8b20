"""ONNX and PMML, each in its real engine."""

import json
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from boundaries import CURVES, around, staircase
from model_files import feature, numeric, random_rules, written_model
from runtimes import RUNTIMES, onnx_session, run, run_onnx, run_pmml
from sklearn.exceptions import NotFittedError
from synthetic import loans, numbers, quick

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, Scorecard

every_runtime = pytest.mark.parametrize("runtime", RUNTIMES)
both_formats = pytest.mark.parametrize("method", ["to_onnx", "to_pmml"])
AWKWARD = ["", " ", "a", "a ", "a  b", "a b", "A", 'say "a"', "back\\", "<&>]]>", "NaN", "1", "1.0"]
AWKWARD += ["tab\t", "two\nlines\r", "naïve", "nai\u0308ve", "no\u00a0break", "😀"]


def assert_agrees(runtime, model, X, init_score=None):
    start = None if init_score is None else X[init_score]
    results = run(runtime, model, X, init_score=init_score)
    assert "errors" not in results
    for name, expected in [
        ("score", model.decision_function(X, start)),
        ("probability", model.predict_proba(X, start)[:, 1]),
    ]:
        np.testing.assert_allclose(results[name], expected, rtol=0, atol=1e-10)
    return results


@every_runtime
@pytest.mark.parametrize("estimator", [ExactBoostClassifier, ExactBoostEnsembler])
def test_a_fitted_model_with_awkward_names_and_values(runtime, estimator):
    X, y = loans()
    X = X.assign(
        income=X["income"].astype(np.float32), code=y + np.arange(len(y)) % 3, flag=y > X.debt
    )
    names = {"income": '<a href="x">&\n', "debt": "_0", "home": "__target", "code": "é 1"}
    X = X.rename(columns=names)
    options = {"special_values": {"_0": [-999]}, "categorical_features": ["é 1", "__target"]}
    if estimator is ExactBoostEnsembler:
        options["score_columns"] = [names["income"]]
    model = estimator(n_estimators=4, n_rounds=40, pos_label=0, random_state=0, **options).fit(X, y)
    X.loc[:5, "__target"], X.loc[3:8, "é 1"], X.loc[7:12, "_0"] = "unseen", 6, np.nan
    assert_agrees(runtime, model, X)


@every_runtime
@pytest.mark.parametrize("seed", range(6))
def test_any_tree_of_rules_with_any_empty_bins(runtime, seed, tmp_path):
    rng = np.random.default_rng(seed)
    features = {
        "number": numeric([-1, 0, 0.1, 2.5], [-9.0, 0.1, 0.2, 99.0], rng),
        "constant": numeric([], [0.0, 5.0], rng),
        "code": feature("coded", rng, levels=[-3.0, 0.0, 0.7]),
        "text": feature("text", rng, levels=sorted(AWKWARD)),
        "identifier": feature("text", rng, levels=[]),
    }
    count, depth = [(300, 1), (300, 2), (2500, 3), (300, 6), (300, 16), (9, 16)][seed]
    rules = random_rules(rng, features, count, depth, descend=0.85)
    values = [np.nan, np.inf, -np.inf, -0.0, *around([-9, -3, -1, 0, 0.1, 0.2, 0.7, 2.5, 5, 99])]
    values += np.float32([0.1, 0.2, 0.7]).tolist()
    X = pd.DataFrame(
        {
            name: rng.choice([None, "b", *AWKWARD] if each["kind"] == "text" else values, 300)
            for name, each in features.items()
        }
    )
    assert_agrees(runtime, written_model(tmp_path, features, rules, scale=0.03), X)


@every_runtime
def test_values_on_and_next_to_each_threshold(runtime, tmp_path):
    rng, largest = np.random.default_rng(0), np.finfo(float).max
    chosen = [0, 5e-324, 1e-310, 2.0**53, 1e22, largest, -largest]
    any_size = rng.normal(size=40) * 10.0 ** rng.integers(-300, 300, 40)
    cuts = np.unique([*chosen, *any_size, *rng.normal(size=200), *rng.random(40).round(3)])
    twins = cuts[abs(cuts) < 1].astype(np.float32)
    X = pd.DataFrame({"x": [*around(cuts), *around(twins), -0.0, np.nan]})
    assert_agrees(runtime, staircase(tmp_path, cuts), X)


@every_runtime
def test_curves_and_an_init_score(runtime, tmp_path):
    curves = [*CURVES, CURVES[0] | {"feature": 2, "knots": [[-3, 1], [0, 2]]}]
    features = {"x": numeric([2]), "unused": numeric([]), "code": feature("coded", levels=[1.0])}
    model = written_model(tmp_path, features, curves=curves, init_weight=-0.7)
    x = [*around([-3, 0, 1, 7.3, 1e12]), -np.inf, np.inf, np.nan, -0.0, -1, 3, 1e9, 1e308]
    X = pd.DataFrame({"x": x, "code": x[::-1], "old": np.linspace(-2000, 2000, len(x))})
    assert_agrees(runtime, model, X, "old")
    assert_agrees(runtime, model, X.assign(code=np.linspace(-4, 1, len(x))), "code")
    assert run(runtime, model, X.assign(old=np.nan), init_score="old")["score"].isna().all()
    with pytest.raises(ValueError, match="fitted with an init_score"):
        run(runtime, model, X)
    with pytest.raises(TypeError, match="name of a column"):
        run(runtime, model, X, init_score=X["old"])


@every_runtime
def test_the_largest_sums(runtime, tmp_path):
    rules = [[0, 0, [[0, 2]], 1], [1, 0, [[0, 1]], 2**30 - 3], [1, 0, [[0, 1]], 2**30 + 1]]
    model = written_model(tmp_path, {"x": numeric([2])}, rules, scale=1e-9)
    assert_agrees(runtime, model, pd.DataFrame({"x": [1, 3, np.nan]}))


@every_runtime
def test_many_columns(runtime, tmp_path):
    rng = np.random.default_rng(0)
    features = {f"c{at}": numeric(range(at % 4), rng=rng) for at in range(400)}
    curves = [
        {"feature": at, "knots": [[0, rng.normal()], [2, 0]], "missing": 0.1, "mean": 0}
        for at in range(0, 400, 2)
    ]
    model = written_model(tmp_path, features, random_rules(rng, features, 1500, 3), curves=curves)
    X = pd.DataFrame(rng.choice([0, 0.5, 2, 3, np.nan], (30, 400)), columns=list(features))
    assert_agrees(runtime, model, X)


@every_runtime
def test_unnamed_columns_and_a_model_without_rules(runtime, tmp_path):
    X, y = numbers()
    model = quick().fit(X, y)
    scores = run(runtime, model, pd.DataFrame(X).add_prefix("x"))["score"]
    np.testing.assert_allclose(scores, model.decision_function(X), rtol=0, atol=1e-10)
    empty = written_model(tmp_path, {"x": numeric([])})
    assert_agrees(runtime, empty, pd.DataFrame({"x": [1.0, np.nan]}))


@every_runtime
def test_a_column_with_the_name_of_an_output(runtime, tmp_path):
    model = written_model(tmp_path, {"score": numeric([0])}, [[0, 0, [[0, 1]], 1]])
    X = pd.DataFrame({"score": [0.0, 1.0]})
    with pytest.raises(ValueError, match="give the outputs a prefix"):
        run(runtime, model, X)
    assert run(runtime, model, X, prefix="_")["_score"].tolist() == pytest.approx([0.4, 0.1])


def card_and_rows(**params):
    """The rows hold gaps and levels that the fit never saw, and tie on lost points."""
    X, y = loans(2000)
    rng = np.random.default_rng(0)
    X["debt"] = X["debt"].astype(np.float32)
    X["<grade>"] = np.array(AWKWARD)[(rng.integers(12, size=len(y)) + 7 * y)]
    for name in "pqr":
        X[name] = rng.normal(size=len(y)) + y
    options = {"special_values": {"debt": [-999]}, "random_state": 0}
    card = Scorecard(**options, **params).fit(X, y)
    X = X[:400].copy()
    X.loc[:9, "<grade>"], X.loc[5:14, "debt"] = "unseen", np.nan
    return card, X


CARDS = [{}, {"pos_label": 0, "pdo": 3}, {"decimals": 1, "pdo": 0.3}, {"decimals": 4}]


@every_runtime
@pytest.mark.parametrize("params", CARDS, ids=str)
def test_a_card_gives_its_points(runtime, params):
    card, X = card_and_rows(**params)
    assert assert_agrees(runtime, card, X)["points"].tolist() == card.points(X).tolist()


@pytest.mark.jvm
@pytest.mark.parametrize("params", CARDS, ids=str)
def test_a_card_in_pmml_gives_its_reasons(params):
    card, X = card_and_rows(**params)
    assert (
        ElementTree.fromstring(card.to_pmml())[-1].tag == "{http://www.dmg.org/PMML-4_4}Scorecard"
    )
    found = run("pmml", card, X).filter(like="reason_")
    expected = card.reasons(X, top=len(set(card.table()["feature"])))
    assert found.fillna("").to_numpy().tolist() == np.where(expected, expected, "").tolist()


@pytest.mark.jvm
def test_pmml_takes_nan_for_a_missing_value(tmp_path):
    model, X = staircase(tmp_path, [1]), pd.DataFrame({"x": [np.nan, 2]})
    scores = run_pmml(model.to_pmml(), X, nan_as_missing=False)["score"]
    np.testing.assert_allclose(scores, model.decision_function(X))


@pytest.mark.parametrize("n_rows", [0, 1, 2, 1500, 100_000])
def test_onnx_scores_a_batch_of_any_size(n_rows):
    X, y = loans()
    model, rows = quick(n_estimators=2).fit(X, y), np.arange(n_rows) % len(y)
    scores = run_onnx(model.to_onnx(), X.iloc[rows])["score"]
    np.testing.assert_allclose(scores, model.decision_function(X)[rows], rtol=0, atol=1e-12)


@pytest.mark.parametrize("rows", [slice(0, 1), slice(None)])
def test_onnx_with_packed_inputs(rows):
    X, y = loans()
    X = X.assign(blank=1.0, town=np.where(y, "a", "c")).iloc[:, [3, 2, 0, 4, 1]]
    X.loc[::3, "town"] = "b"
    model = quick().fit(X.assign(note="none"), y, init_score=X["blank"])
    session = onnx_session(model.to_onnx("old", packed=True))
    listed = session.get_modelmeta().custom_metadata_map
    numbers, texts = (json.loads(listed[name]) for name in ("numbers", "texts"))
    assert (numbers, texts) == (["blank", "income", "debt"], ["home", "town", "note"])
    X = X.assign(note="new")[rows]
    inputs = {"numbers": X[numbers], "texts": X[texts].fillna(""), "old": X[["blank"]]}
    (scores,) = session.run(["score"], {name: it.to_numpy() for name, it in inputs.items()})
    np.testing.assert_allclose(scores, model.decision_function(X, X["blank"]), rtol=0, atol=1e-12)


def test_onnx_has_an_input_for_each_used_column_and_standard_operators(tmp_path):
    features = {"x": numeric([0]), "unused": numeric([0]), "home": feature("text", levels=[""])}
    model = written_model(tmp_path, features, [[0, 0, [[0, 1]], 1], [1, 2, [[0, 1]], 1]])
    exported = model.to_onnx(missing_text="?")
    assert {each.domain for each in exported.opset_import} == {"", "ai.onnx.ml"}
    session = onnx_session(exported)
    assert [(each.name, each.type, each.shape) for each in session.get_inputs()] == [
        ("x", "tensor(double)", ["rows", 1]),
        ("home", "tensor(string)", ["rows", 1]),
    ]
    assert [each.name for each in session.get_outputs()] == ["score", "probability", "flag"]
    with pytest.raises(ValueError, match="choose another missing_text"):
        model.to_onnx()


@pytest.mark.parametrize(
    ("name", "packed", "cause"),
    [
        ("", False, "cannot name"),
        ("score", False, "give the outputs a prefix"),
        ("score", True, "give the outputs a prefix"),
        ("numbers", True, "as a packed input is"),
    ],
)
def test_onnx_refuses_an_init_score_whose_name_is_taken(name, packed, cause, tmp_path):
    model = written_model(tmp_path, {"x": numeric([0])}, init_weight=1.0)
    with pytest.raises(ValueError, match=cause):
        model.to_onnx(name, packed=packed)


def test_onnx_with_rules_on_more_features_than_a_grid_has_axes(tmp_path):
    rng = np.random.default_rng(0)
    features = {f"x{at}": numeric([0, 1]) for at in range(16)}
    chain = [[at, at, [[1, 4]], 2**at] for at in range(16)]
    rules = [*chain, *random_rules(rng, features, 3_000, 16, descend=0.9)]
    values = rng.choice([-1, 0.5, 2, np.nan], (2_000, 16), p=[0.05, 0.4, 0.4, 0.15])
    assert (values != -1).all(axis=1).any()
    model = written_model(tmp_path, features, rules)
    assert_agrees("onnx", model, pd.DataFrame(values, columns=list(features)))


def test_onnx_with_more_steps_than_a_grid_has_cells(tmp_path):
    steps = [[0, 0, [[at, at + 1]], at + 1] for at in range(1_500)]
    rules = [*steps, [0, 1, [[0, 1]], 7], [1, 0, [[300, 900]], 10_000]]
    model = written_model(tmp_path, {"x": numeric(range(1_500)), "y": numeric([0])}, rules)
    X = pd.DataFrame({"x": np.arange(-1.0, 1_502), "y": np.arange(1_503) % 2})
    assert_agrees("onnx", model, X)


def test_onnx_at_each_size_of_batch_up_to_several_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr("exactboost._exports.onnx_rules._CHUNK_BYTES", 20_000)
    rng, features = np.random.default_rng(0), {f"x{at}": numeric(range(80)) for at in range(40)}
    model = written_model(tmp_path, features, random_rules(rng, features, 500, 6))
    session, X = onnx_session(model.to_onnx(packed=True)), rng.uniform(0, 80, (50, 40))
    expected = model.decision_function(pd.DataFrame(X, columns=list(features)))
    for n_rows in range(len(X) + 1):
        (scores,) = session.run(["score"], {"numbers": X[:n_rows]})
        np.testing.assert_allclose(scores, expected[:n_rows], rtol=0, atol=1e-10)


def test_onnx_with_many_nested_sets_of_levels(tmp_path):
    levels = [f"level {at:03}" for at in range(600)]
    features = {"x": numeric([0]), "text": feature("text", levels=levels)}
    evens = [[at, at + 1] for at in range(0, 600, 2)]
    rules = [[0, 0, [[0, 1]], 1], *([1, 1, evens[:count], count] for count in range(2, 300))]
    X = pd.DataFrame({"x": 0.0, "text": [*levels, "unseen", None]})
    assert_agrees("onnx", written_model(tmp_path, features, rules), X)


@pytest.mark.parametrize(
    ("method", "name", "level", "cause"),
    [
        ("to_onnx", "", "a", "cannot name"),
        ("to_pmml", "", "a", "cannot name"),
        ("to_pmml", "bell\a", "a", "cannot spell the name"),
        ("to_pmml", "x", "escape\x1b", "cannot spell the level"),
    ],
)
def test_what_a_format_cannot_say_is_refused(method, name, level, cause, tmp_path):
    model = written_model(tmp_path, {name: feature("text", levels=[level])}, [[0, 0, [[0, 1]], 1]])
    with pytest.raises(ValueError, match=cause):
        getattr(model, method)()


@pytest.mark.parametrize("method", ["to_onnx", "to_pmml", "to_sql"])
def test_init_score_cannot_be_a_column_of_text(method, tmp_path):
    features = {"home": feature("text", levels=["a"])}
    model = written_model(tmp_path, features, [[0, 0, [[0, 1]], 1]], init_weight=1.0)
    with pytest.raises(ValueError, match="holds text"):
        getattr(model, method)(init_score="home")


@both_formats
def test_an_unfitted_model_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(ExactBoostClassifier(), method)()


def test_without_onnx_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "exactboost._exports.onnx", raising=False)
    with pytest.raises(ImportError, match="pip install onnx"):
        quick().fit(*numbers()).to_onnx()
