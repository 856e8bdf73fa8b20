"""How far rows lie from a model's training rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._inputs.arrays import Floats
from .._report.table import Report

SCORE = "(score)"
#: By custom, a shift is small below the first index and large above the second.
PSI_LIMITS = (0.1, 0.25)
# The share that stands in for an empty band, whose logarithm would be infinite.
_EMPTY_SHARE = 1e-4


class Sets(NamedTuple):
    """Rows in separate sets, such as months or classes."""

    of_row: NDArray[np.uint32]
    n_sets: int
    weights: Floats


def psi_terms(expected_shares: Floats, actual_shares: Floats) -> Floats:
    before, after = (np.where(s > 0, s, _EMPTY_SHARE) for s in (expected_shares, actual_shares))
    terms: Floats = (after - before) * np.log(after / before)
    return terms


def drift_table(
    score: _core.Tally | None,
    used: Mapping[str, _core.Tally],
    unused: Mapping[str, _core.Tally],
    periods: list[str] | None,
    counts: Floats,
) -> Report:
    """A line for each feature and each period that has rows. `counts` are the periods' weights."""
    kept = np.flatnonzero(counts)

    def lines(name: str, tally: _core.Tally | None) -> dict[str, NDArray[np.generic]]:
        figures = dict.fromkeys(_FIGURES, np.nan) | ({} if tally is None else _figures(tally, kept))
        return {
            "feature": np.full(len(kept), name, object),
            **({} if periods is None else {"period": np.array(periods, object)[kept]}),
            "rows": counts[kept],
            **{key: np.broadcast_to(values, len(kept)) for key, values in figures.items()},
        }

    found = []
    for group in ([(SCORE, score), *used.items()], unused.items()):
        parts = [lines(*each) for each in group]
        found += sorted(parts, key=lambda it: -np.nan_to_num(it["psi"], nan=-1).max())
    return Report({key: np.concatenate([each[key] for each in found]) for key in found[0]})


_FIGURES = ("psi", "score_shift", "missing", "training_missing", "unseen", "training_unseen")


def _figures(tally: _core.Tally, kept: NDArray[np.intp]) -> dict[str, Floats | float]:
    before, after = tally.training_shares, tally.counts[kept]
    after /= after.sum(axis=1, keepdims=True)
    figures: dict[str, Floats | float] = {
        "psi": psi_terms(before, after).sum(axis=1),
        "score_shift": tally.shifts[kept] + 0.0,
    }
    for name, band in (("missing", tally.missing), ("unseen", tally.unseen)):
        figures[name] = 0.0 if band is None else after[:, band]
        figures[f"training_{name}"] = 0.0 if band is None else before[band]
    return figures
