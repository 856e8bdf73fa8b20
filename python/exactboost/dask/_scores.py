"""Lazy results with a row for each row of a frame."""

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from ._partitions import Collection, check_lengths, is_collection


class _Term(NamedTuple):
    score: Callable[..., Any]
    n_inputs: int


class FrameScores(da.Array):
    """A Dask array that `frame.assign` puts on the right rows.

    Dask would compute a plain array apart from the frame, and a merge or a shuffle need not give
    the rows in the same order twice. But `assign` calls whatever can be called, and this then
    scores the frame's own partitions.
    """

    _score: Callable[..., Any]
    _inputs: tuple[Collection, ...]

    @classmethod
    def of(cls, array: da.Array, score: Callable[..., Any], *inputs: Collection) -> "FrameScores":
        """`score` gives a block of the array from a partition of each input."""
        scores = cls(array.dask, array.name, array.chunks, array.dtype)
        scores._score, scores._inputs = score, inputs
        return scores

    def __getitem__(self, key: Any) -> Any:
        picked, score = super().__getitem__(key), self._score
        all_rows = isinstance(key, tuple) and len(key) == 2 and isinstance(key[0], slice)
        if not (all_rows and key[0] == slice(None)):
            return picked
        return self.of(picked, lambda *parts: score(*parts)[key], *self._inputs)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        result = super().__array_ufunc__(ufunc, method, *inputs, **options)
        return self._following(result, ufunc, inputs, options) if method == "__call__" else result

    def _following(
        self, result: Any, function: Callable[..., Any], inputs: Any, options: dict[str, Any]
    ) -> Any:
        """The result of a function of each row, which `assign` too can put on the right rows."""
        own = [it for it in inputs if isinstance(it, FrameScores)]
        others = [it for it in [*inputs, *options.values()] if not isinstance(it, FrameScores)]
        if not isinstance(result, da.Array) or any(
            is_collection(it) or np.ndim(it) for it in others
        ):
            return result
        # The workers must get the ways to score, and not the lazy arrays.
        terms = [
            _Term(it._score, len(it._inputs)) if isinstance(it, FrameScores) else it
            for it in inputs
        ]

        def score(*parts: Any) -> Any:
            left = iter(parts)
            values = (
                it.score(*islice(left, it.n_inputs)) if isinstance(it, _Term) else it
                for it in terms
            )
            return function(*values, **options)

        return self.of(result, score, *(each for it in own for each in it._inputs))

    def __call__(self, frame: dd.DataFrame) -> Any:
        if self.ndim > 1 or self.npartitions != frame.npartitions:
            raise ValueError(
                "assign() needs a single column of scores, computed from a frame that is "
                "partitioned alike. Score the frame that you are assigning to, and select one "
                "column of the result, as in predict_proba(X)[:, 1]."
            )
        score = self._score

        def on_its_rows(rows: pd.DataFrame, *parts: Any) -> pd.Series:
            check_lengths(frame=rows, X=parts[0])
            values = score(*parts)
            return pd.Series(values, rows.index, values.dtype)

        meta = dd.utils.make_meta(frame).index.to_series().astype(self.dtype)
        return dd.map_partitions(
            on_its_rows, frame, *self._inputs, meta=meta, enforce_metadata=False
        )


def _row_by_row(name: str) -> Callable[..., Any]:
    def method(self: FrameScores, *others: Any, **options: Any) -> Any:
        result = getattr(da.Array, name)(self, *others, **options)
        return self._following(result, getattr(np.ndarray, name), (self, *others), options)

    return method


_OPERATORS = (
    "add radd sub rsub mul rmul truediv rtruediv floordiv pow rpow neg abs invert and or "
    "lt le gt ge eq ne"
)
for _name in ["astype", "clip", "round", *(f"__{it}__" for it in _OPERATORS.split())]:
    setattr(FrameScores, _name, _row_by_row(_name))
