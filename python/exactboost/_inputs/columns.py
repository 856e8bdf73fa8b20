"""One column of a table, as numbers or as text."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import get_pandas, get_pyarrow, is_pandas_like_series
from numpy.typing import NDArray

from .. import _core
from . import times
from .arrays import borrowable, unmasked

_NUMBERS = (Real, Decimal, np.bool_)


class Text(NamedTuple):
    """Each row's position in `levels`, or -1 if it is missing."""

    codes: NDArray[np.int32]
    levels: list[str]


Column: TypeAlias = NDArray[Any] | Text
#: A column of X may also hold dates, times or durations.
Feature: TypeAlias = Column | times.Times


def is_missing(value: Any) -> bool:
    """Whether a value is None, NaN, NaT or pandas' NA."""
    unequal = value != value
    if isinstance(unequal, bool | np.bool_):
        return value is None or bool(unequal)
    # NA answers every comparison with itself.
    return unequal is value


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Names the column in the errors that its values cause deep inside other libraries."""
    try:
        yield
    except (UnicodeError, OverflowError) as error:
        raise ValueError(f"column {name!r} cannot be read: {error}") from None


def level_names(levels: list[Any]) -> list[Any]:
    """The bands of `pandas.cut` are levels, known by how they print."""
    if (pandas := get_pandas()) and pandas.Interval in set(map(type, levels)):
        return [str(level) if isinstance(level, pandas.Interval) else level for level in levels]
    return levels


def _from_levels(codes: NDArray[Any], levels: Sequence[Any], name: object) -> Feature:
    """The column whose rows are `levels[codes]`, where -1 is a missing value."""
    if levels and set(map(type, levels)) == {str}:
        "".join(levels).encode()  # Refuses a lone surrogate.
        return Text(codes.astype(np.int32), list(levels))
    present = [at for at, level in enumerate(levels) if not is_missing(level)]
    values = level_names([levels[at] for at in present])
    kinds = set(map(type, values))
    if any(map(times.is_time, kinds)):
        found, seconds = times.from_objects(values, name), np.full(len(levels) + 1, np.nan)
        seconds[present] = found.seconds
        return found._replace(seconds=seconds.take(codes))
    for kind in kinds:
        if not issubclass(kind, (str, *_NUMBERS)):
            raise _refuse_type(name, kind.__name__)
    if all(issubclass(kind, _NUMBERS) for kind in kinds):
        numbers = np.full(len(levels) + 1, np.nan)
        numbers[present] = values
        return numbers.take(codes)
    if not all(issubclass(kind, str) for kind in kinds):
        raise _refuse_mixture(codes, present, levels, name)
    "".join(values).encode()  # Refuses a lone surrogate.
    renumbered = np.full(len(levels) + 1, -1, dtype=np.int32)
    renumbered[present] = np.arange(len(present))
    return Text(renumbered[codes], values)


def _refuse_mixture(
    codes: NDArray[Any], present: list[int], levels: Sequence[Any], name: object
) -> TypeError:
    """Quotes the first value of the rarer kind."""
    is_text = np.isin(codes, [at for at in present if not isinstance(levels[at], _NUMBERS)])
    row = min(is_text, np.isin(codes, present) & ~is_text, key=np.count_nonzero).argmax()
    return TypeError(
        f"column {name!r} mixes text and numbers, with {levels[codes[row]]!r} in row {row}. "
        "Convert the whole column to either numbers or text. If the text marks special cases in a "
        "numeric column, replace it by numeric codes and list them in special_values."
    )


def _refuse_type(name: object, kind: object) -> TypeError:
    return TypeError(
        f"column {name!r} holds {kind}, but each value of the argument must be a string or a real "
        "number. Convert the column, or drop it."
    )


def from_array(values: NDArray[Any], name: object) -> Feature:
    """A column from a vector of any dtype."""
    if values.dtype.kind in "biuf":
        return borrowable(values)
    if values.dtype.kind in "mM":
        return times.from_numpy(values)
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {name!r}")
    items = values.tolist()
    kinds = set(map(type, items))
    if kinds <= {float, int, bool, type(None)}:
        return np.array(items, dtype=np.float64)
    if _has_datetimes(kinds):
        return _from_levels(np.arange(len(items)), items, name)
    known: dict[Any, int] = {}
    try:
        codes = [known.setdefault(item, len(known)) for item in items]
    except TypeError as error:
        raise _refuse_type(name, f"an {error}") from None
    return _from_levels(np.array(codes, dtype=np.intp), list(known), name)


def _has_datetimes(kinds: set[type]) -> bool:
    """Those cannot be merged by equality: the two moments of autumn's repeated hour are equal."""
    return any(issubclass(kind, datetime.datetime) for kind in kinds)


def from_pandas(series: Any, name: object) -> Feature:
    """A column from a pandas series."""
    dtype = series.dtype
    with naming(name):
        if isinstance(dtype, np.dtype) and dtype.kind != "O":
            return from_array(series.to_numpy(), name)
        if dtype.kind in "biuf":
            is_narrow = dtype.kind == "f" and series[:0].to_numpy().itemsize < 8
            return borrowable(series.to_numpy("f" if is_narrow else "d", na_value=np.nan))
        zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)
        if zone is not None and (zone := times.zone_name(zone)):
            in_utc = series.dt.tz_convert(None).to_numpy("M8[s]", na_value=np.datetime64("NaT"))
            return times.from_numpy(in_utc)._replace(kind="instant", zone=zone)
        try:
            codes, levels = series.factorize()
        except (TypeError, NotImplementedError) as error:
            raise _refuse_type(name, f"an {error}") from None
        levels = levels.tolist()
        if isinstance(dtype, np.dtype) and _has_datetimes(set(map(type, levels))):
            return from_array(series.to_numpy(), name)
        return _from_levels(codes, levels, name)


