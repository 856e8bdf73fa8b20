"""What a report is made of, whichever format it is written in."""

import warnings
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .table import Report

#: In inches.
PICTURE_WIDTH = 5.2
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    # The reader's browser sets the text, in any script. The salt makes the same file each time.
    "svg.fonttype": "none",
    "svg.hashsalt": "exactboost",
}
_PERCENTAGES = (
    *("rate", "share", "capture", "predicted", "observed"),
    *("flagged", "importance", "missing", "unseen", "fpr", "fnr"),
)
#: For the columns whose names would not be understood in a heading.
_HEADINGS = {
    "others_flagged": "Non-events flagged",
    "low_money": "Money, low end",
    "high_money": "Money, high end",
    "low_money_gained": "Gain, low end",
    "high_money_gained": "Gain, high end",
}
_COUNTS = ("count", "rows", "events")


class Column(NamedTuple):
    name: str
    values: NDArray[Any]
    #: The value that fills a bar, or 0 for no bars.
    full_bar: float


class Grid(NamedTuple):
    caption: str
    columns: Report
    #: More columns, in groups under a title, such as a sample's name.
    beside: Sequence[tuple[str, Report]] = ()
    #: The columns that are also drawn as bars. Those of one name share a scale.
    bars: Sequence[str] = ()

    @property
    def groups(self) -> list[tuple[str, Report]]:
        return [("", self.columns), *self.beside]

    @property
    def n_rows(self) -> int:
        return max(map(len, self.columns.values()))

    def flat(self) -> list[Column]:
        columns = [each for _, group in self.groups for each in group.items()]
        full = dict.fromkeys(self.bars, 0.0)
        for name, values in columns:
            if name in full:
                full[name] = float(np.nanmax(values, initial=full[name]))
        return [Column(name, values, full.get(name, 0.0)) for name, values in columns]


class Picture(NamedTuple):
    caption: str
    draw: Callable[[Axes], object]
    #: In inches.
    size: tuple[float, float]
    #: What it shows, unless a grid of its section has that. Only a workbook lists them.
    numbers: Report | None = None

    def rendered(self, format: str) -> bytes:
        file = BytesIO()
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            if format == "svg":
                warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure = Figure(self.size, layout="constrained")
            self.draw(figure.subplots())
            figure.savefig(file, format=format, dpi=110, metadata={"Date": None})
        return file.getvalue()


class Section(NamedTuple):
    title: str
    note: str
    grids: list[Grid]
    pictures: list[Picture]


class Document(NamedTuple):
    title: str
    sections: list[Section]


def heading(column: str) -> str:
    if column in _HEADINGS:
        return _HEADINGS[column]
    words = (
        word.upper() if word in ("iv", "ks", "psi", "fpr", "fnr") else word
        for word in column.split("_")
    )
    text = " ".join(words).replace("woe", "WoE").replace("p value", "p-value")
    return text[0].upper() + text[1:]


def number_format(column: str) -> tuple[str, str]:
    """How a column's numbers are shown: by Python, and by a spreadsheet."""
    if column.endswith(_PERCENTAGES):
        # A safe band's risk is often under a tenth of a percent.
        return ".2%", "0.00%"
    if "money" in column or column == "value":
        return ",.2f", "#,##0.00"
    if column in _COUNTS:
        return ",.8g", "General"
    return (".10g", "General") if "points" in column else (".3f", "0.000")
