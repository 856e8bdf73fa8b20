"""The rivals on the business tables, with their own handling of categories.

CatBoost takes half an hour, so the results are stored in `benches/results/`.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier

from . import business, tuned
from .business import Split

STORE = Path(__file__).parents[1] / "results" / "business.csv"
KEY = ["table", "kind", "fold", "method"]


def plain(X: pd.DataFrame) -> pd.DataFrame:
    """Dates as numbers, under names that LightGBM accepts."""
    return business.dates_as_numbers(X).set_axis([f"x{at}" for at in range(X.shape[1])], axis=1)


def levels_as_text(X: pd.DataFrame) -> pd.DataFrame:
    """CatBoost refuses floats and gaps among levels."""
    X = plain(X)
    return X.assign(**{name: X[name].cat.codes.astype(str) for name in X.select_dtypes("category")})


def catboost(split: Split, _: Split) -> Any:
    levels = list(plain(split.X).select_dtypes("category"))
    return CatBoostClassifier(
        verbose=0, allow_writing_files=False, thread_count=1, cat_features=levels
    )


def searched_lightgbm(_: Split, first: Split) -> Any:
    """The first fold's search serves them all, which can only favour this rival."""
    return tuned.lightgbm(n_jobs=1, **tuned.best_params(plain(first.X), first.y))


RIVALS: dict[str, tuple[Callable[[Split, Split], Any], Callable[[pd.DataFrame], pd.DataFrame]]] = {
    "LightGBM": (lambda *_: LGBMClassifier(verbose=-1, n_jobs=1), plain),
    "CatBoost": (catboost, levels_as_text),
    "LightGBM, searched": (searched_lightgbm, plain),
}


def results(splits: list[Split], methods: tuple[str, ...] = tuple(RIVALS)) -> pd.DataFrame:
    """One row for each split and rival. Those that are not stored yet are measured, and stored."""
    stored = pd.read_csv(STORE) if STORE.exists() else pd.DataFrame(columns=KEY)
    known = set(stored[KEY].itertuples(index=False, name=None))
    for method in methods:
        make, convert = RIVALS[method]
        for split in splits:
            key = (split.table, split.kind, split.fold, method)
            if key in known:
                continue
            first = next(it for it in splits if (it.table, it.kind) == (split.table, split.kind))
            model, X = make(split, first), convert(split.X)
            start = time.process_time()
            model.fit(X, split.y)
            seconds = time.process_time() - start
            probability = model.predict_proba(convert(split.X_test))[:, 1]
            row = dict(zip(KEY, key, strict=True)) | business.measures(split.y_test, probability)
            pd.DataFrame([row | {"seconds": seconds}]).to_csv(
                STORE, mode="a", header=not STORE.exists(), index=False, float_format="%.5f"
            )
    stored = pd.read_csv(STORE)
    return stored[stored.table.isin({it.table for it in splits}) & stored.method.isin(methods)]
