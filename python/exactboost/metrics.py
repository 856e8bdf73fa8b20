"""Exact ranking metrics for the scores of any model, and scorers for scikit-learn.

The functions in this module share these arguments:

- ``y_true`` holds the true class of each row, as any two labels.
- ``y_score`` holds the score of each row, such as a probability, log-odds or points.
- ``pos_label`` is the label of the event (the positive class). The default is the greater of the
  two labels.
- ``higher_is_event`` gives the direction of the scores. By default, a higher score means that the
  event is more likely. Pass False if a lower score does, as with a scorecard's points. If you leave
  it at None and the scores clearly run the other way, you get a warning, except from `auc` and the
  two-sided `ks`.
- ``sample_weight`` holds the weight of each row. With weights, every count of rows becomes a sum of
  weights.
"""

from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._estimators.scorer import Scorer
from ._inputs.arrays import row_weights
from ._inputs.labels import as_scored
from ._inputs.row_order import check_row_order
from ._statistics.cutoffs import amounts
from ._statistics.intervals import Comparison, Interval, compare, confidence_interval
from ._statistics.queues import read_gains, share_taken, taken_per_period

__all__ = [
    "Comparison",
    "Interval",
    "auc",
    "average_precision",
    "capture_at_k",
    "compare",
    "confidence_interval",
    "ks",
    "margin_loss",
    "net_value",
    "partial_auc",
    "precision_at_k",
    "recall_at_fpr",
    "scorer",
]


def auc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> float:
    """Compute the area under the ROC curve (AUC).

    This is the share of (event, non-event) pairs in which the event is ranked as the riskier row. A
    tied pair counts as one half. See `exactboost.metrics` for the arguments.
    """
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    # A value below one half says it plainly enough.
    return _core.evaluate(rows._replace(on_reversed=None), "auc", None)


def ks(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
    two_sided: bool = False,
) -> float:
    """Compute the Kolmogorov-Smirnov (KS) statistic.

    This is the largest value, over all cut-offs, of the share of events above the cut-off minus the
    share of non-events above it. A cut-off never separates tied scores. See `exactboost.metrics`
    for the shared arguments.

    Parameters
    ----------
    two_sided : bool, default=False
        If True, take the largest absolute difference between the two shares, as
        ``scipy.stats.ks_2samp`` does.
    """
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    return (
        _core.two_sided_ks(rows._replace(on_reversed=None))
        if two_sided
        else _core.evaluate(rows, "ks", None)
    )


