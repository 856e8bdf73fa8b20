"""Plots of a model and of its scores. Each draws on ``ax``, or on a new figure, and returns it."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._estimators.base import BaseExactBoost
from ._estimators.explain import position
from ._estimators.scorecard import Scorecard
from ._inputs.arrays import Floats, float_vector, row_weights
from ._inputs.labels import as_scored, encode_labels, event_is_greater, is_reversed
from ._inputs.row_order import check_row_order
from ._inputs.tables import TableLike
from ._report.bands import calibration_table, card_bands, feature_bands
from ._report.table import Report

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    from ._report.drawing import draw_bins, draw_calibration, draw_drift, draw_ks, printable
except ModuleNotFoundError as error:
    raise ImportError("exactboost.plot needs matplotlib: pip install matplotlib") from error

__all__ = [
    "bins",
    "calibration",
    "drift",
    "history",
    "importances",
    "ks",
    "margin_curve",
    "precision_at_k",
    "steps",
]

_MAX_LEVELS = 30
_MAX_LINES = 6
_TIME_TICKS = 5


def steps(model: BaseExactBoost, feature: str | int, *, ax: Axes | None = None) -> Axes:
    """One feature's step function, as `step_table` lists it.

    Missing and special values that occurred in training are dashed lines. Categories are bars.
    """
    if feature is None:
        raise TypeError("feature must be a column's name or position")
    table, ax = model.step_table(feature), _axes(ax)
    name, effects, shares = table["feature"][0], table["log_odds"], table["share"]
    ordered = ~np.isnan(table["lower"])
    others = np.flatnonzero(~ordered & (shares > 0))
    others = others[np.argsort(-shares[others], kind="stable")]
    if not ordered.any():
        shown = others[:_MAX_LEVELS][np.argsort(effects[others[:_MAX_LEVELS]])]
        _bars(ax, table["bin"][shown], effects[shown])
        ax.axvline(0, color="grey", linewidth=0.8)
        note = f" (the {len(shown)} most frequent)" if len(shown) < len(others) else ""
        ax.set_ylabel(name + note, parse_math=False)
        ax.set_xlabel("Effect on the log-odds")
        return ax

    # A cut next to an infinite value may be as large as a double can be.
    cuts = table["upper"][ordered][:-1].clip(-1e300, 1e300)
    ends = cuts[[0, -1]] if len(cuts) else np.zeros(2)
    margin = 0.08 * (ends[1] - ends[0]) or 0.5 * abs(ends[0]) or 1.0
    edges = np.concatenate([[ends[0] - margin], cuts, [ends[1] + margin]])
    ax.axhline(0, color="grey", linewidth=0.8)
    ax.stairs(effects[ordered], edges, baseline=None, linewidth=2)
    for colour, at in enumerate(others[:_MAX_LINES], start=1):
        ax.axhline(effects[at], color=f"C{colour}", linestyle="--", label=table["bin"][at])
    if len(others):
        ax.legend()
    # Only the bins' labels spell seconds as dates or times.
    spelt = [label.rpartition(", ")[2][:-1] for label in table["bin"][ordered][:-1]]
    if spelt and any(sign in spelt[0][1:].replace("e-", "") for sign in "-: dhms"):
        ticks = np.unique(np.searchsorted(cuts, np.linspace(ends[0], ends[1], _TIME_TICKS)))
        ax.set_xticks(cuts[ticks], [spelt[at] for at in ticks], rotation=30, ha="right")
    ax.set_xlabel(name, parse_math=False)
    ax.set(xlim=(edges[0], edges[-1]), ylabel="Effect on the log-odds")
    return ax


def bins(
    model: BaseExactBoost,
    feature: str | int,
    X: TableLike | None = None,
    y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    init_score: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One feature's counts, event rates and points by bin, on X and y.

    Without them, a scorecard shows its training rows. Another model shows deciles or the most
    frequent levels, with their mean effects in place of points.
    """
    at = position(feature, names := model._names_with_derived())
    if X is None and y is None and isinstance(model, Scorecard):
        bands = card_bands(model, at)
    elif X is None or y is None:
        raise TypeError("plot.bins needs both X and y, or for a scorecard neither")
    else:
        table, labels, weights, *_ = model._dataset(X, y, sample_weight, init_score)
        events = labels == model._model.pos_label
        (bands,) = feature_bands(model, [at], table, events, row_weights(weights, len(labels)))
    draw_bins(ax := _axes(ax), model, names[at], bands)
    return ax


