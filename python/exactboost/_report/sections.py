"""What the report says."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit

from .. import _core, evaluation, plot
from .._estimators.base import BaseExactBoost
from .._estimators.description import _NOT_SAVED
from .._estimators.scorecard import Scorecard
from .._inputs.arrays import Floats
from . import measures
from .bands import Bands, calibration_table, feature_bands
from .drawing import draw_bins, draw_calibration, shortened
from .parts import Document, Grid, Picture, Section
from .samples import Sample
from .table import Report

_MAX_PICTURES = 100
_WIDTH = 5.2

Samples = dict[str, Sample]
#: By feature, and then by sample.
Counted = dict[str, dict[str, Bands]]


def document(model: BaseExactBoost, samples: Samples) -> Document:
    features, names = model._model.used_features(), model._feature_names()
    if not isinstance(model, Scorecard):
        # Only the used ones: a sample may lack the others, which would look like a shift.
        features.sort(key=model.feature_importances_.__getitem__, reverse=True)
    counted: Counted = {names[at]: {} for at in features}
    for name, sample in samples.items():
        found = feature_bands(model, features, sample.table, sample.events, sample.weights)
        for at, bands in zip(features, found, strict=True):
            counted[names[at]][name] = bands
    sections = [
        _performance(model, samples),
        _card(model) if isinstance(model, Scorecard) else _importances(model),
        _features(model, counted),
        _gains(model, samples),
        _calibration(samples),
        _stability(model, samples, counted),
        *([_segments(model, samples)] if any(it.segments for it in samples.values()) else []),
        _parameters(model),
    ]
    return Document(f"{type(model).__name__} validation report", sections)


def _performance(model: BaseExactBoost, samples: Samples) -> Section:
    event, sign = model.classes_.tolist()[model._model.pos_label], 2 * model._model.pos_label - 1
    risk = sign * model.threshold_
    cut_off = f"a predicted risk of {expit(risk):.2%} or more"
    if scaling := _core.card_scaling(model._model):
        pdo, base_points, base_odds, _ = scaling
        points = round(base_points - pdo * (risk / np.log(2) + np.log2(base_odds)), 6)
        cut_off += f", which is {points:.10g} points or fewer"
    note = (
        f"The event is the label {event!r}. A row is flagged at {cut_off}. Low and high are the "
        "limits of a 95% interval, for independent rows that the fit has not seen: on training "
        "rows, every figure flatters the model."
    )
    if any(sample.is_weighted for sample in samples.values()):
        note += " A weighted sample counts its weights as rows, and has no intervals."
    grids = [
        Grid("Samples", measures.sample_rates(samples)),
        Grid("Metrics", measures.sample_metrics(model, samples)),
    ]
    return Section("Performance", note, grids, [])


def _card(card: Scorecard) -> Section:
    table, edits, core = card.table(), card.edits(), card._model
    del table["lower"], table["upper"]
    pdo, base_points, base_odds, _ = _core.card_scaling(core) or (0, 0, 0, 0)
    unseen = {
        "neutral": "earns its feature's average points",
        "worst": "earns its feature's fewest points",
        "missing": "earns the points of the missing values, or else of the most typical bin",
        "error": "is refused, unless its bin was edited, whatever points that bin shows",
    }[str(_core.card_unseen(core))]
    note = (
        f"A row's points are the sum over its bins, and more are safer. {base_points:g} points are "
        f"odds of {base_odds:g} to 1 against the event, and {pdo:g} more double them. Counts are "
        f"of the training rows. A value that training never saw {unseen}. "
        f"Bins edited by hand: {len(edits['bin']) or 'none'}."
    )
    grids = [Grid("Edits", edits)] if len(edits["bin"]) else []
    return Section(
        "Card", note, [*grids, Grid("Columns", card.summary()), Grid("Points", table)], []
    )


def _importances(model: BaseExactBoost) -> Section:
    pairs = zip(model._feature_names(), model.feature_importances_, strict=True)
    table = Report._from_rows(["feature", "importance"], sorted(pairs, key=lambda it: -it[1]))
    size = (_WIDTH, 1 + 0.2 * min(len(table["feature"]), 20))
    picture = Picture("Importances", lambda ax: plot.importances(model, ax=ax), size)
    note = "Each feature's share of the mean absolute Shapley contribution."
    return Section("Importances", note, [Grid("Importances", table)], [picture])


def _features(model: BaseExactBoost, counted: Counted) -> Section:
    note, names = "Each bin's rows and event rate in each sample.", list(counted)
    if len(names) > _MAX_PICTURES and not isinstance(model, Scorecard):
        note += f" Only the {_MAX_PICTURES} most important of {len(names)} features are drawn."
        names = names[:_MAX_PICTURES]

    def picture(name: str) -> Picture:
        samples = counted[name]
        rows = len(next(iter(samples.values())).labels)
        height = min(1.5 + rows * (0.08 + 0.11 * len(samples)), 9)
        draw = partial(draw_bins, model=model, name=name, samples=samples)
        return Picture(name, draw, (_WIDTH, height))

    return Section("Features", note, [], list(map(picture, names)))


def _gains(model: BaseExactBoost, samples: Samples) -> Section:
    is_card, grids, pictures = isinstance(model, Scorecard), [], []
    for name, sample in samples.items():
        rows, weights = (sample.events, sample.scores), sample.weights
        table = evaluation.gains_table(*rows, sample_weight=weights, higher_is_event=not is_card)
        del table["max_ks"]
        unit = "points" if is_card else "log-odds"
        grids.append(Grid(name, Report({key.replace("score", unit): table[key] for key in table})))
        draw = partial(_draw_ks, name=name, sample=sample, is_card=is_card)
        pictures.append(Picture(f"KS of {name}", draw, (_WIDTH, 3.2)))
    return Section("Gains", "Bands of about equal size, from the riskiest.", grids, pictures)


def _draw_ks(ax: Axes, name: str, sample: Sample, is_card: bool) -> None:
    plot.ks(
        sample.events,
        sample.scores,
        sample_weight=sample.weights,
        higher_is_event=not is_card,
        ax=ax,
    )
    ax.set_title(shortened(name), loc="left", fontweight="bold", parse_math=False)


def _calibration(samples: Samples) -> Section:
    tables = {
        name: calibration_table(sample.events, expit(sample.risks), sample.weights)
        for name, sample in samples.items()
    }
    picture = Picture("Calibration", partial(draw_calibration, samples=tables), (_WIDTH, 3.6))
    note = "The mean predicted risk against the observed event rate, in bands of about equal size."
    return Section("Calibration", note, [Grid(*each) for each in tables.items()], [picture])


def _stability(model: BaseExactBoost, samples: Samples, counted: Counted) -> Section:
    (first, reference), *later = samples.items()
    if not later:
        return Section("Stability", "It takes a second sample to judge stability.", [], [])
    rows, grids = [], []
    shares = {name: _feature_shares(model, it, name, counted) for name, it in samples.items()}
    for name, sample in later:
        table = evaluation.stability_table(
            reference.scores,
            sample.scores,
            expected_weight=reference.weights,
            actual_weight=sample.weights,
        )
        if not isinstance(model, Scorecard):
            table.update(lower=table["lower"].round(3), upper=table["upper"].round(3))
        grids.append(Grid(f"The score in {name}", table))
        rows.append((name, "(the score)", table["psi"].sum()))
        for feature, before, after in zip(counted, shares[first], shares[name], strict=True):
            rows.append((name, feature, evaluation._psi_terms(before, after).sum()))
    note = (
        f"The population stability index of each sample against {first}. By custom, a shift is "
        "small below 0.1 and large above 0.25."
    )
    indices = Grid("Indices", Report._from_rows(["sample", "feature", "psi"], rows))
    return Section("Stability", note, [indices, *grids], [])


def _feature_shares(
    model: BaseExactBoost, sample: Sample, name: str, counted: Counted
) -> list[Floats]:
    if isinstance(model, Scorecard):
        return model._bin_shares(sample.table, sample.weights)
    return [bands[name].counts / sample.weights.sum() for bands in counted.values()]


def _segments(model: BaseExactBoost, samples: Samples) -> Section:
    grids = []
    for name, sample in samples.items():
        if sample.segments:
            grids.append(Grid(f"Flags in {name}", measures.segment_rates(sample)))
            grids.append(Grid(f"Metrics in {name}", measures.segment_metrics(model, sample)))
    note = (
        "The pass ratio is a segment's share of rows that are not flagged, over the greatest such "
        "share of a labelled segment. A segment that lacks a class has no metrics."
    )
    return Section("Segments", note, grids, [])


def _parameters(model: BaseExactBoost) -> Section:
    params = model.get_params(deep=False).items()
    facts = [("exactboost", _core.__version__), ("classes_", repr(model.classes_.tolist()))]
    facts += [(it, repr(getattr(model, it))) for it in ("threshold_", "n_estimators_", "n_rounds_")]
    rows = [(name, repr(value)) for name, value in params if name not in _NOT_SAVED]
    grids = [
        Grid("As given", Report._from_rows(["parameter", "value"], rows)),
        Grid("As fitted", Report._from_rows(["name", "value"], facts)),
    ]
    return Section(
        "Parameters",
        "None leaves a parameter to its default, which may follow the data.",
        grids,
        [],
    )
