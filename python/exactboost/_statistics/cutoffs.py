"""What each cut-off of a score would flag, and the one that meets a target."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._inputs.arrays import Bools, Floats, float_vector, row_weights, unmasked
from .._inputs.labels import as_scored, encode_labels, event_is_greater, is_reversed
from .._inputs.row_order import check_row_order
from .._report.table import Report

_SHARES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9)
# Sums of weights may miss a target by rounding alone.
_ROUNDING = 1e-12


class Cuts(NamedTuple):
    """Each distinct score from the highest, and the weight at or above it."""

    scores: Floats
    flagged: Floats
    #: Zeros, if the labels are unknown.
    events: Floats
    others: Floats

    @classmethod
    def of(cls, scores: Floats, weights: Floats, events: Bools | None) -> "Cuts":
        held = weights > 0
        distinct, ranks = np.unique(-scores[held], return_inverse=True)
        classes = (False, False) if events is None else (events, ~events)
        sums = (np.bincount(ranks, (weights * each)[held]).cumsum() for each in (True, *classes))
        return cls(0.0 - distinct, *sums)

    def nearest(self, name: str, wanted: float, unit: float) -> int:
        """The cut that flags closest to `wanted` times `unit`. A tie is never split."""
        reached = self.flagged / unit
        at = int(np.abs(reached - wanted).argmin())
        if wanted > reached[-1] * (1 + _ROUNDING):
            raise _out_of_reach(name, wanted, reached[-1], ", which is every row")
        if abs(reached[at] - wanted) > wanted / 2:
            raise _out_of_reach(name, wanted, reached[at], ", since equal scores stay together")
        return at

    def meeting(self, name: str, wanted: float) -> int:
        """The first cut with this recall, or the last with this precision or fpr."""
        if name == "fpr":
            reached = self.others / self.others[-1]
            meets, best = reached <= wanted * (1 + _ROUNDING), reached[0]
        else:
            reached = self.events / (self.events[-1] if name == "recall" else self.flagged)
            meets, best = reached >= wanted * (1 - _ROUNDING), reached.max()
        if not meets.any():
            raise _out_of_reach(name, wanted, best)
        return int(np.flatnonzero(meets)[0 if name == "recall" else -1])


def _out_of_reach(name: str, wanted: float, nearest: float, why: str = "") -> ValueError:
    # Rounded so that asking for the figure that is shown succeeds.
    step = 10.0 ** (np.floor(np.log10(nearest)) - 5)
    shown = (np.floor if nearest < wanted else np.ceil)(round(nearest / step, 7)) * step
    return ValueError(
        f"no cut-off on these rows gives {name}={wanted:g}: the nearest is {name}={shown:.6g}{why}"
    )


def cutoff_table(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    cutoffs: ArrayLike | None = None,
    value: ArrayLike | None = None,
    cost: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> Report:
    """What each ``cutoff`` flags: the rows that score it, or lie further towards the event.

    The columns are the ``count`` and ``share`` of the rows that are flagged, their ``precision``,
    ``recall`` and false-positive rate ``fpr``, and the ``event_rate_of_rest``. With ``value`` or
    ``cost`` there are also the ``value`` that is caught, the ``cost``, and their ``net``.

    Parameters
    ----------
    cutoffs : array-like, optional
        In the score's own units. By default, those that flag about 0.1% to 90% of the rows and,
        with money, the one whose ``net`` is greatest.
    value : number or array-like, optional
        What flagging a row gains if it is an event, such as the amount of a fraud.
    cost : number or array-like, optional
        What flagging a row costs, event or not, such as a review.
    sample_weight, pos_label, higher_is_event
        As in `exactboost.metrics`.
    """
    check_row_order(
        y_true=y_true, y_score=y_score, value=value, cost=cost, sample_weight=sample_weight
    )
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    swept = _core.sweep(rows)
    scores, others, events = swept.scores, swept.others, swept.events
    sign, weights = (
        -1 if is_reversed(higher_is_event) else 1,
        row_weights(rows.weights, len(rows.labels)),
    )
    sums = {"count": others + events, "events": events, "others": others}
    if value is not None or cost is not None:
        ranks = np.searchsorted(-scores, -rows.scores).clip(max=len(scores) - 1)
        money = {
            "value": amounts(value, "value", weights * rows.labels),
            "cost": amounts(cost, "cost", weights),
        }
        sums |= {name: np.bincount(ranks, it, len(scores)).cumsum() for name, it in money.items()}
        sums["net"] = sums["value"] - sums["cost"]
    if cutoffs is None:
        shares = sums["count"] / sums["count"][-1]
        last = {np.abs(shares - share).argmin() for share in _SHARES}
        cuts = scores[sorted(last | ({sums["net"].argmax()} if "net" in sums else set()))]
    else:
        cuts = np.sort(sign * float_vector(np.atleast_1d(cutoffs), "cutoffs"))[::-1]
        if np.isnan(cuts).any():
            raise ValueError("cutoffs contains NaN")
    # As in a model, a decimal also stands for its float32.
    twins = _core.twins(np.ascontiguousarray(cuts))
    taken = np.searchsorted(
        -scores, -np.where(np.isin(twins, scores), np.fmin(cuts, twins), cuts), "right"
    )
    at = {name: np.append(0.0, running)[taken] for name, running in sums.items()}
    count, caught, passed = at.pop("count"), at.pop("events"), at.pop("others")
    with np.errstate(invalid="ignore"):
        return Report(
            cutoff=sign * cuts + 0.0,
            count=count,
            share=count / sums["count"][-1],
            precision=caught / count,
            recall=caught / events[-1],
            fpr=passed / others[-1],
            event_rate_of_rest=(events[-1] - caught) / (sums["count"][-1] - count),
            **at,
        )


def swap_set(
    y_true: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    *,
    value: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
) -> Report:
    """Who changes sides between two models or cut-offs, and how they turned out.

    ``first`` and ``second`` say whether each row is flagged, as `flag` does. The lines are the
    rows that are ``flagged_by`` both, only the first, only the second, and neither. The columns are
    their ``count``, ``share``, ``events`` and ``event_rate``, and the events' ``value``, if given.
    """
    check_row_order(
        y_true=y_true, first=first, second=second, value=value, sample_weight=sample_weight
    )
    classes, labels = encode_labels(y_true, "y_true")
    events = labels == event_is_greater(classes, pos_label)
    weights = row_weights(sample_weight, len(events))
    sides = 2 * ~_flags(second, "second", len(events)) + ~_flags(first, "first", len(events))
    sums = {"count": weights, "events": weights * events}
    if value is not None:
        sums["value"] = amounts(value, "value", sums["events"])
    found = {name: np.bincount(sides, it, 4)[[0, 2, 1, 3]] for name, it in sums.items()}
    count, caught = found.pop("count"), found.pop("events")
    with np.errstate(invalid="ignore"):
        return Report(
            flagged_by=np.array(["both", "first only", "second only", "neither"], object),
            count=count,
            share=count / count.sum(),
            events=caught,
            event_rate=caught / count,
            **found,
        )


def amounts(given: ArrayLike | None, name: str, weights: Floats) -> Floats:
    """Each row's amount times its weight. That of a row with no weight is not read."""
    if given is None or isinstance(given, Real):
        given = np.full(len(weights), given or 0.0)
    values = float_vector(given, name)
    if len(values) != len(weights):
        raise ValueError(f"{name} has {len(values)} values for {len(weights)} labels")
    products = np.multiply(values, weights, out=np.zeros(len(values)), where=weights != 0)
    if not np.isfinite(products).all():
        raise ValueError(f"{name} must be finite, but row {np.isfinite(products).argmin()} is not")
    return products


def _flags(given: ArrayLike, name: str, n_rows: int) -> Bools:
    values = unmasked(given)
    if values.shape != (n_rows,):
        raise ValueError(f"{name} must hold a flag for each of {n_rows} rows, got {values.shape}")
    if values.dtype != bool and not all(
        type(it) in (bool, int, float) and it in (0, 1) for it in set(values.tolist())
    ):
        raise TypeError(
            f"{name} must be True where a row is flagged, and False elsewhere: pass model.flag(X), "
            "or a comparison such as score >= cutoff"
        )
    return values.astype(bool)
