"""Tables of gains, cut-offs, swap sets, adverse impact and population stability.

These functions work with the scores of any model. With weights, every count of rows becomes a sum
of weights. Rows with tied scores always fall in the same band.

Each table is a `Report`: a dict of columns that prints as a table, and that you can pass to
``pandas.DataFrame`` or ``polars.DataFrame``.
"""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._inputs.arrays import Floats, float_vector, row_weights
from ._inputs.columns import Feature, Text, from_vector_or_times
from ._inputs.labels import as_scored, is_reversed
from ._inputs.row_order import check_row_order
from ._inputs.times import Kind, Times
from ._report.table import Report
from ._statistics.cutoffs import cutoff_table, swap_set
from ._statistics.drift import psi_terms as _psi_terms
from ._statistics.impact import adverse_impact

__all__ = [
    "Report",
    "adverse_impact",
    "cutoff_table",
    "gains_table",
    "psi",
    "stability_table",
    "swap_set",
]


def gains_table(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    bands: int | ArrayLike = 10,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> Report:
    """Return a gains table: the event rate, lift, capture and KS of each band of scores.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The true labels.
    y_score : array-like of shape (n_rows,)
        The scores.
    bands : int or array-like, default=10
        The number of bands, which then hold about equal shares of the rows (or of their weight), or
        an ascending list of band edges. A score equal to an edge falls in the lower band.
    sample_weight : array-like of shape (n_rows,), optional
        The weight of each row.
    pos_label : label, optional
        The label of the event. The default is the greater of the two labels.
    higher_is_event : bool, optional
        Pass False if a lower score means that the event is more likely, as with a scorecard's
        points.

    Returns
    -------
    table : Report
        One row per band, riskiest first. Empty bands are left out. The columns are:

        - ``band``: the number of the band, from 1.
        - ``min_score``, ``max_score``: the lowest and the highest score in the band.
        - ``count``, ``events``, ``event_rate``: the band's rows, events and event rate.
        - ``lift``: the band's event rate divided by the overall event rate.
        - ``cumulative_share``, ``cumulative_capture``: the share of all rows, and of all events, in
          this band and the riskier ones.
        - ``ks``: the share of events minus the share of non-events in this band and the riskier
          ones.
        - ``max_ks``: the largest such difference at any cut-off within the band. The largest
          ``max_ks`` in the table equals `exactboost.metrics.ks`.
    """
    swept = _core.sweep(as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event))
    others, events = swept.others, swept.events
    scores = 0.0 - swept.scores if is_reversed(higher_is_event) else swept.scores
    rows = others + events
    if isinstance(bands, Integral):
        last = _equal_bands(rows, bands)
    else:
        band = _bands_of(scores, _checked_cuts(bands))
        last = np.flatnonzero(np.diff(band, append=-1))
    first = np.append(0, last[:-1] + 1)
    count, band_events = np.diff(rows[last], prepend=0), np.diff(events[last], prepend=0)
    # A band's weight can vanish in the running sum of much larger ones.
    with np.errstate(invalid="ignore"):
        event_rate = band_events / count
    ks = events / events[-1] - others / others[-1]
    return Report(
        band=np.arange(1, len(last) + 1),
        min_score=np.minimum(scores[first], scores[last]),
        max_score=np.maximum(scores[first], scores[last]),
        count=count,
        events=band_events,
        event_rate=event_rate,
        lift=event_rate / (events[-1] / rows[-1]),
        cumulative_share=rows[last] / rows[-1],
        cumulative_capture=events[last] / events[-1],
        ks=ks[last],
        max_ks=np.maximum.reduceat(ks, first),
    )


