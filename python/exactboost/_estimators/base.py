"""What the estimators share: fitting, scoring and saving."""

import inspect
from collections.abc import Sequence
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import ClassifierMixin

from .. import _core
from .._exports.exportable import Exportable
from .._inputs.arrays import Bools, Floats, optional_vector
from .._inputs.eval_set import eval_dataset
from .._inputs.groups import encode_groups
from .._inputs.labels import Scored, encode_labels
from .._inputs.params import core_params, training_table
from .._inputs.row_order import check_row_order
from .._inputs.tables import Dataset, TableLike, Training
from .._inputs.time import TimeLike, encode_time, with_time
from .._threads import thread_limit
from .._warnings import warn
from .cloning import KnowsCloning
from .common import Common
from .deciding import Deciding
from .description import Description
from .fitted import Fitted, on_one_model
from .grading import Grading
from .habits import advising, refuse_foreign
from .plain_dates import StoresPlainDates
from .progress import progress_bar
from .theory import MarginTheory
from .upkeep import Upkeep


class BaseExactBoost(
    Common,
    Upkeep,
    Deciding,
    Grading,
    Exportable,
    MarginTheory,
    Fitted,
    ClassifierMixin,
    KnowsCloning,
    StoresPlainDates,
):
    """A subclass declares its own parameters under `with_parameters`, and implements `_train`."""

    def _train(self, params: dict[str, Any], training: Training) -> _core.Model:
        """Calls the core with `get_params()`, in which columns and labels have been resolved."""
        raise NotImplementedError

    def _params(self) -> dict[str, Any]:
        """The parameters, including those that a user's subclass fixes in its constructor."""
        declared = {name: getattr(self, name) for name in self._parameters}
        return declared | dict(self.get_params(deep=False))

    def set_params(self, **params: Any) -> Self:
        """Set the parameters of this estimator and return it, as in scikit-learn."""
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
        time: TimeLike = None,
        X_val: TableLike | None = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Fit the model to a training set.

        If fitting fails or is interrupted, the estimator is left as it was before the call.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The training set: a pandas, polars or Arrow table, an array, a list of rows or a sparse
            matrix. It may contain missing values and text.
        y : array-like of shape (n_rows,)
            The class of each row. Any two labels can be used.
        sample_weight : array-like of shape (n_rows,), optional
            The weight of each row. A row of weight 0 has no effect. If the weights are counts of
            observations, see the ``count_weights`` parameter.
        init_score : array-like of shape (n_rows,), optional
            An existing model's log-odds of ``classes_[1]``, which this model will improve on. If
            you pass it here, you must also pass an ``init_score`` to every method that scores rows.
        eval_set : tuple, optional
            A validation set, as ``(X, y)``, ``(X, y, sample_weight)`` or
            ``(X, y, sample_weight, init_score)``. These rows are not trained on. They are used for
            validation, such as early stopping, and their metric is recorded in ``history_``. If
            they include at least 50 rows of each class, they are also used to calibrate the
            probabilities and to choose the cut-off.
        groups : array-like of shape (n_rows,), optional
            A label that ties related rows together, such as a customer id. When `fit` holds out
            rows for validation, it keeps all the rows of a group on the same side. Exact duplicates
            of a row are kept together even without ``groups``.
        time : column name, or array-like of shape (n_rows,), optional
            When each row happened, as dates, periods or numbers. Validation then uses rows that are
            later than the rows trained on. This argument overrides the estimator's ``time``
            parameter.
        X_val, y_val, sample_weight_val : optional
            Another way to pass the validation set, instead of ``eval_set``. Use it in a
            ``Pipeline``, whose ``transform_input`` can then transform ``X_val``.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        check_row_order(
            X=X, y=y, sample_weight=sample_weight, init_score=init_score, groups=groups, time=time
        )
        table = training_table(X, init_score, self.n_jobs, self.categorical_features)
        classes, labels = encode_labels(y)
        self._check_event(y)
        weights = optional_vector(sample_weight, "sample_weight")
        data = Dataset(table, labels, weights, encode_groups(groups), encode_time(time))
        held_out = eval_dataset(eval_set, (X_val, y_val, sample_weight_val), classes, table)
        params = core_params(with_time(self._params(), time), table, classes)
        doubts: list[str] = []
        with progress_bar(self.verbose, type(self).__name__) as progress:
            model = self._train(params, Training(data, doubts.append, held_out, progress))
        for message in doubts:
            warn(message)
        if self.k is not None and model.k is None:
            warn(
                f"k is ignored, because the metric is {model.metric!r}. To train for the top k "
                "rows "
                'and to flag those, set metric="precision_at_k".'
            )
        self._set_model(model, classes, _column_labels=table.labels)
        return self

    @on_one_model
    def decision_function(self, X: TableLike, init_score: ArrayLike | None = None) -> Floats:
        """Return the log-odds of ``classes_[1]`` for each row of X.

        Pass ``init_score`` if, and only if, the model was fitted with one.
        """
        return self._model.decision_function(self._table(X, init_score))

    def predict_proba(self, X: TableLike, init_score: ArrayLike | None = None) -> Floats:
        """Return the class probabilities of each row, with columns in the order of ``classes_``."""
        log_odds = self.decision_function(X, init_score)
        probabilities: Floats = expit(log_odds[:, np.newaxis] * (-1.0, 1.0))
        return probabilities

    @on_one_model
    def predict(self, X: TableLike, init_score: ArrayLike | None = None) -> NDArray[Any]:
        """Return the more probable class label for each row.

        This cuts at a probability of 0.5, which a rare event may never reach. To use the cut-off
        that suits the model's metric, call `flag` instead.
        """
        is_greater = self.decision_function(X, init_score) > 0
        return self.classes_[is_greater.view(np.uint8)]

    @on_one_model
    def score(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        init_score: ArrayLike | None = None,
    ) -> float:
        """Compute the model's ``metric`` on X and y.

        Unlike most scikit-learn classifiers, this does not return the accuracy.

        For precision@k, an integer ``k`` refers to rows of the training set, so the same share of
        the rows of X is used here. With ``k=None``, ``k`` is the number of events in y.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The rows to score.
        y : array-like of shape (n_rows,)
            Their true labels.
        sample_weight : array-like of shape (n_rows,), optional
            The weight of each row.
        init_score : array-like of shape (n_rows,), optional
            The existing model's log-odds for these rows. Required if the model was fitted with an
            ``init_score``.
        """
        data = self._dataset(X, y, sample_weight, init_score)
        return self._measure(data.labels, self._model.decision_function(data.table), data.weights)

    def _measure(self, labels: Bools, scores: Floats, weights: Floats | None) -> float:
        rows = Scored(labels, scores, weights, thread_limit(self.n_jobs))
        return self._model.measure(rows, self.k is not None)

    @on_one_model
    def save(self, path: str | PathLike[str]) -> None:
        """Save the model as a JSON file, which `exactboost.load` and the Rust crate can read.

        If writing fails, any existing file at ``path`` is left intact.
        """
        self._described_model().save(path)

    def _described_model(self) -> _core.Model:
        model = self._model
        # A user's subclass is saved as the estimator that it extends.
        ours = next(cls for cls in type(self).__mro__ if cls.__module__.startswith("exactboost._"))
        params = {name: getattr(self, name, default) for name, default in defaults(ours).items()}
        saved = Description(ours.__name__, params, self.classes_, self._column_labels)
        return model.with_estimator(saved.to_json())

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
