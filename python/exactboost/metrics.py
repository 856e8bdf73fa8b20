"""Exact ranking metrics of any scores, and scorers for scikit-learn.

High scores should go with ``pos_label``, which is by default the greater of the two labels.
If low ones do, as with a scorecard's points, pass ``higher_is_event=False``. Left at None, it
warns of a score that clearly runs the other way.
With ``sample_weight``, every count is a sum of weights.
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
    """The share of (positive, negative) pairs in the right order. A tie counts half."""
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
    """The widest lead of the positives' share above a cut-off over the negatives'.

    It never cuts inside a tie. With ``two_sided``, a lead of the negatives counts too, as in
    `scipy.stats.ks_2samp`.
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
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> float:
    """The share of positives among the ``k`` highest scores.

    ``k`` is a number of rows (int), a share of them (float), or by default the number of
    positives. A tie across the cut counts by its expected value.
    """
    return _core.evaluate(
        as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event), "precision_at_k", k
    )


def partial_auc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    max_fpr: float = _core.MAX_FPR,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> float:
    """The area under the ROC curve up to a false-positive rate, from 0.5 for chance to 1.

    It equals scikit-learn's ``roc_auc_score(max_fpr=...)``.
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
    """The highest recall of a cut-off whose false-positive rate is at most ``max_fpr``.

    It never cuts inside a tie.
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
    """The mean precision down to each positive, as scikit-learn's ``average_precision_score``."""
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    return _core.evaluate(rows, "average_precision", None)


def capture_at_k(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: float | None,
    value: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> float:
    """The share of the events' value, or by default of the events, among the ``k`` highest scores.

    ``k`` and ties are as in `precision_at_k`. ``value`` has an amount for each row, and only the
    events' amounts are read.
    """
    check_row_order(y_true=y_true, y_score=y_score, value=value, sample_weight=sample_weight)
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    weights = row_weights(rows.weights, len(rows.labels)) * rows.labels
    return _core.capture_at_k(rows, k, amounts(1 if value is None else value, "value", weights))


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
    """One minus the metric, after lowering each positive's score by ``margin``.

    The scores are not rescaled. For AUC, a tied pair is lost rather than shared.
    """
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    return _core.margin_loss(rows, metric, k, max_fpr, margin)


def scorer(
    metric: str = "auc",
    *,
    k: float | None = None,
    max_fpr: float = _core.MAX_FPR,
    pos_label: Any = None,
) -> Scorer:
    """A ``scoring=`` for `GridSearchCV` or `cross_val_score`, for any binary classifier.

    An integer ``k`` counts the rows being scored. ``pos_label`` is by default the event that
    the estimator names, inside any wrapper, and otherwise ``classes_[1]``.
    """
    _core.check_metric(metric, k, max_fpr)
    return Scorer(metric, k, pos_label, max_fpr)
