"""The checked arguments of a `History`."""

import datetime
import re
from collections.abc import Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._inputs.times import as_text

#: Times are counted in whole millionths, of a second or of a numeric time's own unit.
TICKS = 10**6
#: So that a time, less a window and a delay, fits in 64 bits.
MOST_TICKS = 3 * 10**18
_UNITS = {"d": 86_400 * TICKS, "h": 3_600 * TICKS, "min": 60 * TICKS, "s": TICKS}
DAY = _UNITS["d"]
#: The name of the column of labels in DuckDB, whatever the user's is.
LABEL = "eb_y"


class Duration(NamedTuple):
    ticks: int
    #: Whether it was a plain number, and so is in the unit of a numeric time.
    is_number: bool

    @property
    def label(self) -> str:
        """As it stands in a column's name."""
        if not self.is_number:
            for unit, ticks in _UNITS.items():
                if self.ticks % ticks == 0:
                    return f"{self.ticks // ticks}{unit}"
        number = np.format_float_positional(self.ticks / TICKS, trim="-").replace(".", "_")
        return number if self.is_number else f"{number}s"


class Plan(NamedTuple):
    keys: list[tuple[str, ...]]
    time: str
    #: A name is that of the column of the times at which the labels became known.
    delay: Duration | str | None
    amounts: list[str]
    windows: list[Duration]
    #: Whether the time is a number, and not a date. None if no duration tells.
    is_numeric: bool | None

    @classmethod
    def of(cls, by: Any, time: Any, delay: Any, amounts: Any, windows: Any) -> "Plan":
        # As in pandas, a list is several keys and a tuple is one.
        keys = [tuple(_names(key, "by")) for key in (by if isinstance(by, list) else [by])]
        if not keys or not all(keys):
            raise ValueError("by must name at least one column")
        if not isinstance(time, str):
            raise TypeError(f"time must be the name of a column, got a {type(time).__name__}")
        if delay is not None and not (isinstance(delay, str) and _ticks_of_text(delay) is None):
            delay = _duration(delay, "delay")
        windows = [_duration(window, "windows") for window in _several(windows)]
        if any(window.ticks == 0 for window in windows):
            raise ValueError("windows must be longer than 0")
        # A delay of 0 is the same in any unit.
        lengths = [it for it in (delay, *windows) if isinstance(it, Duration) and it.ticks]
        kinds = {length.is_number for length in lengths}
        if len(kinds) > 1:
            raise TypeError(
                "delay and windows mix numbers and durations. If the time column holds dates, give "
                'each of them a unit, such as "7d". If it holds numbers, give all of them as '
                "numbers."
            )
        is_numeric = kinds.pop() if kinds else None
        return cls(keys, time, delay, _names(amounts, "amounts"), windows, is_numeric)

    @property
    def known_at(self) -> str | None:
        return self.delay if isinstance(self.delay, str) else None

    @property
    def columns(self) -> list[str]:
        """Those that every row needs, whether it has a label or not."""
        key_columns = (name for key in self.keys for name in key)
        return list(dict.fromkeys([*key_columns, self.time, *self.amounts]))


def _several(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _names(given: Any, argument: str) -> list[str]:
    names = _several(given)
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"{argument} must hold the names of columns, got {name!r}")
    return names


def _ticks_of_text(text: str) -> int | None:
    if re.search(r"\d\s*m\b", text):
        return None  # To some that is minutes, and to others months.
    # pandas writes days as 7D.
    return _core.microseconds_of(text if "P" in text else text.replace("D", "d"))


def _duration(given: Any, argument: str) -> Duration:
    ticks, is_number = None, False
    if isinstance(given, datetime.timedelta | np.timedelta64):
        ticks = _ticks_of_text(as_text(given))
    elif isinstance(given, str):
        ticks = _ticks_of_text(given)
    elif isinstance(given, Real) and not isinstance(given, bool) and np.isfinite(float(given)):
        ticks, is_number = round(float(given) * TICKS), True
    if ticks is None:
        raise ValueError(
            f'{argument} must be a duration such as "7d" or "30min", or a number if the time '
            f"column holds numbers, got {given!r}. Months and years have no one length, so write "
            "them as a number of days."
        )
    if not 0 <= ticks <= MOST_TICKS:
        raise ValueError(
            f"{argument} must not be negative or longer than {MOST_TICKS // TICKS:.0e} seconds (or "
            f"units of a numeric time), got {given!r}"
        )
    return Duration(ticks, is_number)
