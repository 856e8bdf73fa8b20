"""Any labels of groups, as numbers."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import unmasked
from .columns import is_missing

#: Each row's group, numbered from 0 in the order of their first rows.
Groups: TypeAlias = NDArray[np.uint32]

_MISSING = (
    "groups contains a missing label. Give each row without a group a unique label, or drop those "
    "rows."
)


def encode_groups(groups: ArrayLike | None) -> Groups | None:
    """Only which rows share a label matters, not what the labels are."""
    if groups is None:
        return None
    # NumPy would make text of 1 and "1" alike, and columns of tuples.
    labels = (
        np.fromiter(groups, np.object_) if isinstance(groups, list | tuple) else unmasked(groups)
    )
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"groups must hold one label for each row, got shape {labels.shape}")
    if labels.dtype.kind in "biufmM":
        if (labels != labels).any():
            raise ValueError(_MISSING)
        _, first_rows, codes = np.unique(labels, return_index=True, return_inverse=True)
        return first_rows.argsort().argsort().astype(np.uint32)[codes]
    known: dict[object, int] = {}
    try:
        numbers = [known.setdefault(label, len(known)) for label in labels.tolist()]
    except TypeError as error:
        raise TypeError(f"groups must hold one label for each row, got an {error}") from None
    if any(map(is_missing, known)):
        raise ValueError(_MISSING)
    return np.array(numbers, dtype=np.uint32)
