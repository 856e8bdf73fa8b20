"""The columns of a pandas frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from narwhals.stable.v2.dependencies import get_pyarrow

from .arrays import borrowable
from .columns import Feature, arrow_order, from_pandas, is_pandas_category

#: Up to here, one copy of many columns costs less than a visit to each.
_FEW_ROWS = 1_000
#: Up to here, so does one copy of every cell as a Python object.
_VERY_FEW_ROWS = 300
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
        blocks: dict[str, list[int]] = {}
        for at in positions if self.n_rows <= _FEW_ROWS else ():
            if isinstance(dtype := self._dtypes[at], np.dtype) and dtype.kind in "biuf":
                blocks.setdefault("f" if dtype.char == "f" else "d", []).append(at)
        read: dict[int, Feature] = {}
        for kind, block in blocks.items():
            is_whole = block == list(range(len(self.labels)))
            numbers = self._frame if is_whole else self._frame.take(block, axis=1)
            read.update(zip(block, borrowable(numbers.to_numpy(kind)).T, strict=True))
        rest = (at for at in positions if at not in read)
        return read | {at: from_pandas(self._series(at), self.labels[at]) for at in rest}

    def rows(self) -> list[list[Any]] | None:
        """The cells, if they are so few that they are best read as dicts are."""
        # As objects, narrow floats would lose their width, and times in nanoseconds their type.
        distinct = {id(it): it for it in self._dtypes}.values()
        if self.n_rows > _VERY_FEW_ROWS or not all(
            it.kind in "biuOU" or (it.kind == "f" and getattr(it, "itemsize", None) == 8)
            for it in distinct
        ):
            return None
        n_copies = len([it for it in self._dtypes if not isinstance(it, np.dtype)])
        if self.n_rows * len(self.labels) >= _CELLS_PER_COPY * n_copies:
            return list(self._frame.to_numpy(object).tolist())
        cell, places = self._frame.iat, range(len(self.labels))
        return [[_plain(cell[row, at]) for at in places] for row in range(self.n_rows)]

    def cells(self, at: int) -> list[Any]:
        return list(self._series(at))

    def is_category(self, at: int) -> bool:
        return is_pandas_category(self._dtypes[at])

    def order(self, at: int) -> list[Any] | None:
        if hasattr(dtype := self._dtypes[at], "pyarrow_dtype"):
            return arrow_order(get_pyarrow().array(self._series(at)), self.labels[at])
        return list(dtype.categories.tolist()) if dtype.ordered else None


def _plain(cell: Any) -> Any:
    return cell.item() if isinstance(cell, np.generic) and cell.dtype.kind in "biu" else cell
