"""The cases of the ensembler's benchmark, as folds of scores and raw columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import resample

from . import business, data, rivals, zoo
from .combiners import LARGE_ROWS, stacks_of

WEAK_MODELS = ["kNN", "logistic regression"]
BUREAU_MODELS = ["random forest", "XGBoost"]
STACKED_ROWS, STACKED_TEST_ROWS, STACKED_LEVELS = 3_000, 20_000, 12


class Part(NamedTuple):
    scores: np.ndarray
    raw: pd.DataFrame
    y: np.ndarray

    def frame(self) -> pd.DataFrame:
        """The scores, and then the raw columns."""
        return pd.concat([pd.DataFrame(self.scores).add_prefix("score "), self.raw], axis=1)

    def log_odds(self) -> np.ndarray:
        return logit(np.clip(self.scores, 1e-3, 1 - 1e-3))

    def of_models(self, names: list[str]) -> "Part":
        return self._replace(scores=self.scores[:, list(map(rivals.BASE_MODELS.index, names))])


#: The training rows, and the test rows.
Fold = tuple[Part, Part]


def six_models(folder: Path, name: str) -> Iterator[Fold]:
    stacks, y = stacks_of(folder, name)
    table, all_y = data.read(folder, name)
    if name in data.LARGE:
        table = resample(table, replace=False, n_samples=LARGE_ROWS, stratify=all_y, random_state=0)
    text = table.select_dtypes(exclude="number").columns
    table = table.astype(dict.fromkeys(text, "category"))
    for scores, rows in zip(stacks, data.folds(y), strict=True):
        train, test = (
            Part(each, table.iloc[at].reset_index(drop=True), y[at])
            for each, at in zip(scores, rows, strict=True)
        )
        yield train, test


def weak_models(folder: Path, name: str) -> Iterator[Fold]:
    for train, test in six_models(folder, name):
        yield train.of_models(WEAK_MODELS), test.of_models(WEAK_MODELS)


def many_models(folder: Path, name: str) -> Iterator[Fold]:
    scores, y = zoo.scores_of(folder, name)
    for rows in data.folds(y):
        train, test = (Part(scores[at], pd.DataFrame(), y[at]) for at in rows)
        yield train, test


def two_bureaus(folder: Path, name: str) -> Iterator[Fold]:
    """Two real models' scores, with noise of their own. Rows fall at random into four segments: in
    one each score is mostly noise, in one the second is absent, and in one both are sound."""
    random = np.random.default_rng(0)

    def reported(part: Part, spread: np.ndarray) -> Part:
        scores = part.of_models(BUREAU_MODELS).log_odds() / spread
        scores += random.normal(scale=0.5, size=scores.shape)
        segment = random.integers(4, size=len(scores))
        for bureau in (0, 1):
            poor = segment == bureau
            scores[poor, bureau] = 0.3 * scores[poor, bureau] + random.normal(size=poor.sum())
        scores[segment == 2, 1] = np.nan
        segments = pd.Categorical.from_codes(segment, ["north", "south", "new", "other"])
        return Part(scores, pd.DataFrame({"segment": segments}), part.y)

    for train, test in six_models(folder, name):
        spread = train.of_models(BUREAU_MODELS).log_odds().std(axis=0)
        yield reported(train, spread), reported(test, spread)


@rivals.cached
def business_stack(folder: Path, name: str) -> Fold:
    """The six models' scores on a table's first split: of three folds on a sample of the training
    rows, and on the test rows."""
    split = next(business.splits(folder, name))
    both = business.dates_as_numbers(pd.concat([split.X, split.X_test[:STACKED_TEST_ROWS]]))
    for column in both.select_dtypes("category"):
        common = both[column][: len(split.y)].value_counts().index[:STACKED_LEVELS]
        both[column] = both[column].cat.set_categories(list(common))
    X, test = np.split(data.one_hot(both), [len(split.y)])
    # A rare event gets a tenth of the sample.
    events, others = np.flatnonzero(split.y == 1), np.flatnonzero(split.y == 0)
    events = events[: max(STACKED_ROWS // 10, round(STACKED_ROWS * split.y.mean()))]
    rows = np.sort(np.r_[events, others[: STACKED_ROWS - len(events)]])
    X, y = X[rows], split.y[rows]
    scores = np.empty((len(y), len(rivals.BASE_MODELS)))
    for train, held in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        for at, model in enumerate(rivals.BASE_MODELS):
            scores[held, at] = rivals.fit_and_score(model, X[train], y[train], X[held])
    on_test = np.column_stack([rivals.fit_and_score(it, X, y, test) for it in rivals.BASE_MODELS])
    y_test = split.y_test[:STACKED_TEST_ROWS]
    raw = split.X.iloc[rows].reset_index(drop=True)
    return Part(scores, raw, y), Part(on_test, split.X_test[:STACKED_TEST_ROWS], y_test)
