"""What the estimators share: fitting, scoring and saving."""

import inspect
from collections.abc import Sequence
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

from .. import _core
from .._exports.exportable import Exportable
from .._inputs.arrays import Bools, Floats, optional_vector
from .._inputs.eval_set import eval_dataset
from .._inputs.groups import encode_groups
from .._inputs.labels import Scored, encode_labels
from .._inputs.params import core_params, training_table
from .._inputs.row_order import check_row_order
from .._inputs.tables import Dataset, TableLike, Training
from .._inputs.time import encode_time
from .._threads import thread_limit
from .._warnings import warn
from .common import Common
from .description import Description
from .fitted import Fitted, on_one_model
from .habits import advising, refuse_foreign
from .progress import progress_bar
from .theory import MarginTheory
from .upkeep import Upkeep


class BaseExactBoost(
    Common,
    Upkeep,
    Exportable,
    MarginTheory,
    Fitted,
    ClassifierMixin,
    BaseEstimator,
):
    """A subclass declares its own parameters under `with_parameters`, and implements `_train`."""

    def _train(self, params: dict[str, Any], training: Training) -> _core.Model:
        """Calls the core with `get_params()`, in which columns and labels have been resolved."""
        raise NotImplementedError

    def _params(self) -> dict[str, Any]:
        """With those that a user's subclass fixes in its own constructor."""
        declared = {name: getattr(self, name) for name in self._parameters}
        return declared | dict(self.get_params(deep=False))

    def set_params(self, **params: Any) -> Self:
        """Sets parameters, as in scikit-learn."""
        # A subclass may have nested estimators, whose parameters scikit-learn checks.
        own = (name for name in params if "__" not in name)
        refuse_foreign(type(self).__name__, own, self.get_params(deep=False), ValueError)
        super().set_params(**params)
        return self

    @advising
    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        init_score: ArrayLike | None = None,
        eval_set: Sequence[Any] | None = None,
        *,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
        X_val: TableLike | None = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Trains the model. A fit that fails or is interrupted leaves the estimator as it was.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            A pandas, polars or Arrow table, an array, a list of rows or a sparse matrix.
            It may hold missing values and text.
        y : array-like of shape (n_rows,)
            Any two labels.
        sample_weight : array-like of shape (n_rows,), optional
            A row of weight 0 has no effect. For weights that count rows, see ``count_weights``.
        init_score : array-like of shape (n_rows,), optional
            An existing model's log-odds of ``classes_[1]``, to improve on. Every scoring method
            then needs one too.
        eval_set : tuple, optional
            ``(X, y)``, ``(X, y, sample_weight)`` or ``(X, y, sample_weight, init_score)``: rows
            that are not trained on. They appear in ``history_`` and judge the fit. With 50 of each
            class, they place the probabilities and the cut-off.
        groups : array-like of shape (n_rows,), optional
            Any label for each row, such as its customer. A group stays on one side of every split
            inside the fit. Exact copies of rows need none.
        time : array-like of shape (n_rows,), optional
            When each row happened: dates, periods or numbers. The fit's choices, the probabilities
            and the cut-off are then judged on the latest rows, which the model still learns from.
        X_val, y_val, sample_weight_val : optional
            Another spelling of ``eval_set``, which a Pipeline's ``transform_input`` can reach.
        """
        check_row_order(
            X=X, y=y, sample_weight=sample_weight, init_score=init_score, groups=groups, time=time
        )
        table = training_table(X, init_score, self.n_jobs, self.categorical_features)
        classes, labels = encode_labels(y)
        weights = optional_vector(sample_weight, "sample_weight")
        data = Dataset(table, labels, weights, encode_groups(groups), encode_time(time))
        held_out = eval_dataset(eval_set, (X_val, y_val, sample_weight_val), classes, table)
        params = core_params(self._params(), table, classes)
        doubts: list[str] = []
        with progress_bar(self.verbose, type(self).__name__) as progress:
            model = self._train(params, Training(data, doubts.append, held_out, progress))
        for message in doubts:
            warn(message)
        self._set_model(model, classes, _column_labels=table.labels)
        return self

    @on_one_model
    def decision_function(self, X: TableLike, init_score: ArrayLike | None = None) -> Floats:
        """Each row's log-odds of ``classes_[1]``."""
        return self._model.decision_function(self._table(X, init_score))

    def predict_proba(self, X: TableLike, init_score: ArrayLike | None = None) -> Floats:
        """Each row's probabilities, in the order of ``classes_``."""
        log_odds = self.decision_function(X, init_score)
        probabilities: Floats = expit(log_odds[:, np.newaxis] * (-1.0, 1.0))
        return probabilities

    @on_one_model
    def predict(self, X: TableLike, init_score: ArrayLike | None = None) -> NDArray[Any]:
        """Each row's likelier label. For the metric's own cut-off, see `flag`."""
        is_greater = self.decision_function(X, init_score) > 0
        return self.classes_[is_greater.view(np.uint8)]

    @on_one_model
    def flag(self, X: TableLike, init_score: ArrayLike | None = None) -> Bools:
        """True for the rows on the positive label's side of ``threshold_``."""
        return self._model.flag(self._table(X, init_score))

    @on_one_model
    def score(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        init_score: ArrayLike | None = None,
    ) -> float:
        """The metric that the model was fitted on.

        An integer ``k`` counts rows of the training set, so here it takes the same share of X.
        ``k=None`` takes as many rows as y has positives.
        """
        data = self._dataset(X, y, sample_weight, init_score)
        return self._measure(data.labels, self._model.decision_function(data.table), data.weights)

    def _measure(self, labels: Bools, scores: Floats, weights: Floats | None) -> float:
        rows = Scored(labels, scores, weights, thread_limit(self.n_jobs))
        return self._model.measure(rows, self.k is not None)

    @on_one_model
    def save(self, path: str | PathLike[str]) -> None:
        """Writes a JSON file that `exactboost.load` and the Rust crate read.

        If writing fails, an earlier file at the path is left intact.
        """
        model = self._model
        # A user's subclass is saved as the estimator that it extends.
        ours = next(cls for cls in type(self).__mro__ if cls.__module__.startswith("exactboost._"))
        params = {name: getattr(self, name, default) for name, default in defaults(ours).items()}
        saved = Description(ours.__name__, params, self.classes_, self._column_labels)
        model.save(path, saved.to_json())

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle from an earlier release lacks the parameters and attributes added since.
        # It holds nothing of scikit-learn's, so that library's version does not matter.
        self.__dict__.update(defaults(type(self)) | state)

        if self.__sklearn_is_fitted__():
            self._set_model(self._core_model, self.classes_)
            self.__dict__.update(state)
            # An earlier release kept this beside the model, which did not follow it.
            if (threshold := self.__dict__.pop("threshold_", self.threshold_)) != self.threshold_:
                self.threshold_ = threshold

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


def defaults(cls: type) -> dict[str, Any]:
    """The default of each parameter of an estimator."""
    parameters = inspect.signature(cls).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}
