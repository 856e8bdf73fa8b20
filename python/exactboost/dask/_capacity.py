"""A policy's count, which must hold across all the partitions of a frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from dask import delayed

from .._estimators.classifier import ExactBoostClassifier
from .._inputs.arrays import Bools
from .._inputs.named import periods_of
from ._partitions import Collection, once, partitions


@dataclass(frozen=True)
class Capacity:
    """Flags any partition, given the best row of each period that the count leaves out."""

    model: ExactBoostClassifier
    #: By period: the ``value`` and the ``tie_break`` of that row.
    left_out: pd.DataFrame

    @classmethod
    def of(cls, model: ExactBoostClassifier, X: Collection, init_score: Any) -> "Capacity":
        """It takes one pass over the partitions."""
        shared, parts = once(model), partitions(X=X, init_score=init_score)
        leaders = [delayed(_leaders)(shared, *part) for part in parts]
        return cls(model, delayed(_first_left_out)(shared, leaders).compute())

    def flag(self, X: Any, init_score: Any = None) -> Bools:
        rows = _keyed(self.model, X, init_score)
        bar = self.left_out.reindex(rows.period, fill_value=0).reset_index(drop=True)
        wins_tie = (rows.value == bar.value) & (rows.tie_break > bar.tie_break)
        return np.asarray((rows.value > 0) & ((rows.value > bar.value) | wins_tie))


def _keyed(model: ExactBoostClassifier, X: Any, init_score: Any) -> pd.DataFrame:
    """Partitions may come in any order, so a hash of the row breaks a tie."""
    values, per = model.expected_value(X, init_score), (model.policy_ or {})["per"]
    period: Any = ""
    if per is not None and len(values):
        periods = periods_of(X[per], len(values), f"the column {per!r}")
        period = np.array(periods.labels, object)[periods.of_row]
    tie_break = pd.util.hash_pandas_object(pd.DataFrame(X)).to_numpy()
    return pd.DataFrame({"period": period, "value": values, "tie_break": tie_break})


def _ranked(rows: pd.DataFrame) -> Any:
    return rows.sort_values(["value", "tie_break"], ascending=False).groupby("period")


def _leaders(model: ExactBoostClassifier, X: Any, init_score: Any) -> pd.DataFrame:
    rows = _keyed(model, X, init_score)
    return _ranked(rows[rows.value > 0]).head((model.policy_ or {})["count"] + 1)


def _first_left_out(model: ExactBoostClassifier, leaders: list[pd.DataFrame]) -> pd.DataFrame:
    return _ranked(pd.concat(leaders)).nth((model.policy_ or {})["count"]).set_index("period")
