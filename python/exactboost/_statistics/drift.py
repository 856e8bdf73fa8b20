"""How far rows lie from a model's training rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._inputs.arrays import Floats
from .._inputs.tables import Table
from .._report.table import Report
from .._warnings import warn

SCORE = "(score)"
#: By custom, a shift is small below the first index and large above the second.
PSI_LIMITS = (0.1, 0.25)
# The share that stands in for an empty band, whose logarithm would be infinite.
_EMPTY_SHARE = 1e-4
_FIGURES = ("psi", "score_shift", "missing", "training_missing", "unseen", "training_unseen")


class Sets(NamedTuple):
    """Rows in separate sets, such as months or classes."""

    of_row: NDArray[np.uint32]
    n_sets: int
    weights: Floats


def psi_terms(expected_shares: Floats, actual_shares: Floats) -> Floats:
    before, after = (np.where(s > 0, s, _EMPTY_SHARE) for s in (expected_shares, actual_shares))
    terms: Floats = (after - before) * np.log(after / before)
    return terms


def concern(tally: _core.Tally, before: Floats, after: Floats) -> float:
    """The PSI by which features are sorted. It ignores dates that are merely later than training.

    If most dates are later, the bands of the training dates are merged into one. Missing values,
    special values and dates far from all the training dates keep their own bands.
    """
    if tally.dates is not None:
        earliest, latest = tally.dates
        usual = slice(earliest, latest + 1)
        if after[latest] > after[usual].sum() / 2:
            before, after = (np.r_[it[usual].sum(), np.delete(it, usual)] for it in (before, after))
    return float(psi_terms(before, after).sum())


def drift_table(
    model: _core.Model,
    table: Table,
    names: Mapping[int, str],
    sets: Sets,
    periods: list[str] | None,
) -> Report:
    """A line for the score and for each of the named columns, in each set that has any weight."""
    counts = np.bincount(sets.of_row, sets.weights, sets.n_sets)
    kept = np.flatnonzero(counts)
    tallies = dict(
        zip(names, _core.tally(model, table, list(names), sets, in_deciles=True), strict=True)
    )
    figures = {at: _figures(tally, kept) for at, tally in tallies.items()}
    # The inputs that have moved most take most of the blame for a derived column.
    for derived in _core.derived_shifts(model, table, sets):
        moves = np.array([figures[at]["psi"] for at in derived.inputs]) + _EMPTY_SHARE
        for at, part in zip(derived.inputs, moves / moves.sum(axis=0), strict=True):
            figures[at]["score_shift"] += part * derived.shifts[kept]
    if (score := _core.tally_score(model, table, sets)) is None:
        warn(
            "this model was saved by an earlier release, which did not store the distribution of "
            "the training scores, so the '(score)' row of the drift table is empty. Fit the model "
            "again, or compare the old and new scores with evaluation.psi."
        )
    lines = [_Lines(SCORE, _worst(score, kept), _figures(score, kept))]
    lines += [_Lines(names[at], _worst(it, kept), figures[at]) for at, it in tallies.items()]
    lines.sort(key=lambda it: -it.concern)
    return Report(
        feature=np.array([it.name for it in lines], object).repeat(len(kept)),
        **(
            {}
            if periods is None
            else {"period": np.tile(np.array(periods, object)[kept], len(lines))}
        ),
        rows=np.tile(counts[kept], len(lines)),
        **{key: np.concatenate([it.figures[key] for it in lines]) for key in _FIGURES},
    )


class _Lines(NamedTuple):
    name: str
    concern: float
    figures: dict[str, Floats]


def _worst(tally: _core.Tally | None, kept: NDArray[np.intp]) -> float:
    if tally is None:
        return 0.0
    return max(concern(tally, tally.training_shares, it / it.sum()) for it in tally.counts[kept])


def _figures(tally: _core.Tally | None, kept: NDArray[np.intp]) -> dict[str, Floats]:
    figures = {key: np.full(len(kept), np.nan if tally is None else 0.0) for key in _FIGURES}
    if tally is not None:
        before, after = tally.training_shares, tally.counts[kept]
        after /= after.sum(axis=1, keepdims=True)
        figures["psi"] += psi_terms(before, after).sum(axis=1)
        figures["score_shift"] += tally.shifts[kept]
        for name, band in (("missing", tally.missing), ("unseen", tally.unseen)):
            if band is not None:
                figures[name] += after[:, band]
                figures[f"training_{name}"] += before[band]
    return figures
