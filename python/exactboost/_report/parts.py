"""What a report is made of, whichever format it is written in."""

import warnings
from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .table import Report

_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    # The reader's browser sets the text, in any script. The salt makes the same file each time.
    "svg.fonttype": "none",
    "svg.hashsalt": "exactboost",
}
_PERCENTAGES = ("rate", "share", "capture", "predicted", "observed", "flagged", "importance")
_COUNTS = ("count", "rows", "events")
_EXACT = ("points", "lower", "upper")


class Grid(NamedTuple):
    caption: str
    columns: Report


class Picture(NamedTuple):
    caption: str
    draw: Callable[[Axes], object]
    #: In inches.
    size: tuple[float, float]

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
    words = (word.upper() if word in ("iv", "ks", "psi") else word for word in column.split("_"))
    text = " ".join(words).replace("woe", "WoE")
    return text[0].upper() + text[1:]


def number_format(column: str) -> tuple[str, str]:
    """How a column's numbers are shown: by Python, and by a spreadsheet."""
    if column.endswith(_PERCENTAGES):
        # A safe band's risk is often under a tenth of a percent.
        return ".2%", "0.00%"
    if column in _COUNTS:
        return ",.8g", "General"
    return (".10g", "General") if column.endswith(_EXACT) else (".3f", "0.000")
