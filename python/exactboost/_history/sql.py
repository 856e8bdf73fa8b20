"""The columns of history, as SQL over windows. This is their only definition."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import _core
from .plan import DAY, TICKS, Duration, Plan
from .totals import Totals, select

#: A key's event rate is mixed with so many rows of its prior.
PRIOR_ROWS = 3
#: Amounts count to a millionth. A larger one than this is taken as missing.
MOST_AMOUNT = 1e18
_EVENT_LABEL = "NULLIF(eb_label, 0)"


class Spelling(NamedTuple):
    text: str
    double: str
    #: The microseconds of a date or a timestamp, which no session's time zone changes.
    ticks: str
    #: The table's columns as one value, and back again.
    pack: str
    unpack: str


SPELLINGS = {
    "duckdb": Spelling(
        "TEXT",
        "DOUBLE",
        "CASE WHEN typeof({0}) LIKE '%Z%' THEN epoch_us(CAST({0} AS TIMESTAMPTZ)) "
        "ELSE epoch_us(CAST({0} AS TIMESTAMP)) END",
        "eb_table",
        "eb_row.*",
    ),
    "postgresql": Spelling(
        "TEXT",
        "DOUBLE PRECISION",
        "CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS BIGINT)",
        "eb_table",
        "(eb_row).*",
    ),
    "spark": Spelling(
        "STRING",
        "DOUBLE",
        "CASE WHEN typeof({0}) = 'timestamp' THEN unix_micros(CAST({0} AS TIMESTAMP)) ELSE "
        "timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({0} AS TIMESTAMP_NTZ)) END",
        "struct(*)",
        "eb_row.*",
    ),
}


class Part(NamedTuple):
    """Columns that are worked out together: a key's event rates, or all its others."""

    key: tuple[str, ...]
    of_labels: bool


