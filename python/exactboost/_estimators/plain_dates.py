"""Dates in an estimator's parameters, in a form that every serialiser can store."""

from typing import Any

from narwhals.stable.v2.dependencies import get_pandas
from sklearn.base import BaseEstimator

_MAY_HOLD_DATES = ("cut_points", "special_values")


class StoresPlainDates(BaseEstimator):
    """skops, and so MLflow, cannot load pandas' dates and durations. Python's own equal them."""

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return state | {name: _plain(state[name]) for name in _MAY_HOLD_DATES if name in state}


def _plain(value: Any) -> Any:
    if (pandas := get_pandas()) is None:
        return value
    if isinstance(value, pandas.Timestamp):
        return value.to_pydatetime(warn=False)
    if isinstance(value, pandas.Timedelta):
        return value.to_pytimedelta()
    if isinstance(value, pandas.Index | pandas.Series):
        return [_plain(item) for item in value]
    if type(value) is dict:
        return {key: _plain(item) for key, item in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(map(_plain, value))
    return value
