"""What is done to a fitted model each month: calibration, the cut-off, and the check for drift."""

import copy
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from .. import _core
from .._inputs.arrays import optional_vector, row_weights
from .._inputs.row_order import check_row_order
from .._inputs.segments import NO_LABEL, read_segments
from .._inputs.tables import TableLike
from .._report.table import Report
from .._statistics.cutoffs import Cuts
from .._statistics.drift import Sets, drift_table
from .explain import Explainable
from .fitted import on_one_model


class Upkeep(Explainable):
    @on_one_model
    def calibrate(
        self,
        X: TableLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        init_score: ArrayLike | None = None,
        *,
        event_rate: float | None = None,
    ) -> Self:
        """A new model whose probabilities fit these rows. It ranks and flags as this one does.

        A scorecard keeps its scale, so all its totals move by the same whole number of points.

        Parameters
        ----------
        X : table
            Recent rows, as they arrive. If they were undersampled, give their weights.
        y : array-like, optional
            Their labels. The new log-odds are the rising line of the old ones that fits them best.
        sample_weight, init_score : array-like, optional
            As in `fit`.
        event_rate : float, optional
            In place of ``y``: the share of these rows that are events. All log-odds move by the
            one amount that makes it their mean probability.
        """
        if (y is None) == (event_rate is None):
            raise TypeError("calibrate takes either y or event_rate")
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
        """A new model whose `flag` meets one target. Its scores are this one's.

        Equal scores stay together. If no cut-off meets the target, the error gives the nearest.

        Parameters
        ----------
        X, y : optional
            Rows that the fit has not seen. ``share`` and ``count`` need only X, and
            ``probability`` and ``points`` need neither.
        share, count : float, optional
            Flag as nearly as possible this share, or this many, of the rows. A miss by more than
            half of it is an error.
        per : number or array-like, optional
            Makes ``count`` an average: the number of days that X covers, or each row's day. Any
            other period will do. Times count by their date.
        fpr : float, optional
            Flag as many rows as possible, but at most this share of those that are not events.
        recall : float, optional
            Flag as few rows as possible, but at least this share of the events.
        precision : float, optional
            Flag as many rows as possible, of which at least this share are events.
        probability : float, optional
            Flag the rows that have at least this probability of the event.
        points : float, optional
            On a scorecard, flag the rows that have this many points or fewer.
        sample_weight, init_score : array-like, optional
            As in `fit`. Counts are sums of weights.
        """
        targets = {"share": share, "count": count, "fpr": fpr, "recall": recall}
        targets |= {"precision": precision, "probability": probability, "points": points}
        given = {name: _number(name, it) for name, it in targets.items() if it is not None}
        if len(given) != 1:
            raise TypeError(f"with_threshold takes one of {', '.join(targets)}; got {list(given)}")
        ((name, wanted),), model = given.items(), self._model
        _check_target(name, wanted)
        if per is not None and name != "count":
            raise TypeError(f"per goes with count, not with {name}")
        if name == "probability":
            risk = float(logit(wanted))
        elif name == "points":
            risk = _risk_at(model, wanted)
        else:
            check_row_order(X=X, per=per, sample_weight=sample_weight, init_score=init_score)
            risk = self._cut_on_rows(name, wanted, X, y, per, sample_weight, init_score)
        return self._with_core(model.with_threshold(risk if model.pos_label else -risk))

    def _cut_on_rows(
        self, name: str, wanted: float, X: Any, y: Any, per: Any, weights: Any, init_score: Any
    ) -> float:
        """In log-odds of the event."""
        model, needs_labels = self._model, name not in ("share", "count")
        if X is None or (needs_labels and y is None):
            raise TypeError(
                f"{name} needs {'X and y' if needs_labels else 'X'} to place the cut-off"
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
            raise ValueError("y has only one class with any weight, and both classes are needed")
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
        """How far these rows lie from the training rows. It needs neither those nor any labels.

        There is a line for each ``feature``, and one for ``"(score)"``, from the largest ``psi``
        down. A date that has just moved on is ranked by its gaps alone.

        - ``psi`` is the population stability index, over deciles, or over the most frequent
          levels or a card's groups of them.
        - ``score_shift`` is how far the mean log-odds of the event have moved, or for a feature the
          mean of its step function. A derived column's is shared among its inputs, by their
          ``psi``.
        - ``missing`` is the share of gaps, and ``unseen`` that of levels which are new, or were too
          rare to be listed. ``training_missing`` and ``training_unseen`` are the same in training.

        Parameters
        ----------
        X : table
            The rows, whose number or weight is in the column ``rows``.
        by : array-like, optional
            A date, a period or another label for each row. Each feature then has a line for each
            ``period``. Dates go by day, or by month if there are over 100 days.
        sample_weight, init_score : array-like, optional
            As in `fit`.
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

    def _with_core(self, model: _core.Model) -> Self:
        # The old core is not copied, since nothing can change it.
        new = copy.deepcopy(self, {id(self._model): self._model})
        new._set_model(model, new.classes_)
        return new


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


def _risk_at(model: _core.Model, points: float) -> float:
    """A card's log-odds of the event."""
    if not model.is_card:
        raise TypeError("only a Scorecard has points: give another target, such as probability")
    scaling = _core.card_scaling(model)
    above_base = (scaling["base_points"] - points) * np.log(2) / scaling["pdo"]
    return float(above_base - np.log(scaling["base_odds"]))


def _n_periods(per: Any, n_rows: int) -> float:
    if per is None or isinstance(per, Real):
        if not 0 < (count := 1.0 if per is None else _number("per", per)) < np.inf:
            raise ValueError(f"invalid per: must be above 0, got {per!r}")
        return count
    labels = read_segments(per, n_rows, "per", None).labels
    if NO_LABEL in labels:
        raise ValueError("per has a missing label: give each row its day, or the number of days")
    return len(labels)
