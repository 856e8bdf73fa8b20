"""Plots of a fitted model and of its scores.

Each function draws on the matplotlib axes ``ax``, or on a new figure if ``ax`` is None, and returns
the axes. This module requires matplotlib.
"""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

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
    "rule_counts",
    "steps",
]

_MAX_LEVELS = 30
_MAX_LINES = 6
_TIME_TICKS = 5


def steps(model: BaseExactBoost, feature: str | int, *, ax: Axes | None = None) -> Axes:
    """Plot the effect of one feature on the log-odds, as listed by ``model.step_table``.

    A numeric feature is drawn as a step function, with dashed lines for the missing and special
    values that occurred in training. A categorical feature is drawn as bars. ``feature`` is the
    name or the position of a column.
    """
    if feature is None:
        raise TypeError("feature must be a column's name or position, got None")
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
    """Plot the number of rows, the event rate and the points of each bin of one feature.

    For a model that is not a scorecard, the bins are the feature's deciles or its most frequent
    levels, and the plot shows their mean effect on the log-odds instead of points.

    Parameters
    ----------
    model : estimator
        A fitted model.
    feature : str or int
        The name or position of the feature.
    X, y : optional
        The rows to count, and their true labels. For a scorecard you may leave out both, to show
        the training set.
    sample_weight, init_score : array-like, optional
        As in the model's ``score``.
    ax : matplotlib Axes, optional
        The axes to draw on.
    """
    at = position(feature, names := model._names_with_derived())
    if X is None and y is None and isinstance(model, Scorecard):
        bands = card_bands(model, at)
    elif X is None or y is None:
        raise TypeError(
            "plot.bins needs both X and y. For a Scorecard, you can also leave out both to show "
            "the training set."
        )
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
    """Plot the observed event rate against the mean predicted probability, band by band.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The true labels.
    y_prob : array-like of shape (n_rows,)
        Each row's predicted probability of ``pos_label``.
    bands : int, default=10
        The number of bands. They hold about equal shares of the rows, or of their weight.
    sample_weight : array-like of shape (n_rows,), optional
        The weight of each row.
    pos_label : label, optional
        The label of the event. The default is the greater of the two labels.
    ax : matplotlib Axes, optional
        The axes to draw on.
    """
    check_row_order(y_true=y_true, y_prob=y_prob, sample_weight=sample_weight)
    (classes, labels), risks = encode_labels(y_true, "y_true"), float_vector(y_prob, "y_prob")
    if len(risks) != len(labels) or not ((risks >= 0) & (risks <= 1)).all():
        raise ValueError(
            f"y_prob must hold a probability from 0 to 1 for each of the {len(labels)} labels. "
            "Pass the event's column of predict_proba."
        )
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
    """Plot the population stability index (PSI) of the ``top`` features that drifted most.

    The plot shows the ``psi`` column of ``model.drift``, which also describes the other arguments.
    Without ``by``, each feature is a bar. With ``by``, each feature is a line across the periods.
    """
    _check_top(top)
    table = model.drift(X, by, sample_weight=sample_weight, init_score=init_score)
    draw_drift(ax := _axes(ax), table, top)
    return ax


def importances(model: BaseExactBoost, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """Plot the ``top`` largest of the model's ``feature_importances_`` as bars."""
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
    """Plot the KS curve: the cumulative shares of events and non-events, riskiest rows first.

    The largest distance between the two curves, which is the KS statistic, is marked. See
    `exactboost.metrics` for the arguments.
    """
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
    """Plot the precision of the top ``k`` rows against ``k``, on a logarithmic axis.

    A dashed line shows the overall event rate. See `exactboost.metrics` for the arguments.
    """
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
    """Plot the loss, which is one minus the metric in ``history_``, against the boosting round."""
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


def rule_counts(
    model: BaseExactBoost,
    X: TableLike,
    y: ArrayLike,
    X_test: TableLike,
    y_test: ArrayLike,
    *,
    counts: Sequence[int] = (1, 2, 3, 5, 8, 13, 20, 50),
    sample_weight_test: ArrayLike | None = None,
    ax: Axes | None = None,
    **fit_params: Any,
) -> Axes:
    """Plot the test metric against ``max_rules``, to help you choose the number of rules.

    A copy of ``model`` is fitted for each number in ``counts``. One more is fitted with no limit on
    its rules, and is shown as a dashed line.

    Parameters
    ----------
    model : estimator
        An estimator that has a ``max_rules`` parameter. It does not have to be fitted.
    X, y
        The training set.
    X_test, y_test
        The test set on which the metric is computed.
    counts : sequence of int, default=(1, 2, 3, 5, 8, 13, 20, 50)
        The values of ``max_rules`` to try.
    sample_weight_test : array-like, optional
        The weight of each test row.
    ax : matplotlib Axes, optional
        The axes to draw on.
    **fit_params
        Passed on to each call of ``fit``, for example ``time`` or ``groups``.
    """
    if "max_rules" not in model.get_params():
        raise TypeError(
            f"a {type(model).__name__} has no max_rules parameter to vary. Pass an "
            "ExactBoostClassifier instead."
        )
    sizes = sorted(counts)
    *few, full = (clone(model).set_params(max_rules=it) for it in [*sizes, None])
    *scores, best = (
        it.fit(X, y, **fit_params).score(X_test, y_test, sample_weight_test) for it in [*few, full]
    )
    ax = _axes(ax)
    ax.plot(sizes, scores, marker="o", label="Few rules")
    ax.axhline(best, color="grey", linestyle="--", label="Full model")
    ax.set(xscale="log", xlabel="Rules", ylabel=f"Test {full._model.metric_label}")
    ax.set_xticks(sizes, map(str, sizes))
    ax.set_xticks([], minor=True)
    ax.legend()
    return ax


def margin_curve(
    model: BaseExactBoost, X: TableLike, y: ArrayLike, *, ax: Axes | None = None
) -> Axes:
    """Plot the margin loss on X and y against the margin, as given by ``model.margin_curve``."""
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
