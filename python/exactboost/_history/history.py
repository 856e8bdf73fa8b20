"""Adds to each row what was known of its customer, card or device at its time."""

import datetime
from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import narwhals.stable.v2 as nw
from numpy.typing import ArrayLike

from .._warnings import warn
from .plan import LABEL, Plan
from .sql import HistorySql

if TYPE_CHECKING:
    from .engine import Period, Session

Frame = TypeVar("Frame")
Length: TypeAlias = str | float | datetime.timedelta
File: TypeAlias = str | PathLike[str]

_USE_THE_PAST = (
    "To compute the history of new rows from earlier ones, call transform_new(new, past, y)."
)


class History:
    """Adds features that summarise the earlier rows of the same customer, card or device.

    Each row gets only what was known strictly before its own time, so the features do not leak the
    future. For the key ``card`` and the amount ``amount``, the new columns are:

    - ``card_count``, ``card_count_7d``: the number of earlier rows of the card, in total and in
      each window.
    - ``card_days_since_first``, ``card_days_since_last``: the time since the card's first and
      latest earlier row. If the time is a number, the names have ``time`` instead of ``days``.
    - ``card_amount_sum_7d``: the sum of the card's earlier amounts in each window.
    - ``card_amount_vs_usual``: this row's amount divided by the mean of the card's earlier amounts.
    - ``card_event_rate``, ``card_event_rate_7d``: the smoothed event rate among the card's labels
      that were known by then, and among those that became known in each window. These columns are
      added only if you pass labels.

    A History has no ``fit`` and stores no rows. Its transform methods require DuckDB and PyArrow:
    ``pip install duckdb pyarrow``.

    Parameters
    ----------
    by : column name, tuple of column names, or list of either
        The keys that identify whose history a row belongs to. Each key in a list gets its own set
        of features. A tuple, such as ``("card", "shop")``, is a single key made of several columns.
    time : column name
        The column that says when each row happened, as a date or a number.
    delay : duration or column name, optional
        How long it takes for a row's label to become known, such as ``"30d"``. It can also be the
        name of a column that holds the time at which each label became known. Required if you pass
        labels.
    amounts : column names, optional
        Numeric columns to sum over each window, and to compare with the key's earlier mean.
    windows : durations, default=("1d", "7d", "60d")
        The lengths of the look-back windows. A duration is a timedelta, or a string such as
        ``"7d"`` or ``"12h"``. If the time column holds numbers, give ``delay`` and ``windows`` as
        numbers in the same unit.
    memory : str, default="1GB"
        How much memory DuckDB may use, in addition to what your data frames take. If it needs more,
        it spills to the temporary folder.
    """

    def __init__(
        self,
        by: str | tuple[str, ...] | list[str | tuple[str, ...]],
        time: str,
        delay: Length | None = None,
        amounts: str | Sequence[str] = (),
        windows: Length | Sequence[Length] = ("1d", "7d", "60d"),
        *,
        memory: str = "1GB",
    ) -> None:
        self._plan, self._memory = Plan.of(by, time, delay, amounts, windows), memory
        given = {"by": by, "time": time, "delay": delay, "amounts": amounts, "windows": windows}
        self._arguments = ", ".join(f"{name}={value!r}" for name, value in given.items())
        #: The period covered by the first events that this History transformed.
        self._first_period: Period | None = None

    def __repr__(self) -> str:
        return f"History({self._arguments})"

    def transform(self, events: Frame, y: str | ArrayLike | None = None) -> Frame:
        """Return the table with the history features added after its own columns.

        The history is computed from this table alone, so the table must include the earlier rows
        too. For new rows whose past is in another table, use `transform_new`.

        Parameters
        ----------
        events : pandas, polars or Arrow table
            All the rows, such as payments or applications, whatever their label.
        y : column name or array-like, optional
            The labels: 1 for an event such as a fraud, 0 for a non-event, and a missing value if
            the outcome is not known yet. Without labels, no event rates are added.

        Returns
        -------
        table : same type as ``events``
            The same rows in the same order, with the new columns.
        """
        from . import engine, frames

        frame = frames.as_frame(events, "events")
        label = self._label(y, frame.columns)
        with engine.session(self._memory) as session:
            session.read(frames.as_table(frame, y, self._plan))
            session.prepare(self._plan, label)
            self._check_has_a_past(session.period())
            return _with_history(events, session, range(len(frame)))

    def transform_new(self, new: Frame, past: Any, y: str | ArrayLike | None = None) -> Frame:
        """Return the ``new`` rows with history features that take their ``past`` into account.

        The new rows get the same features as they would from `transform` on one table of both the
        past and the new rows.

        Parameters
        ----------
        new : pandas, polars or Arrow table
            The rows to add the features to. They need no labels.
        past : pandas, polars or Arrow table
            The earlier rows. None of them may be later than the first new row.
        y : column name or array-like, optional
            The labels of ``past``, or the name of their column in ``past``, as in `transform`.
            Pass them if you did so for the training rows, or the event rates will be absent.
        """
        from . import engine, frames

        frame, earlier = frames.as_frame(new, "new"), frames.as_frame(past, "past")
        if not len(earlier):
            raise ValueError(
                "past has no rows, so every key would look as if it had no history. Check how you "
                "selected the past rows."
            )
        label = self._label(y, frame.columns)
        tables = frames.as_table(earlier, y, self._plan), frames.as_table(frame, None, self._plan)
        rows = range(len(earlier), len(earlier) + len(frame))
        with engine.session(self._memory) as session:
            session.read(frames.joined(*tables))
            session.prepare(self._plan, label)
            before, after = session.period(range(rows.start)), session.period(rows)
            if before and after and before.last > after.first:
                raise ValueError(
                    "past has rows that are later than the first row of new, so some rows may be "
                    "in both tables and count twice. Remove those rows from past, or put all the "
                    "rows in one table and call transform()."
                )
            if before and self._first_period and before.first > self._first_period.first:
                warn(
                    "past begins later than the first table that this History transformed, so the "
                    "counts and rates will differ from those that the model was fitted on. Pass "
                    "the whole past."
                )
            return _with_history(new, session, rows)

    def transform_parquet(
        self, events: File | Sequence[File], path: File, y: str | None = None
    ) -> None:
        """Add the history features to Parquet files, and write the result to one Parquet file.

        This does the same as `transform`, but the data may be larger than memory.

        Parameters
        ----------
        events : path or list of paths
            The Parquet files to read. A path may be a glob pattern, such as ``"events/*.parquet"``.
        path : path
            The file to write. If the call fails, any existing file at this path is left intact.
        y : column name, optional
            The column of labels, as in `transform`.
        """
        from . import engine, files, frames

        patterns = [events] if isinstance(events, str | PathLike) else events
        source, plan = files.Files([fspath(it) for it in patterns]), self._plan
        label = self._label(_column_name(y), source.schema.names)
        if not Path(path).parent.is_dir():
            raise FileNotFoundError(
                f"the folder of {fspath(path)!r} does not exist. Create it first."
            )
        tables = source.tables(frames.needed_columns(plan, y, source.schema.names))
        with engine.session(self._memory) as session:
            session.read_in_batches(frames.as_table(nw.from_native(it), y, plan) for it in tables)
            session.prepare(plan, label)
            self._check_has_a_past(session.period())
            source.copy(Path(path), session.stored())

    def to_sql(self, dialect: str, table: str, y: str | None = None) -> str:
        """Return a SQL query for a table's own columns, followed by those that `transform` adds.

        To score the rows in the same statement, give this query a name in a ``WITH`` clause, and
        pass that name as the ``table`` of a model's ``to_sql``.

        Parameters
        ----------
        dialect : {"duckdb", "postgresql", "spark"}
            The database to write for.
        table : str
            The name of the table or view that holds the rows.
        y : column name, optional
            The column of labels, as in `transform`.
        """
        self._label(_column_name(y), [])
        return HistorySql(self._plan, dialect, y).query(table)

    def _label(self, y: Any, columns: list[str]) -> str | None:
        """The labels' name in DuckDB, once it is clear that these columns can get a history."""
        label = None if y is None else LABEL
        if isinstance(y, str) and y in self._plan.columns:
            raise ValueError(
                f"{y!r} is the label column, so using it as a key, the time or an amount would "
                "leak the outcome. Remove it from the arguments of History."
            )
        if label is not None and self._plan.delay is None:
            raise TypeError(
                "labels need a delay, or else a row's features would use outcomes that were not "
                'yet known at its time. Pass History(delay="30d") if a label takes 30 days to '
                "become known, or set delay to the name of the column that says when each label "
                "became known."
            )
        taken = {str(name).casefold() for name in columns}
        for name in HistorySql(self._plan, "duckdb", label).names():
            if name.casefold() in taken:
                raise ValueError(
                    f"the events already have a column {name!r}, which History needs to add. Drop "
                    "or rename it."
                )
        return label

    def _check_has_a_past(self, period: "Period | None") -> None:
        if period is None:
            return
        first = self._first_period = self._first_period or period
        if first.first < first.last <= period.first:
            raise ValueError(
                "these rows begin after the end of the first table that this History "
                "transformed, so they seem to lack their past, and every key would look new. "
                f"{_USE_THE_PAST} For an unrelated table, create a new History."
            )
        longest = max(self._plan.windows, default=None)
        if longest and period.last - period.first < longest.ticks:
            warn(
                f"the events cover less time than the window of {longest.label}, so the features "
                f"for that window may be incomplete. {_USE_THE_PAST}"
            )


def _column_name(y: Any) -> str | None:
    if not isinstance(y, str | None):
        raise TypeError(f"y must be the name of a column here, got a {type(y).__name__}")
    return y


def _with_history(events: Frame, session: "Session", rows: range) -> Frame:
    arrays, frame = dict(session.arrays(rows)), nw.from_native(cast(Any, events))
    if frame.implementation.is_pandas():
        # One by one, the columns would be copied, and pandas would warn of so many.
        pandas = nw.get_native_namespace(frame)
        added = pandas.DataFrame(arrays, index=frame.to_native().index, copy=False)
        return cast(Frame, pandas.concat([events, added], axis=1))
    added = nw.from_dict(arrays, backend=frame.implementation)
    gaps = (nw.col(name).fill_nan(None) for name, it in arrays.items() if it.dtype.kind == "f")
    return cast(Frame, nw.concat([frame, added.with_columns(gaps)], how="horizontal").to_native())
