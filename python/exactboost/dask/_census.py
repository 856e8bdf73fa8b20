"""The first pass over the partitions: the classes, with their rows and weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._inputs.arrays import Floats, float_vector
from .._inputs.labels import encode_labels, label_vector
from ._partitions import check_lengths


@dataclass(frozen=True)
class Census:
    """For each class, the rows that have any weight, and their total weight."""

    classes: NDArray[Any]
    rows: NDArray[np.int64]
    weights: Floats


def row_weights(sample_weight: Any, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = float_vector(sample_weight, "sample_weight")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(
            "sample_weight must be finite and not negative. Correct the missing, infinite or "
            "negative weights, or drop those rows."
        )
    return weights


def count(y: Any, sample_weight: Any) -> Census:
    """The census of one partition, which may hold one class or none."""
    check_lengths(y=y, sample_weight=sample_weight)
    labels = label_vector(y, "y")
    codes, classes = pd.factorize(labels, use_na_sentinel=False)
    if len(classes) > 2 or pd.isna(classes).any():
        encode_labels(labels)  # Raises the error that says what is wrong.
    weights = row_weights(sample_weight, len(labels))
    return Census(
        classes,
        np.bincount(codes[weights > 0], minlength=len(classes)),
        np.bincount(codes, weights, minlength=len(classes)).astype(np.float64),
    )


def combine(parts: list[Census]) -> Census:
    """The census of all the partitions, with two classes in order."""
    parts = [part for part in parts if len(part.classes)]
    if not parts:
        raise ValueError("y has no rows")
    classes, is_greater = encode_labels(np.concatenate([part.classes for part in parts]))
    rows = np.bincount(is_greater, np.concatenate([part.rows for part in parts]))
    weights = np.bincount(is_greater, np.concatenate([part.weights for part in parts]))
    if not rows.all():
        raise ValueError("y has only one class with any weight above 0. Pass rows of both classes.")
    return Census(classes, rows.astype(np.int64), weights.astype(np.float64))
