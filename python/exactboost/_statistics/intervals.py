"""Confidence intervals for the metrics on held-out rows, and paired comparisons."""

from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr, stdtrit

from .. import _core
from .._inputs.arrays import Bools, Floats, row_weights
from .._inputs.groups import Groups, encode_groups
from .._inputs.labels import Scored, as_scored
from .._inputs.row_order import check_row_order
from .cutoffs import amounts
from .queues import read_gains

_RESAMPLES = range(100, 10_000_001)
_CAPTURE, _LOG_LOSS, _MONEY = "capture_at_k", "log_loss", "net_value"


class Interval(NamedTuple):
    """A metric and its confidence interval, as returned by `confidence_interval`.

    Attributes
    ----------
    estimate : float
        The metric on the given rows.
    low, high : float
        The confidence limits for the metric on the population from which the rows were drawn.
    """

    estimate: float
    low: float
    high: float


class Comparison(NamedTuple):
    """The difference in a metric between two scores, as returned by `compare`.

    Attributes
    ----------
    difference : float
        The metric of the first score minus the metric of the second.
    low, high : float
        The confidence limits for the difference.
    p_value : float
        The two-sided p-value for the hypothesis that there is no difference.
    """

    difference: float
    low: float
    high: float
    p_value: float


def confidence_interval(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    metric: str = "auc",
    k: float | None = None,
    max_fpr: float = _core.MAX_FPR,
    confidence: float = 0.95,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
    sample_weight: ArrayLike | None = None,
    value: ArrayLike | None = None,
    cost: ArrayLike | None = None,
    forgone: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: int | np.random.Generator | None = 0,
) -> Interval:
    """Compute a metric with an approximate confidence interval.

    Use rows that played no part in fitting or choosing the model. The interval for AUC is based on
    DeLong's variance, and those for "net_value" and "log_loss" on the variance of a mean. The other
    metrics use the bootstrap.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The true labels.
    y_score : array-like of shape (n_rows,)
        The scores. For "net_value", pass each row's flag instead. For "log_loss", pass each row's
        probability of ``pos_label``.
    metric : str, default="auc"
        Any metric that `ExactBoostClassifier` accepts, or "capture_at_k", "net_value" or
        "log_loss".
    k : int or float, optional
        As in `precision_at_k`. An integer is converted to the corresponding share of the rows.
    max_fpr : float, default=0.05
        As in `partial_auc` and `recall_at_fpr`.
    confidence : float, default=0.95
        The confidence level of the interval.
    pos_label, higher_is_event
        As in `exactboost.metrics`.
    sample_weight : array-like, optional
        How much of the population each row represents, for example after undersampling. Each row
        still counts as one observation, so only the ratios between the weights matter.
    value, cost, forgone : number or array-like, optional
        The amounts for "net_value", as in `net_value`. "capture_at_k" also accepts ``value``.
    groups : array-like, optional
        A label that ties related rows together, such as a customer id. Without it, the rows must be
        independent of each other. With it, only the groups must be.
    n_resamples : int, default=1000
        The number of bootstrap samples.
    random_state : int, Generator or None, default=0
        The seed of the bootstrap.

    Returns
    -------
    interval : Interval
        A named tuple of ``estimate``, ``low`` and ``high``.
    """
    check_row_order(
        y_true=y_true, y_score=y_score, sample_weight=sample_weight, value=value, groups=groups
    )
    tail, money = _checked_tail(confidence), _money(metric, value, cost, forgone)
    if metric == _MONEY:
        gains, weights = read_gains(y_true, y_score, sample_weight, pos_label, money)
        return Interval(*total_with_limits(gains, weights, groups, tail)[:3])
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    (estimate,), trial, (scores,) = _trial(
        [rows], metric, k, max_fpr, value, groups, n_resamples, random_state
    )
    if metric == _LOG_LOSS:
        error, freedom = _error_of_mean(_losses(trial.labels, scores), trial.weights, trial.groups)
        reach = -float(stdtrit(freedom, tail)) * error
        return Interval(estimate, max(estimate - reach, 0.0), estimate + reach)
    # The limits take the spread as known, so with few groups they are asked for a smaller tail.
    limits = _core.limits(trial, scores, ndtr(stdtrit(_freedom(trial), tail)))
    return Interval(
        estimate, max(min(limits.low, estimate), 0.0), min(max(limits.high, estimate), 1.0)
    )


