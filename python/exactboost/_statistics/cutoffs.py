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
            raise _out_of_reach(name, wanted, reached[-1], ", which already flags every row")
        if abs(reached[at] - wanted) > wanted / 2:
            raise _out_of_reach(
                name, wanted, reached[at], ", because tied rows are flagged together"
            )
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
        f"no cut-off on these rows gives {name}={wanted:g}: the nearest is "
        f"{name}={shown:.6g}{why}; ask for that value instead"
    )


def cutoff_table(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    cutoffs: ArrayLike | None = None,
    value: ArrayLike | None = None,
    cost: ArrayLike | None = None,
    forgone: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> Report:
    """Return a table of what each cut-off would flag, and optionally what it would earn.

    A cut-off flags the rows whose score is equal to it or riskier.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The true labels.
    y_score : array-like of shape (n_rows,)
        The scores.
    cutoffs : array-like, optional
        The cut-offs to evaluate, in the units of ``y_score``. The default is a range of cut-offs
        that flag from about 0.1% to 90% of the rows. If you pass any amounts, the default also
        includes the cut-off with the highest ``net``.
    value : number or array-like, optional
        What you save by flagging an event, such as the amount of a fraud.
    cost : number or array-like, optional
        What it costs to flag any row, such as the cost of a review.
    forgone : number or array-like, optional
        What you lose by flagging a non-event, such as the margin on a good loan.
    sample_weight, pos_label, higher_is_event
        As in `exactboost.metrics`.

    Returns
    -------
    table : Report
        One row per cut-off, with the columns:

        - ``cutoff``: the cut-off.
        - ``count``, ``share``: the number and the share of the rows that are flagged.
        - ``precision``, ``recall``, ``fpr``: the precision, recall and false-positive rate.
        - ``event_rate_of_rest``: the event rate among the rows that are not flagged.

        If you pass any of ``value``, ``cost`` and ``forgone``, the table also has:

        - ``value``: the total value of the flagged events.
        - ``cost``: the total cost of the flagged rows.
        - ``forgone``: the total lost on flagged non-events. Present only if you passed ``forgone``.
        - ``net``: ``value`` minus ``cost`` minus ``forgone``.
    """
    check_row_order(
        y_true=y_true,
        y_score=y_score,
        value=value,
        cost=cost,
        forgone=forgone,
        sample_weight=sample_weight,
    )
    rows = as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event)
    swept = _core.sweep(rows)
    scores, others, events = swept.scores, swept.others, swept.events
    sign, weights = (
        -1 if is_reversed(higher_is_event) else 1,
        row_weights(rows.weights, len(rows.labels)),
    )
    sums = {"count": others + events, "events": events, "others": others}
    if value is not None or cost is not None or forgone is not None:
        ranks = np.searchsorted(-scores, -rows.scores).clip(max=len(scores) - 1)
        money = {
            "value": amounts(value, "value", weights * rows.labels),
            "cost": amounts(cost, "cost", weights),
        }
        if forgone is not None:
            money["forgone"] = amounts(forgone, "forgone", weights * ~rows.labels)
        sums |= {name: np.bincount(ranks, it, len(scores)).cumsum() for name, it in money.items()}
        sums["net"] = sums["value"] - sums["cost"] - sums.get("forgone", 0)
    if cutoffs is None:
        shares = sums["count"] / sums["count"][-1]
        last = {np.abs(shares - share).argmin() for share in _SHARES}
        cuts = scores[sorted(last | ({sums["net"].argmax()} if "net" in sums else set()))]
    else:
        cuts = np.sort(sign * float_vector(np.atleast_1d(cutoffs), "cutoffs"))[::-1]
        if np.isnan(cuts).any():
            raise ValueError("cutoffs contains NaN. Every cut-off must be a number.")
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
    """Return a swap-set table, which compares the rows that two models or cut-offs flag.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The true labels.
    first, second : array-like of bool
        Whether each row is flagged by the first and by the second model or cut-off, as returned by
        a model's ``flag``.
    value : number or array-like, optional
        What each row is worth if it is an event, such as the amount of a fraud.
    sample_weight, pos_label
        As in `exactboost.metrics`.

    Returns
    -------
    table : Report
        One row for each of the four sets, with the columns:

        - ``flagged_by``: "both", "first only", "second only" or "neither".
        - ``count``, ``share``: the number and the share of the rows in the set.
        - ``events``, ``event_rate``: the number of events and the event rate in the set.
        - ``value``: the total value of those events. Present only if you passed ``value``.
    """
    check_row_order(
        y_true=y_true, first=first, second=second, value=value, sample_weight=sample_weight
    )
    classes, labels = encode_labels(y_true, "y_true")
    events = labels == event_is_greater(classes, pos_label)
    weights = row_weights(sample_weight, len(events))
    sides = 2 * ~read_flags(second, "second", len(events)) + ~read_flags(
        first, "first", len(events)
    )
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
    """Each row's amount times its weight. The amount of a row of weight 0 is ignored."""
    if given is None or isinstance(given, Real):
        given = np.full(len(weights), given or 0.0)
    values = float_vector(given, name)
    if len(values) != len(weights):
        raise ValueError(f"{name} has {len(values)} values for {len(weights)} labels")
    products = np.multiply(values, weights, out=np.zeros(len(values)), where=weights != 0)
    if not np.isfinite(products).all():
        raise ValueError(
            f"{name} must be finite, but it is missing or infinite in row "
            f"{np.isfinite(products).argmin()}. Fill in that amount, or drop the row."
        )
    return products


def read_flags(given: ArrayLike, name: str, n_rows: int) -> Bools:
    values = unmasked(given)
    if values.shape != (n_rows,):
        raise ValueError(
            f"{name} must hold one flag for each of the {n_rows} rows, got shape {values.shape}"
        )
    if values.dtype != bool and not all(
        type(it) in (bool, int, float) and it in (0, 1) for it in set(values.tolist())
    ):
        raise TypeError(
            f"{name} must be True where a row is flagged, and False elsewhere. Pass model.flag(X), "
            "or a comparison such as score >= cutoff."
        )
    return values.astype(bool)
