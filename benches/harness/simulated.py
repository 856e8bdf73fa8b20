"""Simulated tables, each with a quarter more rows than its name says, which are for testing."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit
from sklearn.datasets import make_classification

Labelled = tuple[Any, np.ndarray]


def _drawn(X: Any, log_odds: np.ndarray, random: np.random.Generator) -> Labelled:
    return X, (random.random(len(log_odds)) < expit(log_odds - log_odds.mean())).astype(int)


def weak_sparse(random: np.random.Generator) -> Labelled:
    """Counts, 40 to a row and mostly in the first columns. A fifth of the columns matter."""
    rows, width = 50_000, 5_000
    columns = (width * random.random(40 * rows) ** 3).astype(int)
    cells = (np.ones(len(columns)), (np.repeat(np.arange(rows), 40), columns))
    X = sparse.csr_matrix(cells, shape=(rows, width))
    return _drawn(X, X @ (random.normal(size=width) * (random.random(width) < 0.2)), random)


def weak_dense(random: np.random.Generator, correlation: float = 0.0) -> Labelled:
    """Normal columns that all matter a little. Each ten of them may share a factor."""
    X = random.normal(size=(25_000, 200)) * np.sqrt(1 - correlation)
    X += np.repeat(random.normal(size=(25_000, 20)), 10, axis=1) * np.sqrt(correlation)
    return _drawn(X, X @ random.normal(scale=0.15, size=200), random)


def categories(random: np.random.Generator) -> Labelled:
    """Ten columns of 5 to 2,000 levels, as frequent as Zipf's law says."""
    columns, log_odds = {}, np.zeros(200_000)
    for count in (5, 10, 20, 40, 80, 150, 300, 500, 1_000, 2_000):
        shares = 1 / np.arange(1, count + 1)
        codes = random.choice(count, len(log_odds), p=shares / shares.sum())
        levels = [f"level {at}" for at in random.permutation(count)]
        columns[f"of {count}"] = pd.Categorical.from_codes(codes, levels)
        log_odds += random.normal(scale=0.5, size=count)[codes]
    table = pd.DataFrame(columns)
    pairs = random.normal(scale=0.5, size=(5, 10))
    log_odds += pairs[table["of 5"].cat.codes, table["of 10"].cat.codes]
    return _drawn(table, log_odds, random)


def wide_sparse(random: np.random.Generator) -> Labelled:
    X = sparse.random_array((125_000, 10_000), density=0.001, format="csr", random_state=random)
    return sparse.csr_matrix(X), (X @ random.normal(size=10_000) > 0).astype(int)


def many_rules(random: np.random.Generator) -> Labelled:
    """More to learn than a small sample shows: 300 rules, each on three of 20 normal columns."""
    X = random.normal(size=(1_200_000, 20)).astype(np.float32)
    log_odds = np.zeros(len(X))
    for _ in range(300):
        columns, effect = random.choice(20, 3, replace=False), random.normal()
        signs, cuts = random.choice([-1, 1], 3), 0.7 * random.normal(size=3)
        log_odds += effect * (X[:, columns] * signs > cuts).all(axis=1)
    log_odds = 2 * (log_odds - log_odds.mean()) / log_odds.std() - 1
    return X, (log_odds + random.logistic(size=len(X)) > 0).astype(int)


MILLION = "1,000,000 × 50"
CATEGORIES = "160,000 × 10 categories"
WIDE_DENSE = "20,000 × 500"
WIDE_SPARSE = "100,000 × 10,000 sparse"
WEAK: dict[str, Callable[[np.random.Generator], Labelled]] = {
    "40,000 × 5,000 sparse counts": weak_sparse,
    "20,000 × 200 independent": weak_dense,
    "20,000 × 200 correlated": lambda random: weak_dense(random, 0.9),
}
TABLES = WEAK | {
    MILLION: lambda _: make_classification(
        1_250_000, 50, n_informative=20, weights=[0.9], random_state=0
    ),
    CATEGORIES: categories,
    WIDE_DENSE: lambda _: make_classification(25_000, 500, n_informative=100, random_state=0),
    WIDE_SPARSE: wide_sparse,
}


def split(name: str) -> tuple[Any, np.ndarray, Any, np.ndarray]:
    """The training table and labels, and then those for testing."""
    X, y = TABLES[name](np.random.default_rng(0))
    rows = len(y) * 4 // 5
    return X[:rows], y[:rows], X[rows:], y[rows:]
