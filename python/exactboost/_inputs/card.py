"""A scorecard's own parameters, with columns resolved for the core."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from .params import _Columns, _listed, _numbers, _text_columns
from .tables import Table

MaxBins: TypeAlias = int | Mapping[Any, int]
Trends: TypeAlias = str | Mapping[Any, str] | None
LevelGroups: TypeAlias = Mapping[Any, Iterable[Iterable[Any]]] | None


def card_params(params: dict[str, Any], table: Table) -> dict[str, Any]:
    """Completes the result of `core_params`."""
    columns, max_bins, trends = _Columns(table), params["max_bins"], params["trends"]
    if isinstance(max_bins, Mapping):
        max_bins = columns.keyed(max_bins, "max_bins")
    if isinstance(trends, str):
        own = {*params["categorical_features"], *_text_columns(table), *params["monotonic_cst"]}
        trends = {at: trends for at in range(columns.count) if at not in own}
    trends = _by_column(trends, columns, "trends")
    groups = _by_column(params["level_groups"], columns, "level_groups")
    return params | {
        "max_bins": max_bins,
        "trends": {at: trend for at, trend in trends.items() if trend != "auto"},
        "level_groups": {at: _groups(each) for at, each in groups.items()},
    }


def overridden(
    earlier: Mapping[Any, Any] | None, given: Mapping[Any, Any] | None, table: Table, name: str
) -> Mapping[Any, Any] | None:
    """A parameter by column, with some columns' values replaced, however each names them."""
    if not given:
        return earlier
    columns = _Columns(table)
    replaced = columns.keyed(given, name)
    items = (earlier or {}).items()
    return {key: it for key, it in items if columns.find(key, name) not in replaced} | dict(given)


def _by_column(given: Any, columns: _Columns, name: str) -> dict[int, Any]:
    if not isinstance(given, Mapping | None):
        raise TypeError(f"invalid {name}: must be a dict by column, got {given!r}")
    return columns.keyed(given or {}, name)


def _groups(given: Any) -> list[list[str | float]]:
    name, rule = "level_groups", "a list of lists of levels for each column"
    return [list(map(_level, _listed(group, name, rule))) for group in _listed(given, name, rule)]


def _level(level: Any) -> str | float:
    if isinstance(level, str):
        return level
    if not isinstance(level, Real | np.bool_):
        raise TypeError(
            f"invalid level_groups: a level is text or a number, got {level!r}. Missing values "
            "always have a bin of their own."
        )
    return _numbers(float(level) if isinstance(level, np.bool_) else level, "level_groups")[0]
