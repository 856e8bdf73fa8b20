"""The rivals on the business tables, with their own handling of categories.

CatBoost takes most of an hour, so the results are stored in `benches/results/`.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier

from . import business
from .business import Split
from .careful import CarefulLightGBM, with_calendar

STORE = Path(__file__).parents[1] / "results" / "business.csv"
KEY = ["table", "kind", "fold", "method"]


def plain(X: pd.DataFrame) -> pd.DataFrame:
    """Dates as numbers, under names that LightGBM accepts."""
    return business.dates_as_numbers(X).set_axis([f"x{at}" for at in range(X.shape[1])], axis=1)


def levels_as_text(X: pd.DataFrame) -> pd.DataFrame:
    """CatBoost refuses floats and gaps among levels."""
    X = plain(X)
    return X.assign(**{name: X[name].cat.codes.astype(str) for name in X.select_dtypes("category")})


def catboost(split: Split) -> Any:
    levels = list(plain(split.X).select_dtypes("category"))
    return CatBoostClassifier(
        verbose=0, allow_writing_files=False, thread_count=1, cat_features=levels
    )


class Rival(NamedTuple):
    make: Callable[[Split], Any]
    convert: Callable[[pd.DataFrame], pd.DataFrame]
    #: The kinds of split on which it is measured.
    kinds: tuple[str, ...] = ("random", "later")


CAREFUL = "careful LightGBM"
RIVALS = {
    "LightGBM": Rival(lambda _: LGBMClassifier(verbose=-1, n_jobs=1), plain),
    CAREFUL: Rival(lambda _: CarefulLightGBM(), with_calendar),
    "CatBoost": Rival(catboost, levels_as_text, ("random",)),
}


def results(splits: list[Split], methods: tuple[str, ...] = tuple(RIVALS)) -> pd.DataFrame:
    """One row for each split and rival. Those that are not stored yet are measured, and stored."""
    stored = pd.read_csv(STORE) if STORE.exists() else pd.DataFrame(columns=KEY)
    known = set(stored[KEY].itertuples(index=False, name=None))
    for method in methods:
        make, convert, kinds = RIVALS[method]
        for split in splits:
            key = (split.table, split.kind, split.fold, method)
            if key in known or split.kind not in kinds:
                continue
            model, X = make(split), convert(split.X)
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
