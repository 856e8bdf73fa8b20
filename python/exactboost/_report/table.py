"""Tables for people to read, which need no data-frame library."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_PRINTED_ROWS = 60


class Report(dict[str, NDArray[Any]]):
    """A table of results, held as a dict that maps each column name to a NumPy array.

    It prints as a text table, and a notebook displays it as an HTML table. To get a data frame,
    call ``pandas.DataFrame(report)`` or ``polars.DataFrame(report)``.
    """

    @classmethod
    def _from_rows(cls, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Self:
        columns = list(zip(*rows, strict=True)) or [()] * len(names)
        return cls(zip(names, map(_array, columns), strict=True))

    @classmethod
    def _from_records(cls, names: Sequence[str], records: Iterable[Mapping[str, Any]]) -> Self:
        return cls._from_rows(names, ([record[name] for name in names] for record in records))

    def __repr__(self) -> str:
        n_rows = max(map(len, self.values()), default=0)
        columns = [_printed(name, values[:_PRINTED_ROWS]) for name, values in self.items()]
        lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=False)]
        if n_rows > _PRINTED_ROWS:
            lines.append(f"... and {n_rows - _PRINTED_ROWS} more rows")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return self._as_html(_PRINTED_ROWS)

    def _as_html(self, most_rows: int | None) -> str:
        n_rows = max(map(len, self.values()), default=0)
        columns = [_tagged(name, values[:most_rows]) for name, values in self.items()]
        lines = [f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=False)]
        more = (
            f"<p>... and {n_rows - most_rows} more rows</p>"
            if most_rows and n_rows > most_rows
            else ""
        )
        # The classes keep MathJax from reading a formula between two dollar signs.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><thead>{"".join(lines[:1])}</thead>'
            f"<tbody>{''.join(lines[1:])}</tbody></table>{more}"
        )


def _array(values: Sequence[Any]) -> NDArray[Any]:
    # NumPy's own text type would pad every cell to the longest.
    return np.array(values, dtype=object if _has_text(values) else None)


def _has_text(values: Iterable[Any]) -> bool:
    return isinstance(next((value for value in values if value is not None), None), str)


def _printed(name: str, values: NDArray[Any]) -> list[str]:
    cells = [name, *map(_cell, values)]
    width = max(map(len, cells))
    is_text = _has_text(values)
    return [cell.ljust(width) if is_text else cell.rjust(width) for cell in cells]


def _tagged(name: str, values: NDArray[Any]) -> list[str]:
    style = f'style="text-align: {"left" if _has_text(values) else "right"}"'
    cells = (f"<td {style}>{escape(_cell(value))}</td>" for value in values)
    return [f"<th {style}>{escape(str(name))}</th>", *cells]


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return "" if np.isnan(value) else f"{value:.10g}" if abs(value) >= 1e5 else f"{value:.6g}"
