"""Dates, times and durations, as seconds."""

import datetime
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from narwhals.stable.v2.dependencies import get_pandas
from numpy.typing import NDArray

from .arrays import Floats

Kind: TypeAlias = Literal["date", "instant", "time_of_day", "duration"]

_TYPES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
_EPOCH, _SECOND = datetime.datetime(1970, 1, 1), datetime.timedelta(seconds=1)


class Times(NamedTuple):
    """A column of the core's `Time`. NaN is a missing value."""

    seconds: Floats
    kind: Kind


def is_time(kind: type) -> bool:
    pandas = get_pandas()
    return issubclass(kind, _TYPES) or (pandas is not None and kind is pandas.Period)


def from_numpy(values: NDArray[Any]) -> Times:
    """From datetime64 or timedelta64."""
    is_date = values.dtype.kind == "M"
    # The casts round down. Some units, such as months, have no length that a division could use.
    whole = values.astype("M8[s]" if is_date else "m8[us]")
    seconds = np.where(np.isnat(whole), np.nan, whole.astype(np.int64) / (1 if is_date else 1e6))
    return Times(seconds, "date" if is_date else "duration")


def from_objects(values: Sequence[Any], name: object) -> Times:
    """From objects of which none is missing, and some are times."""
    if not all(map(is_time, set(map(type, values)))):
        raise TypeError(
            f"column {name!r} mixes dates or times with other values. Convert it first, as with "
            "pandas.to_datetime."
        )
    seconds, kinds = zip(*map(read, values), strict=True)
    if len(set(kinds)) > 1:
        raise TypeError(
            f"column {name!r} mixes kinds of time ({', '.join(sorted(set(kinds)))}). Convert it "
            "to one, and give a time zone to every date or to none."
        )
    return Times(np.array(seconds, np.float64), kinds[0])


def read(value: Any) -> tuple[float, Kind]:
    """The seconds of one value."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        seconds, kind = from_numpy(np.array([value]))
        return seconds[0], kind
    if isinstance(value, datetime.timedelta):
        return value // datetime.timedelta(microseconds=1) / 1e6, "duration"
    if isinstance(value, datetime.time):
        return 3600 * value.hour + 60 * value.minute + value.second, "time_of_day"
    if not isinstance(value, datetime.date):
        return read(value.start_time)  # A period of pandas.
    local = (datetime.datetime(*value.timetuple()[:6]) - _EPOCH) // _SECOND
    offset = value.utcoffset() if isinstance(value, datetime.datetime) else None
    return (local, "date") if offset is None else (local - offset // _SECOND, "instant")
