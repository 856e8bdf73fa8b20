"""Confidence intervals for the metrics on held-out rows, and paired comparisons."""

from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr, stdtrit

from .. import _core
from .._inputs.arrays import Bools
from .._inputs.groups import Groups, encode_groups
from .._inputs.labels import Scored, as_scored

_RESAMPLES = range(100, 10_000_001)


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
    groups: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: int | np.random.Generator | None = 0,
) -> Interval:
    """An approximate interval for the metric, from rows that the model never saw.

    AUC uses DeLong's variance. The others draw ``n_resamples`` bootstrap samples.
    An integer ``k`` stands for its share of the rows. The rows must be independent, or else
    ``groups`` labels each with its customer, and the customers must be.
    """
    rows = as_scored(y_true, y_score, None, pos_label, higher_is_event)
    estimate = _core.evaluate(rows, metric, k, max_fpr)
    tail = _checked_tail(confidence)
    trial = _trial(rows, metric, k, max_fpr, groups, n_resamples, random_state)
    # The limits take the spread as known, so with few groups they are asked for a smaller tail.
    low, high = _core.limits(trial, rows.scores, ndtr(stdtrit(_freedom(trial), tail)))
    return Interval(estimate, max(min(low, estimate), 0.0), min(max(high, estimate), 1.0))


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
    groups: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: int | np.random.Generator | None = 0,
) -> Comparison:
    """By how much the first score beats the second, on the same held-out rows.

    AUC uses DeLong's paired test. The others take their standard error from
    ``n_resamples`` bootstrap samples, each of which judges both scores. ``groups`` is as in
    `confidence_interval`.
    """
    both = [
        as_scored(y_true, score, None, pos_label, higher_is_event)
        for score in (first_score, second_score)
    ]
    first, second = (_core.evaluate(rows, metric, k, max_fpr) for rows in both)
    difference = first - second
    tail = _checked_tail(confidence)
    trial = _trial(both[0], metric, k, max_fpr, groups, n_resamples, random_state)
    error, freedom = _core.standard_error(trial, [rows.scores for rows in both]), _freedom(trial)
    if error == 0:
        return Comparison(0.0, 0.0, 0.0, 1.0)
    reach = -float(stdtrit(freedom, tail)) * error
    p_value = 2 * float(stdtr(freedom, -abs(difference) / error))
    low, high = max(difference - reach, -1.0), min(difference + reach, 1.0)
    return Comparison(difference, low, high, p_value)


class _Trial(NamedTuple):
    metric: str
    k: float | None
    max_fpr: float
    labels: Bools
    groups: Groups | None
    resamples: int
    seed: int
    n_jobs: int | None


def _trial(
    rows: Scored,
    metric: str,
    k: float | None,
    max_fpr: float,
    groups: ArrayLike | None,
    n_resamples: int,
    random_state: int | np.random.Generator | None,
) -> _Trial:
    if not isinstance(n_resamples, Integral) or int(n_resamples) not in _RESAMPLES:
        raise ValueError(
            f"invalid n_resamples: must be an integer from {_RESAMPLES[0]} to {_RESAMPLES[-1]}, "
            f"got {n_resamples!r}"
        )
    seed = int(np.random.default_rng(random_state).integers(2**63))
    return _Trial(
        metric, k, max_fpr, rows.labels, encode_groups(groups), n_resamples, seed, rows.n_jobs
    )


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
