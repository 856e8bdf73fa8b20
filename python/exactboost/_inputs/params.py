"""An estimator's parameters, with columns and labels resolved for the core."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

from .codes import check_numerals, is_long
from .columns import Text
from .event import resolve_event
from .frames import collected
from .tables import Table, TableLike, as_table
from .values import Value, cut_points, shared_special_values, special_values
from .wanted import near_match

CategoricalFeatures: TypeAlias = str | Iterable[int] | Iterable[str] | Iterable[bool] | None
MonotonicCst: TypeAlias = Mapping[Any, int] | Iterable[int] | None
InteractionCst: TypeAlias = str | Iterable[Iterable[int | str]] | None
SpecialValues: TypeAlias = Mapping[Any, Value | Iterable[Value]] | Iterable[Value] | None
ScoreColumns: TypeAlias = Iterable[int] | Iterable[str] | Iterable[bool] | None
CutPoints: TypeAlias = Mapping[Any, Iterable[Value]] | None
RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None


def core_params(params: dict[str, Any], table: Table, classes: NDArray[Any]) -> dict[str, Any]:
    """The parameters as the core reads them. It checks those that pass through unchanged."""
    columns = _Columns(table)
    text = _text_columns(table).keys()
    # Text is categorical anyway, so listing it only says that the user means it.
    categorical = table.categorical.difference(text) | _categorical(
        params.get("categorical_features"), columns
    )
    for at, column in _text_columns(table).items():
        if at not in categorical | table.categorical and at not in table.orders:
            check_numerals(column, table.name(at))
    return params | {
        "pos_label": resolve_event(classes, params.get("pos_label"), params.get("pos_index")),
        "random_state": _seed(params.get("random_state")),
        "categorical_features": set(categorical),
        "ordered_levels": dict(table.orders),
        "monotonic_cst": _rising(params.get("monotonic_cst"), columns),
        "interaction_cst": _interactions(params.get("interaction_cst"), columns),
        "special_values": _special(params.get("special_values"), table, categorical),
        "time": _time_column(params.get("time"), columns),
        "score_columns": _score_columns(params.get("score_columns"), columns),
        "cut_points": _cut_points(params.get("cut_points"), table),
    }


def training_table(
    X: TableLike, init_score: ArrayLike | None, n_jobs: int | None, listed: CategoricalFeatures
) -> Table:
    """Converts X for a fit. Categories that a float cannot tell apart are read again, as text."""
    X = collected(X)
    table = as_table(X, init_score, n_jobs)
    columns = table.features.T if isinstance(table.features, np.ndarray) else table.features
    if not isinstance(columns, np.ndarray | list):
        return table
    coded = table.categorical | _categorical(listed, _Columns(table))
    long = {at for at in coded if isinstance(columns[at], np.ndarray) and is_long(columns[at])}
    wanted = table.wanted()._replace(long_codes=frozenset(long))
    return as_table(X, init_score, n_jobs, wanted) if long else table


def _text_columns(table: Table) -> dict[int, Text]:
    listed = table.features if isinstance(table.features, list) else []
    return {at: column for at, column in enumerate(listed) if isinstance(column, Text)}


class _Columns:
    """Finds the columns that a parameter refers to."""

    def __init__(self, table: Table) -> None:
        self.count = table.shape[1]
        self._positions = {name: at for at, name in enumerate(table.names or [])}
        self._labels = {label: at for at, label in enumerate(table.labels or [])}

    def find(self, column: Any, parameter: str) -> int:
        if (labelled := self._labels.get(str(column))) is not None:
            if isinstance(column, Integral) and column != labelled and column in range(self.count):
                raise ValueError(
                    f"invalid {parameter}: {column} is ambiguous, because it is one column's label "
                    f"and another's position. To mean the label, write {str(column)!r}."
                )
            return labelled
        if isinstance(column, str):
            if column not in self._positions:
                near = f". {near_match(column, self._positions)}".strip()
                hint = (
                    near
                    if self._positions
                    else ", because it has no column names. Refer to columns by position instead."
                )
                raise ValueError(f"invalid {parameter}: X has no column {column!r}{hint}")
            return self._positions[column]
        if isinstance(column, bool) or not isinstance(column, Integral):
            raise TypeError(f"invalid {parameter}: {column!r} is not a column's name or position")
        if not 0 <= int(column) < self.count:
            raise ValueError(
                f"invalid {parameter}: X has {self.count} columns, so there is no column at "
                f"position {column}. Positions start at 0."
            )
        return int(column)

    def each(self, values: list[Any], parameter: str) -> dict[int, Any]:
        if len(values) != self.count:
            raise ValueError(
                f"invalid {parameter}: it has {len(values)} values for {self.count} columns. Pass "
                "one value for each column of X."
            )
        return dict(enumerate(values))

    def keyed(self, values: Mapping[Any, Any], parameter: str) -> dict[int, Any]:
        found = {self.find(column, parameter): value for column, value in values.items()}
        if len(found) < len(values):
            raise ValueError(
                f"invalid {parameter}: the same column is given twice, by name and by position. "
                "Remove one of the two keys."
            )
        return found


def _listed(values: Any, parameter: str, rule: str) -> list[Any]:
    # A pandas series has keys too, and reading it by position would ignore them.
    if isinstance(values, str | bytes) or hasattr(values, "keys") or not np.iterable(values):
        raise TypeError(f"invalid {parameter}: must be {rule}, got {values!r}")
    return list(values)


def _categorical(given: CategoricalFeatures, columns: _Columns) -> set[int]:
    name = "categorical_features"
    if given is None or (isinstance(given, str) and given == "from_dtype"):
        return set()
    given = given.tolist() if hasattr(given, "tolist") else given
    rule = "'from_dtype', or a list of names, positions or booleans"
    return _chosen(_listed(given, name, rule), columns, name)


def _score_columns(given: ScoreColumns, columns: _Columns) -> list[int] | None:
    name, rule = "score_columns", "a list of names, positions or booleans"
    return None if given is None else sorted(_chosen(_listed(given, name, rule), columns, name))


def _chosen(values: list[Any], columns: _Columns, name: str) -> set[int]:
    if values and all(isinstance(value, bool | np.bool_) for value in values):
        return {at for at, chosen in columns.each(values, name).items() if chosen}
    return {columns.find(column, name) for column in values}


def _rising(given: MonotonicCst, columns: _Columns) -> dict[int, bool]:
    name = "monotonic_cst"
    if given is None:
        return {}
    if isinstance(given, Mapping):
        signs = columns.keyed(given, name)
    else:
        signs = columns.each(_listed(given, name, "a dict or a list of -1, 0 and 1"), name)
    for sign in signs.values():
        if isinstance(sign, bool) or not isinstance(sign, Real) or sign not in (-1, 0, 1):
            raise ValueError(f"invalid {name}: each value must be -1, 0 or 1, got {sign!r}")
    return {at: bool(sign > 0) for at, sign in signs.items() if sign != 0}


def _interactions(given: InteractionCst, columns: _Columns) -> int | list[set[int]] | None:
    """The most columns in a rule, or the sets of those that may share one."""
    name, rule = "interaction_cst", "'pairwise', 'no_interactions' or a list of lists of columns"
    if given is None:
        return None
    if isinstance(given, str):
        if most := {"no_interactions": 1, "pairwise": 2}.get(given):
            return most
        raise ValueError(f"invalid {name}: must be {rule}, got {given!r}")
    sets = [_listed(each, name, rule) for each in _listed(given, name, rule)]
    return [{columns.find(column, name) for column in each} for each in sets]


def _special(
    given: SpecialValues, table: Table, categorical: frozenset[int]
) -> dict[int, list[float]]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        return shared_special_values(given, table, categorical)
    by_column = _Columns(table).keyed(given, "special_values")
    return {at: special_values(values, table, at) for at, values in by_column.items()}


def _cut_points(given: CutPoints, table: Table) -> dict[int, list[float]]:
    name = "cut_points"
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise TypeError(
            f"invalid {name}: must be a dict keyed by column name or position, got {given!r}"
        )
    by_column = _Columns(table).keyed(given, name)
    return {at: cut_points(cuts, table, at) for at, cuts in by_column.items()}


def _seed(random_state: RandomState) -> Any:
    """An integer is the core's own seed, so that Rust and Python fit the same model."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**63, dtype=np.int64))
    return random_state


def _time_column(given: Any, columns: _Columns) -> int | None:
    if given is not None and np.ndim(given):
        raise TypeError(
            "invalid time: in the constructor, time must be the name or position of a column. To "
            "give a value for each row, pass the values to fit instead: fit(X, y, time=...)"
        )
    return None if given is None else columns.find(given, "time")
