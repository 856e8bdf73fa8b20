"""A label for each row, such as its region or its month, as numbers in the labels' own order."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import get_pandas
from numpy.typing import NDArray

from .. import _core
from . import times
from .arrays import unmasked
from .columns import Text, _as_text, from_vector, is_category, is_missing

NO_LABEL = "(no label)"
MAX_SEGMENTS = 100


class Segments(NamedTuple):
    #: Only those that occur. The rows that have none are last, as `NO_LABEL`.
    labels: list[str]
    of_row: NDArray[np.uint32]
    are_periods: bool


def read_segments(
    values: Any, n_rows: int, name: str = "by", most: int | None = MAX_SEGMENTS
) -> Segments:
    """Dates go by day, or else by month or by year, if there would be more than `most`."""
    if isinstance(values, str):
        raise TypeError(
            f"{name} must hold a label for each row, not the name of a column. Pass the column "
            f"itself, such as X[{values!r}]."
        )
    if (pandas := get_pandas()) and isinstance(values, pandas.Index | pandas.Categorical):
        values = pandas.Series(values)
    periods = _periods(values, name, most)
    codes, labels = _categories(values, name) if periods is None else periods
    if len(codes) != n_rows:
        raise ValueError(f"{name} has {len(codes)} labels for {n_rows} rows")
    labels = [*labels, NO_LABEL]
    found, of_row = np.unique(
        np.where(codes < 0, labels.index(NO_LABEL), codes), return_inverse=True
    )
    if most is not None and (count := np.count_nonzero(found < len(labels) - 1)) > most:
        raise ValueError(
            f"{name} has {count} different labels, which is over the limit of {most}. If it is "
            "numeric, band it first, for example with pandas.cut. Otherwise, merge its rarer "
            "labels."
        )
    return Segments([labels[at] for at in found], of_row.astype(np.uint32), periods is not None)


_Coded = tuple[NDArray[np.integer], list[str]]


def _periods(values: Any, name: str, most: int | None) -> _Coded | None:
    """Times are read on their own zone's clock."""
    array: NDArray[Any] | None
    pandas, series = get_pandas(), nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series) and isinstance(series.dtype, nw.Datetime):
        array = series.dt.replace_time_zone(None).to_numpy()
    elif pandas and isinstance(getattr(values, "dtype", None), pandas.PeriodDtype):
        codes, periods = pandas.factorize(values, sort=True)
        return codes, [str(period) for period in periods]
    else:
        array = unmasked(values)
    if array.ndim == 0 or array.size != len(array):
        return None
    array = array.ravel()
    if array.dtype.kind in "OUT":
        first = next((it for it in array if not is_missing(it)), None)
        if pandas and isinstance(first, pandas.Period):
            return _periods(pandas.PeriodIndex(array), name, most)
        if isinstance(first, str):
            is_stated = isinstance(series, nw.Series) and is_category(series.dtype)
            array = _days_of_text(values, name, is_stated)
        elif times.is_time(type(first)):
            array = _days_of_objects(array, name)
    if array is None or array.dtype.kind != "M":
        return None
    is_known = ~np.isnat(array)
    for unit in {"Y": "Y", "M": "MY"}.get(np.datetime_data(array.dtype)[0], "DMY"):
        labels, known = np.unique(array[is_known].astype(f"M8[{unit}]"), return_inverse=True)
        if most is None or len(labels) <= most:
            break
    codes = np.full(len(array), -1)
    codes[is_known] = known
    return codes, [str(label) for label in labels]


def _days_of_text(values: Any, name: str, are_categories: bool) -> NDArray[Any] | None:
    """None unless a column of X would be read as dates."""
    text = from_vector(values, name)
    assert isinstance(text, Text)
    kind = _core.kind_of_levels(text.levels)
    if kind is None and not are_categories and (why := _core.refusal_of_dates(text.levels, name)):
        raise ValueError(
            f"{why} To use the values as plain labels instead, convert them to the category dtype."
        )
    days = _days(text.levels, kind, name)
    if days is None:
        return None
    are_months = max(len(level.strip()) for level in text.levels) == len("2024-01")
    days = np.append(days, np.datetime64("NaT", "D"))[text.codes]
    return days.astype("M8[M]") if are_months else days


def _days_of_objects(values: NDArray[Any], name: str) -> NDArray[Any] | None:
    is_known = ~np.fromiter(map(is_missing, values), bool)
    known = _days(*times.as_texts(values[is_known].tolist(), name), name)
    if known is None:
        return None
    days = np.full(len(values), np.datetime64("NaT", "D"))
    days[is_known] = known
    return days


def _days(texts: list[str], kind: times.Kind | None, name: str) -> NDArray[Any] | None:
    """Each one's day on its own clock, if they are dates."""
    if kind not in ("date", "instant"):
        return None
    found = _core.read_times(texts, kind, name)
    return np.floor((found.seconds + found.offsets) / 86_400).astype("M8[D]")


def _categories(values: Any, name: str) -> _Coded:
    array, ranks = unmasked(values), getattr(getattr(values, "cat", None), "codes", None)
    if array.dtype.kind in "iu" and array.ndim == 1 and ranks is None:
        # As floats, long ids would run together.
        ids, codes = np.unique(array, return_inverse=True)
        return codes, list(map(str, ids.tolist()))
    column = from_vector(values, name)
    text = _as_text(column)
    if not isinstance(text, Text):
        return np.full(len(text), -1), []
    # A row of each level tells what the conversion has lost: booleans, and the order of categories.
    found, examples = np.unique(text.codes, return_index=True)
    found, examples = found[found >= 0], examples[found >= 0]
    labels, given = [text.levels[at] for at in found], np.asarray(values).ravel()[examples]
    if all(isinstance(it, bool | np.bool_) for it in given):
        labels = list(map(str, given))
    if ranks is not None:
        order = np.argsort(np.asarray(ranks)[examples]).tolist()
    else:
        order = sorted(range(len(labels)), key=labels.__getitem__ if text is column else None)
    renumbered = np.full(len(text.levels) + 1, -1)
    renumbered[found[order]] = np.arange(len(order))
    return renumbered[text.codes], [labels[at] for at in order]
