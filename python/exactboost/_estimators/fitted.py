"""The fitted state that every estimator and mixin stands on."""

import copy
from collections.abc import Callable
from functools import wraps
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from .. import _core
from .._inputs.arrays import optional_vector
from .._inputs.labels import match_labels
from .._inputs.row_order import check_row_order
from .._inputs.tables import Dataset, Table, TableLike, as_table
from .._inputs.wanted import Wanted

Method = TypeVar("Method", bound=Callable[..., Any])


def on_one_model(method: Method) -> Method:
    """Runs a method on the estimator as it is now, even if another thread refits it meanwhile."""

    @wraps(method)
    def on_a_view(self: "Fitted", /, *args: Any, **kwargs: Any) -> Any:
        view = object.__new__(type(self))
        view.__dict__ = self.__dict__  # A fit replaces this dict, and never changes it.
        return method(view, *args, **kwargs)

    return cast(Method, on_a_view)


class Fitted:
    """Holds the core's model, and converts data for it."""

    n_jobs: int | None
    classes_: NDArray[Any]
    n_features_in_: int
    init_weight_: float | None
    _core_model: _core.Model
    _names: list[str] | None
    _long_codes: list[int]
    #: As `Table.labels`, of the table that was fitted.
    _column_labels: list[str] | None = None

    def __sklearn_is_fitted__(self) -> bool:
        return "_core_model" in vars(self)

    @property
    def _model(self) -> _core.Model:
        if "_core_model" not in self.__dict__:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            )
        return self._core_model

    @property
    def threshold_(self) -> float:
        """The cut-off that `flag` uses, in log-odds of ``classes_[1]``.

        You can assign a new value. Doing so removes any policy that was set by `with_policy`.
        """
        return self._model.threshold

    @threshold_.setter
    def threshold_(self, log_odds: float) -> None:
        self._core_model = self._model.with_threshold(log_odds)

    def _set_model(self, model: _core.Model, classes: NDArray[Any], **more: Any) -> None:
        """Sets every fitted attribute at once, after a fit or a load."""
        kept = {name: value for name, value in vars(self).items() if name != "feature_names_in_"}
        self.__dict__ = kept | self._attributes(model) | more | {"classes_": classes}

    def _with_core(self, model: _core.Model) -> Self:
        # The old core is not copied, since nothing can change it.
        new = copy.deepcopy(self, {id(self._model): self._model})
        new._set_model(model, new.classes_)
        return new

    def _attributes(self, model: _core.Model) -> dict[str, Any]:
        names, time = model.feature_names, model.time_column
        return {
            "_core_model": model,
            # Asking the core for these would slow the scoring of each row.
            "_names": names,
            "_long_codes": model.long_codes,
            "n_features_in_": model.n_features,
            "init_weight_": model.init_weight,
            "n_estimators_": model.n_estimators,
            "n_rounds_": model.n_rounds,
            "time_": time if names is None or time is None else names[time],
            "history_": model.history,
        } | ({} if names is None else {"feature_names_in_": np.array(names, dtype=object)})

    def _wanted(self) -> Wanted:
        model = self._model
        names, long_codes = self._names, frozenset(self._long_codes)
        return Wanted(names, self._column_labels, model.used_features, long_codes, only_scored=True)

    def _fitting_table(self, X: TableLike) -> Table:
        """Converts rows to fit the same columns on again, which must all be there."""
        width = self._model.n_features
        wanted = self._wanted()._replace(needed=lambda: range(width), only_scored=False)
        table = as_table(X, None, self.n_jobs, wanted)
        if table.shape[1] != width:
            raise ValueError(
                f"X has {table.shape[1]} features, but the model was fitted on {width}. Pass the "
                "same columns as in fit()."
            )
        return table._replace(names=wanted.names, labels=wanted.labels)

    def _table(self, X: TableLike, init_score: ArrayLike | None = None) -> Table:
        """Converts rows to score, and finds the model's columns among theirs."""
        model, wanted = self._model, self._wanted()
        table = as_table(X, init_score, self.n_jobs, wanted)
        if table.shape[1] != model.n_features or table.names != wanted.names:
            # Too slow for every call, but it words the warning or error as users know it.
            validate_data(self, X, reset=False, skip_check_array=True)
        return table

    def _dataset(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        init_score: ArrayLike | None = None,
    ) -> Dataset:
        """Converts labelled rows to evaluate the model on."""
        check_row_order(X=X, y=y, sample_weight=sample_weight, init_score=init_score)
        table = self._table(X, init_score)
        weights = optional_vector(sample_weight, "sample_weight")
        return Dataset(table, match_labels(y, self.classes_), weights)
