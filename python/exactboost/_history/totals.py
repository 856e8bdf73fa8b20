"""Running totals of the entries, as they stood some time before each row.

A window's total is the difference of two. They are of whole or decimal numbers, so no order of rows
changes them. And they take about linear time, where Spark would add a sliding window up anew for
each row.
"""

from collections.abc import Iterable


class Totals:
    """Over the entries with a row's own `keys` that lie more than `delay` ticks before it."""

    def __init__(self, keys: list[str], double: str) -> None:
        self.keys, self._double = keys, double
        self._order = f"PARTITION BY {', '.join(keys)} " * bool(keys) + "ORDER BY eb_tick"

    def running(self, aggregate: str, delay: int) -> str:
        frame = f"RANGE BETWEEN UNBOUNDED PRECEDING AND {delay + 1} PRECEDING"
        return f"{aggregate} OVER ({self._order} {frame})"

    def sum(self, column: str, delay: int, window: int | None = None) -> str:
        return self._within(f"sum({column})", delay, window)

    def count(self, column: str, delay: int, window: int | None = None) -> str:
        return self._within(f"count({column})", delay, window)

    def share(self, part: str, whole: str) -> str:
        return f"(CAST({part} AS {self._double}) / NULLIF({whole}, 0))"

    def select(self, columns: list[str], name: str, entries: str) -> str:
        """Columns that use these totals, from the query `entries`, which gets this `name`."""
        return select(columns, f"({entries}) AS {name}")

    def _within(self, aggregate: str, delay: int, window: int | None) -> str:
        total = f"coalesce({self.running(aggregate, delay)}, 0)"
        if window is None:
            return total
        return f"({total} - {self._within(aggregate, delay + window, None)})"


class JoinedTotals(Totals):
    """The same by DuckDB's ASOF JOIN, since its windows are slow on a key of many rows.

    It notes which totals have been asked for, and `select` then makes them.
    """

    def __init__(self, keys: list[str], double: str) -> None:
        super().__init__(keys, double)
        self._columns: dict[str, str] = {}
        self._joins: dict[int, str] = {}

    def running(self, aggregate: str, delay: int) -> str:
        column = self._columns.setdefault(aggregate, f"eb_total_{len(self._columns)}")
        return self._joins.setdefault(delay, f"eb_before_{delay}") + f".{column}"

    def select(self, columns: list[str], name: str, entries: str) -> str:
        totals = [f"{key} AS of_{key}" for key in self.keys] + ["eb_tick AS eb_then"]
        totals += [f"{it} OVER ({self._order}) AS {alias}" for it, alias in self._columns.items()]
        source = name
        for delay, alias in self._joins.items():
            conditions = [f"{key} = {alias}.of_{key}" for key in self.keys]
            conditions.append(f"eb_tick - {delay} > {alias}.eb_then")
            source += f"\nASOF LEFT JOIN eb_totals AS {alias} ON {' AND '.join(conditions)}"
        return (
            f"WITH {name} AS NOT MATERIALIZED ({entries}),\n"
            f"eb_totals AS MATERIALIZED ({select(totals, name)})\n{select(columns, source)}"
        )


def select(columns: Iterable[str], source: str) -> str:
    return "SELECT " + ",\n".join(columns) + f"\nFROM {source}"