def compare(
    y_true: ArrayLike,
    first_score: ArrayLike,
    second_score: ArrayLike,
    *,
    metric: str = "auc",
    k: float | None = None,
    max_fpr: float = _core.MAX_FPR,
    confidence: float = 0.95,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
    sample_weight: ArrayLike | None = None,
    value: ArrayLike | None = None,
    cost: ArrayLike | None = None,
    forgone: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: int | np.random.Generator | None = 0,
) -> Comparison:
    """Test whether two scores differ in a metric on the same held-out rows.

    ``first_score`` and ``second_score`` are the scores of two models. See `confidence_interval` for
    the other arguments.

    AUC is compared by DeLong's paired test. "net_value" and "log_loss" are compared by a paired
    t-test. A lower log loss is better, so there a negative difference favours the first score. The
    other metrics get their standard error from a paired bootstrap, which evaluates both scores on
    each sample.

    A score with more distinct values has more cut-offs to choose from, which inflates its KS. The
    limits and the p-value for KS are corrected for this bias.

    Returns
    -------
    comparison : Comparison
        A named tuple of ``difference`` (the first score's metric minus the second's), its
        confidence limits ``low`` and ``high``, and the two-sided ``p_value``.
    """
    scored = {"first_score": first_score, "second_score": second_score}
    check_row_order(
        y_true=y_true, **scored, sample_weight=sample_weight, value=value, groups=groups
    )
    tail, money = _checked_tail(confidence), _money(metric, value, cost, forgone)
    if metric == _MONEY:
        (gains, weights), (other_gains, _) = (
            read_gains(y_true, flags, sample_weight, pos_label, money) for flags in scored.values()
        )
        return total_with_limits(gains - other_gains, weights, groups, tail)
    both = [
        as_scored(y_true, it, sample_weight, pos_label, higher_is_event) for it in scored.values()
    ]
    (first, second), trial, scores = _trial(
        both, metric, k, max_fpr, value, groups, n_resamples, random_state
    )
    difference = centre = first - second
    if metric == _LOG_LOSS:
        gaps = np.subtract(*(_losses(trial.labels, each) for each in scores))
        (error, freedom), widest = _error_of_mean(gaps, trial.weights, trial.groups), np.inf
    else:
        errors, freedom, widest = _core.difference_errors(trial, scores), _freedom(trial), 1.0
        centre, error = difference - errors.bias, errors.variance**0.5
    if error == 0:
        return Comparison(difference, difference, difference, float(difference == 0))
    reach = -float(stdtrit(freedom, tail)) * error
    p_value = 2 * float(stdtr(freedom, -abs(centre) / error))
    return Comparison(
        difference, max(centre - reach, -widest), min(centre + reach, widest), p_value
    )


def _money(metric: str, value: Any, cost: Any, forgone: Any) -> dict[str, Any]:
    if metric != _MONEY and not (cost is None and forgone is None):
        raise ValueError(
            f"cost and forgone go with metric={_MONEY!r} only, but metric is {metric!r}. Remove "
            "them, or change the metric."
        )
    return {"value": value, "cost": cost, "forgone": forgone}


def total_with_limits(values: Floats, weights: Floats, groups: Any, tail: float) -> Comparison:
    """The weighted sum of some values, and the test of whether its expectation is 0."""
    held, units = weights > 0, encode_groups(groups)
    if units is not None and len(units) != len(values):
        raise ValueError(f"groups has {len(units)} values for {len(values)} rows")
    units = None if units is None else encode_groups(units[held])
    error, freedom = _error_of_mean(values[held], weights[held], units)
    total, error = float(values @ weights), error * float(weights.sum())
    if error == 0:
        return Comparison(total, total, total, float(total == 0))
    reach = -float(stdtrit(freedom, tail)) * error
    return Comparison(
        total, total - reach, total + reach, 2 * float(stdtr(freedom, -abs(total) / error))
    )


class _Trial(NamedTuple):
    """The rows that have any weight, and how to evaluate them."""

    metric: str
    k: float | None
    max_fpr: float
    labels: Bools
    weights: Floats
    #: For capture: each event's value times its weight.
    amounts: Floats | None
    groups: Groups | None
    resamples: int
    seed: int
    n_jobs: int | None


