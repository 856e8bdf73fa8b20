"""Labelled rows, counted in bands of a model's features or of its probabilities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _core
from .._estimators.base import BaseExactBoost
from .._estimators.scorecard import Scorecard
from .._inputs.arrays import Bools, Floats
from .._inputs.tables import Table
from .._statistics.drift import Sets
from ..evaluation import _bands_of, _quantile_cuts
from .table import Report


class Bands(NamedTuple):
    """One feature on one sample."""

    labels: list[str]
    #: A card's points, or else the mean effect on the log-odds of the event.
    heights: Floats
    counts: Floats
    events: Floats


def feature_bands(
    model: BaseExactBoost, features: Sequence[int], table: Table, events: Bools, weights: Floats
) -> list[Bands]:
    """A card's bins, or else deciles and frequent levels of the training rows."""
    if len(events) != table.shape[0]:
        raise ValueError(f"y has {len(events)} labels for {table.shape[0]} rows")
    found = _core.tally(
        model._model, table, list(features), Sets(events.astype(np.uint32), 2, weights)
    )
    return [Bands(it.labels, it.heights, it.counts.sum(axis=0), it.counts[1]) for it in found]


def card_bands(card: Scorecard, feature: int) -> Bands:
    """On the card's training rows."""
    first, rows = _core.card_find(card._model, feature, 0), _core.card_table(card._model)
    rows = [row for row in rows[first:] if row["feature"] == feature]
    numbers = np.array([(row["points"], row["count"], row["events"]) for row in rows])
    return Bands([row["bin"] for row in rows], *numbers.T)


def calibration_table(events: Bools, risks: Floats, weights: Floats, bands: int = 10) -> Report:
    """The mean ``predicted`` risk and the ``observed`` event rate, in bands of like weight."""
    events, risks, weights = events[weights > 0], risks[weights > 0], weights[weights > 0]
    places = _bands_of(risks, _quantile_cuts(risks, weights, bands))
    sums = np.array([np.bincount(places, weights * each) for each in (1, risks, events)])
    count, predicted, observed = sums[:, sums[0] > 0]
    return Report(
        band=np.arange(1, len(count) + 1),
        count=count,
        predicted=predicted / count,
        observed=observed / count,
    )
