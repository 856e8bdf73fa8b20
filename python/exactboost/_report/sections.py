"""What the report says of the samples."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from .._estimators.base import BaseExactBoost
from .._estimators.scorecard import Scorecard
from .._statistics.calibration import Calibration
from .._statistics.scale import PointScale
from . import measures
from .drawing import draw_calibration, draw_ks
from .impact import impact_sections
from .measures import ratio
from .model import card_section, changes_sections, identity, importances_section, parameters_section
from .parts import PICTURE_WIDTH, Document, Grid, Picture, Section
from .rivals import rival_sections
from .samples import Labelled, Samples
from .subsets import subset_sections
from .table import Report
from .verdicts import Finding, verdict_table, verdicts
from .weak_spots import weak_spot_sections

_MAX_FEATURES = 100
_SAMPLES_SIDE_BY_SIDE = 3


def document(
    model: BaseExactBoost,
    samples: Samples,
    name: str,
    limits: Mapping[str, float],
    rivals: Mapping[str, Any],
    of_scale: Sequence[Section],
) -> Document:
    labelled = {
        key: (it, it.events)
        for key, it in samples.items()
        if it.events is not None and it.weights[it.events].any() and it.weights[~it.events].any()
    }
    metrics = measures.sample_metrics(model, samples)
    calibrations = {key: measures.calibration(*each) for key, each in labelled.items()}
    ginis = _ginis(metrics, labelled)
    subsets, of_subsets = subset_sections(
        model, samples, limits, next(iter(ginis.values()), np.nan)
    )
    impact, of_impact = impact_sections(model, samples, limits)
    of_samples = verdicts(_findings(samples, ginis, calibrations, limits), limits)
    sections = [
        _summary(model, name, verdict_table(of_samples + of_subsets + of_impact)),
        *changes_sections(model),
        _performance(model, samples, metrics),
        *subsets,
        *weak_spot_sections(model, labelled, limits),
        *impact,
        *rival_sections(model, labelled, rivals),
        *([_gains(labelled), _calibration(samples, calibrations)] if labelled else []),
        _stability(samples),
        card_section(model) if isinstance(model, Scorecard) else importances_section(model),
        *of_scale,
        _features(model, samples),
        parameters_section(model),
    ]
    return Document(f"{name}: validation report", sections)


def _ginis(metrics: Report, labelled: Labelled) -> dict[str, float]:
    rows = zip(metrics["sample"], metrics["metric"], metrics["estimate"], strict=True)
    return {name: value for name, metric, value in rows if metric == "Gini" and name in labelled}


def _findings(
    samples: Samples,
    ginis: Mapping[str, float],
    calibrations: Mapping[str, Calibration],
    limits: Mapping[str, float],
) -> Iterator[Finding]:
    first, base = next(iter(samples)), next(iter(ginis), None)
    for name, sample in samples.items():
        lack = "" if name in ginis else "No labels" if sample.events is None else "Only one class"
        yield Finding("gini", name, ginis.get(name, np.nan), lack)
        if name not in (first, base):
            fall = np.nan if lack or base is None else 1 - ratio(ginis[name], ginis[base])
            yield Finding("gini_fall", name, fall, lack or f"Compared with {base}")
        if lack:
            yield Finding("calibration_p_value", name, np.nan, lack)
        else:
            bands = calibrations[name]
            p_value = bands.hosmer_lemeshow().p_value
            yield Finding("calibration_p_value", name, p_value, bands.summary(), bands.error)
        if name != first:
            index = measures.stability(samples[first], sample)["psi"].sum()
            yield Finding("psi", name, index, f"Compared with {first}")
            limit = limits.get("feature_psi", np.inf)
            worst = measures.least_stable(samples[first], sample, limit)
            yield Finding("feature_psi", name, *worst)


def _summary(model: BaseExactBoost, name: str, findings: Report) -> Section:
    counts = [np.count_nonzero(findings["verdict"] == it) for it in ("pass", "fail", "not tested")]
    note = (
        f"Tests passed: {counts[0]}. Failed: {counts[1]}. Not tested: {counts[2]}. The Identity "
        "table says which model was tested. Each line of the Verdicts table is one test on one "
        "sample, with its result and the limit that the result must meet. The discrimination tests "
        "ask whether the model ranks events (the outcome that it predicts, such as a default) "
        "above non-events: a Gini of 0 is no better than chance, and 1 is perfect. The calibration "
        "test asks whether the predicted probabilities match the observed event rates. The "
        "stability tests use the population stability index (PSI) to ask whether the score or a "
        "feature is distributed differently than in the first sample. A test is marked as not "
        "tested when the data does not allow it, for example when a sample has no labels. If the "
        "results are broken down by period or segment, those that pass are counted together as one "
        "test. Each failure is listed separately."
    )
    return Section("Summary", note, [identity(model, name), Grid("Verdicts", findings)], [])


def _performance(model: BaseExactBoost, samples: Samples, metrics: Report) -> Section:
    event, sign = model.classes_.tolist()[model._model.pos_label], 2 * model._model.pos_label - 1
    risk = sign * model.threshold_
    cut_off = f"{expit(risk):.2%} or more"
    if model._model.is_card:
        cut_off += (
            f", which is {round(PointScale.of(model._model).points(risk), 6):.10g} points or fewer"
        )
    decision = f"The cut-off flags a row if its predicted probability of the event is {cut_off}."
    if policy := model._model.policy:
        decision = (
            "Rows are flagged by a policy, in which p is the predicted probability of the event "
            f"and a name in quotes is a column of the data: {policy}. The Money table gives the "
            "number of flagged rows, the money that the model expected those flags to make, and "
            "the money that they did make, both compared with flagging nothing. The last two "
            "columns are the ends of a 95% interval for the money made."
        )
    note = (
        f"The event, the outcome that the model predicts, is the label {event!r}. To flag a row is "
        f"to single it out for action, such as a decline or a review. {decision} The Samples table "
        "gives each sample's observed event rate, its mean predicted probability, and the shares "
        "of all rows, of events and of non-events that are flagged. For samples with "
        "labels, the Metrics table measures how well the model ranks events above non-events; "
        "higher is better. Low and High are the ends of a 95% confidence interval, based on "
        f"{measures.RESAMPLES} resamples where resampling is needed. The intervals assume "
        "independent rows that were not used in training: on the training set, every figure is "
        "optimistic. If the rows have weights, each count is a sum of weights, but the intervals "
        "still treat each row as one observation."
    )
    grids = [Grid("Samples", measures.sample_rates(samples))]
    if len(metrics["metric"]):
        grids.append(Grid("Metrics", metrics))
    if policy:
        grids.append(Grid("Money", measures.sample_money(samples)))
    return Section("Performance", note, grids, [])


def _gains(labelled: Labelled) -> Section:
    grids, pictures = [], []
    for name, (sample, events) in labelled.items():
        grids.append(Grid(name, measures.gains(sample, events)))
        curve = measures.ks_curve(sample, events)
        draw = partial(draw_ks, curve=curve, start="riskiest", title=name)
        pictures.append(Picture(f"KS of {name}", draw, (PICTURE_WIDTH, 3.2), curve))
    note = (
        "These tables show how well the score concentrates the events in its riskiest bands. The "
        "score is divided into bands that hold about equal shares of the first sample. Every table "
        "uses the same bands, and lists the riskiest first. Lift is a band's event rate divided by "
        "the event rate of the whole sample. Cumulative share is the share of all rows that are in "
        "this band or a riskier one, and cumulative capture is the share of all events that are in "
        "those bands. KS is the cumulative capture minus the corresponding share of non-events. "
        "Each chart draws the cumulative shares of events and of non-events; the greatest distance "
        "between the two curves is the Kolmogorov–Smirnov (KS) statistic."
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
    size = (PICTURE_WIDTH, 3.4 + 0.2 * len(tables))
    note = (
        "This section checks whether the predicted probabilities match what happened. For each "
        "score band, starting with the riskiest, the tables compare the mean predicted probability "
        "with the observed event rate. In the chart, a well calibrated model lies on the dashed "
        "diagonal. A band's p-value comes from a two-sided binomial test, and a small value means "
        "that the difference is unlikely to be due to chance. The Hosmer–Lemeshow test checks all "
        "bands together, after merging those in which fewer than 5 events or 5 non-events are "
        "expected. On a large sample, both tests detect even very small differences, so the "
        "verdict in the Summary also considers the calibration error. That is the absolute "
        "difference between observed and predicted events, summed over the bands and divided by "
        "the size of the rarer class."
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
        note = (
            "Stability was not measured. It compares later samples with the first one, and this "
            "report has only one sample."
        )
        return Section("Stability", note, [], [])
    grids = []
    for name, sample in later:
        grids.append(Grid(f"The score in {name}", measures.stability(reference, sample)))
        features = measures.feature_stability(reference, sample)
        grids.append(Grid(f"The features in {name}", features, bars=("psi",)))
    note = (
        f"These tables show how far each sample has shifted from the first sample, {first}, as "
        "measured by the population stability index (PSI). By convention, a PSI below 0.1 is a "
        f"small shift and a PSI above 0.25 is a large one. The expected columns describe {first}, "
        "and the actual columns describe the sample that is compared with it. The score table "
        "gives the share of rows in each score band, and its PSI column adds up to the PSI of the "
        "score. The feature table covers the features that the model uses and the columns that "
        "were constant, or nearly so, in training. It gives each one's PSI, its share of missing "
        "values, and its share of unseen category levels, meaning levels that were absent from the "
        "training set or too rare to learn from. Each feature's bins come from the training set, "
        "so all later dates share one bin. If a feature is a date, its PSI may therefore be large "
        "just because time has passed. The verdict ignores that."
    )
    return Section("Stability", note, grids, [])


def _features(model: BaseExactBoost, samples: Samples) -> Section:
    is_card, first = isinstance(model, Scorecard), next(iter(samples.values()))
    names = list(first.features)
    note = (
        "Each table divides one feature into bins: ranges of values, or category levels. For each "
        "sample, it gives the number and share of rows in each bin and, if the sample has labels, "
        "their event rate. Compare the samples to see whether the feature keeps its distribution "
        "and its relationship with the event."
    )
    if is_card:
        note += " Points are what a row in the bin scores; more points mean lower risk."
    else:
        note += (
            " Effect is how much the bin moves the log-odds of the event, on average; a positive "
            "effect means higher risk. If a category has many levels, only the most frequent are "
            "listed, and the rest share one line. The line for other levels holds those that were "
            "very rare or absent in training."
        )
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
