"""Rows to score that come as Python objects: dicts, or the cells of a short pandas frame."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from narwhals.dependencies import get_pandas, is_pandas_dataframe

from .. import _core
from .columns import Feature, from_array, is_missing, naming

#: Up to here, one copy of a frame's cells costs less than a visit to each of its columns.
_FEW_ROWS = 300
#: pandas reads this many single cells in the time that it takes to copy a column of categories.
_CELLS_PER_COPY = 5


class Wanted(NamedTuple):
    """The columns of a fit, by which those of a frame or a dict are found."""

    names: list[str]
    #: Gives the positions of those that must be present.
    needed: Callable[[], Iterable[int]]
    #: Whether nothing will be fitted on the rows, so that their dtypes do not matter.
    only_scored: bool = False

    def require(self, is_present: list[bool]) -> None:
        needed = () if all(is_present) else self.needed()
        if absent := [self.names[at] for at in needed if not is_present[at]]:
            raise ValueError(
                "The feature names should match those that were passed during fit.\n"
                "Feature names seen at fit time, yet now missing:\n"
                + "".join(f"- {name}\n" for name in absent[:20])
            )


def as_records(X: Any) -> list[Any] | None:
    """The rows, if X is one dict or a list of them."""
    if isinstance(X, Mapping):
        return [X]
    return list(X) if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping) else None


def from_records(rows: list[Any], wanted: Wanted) -> _core.Columns | list[Feature]:
    """A key that is absent is an error, since it may be misspelt. A gap is None."""
    if columns := _core.read_rows(rows, wanted.names):
        return columns
    if others := [type(row).__name__ for row in rows if not isinstance(row, Mapping)]:
        raise TypeError(f"X mixes dicts with other rows, such as a {others[0]}")
    is_present = [all(name in row for row in rows) for name in wanted.names]
    wanted.require(is_present)
    return [
        _from_cells([row[name] if present else None for row in rows], name)
        for name, present in zip(wanted.names, is_present, strict=True)
    ]


def _from_cells(cells: list[Any], name: str) -> Feature:
    kinds, pandas = set(map(type, cells)), get_pandas()
    for kind in kinds:
        if issubclass(kind, Collection) and not issubclass(kind, str | bytes):
            raise TypeError(
                f"column {name!r} holds a {kind.__name__}, but a dict is one row. If it holds "
                "columns, make a data frame of it."
            )
        # A band is known by how it prints, and to_dict turns (0, 1] into (0.0, 1.0] beside a gap.
        if pandas and kind is pandas.Interval:
            raise TypeError(
                f"column {name!r} holds a band of pandas.cut, which only a data frame can keep. "
                "To score dicts, fit on bands that were cut with labels."
            )
    # The width decides which number a long special value is, so a gap must not change it.
    if np.float32 in kinds and all(type(it) is np.float32 or is_missing(it) for it in cells):
        return np.array([np.nan if is_missing(it) else it for it in cells], np.float32)
    with naming(name):
        return from_array(np.fromiter(cells, object), name)


def from_short_frame(frame: Any, wanted: Wanted) -> _core.Columns | None:
    """The wanted columns, if this is a short pandas frame whose cells are all plain values.

    An empty list counts as one, since it may be a batch of no dicts.
    """
    if isinstance(frame, list) and not frame:
        return _core.read_rows([], wanted.names)
    if not is_pandas_dataframe(frame) or len(frame) > _FEW_ROWS:
        return None
    labels, dtypes = frame.columns.tolist(), frame.dtypes.tolist()
    known = {label: at for at, label in enumerate(labels)}
    # As objects, narrow floats would lose their width, and times in nanoseconds their type.
    is_plain = all(
        it.kind in "biuO" or (it.kind == "f" and getattr(it, "itemsize", None) == 8)
        for it in dtypes
    )
    if not is_plain or len(known) < len(labels) or not known.keys() >= set(wanted.names):
        return None
    n_copies = sum(not isinstance(it, np.dtype) for it in dtypes)
    if frame.size < _CELLS_PER_COPY * n_copies:
        cell = frame.iat
        rows = [[_plain(cell[row, at]) for at in known.values()] for row in range(len(frame))]
    else:
        rows = frame.to_numpy(object).tolist()
    return _core.read_rows(rows, [known[it] for it in wanted.names])


def _plain(cell: Any) -> Any:
    return cell.item() if isinstance(cell, np.generic) and cell.dtype.kind in "biu" else cell
