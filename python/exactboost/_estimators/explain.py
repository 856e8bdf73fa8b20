"""What a fitted estimator says about itself: contributions and tables."""

from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._inputs.arrays import Floats
from .._inputs.tables import TableLike
from .._report.table import Report
from .fitted import Fitted, on_one_model

if TYPE_CHECKING:
    import shap

_MAX_REASONS = 1000


class DerivedFeature(NamedTuple):
    """A column that a model works out from the user's own.

    Attributes
    ----------
    name : str
        Such as ``debt / income``, ``weekday(opened)`` or ``rate(shop, product)``.
    inputs : list of str
        The columns that it reads.
    worth : float
        Its share of the mean absolute contribution, before that goes to its inputs.
    """

    name: str
    inputs: list[str]
    worth: float


class Explainable(Fitted):
    @on_one_model
    def explain(self, X: TableLike, init_score: ArrayLike | None = None) -> Floats:
        """Each feature's exact Shapley contribution to each row's log-odds of ``classes_[1]``.

        The result has a row for each row and a column for each feature, and a last column for
        ``init_score`` if the model was fitted with one. A row's sum plus ``intercept_`` is its
        `decision_function`. Absent features are drawn independently from their training
        distributions. A derived column takes part as one more feature, and its inputs then share
        its contribution equally.
        """
        return _core.explain(self._model, self._table(X, init_score))

    @on_one_model
    def explanation(self, X: TableLike, init_score: ArrayLike | None = None) -> "shap.Explanation":
        """The contributions of `explain` as a ``shap.Explanation``, for shap's plots.

        Its names and data are in the order of the training columns, whatever their order in X.
        Text stays text, dates are in years, times of day in hours, and durations in days.
        """
        try:
            import shap
        except ModuleNotFoundError as error:
            raise ImportError("explanation needs shap: pip install shap") from error
        table, names = self._table(X, init_score), self._feature_names()
        values, columns = _core.explain(self._model, table), list(map(_shown, _core.cells(table)))
        if table.init_score is not None:
            names, columns = [*names, "init_score"], [*columns, table.init_score]
        return shap.Explanation(
            values,
            base_values=np.full(len(values), self.intercept_),
            data=np.column_stack(columns),
            feature_names=names,
        )

    @on_one_model
    def reasons(
        self, X: TableLike, top: int = 4, *, init_score: ArrayLike | None = None
    ) -> NDArray[np.object_]:
        """The names of the ``top`` features that most raise each row's risk, worst first.

        They are those whose contributions in `explain` go furthest towards ``pos_label``. A row
        with fewer of them ends in None. An ``init_score`` is never a reason.
        """
        found = _core.reasons(self._model, self._table(X, init_score), checked_top(top))
        return padded(found, self._feature_names(), top)

    @property
    def intercept_(self) -> float:
        """The expected log-odds when no feature is known, apart from any ``init_score``."""
        return _core.intercept(self._model)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the mean absolute contribution. They sum to 1, or are all 0."""
        return _core.feature_importances(self._model)

    @property
    def derived_features_(self) -> list[DerivedFeature]:
        """The columns that the model works out from X's, from the most important."""
        found = (DerivedFeature(**fields) for fields in _core.derived_features(self._model))
        return sorted(found, key=lambda it: -it.worth)

    def rule_table(self) -> Report:
        """Every ``rule`` in words, with its ``n_features`` and the ``log_odds`` that it adds.

        The first row is the constant. The others follow from the largest effect to the smallest.
        """
        rules = _core.rule_rows(self._model)
        return Report._from_records(["rule", "n_features", "log_odds"], rules)

    @on_one_model
    def step_table(self, feature: str | int | None = None) -> Report:
        """The step function of one feature, by name or position, or by default of each.

        The columns are ``feature``, ``bin``, the ``lower`` and ``upper`` ends of an interval,
        the bin's ``share`` of the training weight, and ``log_odds``: how far knowing only that bin
        moves the expected score. With ``max_depth=1`` that is the feature's whole contribution.
        A derived column has steps of its own, under its name. For times, the ends are in seconds.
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


def _shown(column: _core.Cells) -> NDArray[Any]:
    if column.levels is None:
        return column.values
    # shap sorts a column's values, which it cannot do with NaN among text.
    levels = np.array([*column.levels, "missing"], object)
    return levels[np.nan_to_num(column.values, nan=-1).astype(np.intp)]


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
    raise ValueError(
        f"feature must be a column's name or a position below {len(names)}, got {feature!r}"
    )
