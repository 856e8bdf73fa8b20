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

_RESAMPLES = range(100, 10_000_001)
_CAPTURE, _LOG_LOSS = "capture_at_k", "log_loss"


class Interval(NamedTuple):
    """A metric on some rows, and the limits for its value on their population."""

    estimate: float
    low: float
    high: float


class Comparison(NamedTuple):
    """The first score's metric minus the second's, its limits, and a two-sided p-value."""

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
    groups: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: int | np.random.Generator | None = 0,
) -> Interval:
    """An approximate interval for the metric, from rows that the model never saw.

    Parameters
    ----------
    metric : str, default="auc"
        Any of the classifier's, "capture_at_k", or "log_loss", for which the scores are
        probabilities of ``pos_label``. AUC uses DeLong's variance, and log loss that of a mean.
        The others draw ``n_resamples`` bootstrap samples.
    k : float, optional
        An integer stands for its share of the rows.
    sample_weight : array-like, optional
        How much of the population each row stands for, as after undersampling. A row is still
        one observation, so only the weights' ratios matter.
    value : array-like, optional
        Each row's amount, for "capture_at_k".
    groups : array-like, optional
        The rows must be independent, or else this labels each with its customer, and the
        customers must be.
    """
    check_row_order(
        y_true=y_true, y_score=y_score, sample_weight=sample_weight, value=value, groups=groups
    )
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    tail = _checked_tail(confidence)
    (estimate,), trial, (scores,) = _trial(
        [rows], metric, k, max_fpr, value, groups, n_resamples, random_state
    )
    if metric == _LOG_LOSS:
        error, freedom = _error_of_mean(_losses(trial.labels, scores), trial)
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
    groups: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: int | np.random.Generator | None = 0,
) -> Comparison:
    """The first score's metric less the second's, on the same held-out rows.

    The arguments are those of `confidence_interval`. AUC uses DeLong's paired test, and log loss,
    of which less is better, a paired t-test. The others take their standard error from bootstrap
    samples, each of which judges both scores. For KS, the limits and the p-value allow for the luck
    that a score with more distinct values has in its choice of a cut-off.
    """
    scored = {"first_score": first_score, "second_score": second_score}
    check_row_order(
        y_true=y_true, **scored, sample_weight=sample_weight, value=value, groups=groups
    )
    both = [
        as_scored(y_true, it, sample_weight, pos_label, higher_is_event) for it in scored.values()
    ]
    tail = _checked_tail(confidence)
    (first, second), trial, scores = _trial(
        both, metric, k, max_fpr, value, groups, n_resamples, random_state
    )
    difference = centre = first - second
    if metric == _LOG_LOSS:
        gaps = np.subtract(*(_losses(trial.labels, each) for each in scores))
        (error, freedom), widest = _error_of_mean(gaps, trial), np.inf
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


class _Trial(NamedTuple):
    """The rows that have any weight, and how to judge them."""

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
        raise ValueError(f"value goes with metric={_CAPTURE!r}, not with {metric!r}")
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
            "log loss needs each row's probability of the event, from 0 to 1, and no "
            "higher_is_event=False: pass that column of predict_proba"
        )
    # As in scikit-learn, a sure mistake costs much, but not infinitely much.
    chances = np.where(labels, probabilities, 1 - probabilities)
    losses: Floats = -np.log(chances.clip(np.finfo(float).eps))
    return losses


def _error_of_mean(values: Floats, trial: _Trial) -> tuple[float, float]:
    """The standard error of a weighted mean over independent units, and its degrees of freedom."""
    units = np.arange(len(values)) if trial.groups is None else trial.groups
    shares = trial.weights / trial.weights.sum()
    sizes, sums = (np.bincount(units, shares * it) for it in (1, values - shares @ values))
    if len(sums) < 2:
        raise ValueError("y_true needs at least 2 rows, or groups, to estimate a spread")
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
