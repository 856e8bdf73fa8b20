"""A ratio over 0 is the greatest or the least. Only 0 / 0 is missing."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from databases import DIALECTS, evaluate
from model_files import numeric, written_model
from numpy.testing import assert_allclose
from runtimes import RUNTIMES, run

from exactboost import ExactBoostClassifier


@pytest.mark.parametrize("zeros", [0, 200], ids=["new", "seen in training"])
def test_debt_with_no_income_is_the_riskiest(zeros):
    random = np.random.default_rng(0)
    income = random.lognormal(8, 1.5, 4000)
    debt = income * random.lognormal(-1, 0.15, 4000)
    y = random.logistic(size=4000) < 10 * (np.log(debt / income) + 1)
    income[:zeros], y[:zeros] = 0, True
    X = pd.DataFrame({"income": income, "debt": debt})
    model = ExactBoostClassifier(random_state=0).fit(X, y)
    assert model.derived_features_[0].name in ("debt / income", "income / debt")
    assert model.predict_proba([{"income": 0, "debt": 2000}])[0, 1] > 0.9
    assert model.predict_proba([{"income": 2000, "debt": 0}])[0, 1] < 0.1


@pytest.mark.parametrize("kind", ["quotient", "ratio"])
@pytest.mark.parametrize("engine", ["python", *DIALECTS, *RUNTIMES])
def test_every_engine_divides_alike(engine, kind, tmp_path):
    features = {"a": numeric([0]), "b": numeric([0]), "a / b": numeric([-1e250, 0, 1e250])}
    rules = [[0, 2, [[place, place + 1]], place] for place in range(5)]
    derived = [{"kind": kind, "inputs": [0, 1]}]
    model = written_model(tmp_path, features, rules, derived=derived, offset=0, scale=1)
    values = [-2, -1e-200, -0.0, 0, 3, np.nan]
    X = pd.DataFrame(product(values, values), columns=["a", "b"])

    a, b = (X[name].mask(X[name].abs() < 1e-100, 0.0) for name in X)
    # The models of format 3 have the kind "ratio".
    ratios = a / (b.mask(b == 0) if kind == "ratio" else b)
    expected = np.where(ratios.isna(), 4, np.searchsorted([-1e250, 0, 1e250], ratios))
    if engine == "python":
        found = model.decision_function(X)
    elif engine in ("onnx", "pmml"):
        found = run(engine, model, X)["score"]
    else:
        found = evaluate(model.to_sql(engine), X, engine)
    assert_allclose(found, expected, rtol=0, atol=1e-12)
