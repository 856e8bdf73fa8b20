"""The report's samples: checked, scored, and split into segments."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._estimators.base import BaseExactBoost
from .._estimators.scorecard import Scorecard
from .._inputs.arrays import Bools, Floats
from .._inputs.columns import Text, _as_text, from_vector
from .._inputs.tables import Table

NO_LABEL = "(no label)"
_MAX_SEGMENTS = 100


class Sample(NamedTuple):
    table: Table
    events: Bools
    weights: Floats
    is_weighted: bool
    #: The log-odds of the event.
    risks: Floats
    #: What users see: a card's points, or else `risks`.
    scores: Floats
    flags: Bools
    #: The rows of each segment, by its label.
    segments: dict[str, Bools]


def read_samples(
    model: BaseExactBoost, samples: Mapping[str, Sequence[Any]], by: Any
) -> dict[str, Sample]:
    if not isinstance(samples, Mapping) or not samples:
        raise TypeError("samples must be a dict of (X, y) by name, such as {'train': (X, y)}")
    if by is not None and not isinstance(by, Mapping) and len(samples) == 1:
        by = dict.fromkeys(samples, by)
    if by is not None and not (isinstance(by, Mapping) and by.keys() == samples.keys()):
        raise ValueError(f"by must be a dict with the rows' labels for each of {list(samples)}")
    if len(set(map(str, samples))) < len(samples):
        raise ValueError(f"the names of the samples must differ as text, got {list(samples)}")
    model._model  # noqa: B018 - Not being fitted is no fault of a sample.
    found = {}
    for name, given in samples.items():
        try:
            found[str(name)] = _sample(model, given, None if by is None else by[name])
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"sample {name!r}: {error}") from error
    return found


def _sample(model: BaseExactBoost, given: Sequence[Any], by: Any) -> Sample:
    if not isinstance(given, tuple | list) or not 2 <= len(given) <= 4:
        raise TypeError("it must be (X, y), which sample_weight and init_score may follow")
    core, (table, labels, weights, *_) = model._model, model._dataset(*given)
    if len(labels) != table.shape[0]:
        raise ValueError(f"y has {len(labels)} labels for {table.shape[0]} rows")
    log_odds = core.decision_function(table)
    model._measure(labels, log_odds, weights)  # Checks the weights.
    risks = log_odds if core.pos_label else -log_odds
    return Sample(
        table,
        labels == core.pos_label,
        np.ones(len(labels)) if weights is None else weights,
        weights is not None,
        risks,
        _core.card_points(core, table) if isinstance(model, Scorecard) else risks,
        core.flag(table),
        {} if by is None else _segments(by, len(labels)),
    )


def _segments(by: Any, n_rows: int) -> dict[str, Bools]:
    column = from_vector(by, "by")
    text = _as_text(column)
    codes, levels = text if isinstance(text, Text) else (np.full(len(text), -1), [])
    if len(codes) != n_rows:
        raise ValueError(f"by has {len(codes)} labels for {n_rows} rows")
    if len(levels) > _MAX_SEGMENTS:
        raise ValueError(f"by has {len(levels)} labels, over the limit of {_MAX_SEGMENTS}: band it")
    # A row of each level tells what the conversion has lost: booleans, and the order of categories.
    examples = [np.argmax(codes == at) for at in range(len(levels))]
    given = np.asarray(by).ravel()[examples]
    if all(isinstance(it, bool | np.bool_) for it in given):
        levels = list(map(str, given))
    if (ranks := getattr(getattr(by, "cat", by), "codes", None)) is not None:
        order = np.argsort(np.asarray(ranks)[examples]).tolist()
    else:
        order = sorted(range(len(levels)), key=levels.__getitem__ if text is column else None)
    segments = {levels[at]: codes == at for at in order}
    segments[NO_LABEL] = segments.get(NO_LABEL, False) | (codes < 0)
    return {label: rows for label, rows in segments.items() if rows.any()}
