"""What is done to a fitted model each month: calibration, the cut-off, and the check for drift."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from .. import _core
from .._inputs.arrays import optional_vector, row_weights
from .._inputs.named import periods_of
from .._inputs.row_order import check_row_order
from .._inputs.segments import read_segments
from .._inputs.tables import TableLike
from .._report.table import Report
from .._statistics.cutoffs import Cuts
from .._statistics.drift import Sets, drift_table
from .._statistics.scale import PointScale
from .explain import Explainable
from .fitted import on_one_model


class Upkeep(Explainable):
    @on_one_model
    def calibrate(
        self,
        X: TableLike | None = None,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        init_score: ArrayLike | None = None,
        *,
        event_rate: float | None = None,
    ) -> Self:
        """Return a copy of the model with recalibrated probabilities.

        Pass labelled rows as X and y, or pass a known ``event_rate``, with or without X.

        The new model ranks rows in the same order. Its cut-off moves with the scores, so the same
        rows are flagged. A policy, however, decides on the new probabilities. A scorecard keeps its
        scale of points to odds, so every total moves by the same whole number of points.

        Parameters
        ----------
        X : table, optional
            Recent rows, in the proportions in which they arrive. If they were undersampled, also
            pass ``sample_weight``.
        y : array-like, optional
            Their true labels. The new log-odds are the increasing linear function of the old
            log-odds that fits these labels best.
        sample_weight, init_score : array-like, optional
            As in `fit`.
        event_rate : float, optional
            The true event rate, instead of ``y``. All log-odds are shifted by the same amount. With
            X, the shift makes the mean predicted probability of X equal to ``event_rate``. Without
            X, ``event_rate`` is the rate in the population, and the shift goes from the event rate
            that the model was fitted at to this one. Use that form to correct a model that was
            trained on undersampled data.
        """
        if (y is None) == (event_rate is None):
            raise TypeError("calibrate takes either y or event_rate. Pass exactly one of the two.")
        if X is None:
            if not (y is None and sample_weight is None and init_score is None):
                raise TypeError(
                    "without X, calibrate takes only event_rate. To use y, sample_weight or "
                    "init_score, also pass the rows as X."
                )
            rate = _number("event_rate", event_rate)
            return self._with_core(_core.calibrate_to_prior(self._model, rate))
        check_row_order(X=X, sample_weight=sample_weight, init_score=init_score)
        if y is not None:
            data = self._dataset(X, y, sample_weight, init_score)
            return self._with_core(
                _core.calibrate(self._model, data.table, data.labels, data.weights)
            )
        table, weights = self._table(X, init_score), optional_vector(sample_weight, "sample_weight")
        rate = _number("event_rate", event_rate)
        return self._with_core(_core.calibrate_to_rate(self._model, table, rate, weights))

    @on_one_model
    def with_threshold(
        self,
        X: TableLike | None = None,
        y: ArrayLike | None = None,
        *,
        share: float | None = None,
        count: float | None = None,
        per: ArrayLike | None = None,
        fpr: float | None = None,
        recall: float | None = None,
        precision: float | None = None,
        probability: float | None = None,
        points: float | None = None,
        sample_weight: ArrayLike | None = None,
        init_score: ArrayLike | None = None,
    ) -> Self:
        """Return a copy of the model with a new cut-off for `flag`, chosen to meet a target.

        Pass exactly one target: ``share``, ``count``, ``fpr``, ``recall``, ``precision``,
        ``probability`` or ``points``. The scores do not change. Any policy that was set by
        `with_policy` is removed.

        Rows with tied scores are always flagged together. If no cut-off meets the target, a
        ValueError reports the nearest value that can be reached.

        Parameters
        ----------
        X, y : optional
            The rows on which to choose the cut-off, and their true labels. Use rows that the model
            was not trained on. ``share`` and ``count`` need only X, and ``probability`` and
            ``points`` need neither X nor y.
        share : float, optional
            Flag this share of the rows of X, as nearly as possible. It is an error if the nearest
            cut-off flags under half as many rows, or over 1.5 times as many.
        count : float, optional
            Flag this number of the rows of X, with the same tolerance as for ``share``.
        per : number or array-like, optional
            Makes ``count`` an average per day, or per any other period. Pass the number of periods
            that X covers, or the period of each row. Timestamps are grouped by date, and a day
            without any rows is not counted.
        fpr : float, optional
            Flag as many rows as possible while keeping the false-positive rate at or below this
            value.
        recall : float, optional
            Flag as few rows as possible while catching at least this share of the events.
        precision : float, optional
            Flag as many rows as possible while at least this share of the flagged rows are events.
        probability : float, optional
            Flag the rows whose probability of the event is at least this value.
        points : float, optional
            Flag the rows that have this many points or fewer. Only for a `Scorecard`.
        sample_weight, init_score : array-like, optional
            As in `fit`. With weights, every count is a sum of weights.
        """
        targets = {"share": share, "count": count, "fpr": fpr, "recall": recall}
        targets |= {"precision": precision, "probability": probability, "points": points}
        given = {name: _number(name, it) for name, it in targets.items() if it is not None}
        if len(given) != 1:
            raise TypeError(
                f"with_threshold takes exactly one of {', '.join(targets)} as its target, got "
                f"{', '.join(given) or 'none of them'}. Name the target, as in "
                "with_threshold(probability=0.3)."
            )
        ((name, wanted),), model = given.items(), self._model
        _check_target(name, wanted)
        if per is not None and name != "count":
            raise TypeError(
                f"per goes with count only, but the target is {name}. Remove per, or use count."
            )
        if name == "probability":
            risk = _least_risk_with(model, wanted)
        elif name == "points":
            risk = _risk_at(model, wanted)
        else:
            check_row_order(X=X, per=per, sample_weight=sample_weight, init_score=init_score)
            risk = self._cut_on_rows(name, wanted, X, y, per, sample_weight, init_score)
        return self._with_core(model.with_threshold(risk if model.pos_label else -risk))

    def _cut_on_rows(
        self, name: str, wanted: float, X: Any, y: Any, per: Any, weights: Any, init_score: Any
    ) -> float:
        """The cut-off that meets the target on these rows, in log-odds of the event."""
        model, needs_labels = self._model, name not in ("share", "count")
        if X is None or (needs_labels and y is None):
            raise TypeError(
                f"a target of {name} needs {'X and y' if needs_labels else 'X'} to choose the "
                "cut-off. Pass rows that the model was not trained on."
            )
        if needs_labels:
            data = self._dataset(X, y, None, init_score)
            table, events = data.table, data.labels == model.pos_label
            if len(events) != table.shape[0]:
                raise ValueError(f"y has {len(events)} labels for {table.shape[0]} rows")
        else:
            table, events = self._table(X, init_score), None
        risks = model.decision_function(table) * (1 if model.pos_label else -1)
        cuts = Cuts.of(risks, row_weights(weights, len(risks)), events)
        if not needs_labels:
            unit = cuts.flagged[-1] if name == "share" else _n_periods(per, len(risks))
            at = cuts.nearest(name, wanted, unit)
        elif cuts.events[-1] and cuts.others[-1]:
            at = cuts.meeting(name, wanted)
        else:
            raise ValueError(
                "y has only one class among the rows whose weight is above 0. Pass rows of both "
                "classes."
            )
        last, below = cuts.scores[at], cuts.scores[min(at + 1, len(cuts.scores) - 1)]
        # Midway, where no engine's rounding moves a row across it. A card's is a total of points.
        middle = last if model.is_card else (last + below) / 2
        return float(middle if middle > below else last)

    @on_one_model
    def drift(
        self,
        X: TableLike,
        by: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        init_score: ArrayLike | None = None,
    ) -> Report:
        """Measure how far the features and the score have drifted since training.

        You need neither the training set nor any labels, because the model stores the training
        distributions.

        Parameters
        ----------
        X : table
            The rows to compare with the training set.
        by : array-like, optional
            A date, a period or another label for each row. Drift is then measured separately for
            each period. Dates are grouped by day, or by month if there are more than 100 different
            days, or by year if there are more than 100 different months.
        sample_weight, init_score : array-like, optional
            As in `fit`.

        Returns
        -------
        table : Report
            One row per feature, and one for the model's score, named ``"(score)"``. With ``by``,
            there is one such row for each period. The columns are:

            - ``feature``: the name of the feature.
            - ``period``: the label of the period. Present only with ``by``.
            - ``rows``: the number of rows, or their total weight.
            - ``psi``: the population stability index against the training set. It is computed over
              deciles, or for a categorical feature over its most frequent levels (on a scorecard,
              over its groups of levels).
            - ``score_shift``: for the score, the change in the mean log-odds of the event. For a
              feature, the change in its mean effect on those log-odds, with the effects taken from
              `step_table`. The shift of a derived column is divided among its inputs in proportion
              to their ``psi``.
            - ``missing``, ``training_missing``: the share of missing values in X and in the
              training set.
            - ``unseen``, ``training_unseen``: the share of rows, in X and in the training set,
              whose category level is new or was too rare for the model to list.

            The features are sorted by ``psi``, largest first. For this sorting, dates that are
            simply later than in training do not count as drift. A change in their share of missing
            values does count, and so do dates more than twenty years before or after all the
            training dates.
        """
        check_row_order(X=X, by=by, sample_weight=sample_weight, init_score=init_score)
        model, table, names = self._model, self._table(X, init_score), self._feature_names()
        weights = row_weights(sample_weight, table.shape[0])
        periods, sets = None, Sets(np.zeros(len(weights), np.uint32), 1, weights)
        if by is not None:
            periods, of_row, _ = read_segments(by, len(weights))
            sets = Sets(of_row, len(periods), weights)
        shown = {at: names[at] for at in self._columns_in(X)}
        return drift_table(model, table, shown, sets, periods)

    def _columns_in(self, X: TableLike) -> Sequence[int]:
        """A column that the model does not use may be left out of a frame or a dict."""
        model, row = self._model, X[0] if isinstance(X, list) else X
        frame = nw.from_native(X, pass_through=True)
        labels = frame.columns if isinstance(frame, nw.DataFrame) else row
        if (
            model.feature_names is None
            or not isinstance(frame, nw.DataFrame)
            and not isinstance(row, Mapping)
        ):
            return range(model.n_features)
        known, used = set(labels), set(model.used_features())
        return [at for at, name in enumerate(model.feature_names) if name in known or at in used]


def _number(name: str, given: Any) -> float:
    if not isinstance(given, Real) or isinstance(given, bool):
        raise TypeError(f"{name} must be a number, got {given!r}")
    return float(given)


def _check_target(name: str, wanted: float) -> None:
    holds, rule = {
        "count": (0 < wanted < np.inf, "above 0"),
        "points": (np.isfinite(wanted), "finite"),
        "probability": (0 < wanted < 1, "above 0 and below 1"),
        "fpr": (0 <= wanted <= 1, "from 0 to 1"),
    }.get(name, (0 < wanted <= 1, "above 0 and at most 1"))
    if not holds:
        raise ValueError(f"invalid {name}: must be {rule}, got {wanted:g}")


def _least_risk_with(model: _core.Model, probability: float) -> float:
    """The least log-odds of the event that `predict_proba` gives at least this probability.

    ``logit`` does not undo ``expit`` to the last digit, and would lose the rows at the cut-off.
    """
    too_low, enough = logit(probability) + np.array([-1.0, 1.0])
    while too_low < (middle := (too_low + enough) / 2) < enough:
        if expit(middle) >= probability:
            enough = middle
        else:
            too_low = middle
    # A card takes a cut-off that is very near a total for that total, which may fall just short.
    sign = 1 if model.pos_label else -1
    if model.is_card and sign * model.with_threshold(sign * enough).threshold < enough:
        enough += (
            abs(PointScale.of(model).per_point) / 10 ** _core.card_scaling(model)["decimals"] / 2
        )
    return float(enough)


def _risk_at(model: _core.Model, points: float) -> float:
    """The log-odds of the event at a scorecard's total of points."""
    if not model.is_card:
        raise TypeError(
            "only a Scorecard has points. For this model, pass another target, such as probability."
        )
    return float(PointScale.of(model).risk(points))


def _n_periods(per: Any, n_rows: int) -> float:
    if per is None or isinstance(per, Real):
        if not 0 < (count := 1.0 if per is None else _number("per", per)) < np.inf:
            raise ValueError(f"invalid per: must be above 0, got {per!r}")
        return count
    return len(periods_of(per, n_rows).labels)
