"""A column's values in a parameter, such as its cut points. They are read as the column is."""

import datetime
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from . import times
from .columns import Text
from .tables import Table

#: A number, or a date, a time or a duration, which may be text in ISO 8601.
Value: TypeAlias = (
    float
    | str
    | datetime.date
    | datetime.time
    | datetime.timedelta
    | np.datetime64
    | np.timedelta64
)


def cut_points(given: Any, table: Table, at: int) -> list[float]:
    return _read(_listed(given, "cut_points"), table, at, "cut_points")


def special_values(given: Any, table: Table, at: int) -> list[float]:
    values = _listed(given, "special_values")
    if time_kind(table, at) is None:
        _refuse_text_codes(values)
    return _read(values, table, at, "special_values")


def shared_special_values(
    given: Any, table: Table, categorical: frozenset[int]
) -> dict[int, list[float]]:
    """One list for the whole table: its numbers are for numbers, and its dates for dates."""
    name = "special_values"
    values = _listed(given, name)
    _refuse_text_codes(values)
    numbers = [number(value, name) for value in values if _kind_of(value) is None]
    by_column = {}
    for at in sorted(set(range(table.shape[1])) - categorical):
        if kind := time_kind(table, at):
            own = [value for value in values if _family(_kind_of(value)) == _family(kind)]
            by_column[at] = _read(own, table, at, name)
        elif not isinstance(_column(table, at), Text):
            by_column[at] = numbers
    return by_column


def number(value: Any, name: str) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"invalid {name}: must be numbers, got {value!r}")
    # A float32 stands for the decimal that it prints as.
    return float(str(value) if isinstance(value, np.float32) else value)


def time_kind(table: Table, at: int) -> times.Kind | None:
    """The kind of time that a column holds, or that its text is read as."""
    column = _column(table, at)
    if isinstance(column, Text):
        return _core.kind_of_levels(column.levels)
    return column.kind if isinstance(column, times.Times) else None


def _column(table: Table, at: int) -> Any:
    """None in an array or a sparse matrix, which hold only numbers."""
    return table.features[at] if isinstance(table.features, list) else None


def _listed(given: Any, name: str) -> list[Any]:
    if isinstance(given, str | Real) or times.is_time(type(given)):
        return [given]
    # A pandas series has keys too, and reading it by position would ignore them.
    if isinstance(given, bytes) or hasattr(given, "keys") or not np.iterable(given):
        raise TypeError(
            f"invalid {name}: must be a list of numbers, or of dates for a column of dates, got "
            f"{given!r}"
        )
    return list(given)


def _kind_of(value: Any) -> times.Kind | None:
    if isinstance(value, str):
        return _core.kind_of_time(value)
    return times.kind_of(value) if times.is_time(type(value)) else None


def _family(kind: times.Kind | None) -> times.Kind | None:
    """A date is meant for every column of dates, so one whose zone is amiss is an error."""
    return "date" if kind == "instant" else kind


def _read(values: list[Any], table: Table, at: int, name: str) -> list[float]:
    kind, column = time_kind(table, at), _column(table, at)
    if kind is None and isinstance(column, np.ndarray) and np.isnan(column).all():
        # A column in which every value is missing has no kind of its own.
        kind = next(map(_kind_of, values), None)
    if kind is None:
        if any(map(_kind_of, values)):
            raise TypeError(
                f"invalid {name}: column {table.name(at)!r} holds no dates or times, so the values "
                f"given for it must be numbers, got {values!r}"
            )
        return [number(value, name) for value in values]
    texts = [times.as_text(it) if times.is_time(type(it)) else str(it) for it in values]
    try:
        return [_core.seconds_of(text, kind) for text in texts]
    except ValueError as error:
        raise ValueError(f"invalid {name} for column {table.name(at)!r}: {error}") from None


def _refuse_text_codes(values: list[Any]) -> None:
    for value in values:
        if isinstance(value, str) and _kind_of(value) is None:
            raise TypeError(
                f"invalid special_values: must be numbers, got {value!r}. If the column is "
                "otherwise numeric, replace this text by a numeric code, as in "
                f"X.replace({value!r}, -999), convert the column to float, and pass "
                "special_values=[-999]. A text column needs no special values, because each level "
                "has its own effect. To give the level its own bin on a Scorecard, pass "
                f"level_groups={{column: [[{value!r}]]}}."
            )
