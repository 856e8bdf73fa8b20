"""What a queue that takes the top of each period catches, and what flags are worth."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arrays import Bools, Floats, row_weights
from .._inputs.labels import Scored, encode_labels, event_is_greater
from .._inputs.named import periods_of
from .._inputs.row_order import check_row_order
from .cutoffs import amounts, read_flags


def taken_per_period(rows: Scored, k: float | None, per: Any) -> Floats:
    """The share of each row that lies among its period's ``k`` highest scores.

    A tie across the cut shares what is left, so that it counts by its expected value.
    """
    weights = row_weights(rows.weights, len(rows.labels))
    if len(rows.scores) != len(weights):
        raise ValueError(f"y_score has {len(rows.scores)} values for {len(weights)} labels")
    if np.isnan(rows.scores).any():
        raise ValueError(
            "y_score contains NaN. Give every row a score, or drop the rows without one."
        )
    period = periods_of(per, len(weights)).of_row.astype(np.intp)
    _, rank = np.unique(-rows.scores, return_inverse=True)
    ties, tie = np.unique(period * len(weights) + rank, return_inverse=True)
    of_tie, size = ties // len(weights), np.bincount(tie, weights)
    totals = np.bincount(period, weights).astype(float)
    events = np.bincount(period, weights * rows.labels).astype(float)
    above = size.cumsum() - size - (totals.cumsum() - totals)[of_tie]
    left = _capacities(k, totals, events)[of_tie] - above
    shares: Floats = np.divide(left, size, out=np.zeros(len(size)), where=size > 0).clip(0, 1)
    return shares[tie]


def _capacities(k: float | None, totals: Floats, events: Floats) -> Floats:
    if k is None:
        return events
    if isinstance(k, bool) or not isinstance(k, Real):
        raise TypeError(f"invalid k: must be a number, got {k!r}")
    if isinstance(k, Integral) and k >= 1:
        return np.full(len(totals), float(k))
    if not isinstance(k, Integral) and 0 < k <= 1:
        return k * totals
    raise ValueError(
        "invalid k: must be a number of rows (an int of at least 1) or a share of the rows (a "
        f"float above 0 and at most 1), got {k!r}"
    )


def share_taken(taken: Floats, parts: Floats, whole: Floats) -> float:
    if not whole.sum() > 0:
        raise ValueError(
            "the metric is undefined, because y_true has no events whose weight and value are "
            "above 0. Check y_true, sample_weight and value."
        )
    return float(taken @ parts / whole.sum())


def gains_of_flags(events: Bools, flags: Bools, weights: Floats, money: dict[str, Any]) -> Floats:
    """What each row's flag turned out to be worth, before its weight. ``money`` has the amounts."""
    counted = flags & (weights > 0)
    value, cost, forgone = (
        amounts(money[name], name, (counted & rows).astype(float))
        for name, rows in (("value", events), ("cost", True), ("forgone", ~events))
    )
    return value - cost - forgone


def read_gains(
    y_true: ArrayLike, flags: ArrayLike, sample_weight: Any, pos_label: Any, money: dict[str, Any]
) -> tuple[Floats, Floats]:
    """`gains_of_flags`, and the weights, from a user's arguments."""
    check_row_order(y_true=y_true, flags=flags, sample_weight=sample_weight, **money)
    if all(amount is None for amount in money.values()):
        raise TypeError("net_value needs at least one of value, cost and forgone")
    classes, labels = encode_labels(y_true, "y_true")
    events = labels == event_is_greater(classes, pos_label)
    weights = row_weights(sample_weight, len(labels))
    return gains_of_flags(events, read_flags(flags, "flags", len(events)), weights, money), weights
