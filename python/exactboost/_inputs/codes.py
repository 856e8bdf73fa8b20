"""Numbers that are the levels of a category, and text that should have been numbers."""

import re
from collections.abc import Iterable
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from .columns import Feature, Text, from_array, is_missing

#: Below this, a float holds every whole number.
_WHOLE = 2**53
#: A number as some locale writes it. 10.0.4.2 and 27.03.2023 are none.
_NUMERAL = re.compile(
    r"""
    \s* [-+(]? [$€£]? \s* -?
    (
        \d+ ([.,]\d*)? | [.,]\d+
        # In thousands, whose mark is not the decimal one.
        | \d{1,3} (?P<mark>[.,'’\s]) \d{3} ((?P=mark)\d{3})* ((?!(?P=mark))[.,]\d*)?
        # In lakhs and crores.
        | \d{1,2} (,\d\d)+ ,\d{3} (\.\d*)?
    )
    ([eE][-+]?\d+)? \s* [%$€£)]? \s*
    """,
    re.VERBOSE,
)
_CODE = re.compile(r"0\d+")
#: Up to here, numbers lose little by being categories.
_FEW_NUMERALS = 20
#: Beyond this share of other levels, the column is a code in which some values are all digits.
_STRAY_SHARE, _FEW_STRAYS = 0.02, 5
#: Whole numbers that all have one width, of at least this, are codes such as postcodes.
_CODE_DIGITS = 5


def is_long(values: Any) -> bool:
    """Whether some of these floats may have been rounded from different whole numbers."""
    return bool((np.isfinite(values) & (np.abs(values) >= _WHOLE)).any())


def spelt(code: Any, name: object) -> Any:
    """A number as text, with all its digits."""
    if not isinstance(code, Real | Decimal | np.bool_) or is_missing(code):
        return code
    if isinstance(code, Integral) or (isinstance(code, Decimal) and code == code.to_integral()):
        return str(int(code))
    if is_long(float(code)):
        raise ValueError(
            f"column {name!r} has the category code {code} as a float, and a float cannot hold all "
            "the digits of so large a code, so different codes may have been merged. Read the "
            "column from its source again, as text or as integers."
        )
    return repr(float(code)).removesuffix(".0")


def from_codes(cells: Iterable[Any], name: object) -> Feature:
    return from_array(np.fromiter((spelt(cell, name) for cell in cells), object), name)


def check_numerals(column: Text, name: object) -> None:
    """Refuses amounts that arrived as text. As categories, they would lose their order."""
    if len(column.levels) <= _FEW_NUMERALS:
        return
    numerals, strays = [], []
    for code, level in enumerate(column.levels):
        if _NUMERAL.fullmatch(level):
            numerals.append(level.strip())
        else:
            strays.append(code)
            if len(strays) > max(_FEW_STRAYS, _STRAY_SHARE * len(column.levels)):
                return
    if len(numerals) <= _FEW_NUMERALS or _are_codes(numerals):
        return
    odd = strays or [at for at, it in enumerate(column.levels) if not _is_float(it)]
    row = int((np.isin(column.codes, odd) if odd else column.codes >= 0).argmax())
    raise ValueError(
        f"column {name!r} holds numbers as text, with {column.levels[column.codes[row]]!r} in row "
        f"{row}. Convert the column to numbers, with NaN for entries that are not numbers. For "
        "plainly formatted numbers, pandas.to_numeric(errors='coerce') does this. If the values "
        "are category codes, list the column in categorical_features instead."
    )


def _are_codes(numerals: list[str]) -> bool:
    widths = set(map(len, numerals))
    is_fixed = len(widths) == 1 and min(widths) >= _CODE_DIGITS
    return all(map(str.isdecimal, numerals)) and (is_fixed or any(map(_CODE.fullmatch, numerals)))


def _is_float(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
