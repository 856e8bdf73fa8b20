"""The columns of a data frame. pandas is read directly, and the others through narwhals."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Protocol

import narwhals.stable.v2 as nw
from narwhals.stable.v2.dependencies import is_pandas_like_dataframe

from .columns import Feature, arrow_order, from_series, is_category
from .pandas_frame import PandasFrame


class Frame(Protocol):
    labels: list[Any]
    n_rows: int

    def columns(self, positions: Sequence[int]) -> dict[int, Feature]: ...

    def cells(self, at: int) -> list[Any]:
        """A column's values, with every digit."""

    def is_category(self, at: int) -> bool: ...

    def order(self, at: int) -> list[Any] | None:
        """A category's levels from the lowest, if its dtype puts them in order."""


class NarwhalsFrame:
    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        self._frame, self.labels, self.n_rows = frame, frame.columns, len(frame)

    def _series(self, at: int) -> nw.Series[Any]:
        return self._frame.get_column(self.labels[at])

    def columns(self, positions: Sequence[int]) -> dict[int, Feature]:
        return {at: from_series(self._series(at)) for at in positions}

    def cells(self, at: int) -> list[Any]:
        return self._series(at).to_list()

    def is_category(self, at: int) -> bool:
        return is_category(self._series(at).dtype)

    def order(self, at: int) -> list[Any] | None:
        series = self._series(at)
        if isinstance(series.dtype, nw.Enum):
            return list(series.dtype.categories)
        if series.implementation.is_pyarrow():
            return arrow_order(series.to_native(), self.labels[at])
        return None


def collected(X: Any) -> Any:
    """X as a table, if it is an Arrow batch or a stream of them, which can be read only once."""
    is_arrow = hasattr(X, "__arrow_c_stream__") and hasattr(X, "schema")
    if is_arrow and nw.from_native(X, pass_through=True) is X:
        return nw.from_arrow(X, backend="pyarrow").to_native()
    return X


def as_frame(X: Any) -> Frame | None:
    if is_pandas_like_dataframe(X):
        frame = PandasFrame(X)
        if len(set(frame.labels)) < len(frame.labels):
            ((label, count),) = Counter(frame.labels).most_common(1)
            raise ValueError(
                f"X must have unique column names, but has {label!r} {count} times. Rename or drop "
                "the duplicate columns."
            )
        return frame
    native = nw.from_native(collected(X), pass_through=True)
    if isinstance(native, nw.LazyFrame):
        raise TypeError(
            f"X is a lazy {type(X).__name__}, so collect it first to load it into memory. To fit, "
            "score or explain on a Dask DataFrame without loading it, use "
            "exactboost.dask.DaskExactBoostClassifier."
        )
    return NarwhalsFrame(native) if isinstance(native, nw.DataFrame) else None
