"""What a fitted estimator says about itself: contributions and tables."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._inputs.arrays import Floats
from .._inputs.named import named_column
from .._inputs.row_order import check_row_order
from .._inputs.tables import TableLike
from .._report.table import Report
from .._statistics.cutoffs import amounts
from .fitted import Fitted, on_one_model

if TYPE_CHECKING:
    import shap

_MAX_REASONS = 1000

Wordings: TypeAlias = Mapping[Any, str | tuple[str, str]]


class DerivedFeature(NamedTuple):
    """A column that the model computes from the columns of X, such as a ratio.

    Attributes
    ----------
    name : str
        The formula of the column, such as ``debt / income``, ``weekday(opened)`` or
        ``rate(shop, product)``.
    inputs : list of str
        The columns of X from which it is computed.
    worth : float
        The importance of the column: its share of the total mean absolute contribution to the
        log-odds. In ``feature_importances_``, this share is credited to its inputs.
    """

    name: str
    inputs: list[str]
    worth: float


class Explainable(Fitted):
    @on_one_model
    def explain(self, X: TableLike, init_score: ArrayLike | None = None) -> Floats:
        """Compute each feature's exact Shapley contribution to each row's log-odds.

        The log-odds are those of ``classes_[1]``. A row's contributions plus ``intercept_`` add up
        to its `decision_function`.

        No background data is needed. The Shapley values treat each feature that is left out as
        drawn from its training distribution, independently of the others. A derived column, such as
        a ratio, is treated as one more feature, and its contribution is then divided equally among
        the columns from which it is computed.

        Returns
        -------
        contributions : ndarray of shape (n_rows, n_features)
            The columns are in the order of the training columns. If the model was fitted with an
            ``init_score``, its contribution is in one extra column at the end.
        """
        return _core.explain(self._model, self._table(X, init_score))

    @on_one_model
    def explanation(self, X: TableLike, init_score: ArrayLike | None = None) -> "shap.Explanation":
        """Return the contributions from `explain` as a ``shap.Explanation``, for shap's plots.

        The feature names and the data are in the order of the training columns, whatever their
        order in X. Dates are expressed in years, times of day in hours, and durations in days.
        Because shap expects ``data`` to be numeric, the levels of a text column are replaced by
        numbers there. The original text is in ``display_data``.

        This method requires the shap package.
        """
        try:
            import shap
        except ModuleNotFoundError as error:
            raise ImportError(
                "explanation() needs the shap package. Install it with: pip install shap"
            ) from error
        table, names = self._table(X, init_score), self._feature_names()
        values, cells = _core.explain(self._model, table), _core.cells(table)
        numbers, shown = list(map(_numbered, cells)), list(map(_shown, cells))
        if (start := table.init_score) is not None:
            names, numbers, shown = [*names, "init_score"], [*numbers, start], [*shown, start]
        has_text = any(column.levels is not None for column in cells)
        return shap.Explanation(
            values,
            base_values=np.full(len(values), self.intercept_),
            data=np.column_stack(numbers),
            display_data=np.column_stack(shown) if has_text else None,
            feature_names=names,
        )

    @on_one_model
    def reasons(
        self, X: TableLike, top: int = 4, *, init_score: ArrayLike | None = None
    ) -> NDArray[np.object_]:
        """Return the reason codes of the features that raise each row's risk the most.

        The features are ranked by how far their contributions in `explain` move the row towards the
        event, ``pos_label``. A feature's reason code is its name, unless you set another code with
        `with_reasons`.

        Being later than the training rows is never a reason, since it is true of every new row.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The rows to explain.
        top : int, default=4
            The number of reasons for each row.
        init_score : array-like of shape (n_rows,), optional
            Required if the model was fitted with one. It is never given as a reason.

        Returns
        -------
        reasons : ndarray of shape (n_rows, top)
            The codes of each row, strongest reason first. If a row has fewer than ``top`` reasons,
            the remaining entries are None.
        """
        found = _core.reasons(self._model, self._table(X, init_score), checked_top(top))
        return padded(found, [code for code, _ in _core.reason_codes(self._model)], top)

    def with_reasons(self, texts: Wordings) -> Self:
        """Return a copy of the model that uses your own reason codes and texts.

        They replace the feature names in `reasons`, and are kept in the saved file. If several
        features share a reason, their contributions are added up, so an applicant is never given
        the same reason twice. Reasons from an earlier call are kept unless you replace them.

        Parameters
        ----------
        texts : dict
            Maps a feature, by name or position, to a ``(code, text)`` pair. A single string serves
            as both the code and the text.
        """
        if not isinstance(texts, Mapping):
            raise TypeError(
                f"texts must be a dict that maps each feature to its reason, got {texts!r}"
            )
        names = self._feature_names()
        reasons = [(position(key, names), *code_and_text(given)) for key, given in texts.items()]
        return self._with_core(_core.with_reasons(self._model, reasons))

    def reason_codes(self) -> Report:
        """Return a table of the reason code and text of each feature.

        Returns
        -------
        table : Report
            One row per feature, with the columns ``feature``, ``code`` (as returned by `reasons`)
            and ``text``.
        """
        reasons = zip(self._feature_names(), _core.reason_codes(self._model), strict=True)
        return Report._from_rows(["feature", "code", "text"], ((name, *it) for name, it in reasons))

    @property
    def intercept_(self) -> float:
        """The expected log-odds when no feature is known, not counting any ``init_score``."""
        return _core.intercept(self._model)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's mean absolute contribution to the log-odds, as a share of the total.

        The shares sum to 1, unless no feature contributes, in which case they are all 0.
        """
        return _core.feature_importances(self._model)

    @property
    def derived_features_(self) -> list[DerivedFeature]:
        """The columns that the model computes from the columns of X, most important first."""
        found = (DerivedFeature(**fields) for fields in _core.derived_features(self._model))
        return sorted(found, key=lambda it: -it.worth)

    @on_one_model
    def rule_table(
        self,
        X: TableLike | None = None,
        y: ArrayLike | None = None,
        *,
        value: ArrayLike | str | None = None,
        sample_weight: ArrayLike | None = None,
        init_score: ArrayLike | None = None,
    ) -> Report:
        """Return the model's rules as a table, and optionally measure them on labelled rows.

        Parameters
        ----------
        X : table of shape (n_rows, n_features), optional
            The rows on which to measure the rules.
        y : array-like of shape (n_rows,), optional
            Their true labels. Pass both X and y, or neither.
        value : number, array-like or column name, optional
            What each row is worth if it is an event, such as the amount of a fraud.
        sample_weight, init_score : array-like of shape (n_rows,), optional
            As in `score`.

        Returns
        -------
        table : Report
            One row per rule. The first row is the constant, which applies to all the data. The
            rules follow, from the largest effect to the smallest. The columns are:

            - ``rule``: the rule's conditions, in words.
            - ``n_features``: the number of features in the rule.
            - ``log_odds``: what the rule adds to the score of a row that meets it.

            With X and y, the table also has:

            - ``count``, ``share``: the number and the share of the rows that meet the rule.
            - ``event_rate``: the event rate among those rows.
            - ``recall``: the share of all events that meet the rule.
            - ``metric_loss``: how much the model's metric falls if the rule is removed.

            With ``value``, it also has:

            - ``value``: the total value of the events that meet the rule.
            - ``value_share``: that total as a share of the value of all events.
        """
        rules = Report._from_records(
            ["rule", "n_features", "log_odds"], _core.rule_rows(self._model)
        )
        if all(it is None for it in (X, y, value, sample_weight, init_score)):
            return rules
        if X is None or y is None:
            raise TypeError(
                "rule_table needs both X and y to measure the rules on data. To list only the "
                "rules, call it without arguments."
            )
        if isinstance(value, str):
            value = named_column(X, value, "value")
        check_row_order(X=X, value=value)
        data = self._dataset(X, y, sample_weight, init_score)
        is_event = data.labels == self._model.pos_label
        values = None if value is None else amounts(value, "value", is_event.astype(float))
        found = Report._from_records(
            ["rows", "events", "value", "metric_loss"],
            _core.rule_coverage(self._model, data, values),
        )
        # The constant comes first, and covers every row.
        with np.errstate(invalid="ignore"):
            rules["count"], rules["share"] = found["rows"], found["rows"] / found["rows"][0]
            rules["event_rate"] = found["events"] / found["rows"]
            rules["recall"] = found["events"] / found["events"][0]
            rules["metric_loss"] = found["metric_loss"]
            if value is not None:
                rules["value"] = found["value"]
                rules["value_share"] = found["value"] / found["value"][0]
        return rules

    @on_one_model
    def step_table(self, feature: str | int | None = None) -> Report:
        """Return a table of how the log-odds change across the bins of a feature.

        Parameters
        ----------
        feature : str or int, optional
            The name or position of a feature. A derived column has bins of its own, under its own
            name. By default, the table covers every feature.

        Returns
        -------
        table : Report
            One row per bin, with the columns:

            - ``feature``, ``bin``: the name of the feature and the label of the bin.
            - ``lower``, ``upper``: the ends of the bin, if it is an interval. For dates, times and
              durations they are in seconds.
            - ``share``: the bin's share of the total training weight.
            - ``log_odds``: how much the expected score changes if all you know of a row is that it
              falls in this bin. With ``max_depth=1``, this is the feature's whole contribution.
        """
        names, steps = self._names_with_derived(), _core.step_rows(self._model)
        chosen = None if feature is None else position(feature, names)
        return Report._from_records(
            ["feature", "bin", "lower", "upper", "share", "log_odds"],
            (
                {**it, "feature": names[it["feature"]]}
                for it in steps
                if chosen in (None, it["feature"])
            ),
        )

    def _names_with_derived(self) -> list[str]:
        return self._feature_names() + [it["name"] for it in _core.derived_features(self._model)]

    def _feature_names(self) -> list[str]:
        return self._model.feature_names or [f"x{at}" for at in range(self._model.n_features)]


