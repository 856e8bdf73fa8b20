"""The scorecard."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._exports.exportable import check_texts
from .._inputs.arrays import optional_vector
from .._inputs.card import Columns, LevelGroups, MaxBins, Trends, card_params, refit_params
from .._inputs.eval_set import eval_dataset
from .._inputs.groups import encode_groups
from .._inputs.labels import match_labels
from .._inputs.params import CutPoints
from .._inputs.row_order import check_row_order
from .._inputs.tables import Dataset, TableLike, Training
from .._inputs.time import encode_time
from .._warnings import warn
from .base import BaseExactBoost
from .card_tables import Wordings
from .card_validation import CardValidation
from .parameters import parameter, with_parameters
from .progress import progress_bar

#: Odds of millions to 1: a greater threshold_ is meant as points.
_MOST_LOG_ODDS = 15
_BOOSTING = (
    "effort margin n_estimators n_rounds subsample max_features max_shift max_samples search "
    "early_stopping rescale"
).split()


@with_parameters
class Scorecard(CardValidation, BaseExactBoost):
    """An additive model with a few bins to a feature, in points that a person can add up.

    It bins each column under a trend, leaves out noise and near copies, and weighs the rest by a
    logistic regression. More points are safer: they make ``pos_label`` less likely.
    `decision_function` is an exact affine map of `points`. It takes no ``init_score``.
    """

    metric: str = parameter(
        "str",
        "What places the cut-off, what `score` reports, and what cuts and weights move on where "
        "that clearly helps: any of `ExactBoostClassifier`'s.",
        default="ks",
        kw_only=False,
    )
    auc_weight: float | None = parameter(
        "float", "The share of AUC beside the metric in those moves. By default, 0.3.", default=None
    )
    max_bins: MaxBins = parameter(
        "int or dict",
        "The most intervals or groups of levels of a feature, from 2 to 255. Missing and special "
        "values are extra. A dict gives it by column, and the other columns keep the default.",
        default=8,
    )
    min_bin_share: float = parameter(
        "float",
        "The least share of the training weight in an interval or a group of levels.",
        default=0.01,
    )
    min_bin_events: int = parameter(
        "int",
        "The fewest events in one, and the fewest non-events. Only overwhelming evidence, as of a "
        "knock-out rule, lets a bin off.",
        default=5,
    )
    max_n_features: int | None = parameter(
        "int",
        "The most features on the card. `summary` says why each other column is left out.",
        default=None,
    )
    keep: Columns = parameter(
        "list of names or positions", "Columns that are on the card in any case.", default=None
    )
    drop: Columns = parameter(
        "list of names or positions", "Columns that are never on the card.", default=None
    )
    cut_points: CutPoints = parameter(
        "dict",
        "Ascending cuts by column name or position, used exactly as given, whatever the limits on "
        "bins say. A value equal to a cut falls below it.",
        default=None,
    )
    level_groups: LevelGroups = parameter(
        "dict",
        "Lists of levels by column. Each list is one bin, and the fit groups the other levels.",
        default=None,
    )
    trends: Trends = parameter(
        "str or dict",
        'How the event\'s risk may move along a number, a date or an ordered category: "rising", '
        '"falling", "peak", "valley" or "free", for all columns or by column. "auto" follows '
        "``monotonic_cst``, or else rises or falls unless a turn is clearly better on unseen rows.",
        default="auto",
    )
    unseen: str = parameter(
        '{"neutral", "worst", "error"}',
        "What a level, a gap or a special value earns if training never saw it: the feature's "
        "average points, its fewest, or a ValueError.",
        default="neutral",
    )
    pdo: float = parameter(
        "float", "The points that double the odds against the event.", default=20
    )
    base_points: float = parameter(
        "float", "The points of a row whose odds are ``base_odds``.", default=600
    )
    base_odds: float = parameter(
        "float", "The odds against the event at ``base_points``, to 1.", default=50
    )
    decimals: int = parameter("int", "The decimal places of the points, up to 4.", default=0)

    def _train(self, params: dict[str, Any], training: Training) -> _core.Model:
        return _core.fit_scorecard(card_params(params, training.data.table), training)

    @property
    def threshold_(self) -> float:
        """The cut-off of `flag`, in log-odds of ``classes_[1]``. `with_threshold` takes points."""
        return self._model.threshold

    @threshold_.setter
    def threshold_(self, log_odds: float) -> None:
        model, summary = self._model.with_threshold(log_odds), self.summary()
        fewest, most = np.nansum(summary["min_points"]), np.nansum(summary["max_points"])
        scaling = _core.card_scaling(model)
        pdo, base_points, base_odds = scaling["pdo"], scaling["base_points"], scaling["base_odds"]
        safety = -log_odds if model.pos_label else log_odds
        is_reached = fewest <= base_points + pdo * (safety - np.log(base_odds)) / np.log(2) <= most
        if not is_reached and (abs(log_odds) > _MOST_LOG_ODDS or fewest <= log_odds <= most):
            raise ValueError(
                f"threshold_ is in log-odds, and no row can reach {log_odds:g}. For a cut-off in "
                f"points, use with_threshold(points={log_odds:g})."
            )
        self._core_model = model

    def edit(
        self, points: Mapping[tuple[str | int, str | int], float | str], reason: str | None = None
    ) -> Self:
        """A new card, in which some bins have other points. `edits` lists them.

        Each key is a feature and a bin: its label in `table`, a level that it lists, or its
        position within the feature. A level that is a number is written as text. Each value is a
        number, "neutral" for the feature's average points, or "worst" for its fewest. The file and
        the report keep the ``reason``. ``threshold_`` stays as it is.
        """
        if not isinstance(points, Mapping):
            raise TypeError(f"points must be a dict by (feature, bin), got {points!r}")
        if reason is not None:
            check_texts(reason=reason)
        edits = [(self._find(key, "points"), value) for key, value in points.items()]
        return self._with_core(_core.card_edit(self._model, edits, reason))

    def with_reasons(self, texts: Wordings) -> Self:
        """A new card, whose `reasons`, file, PMML and SQL give these in place of features' names.

        Each key is a feature, or a (feature, bin) as in `edit`, which takes precedence. Each value
        is a text, or a pair of a code and a text. Bins that share a reason add up their losses, so
        no applicant is told anything twice. Reasons that were given earlier stay, unless replaced.
        """
        return self._with_core(self._worded(texts))

    def rescale(
        self,
        *,
        pdo: float | None = None,
        base_points: float | None = None,
        base_odds: float | None = None,
        decimals: int | None = None,
    ) -> Self:
        """A new card on another scale of points. What is not given stays as it is.

        The bins, edits, probabilities and cut-off keep their meaning, as far as rounding allows.
        """
        given = dict(pdo=pdo, base_points=base_points, base_odds=base_odds, decimals=decimals)
        scaling = _core.card_scaling(self._model)
        scaling |= {name: value for name, value in given.items() if value is not None}
        return self._with_core(_core.card_rescale(self._model, scaling)).set_params(**scaling)

    def refit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        cut_points: CutPoints = None,
        level_groups: LevelGroups = None,
        trends: Trends = None,
        keep: Columns = None,
        drop: Columns = None,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
        eval_set: Sequence[Any] | None = None,
    ) -> Self:
        """A new card, whose points and ``threshold_`` are fitted again.

        The columns in ``cut_points``, ``level_groups`` and ``trends`` are binned anew, and they and
        those in ``keep`` are on the card. Those in ``drop`` are not. Every other feature keeps its
        bins, and every other column stays out. An edit to a number of points stays as far from the
        fitted points as it was. The other arguments are those of `fit`.
        """
        check_row_order(X=X, y=y, sample_weight=sample_weight, groups=groups, time=time)
        table, weights = self._fitting_table(X), optional_vector(sample_weight, "sample_weight")
        labels = match_labels(y, self.classes_)
        data = Dataset(table, labels, weights, encode_groups(groups), encode_time(time))
        held_out = eval_dataset(eval_set, (None, None, None), self.classes_, table)
        asked: dict[str, Any] = {"cut_points": cut_points, "level_groups": level_groups}
        asked |= {"trends": trends, "keep": keep, "drop": drop}
        lasting, params = refit_params(self._params(), asked, table, self.classes_)
        doubts: list[str] = []
        with progress_bar(self.verbose, type(self).__name__) as progress:
            training = Training(data, doubts.append, held_out, progress)
            model = _core.fit_scorecard(params, training, self._model)
        for message in doubts:
            warn(message)
        card = self._with_core(model)
        card.__dict__.update(lasting)
        return card

    def to_sql(  # type: ignore[override]
        self,
        dialect: str = "sqlite",
        *,
        table: str | None = None,
        reasons: int = 0,
        prefix: str = "",
    ) -> str:
        """One SQL expression that equals `points`, or with a ``table`` a whole query.

        A row that the card refuses gets NULL.

        Parameters
        ----------
        dialect : {"sqlite", "duckdb", "postgresql", "spark"}, default="sqlite"
            Columns go by ``feature_names_in_``, or else ``x0``, ``x1`` and so on.
        table : str, optional
            The name of a table or a view. The query gives its columns and then ``points``.
        reasons : int, default=0
            Adds so many of `reasons` to the query, as ``reason_1`` and so on. If the card has texts
            that differ from their codes, they follow as ``reason_1_text``.
        prefix : str, default=""
            Goes before the name of each output. It is needed if a column has such a name.
        """
        check_texts(dialect=dialect, prefix=prefix)
        if table is not None:
            check_texts(table=table)
            return _core.card_sql_query(self._model, dialect, table, prefix, reasons)
        if reasons:
            raise TypeError("an expression has only one value: for reasons, also give a table")
        return _core.card_sql(self._model, dialect)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The parameters of the boosting step that cards once had. One would hide a method.
        state = {name: it for name, it in state.items() if name not in _BOOSTING}
        # An earlier release kept this beside the model, and took any number for it.
        model = state.get("_core_model")
        if model and (threshold := state.pop("threshold_", model.threshold)) != model.threshold:
            state["_core_model"] = model.with_threshold(threshold)
        super().__setstate__(state)
        # A card from before there was a choice keeps its rule.
        if "unseen" not in state and self.__sklearn_is_fitted__():
            self.unseen = "missing"
