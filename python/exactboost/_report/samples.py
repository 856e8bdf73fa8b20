"""The report's samples: checked, scored, and counted in the first one's bands."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._estimators.base import BaseExactBoost
from .._estimators.scorecard import Scorecard
from .._inputs.arrays import Bools, Floats, row_weights
from .._inputs.row_order import check_row_order
from .._inputs.segments import Segments, read_segments
from .._inputs.tables import Table
from .._statistics.drift import Sets
from .._statistics.policy import PolicyRows
from ..evaluation import _bands_of, _quantile_cuts
from .table import Report

_BANDS = 10
#: A column counts as constant if one band held this share of its values in training.
_CONSTANT_SHARE = 0.99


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
    #: The counts that measure the stability of those, and of the columns that were constant.
    monitored: dict[str, _core.Tally]
    #: The labels of `by` and of `protected`, by their names. A lone labelling has the name "".
    by: dict[str, Segments]
    protected: dict[str, Segments]
    #: The rows as they were given, and as the model reads them.
    X: Any
    init_score: Any
    table: Table
    policy: PolicyRows | None

    def by_band(self, values: Any = 1) -> Floats:
        return np.bincount(self.band, self.weights * values, len(self.bands.cuts) + 1).astype(float)


Samples = dict[str, Sample]
#: Those that have both classes, with their events.
Labelled = dict[str, tuple[Sample, Bools]]


def read_samples(
    model: BaseExactBoost, samples: Mapping[str, Sequence[Any]], by: Any, protected: Any
) -> Samples:
    if not isinstance(samples, Mapping) or not samples:
        raise TypeError("samples must be a dict of (X, y) by name, such as {'train': (X, y)}")
    by, protected = _by_sample(by, samples, "by"), _by_sample(protected, samples, "protected")
    if len(set(map(str, samples))) < len(samples):
        raise ValueError(
            f"two samples have the same name once it is converted to text, in {list(samples)}. "
            "Rename one of them."
        )
    features, found, bands = model._model.used_features(), {}, None
    if not isinstance(model, Scorecard):
        features.sort(key=model.feature_importances_.__getitem__, reverse=True)
    for name, given in samples.items():
        try:
            sample = _sample(model, given, features, bands)
            sample.by.update(_labellings(by.get(name), sample, "by"))
            sample.protected.update(_labellings(protected.get(name), sample, "protected", "group"))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"sample {name!r}: {error}") from error
        found[str(name)], bands = sample, sample.bands
    return found


def _by_sample(given: Any, samples: Mapping[str, Any], argument: str) -> Mapping[str, Any]:
    if given is None:
        return {}
    if isinstance(given, Mapping) and given.keys() <= samples.keys():
        return given
    if len(samples) > 1:
        raise ValueError(
            f"{argument} must be a dict keyed by sample name when there are several samples. Give "
            f"one label per row for any of {list(samples)}."
        )
    return dict.fromkeys(samples, given)


def _labellings(given: Any, sample: Sample, argument: str, lone: str = "") -> dict[str, Segments]:
    """From one label for each row, or from a dict or a frame of several."""
    frame = nw.from_native(given, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        given = {name: frame.get_column(name).to_native() for name in frame.columns}
    named = given if isinstance(given, Mapping) else {} if given is None else {lone: given}
    for labels in named.values():
        check_row_order(X=sample.X, **{argument: labels})
    return {str(name): read_segments(it, len(sample.risks), argument) for name, it in named.items()}


def _sample(
    model: BaseExactBoost,
    given: Sequence[Any],
    features: list[int],
    bands: ScoreBands | None,
) -> Sample:
    if not isinstance(given, tuple | list) or not 2 <= len(given) <= 4:
        raise TypeError(
            "it must be a tuple (X, y), or (X, None) if the labels are unknown. You can add "
            "sample_weight and init_score as a third and a fourth item."
        )
    core, (X, y, sample_weight, init_score) = model._model, (*given, None, None)[:4]
    check_row_order(X=X, y=y, sample_weight=sample_weight, init_score=init_score)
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
    names, sets = model._feature_names(), Sets(classes, 2, weights)
    tallies = dict(zip(features, _core.tally(core, table, features, sets), strict=True))
    monitored = tallies | _hidden_changes(core, table, model._columns_in(X), sets)
    policy = None if core.policy is None else PolicyRows.of(core, X)
    flags = (
        policy.flags(policy.expected_values(risks), X) if policy else risks >= sign * core.threshold
    )
    return Sample(
        events,
        weights,
        risks,
        flags,
        bands,
        bands.of(scores),
        {names[at]: tally for at, tally in tallies.items()},
        {names[at]: tally for at, tally in monitored.items()},
        {},
        {},
        X,
        init_score,
        table,
        policy,
    )


def _hidden_changes(
    core: _core.Model, table: Table, columns: Sequence[int], sets: Sets
) -> dict[int, _core.Tally]:
    """Counts in the bands of `drift`, for the columns whose change the model's bins cannot show.

    Those are the dates that it uses, and the columns that were too constant to learn from.
    """
    used = set(core.used_features())
    tallies = _core.tally(core, table, list(columns), sets, in_deciles=True)
    return {
        at: tally
        for at, tally in zip(columns, tallies, strict=True)
        if _was_constant(tally) or (tally.dates and at in used)
    }


def _was_constant(tally: _core.Tally) -> bool:
    """Whether the column was constant in training, ignoring missing values (the last band)."""
    known = tally.training_shares[:-1]
    return bool(known.max() >= _CONSTANT_SHARE * known.sum())
