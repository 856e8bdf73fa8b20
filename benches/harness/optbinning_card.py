"""optbinning's scorecard: optimal bins, weight of evidence and logistic regression."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from .business import dates_as_numbers


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """With dates as numbers, and categories as plain objects."""
    table = dates_as_numbers(table)
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), object))


def fitted(
    table: pd.DataFrame, y: np.ndarray, limit: int | None = None, limits_bins: bool = True
) -> Any:
    """With a fitted weight of evidence for gaps. `limit` caps the features, and the bins too."""
    # Its solvers take seconds to load, which a run from stored results can skip.
    from optbinning import BinningProcess, Scorecard

    process = BinningProcess(
        list(table),
        categorical_variables=list(table.select_dtypes(exclude="number")),
        max_n_bins=limit if limits_bins else None,
        selection_criteria=limit and {"iv": {"strategy": "highest", "top": limit}},
    )
    return Scorecard(process, LogisticRegression()).fit(table, y, metric_missing="empirical")
