"""The columns of a user's frames that a history reads, as one Arrow table."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow

from .._inputs.arrays import unmasked
from .._inputs.row_order import check_row_order
from .._inputs.time import encode_time
from .plan import LABEL, TICKS, Plan


def as_frame(events: Any, argument: str) -> nw.DataFrame[Any]:
    frame = nw.from_native(events, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            f"{argument} must be a pandas, polars or Arrow table, got a {type(events).__name__}. "
            "If it is a lazy frame, collect it first. For Parquet files, use transform_parquet()."
        )
    return frame


def as_table(frame: nw.DataFrame[Any], y: Any, plan: Plan) -> pyarrow.Table:
    """With the labels `y`, which are a column's name or a value for each row."""
    columns = {}
    for name in needed_columns(plan, y, frame.columns):
        column = _column(frame.get_column(name), name)
        if name in (plan.time, plan.known_at):
            column = _times(column, name, plan)
        columns[name] = _numbers(column) if name in plan.amounts else column
    if y is not None:
        check_row_order(events=frame.to_native(), y=y)
        columns[LABEL] = _numbers(columns.pop(y) if isinstance(y, str) else _column(y, "y"))
        if len(columns[LABEL]) != len(frame):
            raise ValueError(f"y has {len(columns[LABEL])} labels for {len(frame)} rows")
    return pyarrow.table(columns)


def needed_columns(plan: Plan, y: Any, columns: list[str]) -> list[str]:
    """The table's `columns` must have them all."""
    for_labels = [] if y is None else [plan.known_at, y]
    names = plan.columns + [name for name in for_labels if isinstance(name, str)]
    for name in names:
        if name not in columns:
            cure = (
                " If you meant delay as a duration, give a number of days or minutes, such as "
                '"30d" or "30min".'
            )
            is_delay = name == plan.known_at
            raise ValueError(f"the events have no column {name!r}." + cure * is_delay)
    return list(dict.fromkeys(names))


def joined(past: pyarrow.Table, new: pyarrow.Table) -> pyarrow.Table:
    # A column in which every value is missing has no type of its own.
    new = new.drop_columns([it for it in new.column_names if new[it].null_count == len(new) > 0])
    try:
        return pyarrow.concat_tables([past, new], promote_options="permissive")
    except pyarrow.ArrowException as error:
        raise TypeError(
            "a column has different types in past and new. Convert it to one type in both tables. "
            f"Arrow says: {error}"
        ) from None


def _column(values: Any, name: str) -> pyarrow.ChunkedArray:
    series = nw.from_native(values, series_only=True, pass_through=True)
    try:
        if isinstance(series, nw.Series):
            array = series.to_arrow()
        else:
            array = pyarrow.array(unmasked(values).tolist(), from_pandas=True)
        # The categories of two frames need not agree.
        if pyarrow.types.is_dictionary(array.type):
            array = array.cast(array.type.value_type)
    except (pyarrow.ArrowException, OverflowError) as error:
        raise TypeError(
            f"{name!r} must hold plain values of one type. Convert it to numbers, dates or text, "
            f"for example with astype(str). Arrow says: {error}"
        ) from None
    return array.cast(pyarrow.large_string()) if _is_text(array.type) else array


def _numbers(column: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
    """Anything else stays as it is, and is refused later."""
    types = pyarrow.types
    tests = types.is_integer, types.is_floating, types.is_decimal, types.is_boolean, types.is_null
    is_number = any(test(column.type) for test in tests)
    return column.cast(pyarrow.float64(), safe=False) if is_number else column


def _times(column: pyarrow.ChunkedArray, name: str, plan: Plan) -> pyarrow.ChunkedArray:
    if isinstance(column.type, pyarrow.BaseExtensionType):
        raise TypeError(
            f"the column {name!r} has the type {column.type}, which cannot be used as a time. "
            "Convert it to dates. For pandas periods, use dt.to_timestamp()."
        )
    if pyarrow.types.is_null(column.type):
        return column.cast(pyarrow.float64() if plan.is_numeric else pyarrow.timestamp("us"))
    if not _is_text(column.type):
        return column
    seconds = encode_time(column.to_numpy(zero_copy_only=False))
    assert seconds is not None
    ticks = np.rint(np.nan_to_num(seconds) * TICKS).astype("datetime64[us]")
    return pyarrow.array(ticks, mask=np.isnan(seconds))


def _is_text(kind: pyarrow.DataType) -> bool:
    return kind in (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view())
