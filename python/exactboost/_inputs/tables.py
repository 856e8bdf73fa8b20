"""The user's features, in the forms that the core borrows."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._threads import thread_limit
from .arrays import Bools, Floats, borrowable, optional_vector, unmasked
from .codes import from_codes, spelt
from .columns import Feature, Text, from_array, level_names, naming
from .frames import Frame, as_frame
from .groups import Groups
from .records import as_records, from_records
from .row_order import check_row_order
from .times import Times
from .wanted import Wanted

#: A pandas, polars or Arrow table, an array, a list of rows or a sparse matrix. To score, also
#: a dict, a pandas series or a list of those.
TableLike: TypeAlias = Any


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
    names: list[str] | None = None
    #: The columns' labels as they print, if they have any and those are not strings.
    labels: list[str] | None = None
    #: The columns whose dtype says that they are categories without an order.
    categorical: frozenset[int] = frozenset()
    #: The text columns whose dtype has an order, with their levels from the lowest.
    orders: Mapping[int, list[str]] = {}
    long_codes: frozenset[int] = frozenset()
    init_score: Floats | None = None
    n_jobs: int | None = None

    def wanted(self) -> Wanted:
        """Finds all these columns in another table."""
        return Wanted(self.names, self.labels, lambda: range(self.shape[1]), self.long_codes)

    def name(self, at: int) -> str | int:
        return keys[at] if (keys := self.names or self.labels) else at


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
    long_codes = wanted.long_codes if wanted else frozenset()
    if isinstance(X, np.ndarray):
        table = _from_array(unmasked(X), long_codes)
    elif scipy.sparse.issparse(X):
        shape = _checked_shape(X.shape)
        table = Table(_from_sparse(X), shape)
    elif (rows := as_records(X, wanted)) is not None:
        columns = from_records(rows, wanted)
        assert wanted and wanted.keys
        table = Table(columns, (len(rows), len(wanted.keys)), wanted.names, wanted.labels)
    elif frame := as_frame(X):
        table = _from_frame(frame, wanted)
    else:
        table = _from_array(_from_rows(X, as_objects=bool(long_codes)), long_codes)
    if init_score is not None:
        check_row_order(X=X, init_score=init_score)
    scores = optional_vector(init_score, "init_score")
    return table._replace(long_codes=long_codes, init_score=scores, n_jobs=thread_limit(n_jobs))


def column_names(labels: list[Any]) -> list[str] | None:
    """As in scikit-learn, only strings count as names."""
    are_text = [isinstance(label, str) for label in labels]
    if any(are_text) and not all(are_text):
        raise TypeError(
            "Feature names are only supported if all input features have string names, but X has "
            f"the column {labels[are_text.index(False)]!r}. Convert the names with X.columns = "
            "X.columns.astype(str)."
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
            f"X has shape {shape}, which exceeds the limit of {_core.MAX_ROWS} rows or "
            f"{_core.MAX_FEATURES} features. Pass fewer rows or columns."
        )
    return rows, width


def _from_frame(frame: Frame, wanted: Wanted | None) -> Table:
    positions: Sequence[int | None] | None = wanted and wanted.find(frame.labels)
    if wanted and positions:
        names, labels = wanted.names, wanted.labels
    else:
        kept = {at: it for at, it in enumerate(frame.labels) if not _is_stored_index(it)}
        positions, names = list(kept), column_names(list(kept.values()))
        labels = None if names else list(map(str, kept.values()))
    table = Table([], _checked_shape((frame.n_rows, len(positions))), names, labels)
    long_codes, only_scored = (wanted.long_codes, wanted.only_scored) if wanted else ((), False)
    read = frame.columns([at for at in positions if at is not None])
    columns = [
        np.broadcast_to(np.nan, frame.n_rows) if at is None else read[at] for at in positions
    ]
    categorical, orders = set(), {}
    for place, at in enumerate(positions):
        if at is not None and place in long_codes:
            columns[place] = from_codes(frame.cells(at), frame.labels[at])
        if only_scored or at is None or isinstance(read[at], Times) or not frame.is_category(at):
            continue
        if (order := frame.order(at)) is None:
            categorical.add(place)
        elif not _ascends(order):
            if not isinstance(columns[place], Text):
                columns[place] = from_codes(frame.cells(at), frame.labels[at])
            if isinstance(text := columns[place], Text):
                orders[place] = [spelt(it, frame.labels[at]) for it in level_names(order)]
                columns[place] = _ranked(text, orders[place])
    return table._replace(features=columns, categorical=frozenset(categorical), orders=orders)


def _is_stored_index(label: Any) -> bool:
    """Arrow and Parquet keep a pandas index as a column, and a row's number may tell its label."""
    return isinstance(label, str) and label.startswith("__index_level_")


def _ranked(text: Text, order: list[str]) -> Text:
    ranks = {level: rank for rank, level in enumerate(order)}
    return Text(np.array([*map(ranks.get, text.levels), -1], np.int32)[text.codes], order)


def _ascends(order: list[Any]) -> bool:
    """Whether the levels are numbers in their own order, and so need only be read as numbers."""
    are_numbers = all(isinstance(level, Real) for level in order)
    return are_numbers and bool((np.diff(np.array(order, float)) > 0).all())


def _from_rows(rows: Any, as_objects: bool) -> NDArray[Any]:
    try:
        array = np.asarray(rows)
    except ValueError as error:
        raise ValueError(
            f"the rows of X differ in length, but must all have one length. NumPy says: {error}"
        ) from None
    if array.ndim == 0:
        raise TypeError(f"X must be a table of rows and columns, got a {type(rows).__name__}")
    # Beside text, NumPy would turn the numbers into text too.
    return np.asarray(rows, dtype=object) if as_objects or array.dtype.kind in "SU" else array


def _from_array(array: NDArray[Any], long_codes: frozenset[int]) -> Table:
    shape = _checked_shape(array.shape)
    if array.dtype.kind in "biuf" and not long_codes:
        return Table(borrowable(array), shape)
    columns = []
    for at, column in enumerate(array.T):
        with naming(at):
            columns.append((from_codes if at in long_codes else from_array)(column, at))
    return Table(columns, shape)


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
