"""The user's features, in the forms that the core borrows."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._threads import thread_limit
from .arrays import Bools, Floats, borrowable, optional_vector, unmasked
from .columns import Feature, from_array, from_series, is_category, naming
from .groups import Groups
from .records import Wanted, as_records, from_records, from_short_frame
from .times import Times

#: A pandas, polars or Arrow table, an array, a list of rows or a sparse matrix. To score, also
#: a dict or a list of dicts.
TableLike: TypeAlias = Any

_FEW_ROWS = 1_000


class Sparse(NamedTuple):
    """Compressed sparse columns."""

    n_rows: int
    starts: NDArray[np.int64]
    rows: NDArray[np.uint32]
    values: Floats


Features: TypeAlias = NDArray[Any] | Sparse | list[Feature] | _core.Columns


class Table(NamedTuple):
    features: Features
    shape: tuple[int, int]
    names: list[str] | None
    #: The columns whose dtype says that they are categories.
    categorical: frozenset[int]
    init_score: Floats | None
    n_jobs: int | None


class Dataset(NamedTuple):
    table: Table
    #: True for `classes_[1]`.
    labels: Bools
    weights: Floats | None
    groups: Groups | None = None
    time: Floats | None = None


class Training(NamedTuple):
    data: Dataset
    #: Called with each warning.
    warn: Callable[[str], None]
    eval_set: Dataset | None = None
    #: Called with the rounds done and the rounds planned.
    progress: Callable[[int, int], None] | None = None


def as_table(
    X: TableLike,
    init_score: ArrayLike | None = None,
    n_jobs: int | None = None,
    wanted: Wanted | None = None,
) -> Table:
    """Converts X. Arrays of float32 or float64 are not copied, and sparse input stays sparse."""
    features: Features
    names, categorical = None, frozenset[int]()
    if isinstance(X, np.ndarray):
        features, shape = _from_array(unmasked(X))
    elif scipy.sparse.issparse(X):
        shape = _checked_shape(X.shape)
        features = _from_sparse(X)
    elif rows := as_records(X):
        if wanted is None:
            raise TypeError(
                "X must be a table, but got a dict of values. Only a model that was fitted on "
                "named columns can score those. To fit on them, make a data frame first."
            )
        features, names = from_records(rows, wanted), wanted.names
        shape = len(rows), len(names)
    elif wanted and wanted.only_scored and (cells := from_short_frame(X, wanted)):
        features, shape, names = cells, (len(X), len(wanted.names)), wanted.names
    elif isinstance(frame := _as_frame(X), nw.DataFrame):
        labels = frame.columns
        if wanted and labels != wanted.names and any(isinstance(label, str) for label in labels):
            shape, names = _checked_shape((len(frame), len(wanted.names))), wanted.names
            features, categorical = _from_frame(frame, _positions(labels, wanted))
        else:
            shape, names = _checked_shape(frame.shape), column_names(labels)
            features, categorical = _from_frame(frame, range(len(labels)))
    elif isinstance(frame, nw.LazyFrame):
        raise TypeError(
            f"X is a lazy {type(X).__name__}: collect it first. Only the DaskExactBoostClassifier "
            "of exactboost.dask takes a Dask frame, to fit, score and explain."
        )
    else:
        features, shape = _from_array(_from_rows(X))
    scores = optional_vector(init_score, "init_score")
    return Table(features, shape, names, categorical, scores, thread_limit(n_jobs))


def column_names(labels: list[Any]) -> list[str] | None:
    """As in scikit-learn, only strings count as names."""
    are_text = [isinstance(label, str) for label in labels]
    if any(are_text) and not all(are_text):
        raise TypeError(
            "Feature names are only supported if all input features have string names, but X "
            f"has the column {labels[are_text.index(False)]!r}. Use X.columns.astype(str)."
        )
    if not all(are_text):
        return None
    for label in labels:
        if not label.isascii():
            with naming(label):
                label.encode()
    return [str(label) for label in labels]


def _checked_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    if len(shape) != 2:
        raise ValueError(
            f"X must be a table of rows and columns, got shape {shape}. Reshape your data with "
            "X.reshape(-1, 1) if it is one feature, or X.reshape(1, -1) if it is one row."
        )
    rows, width = shape
    if width == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if rows > _core.MAX_ROWS or width > _core.MAX_FEATURES:
        raise ValueError(
            f"X has shape {shape}, past the limit of {_core.MAX_ROWS} rows and "
            f"{_core.MAX_FEATURES} features"
        )
    return rows, width


def _as_frame(X: TableLike) -> Any:
    """X as a narwhals frame, if it is any kind of frame."""
    if hasattr(X, "__arrow_c_array__") and hasattr(X, "schema"):  # An Arrow record batch.
        return nw.from_arrow(X, backend="pyarrow")
    return nw.from_native(X, pass_through=True)


def _positions(labels: list[Any], wanted: Wanted) -> list[int | None]:
    """Where each wanted column is among the labels."""
    known = {label: at for at, label in enumerate(labels)}
    positions = [known.get(name) for name in wanted.names]
    wanted.require([at is not None for at in positions])
    return positions


def _from_frame(
    frame: nw.DataFrame[Any], positions: Sequence[int | None]
) -> tuple[Features, frozenset[int]]:
    """The columns at these positions, or else of gaps; and which of them have a category dtype."""
    labels, plain = frame.columns, _plain_numbers(frame, positions)
    columns: list[Feature] = []
    categorical = set()
    for at in positions:
        if at is None:
            columns.append(np.broadcast_to(np.nan, len(frame)))
        elif at in plain:
            columns.append(plain[at])
        else:
            with naming(labels[at]):
                series = frame.get_column(labels[at])
                columns.append(from_series(series))
                if is_category(series.dtype) and not isinstance(columns[-1], Times):
                    categorical.add(len(columns) - 1)
    return columns, frozenset(categorical)


def _plain_numbers(frame: nw.DataFrame[Any], positions: Sequence[int | None]) -> dict[int, Feature]:
    """Those of these columns that pandas holds as NumPy numbers. They need no narwhals series."""
    if not frame.implementation.is_pandas():
        return {}
    native = frame.to_native()
    labels, dtypes = native.columns.tolist(), native.dtypes.tolist()
    groups: dict[str, list[int]] = {}
    for at in positions:
        if at is not None and isinstance(dtype := dtypes[at], np.dtype) and dtype.kind in "biuf":
            groups.setdefault("f" if dtype.char == "f" else "d", []).append(at)
    if len(frame) > _FEW_ROWS:
        return {at: borrowable(native[labels[at]].to_numpy()) for at in chain(*groups.values())}
    # One copy of a short frame costs less than a visit to each column.
    columns: dict[int, Feature] = {}
    for kind, group in groups.items():
        numbers = native if group == list(range(len(labels))) else native.take(group, axis=1)
        columns.update(zip(group, borrowable(numbers.to_numpy(kind)).T, strict=True))
    return columns


def _from_rows(rows: Any) -> NDArray[Any]:
    try:
        array = np.asarray(rows)
    except ValueError as error:
        raise ValueError(f"the rows of X must have one length: {error}") from None
    if array.ndim == 0:
        raise TypeError(f"X must be a table of rows and columns, got a {type(rows).__name__}")
    # Beside text, NumPy would turn the numbers into text too.
    return np.asarray(rows, dtype=object) if array.dtype.kind in "SU" else array


def _from_array(array: NDArray[Any]) -> tuple[Features, tuple[int, int]]:
    shape = _checked_shape(array.shape)
    if array.dtype.kind in "biuf":
        return borrowable(array), shape
    columns = []
    for at, column in enumerate(array.T):
        with naming(at):
            columns.append(from_array(column, at))
    return columns, shape


def _from_sparse(matrix: Any) -> Sparse:
    if matrix.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    columns = matrix.tocsc()
    if not columns.has_canonical_format:
        columns = columns.copy()
        columns.sum_duplicates()
    rows = np.ascontiguousarray(columns.indices)
    return Sparse(
        matrix.shape[0],
        np.ascontiguousarray(columns.indptr, np.int64),
        rows.view(np.uint32) if rows.dtype == np.int32 else rows.astype(np.uint32),
        np.ascontiguousarray(columns.data, np.float64),
    )