def from_series(series: nw.Series[Any]) -> Feature:
    """A column from polars or Arrow."""
    name = series.name
    with naming(name):
        # polars would read a name such as ^a.*$ as a pattern.
        return _from_series(series.alias("values"), name)


def _from_series(series: nw.Series[Any], name: str) -> Feature:
    dtype = series.dtype
    # Arrow refuses a cast that would round an integer.
    if dtype.is_float() or (dtype.is_integer() and series.implementation.is_pyarrow()):
        return from_array(series.to_numpy(), name)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        in_utc = _from_series(series.dt.convert_time_zone("UTC").dt.replace_time_zone(None), name)
        if isinstance(in_utc, times.Times):
            return in_utc._replace(kind="instant", zone=dtype.time_zone)
        return in_utc
    if dtype.is_temporal():
        return from_array(series.to_numpy(), name)
    if dtype.is_nested():
        raise _refuse_type(name, dtype)
    if dtype.is_integer() or dtype == nw.Boolean:
        return from_array(series.cast(nw.Float64).to_numpy(), name)
    if dtype == nw.String or (series.implementation.is_polars() and is_category(dtype)):
        text = series.cast(nw.String)
        levels = text.drop_nulls().unique().to_list()
        if not levels:
            return np.full(len(series), np.nan)
        codes = text.replace_strict(
            [*levels, None], [*range(len(levels)), -1], return_dtype=nw.Int32
        )
        return Text(np.ascontiguousarray(codes.fill_null(-1).to_numpy(), np.int32), levels)
    return from_array(np.fromiter(series.to_list(), dtype=object, count=len(series)), name)


def from_vector(values: Any, name: str) -> Column:
    """A column from a series, an array or a list. Categories become text, even of numbers."""
    column, are_categories = _from_vector(values, name)
    column = _timeless(column, name)
    return _as_text(column) if are_categories else column


def from_vector_or_times(values: Any, name: str) -> Feature:
    """Like `from_vector`, but also reads dates and durations, even from text, as for X."""
    column, are_categories = _from_vector(values, name)
    if isinstance(column, times.Times):
        return column
    if are_categories:
        return _as_text(column)
    if isinstance(column, Text) and (kind := _core.kind_of_levels(column.levels)):
        seconds = np.append(_core.read_times(column.levels, kind, name).seconds, np.nan)
        return times.Times(seconds[column.codes], kind)
    return column


def _from_vector(values: Any, name: str) -> tuple[Feature, bool]:
    """The column, and whether it has a category dtype."""
    if (pandas := get_pandas()) and isinstance(values, pandas.Categorical):
        values = pandas.Series(values)
    if is_pandas_like_series(values):
        return from_pandas(values, name), is_pandas_category(values.dtype)
    series = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return from_series(series.alias(name)), is_category(series.dtype)
    array = unmasked(values)
    if array.dtype.kind == "U":
        # NumPy has turned any NaN or number among the text into text.
        array = np.asarray(values, dtype=object)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"{name} must hold one value for each row, got shape {array.shape}")
    with naming(name):
        return from_array(array.ravel(), name), False


def _timeless(column: Feature, name: object) -> Column:
    if isinstance(column, times.Times):
        raise TypeError(
            f"{name} holds dates or times, which cannot be used here. Convert it to text or "
            "numbers first."
        )
    return column


def _as_text(column: Column) -> Column:
    if isinstance(column, Text):
        return column
    levels, codes = np.unique(column, return_inverse=True)
    names = [None if np.isnan(level) else str(level).removesuffix(".0") for level in levels]
    return _timeless(_from_levels(codes, names, None), None)


def is_category(dtype: nw.dtypes.DType) -> bool:
    return dtype == nw.Categorical or dtype == nw.Enum


def is_pandas_category(dtype: Any) -> bool:
    arrow_type = getattr(dtype, "pyarrow_dtype", None)
    return bool(
        get_pyarrow().types.is_dictionary(arrow_type) if arrow_type else dtype.name == "category"
    )


def arrow_order(values: Any, name: object) -> list[Any] | None:
    """The levels of an Arrow dictionary, if it is ordered. Each chunk may list only its own."""
    if not values.type.ordered:
        return None
    lists = [
        chunk.dictionary.drop_null().to_pylist() for chunk in getattr(values, "chunks", [values])
    ]
    graph = TopologicalSorter[Any]({level: () for levels in lists for level in levels})
    links = {link for levels in lists for link in pairwise(levels)}
    for lower, higher in links:
        graph.add(higher, lower)
    with suppress(CycleError):
        if links.issuperset(pairwise(order := list(graph.static_order()))):
            return order
    raise ValueError(
        f"column {name!r} is an ordered Arrow dictionary, but its chunks do not agree on the order "
        "of the levels. Give all the chunks the same dictionary."
    )