class HistorySql:
    """`label` is the column of labels, if there is one."""

    def __init__(self, plan: Plan, dialect: str, label: str | None) -> None:
        if dialect not in SPELLINGS:
            raise ValueError(f"invalid dialect: must be one of {list(SPELLINGS)}, got {dialect!r}")
        self.plan, self.dialect, self.label = plan, dialect, label
        self.spelling = SPELLINGS[dialect]
        self._windows = {f"_{window.label}": window.ticks for window in plan.windows}
        self._delay = plan.delay.ticks if isinstance(plan.delay, Duration) else 0

    def query(self, table: str) -> str:
        """The table's own columns, and then those of each key."""
        parts = (self.columns(part, self.totals(part.key)) for part in self.parts())
        columns = [sql for part in parts for _, sql in part]
        names = list(map(self.quoted, self.names()))
        added = [f"{sql} AS {name}" for name, sql in zip(names, columns, strict=True)]
        entries = self.entries(_core.sql_table(self.dialect, table), self.spelling.pack)
        inner = select(["eb_row", "eb_event", *added], f"({entries}) AS eb_entries")
        outer = select([self.spelling.unpack, *names], f"({inner}) AS eb_history")
        return f"{outer}\nWHERE eb_event = 1"

    def entries(self, table: str, row: str, kind: type[Totals] = Totals) -> str:
        """What the windows add up. `eb_row` carries `row`, and `eb_event` is 1 for the table's own.

        With a column of the times at which labels became known, each label is an entry of its own.
        """
        plan, source = self.plan, f"{table} AS eb_table"
        tick = self.ticks(plan.time)
        shared = [f"{row} AS eb_row"]
        for at, name in enumerate(self._key_columns):
            has_key = f"{self.is_present(name)} AND {tick} IS NOT NULL"
            shared.append(f"CASE WHEN {has_key} THEN {self.quoted(name)} END AS eb_key_{at}")
        own = [f"{tick} AS eb_tick", "1 AS eb_event"]
        own += [f"{self._amount(it)} AS eb_amount_{at}" for at, it in enumerate(plan.amounts)]
        if self.label is None:
            return select(shared + own, source)

        has_label = f"{self.is_present(self.label)} AND {tick} IS NOT NULL"
        label = f"CAST({self.quoted(self.label)} AS INTEGER)"
        if plan.known_at is None:
            label = f"CASE WHEN {has_label} THEN {label} END AS eb_label"
            entries = select([*shared, *own, label], source)
        else:
            known = self.ticks(plan.known_at)
            if not plan.is_numeric:
                # A plain date does not say when in that day the label came.
                known = f"{known} + CASE WHEN {known} % {DAY} = 0 THEN {DAY - 1} ELSE 0 END"
            # No label is known before its own row.
            of_label = [f"greatest({known}, {tick})", "0", *["NULL"] * len(plan.amounts), label]
            entries = (
                f"{select([*shared, *own, 'CAST(NULL AS INTEGER) AS eb_label'], source)}\n"
                f"UNION ALL\n{select(shared + of_label, source)}\n"
                f"WHERE {has_label} AND {known} IS NOT NULL"
            )
        everyone = self.totals((), kind)
        events, labels = (everyone.count(it, self._delay) for it in (_EVENT_LABEL, "eb_label"))
        columns = ["eb_labelled.*", f"{everyone.share(events, labels)} AS eb_overall"]
        return everyone.select(columns, "eb_labelled", entries)

    def parts(self) -> list[Part]:
        kinds = [False] if self.label is None else [False, True]
        return [Part(key, of_labels) for key in self.plan.keys for of_labels in kinds]

    def names(self) -> list[str]:
        parts = (self.columns(part, self.totals(part.key)) for part in self.parts())
        names = [name for part in parts for name, _ in part]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(
                    f"History would add two columns named {name!r}. Remove any duplicates from by, "
                    "amounts and windows, or rename the columns whose names clash."
                )
        # This refuses names that the database would confuse.
        _core.sql_columns(self.dialect, [*self.plan.columns, *names])
        return names

    def totals(self, key: tuple[str, ...], kind: type[Totals] = Totals) -> Totals:
        return kind([f"eb_key_{self._key_columns.index(it)}" for it in key], self.spelling.double)

    def columns(self, part: Part, totals: Totals) -> Iterator[tuple[str, str]]:
        """The name and the SQL of each, from `entries`."""
        has_key = " AND ".join(f"{column} IS NOT NULL" for column in totals.keys)
        for name, sql, kind in self._rates(totals) if part.of_labels else self._activity(totals):
            otherwise = "0" if kind == "INTEGER" else "NULL"
            sql = f"CAST(CASE WHEN {has_key} THEN {sql} ELSE {otherwise} END AS {kind})"
            yield "_".join([*part.key, name]), sql

    def _activity(self, totals: Totals) -> Iterator[tuple[str, str, str]]:
        """Each one's name, SQL and type. To save memory, only sums have double precision."""
        plan, double, windows = self.plan, self.spelling.double, self._windows
        for suffix, window in ({"": None} | windows).items():
            yield f"count{suffix}", totals.count("NULLIF(eb_event, 0)", 0, window), "INTEGER"

        unit, ticks = ("time", TICKS) if plan.is_numeric else ("days", DAY)
        for end, function in (("first", "min"), ("last", "max")):
            then = totals.running(f"{function}(CASE WHEN eb_event = 1 THEN eb_tick END)", 0)
            yield f"{unit}_since_{end}", f"CAST(eb_tick - {then} AS {double}) / {ticks}", "REAL"

        for at, name in enumerate(plan.amounts):
            amount = f"eb_amount_{at}"
            for suffix, window in windows.items():
                yield f"{name}_sum{suffix}", totals.sum(amount, 0, window), double
            usual = totals.share(totals.sum(amount, 0), totals.count(amount, 0))
            yield f"{name}_vs_usual", totals.share(amount, usual), "REAL"

    def _rates(self, totals: Totals) -> Iterator[tuple[str, str, str]]:
        """A key's rate is shrunk towards the overall one, and a window's towards the key's."""
        own = self._rate(totals, None, "eb_overall")
        yield "event_rate", own, "REAL"
        for suffix, window in self._windows.items():
            yield f"event_rate{suffix}", self._rate(totals, window, own), "REAL"

    def _rate(self, totals: Totals, window: int | None, prior: str) -> str:
        """NULL without a label. The prior alone would drift, and so tell the model the time."""
        events = totals.count(_EVENT_LABEL, self._delay, window)
        labels = totals.count("eb_label", self._delay, window)
        return f"(({events} + {PRIOR_ROWS} * {prior}) / (NULLIF({labels}, 0) + {PRIOR_ROWS}))"

    @property
    def _key_columns(self) -> list[str]:
        return list(dict.fromkeys(name for key in self.plan.keys for name in key))

    def quoted(self, name: str) -> str:
        return _core.sql_columns(self.dialect, [name])[0]

    def is_present(self, name: str) -> str:
        """Not true of NULL, NaN and empty text. It needs no knowledge of the column's type."""
        return f"CAST({self.quoted(name)} AS {self.spelling.text}) NOT IN ('', 'NaN', 'nan')"

    def ticks(self, name: str) -> str:
        if not self.plan.is_numeric:
            return self.spelling.ticks.format(self.quoted(name))
        number = self._number(name, 1e300)
        return f"CAST(floor({number} * {TICKS} + 0.5) AS BIGINT)"

    def _amount(self, name: str) -> str:
        return f"CAST({self._number(name, MOST_AMOUNT)} AS DECIMAL(24, 6))"

    def _number(self, name: str, limit: float) -> str:
        """NULL for NaN too, which every engine sorts above infinity."""
        number = f"CAST({self.quoted(name)} AS {self.spelling.double})"
        return f"CASE WHEN abs({number}) < {limit:.0e} THEN {number} END"
