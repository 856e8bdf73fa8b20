"""The report's figures, for whole samples and for their segments."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit

from .. import _core
from .._estimators.base import BaseExactBoost
from .._inputs.arrays import Bools, Floats
from .._inputs.labels import as_scored
from .._inputs.segments import Segments
from .._statistics.calibration import Calibration
from .._statistics.drift import concern, psi_terms
from .._statistics.impact import impact_table
from .._statistics.intervals import Interval, confidence_interval, total_with_limits
from .._statistics.queues import gains_of_flags
from .samples import Sample, Samples
from .table import Report

RESAMPLES = 200
_CURVE_POINTS = 100
_NAMES_SHOWN = 10
_ALL: Any = slice(None)
_RATES = "rows events event_rate mean_predicted flag_rate events_flagged others_flagged".split()
_UNKNOWN = Interval(np.nan, np.nan, np.nan)


def ratio(above: Any, below: Any) -> Any:
    """NaN where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.nan)


def _rates(sample: Sample, rows: Bools) -> tuple[float, ...]:
    weights, flags = sample.weights[rows], sample.flags[rows]
    events = weights * (np.nan if sample.events is None else sample.events[rows])
    return (
        weights.sum(),
        events.sum(),
        ratio(events.sum(), weights.sum()),
        ratio(weights @ expit(sample.risks[rows]), weights.sum()),
        *(ratio(each @ flags, each.sum()) for each in (weights, events, weights - events)),
    )


def _metrics(model: BaseExactBoost, sample: Sample, rows: Bools) -> Iterator[tuple[Any, ...]]:
    """The label, estimate and limits of AUC, Gini, KS, and the metric that was fitted."""
    if sample.events is None:
        return
    events, risks, weights = sample.events[rows], sample.risks[rows], sample.weights[rows]
    rarer = min(np.count_nonzero(weights[each]) for each in (events, ~events))
    core = model._model
    name, share = core.metric, core.k
    for metric, label in ({"auc": "AUC", "ks": "KS"} | {name: core.metric_label}).items():
        k, found = share if metric == name and model.k is not None else None, _UNKNOWN
        if rarer > 1:
            found = confidence_interval(
                events,
                risks,
                metric=metric,
                k=k,
                max_fpr=core.max_fpr,
                higher_is_event=True,
                sample_weight=weights,
                n_resamples=RESAMPLES,
            )
        elif rarer:
            scored = as_scored(events, risks, weights, None, True)
            found = found._replace(estimate=_core.evaluate(scored, metric, k, core.max_fpr))
        yield label, *found
        if metric == "auc":
            yield "Gini", *(2 * auc - 1 for auc in found)


def sample_rates(samples: Samples) -> Report:
    rows = ((name, *_rates(sample, _ALL)) for name, sample in samples.items())
    return Report._from_rows(["sample", *_RATES], rows)


def sample_money(samples: Samples) -> Report:
    """What the policy's flags were expected to be worth, and with labels what they were worth."""
    rows = []
    for name, it in samples.items():
        if it.policy is None:
            continue
        expected, found = it.weights @ (it.policy.expected_values(it.risks) * it.flags), _UNKNOWN
        if it.events is not None and np.count_nonzero(it.weights) > 1:
            gains = gains_of_flags(it.events, it.flags, it.weights, it.policy.amounts)
            found = Interval(*total_with_limits(gains, it.weights, None, 0.025)[:3])
        rows.append((name, it.weights @ it.flags, expected, *found))
    columns = ["sample", "count", "expected_money", "money_made", "low_money", "high_money"]
    return Report._from_rows(columns, rows)


def sample_metrics(model: BaseExactBoost, samples: Samples) -> Report:
    rows = ((name, *row) for name, it in samples.items() for row in _metrics(model, it, _ALL))
    return Report._from_rows(["sample", "metric", "estimate", "low", "high"], rows)


def members(segments: Segments) -> Iterator[tuple[str, Bools]]:
    return ((label, segments.of_row == at) for at, label in enumerate(segments.labels))


