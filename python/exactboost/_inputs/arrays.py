"""NumPy arrays in the form that the core can borrow."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]


def unmasked(values: Any) -> NDArray[Any]:
    """A plain array, in which what was masked is missing."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        plain = np.asarray(values).astype(float if values.dtype.kind in "biuf" else object)
        plain[np.ma.getmaskarray(values)] = np.nan
        return plain
    return np.asarray(values)


def borrowable(values: NDArray[Any]) -> NDArray[Any]:
    """Real numbers as aligned float32 or float64, copied only if they are not that already."""
    if values.dtype.char in "fd" and values.dtype.isnative and values.flags.aligned:
        return values
    # float32 holds every value of the small types exactly.
    return values.astype(np.float32 if values.dtype.itemsize <= 2 else np.float64)


def float_vector(values: ArrayLike, name: str) -> Floats:
    """One float64 for each row."""
    array = unmasked(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        problem = f"{name} must hold one number for each row, got shape {array.shape}"
        if isinstance(values, str):
            problem += f". Pass the column itself, such as X[{values!r}], and not its name."
        elif array.shape[1:] == (2,):
            problem += ". If it is the result of predict_proba, pass its column [:, 1]."
        raise ValueError(problem)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} must hold real numbers, got dtype {array.dtype}")
    try:
        return borrowable(array.astype(np.float64, copy=False))
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None


def optional_vector(values: ArrayLike | None, name: str) -> Floats | None:
    return None if values is None else float_vector(values, name)


def row_weights(given: ArrayLike | None, n_rows: int, name: str = "sample_weight") -> Floats:
    """By default, ones."""
    weights = np.ones(n_rows) if given is None else float_vector(given, name)
    if len(weights) != n_rows:
        raise ValueError(f"{name} has {len(weights)} values for {n_rows} rows")
    if not (np.isfinite(weights.sum()) and (weights >= 0).all()):
        raise ValueError(
            f"{name} must be finite and not negative. Correct the missing, infinite or negative "
            "weights, or drop those rows."
        )
    if not weights.any():
        all_zero = f"every {name} is zero. At least one row needs a weight above 0."
        raise ValueError("the data has no rows" if given is None else all_zero)
    return weights
