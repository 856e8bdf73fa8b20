"""Rows to score that come as Python objects: dicts, or a pandas series."""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any

import numpy as np
from narwhals.stable.v2.dependencies import is_pandas_series

from .. import _core
from .codes import from_codes
from .columns import Feature, from_array, is_missing, naming
from .wanted import Wanted


def as_records(X: Any, wanted: Wanted | None) -> list[Any] | None:
    """The rows, if X is one of them or a list."""
    if isinstance(X, Mapping):
        return [X]
    if isinstance(X, list | tuple):
        rows = [_as_dict(row, wanted) for row in X] if X and is_pandas_series(X[0]) else X
        # An empty list may be a batch of no dicts.
        is_batch = isinstance(rows[0], Mapping) if rows else wanted and wanted.keys
        return list(rows) if is_batch else None
    row = _as_dict(X, wanted)
    return [row] if isinstance(row, Mapping) else None


def _as_dict(row: Any, wanted: Wanted | None) -> Any:
    """A series is a row if its index names the columns."""
    if not (is_pandas_series(row) and wanted and wanted.keys):
        return row
    if not row.index.is_unique or set(wanted.keys).isdisjoint(map(str, row.index)):
        return row
    if wanted.names is None and len(row) != len(wanted.keys):
        return row  # A column's index counts from 0, as these labels may.
    return dict(zip(row.index, row.array if row.dtype == np.float32 else row, strict=True))


def from_records(rows: list[Any], wanted: Wanted | None) -> _core.Columns | list[Feature]:
    """An absent key is an error, since it may be misspelt. A missing value is None."""
    if wanted is None or (keys := wanted.keys) is None:
        raise TypeError(
            "X must be a table, but got a dict of values. Dicts can only be scored, and only by a "
            "model that was fitted on named columns. To fit on dicts, convert them to a data frame "
            "first."
        )

    def unusual(key: str) -> Feature:
        return _from_cells([row[key] for row in rows], key)

    if not wanted.long_codes and (columns := _core.read_rows(rows, keys, unusual)):
        return columns
    if others := [type(row).__name__ for row in rows if not isinstance(row, Mapping)]:
        raise TypeError(
            f"X mixes dicts with rows of another type, {others[0]}. Make every row a dict."
        )
    if wanted.names is None:
        rows = [{str(label): value for label, value in row.items()} for row in rows]
    is_present = [all(key in row for row in rows) for key in keys]
    wanted.require(is_present, list(chain.from_iterable(rows)) if not all(is_present) else ())
    return [
        (from_codes if at in wanted.long_codes else _from_cells)(
            [row[key] if is_present[at] else None for row in rows], key
        )
        for at, key in enumerate(keys)
    ]


def _from_cells(cells: list[Any], name: object) -> Feature:
    kinds = set(map(type, cells))
    for kind in kinds:
        if issubclass(kind, Collection) and not issubclass(kind, str | bytes):
            raise TypeError(
                f"column {name!r} holds a {kind.__name__}, but a dict is one row, with a single "
                "value for each key. If your dict holds whole columns, convert it to a data frame "
                "first."
            )
    # The float width decides which number a long special value is, so missing cells must keep it.
    if np.float32 in kinds and all(type(it) is np.float32 or is_missing(it) for it in cells):
        return np.array([np.nan if is_missing(it) else it for it in cells], np.float32)
    with naming(name):
        return from_array(np.fromiter(cells, object), name)
