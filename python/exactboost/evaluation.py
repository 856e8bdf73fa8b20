"""Gains, cut-offs, swap sets and population stability, for any scores.

With weights, every count is a sum of weights. Equal scores always share a band.
"""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._inputs.arrays import Floats, float_vector, row_weights
from ._inputs.columns import Column, Text, from_vector
from ._inputs.labels import as_scored, is_reversed
from ._inputs.row_order import check_row_order
from ._report.table import Report
from ._statistics.cutoffs import cutoff_table, swap_set
from ._statistics.drift import psi_terms as _psi_terms

__all__ = ["Report", "cutoff_table", "gains_table", "psi", "stability_table", "swap_set"]


def gains_table(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    bands: int | ArrayLike = 10,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
) -> Report:
    """Counts, lift, capture and KS by band, from the event's end of the scores.

    High scores should go with ``pos_label``, by default the greater label. If low ones do, pass
    ``higher_is_event=False``. ``bands`` is a number of bands of about equal weight, or ascending
    cuts; a score equal to a cut falls below it. Empty bands are left out.

    ``ks`` is for a cut-off just below the band. ``max_ks`` is the best for any cut-off within it,
    so the largest ``max_ks`` is `exactboost.metrics.ks`.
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
    """Each band's share of two samples of scores, and its term of the `psi`.

    ``bands`` is a number of bands of about equal weight in ``expected``, or ascending cuts. Each
    band is ``(lower, upper]``. If either sample holds NaN, that gets a last band with no ends.

    For text or a category dtype, each ``level`` is a band, and gaps are the level None.
    """
    check_row_order(expected=expected, expected_weight=expected_weight)
    check_row_order(actual=actual, actual_weight=actual_weight)
    columns = [from_vector(expected, "expected"), from_vector(actual, "actual")]
    levels = sorted({level for it in columns if isinstance(it, Text) for level in it.levels})
    reference = _sample(_numbered(columns[0], levels), expected_weight, "expected")
    current = _sample(_numbered(columns[1], levels), actual_weight, "actual")
    if levels:
        bands = np.arange(len(levels) - 1)
    cuts = (
        _quantile_cuts(*reference, bands) if isinstance(bands, Integral) else _checked_cuts(bands)
    )
    before, after = _shares(*reference, cuts), _shares(*current, cuts)
    ends = {
        "lower": np.concatenate([[-np.inf], cuts, [np.nan]]),
        "upper": np.concatenate([cuts, [np.inf, np.nan]]),
    }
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
    """The population stability index: the sum of ``(a − e) · ln(a / e)`` over the bands' shares.

    An empty band counts as a share of 0.0001. The arguments are those of `stability_table`.
    """
    table = stability_table(
        expected, actual, bands=bands, expected_weight=expected_weight, actual_weight=actual_weight
    )
    return float(table["psi"].sum())


def _equal_bands(running: Floats, bands: int) -> NDArray[np.intp]:
    """The last position of each band, given the running weight of the distinct scores."""
    if bands < 1 or isinstance(bands, bool):
        raise ValueError(f"bands must be at least 1, got {bands}")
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
        raise TypeError(f"bands must be an integer or a list of cuts, got {bands!r}")
    cuts = float_vector(bands, "bands")
    if not (np.isfinite(cuts).all() and (cuts[:-1] < cuts[1:]).all()):
        raise ValueError(f"the cuts in bands must be finite and ascending, got {cuts.tolist()}")
    return cuts


def _numbered(column: Column, levels: list[str]) -> NDArray[Any]:
    """Numbers as they are, and text by its position in `levels`."""
    if isinstance(column, Text):
        positions = {level: at for at, level in enumerate(levels)}
        return np.array([*map(positions.get, column.levels), np.nan]).take(column.codes)
    if levels and not np.isnan(column).all():
        raise TypeError("one of expected and actual holds text, and the other numbers")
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
        raise ValueError("expected holds nothing but NaN")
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
