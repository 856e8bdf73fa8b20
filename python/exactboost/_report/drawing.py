"""Pictures of tables, for `exactboost.plot` and the report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from .._estimators.base import BaseExactBoost
from .._estimators.scorecard import Scorecard
from .._statistics.drift import PSI_LIMITS
from .bands import Bands
from .table import Report

_LONGEST_LABEL = 36
_MOST_TICKS = 12


def printable(text: str) -> str:
    """On one line, and without the control characters that an SVG file may not hold."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def shortened(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…")


def draw_bins(ax: Axes, model: BaseExactBoost, name: str, bands: Bands) -> None:
    """Bars of the rows in each bin, dots of their event rates, and the points beside them."""
    is_card, rates = isinstance(model, Scorecard), ax.twiny()
    shown = is_card | (bands.counts > 0)
    rows, counts = np.arange(shown.sum()), bands.counts[shown]
    is_interval = np.array([label.startswith("(") for label in bands.labels])[shown]
    bars = ax.barh(rows, counts / counts.sum(), alpha=0.25)
    ax.bar_label(bars, [f"{it:,.0f}" for it in counts], padding=2, fontsize=7, color="dimgrey")
    rate = bands.events[shown] / np.where(counts > 0, counts, np.nan)
    rates.plot(rate, rows, "o", color="C0", markersize=4, clip_on=False)
    rates.plot(rate[is_interval], rows[is_interval], color="C0", linewidth=1)
    labels = [shortened(label) for label, keep in zip(bands.labels, shown, strict=True) if keep]
    ax.set_yticks(rows, labels, parse_math=False)
    ax.margins(x=0.15)
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Share of the rows (bars)")
    rates.set(xlim=(0, None), xlabel="Event rate (dots)")
    _in_percent(ax.xaxis, rates.xaxis)
    beside = ax.secondary_yaxis("right")
    beside.set_yticks(
        rows, [f"{it:.10g}" if is_card else f"{it:+.2f}" for it in bands.heights[shown]]
    )
    beside.set_ylabel("Points" if is_card else "Effect on the event's log-odds")
    _title(ax, name)


def draw_calibration(ax: Axes, samples: Mapping[str, Report]) -> None:
    points = [
        np.array([it["predicted"], it["observed"]])[:, it["count"] > 0] for it in samples.values()
    ]
    lines = [ax.plot(*each, marker="o")[0] for each in points]
    ax.axline((0, 0), slope=1, color="grey", linestyle="--", linewidth=0.8)
    top = 1.05 * max(each.max() for each in points)
    ax.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted risk", ylabel="Observed event rate")
    _in_percent(ax.xaxis, ax.yaxis)
    if len(samples) > 1:
        _legend_above(ax, lines, list(samples), columns=1)


def draw_ks(ax: Axes, curve: Report, start: str, title: str = "") -> None:
    taken, events, others = curve["row_share"], curve["event_share"], curve["other_share"]
    ax.plot(taken, events, label="Events")
    ax.plot(taken, others, label="Non-events")
    widest = np.argmax(events - others)
    low, high = others[widest], events[widest]
    ax.plot([taken[widest]] * 2, [low, high], "k--", label=f"KS = {high - low:.3f}")
    _in_percent(ax.xaxis, ax.yaxis)
    ax.set(xlabel=f"Share of all rows, from the {start}", ylabel="Cumulative share of the class")
    ax.legend(loc="lower right")
    _title(ax, title)


def draw_periods(ax: Axes, name: str, rates: Report) -> None:
    words = {"event_rate": "Event rate", "mean_predicted": "Mean predicted", "flag_rate": "Flagged"}
    for colour, (key, label) in enumerate(words.items()):
        if not np.isnan(rates[key]).all():
            ax.plot(rates[key], marker=".", color=f"C{colour}", label=label)
    _label_periods(ax, rates["period"])
    ax.set_ylim(0, None)
    _in_percent(ax.yaxis)
    ax.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=len(words), frameon=False, borderaxespad=0
    )
    _title(ax, name, pad=22)


def draw_drift(ax: Axes, table: Report, top: int) -> None:
    """Bars of the first features' indices or, by period, a line for each."""
    names = list(dict.fromkeys(table["feature"]))[:top]
    if "period" in table:
        lines = [ax.plot(table["psi"][table["feature"] == it], marker=".")[0] for it in names]
        _label_periods(ax, table["period"][table["feature"] == names[0]])
        ax.set(ylim=(0, None), ylabel="Population stability index")
        _legend_above(ax, lines, names, columns=2)
    else:
        ax.barh(np.arange(len(names)), table["psi"][: len(names)])
        ax.set_yticks(np.arange(len(names)), list(map(shortened, names)), parse_math=False)
        ax.set(ylim=(len(names) - 0.5, -0.5), xlabel="Population stability index")
    for limit in PSI_LIMITS:
        line = ax.axhline if "period" in table else ax.axvline
        line(limit, color="grey", linestyle="--", linewidth=0.8)


def _label_periods(ax: Axes, labels: NDArray[Any]) -> None:
    shown = np.arange(0, len(labels), -(-len(labels) // _MOST_TICKS))
    texts = [shortened(label) for label in labels[shown]]
    ax.set_xticks(shown, texts, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)


def _in_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def _title(ax: Axes, text: str, pad: float | None = None) -> None:
    ax.set_title(shortened(text), loc="left", pad=pad, fontweight="bold", parse_math=False)


def _legend_above(ax: Axes, handles: Sequence[Any], names: Sequence[str], columns: int) -> None:
    # The names go in afterwards: a legend may drop one that starts with an underscore.
    legend = ax.legend(
        handles,
        ["-"] * len(names),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=shortened(name), parse_math=False)
