"""Segments where the model is clearly wrong, which nobody has named in advance.

A few rules are fitted on the model's errors in half of a sample, and tested on the other half.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from .. import _core
from .._estimators.base import BaseExactBoost
from .._estimators.classifier import ExactBoostClassifier
from .._inputs.arrays import Bools, Floats
from .._inputs.params import core_params
from .._inputs.tables import Dataset, Table, Training
from .parts import Grid, Section
from .samples import Labelled, Sample
from .table import Report
from .verdicts import FALSE_ALARM

_RULES, _CONDITIONS = 6, 2
#: Of each class, in a sample that is searched.
_LEAST_ROWS = 100
_LEAST_EXPECTED = 3
#: Not a common seed, since the user may have drawn the rows or their labels with that one.
_SEED = 2_654_435_761
_COLUMNS = ["segment", "share", "count", "predicted", "observed", "p_value"]


class Sums(NamedTuple):
    """Over the rows of each segment."""

    rows: Floats
    events: Floats
    expected: Floats
    variance: Floats

    def with_complements(self) -> "Sums":
        """From sums whose first is over all the rows: those of each rule, and then of the rest."""
        return Sums(*(np.r_[sums[1:], sums[0] - sums[1:]] for sums in self))

    @property
    def z(self) -> Floats:
        """The events beyond those expected, in standard deviations, less half a row."""
        excess = self.events - self.expected
        unit = self.variance / np.maximum(self.expected * (1 - self.expected / self.rows), 1e-300)
        z: Floats = np.sign(excess) * (abs(excess) - unit / 2).clip(0) / np.sqrt(self.variance)
        return z


def weak_spot_sections(
    model: BaseExactBoost, samples: Labelled, limits: Mapping[str, float]
) -> list[Section]:
    searched = {
        name: (sample, events)
        for name, (sample, events) in samples.items()
        if min(np.count_nonzero(sample.weights[it]) for it in (events, ~events)) >= _LEAST_ROWS
    }
    if not searched:
        return []
    tolerance = limits.get("calibration_error", 0)
    level = FALSE_ALARM / (2 * _RULES * len(searched))
    found = {name: list(_weak_spots(model, *it, tolerance, level)) for name, it in searched.items()}
    grids = [
        Grid(f"Weak spots in {name}", Report._from_rows(_COLUMNS, lines))
        for name, lines in found.items()
        if lines
    ]
    note = (
        "A weak spot is a segment of rows whose observed event rate differs clearly from the "
        f"model's prediction. Samples searched: {', '.join(found)}. Each was split at random into "
        "two halves. One half was searched for simple rules that describe where the model is "
        "wrong, and a segment is listed only if the other half confirms the error and the error is "
        "large enough to matter. All figures come from that second half: the segment's share and "
        "number of rows, its mean predicted probability, its observed event rate, and the p-value "
        "of the difference. The opposite of a segment is written 'not (...)'. If both are listed, "
        "with errors in the same direction, then the whole sample is miscalibrated."
    )
    if clean := [name for name, lines in found.items() if not lines]:
        note += f" None was found in {', '.join(clean)}."
    return [Section("Weak spots", note, grids, [])]


def _weak_spots(
    model: BaseExactBoost, sample: Sample, events: Bools, tolerance: float, level: float
) -> Iterator[tuple[Any, ...]]:
    table = sample.table._replace(init_score=sample.risks)
    is_searched = np.random.default_rng(_SEED).random(len(events)) < 0.5
    rules = _rules_on_errors(model, Dataset(table, events, sample.weights * is_searched))
    words = [rule["rule"] for rule in _core.rule_rows(rules)[1:]]
    words += [f"not ({it})" for it in words]
    searched, tested = (
        _sums(rules, table, events, sample.weights * half) for half in (is_searched, ~is_searched)
    )
    whole = sample.weights @ ~is_searched
    with np.errstate(invalid="ignore", divide="ignore"):
        p_values = 2 * ndtr(-abs(tested.z))
        rarer = np.minimum(tested.expected, tested.rows - tested.expected)
        is_large = abs(tested.events - tested.expected) > tolerance * rarer
        # Where few events are expected, the normal tail is too thin for the test.
        is_testable = rarer**2 >= _LEAST_EXPECTED * tested.variance
        is_clear = is_testable & (p_values < level) & (searched.z * tested.z > 0)
        strengths = abs(tested.z)
    for at in sorted(np.flatnonzero(is_large & is_clear), key=lambda at: -strengths[at]):
        rows = tested.rows[at]
        rates = tested.expected[at] / rows, tested.events[at] / rows
        yield words[at], rows / whole, rows, *rates, p_values[at]


def _rules_on_errors(model: BaseExactBoost, data: Dataset) -> _core.Model:
    """They start from the model's own log-odds, so they can only find what it gets wrong."""
    finder = ExactBoostClassifier(
        max_rules=_RULES,
        max_depth=_CONDITIONS,
        derived_features=False,
        categorical_features=model._model.coded_features,
        count_weights=False,
        n_jobs=model.n_jobs,
        random_state=0,
    )
    params = core_params(finder.get_params(), data.table, np.array([False, True]))
    return _core.fit(params, Training(data, lambda _: None))


def _sums(rules: _core.Model, table: Table, events: Bools, weights: Floats) -> Sums:
    assert table.init_score is not None
    chances = expit(table.init_score).clip(1e-12, 1 - 1e-12)

    def covered(row_weights: Floats) -> Report:
        found = _core.rule_coverage(rules, Dataset(table, events, row_weights), None)
        return Report._from_records(["rows", "events"], found)

    seen = covered(weights)
    expected, variance = (
        covered(it)["rows"] for it in (weights * chances, weights**2 * chances * (1 - chances))
    )
    return Sums(seen["rows"], seen["events"], expected, variance).with_complements()
