"""Dask collections as matching partitions, and the rows of one partition."""

from typing import Any, NamedTuple, TypeAlias

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import scipy.sparse
from numpy.typing import NDArray

from .._inputs.row_order import check_row_order
from .._inputs.tables import TableLike

#: A Dask frame, series or array.
Collection: TypeAlias = Any
#: A `dask.delayed` value.
Lazy: TypeAlias = Any


def is_collection(value: object) -> bool:
    return isinstance(value, da.Array | dd.DataFrame | dd.Series)


def empty_like(X: Collection) -> TableLike:
    """A table with the columns of X, and no rows."""
    if isinstance(X, dd.DataFrame):
        return dd.utils.make_meta(X)
    if X.ndim != 2 or np.isnan(X.shape[1]):
        raise ValueError(
            f"X must be two-dimensional, with a known number of columns, got shape {X.shape}"
        )
    return np.empty((0, X.shape[1]), X.dtype)


def partitions(**collections: Collection | None) -> list[tuple[Lazy, ...]]:
    """Each partition of the first collection, with the same one of the others or None."""
    (lead_name, lead), *_ = collections.items()
    split = {
        name: _split(name, collection, lead)
        for name, collection in collections.items()
        if collection is not None
    }
    count = len(split[lead_name])
    for name, parts in split.items():
        if len(parts) != count:
            raise ValueError(
                f"{name} has {len(parts)} partitions and {lead_name} has {count}, but they must be "
                "partitioned alike. Select both from the same Dask DataFrame."
            )
    return list(zip(*(split.get(name, [None] * count) for name in collections), strict=True))


def _split(name: str, collection: Collection, lead: Collection) -> list[Lazy]:
    if not is_collection(collection):
        raise TypeError(
            f"{name} must be a Dask frame, series or array, got {type(collection).__name__}. "
            "For data in memory, use ExactBoostClassifier."
        )
    if not isinstance(collection, da.Array):
        # Optimising merges partitions by how many columns are read, so X's would not match y's.
        return list(collection.to_delayed(optimize_graph=False))
    chunks: dict[int, Any] = dict.fromkeys(range(1, collection.ndim), -1)
    if isinstance(lead, da.Array) and collection.shape[0] == lead.shape[0]:
        chunks[0] = lead.chunks[0]
    return list(collection.rechunk(chunks).to_delayed(optimize_graph=False).ravel())


def once(value: object) -> Lazy:
    """A value that many tasks need, held once in the graph and never searched for tasks."""
    return dask.delayed(value, traverse=False, pure=False)


def check_lengths(**parts: Any) -> None:
    lengths = {name: part.shape[0] for name, part in parts.items() if part is not None}
    if len(set(lengths.values())) > 1:
        raise ValueError(
            "the inputs must be partitioned alike, but their numbers of rows differ in one "
            f"partition: {lengths}. Select them all from the same Dask DataFrame."
        )
    check_row_order(**parts)


class Rows(NamedTuple):
    """Some rows in memory. `labels` is True for `classes_[1]`."""

    X: TableLike
    labels: NDArray[np.bool_]
    weights: NDArray[np.float64]
    init_score: NDArray[np.float64] | None
    #: Hashes of the groups' labels.
    groups: NDArray[np.uint64] | None
    time: NDArray[Any] | None = None
    #: The member that must not train on each row, once that is drawn.
    kept_from: NDArray[np.uint32] | None = None

    def take(self, chosen: NDArray[np.bool_]) -> "Rows":
        at = np.flatnonzero(chosen)
        if isinstance(self.X, pd.DataFrame):
            X = self.X.take(at).reset_index(drop=True)
        else:
            X = (self.X.tocsr() if scipy.sparse.issparse(self.X) else self.X)[at]
        return Rows._make([X, *(None if each is None else each[at] for each in self[1:])])

    @classmethod
    def join(cls, pieces: list["Rows"]) -> "Rows":
        # An empty partition's dtypes may be anything.
        tables, *vectors = zip(*(p for p in pieces if len(p.labels)), strict=True)
        if isinstance(tables[0], pd.DataFrame):
            X = pd.concat(tables, ignore_index=True)
        elif scipy.sparse.issparse(tables[0]):
            X = scipy.sparse.vstack(tables)
        else:
            X = (np.ma if any(map(np.ma.isMaskedArray, tables)) else np).concatenate(tables)
        return cls._make([X, *(None if v[0] is None else np.concatenate(v) for v in vectors)])