def _trial(
    scored: list[Scored],
    metric: str,
    k: float | None,
    max_fpr: float,
    value: ArrayLike | None,
    groups: ArrayLike | None,
    n_resamples: int,
    random_state: int | np.random.Generator | None,
) -> tuple[list[float], _Trial, list[Floats]]:
    """Each score's metric, the trial, and each score on the trial's rows."""
    if not isinstance(n_resamples, Integral) or int(n_resamples) not in _RESAMPLES:
        raise ValueError(
            f"invalid n_resamples: must be an integer from {_RESAMPLES[0]} to {_RESAMPLES[-1]}, "
            f"got {n_resamples!r}"
        )
    labels, n_jobs = scored[0].labels, scored[0].n_jobs
    weights, caught = row_weights(scored[0].weights, len(labels)), None
    if metric == _CAPTURE:
        caught = amounts(1 if value is None else value, "value", weights * labels)
        estimates = [_core.capture_at_k(rows, k, caught) for rows in scored]
    elif value is not None:
        raise ValueError(
            f"value goes with the metrics {_CAPTURE!r} and {_MONEY!r} only, but metric is "
            f"{metric!r}. Remove value, or change the metric."
        )
    elif metric == _LOG_LOSS:
        estimates = [
            float(np.average(_losses(labels, it.scores), weights=weights)) for it in scored
        ]
    else:
        estimates = [_core.evaluate(rows, metric, k, max_fpr) for rows in scored]
    held, units = weights > 0, encode_groups(groups)
    if units is not None and len(units) != len(labels):
        raise ValueError(f"groups has {len(units)} values for {len(labels)} rows")
    trial = _Trial(
        # Capture takes the same rows as precision does.
        "precision_at_k" if metric == _CAPTURE else metric,
        min(int(k) / weights.sum(), 1.0) if isinstance(k, Integral) else k,
        max_fpr,
        labels[held],
        weights[held] / weights.max(),
        None if caught is None else caught[held],
        None if units is None else encode_groups(units[held]),
        n_resamples,
        int(np.random.default_rng(random_state).integers(2**63)),
        n_jobs,
    )
    return estimates, trial, [rows.scores[held] for rows in scored]


def _losses(labels: Bools, probabilities: Floats) -> Floats:
    if len(probabilities) != len(labels):
        raise ValueError(f"y_score has {len(probabilities)} values for {len(labels)} labels")
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise ValueError(
            "log loss needs each row's probability of the event, from 0 to 1. Pass the event's "
            "column of predict_proba, and do not pass higher_is_event=False."
        )
    # As in scikit-learn, a sure mistake costs much, but not infinitely much.
    chances = np.where(labels, probabilities, 1 - probabilities)
    losses: Floats = -np.log(chances.clip(np.finfo(float).eps))
    return losses


def _error_of_mean(values: Floats, weights: Floats, groups: Groups | None) -> tuple[float, float]:
    """The standard error of a weighted mean over independent units, and its degrees of freedom."""
    units = np.arange(len(values)) if groups is None else groups
    shares = weights / weights.sum()
    sizes, sums = (np.bincount(units, shares * it) for it in (1, values - shares @ values))
    if len(sums) < 2:
        raise ValueError(
            "y_true needs at least 2 rows to estimate a standard error, or at least 2 groups if "
            "you pass groups"
        )
    error = np.sqrt(sums @ sums * len(sums) / (len(sums) - 1))
    return float(error), max(1 / float(sizes @ sizes) - 1, 1.0)


def _freedom(trial: _Trial) -> float:
    """Student's degrees of freedom: a spread between a few groups is itself uncertain."""
    if trial.groups is None or trial.groups.max() + 1 == len(trial.groups):
        return np.inf
    return max(_core.effective_rows(trial) - 1, 1.0)


def _checked_tail(confidence: float) -> float:
    """The chance of missing on each side."""
    if not isinstance(confidence, Real) or not 0 < confidence < 1:
        raise ValueError(f"invalid confidence: must be a probability in (0, 1), got {confidence!r}")
    return (1 - float(confidence)) / 2