def segment_rates(sample: Sample, segments: Segments, first: Sample) -> Report:
    before = band_shares(first)
    rows = (
        (label, *_rates(sample, rows), psi(before, band_shares(sample, rows)))
        for label, rows in members(segments)
    )
    key = "period" if segments.are_periods else "segment"
    rates = Report._from_rows([key, *_RATES, "score_psi"], rows)
    if not segments.are_periods:
        rates["pass_ratio"] = impact_table(sample.flags, segments, sample.weights)["ratio"]
    return rates


def segment_metrics(model: BaseExactBoost, sample: Sample, segments: Segments) -> dict[str, Report]:
    """By metric, with a line for each segment."""
    lines = defaultdict(list)
    for _, rows in members(segments):
        for metric, *found in _metrics(model, sample, rows):
            lines[metric].append(found)
    return {metric: Report._from_rows(Interval._fields, it) for metric, it in lines.items()}


def band_shares(sample: Sample, rows: Any = 1) -> Floats:
    counts = sample.by_band(rows)
    shares: Floats = ratio(counts, counts.sum())
    return shares


def psi(before: Floats, after: Floats) -> float:
    return np.nan if np.isnan(after).any() else float(psi_terms(before, after).sum())


def stability(first: Sample, sample: Sample) -> Report:
    before, after = band_shares(first), band_shares(sample)
    return first.bands.table(
        expected_share=before, actual_share=after, psi=psi_terms(before, after)
    )


def _feature_shares(
    first: Sample, sample: Sample
) -> Iterator[tuple[str, _core.Tally, Floats, Floats]]:
    for name, tally in sample.monitored.items():
        # A sample may lack a column that the model does not use.
        if name not in first.monitored:
            continue
        before, after = (
            it.counts.sum(axis=0) / it.counts.sum() for it in (first.monitored[name], tally)
        )
        yield name, tally, before, after


def feature_stability(first: Sample, sample: Sample) -> Report:
    """From the largest index."""
    rows: list[tuple[Any, ...]] = []
    for name, tally, before, after in _feature_shares(first, sample):
        bands = (tally.missing, tally.unseen)
        shares = (np.nan if at is None else it[at] for at in bands for it in (before, after))
        rows.append((name, psi(before, after), *shares))
    columns = "feature psi expected_missing actual_missing expected_unseen actual_unseen".split()
    return Report._from_rows(columns, sorted(rows, key=lambda row: -row[1]))


def least_stable(first: Sample, sample: Sample, limit: float) -> tuple[float, str]:
    """The largest index, and the names of its feature and of any others that exceed the limit."""
    indices = ((concern(tally, a, b), name) for name, tally, a, b in _feature_shares(first, sample))
    worst, *others = sorted(indices, reverse=True) or [(np.nan, "No features to compare")]
    names = [name for index, name in others if index > limit]
    if len(names) > _NAMES_SHOWN:
        names[_NAMES_SHOWN:] = [f"and {len(names) - _NAMES_SHOWN} more"]
    return worst[0], f"{worst[1]}. Also over the limit: {', '.join(names)}" if names else worst[1]


def gains(sample: Sample, events: Bools) -> Report:
    count, caught = sample.by_band(), sample.by_band(events)
    taken, captured, others = (
        ratio(it.cumsum(), it.sum()) for it in (count, caught, count - caught)
    )
    return sample.bands.table(
        count=count,
        events=caught,
        event_rate=ratio(caught, count),
        lift=ratio(ratio(caught, count), caught.sum() / count.sum()),
        cumulative_share=taken,
        cumulative_capture=captured,
        ks=captured - others,
    )


def ks_curve(sample: Sample, events: Bools) -> Report:
    """Each class's share among the riskiest rows: at each hundredth, and at their widest gap."""
    swept = _core.sweep(as_scored(events, sample.risks, sample.weights, None, True))
    others, caught = swept.others, swept.events
    taken, caught, others = (np.append(0, it / it[-1]) for it in (others + caught, caught, others))
    ends = np.searchsorted(taken, np.linspace(0, 1, _CURVE_POINTS + 1))
    shown = np.unique([*ends, *(ends[1:] - 1), np.argmax(caught - others)])
    return Report(row_share=taken[shown], event_share=caught[shown], other_share=others[shown])


def calibration(sample: Sample, events: Bools) -> Calibration:
    n_bands = len(sample.bands.cuts) + 1
    return Calibration.of(sample.band, n_bands, events, expit(sample.risks), sample.weights)
