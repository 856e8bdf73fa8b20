"""The report as one HTML page, with no script and nothing to fetch."""

from base64 import b64encode
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from .parts import Document, Picture, heading, number_format
from .table import _has_text


def render(document: Document) -> bytes:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters.update(
        heading=heading, cell=_cell, source=_source, bar=_bar, has_text=_has_text
    )
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    page = environment.from_string(template).render(document=document)
    return page.encode(errors="replace")


def _cell(value: Any, column: str) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if column in ("p_value", "result") and 0 < value < 0.001:
        # Among many tests, the limit on a p-value is smaller than this.
        return f"{value:.0e}"
    return "" if np.isnan(value) else format(value, "z" + number_format(column)[0])


def _bar(value: float, full: float) -> str:
    return f"{np.nan_to_num(value) / full:.1%}"


def _source(picture: Picture) -> str:
    return "data:image/svg+xml;base64," + b64encode(picture.rendered("svg")).decode()
