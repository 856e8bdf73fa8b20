"""The periods and segments of the samples: their figures, and a verdict on each."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, expit

from .._estimators.base import BaseExactBoost
from .._inputs.arrays import Bools, Floats
from .._inputs.segments import Segments
from .._statistics.calibration import Calibration
from .._statistics.intervals import confidence_interval
from . import measures
from .drawing import draw_periods
from .parts import PICTURE_WIDTH, Grid, Picture, Section
from .samples import Sample, Samples
from .table import Report
from .verdicts import FALSE_ALARM, TESTS, Verdict, verdict_table

#: The rows of each class that a period or a segment needs for a verdict on its labels.
_LEAST_OF_CLASS = 20
#: The rows that a period needs for a verdict on its stability.
_LEAST_ROWS = 100
#: Gini, calibration and PSI.
_TESTS_OF_EACH = 3


class Criteria(NamedTuple):
    """What every period and segment is held to."""

    limits: Mapping[str, float]
    first: Sample
    #: The Gini of the first sample that has one.
    base_gini: float
    n_tests: int

    def verdicts(self, name: str, sample: Sample, rows: Bools, is_period: bool) -> list[Verdict]:
        found: list[Verdict] = []
        held = rows & (sample.weights > 0)
        events = None if sample.events is None else sample.events[held]
        if events is not None and min(events.sum(), (~events).sum()) >= _LEAST_OF_CLASS:
            found += self._discrimination(
                name, events, sample.risks[held], sample.weights[held], is_period
            )
            found += self._calibration(name, sample, held, events)
        if is_period and held.sum() >= _LEAST_ROWS:
            found += self._stability(name, sample, held)
        return found

    def _discrimination(
        self, name: str, events: Bools, risks: Floats, weights: Floats, is_period: bool
    ) -> Iterator[Verdict]:
        # Within a segment the rows are more alike than in the whole, so its Gini may well be lower.
        floors = [self.limits["gini"]] if "gini" in self.limits else []
        if is_period and "gini_fall" in self.limits and self.base_gini > 0:
            floors.append((1 - self.limits["gini_fall"]) * self.base_gini)
        if floors:
            confidence = 1 - 2 * FALSE_ALARM / self.n_tests
            auc = confidence_interval(
                events, risks, confidence=confidence, higher_is_event=True, sample_weight=weights
            )
            gini, most = 2 * auc.estimate - 1, 2 * auc.high - 1
            rule = f"not clearly below {max(floors):.3g}"
            remark = f"Allowing for {self.n_tests} tests, the Gini could be as high as {most:.3f}"
            if max(floors) != self.limits.get("gini"):
                fall = self.limits["gini_fall"]
                remark += f". The limit is {fall:.0%} below the first labelled sample's Gini"
            yield Verdict.of(name, TESTS["gini"], gini, rule, most >= max(floors), remark)

    def _calibration(
        self, name: str, sample: Sample, rows: Bools, events: Bools
    ) -> Iterator[Verdict]:
        chances, n_bands = expit(sample.risks[rows]), len(sample.bands.cuts) + 1
        bands = Calibration.of(sample.band[rows], n_bands, events, chances, sample.weights[rows])
        p_value = bands.hosmer_lemeshow().p_value
        if "calibration_p_value" in self.limits and not np.isnan(p_value):
            least = self.limits["calibration_p_value"] / self.n_tests
            passes, rule = p_value >= least, f"at least {least:.2g}"
            if (most := self.limits.get("calibration_error")) is not None:
                passes = passes or bands.error <= most
                rule += f", or an error of at most {100 * most:g}%"
            yield Verdict.of(
                name, TESTS["calibration_p_value"], p_value, rule, passes, bands.summary()
            )

    def _stability(self, name: str, sample: Sample, rows: Bools) -> Iterator[Verdict]:
        if "psi" in self.limits:
            index = measures.psi(
                measures.band_shares(self.first), measures.band_shares(sample, rows)
            )
            # By chance alone, the index is about a chi-square over the number of rows.
            weights, freedom = sample.weights[rows], max(len(sample.bands.cuts), 1)
            chance = (
                chdtri(freedom, FALSE_ALARM / self.n_tests)
                * (weights @ weights)
                / weights.sum() ** 2
            )
            most = max(self.limits["psi"], chance)
            yield Verdict.of(name, TESTS["psi"], index, f"at most {most:.3g}", index <= most, "")


def subset_sections(
    model: BaseExactBoost, samples: Samples, limits: Mapping[str, float], base_gini: float
) -> tuple[list[Section], list[Verdict]]:
    """The sections, and their lines for the summary."""
    first_name, first = next(iter(samples.items()))
    n_subsets = sum(len(it.labels) for sample in samples.values() for it in sample.by.values())
    criteria = Criteria(limits, first, base_gini, _TESTS_OF_EACH * n_subsets)
    stability = (
        f" The PSI of a period is tested only if the period has at least {_LEAST_ROWS} rows."
    )
    passing = (
        " The pass ratio is the share of a segment's rows that are not flagged, divided by the "
        "highest such share among the large segments."
    )
    periods = Section("Periods", _note("period", first_name) + stability, [], [])
    others = Section("Segments", _note("segment", first_name) + passing, [], [])
    summary = []
    for name, sample in samples.items():
        for label, segments in sample.by.items():
            title = f"{name}, by {label}" if label else name
            section = periods if segments.are_periods else others
            _add_figures(section, model, title, sample, segments, first)
            verdicts = [
                verdict
                for subset, rows in measures.members(segments)
                for verdict in criteria.verdicts(subset, sample, rows, segments.are_periods)
            ]
            key = "period" if segments.are_periods else "segment"
            if verdicts:
                section.grids.append(Grid(f"Verdicts in {title}", verdict_table(verdicts, key)))
            summary += _summarised(title, key, verdicts, len(segments.labels))
    return [section for section in (periods, others) if section.grids], summary


def _note(key: str, first_name: str) -> str:
    return (
        f"These tables break the results down by {key}. The Flags table gives each {key}'s event "
        "rate, its mean predicted probability, and the shares of all rows, of events and of "
        "non-events (others) that are flagged. Score PSI is the population stability index of the "
        f"{key}'s scores, compared with the whole of the sample {first_name}. The Metrics table "
        f"gives the ranking metrics with 95% confidence intervals, and is blank for a {key} that "
        f"has only one class. Gini and calibration are tested only in a {key} with at least "
        f"{_LEAST_OF_CLASS} events and {_LEAST_OF_CLASS} non-events. With so many tests, some "
        "would fail by chance at the usual limits. So the verdicts use a smaller limit for the "
        "p-value, and a wider interval for the Gini than the 95% interval in the Metrics table. A "
        "Gini is clearly below its limit only if the whole of that wider interval is below it."
    )


def _add_figures(
    section: Section,
    model: BaseExactBoost,
    title: str,
    sample: Sample,
    segments: Segments,
    first: Sample,
) -> None:
    rates = measures.segment_rates(sample, segments, first)
    section.grids.append(Grid(f"Flags in {title}", rates))
    if sample.events is not None:
        metrics = measures.segment_metrics(model, sample, segments)
        labels = Report({key: rates[key] for key in list(rates)[:1]})
        section.grids.append(Grid(f"Metrics in {title}", labels, list(metrics.items())))
    if segments.are_periods and len(segments.labels) > 1:
        draw = partial(draw_periods, name=title, rates=rates)
        section.pictures.append(Picture(f"Rates in {title}", draw, (PICTURE_WIDTH, 3.4)))


def _summarised(title: str, key: str, verdicts: list[Verdict], count: int) -> list[Verdict]:
    """Each failure, and one line for all the subsets that have none."""
    failed = [it for it in verdicts if it.verdict == "fail"]
    lines = [it._replace(sample=f"{title}: {it.sample}") for it in failed]
    tested = {it.sample for it in verdicts}
    sound = tested - {it.sample for it in failed}
    if sound or not tested:
        remark = f"{len(sound)} of {count} pass every test"
        if len(tested) < count:
            remark += f", and {count - len(tested)} have too few rows or no labels"
        figure = f"The {key}s that are not listed above" if failed else f"Every {key}"
        verdict = "pass" if sound else "not tested"
        lines.append(Verdict(title, f"{key.title()}s", figure, np.nan, "", verdict, remark))
    return lines
