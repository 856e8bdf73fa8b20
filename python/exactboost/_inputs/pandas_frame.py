"""The columns of a pandas frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from narwhals.stable.v2.dependencies import get_pyarrow
from numpy.typing import NDArray

from .columns import Feature, arrow_order, from_array, from_pandas, is_pandas_category, naming

#: Up to here, one copy of every cell costs less than making a series of each column.
_FEW_ROWS = {float: 1_000, object: 300}
#: pandas reads this many single cells in the time that it takes to copy a column of categories.
_CELLS_PER_COPY = 5


class PandasFrame:
    def __init__(self, frame: Any) -> None:
        self._frame, self._dtypes = frame, frame.dtypes.tolist()
        self.labels: list[Any] = frame.columns.tolist()
        self.n_rows = len(frame)

    def _series(self, at: int) -> Any:
        label = self.labels[at]
        # Only a string is sure to name one column, and that is the quicker way.
        return self._frame[label] if isinstance(label, str) else self._frame.iloc[:, at]

    def columns(self, positions: Sequence[int]) -> dict[int, Feature]:
        kind = float if all(map(_is_number, self._dtypes)) else object
        copied = self._copied(kind) if self.n_rows <= _FEW_ROWS[kind] else None
        return {at: self._column(at, copied) for at in positions}

    def _column(self, at: int, copied: NDArray[Any] | None) -> Feature:
        dtype, label = self._dtypes[at], self.labels[at]
        if copied is not None and _is_number(dtype):
            return np.asarray(copied[at], "f" if dtype.char == "f" else "d")
        # As objects, other narrow floats have lost their width, and times may have lost their type.
        is_double = dtype.kind == "f" and getattr(dtype, "itemsize", None) == 8
        if copied is not None and (is_double or dtype.kind in "biuOU"):
            with naming(label):
                return from_array(copied[at], label)
        return from_pandas(self._series(at), label)

    def _copied(self, kind: type) -> NDArray[Any]:
        """The cells, as (columns, rows)."""
        n_copies = len([it for it in self._dtypes if not isinstance(it, np.dtype)])
        if self.n_rows * len(self.labels) >= _CELLS_PER_COPY * n_copies:
            return np.transpose(self._frame.to_numpy(kind))
        cell, shape = self._frame.iat, (len(self.labels), self.n_rows)
        return np.fromiter((cell[row, at] for at, row in np.ndindex(shape)), object).reshape(shape)

    def cells(self, at: int) -> list[Any]:
        return list(self._series(at))

    def is_category(self, at: int) -> bool:
        return is_pandas_category(self._dtypes[at])

    def order(self, at: int) -> list[Any] | None:
        if hasattr(dtype := self._dtypes[at], "pyarrow_dtype"):
            return arrow_order(get_pyarrow().array(self._series(at)), self.labels[at])
        return list(dtype.categories.tolist()) if dtype.ordered else None


def _is_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"
