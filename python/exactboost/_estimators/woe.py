"""Weights of evidence as a step of a pipeline."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted

from .._inputs.arrays import Floats
from .._inputs.card import LevelGroups, MaxBins, Trends
from .._inputs.frames import collected
from .._inputs.params import CategoricalFeatures, CutPoints, SpecialValues
from .._inputs.tables import TableLike, as_table
from .._inputs.time import TimeLike
from .._report.table import Report
from .cloning import KnowsCloning
from .parameters import parameter, with_parameters
from .plain_dates import StoresPlainDates
from .scorecard import Scorecard

_CARD = Scorecard._parameters


@with_parameters
class WoETransformer(OneToOneFeatureMixin, TransformerMixin, KnowsCloning, StoresPlainDates):
    """A transformer that replaces each value by the weight of evidence (WoE) of its bin.

    The columns are binned in the same way as by `Scorecard`. The WoE is positive for a bin that is
    safer than average, and 0 for a value that was not seen in training.

    `fit_transform` uses cross-fitting, so its result differs from calling `fit` and then
    `transform`. Use `fit_transform` for the training set, and `transform` for new rows.

    Attributes
    ----------
    card_ : Scorecard
        The fitted scorecard that provides the bins.
    n_features_in_ : int
        The number of columns that X had in `fit`.
    feature_names_in_ : ndarray of str
        The names of the columns that X had in `fit`. Defined only if X had column names.
    """

    _parameters: ClassVar[dict[str, Any]]

    select: bool = parameter(
        "bool",
        "If True, the output has only the columns that a `Scorecard` would select. If False, it "
        "has every column.",
        default=False,
    )
    max_bins: MaxBins = _CARD["max_bins"]
    min_bin_share: float = _CARD["min_bin_share"]
    min_bin_events: int = _CARD["min_bin_events"]
    cut_points: CutPoints = _CARD["cut_points"]
    level_groups: LevelGroups = _CARD["level_groups"]
    trends: Trends = _CARD["trends"]
    categorical_features: CategoricalFeatures = _CARD["categorical_features"]
    special_values: SpecialValues = _CARD["special_values"]
    time: str | int | None = _CARD["time"]
    count_weights: bool | None = _CARD["count_weights"]
    pos_label: Any = _CARD["pos_label"]
    pos_index: int | None = _CARD["pos_index"]
    n_jobs: int | None = _CARD["n_jobs"]

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        time: TimeLike = None,
    ) -> Self:
        """Find the bins and their weights of evidence.

        The arguments have the same meaning as in `Scorecard.fit`.
        """
        self._check_event(y)
        X, params = collected(X), {name: getattr(self, name) for name in self._parameters}
        if not params.pop("select"):
            table = as_table(X, None, self.n_jobs)
            params["keep"] = table.names or table.labels or range(table.shape[1])
        self.card_ = Scorecard(**params).fit(X, y, sample_weight, groups=groups, time=time)
        self.__dict__.pop("feature_names_in_", None)
        for name in {"n_features_in_", "feature_names_in_", "time_"} & vars(self.card_).keys():
            setattr(self, name, getattr(self.card_, name))
        return self

    def fit_transform(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        time: TimeLike = None,
    ) -> Floats:
        """Fit the transformer, and return out-of-fold weights of evidence for the training set.

        The rows are split into four folds. Each fold is encoded with bins and weights of evidence
        that were computed on the other three, as in scikit-learn's ``TargetEncoder``, so a row's
        own label never leaks into its encoding. The rows of a group stay in the same fold, and so
        do exact duplicates.
        """
        X = collected(X)
        self.fit(X, y, sample_weight, groups=groups, time=time)
        data = self.card_._fitting_data(X, y, sample_weight, groups, time)
        return self.card_._held_out_woe(data, time)

    def transform(self, X: TableLike) -> Floats:
        """Return the weights of evidence of new rows.

        `get_feature_names_out` gives the names of the output columns.
        """
        check_is_fitted(self)
        return self.card_.woe(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of the columns that `transform` outputs."""
        names: NDArray[np.object_] = super().get_feature_names_out(input_features)
        return names[self.card_._model.used_features()]

    def table(self) -> Report:
        """Return a table of the bins, with the columns of `Scorecard.table` except ``points``."""
        check_is_fitted(self)
        return Report({name: it for name, it in self.card_.table().items() if name != "points"})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
