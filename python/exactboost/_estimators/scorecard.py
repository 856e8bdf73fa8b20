"""The scorecard."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._exports.exportable import check_texts
from .._inputs.arrays import Floats, optional_vector
from .._inputs.card import Columns, LevelGroups, MaxBins, Trends, card_params, refit_params
from .._inputs.eval_set import eval_dataset
from .._inputs.groups import encode_groups
from .._inputs.labels import match_labels
from .._inputs.params import CutPoints, core_params
from .._inputs.row_order import check_row_order
from .._inputs.tables import Dataset, TableLike, Training
from .._inputs.time import TimeLike, encode_time, with_time
from .._statistics.scale import PointScale
from .._warnings import warn
from .base import BaseExactBoost
from .card_validation import CardValidation
from .explain import Wordings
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
    """A credit scorecard: a few bins for each feature, and points that a person can add up.

    `fit` divides each column into bins whose event rates follow a trend. It leaves out columns that
    are noise or near duplicates of another column, and weights the remaining ones by logistic
    regression.

    More points mean lower risk, that is, a lower probability of ``pos_label``. `decision_function`
    is exactly a linear function of `points`, plus a constant. A scorecard does not accept an
    ``init_score``.
    """

    metric: str = parameter(
        "str",
        "The metric that determines the cut-off and that `score` reports. The bin edges and the "
        "feature weights are also adjusted to improve it, where that clearly helps. It can be any "
        "metric that `ExactBoostClassifier` accepts.",
        default="ks",
        kw_only=False,
    )
    auc_weight: float | None = parameter(
        "float",
        "The bin edges and the feature weights are adjusted on a mix of ``metric`` and AUC, and "
        "this is the share of AUC in the mix. The default is 0.3, or 0.05 for a small card whose "
        "metric concerns the top of the list.",
        default=None,
    )
    max_bins: MaxBins = parameter(
        "int or dict",
        "The maximum number of bins of a feature, from 2 to 255. This counts intervals or groups "
        "of category levels. The bins for missing and special values come on top. Pass a dict to "
        "set it for some columns, and leave the others at the default.",
        default=8,
    )
    min_bin_share: float = parameter(
        "float",
        "The minimum share of the total training weight in each interval or group of levels.",
        default=0.01,
    )
    min_bin_events: int = parameter(
        "int",
        "The minimum number of events, and also of non-events, in each interval or group of "
        "levels. A bin may have fewer only if the evidence for it is overwhelming, as with a "
        "knock-out rule.",
        default=5,
    )
    max_n_features: int | None = parameter(
        "int",
        "The maximum number of features on the scorecard. `summary` gives the reason why each of "
        "the other columns was left out.",
        default=None,
    )
    keep: Columns = parameter(
        "list of names or positions", "Columns that are always put on the scorecard.", default=None
    )
    drop: Columns = parameter(
        "list of names or positions", "Columns that are never put on the scorecard.", default=None
    )
    cut_points: CutPoints = parameter(
        "dict",
        "Your own bin edges: a dict that maps a column name or position to an ascending list. "
        "They are used exactly as given, regardless of the limits on the number and size of bins. "
        "A value equal to an edge falls in the lower bin.",
        default=None,
    )
    level_groups: LevelGroups = parameter(
        "dict",
        "Your own groups of category levels: a dict that maps a column to a list of lists of "
        "levels. Each inner list becomes one bin. Levels that you do not list are grouped "
        "automatically.",
        default=None,
    )
    trends: Trends = parameter(
        "str or dict",
        "How the risk of the event may change along a numeric, date or ordered categorical "
        'column: "rising", "falling", "peak", "valley" or "free". Pass one string for all '
        'columns, or a dict by column. "auto" follows ``monotonic_cst`` where that is set. '
        "Elsewhere it chooses rising or falling, unless a peak or a valley is clearly better on "
        "out-of-fold data.",
        default="auto",
    )
    unseen: str = parameter(
        '{"neutral", "worst", "error"}',
        "How to score a category level, a missing value or a special value that did not occur in "
        'the training set. "neutral" gives it the feature\'s average points, "worst" gives it '
        'the feature\'s lowest points, and "error" raises a ValueError.',
        default="neutral",
    )
    pdo: float = parameter(
        "float",
        "Points to double the odds: the increase in points that doubles the odds of non-event to "
        "event (good to bad).",
        default=20,
    )
    base_points: float = parameter(
        "float", "The points of a row whose odds equal ``base_odds``.", default=600
    )
    base_odds: float = parameter(
        "float",
        "The odds of non-event to event at ``base_points``. For example, 50 means 50 to 1.",
        default=50,
    )
    decimals: int = parameter(
        "int", "The number of decimal places in the points, from 0 to 4.", default=0
    )

    def _train(self, params: dict[str, Any], training: Training) -> _core.Model:
        return _core.fit_scorecard(card_params(params, training.data.table), training)

    @property
    def threshold_(self) -> float:
        """The cut-off that `flag` uses, in log-odds of ``classes_[1]``.

        To set a cut-off in points, use ``with_threshold(points=...)``.
        """
        return self._model.threshold

    @threshold_.setter
    def threshold_(self, log_odds: float) -> None:
        model, summary = self._model.with_threshold(log_odds), self.summary()
        fewest, most = np.nansum(summary["min_points"]), np.nansum(summary["max_points"])
        points = PointScale.of(model).points(log_odds if model.pos_label else -log_odds)
        is_reached = fewest <= points <= most
        if not is_reached and (abs(log_odds) > _MOST_LOG_ODDS or fewest <= log_odds <= most):
            raise ValueError(
                "threshold_ is in log-odds, and no row on this scorecard can reach log-odds of "
                f"{log_odds:g}. If you meant a cut-off in points, use "
                f"with_threshold(points={log_odds:g})."
            )
        self._core_model = model

    def edit(
        self, points: Mapping[tuple[str | int, str | int], float | str], reason: str | None = None
    ) -> Self:
        """Return a copy of the scorecard in which you have overridden the points of some bins.

        ``threshold_`` does not change. Use `edits` to list the overrides.

        Parameters
        ----------
        points : dict
            Maps a ``(feature, bin)`` pair to the bin's new points.

            Identify the bin by its label in `table`, by one of the category levels in it, or by its
            position among the feature's bins. Write a numeric level as a string, so that it is not
            taken for a position.

            The new points are a number, "neutral" for the feature's average points, or "worst" for
            the feature's lowest points.
        reason : str, optional
            Why you made the change. It is kept in the saved file and shown in the report.
        """
        if not isinstance(points, Mapping):
            raise TypeError(
                f"points must be a dict that maps (feature, bin) to the new points, got {points!r}"
            )
        if reason is not None:
            check_texts(reason=reason)
        edits = [(self._find(key, "points"), value) for key, value in points.items()]
        return self._with_core(_core.card_edit(self._model, edits, reason))

    def with_reasons(self, texts: Wordings) -> Self:
        """Return a copy of the scorecard that uses your own reason codes and texts.

        They replace the feature names in `reasons`, in the saved file and in the PMML and SQL
        exports. If several bins share a reason, their lost points are added up, so an applicant is
        never given the same reason twice. Reasons from an earlier call are kept unless you replace
        them.

        Parameters
        ----------
        texts : dict
            Each key is a feature, or a ``(feature, bin)`` pair as in `edit`. The reason for a bin
            takes precedence over the reason for its feature. Each value is a ``(code, text)`` pair,
            or a single string that serves as both.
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
        """Return a copy of the scorecard with its points on a different scale.

        The bins stay the same. The edits, the probabilities and the cut-off carry over to the new
        scale, up to the rounding of the points.

        Parameters
        ----------
        pdo, base_points, base_odds, decimals : optional
            New values for the `Scorecard` parameters of the same names. Any that you leave out keep
            their current values.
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
        time: TimeLike = None,
        eval_set: Sequence[Any] | None = None,
    ) -> Self:
        """Return a copy of the scorecard with its points fitted again on X and y.

        The columns that you name in ``cut_points``, ``level_groups`` or ``trends`` are binned
        again, and are put on the scorecard. All other features keep their bins. A column that was
        left out stays out, unless you name it in one of those arguments or in ``keep``.

        A cut-off or a policy that you have set is kept. If you edited a bin to a number of points,
        the size of the edit is kept: a bin to which you added 5 points gets its newly fitted points
        plus 5.

        Parameters
        ----------
        X, y, sample_weight
            The training set, as in `fit`. X must have all the original columns.
        cut_points, level_groups, trends : optional
            New settings for the columns to bin again, in the same form as the `Scorecard`
            parameters of the same names.
        keep : list of names or positions, optional
            Columns to put on the scorecard.
        drop : list of names or positions, optional
            Columns to remove from the scorecard.
        groups, time, eval_set : optional
            As in `fit`.
        """
        data = self._fitting_data(X, y, sample_weight, groups, time)
        table = data.table
        held_out = eval_dataset(eval_set, (None, None, None), self.classes_, table)
        asked: dict[str, Any] = {"cut_points": cut_points, "level_groups": level_groups}
        asked |= {"trends": trends, "keep": keep, "drop": drop}
        lasting, params = refit_params(with_time(self._params(), time), asked, table, self.classes_)
        doubts: list[str] = []
        with progress_bar(self.verbose, type(self).__name__) as progress:
            training = Training(data, doubts.append, held_out, progress)
            model = _core.fit_scorecard(params, training, self._model)
        for message in doubts:
            warn(message)
        card = self._with_core(model)
        card.__dict__.update(lasting)
        return card

    def _fitting_data(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        time: TimeLike,
    ) -> Dataset:
        """Converts labelled rows to fit the card's columns on again."""
        check_row_order(X=X, y=y, sample_weight=sample_weight, groups=groups, time=time)
        table, weights = self._fitting_table(X), optional_vector(sample_weight, "sample_weight")
        labels = match_labels(y, self.classes_)
        return Dataset(table, labels, weights, encode_groups(groups), encode_time(time))

    def _held_out_woe(self, data: Dataset, time: TimeLike) -> Floats:
        """As `woe` of the training rows, but each from a card that was fitted without its fold."""
        given = with_time(self._params(), time)
        params = card_params(core_params(given, data.table, self.classes_), data.table)
        # The card's own fit has already given the warnings.
        return _core.card_held_out_woe(params, Training(data, lambda _: None), self._model)

    def to_sql(  # type: ignore[override]
        self,
        dialect: str = "sqlite",
        *,
        table: str | None = None,
        reasons: int = 0,
        prefix: str = "",
    ) -> str:
        """Return SQL that computes `points`, as one expression or as a whole query.

        The SQL gives NULL for a row that the scorecard refuses to score, such as a row with an
        unseen level when ``unseen="error"``.

        Parameters
        ----------
        dialect : {"sqlite", "duckdb", "postgresql", "spark"}, default="sqlite"
            The database to write for. The SQL refers to the columns by ``feature_names_in_``, or as
            ``x0``, ``x1`` and so on if X had no column names.
        table : str, optional
            The name of a table or a view. If it is given, the result is a query that returns the
            table's columns, ``flag``, ``points``, any reasons and, if the scorecard has a policy,
            ``expected_value``. Otherwise the result is one expression for the points.
        reasons : int, default=0
            The number of reason codes to add to the query, as the columns ``reason_1``,
            ``reason_2`` and so on. If the reason texts differ from their codes, the texts are added
            too, as ``reason_1_text`` and so on. Requires ``table``.
        prefix : str, default=""
            A prefix for the name of each output column. You need one if an input column has the
            same name as an output, such as ``points``.
        """
        check_texts(dialect=dialect, prefix=prefix)
        if table is not None:
            check_texts(table=table)
            return _core.card_sql_query(self._exported_model(), dialect, table, prefix, reasons)
        if reasons:
            raise TypeError(
                "without a table, to_sql returns one expression for the points, which cannot "
                f"include reasons. To get reasons={reasons!r}, also give a table, as in "
                "table='applicants'."
            )
        return _core.card_sql(self._exported_model(), dialect)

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
