"""Columns of a user's table that an argument names, and that need not be features."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .arrays import Floats
from .columns import from_vector
from .segments import NO_LABEL, Segments, read_segments


def named_column(X: Any, name: str, argument: str) -> Any:
    """The column as the table's own library holds it, or as a list."""
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame) and name in frame.columns:
        return frame.select(name).collect().get_column(name).to_native()
    if isinstance(frame, nw.DataFrame) and name in frame.columns:
        return frame.get_column(name).to_native()
    # A dict or a pandas series is one row.
    rows = X if isinstance(X, list | tuple) else [X]
    if all(_has_key(row, name) for row in rows):
        return [row[name] for row in rows]
    raise ValueError(
        f"{argument} refers to the column {name!r}, but X has no such column. Add it to X, or "
        "correct the name."
    )


def _has_key(row: Any, name: str) -> bool:
    return (isinstance(row, Mapping) or nw.dependencies.is_pandas_series(row)) and name in row


def named_amounts(X: Any, name: str, argument: str) -> Floats:
    """The named column as floats, with NaN for a missing value."""
    column = from_vector(named_column(X, name, argument), name)
    if not isinstance(column, np.ndarray):
        raise TypeError(
            f"{argument} refers to the column {name!r}, which must hold numbers but holds text or "
            "categories. Convert it to a numeric type."
        )
    return column.astype(float)


def periods_of(labels: Any, n_rows: int, name: str = "per") -> Segments:
    """Each row's day, team or other period. Times count by their date."""
    periods = read_segments(labels, n_rows, name, None)
    if NO_LABEL in periods.labels:
        row = np.argmax(periods.of_row == periods.labels.index(NO_LABEL))
        raise ValueError(
            f"{name} has a missing label in row {row}. Give every row a period or another label, "
            "or drop the rows without one."
        )
    return periods
