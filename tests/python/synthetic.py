"""Small seeded data, and classifiers that are quick to fit."""

import numpy as np
import pandas as pd

from exactboost import ExactBoostClassifier

METRICS = ["auc", "ks", "precision_at_k"]


def quick(metric="auc", **params):
    """The default fit, with every learner and early stopping, at a quarter of the effort."""
    return ExactBoostClassifier(metric, **{"effort": 0.25, "random_state": 0} | params)


def fixed(metric="auc", **params):
    """A few short boosters, for a test that counts them or their rounds."""
    return quick(metric, **{"effort": 1, "n_estimators": 8, "n_rounds": 30} | params)


def numbers(rows=400, seed=0):
    """The label rises with column 0 and falls with column 1. Columns 2 and 3 are noise."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    return X, (2 * X[:, 0] - X[:, 1] + random.logistic(size=rows) > 1).astype(int)


def loans(rows=600, seed=0):
    """A frame with missing values, text, and -999 for "no record"."""
    random = np.random.default_rng(seed)
    income, debt = random.normal(size=(2, rows))
    home = random.choice(["a", "b", "c"], rows)
    no_record = random.random(rows) < 0.1
    risk = -income + np.where(no_record, 1, debt) + 2 * (home == "b") - 1.5
    X = pd.DataFrame({"income": income, "debt": np.where(no_record, -999, debt), "home": home})
    X.loc[random.random(rows) < 0.1, "income"] = np.nan
    X.loc[random.random(rows) < 0.05, "home"] = None
    return X, (risk + 0.5 * random.logistic(size=rows) > 0).astype(int)


def shops(levels, rows=4000):
    """One column, whose levels have rising event rates."""
    random = np.random.default_rng(0)
    which = random.integers(len(levels), size=rows)
    is_event = random.random(rows) < np.linspace(0.05, 0.8, len(levels))[which]
    return pd.DataFrame(
        {"shop": pd.Series(np.array(levels, object)[which], dtype=object)}
    ), is_event


def linear(rows, seed=0, columns=8, strength=0.6, base=-1.0):
    """Normal columns, of which the first three carry the signal."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    risk = base + strength * X.iloc[:, :3].to_numpy() @ [1, 1, -1][:columns]
    return X, (risk + random.logistic(size=rows) > 0).astype(int)
