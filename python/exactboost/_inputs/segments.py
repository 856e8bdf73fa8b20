"""A label for each row, such as its region or its month, as numbers in the labels' own order."""

import datetime
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import get_pandas
from numpy.typing import NDArray

from .arrays import unmasked
from .columns import Text, _as_text, from_vector, is_missing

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
        raise TypeError(f"{name} must hold a label for each row, such as X[{values!r}]")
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
        raise ValueError(f"{name} has {count} labels, over the limit of {most}: band it")
    return Segments([labels[at] for at in found], of_row.astype(np.uint32), periods is not None)


_Coded = tuple[NDArray[np.integer], list[str]]


def _periods(values: Any, name: str, most: int | None) -> _Coded | None:
    """Times are read on their own zone's clock."""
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
    if array.dtype == object:
        first = next((it for it in array if not is_missing(it)), None)
        if pandas and isinstance(first, pandas.Period):
            return _periods(pandas.PeriodIndex(array), name, most)
        if not isinstance(first, datetime.date | np.datetime64):
            return None
        days = {it: _day(it, name) for it in set(array)}
        array = np.array([days[it] for it in array], "M8[D]")
    if array.dtype.kind != "M":
        return None
    is_known = ~np.isnat(array)
    for unit in {"Y": "Y", "M": "MY"}.get(np.datetime_data(array.dtype)[0], "DMY"):
        labels, known = np.unique(array[is_known].astype(f"M8[{unit}]"), return_inverse=True)
        if most is None or len(labels) <= most:
            break
    codes = np.full(len(array), -1)
    codes[is_known] = known
    return codes, [str(label) for label in labels]


def _day(value: Any, name: str) -> Any:
    if is_missing(value):
        return np.datetime64("NaT", "D")
    if not isinstance(value, datetime.date | np.datetime64):
        raise TypeError(f"{name} mixes dates with other values, such as {value!r}")
    day: Any = value.date() if isinstance(value, datetime.datetime) else value
    return np.datetime64(day, "D")


def _categories(values: Any, name: str) -> _Coded:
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
    if (ranks := getattr(getattr(values, "cat", None), "codes", None)) is not None:
        order = np.argsort(np.asarray(ranks)[examples]).tolist()
    else:
        order = sorted(range(len(labels)), key=labels.__getitem__ if text is column else None)
    renumbered = np.full(len(text.levels) + 1, -1)
    renumbered[found[order]] = np.arange(len(order))
    return renumbered[text.codes], [labels[at] for at in order]
