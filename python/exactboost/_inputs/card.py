"""A scorecard's own parameters, with columns resolved for the core."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .params import _Columns, _listed, _text_columns, core_params
from .tables import Table
from .values import number, time_kind

MaxBins: TypeAlias = int | Mapping[Any, int]
Trends: TypeAlias = str | Mapping[Any, str] | None
Columns: TypeAlias = Iterable[str] | Iterable[int] | None
LevelGroups: TypeAlias = Mapping[Any, Iterable[Iterable[Any]]] | None


def card_params(params: dict[str, Any], table: Table) -> dict[str, Any]:
    """Completes the result of `core_params`."""
    columns, max_bins = _Columns(table), params["max_bins"]
    if isinstance(max_bins, Mapping):
        max_bins = columns.keyed(max_bins, "max_bins")
    groups = _by_column(params["level_groups"], columns, "level_groups")
    trends = _trends(params["trends"], params, table)
    return params | {
        "max_bins": max_bins,
        "trends": {at: trend for at, trend in trends.items() if trend != "auto"},
        "level_groups": {at: _groups(each) for at, each in groups.items()},
        "keep": list(_named(params["keep"], columns, "keep")),
        "drop": list(_named(params["drop"], columns, "drop")),
        "bin_anew": [],
    }


def refit_params(
    params: dict[str, Any], asked: dict[str, Any], table: Table, classes: NDArray[Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters that a refit's arguments change for good, and all those for the core."""
    columns, resolved = _Columns(table), core_params(params, table, classes)

    def by_position(name: str, given: Any) -> dict[int, tuple[Any, Any]]:
        """Each column's key as the user wrote it, and its value."""
        if name == "trends" and isinstance(given, str):
            given = _trends(given, resolved, table) if given != "auto" else None
        if name in ("keep", "drop"):
            return {at: (key, None) for at, key in _named(given, columns, name).items()}
        return dict(zip(_by_column(given, columns, name), (given or {}).items(), strict=True))

    old, new = ({name: by_position(name, it[name]) for name in asked} for it in (params, asked))
    wanted = {at for name in asked.keys() - {"drop"} for at in new[name]}
    if both := wanted & new["drop"].keys():
        raise ValueError(
            f"invalid drop: column {table.name(min(both))!r} is also named in keep, cut_points, "
            "level_groups or trends, which would put it on the scorecard. Remove it from one of "
            "them."
        )
    # The refit's arguments override earlier settings for the same column.
    overruled = {"drop": wanted, "keep": new["drop"], "level_groups": new["trends"]}
    overruled["trends"] = new["level_groups"]
    lasting: dict[str, Any] = {}
    for name in asked:
        merged = {at: it for at, it in old[name].items() if at not in overruled.get(name, ())}
        if (merged := merged | new[name]) != old[name] or new[name]:
            pairs = dict(merged.values())
            lasting[name] = list(pairs) if name in ("keep", "drop") else pairs
    core = card_params(core_params(params | lasting, table, classes), table)
    # Bins that were set by hand before are simply kept, with their edits.
    for name in ("cut_points", "level_groups"):
        core[name] = {at: it for at, it in core[name].items() if at in {*new[name], *new["trends"]}}
    return lasting, core | {"bin_anew": list(new["trends"])}


def _trends(given: Trends, params: dict[str, Any], table: Table) -> dict[int, Any]:
    """Trends by column. A single trend applies to each ordered column with no other setting."""
    columns = _Columns(table)
    if not isinstance(given, str):
        return _by_column(given, columns, "trends")
    text = {at for at in _text_columns(table) if time_kind(table, at) is None}
    own = {*params["categorical_features"], *text - table.orders.keys()}
    own |= {*params["monotonic_cst"], *_by_column(params["level_groups"], columns, "level_groups")}
    return {at: given for at in range(columns.count) if at not in own}


def _named(given: Columns, columns: _Columns, name: str) -> dict[int, Any]:
    if given is None:
        return {}
    # A pandas index or series lists names too.
    given = [given] if isinstance(given, str) else getattr(given, "tolist", lambda: given)()
    return {columns.find(it, name): it for it in _listed(given, name, "a list of columns")}


def _by_column(given: Any, columns: _Columns, name: str) -> dict[int, Any]:
    if not isinstance(given, Mapping | None):
        raise TypeError(
            f"invalid {name}: must be a dict keyed by column name or position, got {given!r}"
        )
    return columns.keyed(given or {}, name)


def _groups(given: Any) -> list[list[str | float]]:
    name, rule = "level_groups", "a list of lists of levels for each column"
    return [list(map(_level, _listed(group, name, rule))) for group in _listed(given, name, rule)]


def _level(level: Any) -> str | float:
    if isinstance(level, str):
        return level
    if not isinstance(level, Real | np.bool_):
        raise TypeError(
            f"invalid level_groups: each level must be a string or a number, got {level!r}. "
            "Missing values always have a bin of their own, so do not list them."
        )
    return number(float(level) if isinstance(level, np.bool_) else level, "level_groups")
