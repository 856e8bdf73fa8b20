"""The fitted state that every estimator and mixin stands on."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from .. import _core
from .._inputs.arrays import optional_vector
from .._inputs.labels import match_labels
from .._inputs.records import Wanted
from .._inputs.tables import Dataset, Table, TableLike, as_table


class Fitted:
    """Holds the core's model, and converts data for it."""

    n_jobs: int | None
    classes_: NDArray[Any]
    _core_model: _core.Model

    def __sklearn_is_fitted__(self) -> bool:
        return "_core_model" in vars(self)

    @property
    def _model(self) -> _core.Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            )
        return self._core_model

    @property
    def threshold_(self) -> float:
        """The cut-off of `flag`, in log-odds of ``classes_[1]``. It may be set."""
        return self._model.threshold

    @threshold_.setter
    def threshold_(self, log_odds: float) -> None:
        self._core_model = self._model.with_threshold(log_odds)

    def _set_model(self, model: _core.Model, classes: NDArray[Any]) -> None:
        """Sets every fitted attribute, after a fit or a load."""
        self._core_model = model
        self.classes_ = classes
        self.n_features_in_ = model.n_features
        vars(self).pop("feature_names_in_", None)
        if model.feature_names is not None:
            self.feature_names_in_ = np.array(model.feature_names, dtype=object)
        self.init_weight_ = model.init_weight
        self.n_estimators_ = model.n_estimators
        self.n_rounds_ = model.n_rounds
        series = zip(*model.history, strict=True)
        self.history_: dict[str, list[Any]] = {
            name: list(values)
            for name, values in zip(("round", "train", "out_of_bag", "eval"), series, strict=False)
            if any(value is not None for value in values)
        }

    def _table(self, X: TableLike, init_score: ArrayLike | None = None) -> Table:
        """Converts rows to score, and finds the model's columns among theirs."""
        model = self._model
        names = model.feature_names
        wanted = None if names is None else Wanted(names, model.used_features, only_scored=True)
        table = as_table(X, init_score, self.n_jobs, wanted)
        if table.shape[1] != model.n_features or table.names != names:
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
        """Converts labelled rows to judge the model on."""
        table = self._table(X, init_score)
        weights = optional_vector(sample_weight, "sample_weight")
        return Dataset(table, match_labels(y, self.classes_), weights)
