"""The pictures that `exactboost.plot` and the report share. Each can show several samples."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .._estimators.base import BaseExactBoost
from .._estimators.scorecard import Scorecard
from .bands import Bands
from .table import Report

_LONGEST_LABEL = 36


def printable(text: str) -> str:
    """On one line, and without the control characters that an SVG file may not hold."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def shortened(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…")


def draw_bins(ax: Axes, model: BaseExactBoost, name: str, samples: Mapping[str, Bands]) -> None:
    """Bars of the rows in each bin, dots of their event rates, and the points beside them."""
    first, is_card = next(iter(samples.values())), isinstance(model, Scorecard)
    shown = is_card | np.any([bands.counts > 0 for bands in samples.values()], axis=0)
    rows, height, rates, dots = np.arange(shown.sum()), 0.8 / len(samples), ax.twiny(), []
    is_interval = np.array([label.startswith("(") for label in first.labels])[shown]
    for at, bands in enumerate(samples.values()):
        counts, centres = bands.counts[shown], rows - 0.4 + height * (at + 0.5)
        bars = ax.barh(centres, counts / counts.sum(), height, color=f"C{at}", alpha=0.25)
        ax.bar_label(bars, [f"{it:,.0f}" for it in counts], padding=2, fontsize=7, color="dimgrey")
        rate = bands.events[shown] / np.where(counts > 0, counts, np.nan)
        dots += rates.plot(rate, centres, "o", color=f"C{at}", markersize=4, clip_on=False)
        rates.plot(rate[is_interval], centres[is_interval], color=f"C{at}", linewidth=1)
    labels = [shortened(label) for label, keep in zip(first.labels, shown, strict=True) if keep]
    ax.set_yticks(rows, labels, parse_math=False)
    ax.margins(x=0.15)
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Share of the rows (bars)")
    rates.set(xlim=(0, None), xlabel="Event rate (dots)")
    for axis in (ax.xaxis, rates.xaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    beside = ax.secondary_yaxis("right")
    beside.set_yticks(
        rows, [f"{it:.10g}" if is_card else f"{it:+.2f}" for it in first.heights[shown]]
    )
    beside.set_ylabel("Points" if is_card else "Effect on the event's log-odds")
    ax.set_title(shortened(name), loc="left", fontweight="bold", parse_math=False)
    if len(samples) > 1:
        _legend(
            rates, dots, list(samples), loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=3.6
        )


def draw_calibration(ax: Axes, samples: Mapping[str, Report]) -> None:
    lines = [ax.plot(it["predicted"], it["observed"], marker="o")[0] for it in samples.values()]
    ax.axline((0, 0), slope=1, color="grey", linestyle="--", linewidth=0.8)
    top = 1.05 * max(max(it["predicted"].max(), it["observed"].max()) for it in samples.values())
    ax.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted risk", ylabel="Observed event rate")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    if len(samples) > 1:
        _legend(ax, lines, list(samples), loc="upper left")


def _legend(ax: Axes, handles: Sequence[Any], names: Sequence[str], **placement: Any) -> None:
    # The names go in afterwards: a legend may drop one that starts with an underscore.
    legend = ax.legend(
        handles, ["-"] * len(names), ncols=min(len(names), 4), frameon=False, **placement
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=shortened(name), parse_math=False)