def precision_at_k(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: float | None = None,
    per: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> float:
    """Compute the share of events among the ``k`` rows with the highest scores.

    If the ``k``-th row is tied with others, the result is the expected precision when the tie is
    broken at random. See `exactboost.metrics` for the shared arguments.

    Parameters
    ----------
    k : int or float, optional
        A number of rows (int) or a share of the rows (float). The default is the number of events.
    per : array-like of shape (n_rows,), optional
        The day, or another period, of each row. The top ``k`` rows of each period are then
        selected, or all its rows if it has fewer. The result is the share of events among all the
        selected rows.
    """
    check_row_order(y_true=y_true, per=per)
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    if per is None:
        return _core.evaluate(rows, "precision_at_k", k)
    taken, weights = taken_per_period(rows, k, per), row_weights(rows.weights, len(rows.labels))
    return share_taken(taken, weights * rows.labels, taken * weights)


def partial_auc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    max_fpr: float = _core.MAX_FPR,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> float:
    """Compute the area under the ROC curve up to the false-positive rate ``max_fpr``.

    The area is standardised so that random scores give 0.5 and perfect scores give 1. It equals
    scikit-learn's ``roc_auc_score(max_fpr=...)``. See `exactboost.metrics` for the other arguments.
    """
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    return _core.evaluate(rows, "partial_auc", None, max_fpr)


def recall_at_fpr(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    max_fpr: float = _core.MAX_FPR,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> float:
    """Compute the highest recall of any cut-off whose false-positive rate is at most ``max_fpr``.

    A cut-off never separates tied scores. See `exactboost.metrics` for the other arguments.
    """
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    return _core.evaluate(rows, "recall_at_fpr", None, max_fpr)


def average_precision(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> float:
    """Compute the average precision, as scikit-learn's ``average_precision_score`` does.

    This is the mean, over all events, of the precision of a cut-off at that event's score. See
    `exactboost.metrics` for the arguments.
    """
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    return _core.evaluate(rows, "average_precision", None)


def capture_at_k(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: float | None,
    value: ArrayLike | None = None,
    per: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> float:
    """Compute the share of all events, or of their value, that the top ``k`` rows catch.

    Ties are handled as in `precision_at_k`. See `exactboost.metrics` for the shared arguments.

    Parameters
    ----------
    k : int, float or None
        A number of rows (int) or a share of the rows (float). None means the number of events.
    value : array-like of shape (n_rows,), optional
        The amount at stake in each row, such as the amount of a payment. Only the amounts of the
        events are used. By default, all events count equally.
    per : array-like of shape (n_rows,), optional
        The day, or another period, of each row. The top ``k`` rows of each period are then
        selected.
    """
    check_row_order(
        y_true=y_true, y_score=y_score, value=value, per=per, sample_weight=sample_weight
    )
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    weights = row_weights(rows.weights, len(rows.labels)) * rows.labels
    caught = amounts(1 if value is None else value, "value", weights)
    if per is None:
        return _core.capture_at_k(rows, k, caught)
    return share_taken(taken_per_period(rows, k, per), caught, caught)


def net_value(
    y_true: ArrayLike,
    flags: ArrayLike,
    *,
    value: ArrayLike | None = None,
    cost: ArrayLike | None = None,
    forgone: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
) -> float:
    """Compute how much money a set of flags made, compared with flagging nothing.

    The result is the ``value`` of the flagged events, minus the ``cost`` of every flagged row,
    minus what was ``forgone`` on the flagged non-events. Pass at least one of the three amounts.
    Any that you leave out count as 0. See `exactboost.metrics` for the shared arguments.

    Parameters
    ----------
    flags : array-like of bool
        True for each row that was flagged, as returned by a model's ``flag``.
    value : number or array-like, optional
        What you save by flagging an event, such as the amount of a fraud.
    cost : number or array-like, optional
        What it costs to flag any row, such as the cost of a review.
    forgone : number or array-like, optional
        What you lose by flagging a non-event, such as the margin on a good loan.
    """
    money = {"value": value, "cost": cost, "forgone": forgone}
    gains, weights = read_gains(y_true, flags, sample_weight, pos_label, money)
    return float(gains @ weights)


def margin_loss(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    metric: str,
    margin: float,
    k: float | None = None,
    max_fpr: float = _core.MAX_FPR,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> float:
    """Compute one minus a metric, after lowering the score of every event by ``margin``.

    For AUC, a tied pair counts as wrongly ranked here, not as one half. See `exactboost.metrics`
    for the shared arguments.

    Parameters
    ----------
    metric : str
        Any metric that `ExactBoostClassifier` accepts.
    margin : float
        The margin, in the units of ``y_score``. The scores are not rescaled.
    k : int or float, optional
        As in `precision_at_k`.
    max_fpr : float, default=0.05
        As in `partial_auc` and `recall_at_fpr`.
    """
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    return _core.margin_loss(rows, metric, k, max_fpr, margin)


def scorer(
    metric: str = "auc",
    *,
    k: float | None = None,
    max_fpr: float = _core.MAX_FPR,
    pos_label: Any = None,
    value: str | None = None,
    per: str | None = None,
) -> Scorer:
    """Return a scorer to pass as ``scoring=`` to ``GridSearchCV`` or ``cross_val_score``.

    The scorer works with any binary classifier.

    Parameters
    ----------
    metric : str, default="auc"
        Any metric that `ExactBoostClassifier` accepts, or "capture_at_k".
    k : int or float, optional
        As in `precision_at_k`. An integer is a number of the rows that are being scored, such as
        those of one test fold.
    max_fpr : float, default=0.05
        As in `partial_auc` and `recall_at_fpr`.
    pos_label : label, optional
        The label of the event. By default the scorer uses the event that is set on the estimator,
        even if the estimator is inside a pipeline or another wrapper. If none is set, it uses
        ``classes_[1]``.
    value : str, optional
        The name of the column of X that holds each row's amount. Only for "capture_at_k".
    per : str, optional
        The name of the column of X that holds each row's day or other period. Only for
        "precision_at_k" and "capture_at_k".
    """
    is_capture = metric == "capture_at_k"
    _core.check_metric("precision_at_k" if is_capture else metric, k, max_fpr)
    if not (isinstance(value, str | None) and isinstance(per, str | None)):
        raise TypeError(
            "value and per must be names of columns of X, so that each fold gets its own values. "
            "Add the values to X as a column, and pass the name of that column."
        )
    if value is not None and not is_capture:
        raise ValueError(
            f"value goes with metric='capture_at_k' only, but metric is {metric!r}. Remove value, "
            "or change the metric."
        )
    if per is not None and not (is_capture or metric == "precision_at_k"):
        raise ValueError(
            "per goes with the metrics 'precision_at_k' and 'capture_at_k' only, but metric is "
            f"{metric!r}. Remove per, or change the metric."
        )
    return Scorer(metric, k, pos_label, max_fpr, value, per)
