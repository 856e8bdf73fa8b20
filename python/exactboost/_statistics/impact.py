"""Adverse impact: how often each group passes, against a reference group."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from .._inputs.arrays import Bools, Floats, row_weights
from .._inputs.labels import encode_labels, event_is_greater
from .._inputs.row_order import check_row_order
from .._inputs.segments import NO_LABEL, Segments, read_segments
from .._report.table import Report
from .cutoffs import read_flags

#: A group with fewer rows, or with less of all the rows, would be the reference only by chance.
LEAST_ROWS, _LEAST_SHARE = 30, 0.02


def adverse_impact(
    flags: ArrayLike,
    groups: ArrayLike,
    y_true: ArrayLike | None = None,
    *,
    reference: Any = None,
    confidence: float = 0.95,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
) -> Report:
    """Return a table that compares each group's pass rate with that of a reference group.

    A row passes if it is not flagged. The table is a statistical summary, not a legal opinion.

    Parameters
    ----------
    flags : array-like of bool
        True for each row that is declined or otherwise flagged, as returned by a model's ``flag``.
    groups : array-like
        The group of each row, such as the applicant's sex or age band.
    y_true : array-like, optional
        The true labels. If they are given, the table also has each group's error rates.
    reference : label, optional
        The group to compare the others with. The default is the group with the highest pass rate,
        among those that have at least 30 rows and at least 2% of all rows. If no group is that
        large, the largest group is used.
    confidence : float, default=0.95
        The confidence level of the interval for the ratio. The interval combines the Wilson
        intervals of the two pass rates by the method of Donner and Zou.
    sample_weight, pos_label
        As in `exactboost.metrics`. For the interval, each row counts as one observation whatever
        its weight.

    Returns
    -------
    table : Report
        One row per group, with the columns:

        - ``group``, ``count``: the label of the group and its number of rows.
        - ``pass_rate``: the share of its rows that are not flagged.
        - ``ratio``: its pass rate divided by the pass rate of the reference group.
        - ``low``, ``high``: the confidence limits of the ratio.
        - ``is_reference``: True for the reference group.

        With ``y_true``, the table also has:

        - ``event_rate``: the group's event rate.
        - ``fpr``: the share of its non-events that are flagged.
        - ``fnr``: the share of its events that pass.
    """
    check_row_order(flags=flags, groups=groups, y_true=y_true, sample_weight=sample_weight)
    if not isinstance(confidence, Real) or not 0 < confidence < 1:
        raise ValueError(f"invalid confidence: must be a probability in (0, 1), got {confidence!r}")
    flagged = read_flags(flags, "flags", np.size(flags))
    events = None
    if y_true is not None:
        classes, labels = encode_labels(y_true, "y_true")
        if len(labels) != len(flagged):
            raise ValueError(f"y_true has {len(labels)} labels for {len(flagged)} rows")
        events = labels == event_is_greater(classes, pos_label)
    segments = read_segments(groups, len(flagged), "groups")
    weights = row_weights(sample_weight, len(flagged))
    return impact_table(flagged, segments, weights, events, reference, confidence)


def impact_table(
    flags: Bools,
    groups: Segments,
    weights: Floats,
    events: Bools | None = None,
    reference: Any = None,
    confidence: float = 0.95,
) -> Report:
    def total(values: Any) -> Floats:
        return np.bincount(groups.of_row, weights * values, len(groups.labels)).astype(float)

    with np.errstate(invalid="ignore", divide="ignore"):
        count = total(1)
        rate, rows = total(~flags) / count, count**2 / total(weights)
        at = _reference(groups.labels, rate, np.nan_to_num(rows), count, reference)
        low, high = _limits_of_ratio(rate, rows, at, float(ndtri((1 + confidence) / 2)))
        is_reference = np.arange(len(count)) == at
        table = Report(
            group=np.array(groups.labels, object),
            count=count,
            pass_rate=rate,
            ratio=rate / rate[at],
            low=np.where(is_reference, rate / rate[at], low),
            high=np.where(is_reference, rate / rate[at], high),
            is_reference=is_reference,
        )
        if events is not None:
            table["event_rate"] = total(events) / count
            table["fpr"] = total(flags & ~events) / total(~events)
            table["fnr"] = total(~flags & events) / total(events)
    return table


def _reference(labels: list[str], rate: Floats, rows: Floats, count: Floats, given: Any) -> int:
    if given is not None:
        if str(given) not in labels:
            raise ValueError(f"reference must be one of the groups {labels}, got {given!r}")
        return labels.index(str(given))
    # The rows without a label are no group for the others to be judged against.
    is_group = np.array(labels) != NO_LABEL
    is_large = is_group & (rows >= LEAST_ROWS) & (count >= _LEAST_SHARE * count.sum())
    return int(np.argmax(np.where(is_large, rate, -1) if is_large.any() else count * is_group))


def _limits_of_ratio(rate: Floats, rows: Floats, at: int, z: float) -> tuple[Floats, Floats]:
    """The limits of each rate divided by the rate at `at`, by variance estimates recovery."""
    centre = (rate + z**2 / (2 * rows)) / (1 + z**2 / rows)
    reach = z * np.sqrt(rate * (1 - rate) / rows + z**2 / (4 * rows**2)) / (1 + z**2 / rows)
    least, most = (centre - reach).clip(0), (centre + reach).clip(max=1)

    def limit(own: Floats, other: float, sign: int) -> Floats:
        product, spread = rate * rate[at], other * (2 * rate[at] - other)
        root = np.sqrt((product**2 - own * (2 * rate - own) * spread).clip(0))
        # Written so that it stays finite where the reference's spread is 0.
        found: Floats = (
            own * (2 * rate - own) / (product + root) if sign < 0 else (product + root) / spread
        )
        return found

    return np.where(rate > 0, limit(least, most[at], -1), 0 * rate), limit(most, least[at], 1)