def _numbered(column: _core.Cells) -> Floats:
    """Replaces text by its level's place in sorted order. Missing values come after every level."""
    if column.levels is None:
        return column.values
    places = np.append(np.argsort(np.argsort(column.levels)), len(column.levels))
    return places[np.nan_to_num(column.values, nan=-1).astype(np.intp)].astype(float)


def _shown(column: _core.Cells) -> NDArray[Any]:
    if column.levels is None:
        return column.values
    # shap sorts a column's values, which it cannot do with NaN among text.
    levels = np.array([*column.levels, "missing"], object)
    return levels[np.nan_to_num(column.values, nan=-1).astype(np.intp)]


def code_and_text(given: Any) -> tuple[str, str]:
    pair = tuple(given) if isinstance(given, tuple | list) else (given, given)
    if len(pair) != 2 or not all(isinstance(it, str) for it in pair):
        raise TypeError(
            f"each value in texts must be a text or a (code, text) pair of strings, got {given!r}"
        )
    return pair[0], pair[1]


def checked_top(top: int) -> int:
    if not isinstance(top, Integral) or not 1 <= top <= _MAX_REASONS:
        raise ValueError(f"top must be an integer from 1 to {_MAX_REASONS}, got {top!r}")
    return top


def padded(found: list[list[int]], names: Sequence[str], top: int) -> NDArray[np.object_]:
    """The names at each row's positions, and then None."""
    reasons = np.full((len(found), top), None)
    for row, positions in zip(reasons, found, strict=True):
        row[: len(positions)] = [names[at] for at in positions]
    return reasons


def position(feature: str | int, names: list[str]) -> int:
    if isinstance(feature, str) and feature in names:
        return names.index(feature)
    if isinstance(feature, Integral) and 0 <= int(feature) < len(names):
        return int(feature)
    near = "".join(f". Did you mean {it!r}?" for it in get_close_matches(str(feature), names, n=1))
    raise ValueError(
        f"feature must be a column's name or a position below {len(names)}, got {feature!r}{near}"
    )
