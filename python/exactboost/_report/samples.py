"""The report's samples: checked, scored, and counted in the first one's bands."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._estimators.base import BaseExactBoost
from .._estimators.scorecard import Scorecard
from .._inputs.arrays import Bools, Floats, row_weights
from .._inputs.row_order import check_row_order
from .._inputs.segments import Segments, read_segments
from .._statistics.drift import Sets
from ..evaluation import _bands_of, _quantile_cuts
from .table import Report

_BANDS = 10


class ScoreBands(NamedTuple):
    """Numbered from the riskiest."""

    cuts: Floats
    are_points: bool

    def of(self, scores: Floats) -> NDArray[np.intp]:
        bands = _bands_of(scores, self.cuts)
        return bands if self.are_points else len(self.cuts) - bands

    def table(self, **columns: NDArray[Any]) -> Report:
        ends, order = np.r_[np.nan, self.cuts, np.nan], 1 if self.are_points else -1
        unit = "points" if self.are_points else "log-odds"
        return Report(
            {
                "band": np.arange(1, len(ends)),
                f"{unit}_above": ends[:-1][::order],
                f"{unit}_up_to": ends[1:][::order],
                **columns,
            }
        )


class Sample(NamedTuple):
    #: None while the labels are unknown.
    events: Bools | None
    weights: Floats
    #: The log-odds of the event.
    risks: Floats
    flags: Bools
    bands: ScoreBands
    band: NDArray[np.intp]
    #: For each feature that the model uses, its counts among the other rows and among the events.
    features: dict[str, _core.Tally]
    segments: Segments | None

    def by_band(self, values: Any = 1) -> Floats:
        return np.bincount(self.band, self.weights * values, len(self.bands.cuts) + 1).astype(float)


Samples = dict[str, Sample]


def read_samples(model: BaseExactBoost, samples: Mapping[str, Sequence[Any]], by: Any) -> Samples:
    if not isinstance(samples, Mapping) or not samples:
        raise TypeError("samples must be a dict of (X, y) by name, such as {'train': (X, y)}")
    if by is not None and not isinstance(by, Mapping) and len(samples) == 1:
        by = dict.fromkeys(samples, by)
    if by is not None and not (isinstance(by, Mapping) and by.keys() == samples.keys()):
        raise ValueError(f"by must be a dict with the rows' labels for each of {list(samples)}")
    if len(set(map(str, samples))) < len(samples):
        raise ValueError(f"the names of the samples must differ as text, got {list(samples)}")
    # Only the used ones: a sample may lack the others, which would look like a shift.
    features, found, bands = model._model.used_features(), {}, None
    if not isinstance(model, Scorecard):
        features.sort(key=model.feature_importances_.__getitem__, reverse=True)
    for name, given in samples.items():
        try:
            sample = _sample(model, given, None if by is None else by[name], features, bands)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"sample {name!r}: {error}") from error
        found[str(name)], bands = sample, sample.bands
    return found


def _sample(
    model: BaseExactBoost,
    given: Sequence[Any],
    by: Any,
    features: list[int],
    bands: ScoreBands | None,
) -> Sample:
    if not isinstance(given, tuple | list) or not 2 <= len(given) <= 4:
        raise TypeError(
            "it must be (X, y) or (X, None), which sample_weight and init_score may follow"
        )
    core, (X, y, sample_weight, init_score) = model._model, (*given, None, None)[:4]
    check_row_order(X=X, y=y, sample_weight=sample_weight, init_score=init_score, by=by)
    if y is None:
        table, events = model._table(X, init_score), None
    else:
        data = model._dataset(X, y, None, init_score)
        table, events = data.table, data.labels == core.pos_label
        if len(events) != table.shape[0]:
            raise ValueError(f"y has {len(events)} labels for {table.shape[0]} rows")
    weights, log_odds = row_weights(sample_weight, table.shape[0]), core.decision_function(table)
    sign, is_card = 1 if core.pos_label else -1, isinstance(model, Scorecard)
    risks = sign * log_odds
    scores = _core.card_points(core, table) if is_card else risks
    if bands is None:
        held = weights > 0
        bands = ScoreBands(_quantile_cuts(scores[held], weights[held], _BANDS), is_card)
    classes = np.zeros(len(weights), np.uint32) if events is None else events.astype(np.uint32)
    names, tallies = (
        model._feature_names(),
        _core.tally(core, table, features, Sets(classes, 2, weights)),
    )
    return Sample(
        events,
        weights,
        risks,
        risks >= sign * core.threshold,
        bands,
        bands.of(scores),
        {names[at]: tally for at, tally in zip(features, tallies, strict=True)},
        None if by is None else read_segments(by, len(weights)),
    )
