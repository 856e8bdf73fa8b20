"""The report's figures of performance, for whole samples and for their segments."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.special import expit

from .. import _core
from .._estimators.base import BaseExactBoost
from .._inputs.arrays import Bools
from .._inputs.labels import as_scored
from .._statistics.intervals import confidence_interval
from .samples import NO_LABEL, Sample
from .table import Report

_ALL: Any = slice(None)
_RATES = [
    "rows",
    "events",
    "event_rate",
    "mean_predicted",
    "flag_rate",
    "events_flagged",
    "others_flagged",
]


def _mean(values: Any, weights: Any) -> float:
    return float(np.average(values, weights=weights)) if weights.any() else np.nan


def _rates(sample: Sample, rows: Bools) -> tuple[float, ...]:
    events, flags, weights = sample.events[rows], sample.flags[rows], sample.weights[rows]
    return (
        weights.sum(),
        weights[events].sum(),
        *(_mean(each, weights) for each in (events, expit(sample.risks[rows]), flags)),
        *(_mean(flags, weights * each) for each in (events, ~events)),
    )


def _metrics(model: BaseExactBoost, sample: Sample, rows: Bools) -> Iterator[tuple[Any, ...]]:
    """The label, estimate and limits of AUC, of KS, and of the metric that was fitted."""
    events, risks, weights = sample.events[rows], sample.risks[rows], sample.weights[rows]
    core = model._model
    name, share = core.metric
    settings = {"k": None if model.k is None else share, "max_fpr": core.max_fpr}
    labels = {"auc": "AUC", "ks": "KS"} | {name: core.metric_label}
    for metric, label in labels.items():
        options: dict[str, Any] = settings if metric == name else {}
        if not (weights[events].any() and weights[~events].any()):
            yield label, np.nan, np.nan, np.nan
        elif not sample.is_weighted and min(events.sum(), (~events).sum()) > 1:
            yield (
                label,
                *confidence_interval(events, risks, metric=metric, higher_is_event=True, **options),
            )
        elif metric == name:
            turned = risks if core.pos_label else -risks
            yield label, model._measure(events == core.pos_label, turned, weights), np.nan, np.nan
        else:
            scored = as_scored(events, risks, weights, None, True)
            yield label, _core.evaluate(scored, metric, None), np.nan, np.nan


def sample_rates(samples: Mapping[str, Sample]) -> Report:
    rows = ((name, *_rates(sample, _ALL)) for name, sample in samples.items())
    return Report._from_rows(["sample", *_RATES], rows)


def sample_metrics(model: BaseExactBoost, samples: Mapping[str, Sample]) -> Report:
    rows = ((name, *row) for name, it in samples.items() for row in _metrics(model, it, _ALL))
    return Report._from_rows(["sample", "metric", "estimate", "low", "high"], rows)


def segment_rates(sample: Sample) -> Report:
    rows = ((label, *_rates(sample, rows)) for label, rows in sample.segments.items())
    rates = Report._from_rows(["segment", *_RATES], rows)
    passed = 1 - rates["flag_rate"]
    # The rows without a label are no group for the others to be judged against.
    greatest = np.nanmax(passed[rates["segment"] != NO_LABEL], initial=0)
    rates["pass_ratio"] = passed / (greatest or np.nan)
    return rates


def segment_metrics(model: BaseExactBoost, sample: Sample) -> Report:
    segments = sample.segments.items()
    rows = ((label, *row) for label, rows in segments for row in _metrics(model, sample, rows))
    return Report._from_rows(["segment", "metric", "estimate", "low", "high"], rows)
