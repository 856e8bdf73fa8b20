"""Weights of evidence as a step of a pipeline."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted

from .._inputs.arrays import Floats
from .._inputs.card import LevelGroups, MaxBins, Trends
from .._inputs.frames import collected
from .._inputs.params import CategoricalFeatures, CutPoints, SpecialValues
from .._inputs.tables import TableLike, as_table
from .._report.table import Report
from .parameters import parameter, with_parameters
from .scorecard import Scorecard

_CARD = Scorecard._parameters


@with_parameters
class WoETransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Replaces each value by the weight of evidence of its bin, with a `Scorecard`'s binning.

    The weight is positive where a bin is safer than the average, and 0 for an unseen value.

    Attributes
    ----------
    card_ : Scorecard
        The card whose bins these are.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Set only if X had column names.
    """

    _parameters: ClassVar[dict[str, Any]]

    select: bool = parameter(
        "bool", "Whether to give only the columns that a card would take.", default=False
    )
    max_bins: MaxBins = _CARD["max_bins"]
    min_bin_share: float = _CARD["min_bin_share"]
    min_bin_events: int = _CARD["min_bin_events"]
    cut_points: CutPoints = _CARD["cut_points"]
    level_groups: LevelGroups = _CARD["level_groups"]
    trends: Trends = _CARD["trends"]
    categorical_features: CategoricalFeatures = _CARD["categorical_features"]
    special_values: SpecialValues = _CARD["special_values"]
    count_weights: bool | None = _CARD["count_weights"]
    pos_label: Any = _CARD["pos_label"]
    n_jobs: int | None = _CARD["n_jobs"]

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> Self:
        """Finds the bins. The arguments are those of `Scorecard.fit`."""
        X, params = collected(X), {name: getattr(self, name) for name in self._parameters}
        if not params.pop("select"):
            table = as_table(X, None, self.n_jobs)
            params["keep"] = table.names or table.labels or range(table.shape[1])
        self.card_ = Scorecard(**params).fit(X, y, sample_weight, groups=groups, time=time)
        self.__dict__.pop("feature_names_in_", None)
        for name in {"n_features_in_", "feature_names_in_"} & vars(self.card_).keys():
            setattr(self, name, getattr(self.card_, name))
        return self

    def transform(self, X: TableLike) -> Floats:
        """The weights of evidence, in the columns of `get_feature_names_out`."""
        check_is_fitted(self)
        return self.card_.woe(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the columns that `transform` gives."""
        names: NDArray[np.object_] = super().get_feature_names_out(input_features)
        return names[self.card_._model.used_features()]

    def table(self) -> Report:
        """Every bin, as in `Scorecard.table` but without points."""
        check_is_fitted(self)
        return Report({name: it for name, it in self.card_.table().items() if name != "points"})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
