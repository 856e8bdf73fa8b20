"""What the report says of protected groups."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .. import _core
from .._estimators.base import BaseExactBoost
from .._inputs.arrays import Floats
from .._inputs.segments import NO_LABEL, Segments
from .._statistics.impact import LEAST_ROWS, impact_table
from .parts import Grid, Section
from .samples import Sample, Samples
from .table import Report
from .verdicts import FALSE_ALARM, TESTS, Verdict

_FEATURES_SHOWN = 5


def impact_sections(
    model: BaseExactBoost, samples: Samples, limits: Mapping[str, float]
) -> tuple[list[Section], list[Verdict]]:
    """The section, if there are protected groups, and its lines for the summary."""
    n_groups = sum(
        len(it.labels) for sample in samples.values() for it in sample.protected.values()
    )
    grids, verdicts = [], []
    for name, sample in samples.items():
        effects = _contributions(model, sample) if sample.protected else np.empty(0)
        for attribute, groups in sample.protected.items():
            title = f"{name}, by {attribute}"
            table = impact_table(sample.flags, groups, sample.weights, sample.events)
            reference = int(table["is_reference"].argmax())
            table["is_reference"] = np.where(table["is_reference"], "yes", "").astype(object)
            grids.append(Grid(f"Pass rates in {title}", table))
            gaps = list(_gaps(model, sample, groups, effects, reference))
            columns = ["group", "feature", "gap_in_log-odds", "gap_share"]
            if gaps:
                heading = f"Features that explain the gaps in {title}"
                grids.append(Grid(heading, Report._from_rows(columns, gaps)))
            if "adverse_impact" in limits:
                verdicts.append(_verdict(title, sample, groups, limits["adverse_impact"], n_groups))
    note = (
        "This section checks whether the model flags some protected groups more often than "
        "others. A row passes if it is not flagged. Ratio is a group's pass rate divided by the "
        "pass rate of the reference group, and Low and High are the ends of its 95% confidence "
        "interval. The reference is the group with the highest pass rate, among the groups that "
        f"have at least {LEAST_ROWS} rows and 2% of the sample. A group fails if its ratio is "
        "below the limit and is significantly below 1. That test allows for the number of groups "
        "that are compared, so it needs more evidence than the 95% interval does. FPR, the false "
        "positive rate, is the share of a group's non-events that are flagged. FNR, the false "
        "negative rate, is the share of its events that pass. A group's gap is how much higher "
        "its mean predicted log-odds of the event are than those of the reference group. For "
        "groups that have such a gap, a second table lists the features that add most to it, with "
        "each one's contribution in log-odds and as a share of the gap. The shares can add up to "
        "over 100%, because other features narrow the gap. These figures are measurements, not a "
        "legal opinion."
    )
    if model.policy_:
        note += (
            " This model flags rows by a policy that also uses amounts of money. Differences in "
            "those amounts can make pass rates differ too, and the table of features does not show "
            "that."
        )
    return [Section("Adverse impact", note, grids, [])] if grids else [], verdicts


def _verdict(title: str, sample: Sample, groups: Segments, limit: float, n_groups: int) -> Verdict:
    """A group fails if its ratio is below the limit, and clearly below 1."""
    # Chance picks the reference too, so any group may be compared with any other.
    confidence = 1 - 2 * FALSE_ALARM / n_groups**2
    table = impact_table(sample.flags, groups, sample.weights, confidence=confidence)
    rows = np.bincount(groups.of_row, sample.weights > 0, len(groups.labels))
    is_tested = (rows >= LEAST_ROWS) & (table["group"] != NO_LABEL) & ~table["is_reference"]
    is_tested &= ~np.isnan(table["ratio"])
    test, rule = TESTS["adverse_impact"], f"at least {limit:g}, or not clearly below 1"
    if not is_tested.any():
        return Verdict.of(
            title, test, np.nan, rule, False, "No two groups have enough rows and passes to compare"
        )
    fails = is_tested & (table["ratio"] < limit) & (table["high"] < 1)
    worst = np.where(fails if fails.any() else is_tested, table["ratio"], np.inf).argmin()
    reference = table["group"][table["is_reference"]][0]
    remark = (
        f"Group {table['group'][worst]} compared with the reference group {reference}. Allowing "
        f"for the number of groups, the ratio could be as high as {table['high'][worst]:.3f}"
    )
    return Verdict.of(title, test, table["ratio"][worst], rule, not fails.any(), remark)


def _contributions(model: BaseExactBoost, sample: Sample) -> Floats:
    """Each feature's contribution to each row's log-odds of the event."""
    effects = _core.explain(model._model, sample.table)
    return effects if model._model.pos_label else np.negative(effects, out=effects)


def _gaps(
    model: BaseExactBoost, sample: Sample, groups: Segments, effects: Floats, reference: int
) -> Iterator[tuple[Any, ...]]:
    names = [*model._feature_names(), "init_score"]

    def mean(group: int) -> Floats:
        weights = sample.weights * (groups.of_row == group)
        found: Floats = weights @ effects / max(weights.sum(), np.finfo(float).tiny)
        return found

    for at, label in enumerate(groups.labels):
        gaps = mean(at) - mean(reference)
        if gaps.sum() > 0 and np.count_nonzero(sample.weights[groups.of_row == at]) >= LEAST_ROWS:
            for feature in np.argsort(-gaps, kind="stable")[
                : min(_FEATURES_SHOWN, (gaps > 0).sum())
            ]:
                yield label, names[feature], gaps[feature], gaps[feature] / gaps.sum()
