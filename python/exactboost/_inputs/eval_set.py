"""The rows that decide early stopping, in either spelling."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from .arrays import optional_vector
from .labels import match_labels
from .row_order import check_row_order
from .tables import Dataset, Table, as_table


def eval_dataset(
    eval_set: Sequence[Any] | None,
    by_name: tuple[Any, Any, Any],
    classes: NDArray[Any],
    training: Table,
) -> Dataset | None:
    """`by_name` is X_val, y_val and sample_weight_val."""
    if any(part is not None for part in by_name):
        if eval_set is not None:
            raise ValueError(
                "pass the validation set either as eval_set or as X_val and y_val, not both"
            )
        if by_name[0] is None or by_name[1] is None:
            raise ValueError("X_val and y_val must be given together")
        eval_set = by_name
    if eval_set is None:
        return None
    # Other boosting libraries take a list of sets.
    if isinstance(eval_set, list) and len(eval_set) == 1:
        eval_set = eval_set[0]
    is_tuple = isinstance(eval_set, tuple | list) and 2 <= len(eval_set) <= 4
    if not is_tuple or (isinstance(eval_set, list) and isinstance(eval_set[0], tuple)):
        raise TypeError(
            "eval_set must be one tuple: (X, y), (X, y, sample_weight) or "
            "(X, y, sample_weight, init_score)"
        )
    X, y, sample_weight, init_score = (*eval_set, None, None)[:4]
    check_row_order(X_val=X, y_val=y, sample_weight_val=sample_weight, init_score=init_score)
    return Dataset(
        as_table(X, init_score, training.n_jobs, training.wanted()),
        match_labels(y, classes, "eval_set's y"),
        optional_vector(sample_weight, "eval_set's sample_weight"),
    )
