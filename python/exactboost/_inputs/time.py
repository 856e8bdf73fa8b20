"""When each row happened: a column of the table, or a value for each row."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from . import times
from .arrays import Floats, unmasked
from .columns import is_missing

#: A column's name or position, or a value for each row.
TimeLike: TypeAlias = str | int | ArrayLike | None

_CURE = "time must be the name of a column, or hold a date, a period or a number for each row"


def names_a_column(time: Any) -> bool:
    return isinstance(time, str | Integral) and not isinstance(time, np.timedelta64)


def with_time(params: dict[str, Any], time: TimeLike) -> dict[str, Any]:
    """An estimator's parameters, once the `time` of one call has taken the place of its own."""
    if time is None:
        return params
    return params | {"time": time if names_a_column(time) else None}


def encode_time(time: TimeLike) -> Floats | None:
    """Numbers in the order of the times, with NaN where missing. None if `time` names a column.

    Numbers stay as they are and dates become seconds, so that the core can tell if a column holds
    the same ones.
    """
    if time is None or names_a_column(time):
        return None
    # A column with a time zone would otherwise become Python objects, one by one.
    zoned = getattr(getattr(time, "dtype", None), "tz", None) is not None
    values = np.asarray(time, "datetime64[us]") if zoned else unmasked(time)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"{_CURE}, got shape {values.shape}")
    gaps = (
        np.fromiter(map(is_missing, values), bool) if values.dtype == object else values != values
    )
    known = values[~gaps]
    if len(known) and isinstance(known[0], str | bytes):
        known = _seconds_of_text(known.astype(str))
    elif len(known) and known.dtype == object and times.is_time(type(known[0])):
        known = _core.read_times(*times.as_texts(known.tolist(), "time"), "time").seconds
    numbers = np.full(len(values), np.nan)
    numbers[~gaps] = _in_order(known)
    return numbers


def _in_order(known: NDArray[Any]) -> NDArray[Any]:
    if known.dtype.kind in "biuf":
        return known
    if known.dtype.kind == "M":
        seconds: Floats = (known - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return seconds
    try:
        return np.unique(known, return_inverse=True)[1]
    except TypeError as error:
        raise TypeError(
            f"{_CURE}. Its values must all have the same type, but they cannot be compared: {error}"
        ) from None


def _seconds_of_text(text: NDArray[np.str_]) -> Floats:
    """Text must be in ISO 8601. Any other has no sure order: 01/02/2024 is two dates."""
    distinct, of_row = np.unique(text, return_inverse=True)
    levels = distinct.tolist()
    if refusal := _core.refusal_of_dates(levels, "time"):
        raise ValueError(refusal)
    kind: times.Kind = next(filter(None, map(_core.kind_of_time, levels)), "date")
    return _core.read_times(levels, kind, "time").seconds[of_row]
