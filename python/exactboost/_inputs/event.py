"""Which class an estimator takes for the event."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .labels import event_is_greater

_CURE = (
    "scikit-learn's stacking, voting and bagging estimators and cross_val_predict recode the "
    "labels as 0 and 1, in sorted order. Inside them, identify the event by its position in that "
    "order: pos_index=0 or pos_index=1."
)


def resolve_event(classes: NDArray[Any], pos_label: Any, pos_index: Any) -> bool:
    """Whether the event is ``classes[1]``."""
    is_index = isinstance(pos_index, Integral) and not isinstance(pos_index, bool)
    if pos_index is not None and not (is_index and pos_index in (0, 1)):
        raise ValueError(f"invalid pos_index: must be 0, 1 or None, got {pos_index!r}")
    if pos_label is None:
        return bool(pos_index != 0)
    may_be_recoded = classes.tolist() == [0, 1]
    try:
        greater = event_is_greater(classes, pos_label)
    except ValueError as error:
        raise ValueError(f"{error}. {_CURE}" if may_be_recoded else str(error)) from None
    if pos_index is not None and pos_index != greater:
        raise ValueError(
            f"pos_label={pos_label!r} and pos_index={pos_index} refer to different classes among "
            f"{classes.tolist()}. Pass only one of the two."
        )
    return greater


def refuse_unclear_event(y: Any, pos_label: Any, pos_index: Any) -> None:
    """Raises an error if `pos_label` would name another label, had a wrapper recoded ``y``.

    Recoded labels are a NumPy array of the integers 0 and 1. Nothing tells them from the user's
    own, and 1 may have been the first of 1 and 2, or 0 the second of -1 and 0.
    """
    is_number = isinstance(pos_label, Real) and not isinstance(pos_label, bool)
    if pos_index is not None or not is_number or pos_label not in (0, 1):
        return
    if isinstance(y, np.ndarray) and y.dtype.kind == "i" and np.isin(y, (0, 1)).all():
        raise ValueError(
            f"pos_label={pos_label} is ambiguous here: scikit-learn has cloned this estimator, and "
            f"the clone cannot tell whether 0 and 1 are your own labels or recoded ones. {_CURE} "
            f"If your labels really are 0 and 1, write pos_index={int(pos_label)} instead of "
            "pos_label."
        )
