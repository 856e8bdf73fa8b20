"""The benchmark's TopPush solves the problem that its paper states."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

pytestmark = pytest.mark.slow

BASELINES = Path(__file__).parents[2] / "benches" / "harness" / "paper_baselines.py"


@pytest.mark.parametrize("penalty", [0.01, 1])
def test_the_dual_finds_the_primal_optimum(penalty):
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 3)) + np.outer(y, [3, 2, 0])
    X /= np.linalg.norm(X, axis=1).max()

    def primal(point):
        *weights, top = point
        losses = np.maximum(0, 1 + top - X[y == 1] @ weights) ** 2
        return penalty / 2 * np.dot(weights, weights) + losses.mean()

    above_negatives = {"type": "ineq", "fun": lambda point: point[-1] - X[y == 0] @ point[:-1]}
    best = minimize(primal, np.zeros(4), constraints=above_negatives, tol=1e-12).x[:-1]
    found = runpy.run_path(str(BASELINES))["TopPush"](penalty, iterations=20_000).fit(X, y).coef_
    assert_allclose(found, best, atol=1e-2)
