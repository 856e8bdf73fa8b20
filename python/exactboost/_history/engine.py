"""Runs the history's SQL in DuckDB, one key at a time, so that little is in memory at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._threads import thread_limit
from .plan import MOST_TICKS, TICKS, Plan
from .sql import HistorySql, Part
from .totals import JoinedTotals, Totals

try:
    import duckdb
    import pyarrow
except ModuleNotFoundError as error:
    raise ImportError("History needs DuckDB and PyArrow: pip install duckdb pyarrow") from error

#: Past about so many rows of a key, a join finds a window's edge sooner than DuckDB's windows do.
LARGE_KEY = 300
#: The keys are dealt into shards of about so many entries, whose sorts then fit in memory.
SHARD = 1_000_000
_NUMBERS = ("INT", "FLOAT", "DOUBLE", "DECIMAL")


class Period(NamedTuple):
    """The first and the last time of some events, in ticks."""

    first: int
    last: int


@contextmanager
def session(memory: str) -> Iterator["Session"]:
    with TemporaryDirectory(prefix="exactboost-") as folder:
        settings: dict[str, Any] = {
            "memory_limit": memory,
            "temp_directory": folder,
            "autoinstall_known_extensions": False,
        }
        if threads := thread_limit():
            settings["threads"] = threads
        with duckdb.connect(Path(folder, "history.duckdb"), config=settings) as database:
            database.execute("SET enable_progress_bar = false")
            try:
                yield Session(database, Path(folder))
            except duckdb.OutOfMemoryException as error:
                raise MemoryError(
                    f"History ran out of memory (its limit is {memory}) or of disk space in "
                    f'{folder}. Raise the limit, for example with memory="8GB", or set TMPDIR to a '
                    "folder on a larger disk."
                ) from error


class Session:
    """Its events are the table `events`. `prepare` comes before any key's columns."""

    sql: HistorySql

    def __init__(self, database: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self.database, self.folder = database, folder

    def read(self, table: pyarrow.Table) -> None:
        self.database.register("events", table)

    def read_in_batches(self, tables: Iterator[pyarrow.Table]) -> None:
        self.database.from_arrow(next(tables)).create("events")
        for table in tables:
            self.database.from_arrow(table).insert_into("events")

    def prepare(self, plan: Plan, label: str | None) -> None:
        types = {row[0]: row[1] for row in self.database.execute("DESCRIBE events").fetchall()}
        if plan.is_numeric is None:
            plan = plan._replace(is_numeric=_is_number(types[plan.time]))
        self.sql = HistorySql(plan, "duckdb", label)
        self._check_types(types)
        self._check_values()
        numbered = "(SELECT row_number() OVER () - 1 AS eb_position, * FROM events)"
        self.database.execute(
            f"CREATE TABLE entries AS {self.sql.entries(numbered, 'eb_position', JoinedTotals)}"
        )

    def period(self, rows: range | None = None) -> Period | None:
        within = "" if rows is None else f" AND eb_row >= {rows.start} AND eb_row < {rows.stop}"
        first, last = self._one(
            f"SELECT min(eb_tick), max(eb_tick) FROM entries WHERE eb_event = 1{within}"
        )
        return None if first is None else Period(first, last)

    def arrays(self, rows: range) -> Iterator[tuple[str, NDArray[Any]]]:
        """Each added column, for some of the rows. A gap is NaN."""
        for part in self.sql.parts():
            columns: dict[str, NDArray[Any]] = {}
            for result in self._results(part):
                batches = result.filter(f"eb_row >= {rows.start}").to_arrow_reader()
                columns = columns or {
                    field.name: np.empty(len(rows), field.type.to_pandas_dtype())
                    for field in list(batches.schema)[1:]
                }
                for batch in batches:
                    positions = batch["eb_row"].to_numpy() - rows.start
                    for name, column in columns.items():
                        column[positions] = batch[name].to_numpy(zero_copy_only=False)
            yield from columns.items()

    def stored(self) -> Callable[[range], list[pyarrow.Table]]:
        """Puts the added columns on disk. The result reads those of some of the rows."""
        files: list[list[str]] = []
        for part in self.sql.parts():
            files.append([])
            for at, result in enumerate(self._results(part)):
                files[-1].append(str(self.folder / f"{len(files)}-{at}.parquet"))
                result.order("eb_row").write_parquet(files[-1][-1], row_group_size=20_000)

        def of_rows(rows: range) -> list[pyarrow.Table]:
            wanted = f"eb_row >= {rows.start} AND eb_row < {rows.stop}"
            parts = (self.database.read_parquet(it).filter(wanted).order("eb_row") for it in files)
            return [part.to_arrow_table().drop_columns("eb_row") for part in parts]

        return of_rows

    def _results(self, part: Part) -> Iterator[duckdb.DuckDBPyRelation]:
        """Its columns for each `eb_row`, a shard at a time. Large keys and small ones go apart."""
        keys = self.sql.totals(part.key).keys
        listed, n_shards = (
            ", ".join(keys),
            self._one("SELECT count(*) FROM entries")[0] // SHARD + 1,
        )
        self.database.execute(
            f"CREATE OR REPLACE TABLE large AS SELECT {listed} FROM entries GROUP BY ALL "
            f"HAVING count(*) > {LARGE_KEY}"
        )
        same_key = " AND ".join(f"shard.{it} IS NOT DISTINCT FROM large.{it}" for it in keys)
        kinds = [(Totals, "ANTI"), (JoinedTotals, "SEMI")]
        for kind, join in kinds if self._one("SELECT count(*) FROM large")[0] else kinds[:1]:
            for number in range(n_shards):
                totals = self.sql.totals(part.key, kind)
                columns = self.sql.columns(part, totals)
                added = [f"{sql} AS {self.sql.quoted(name)}" for name, sql in columns]
                shard = f"SELECT * FROM entries WHERE hash({listed}) % {n_shards} = {number}"
                rows = f"SELECT * FROM ({shard}) AS shard {join} JOIN large ON {same_key}"
                query = totals.select(["eb_row", "eb_event", *added], "eb_entries", rows)
                yield self.database.sql(
                    f"SELECT * EXCLUDE (eb_event) FROM ({query}) WHERE eb_event = 1"
                )

    def _check_types(self, types: dict[str, str]) -> None:
        plan, label = self.sql.plan, self.sql.label
        times = [plan.time, plan.known_at] if label and plan.known_at else [plan.time]
        for name in times:
            is_date = types[name].startswith(("DATE", "TIMESTAMP"))
            if not is_date and not _is_number(types[name]):
                raise TypeError(
                    f"the column {name!r} must hold dates or numbers, not {types[name]}"
                )
            if is_date and plan.is_numeric:
                raise TypeError(
                    f"the column {name!r} holds dates, so delay and windows need units, such as "
                    '"7d"'
                )
            if not is_date and not plan.is_numeric:
                raise TypeError(
                    f"the column {name!r} holds numbers, so give delay and windows as numbers in "
                    "the same unit, such as windows=[1, 7, 60], or convert the column to dates"
                )
        if len({_has_zone(types[name]) for name in times}) > 1:
            raise TypeError(
                f"only one of the columns {plan.time!r} and {plan.known_at!r} has a time zone. "
                "Give a time zone to both, or to neither."
            )
        for name in plan.amounts:
            if not _is_number(types[name]):
                raise TypeError(f"the amount {name!r} must hold numbers, not {types[name]}")
        if label and not _is_number(types[label]):
            raise TypeError(_NOT_BINARY)

    def _check_values(self) -> None:
        sql, plan = self.sql, self.sql.plan
        problems, times = {}, [plan.time, sql.label and plan.known_at]
        for name in filter(None, times if plan.is_numeric else []):
            size = f"abs(CAST({sql.quoted(name)} AS DOUBLE))"
            problems[f"{size} > {MOST_TICKS // TICKS} AND NOT isnan({size})"] = (
                f"{name!r} is too large to be used as a time. Convert it to dates, or to a larger "
                "unit."
            )
        problems[f"{sql.ticks(plan.time)} IS NULL"] = (
            f"{plan.time!r} is missing. Give every row a time, or drop those rows."
        )
        if sql.label:
            has_label = sql.is_present(sql.label)
            problems[f"{has_label} AND {sql.quoted(sql.label)} NOT IN (0, 1)"] = _NOT_BINARY
            if plan.known_at:
                problems[f"{has_label} AND {sql.ticks(plan.known_at)} IS NULL"] = (
                    f"there is a label, but {plan.known_at!r} is missing. Fill in the time at "
                    "which each label became known, for the good ones (label 0) too, or set those "
                    "labels to missing."
                )
        for condition, problem in problems.items():
            if count := self._one(f"SELECT count(*) FROM events WHERE {condition}")[0]:
                raise ValueError(f"in {count:,} of the rows, {problem}")

    def _one(self, query: str) -> tuple[Any, ...]:
        return self.database.execute(query).fetchall()[0]


_NOT_BINARY = (
    "y must be 1 for an event, 0 for a non-event, or missing if the outcome is not known yet. "
    'Convert it, for example with y.map({"bad": 1, "good": 0}).'
)


def _is_number(kind: str) -> bool:
    return kind != "INTERVAL" and "[" not in kind and any(it in kind[:9] for it in _NUMBERS)


def _has_zone(kind: str) -> bool:
    return kind.endswith("TIME ZONE") or kind.startswith("TIMESTAMPTZ")
