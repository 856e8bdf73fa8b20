"""Which class an estimator takes for the event."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import LabelEncoder

from .._warnings import callers, package_of
from .labels import event_is_greater

_CURE = (
    "scikit-learn's stacks, votes, bags and cross_val_predict recode the labels as 0 and 1, in "
    "sorted order. There, name the event by its place in that order: pos_index=0 or pos_index=1."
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
            f"pos_label={pos_label!r} and pos_index={pos_index} name different classes of "
            f"{classes.tolist()}: give only one"
        )
    if pos_index is None and may_be_recoded:
        original = _labels_before_recoding()
        if pos_label in original and original[greater] != pos_label:
            raise ValueError(
                f"pos_label={pos_label!r} now names the label {original[greater]!r}: {_CURE}"
            )
    return greater


def _labels_before_recoding() -> list[Any]:
    """No argument of `fit` shows a recoding, but the scikit-learn code that called it does."""
    for frame in callers():
        if package_of(frame) == "sklearn":
            local = frame.f_locals
            encoders = [value for value in local.values() if isinstance(value, LabelEncoder)]
            for holder in (local.get("self"), *encoders):
                labels = np.ravel(getattr(holder, "__dict__", {}).get("classes_", ())).tolist()
                if len(labels) == 2 and labels != [0, 1]:
                    return list(labels)
    return []
