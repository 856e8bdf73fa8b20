"""The rivals, each scored on its continuous output. Results are cached on disk."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from joblib import Memory
from lightgbm import LGBMClassifier
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from . import data
from .paper_baselines import DMKS, RankBoost, TopPush

cached = Memory(Path(__file__).parents[1] / ".cache", verbose=0).cache
warnings.filterwarnings("ignore", category=ConvergenceWarning)


def scaled(model: Any) -> Any:
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model)


def searched_lightgbm() -> Any:
    grid = {"num_leaves": [4, 12, 31], "learning_rate": [0.03, 0.1]}
    inner = StratifiedKFold(3, shuffle=True, random_state=0)
    return GridSearchCV(LGBMClassifier(verbose=-1), grid, scoring="roc_auc", cv=inner)


MODELS: dict[str, Callable[[], Any]] = {
    "CatBoost": lambda: CatBoostClassifier(verbose=0, allow_writing_files=False),
    "LightGBM": lambda: LGBMClassifier(verbose=-1),
    "LightGBM, searched": searched_lightgbm,
    "XGBoost": XGBClassifier,
    "random forest": lambda: RandomForestClassifier(n_jobs=-1, random_state=0),
    "AdaBoost": lambda: scaled(AdaBoostClassifier(random_state=0)),
    "logistic regression": lambda: scaled(LogisticRegression()),
    "RankBoost": lambda: scaled(RankBoost()),
    "DMKS": lambda: scaled(DMKS()),
    "TopPush": lambda: scaled(TopPush()),
    "kNN": lambda: scaled(KNeighborsClassifier()),
    "neural network": lambda: scaled(MLPClassifier((32,), batch_size=200, random_state=0)),
}
STANDALONE = list(MODELS)[:10]
#: These take categories as they are.
NATIVE = ("CatBoost", "LightGBM")
BASE_MODELS = [
    "AdaBoost",
    "kNN",
    "logistic regression",
    "neural network",
    "random forest",
    "XGBoost",
]


def fit_and_score(name: str, X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    model = MODELS[name]().fit(X, y)
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X_test)[:, 1], dtype=float)
    return np.asarray(model.decision_function(X_test))


@cached
def fold_scores(name: str, X: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """The rival's scores on each test fold."""
    return [fit_and_score(name, X[train], y[train], X[test]) for train, test in data.folds(y)]


@cached
def native_fold_scores(name: str, table: pd.DataFrame, y: np.ndarray) -> list[np.ndarray]:
    text = list(table.select_dtypes(exclude="number"))
    X = table.fillna(dict.fromkeys(text, "")).astype(dict.fromkeys(text, "category"))
    told = {"cat_features": text} if name == "CatBoost" else {}
    return [
        MODELS[name]().fit(X.iloc[train], y[train], **told).predict_proba(X.iloc[test])[:, 1]
        for train, test in data.folds(y)
    ]


def out_of_fold(name: str, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    scores = np.empty(len(y))
    for (_, test), part in zip(data.folds(y), fold_scores(name, X, y), strict=True):
        scores[test] = part
    return scores


def stacked_folds(X: np.ndarray, y: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each fold: the base models' out-of-fold training predictions, and their test ones."""
    on_test = [fold_scores(name, X, y) for name in BASE_MODELS]
    return [
        (
            np.column_stack([out_of_fold(name, X[train], y[train]) for name in BASE_MODELS]),
            np.column_stack([scores[fold] for scores in on_test]),
        )
        for fold, (train, _) in enumerate(data.folds(y))
    ]
