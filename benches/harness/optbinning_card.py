"""optbinning's scorecard: optimal bins, weight of evidence and logistic regression."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from . import data
from .rivals import cached


@cached
def fold_scores(table: pd.DataFrame, y: np.ndarray, missing: str | int) -> list[np.ndarray]:
    """Its probabilities on each test fold. `missing` is a gap's weight of evidence."""
    # Its solvers take seconds to load, which a cached run can skip.
    from optbinning import BinningProcess, Scorecard

    text = list(table.select_dtypes(exclude="number"))
    table = table.astype(dict.fromkeys(text, object))
    scores = []
    for train, test in data.folds(y):
        card = Scorecard(
            BinningProcess(list(table), categorical_variables=text), LogisticRegression()
        )
        card.fit(table.iloc[train], y[train], metric_missing=missing)
        scores.append(card.predict_proba(table.iloc[test])[:, 1])
    return scores
