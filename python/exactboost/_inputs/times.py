"""Dates, times and durations, as seconds.

Arrays are only cast. Python's objects are written in ISO 8601, and the core reads that text.
"""

import datetime
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from narwhals.stable.v2.dependencies import get_pandas
from numpy.typing import NDArray

from .. import _core
from .arrays import Floats

Kind: TypeAlias = Literal["date", "instant", "time_of_day", "duration"]

_TYPES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
_MICROSECOND = datetime.timedelta(microseconds=1)


class Times(NamedTuple):
    """A column of the core's `Time`. NaN is a missing value."""

    seconds: Floats
    kind: Kind
    #: For instants, the name of their zone or its offset.
    zone: str | None = None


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
    texts, kind = as_texts(values, f"column {name!r}")
    found = _core.read_times(texts, kind, f"column {name!r}")
    return Times(found.seconds, kind, found.zone)


def as_texts(values: Sequence[Any], what: str) -> tuple[list[str], Kind]:
    """Objects in ISO 8601, and the one kind of time that they must all be."""
    if not all(map(is_time, set(map(type, values)))):
        raise TypeError(
            f"{what} mixes dates or times with other values. Convert all its values to one type "
            "first, for example with pandas.to_datetime."
        )
    kinds = set(map(kind_of, values))
    if len(kinds) > 1:
        raise TypeError(
            f"{what} mixes kinds of time ({', '.join(sorted(kinds))}). Convert all its values to "
            "one type, and give a time zone either to every date or to none."
        )
    return list(map(as_text, values)), kinds.pop()


def kind_of(value: Any) -> Kind:
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return "duration"
    if isinstance(value, datetime.time):
        return "time_of_day"
    is_zoned = isinstance(value, datetime.datetime) and value.utcoffset() is not None
    return "instant" if is_zoned else "date"


def as_text(value: Any) -> str:
    """One date, time or duration in ISO 8601. A named zone follows in brackets, as in RFC 9557."""
    if isinstance(value, np.datetime64):
        return str(value.astype("M8[s]")).removesuffix("T00:00:00")
    if isinstance(value, np.timedelta64):
        return _duration_text(int(value.astype("m8[us]").astype(np.int64)))
    if isinstance(value, datetime.timedelta):
        return _duration_text(value // _MICROSECOND)
    if isinstance(value, datetime.time):
        return value.replace(tzinfo=None).isoformat()
    if not isinstance(value, datetime.date):
        return as_text(value.start_time)  # A period of pandas.
    if name := _iana_name(getattr(value, "tzinfo", None)):
        return f"{value.isoformat()}[{name}]"
    return value.isoformat().removesuffix("T00:00:00")


def _duration_text(microseconds: int) -> str:
    seconds, fraction = divmod(abs(microseconds), 10**6)
    days, seconds = divmod(seconds, 86_400)
    rest = f"T{seconds}.{fraction:06}".rstrip("0").rstrip(".") + "S" if seconds or fraction else ""
    return f"{'-' if microseconds < 0 else ''}P{days}D{rest}"


def _iana_name(zone: Any) -> str | None:
    """The name of a time zone from zoneinfo or pytz."""
    return getattr(zone, "key", None) or getattr(zone, "zone", None)


def zone_name(zone: Any) -> str | None:
    """A column's zone by its name or its fixed offset. None if only its dates can tell."""
    if isinstance(zone, str):
        return zone
    if name := _iana_name(zone):
        return name
    if zone.utcoffset(None) is None:
        return None
    return datetime.time(tzinfo=zone).isoformat().removeprefix("00:00:00")