def stability_table(
    expected: ArrayLike,
    actual: ArrayLike,
    *,
    bands: int | ArrayLike = 10,
    expected_weight: ArrayLike | None = None,
    actual_weight: ArrayLike | None = None,
) -> Report:
    """Return a table that compares two samples band by band, with each band's part of the `psi`.

    Parameters
    ----------
    expected : array-like
        The reference sample of a score or a feature, such as its values in the training set. It may
        hold numbers, text, categories, dates or durations.
    actual : array-like
        The sample to compare with it.
    bands : int or array-like, default=10
        The number of bands, which then hold about equal shares of ``expected``, or an ascending
        list of band edges. For dates or durations, give the edges as dates or durations. For text
        or a category dtype this is ignored, and each level is a band.
    expected_weight, actual_weight : array-like, optional
        The weight of each row of the two samples.

    Returns
    -------
    table : Report
        One row per band, with the columns:

        - ``lower``, ``upper``: the ends of the band ``(lower, upper]``. Dates and durations are
          shown as such, and dates with a time zone are shown in UTC.
        - ``level``: the category level. It replaces ``lower`` and ``upper`` for text or a category
          dtype.
        - ``expected_share``, ``actual_share``: the band's share of each sample.
        - ``psi``: the band's contribution to the population stability index.

        If either sample has missing values, they form a last band, whose ends are missing or whose
        level is None.
    """
    check_row_order(expected=expected, expected_weight=expected_weight)
    check_row_order(actual=actual, actual_weight=actual_weight)
    columns = [from_vector_or_times(expected, "expected"), from_vector_or_times(actual, "actual")]
    kind = _kind_of_times(columns)
    levels = sorted({level for it in columns if isinstance(it, Text) for level in it.levels})
    reference = _sample(_numbered(columns[0], levels), expected_weight, "expected")
    current = _sample(_numbered(columns[1], levels), actual_weight, "actual")
    if levels:
        bands = np.arange(len(levels) - 1)
    elif kind and np.ndim(bands) == 1:
        bands = _seconds_of_cuts(bands, kind)
    cuts = (
        _quantile_cuts(*reference, bands) if isinstance(bands, Integral) else _checked_cuts(bands)
    )
    before, after = _shares(*reference, cuts), _shares(*current, cuts)
    ends: dict[str, NDArray[Any]] = {
        "lower": np.concatenate([[-np.inf], cuts, [np.nan]]),
        "upper": np.concatenate([cuts, [np.inf, np.nan]]),
    }
    if kind:
        ends = {name: _as_times(seconds, kind) for name, seconds in ends.items()}
    table = ({"level": np.array([*levels, None], dtype=object)} if levels else ends) | {
        "expected_share": before,
        "actual_share": after,
        "psi": _psi_terms(before, after),
    }
    end = None if before[-1] or after[-1] else -1
    return Report({name: column[:end] for name, column in table.items()})


def psi(
    expected: ArrayLike,
    actual: ArrayLike,
    *,
    bands: int | ArrayLike = 10,
    expected_weight: ArrayLike | None = None,
    actual_weight: ArrayLike | None = None,
) -> float:
    """Compute the population stability index (PSI) between two samples.

    The PSI is the sum over the bands of ``(a − e) · ln(a / e)``, where ``a`` and ``e`` are the
    band's shares of ``actual`` and of ``expected``. An empty band counts as a share of 0.0001. See
    `stability_table` for the arguments.
    """
    table = stability_table(
        expected, actual, bands=bands, expected_weight=expected_weight, actual_weight=actual_weight
    )
    return float(table["psi"].sum())


def _equal_bands(running: Floats, bands: int) -> NDArray[np.intp]:
    """The last position of each band, given the running weight of the distinct scores."""
    if bands < 1 or isinstance(bands, bool):
        raise ValueError(f"bands must be an integer of at least 1, got {bands}")
    # A position ends a band if it is the nearest one to some multiple of a band's weight.
    n = min(int(bands), 2**53)
    halfway = (running[:-1] + running[1:]) / 2 / running[-1]
    return np.flatnonzero(np.diff(np.floor(halfway * n), prepend=0, append=np.inf))


