"""When each row happened, as numbers in the same order."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, unmasked
from .columns import is_missing

_CURE = "time must hold a date, a period or a number for each row"


def encode_time(time: ArrayLike | None) -> Floats | None:
    """Each row's rank among the distinct times, since only their order matters. NaN for a gap."""
    if time is None:
        return None
    # A column with a time zone would otherwise become Python objects, one by one.
    zoned = getattr(getattr(time, "dtype", None), "tz", None) is not None
    values = np.asarray(time, "datetime64[us]") if zoned else unmasked(time)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"{_CURE}, got shape {values.shape}")
    gaps = (
        np.fromiter(map(is_missing, values), bool) if values.dtype == object else values != values
    )
    known = values[~gaps]
    if len(known) and isinstance(known[0], str | bytes):
        known = _iso_dates(known)
    ranks = np.full(len(values), np.nan)
    try:
        ranks[~gaps] = np.unique(known, return_inverse=True)[1]
    except TypeError as error:
        raise TypeError(f"{_CURE}, all of one kind: {error}") from None
    return ranks


def _iso_dates(text: np.ndarray) -> np.ndarray:
    """Other text has no sure order: 01/02/2024 is two dates, and "10" sorts before "9"."""
    try:
        return text.astype("datetime64")
    except ValueError as error:
        raise ValueError(
            f"{_CURE}. Text must be as in 2024-01-31; convert any other, as with "
            f"pandas.to_datetime(..., format=...). {error}"
        ) from None
