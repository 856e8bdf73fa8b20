"""The report as a workbook, with a sheet for each section."""

from functools import cache
from io import BytesIO
from itertools import accumulate
from math import ceil, isfinite, isnan
from typing import Any

from xlsxwriter import Workbook  # type: ignore[import-untyped]

from .drawing import shortened
from .parts import Document, Grid, Picture, Section, heading, number_format

_LONGEST_CELL = 32_767
_SHEET_ROWS = 1_048_576
_BAR_COLOUR = "#9cc3e4"
_FIRST_ROW = 3
#: A caption, the headings and a blank line.
_GRID_MARGIN = 3
_ROWS_PER_INCH = 4.8
_NOTE_LETTERS_PER_ROW = 80


def render(document: Document) -> bytes:
    for section in document.sections:
        if (needed := _rows_needed(section)) > _SHEET_ROWS:
            raise ValueError(
                f"the sheet {section.title!r} would need {needed:,} rows, but an Excel sheet holds "
                f"at most {_SHEET_ROWS:,}. Write the report as HTML, or use fewer samples or "
                "columns."
            )
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": document.title})
        for section in document.sections:
            _add_sheet(book, section)
    return file.getvalue()


def _add_sheet(book: Workbook, section: Section) -> None:
    sheet, style = book.add_worksheet(section.title), cache(lambda **it: book.add_format(it))
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    _write(sheet, 0, 0, section.title, style(bold=True, font_size=14))
    wrapped = style(text_wrap=True, valign="top")
    sheet.merge_range(1, 0, 1, 7, "", wrapped)
    sheet.set_row(1, 15 * ceil(len(section.note) / _NOTE_LETTERS_PER_ROW))
    _write(sheet, 1, 0, section.note, wrapped)
    row, widths = _FIRST_ROW, dict[int, int]()
    for picture in section.pictures:
        image = {
            "image_data": BytesIO(picture.rendered("png")),
            "description": shortened(picture.caption),
        }
        sheet.insert_image(row, 0, "picture.png", image)
        row += _picture_rows(picture)
    for grid in _grids(section):
        _write(sheet, row, 0, grid.caption, style(bold=True))
        for (title, _), at in zip(
            grid.beside, accumulate(len(it) for _, it in grid.groups), strict=False
        ):
            _write(sheet, row, at, title, style(italic=True))
        for at, (name, values, full_bar) in enumerate(grid.flat()):
            side = "left" if values.dtype == object else "right"
            _write(sheet, row + 1, at, heading(name), style(bold=True, bottom=1, align=side))
            shown = number_format(name)[1] if values.dtype.kind == "f" else "General"
            for below, value in enumerate(values.tolist(), row + 2):
                _write(sheet, below, at, value, style(num_format=shown, align=side))
            if full_bar:
                scale = {
                    "min_type": "num",
                    "min_value": 0,
                    "max_type": "num",
                    "max_value": full_bar,
                }
                bars = {"type": "data_bar", "bar_color": _BAR_COLOUR, **scale}
                sheet.conditional_format(row + 2, at, row + 1 + len(values), at, bars)
            texts = [name, *(value for value in values if isinstance(value, str))]
            widths[at] = max(widths.get(at, 10), *map(len, texts))
        row += _GRID_MARGIN + grid.n_rows
    for at, width in widths.items():
        sheet.set_column(at, at, min(width + 2, 66))


def _grids(section: Section) -> list[Grid]:
    drawn = [Grid(it.caption, it.numbers) for it in section.pictures if it.numbers is not None]
    return [*section.grids, *drawn]


def _picture_rows(picture: Picture) -> int:
    return ceil(picture.size[1] * _ROWS_PER_INCH) + 1


def _rows_needed(section: Section) -> int:
    grids = sum(_GRID_MARGIN + grid.n_rows for grid in _grids(section))
    return _FIRST_ROW + sum(map(_picture_rows, section.pictures)) + grids


def _write(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    """Text is written as text, so it never becomes a formula, a number or a link."""
    if value is None or (isinstance(value, float) and isnan(value)):
        return
    if not isinstance(value, str) and isfinite(value):
        sheet.write_number(row, column, value, style)
        return
    text = str(value)
    text = text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…"
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup of rich text.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)