def calibration(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    bands: int = 10,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The observed event rate against the mean of ``y_prob``, in bands of about equal weight.

    ``y_prob`` is each row's probability of ``pos_label``, by default the greater label.
    """
    check_row_order(y_true=y_true, y_prob=y_prob, sample_weight=sample_weight)
    (classes, labels), risks = encode_labels(y_true, "y_true"), float_vector(y_prob, "y_prob")
    if len(risks) != len(labels) or not ((risks >= 0) & (risks <= 1)).all():
        raise ValueError(f"y_prob must hold a probability for each of the {len(labels)} labels")
    if not isinstance(bands, Integral):
        raise TypeError(f"bands must be an integer, got {bands!r}")
    events = labels == event_is_greater(classes, pos_label)
    table = calibration_table(events, risks, row_weights(sample_weight, len(labels)), bands)
    draw_calibration(ax := _axes(ax), {"": table})
    return ax


def drift(
    model: BaseExactBoost,
    X: TableLike,
    by: ArrayLike | None = None,
    *,
    top: int = 10,
    sample_weight: ArrayLike | None = None,
    init_score: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The ``psi`` of the ``top`` features of `model.drift`: as bars, or as lines by period."""
    _check_top(top)
    table = model.drift(X, by, sample_weight=sample_weight, init_score=init_score)
    draw_drift(ax := _axes(ax), table, top)
    return ax


def importances(model: BaseExactBoost, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """The ``top`` largest ``feature_importances_``."""
    _check_top(top)
    shares, names, ax = model.feature_importances_, model._feature_names(), _axes(ax)
    shown = np.argsort(-shares, kind="stable")[:top][::-1]
    _bars(ax, [printable(names[at]) for at in shown], shares[shown])
    ax.set_xlabel("Share of the mean absolute contribution")
    return ax


def ks(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each class's share among the highest scores, and the widest gap between them."""
    swept = _core.sweep(as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event))
    others, events = swept.others, swept.events
    taken, events, others = (np.append(0, n / n[-1]) for n in (others + events, events, others))
    curve = Report(row_share=taken, event_share=events, other_share=others)
    draw_ks(
        ax := _axes(ax), curve, "lowest score" if is_reversed(higher_is_event) else "highest score"
    )
    return ax


def precision_at_k(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    higher_is_event: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Precision against ``k``, on a logarithmic axis, above the event rate of all the rows."""
    swept = _core.sweep(as_scored(y_true, y_score, sample_weight, pos_label, higher_is_event))
    others, events = swept.others, swept.events
    rows, ax = others + events, _axes(ax)
    # Inside a tie the events grow in proportion, so the precision follows a curve.
    k = np.union1d(rows, np.geomspace(min(1, rows[0]), rows[-1], 200))
    ax.plot(k, np.interp(k, np.append(0, rows), np.append(0, events)) / k, label="Precision")
    ax.axhline(events[-1] / rows[-1], color="grey", linestyle="--", label="Event rate")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xscale="log", xlabel="k", ylabel="Precision@k", ylim=(0, 1.03))
    ax.legend()
    return ax


def history(model: BaseExactBoost, *, ax: Axes | None = None) -> Axes:
    """The loss by round, which is one minus the metric in ``history_``."""
    metric = model._model.metric_label
    if not model.history_:
        raise ValueError(f"this {type(model).__name__} has no history_ to plot")
    rounds, ax = model.history_["round"], _axes(ax)
    for key, label in [("train", "Training"), ("out_of_bag", "Out of bag"), ("eval", "eval_set")]:
        if key in model.history_:
            ax.plot(rounds, 1 - np.array(model.history_[key], float), marker=".", label=label)
    ax.axvline(model.n_rounds_, color="grey", linestyle="--", label="Rounds kept")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Round", ylabel=f"Loss (1 − {metric})")
    ax.legend()
    return ax


def margin_curve(
    model: BaseExactBoost, X: TableLike, y: ArrayLike, *, ax: Axes | None = None
) -> Axes:
    """The margin loss on these rows against the margin, as `model.margin_curve` lists it."""
    curve, ax = model.margin_curve(X, y), _axes(ax)
    metric = model._model.metric_label
    ax.plot(*curve)
    ax.set(xlabel="Margin θ", ylabel=f"Margin loss (1 − {metric})", ylim=(0, 1.03))
    return ax


def _check_top(top: int) -> None:
    if not isinstance(top, Integral) or top < 1:
        raise ValueError(f"top must be an integer of at least 1, got {top!r}")


def _axes(ax: Axes | None) -> Axes:
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def _bars(ax: Axes, labels: Iterable[str], lengths: Floats) -> None:
    positions = np.arange(len(lengths))
    ax.barh(positions, lengths)
    # Two dollar signs in a user's text would otherwise start a formula.
    ax.set_yticks(positions, list(labels), parse_math=False)