def _bands_of(scores: Floats, cuts: Floats) -> NDArray[np.intp]:
    """A score equal to a cut falls below it, in either float width."""
    bands = np.searchsorted(cuts, scores)
    on_cut_below: NDArray[np.bool_] = scores == np.append(np.nan, _core.twins(cuts))[bands]
    return bands - on_cut_below


def _checked_cuts(bands: Any) -> Floats:
    if np.ndim(bands) != 1:
        raise TypeError(f"bands must be an integer or a list of band edges, got {bands!r}")
    cuts = float_vector(bands, "bands")
    if not (np.isfinite(cuts).all() and (cuts[:-1] < cuts[1:]).all()):
        raise ValueError(f"the cuts in bands must be finite and ascending, got {cuts.tolist()}")
    return cuts


def _kind_of_times(columns: list[Feature]) -> Kind | None:
    """The one kind of time that the samples hold, if any. An all-missing sample has no kind."""
    known = [it for it in columns if not (isinstance(it, np.ndarray) and np.isnan(it).all())]
    kinds = {it.kind if isinstance(it, Times) else None for it in known}
    if len(kinds) > 1:
        raise TypeError(
            "expected and actual must hold the same kind of time, but only one of them has dates, "
            "durations or a time zone. Convert both to the same type, for example with "
            "pandas.to_datetime."
        )
    return next(iter(kinds), None)


def _seconds_of_cuts(bands: Any, kind: Kind) -> Floats:
    cuts = from_vector_or_times(bands, "bands")
    if not isinstance(cuts, Times) or cuts.kind != kind:
        raise TypeError(
            "the cuts in bands must have the same type as the samples, such as dates for dates, "
            f"and must have a time zone only if the samples do, got {bands!r}"
        )
    return cuts.seconds


def _as_times(seconds: Floats, kind: Kind) -> NDArray[Any]:
    """An open end is NaT."""
    is_known = np.isfinite(seconds)
    dtype, per_second = ("M8[s]", 1) if kind in ("date", "instant") else ("m8[us]", 1e6)
    shown = np.round(np.where(is_known, seconds, 0) * per_second).astype(np.int64).view(dtype)
    shown[~is_known] = "NaT"
    return shown


def _numbered(column: Feature, levels: list[str]) -> NDArray[Any]:
    """Numbers as they are, times in seconds, and text by its position in `levels`."""
    if isinstance(column, Times):
        return column.seconds
    if isinstance(column, Text):
        positions = {level: at for at, level in enumerate(levels)}
        return np.array([*map(positions.get, column.levels), np.nan]).take(column.codes)
    if levels and not np.isnan(column).all():
        raise TypeError(
            "one of expected and actual holds text, and the other numbers. Convert both to the "
            "same type."
        )
    return column


def _sample(values: ArrayLike, weights: ArrayLike | None, name: str) -> tuple[Floats, Floats]:
    """The scores that have any weight, and their weights."""
    scores = float_vector(values, name)
    if len(scores) == 0:
        raise ValueError(f"{name} has no rows")
    weight = row_weights(weights, len(scores), f"{name}_weight")
    return scores[weight > 0], weight[weight > 0] / weight.max()


def _quantile_cuts(scores: Floats, weights: Floats, bands: int) -> Floats:
    present = ~np.isnan(scores)
    if not present.any():
        raise ValueError(
            "expected holds nothing but NaN, so no bands can be computed from it. Pass a sample "
            "with known values, or pass the band edges as bands."
        )
    distinct, group = np.unique(scores[present], return_inverse=True)
    last = _equal_bands(np.bincount(group, weights[present]).cumsum(), bands)
    if len(distinct) == 1 and bands > 1:
        # One band would hide any move away from a constant.
        return np.append(np.nextafter(distinct, -np.inf), distinct)
    return distinct[last[:-1]]


def _shares(scores: Floats, weights: Floats, cuts: Floats) -> Floats:
    band = np.where(np.isnan(scores), len(cuts) + 1, _bands_of(scores, cuts))
    shares: Floats = np.bincount(band, weights, minlength=len(cuts) + 2) / weights.sum()
    return shares
