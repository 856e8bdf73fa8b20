"""The scorecard."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

from numpy.typing import ArrayLike

from .. import _core
from .._exports.exportable import check_texts
from .._inputs.arrays import optional_vector
from .._inputs.card import LevelGroups, MaxBins, Trends, card_params, overridden
from .._inputs.eval_set import eval_dataset
from .._inputs.groups import encode_groups
from .._inputs.labels import match_labels
from .._inputs.params import (
    CategoricalFeatures,
    CutPoints,
    MonotonicCst,
    RandomState,
    SpecialValues,
    core_params,
)
from .._inputs.row_order import check_row_order
from .._inputs.tables import Dataset, TableLike, Training
from .._warnings import warn
from .base import BaseExactBoost
from .card_tables import CardTables
from .progress import progress_bar

_BOOSTING = (
    "effort margin n_estimators n_rounds subsample max_features max_shift max_samples search "
    "early_stopping rescale"
).split()


class Scorecard(CardTables, BaseExactBoost):
    """An additive model with a few bins to a feature, in points that a person can add up.

    It bins each column under a trend, leaves out noise and near copies, fits the points together,
    and improves them on the exact metric. More points are safer: they make ``pos_label``
    less likely. `decision_function` is an exact affine map of `points`. It takes no ``init_score``.

    Parameters
    ----------
    metric : str, default="ks"
        What the fit maximises, and what `score` reports: any of `ExactBoostClassifier`'s.
    max_bins : int or dict, default=8
        The most intervals or groups of levels of a feature. Missing and special values are extra.
        A dict gives it by column name or position, and the other columns keep the default.
    min_bin_share : float, default=0.01
        The least share of the training weight in an interval or a group of levels.
    max_n_features : int, optional
        The most features on the card. `summary` says why each other column is left out.
    cut_points : dict, optional
        Ascending cuts by column name or position, used exactly as given, whatever ``max_bins``
        and ``min_bin_share`` say. A value equal to a cut falls below it.
    level_groups : dict, optional
        Lists of levels by column. Each list is one bin, and the fit groups the other levels.
    trends : str or dict, default="auto"
        How the event's risk may move along a numeric column: "rising", "falling", "peak",
        "valley" or "free", for all columns or by column. "auto" takes the simplest of the first
        four that the data supports, or follows ``monotonic_cst``.
    unseen : {"neutral", "worst", "missing", "error"}, default="neutral"
        What a level, a gap or a special value earns if training never saw it: the feature's
        average points, its fewest, those of its missing values, or a ValueError.
    pdo : float, default=20
        The points that double the odds against the event.
    base_points, base_odds : float, default=600 and 50
        A row with ``base_points`` has odds of ``base_odds`` to 1 against the event.
    decimals : int, default=0
        The decimal places of the points, up to 4.
    monotonic_cst : dict or list, optional
        As everywhere, 1 where the log-odds of ``classes_[1]`` may only rise with a column. If that
        class is the event, the points then only fall.

    The other parameters, and the attributes, are those of `ExactBoostClassifier`.
    """

    def __init__(
        self,
        metric: str = "ks",
        *,
        max_bins: MaxBins = 8,
        min_bin_share: float = 0.01,
        max_n_features: int | None = None,
        cut_points: CutPoints = None,
        level_groups: LevelGroups = None,
        trends: Trends = "auto",
        unseen: str = "neutral",
        pdo: float = 20,
        base_points: float = 600,
        base_odds: float = 50,
        decimals: int = 0,
        k: float | None = None,
        max_fpr: float = _core.MAX_FPR,
        auc_weight: float | None = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        monotonic_cst: MonotonicCst = None,
        special_values: SpecialValues = None,
        count_weights: bool | None = None,
        pos_label: Any = None,
        pos_index: int | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.metric, self.k, self.max_fpr = metric, k, max_fpr
        self.max_bins, self.min_bin_share = max_bins, min_bin_share
        self.max_n_features, self.cut_points = max_n_features, cut_points
        self.level_groups, self.trends, self.unseen = level_groups, trends, unseen
        self.pdo, self.base_points, self.base_odds = pdo, base_points, base_odds
        self.decimals, self.auc_weight = decimals, auc_weight
        self.categorical_features = categorical_features
        self.monotonic_cst, self.special_values = monotonic_cst, special_values
        self.count_weights = count_weights
        self.pos_label = pos_label
        self.pos_index = pos_index
        self.n_jobs, self.random_state, self.verbose = n_jobs, random_state, verbose

    def _train(self, params: dict[str, Any], training: Training) -> _core.Model:
        return _core.fit_scorecard(card_params(params, training.data.table), training)

    def edit(self, points: Mapping[tuple[str | int, str | int], float | str]) -> Self:
        """A new card, in which some bins have other points. `edits` lists them.

        Each key is a feature and a bin: its label in `table`, a level that it lists, or its
        position within the feature. A level that is a number is written as text. Each value is a
        number, "neutral" for the feature's average points, or "worst" for its fewest.
        ``threshold_`` stays as it is.
        """
        if not isinstance(points, Mapping):
            raise TypeError(f"points must be a dict by (feature, bin), got {points!r}")
        edits = [(self._find(key, "points"), value) for key, value in points.items()]
        return self._with_model(_core.card_edit(self._model, edits))

    def refit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        cut_points: CutPoints = None,
        level_groups: LevelGroups = None,
        groups: ArrayLike | None = None,
        eval_set: Sequence[Any] | None = None,
    ) -> Self:
        """A new card, with the columns in ``cut_points`` and ``level_groups`` binned anew.

        Every other feature keeps its bins and its edits, and all the points are fitted again. A
        column that was left out joins the card only if it is named here. ``threshold_`` is chosen
        again. The other arguments are those of `fit`.
        """
        check_row_order(X=X, y=y, sample_weight=sample_weight, groups=groups)
        table, weights = self._fitting_table(X), optional_vector(sample_weight, "sample_weight")
        data = Dataset(table, match_labels(y, self.classes_), weights, encode_groups(groups))
        held_out = eval_dataset(eval_set, (None, None, None), self.classes_, table)
        anew: dict[str, Any] = {"cut_points": cut_points, "level_groups": level_groups}
        params = core_params(self.get_params(deep=False) | anew, table, self.classes_)
        doubts: list[str] = []
        with progress_bar(self.verbose, type(self).__name__) as progress:
            training = Training(data, doubts.append, held_out, progress)
            model = _core.fit_scorecard(card_params(params, table), training, self._model)
        for message in doubts:
            warn(message)
        card = self._with_model(model)
        for name, given in anew.items():
            setattr(card, name, overridden(getattr(card, name), given, table, name))
        return card

    def _with_model(self, model: _core.Model) -> Self:
        card = copy.deepcopy(self)
        card._set_model(model, card.classes_)
        return card

    def to_sql(self, dialect: str = "sqlite") -> str:  # type: ignore[override]
        """One SQL expression that equals `points`. It is NULL for a row that the card refuses.

        ``dialect`` is "sqlite", "duckdb", "postgresql" or "spark".
        """
        check_texts(dialect=dialect)
        return _core.card_sql(self._model, dialect)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The parameters of the boosting step that cards once had. One would hide a method.
        super().__setstate__({name: it for name, it in state.items() if name not in _BOOSTING})
        # A card from before there was a choice keeps its rule.
        if "unseen" not in state and self.__sklearn_is_fitted__():
            self.unseen = "missing"
