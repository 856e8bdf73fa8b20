"""What the report says of the samples."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from scipy.special import expit

from .. import _core
from .._estimators.base import BaseExactBoost
from .._estimators.scorecard import Scorecard
from .._inputs.arrays import Bools
from .._statistics.calibration import Calibration
from . import measures
from .drawing import draw_calibration, draw_ks, draw_periods
from .measures import ratio
from .model import card_section, identity, importances_section, parameters_section
from .parts import Document, Grid, Picture, Section
from .samples import Sample, Samples
from .table import Report
from .verdicts import Finding, verdicts

_MAX_FEATURES = 100
_SAMPLES_SIDE_BY_SIDE = 3
_WIDTH = 5.2

Labelled = dict[str, tuple[Sample, Bools]]


def document(
    model: BaseExactBoost,
    samples: Samples,
    name: str,
    limits: Mapping[str, float],
    of_card: Sequence[Section] = (),
) -> Document:
    labelled = {
        key: (it, it.events)
        for key, it in samples.items()
        if it.events is not None and it.weights[it.events].any() and it.weights[~it.events].any()
    }
    metrics = measures.sample_metrics(model, samples)
    calibrations = {key: measures.calibration(*each) for key, each in labelled.items()}
    findings = verdicts(_findings(samples, metrics, calibrations), limits)
    sections = [
        _summary(model, name, findings),
        _performance(model, samples, metrics),
        *_segments(model, samples),
        *([_gains(labelled), _calibration(samples, calibrations)] if labelled else []),
        _stability(samples),
        card_section(model) if isinstance(model, Scorecard) else importances_section(model),
        *of_card,
        _features(model, samples),
        parameters_section(model),
    ]
    return Document(f"{name}: validation report", sections)


def _findings(
    samples: Samples, metrics: Report, calibrations: Mapping[str, Calibration]
) -> Iterator[Finding]:
    rows = zip(metrics["sample"], metrics["metric"], metrics["estimate"], strict=True)
    ginis = {
        name: value for name, metric, value in rows if metric == "Gini" and name in calibrations
    }
    first, base = next(iter(samples)), next(iter(ginis), None)
    for name, sample in samples.items():
        lack = "" if name in ginis else "No labels" if sample.events is None else "Only one class"
        yield Finding("gini", name, ginis.get(name, np.nan), lack)
        if name not in (first, base):
            fall = np.nan if lack or base is None else 1 - ratio(ginis[name], ginis[base])
            yield Finding("gini_fall", name, fall, lack or f"From {base}")
        if lack:
            yield Finding("calibration_p_value", name, np.nan, lack)
        else:
            bands = calibrations[name]
            test = bands.hosmer_lemeshow()
            remark = f"{bands.events.sum():,.0f} events, {bands.expected.sum():,.0f} predicted"
            remark += f"; error {bands.error:.1%}" if test.degrees_of_freedom else ": too few"
            yield Finding("calibration_p_value", name, test.p_value, remark, bands.error)
        if name != first:
            index = measures.stability(samples[first], sample)["psi"].sum()
            yield Finding("psi", name, index, f"Against {first}")
            yield Finding("feature_psi", name, *measures.least_stable(samples[first], sample))


def _summary(model: BaseExactBoost, name: str, findings: Report) -> Section:
    counts = [np.count_nonzero(findings["verdict"] == it) for it in ("pass", "fail", "not tested")]
    note = "Tests passed: {}. Failed: {}. Not tested: {}.".format(*counts)
    return Section("Summary", note, [identity(model, name), Grid("Verdicts", findings)], [])


def _performance(model: BaseExactBoost, samples: Samples, metrics: Report) -> Section:
    event, sign = model.classes_.tolist()[model._model.pos_label], 2 * model._model.pos_label - 1
    risk = sign * model.threshold_
    cut_off = f"a predicted risk of {expit(risk):.2%} or more"
    if model._model.is_card:
        scaling = _core.card_scaling(model._model)
        doublings = risk / np.log(2) + np.log2(scaling["base_odds"])
        points = round(scaling["base_points"] - scaling["pdo"] * doublings, 6)
        cut_off += f", which is {points:.10g} points or fewer"
    note = (
        f"The event is the label {event!r}. A row is flagged at {cut_off}. Low and high are the "
        f"limits of a 95% interval, from {measures.RESAMPLES} resamples where it needs any, for "
        "independent rows that the fit has not seen: on training rows, every figure flatters the "
        "model. With weights, counts are their sums, and a row is still one observation."
    )
    grids = [Grid("Samples", measures.sample_rates(samples)), Grid("Metrics", metrics)]
    return Section("Performance", note, grids[: 1 + bool(len(metrics["metric"]))], [])


def _segments(model: BaseExactBoost, samples: Samples) -> Iterator[Section]:
    name, first = next(iter(samples.items()))
    note = f"The score's PSI is against all of {name}. Rows that lack a class have no metrics."
    passing = (
        " The pass ratio is a segment's share of rows that are not flagged, over the greatest such "
        "share of a labelled segment."
    )
    periods, others = Section("Periods", note, [], []), Section("Segments", note + passing, [], [])
    for name, sample in samples.items():
        if (segments := sample.segments) is None:
            continue
        section = periods if segments.are_periods else others
        rates = measures.segment_rates(sample, segments, first)
        section.grids.append(Grid(f"Flags in {name}", rates))
        if sample.events is not None:
            metrics = measures.segment_metrics(model, sample, segments)
            labels = Report({key: rates[key] for key in list(rates)[:1]})
            section.grids.append(Grid(f"Metrics in {name}", labels, list(metrics.items())))
        if segments.are_periods and len(segments.labels) > 1:
            draw = partial(draw_periods, name=name, rates=rates)
            section.pictures.append(Picture(f"Rates in {name}", draw, (_WIDTH, 3.4)))
    yield from (section for section in (periods, others) if section.grids)


def _gains(labelled: Labelled) -> Section:
    grids, pictures = [], []
    for name, (sample, events) in labelled.items():
        grids.append(Grid(name, measures.gains(sample, events)))
        curve = measures.ks_curve(sample, events)
        draw = partial(draw_ks, curve=curve, start="riskiest", title=name)
        pictures.append(Picture(f"KS of {name}", draw, (_WIDTH, 3.2), curve))
    note = (
        "Every table has the same bands, from the riskiest. They were cut to hold about equal "
        "parts of the first sample."
    )
    return Section("Gains", note, grids, pictures)


def _calibration(samples: Samples, calibrations: Mapping[str, Calibration]) -> Section:
    tables = {
        name: samples[name].bands.table(
            count=it.rows,
            events=it.events,
            predicted=ratio(it.expected, it.rows),
            observed=ratio(it.events, it.rows),
            p_value=it.p_values(),
        )
        for name, it in calibrations.items()
    }
    rows = ((name, *it.hosmer_lemeshow()) for name, it in calibrations.items())
    tests = Report._from_rows(["sample", "statistic", "degrees_of_freedom", "p_value"], rows)
    size = (_WIDTH, 3.4 + 0.2 * len(tables))
    note = (
        "The mean predicted risk against the observed event rate. Each band has a two-sided "
        "binomial test. Hosmer and Lemeshow's joins the bands that expect fewer than 5 rows of a "
        "class. On many rows both detect even a small error, so the verdict also asks its size: "
        "the sum of the bands' gaps, as a share of the rarer class."
    )
    return Section(
        "Calibration",
        note,
        [Grid("Hosmer–Lemeshow test", tests), *(Grid(*each) for each in tables.items())],
        [Picture("Calibration", partial(draw_calibration, samples=tables), size)],
    )


def _stability(samples: Samples) -> Section:
    (first, reference), *later = samples.items()
    if not later:
        return Section("Stability", "It takes a second sample to judge stability.", [], [])
    grids = []
    for name, sample in later:
        grids.append(Grid(f"The score in {name}", measures.stability(reference, sample)))
        features = measures.feature_stability(reference, sample)
        grids.append(Grid(f"The features in {name}", features, bars=("psi",)))
    note = (
        f"The population stability index of each sample against {first}. By custom, a shift is "
        "small below 0.1 and large above 0.25. Unseen levels are those that the model lacks. "
        "The verdict counts only the gaps of a date that has just moved on."
    )
    return Section("Stability", note, grids, [])


def _features(model: BaseExactBoost, samples: Samples) -> Section:
    is_card, first = isinstance(model, Scorecard), next(iter(samples.values()))
    note, names = "Each bin's rows and event rate in each sample.", list(first.features)
    if not is_card:
        note += " Its effect is on the log-odds of the event."
    if len(names) > _MAX_FEATURES and not is_card:
        note += f" Only the {_MAX_FEATURES} most important of {len(names)} features are shown."
        names = names[:_MAX_FEATURES]
    grids = []
    for name in names:
        tallies = {key: sample.features[name] for key, sample in samples.items()}
        shown = is_card | np.any([it.counts.any(axis=0) for it in tallies.values()], axis=0)
        own = first.features[name]
        bins = Report(bin=np.array(own.labels, object)[shown])
        bins["points" if is_card else "effect"] = own.heights[shown]
        counted = []
        for key, tally in tallies.items():
            counts, events = tally.counts.sum(axis=0)[shown], tally.counts[1, shown]
            columns = Report(count=counts, share=counts / counts.sum())
            if samples[key].events is not None:
                columns["event_rate"] = ratio(events, counts)
            counted.append((key, columns))
        for start in range(0, len(counted), _SAMPLES_SIDE_BY_SIDE):
            beside = counted[start : start + _SAMPLES_SIDE_BY_SIDE]
            grids.append(Grid(name, bins, beside, bars=("share", "event_rate")))
    return Section("Features", note, grids, [])
