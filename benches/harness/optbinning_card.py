"""optbinning's scorecard: optimal bins, weight of evidence and logistic regression."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from . import data
from .rivals import cached


def fitted(table: pd.DataFrame, y: np.ndarray, missing: str | int, limit: int | None = None) -> Any:
    """`missing` is a gap's weight of evidence. `limit` caps both the bins and the features."""
    # Its solvers take seconds to load, which a cached run can skip.
    from optbinning import BinningProcess, Scorecard

    process = BinningProcess(
        list(table),
        categorical_variables=list(table.select_dtypes(exclude="number")),
        max_n_bins=limit,
        selection_criteria=limit and {"iv": {"strategy": "highest", "top": limit}},
    )
    return Scorecard(process, LogisticRegression()).fit(table, y, metric_missing=missing)


@cached
def fold_scores(
    table: pd.DataFrame, y: np.ndarray, missing: str | int, limit: int | None = None
) -> list[np.ndarray]:
    """Its probabilities on each test fold."""
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), object))
    return [
        fitted(table.iloc[train], y[train], missing, limit).predict_proba(table.iloc[test])[:, 1]
        for train, test in data.folds(y)
    ]
