"""Any two labels, as booleans."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import column_or_1d

from .._threads import thread_limit
from .._warnings import warn
from .arrays import Bools, Floats, float_vector, optional_vector, unmasked
from .columns import is_missing
from .row_order import check_row_order


class Scored(NamedTuple):
    """Scores that should be high where the label is True."""

    labels: Bools
    scores: Floats
    weights: Floats | None
    n_jobs: int | None
    #: Called if the scores clearly run the other way.
    on_reversed: Callable[[], None] | None = None


def as_scored(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    pos_label: Any,
    higher_is_event: bool | None,
) -> Scored:
    """The arguments of a metric. The positive label is by default the greater one."""
    if not isinstance(higher_is_event, bool | np.bool_ | None):
        raise TypeError(f"invalid higher_is_event: must be a bool or None, got {higher_is_event!r}")
    check_row_order(y_true=y_true, y_score=y_score, sample_weight=sample_weight)
    classes, labels = encode_labels(y_true, "y_true")
    greater, scores = event_is_greater(classes, pos_label), float_vector(y_score, "y_score")

    def warn_of_reversal() -> None:
        warn(
            "y_score seems to run the other way: the scores are lower for the event, "
            f"{classes.tolist()[greater]!r}, than for the other class. If a low score means a "
            "likely event, as with a scorecard's points, pass higher_is_event=False. If the event "
            "is the other class, pass its label as pos_label."
        )

    return Scored(
        labels if greater else ~labels,
        -scores if is_reversed(higher_is_event) else scores,
        optional_vector(sample_weight, "sample_weight"),
        thread_limit(),
        warn_of_reversal if higher_is_event is None else None,
    )


def is_reversed(higher_is_event: bool | None) -> bool:
    return higher_is_event is not None and not higher_is_event


def label_vector(y: ArrayLike | None, name: str) -> NDArray[Any]:
    if y is None:
        raise ValueError(f"this call requires {name} to be passed, but the target {name} is None")
    values = unmasked(y)
    if values.dtype.kind == "U" and isinstance(y, list | tuple):
        # NumPy has turned any NaN or number among the text into text.
        objects = np.asarray(y, dtype=object)
        values = values if all(isinstance(label, str) for label in objects.flat) else objects
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name}")
    return values if values.ndim == 1 else column_or_1d(values, warn=True)


def encode_labels(y: ArrayLike | None, name: str = "y") -> tuple[NDArray[Any], Bools]:
    """The two classes in order, and whether each row has the greater. Nothing is sorted."""
    values = label_vector(y, name)
    if len(values) == 0:
        raise ValueError(f"{name} has no rows")
    try:
        is_first = values == values[:1]
        classes = values[[0, is_first.argmin()]]
        is_second = values == classes[1:]
        covered = np.count_nonzero(is_first) + np.count_nonzero(is_second) == len(values)
        if covered and classes[0] != classes[1] and all(map(_is_label, classes)):
            return (classes, is_second) if classes[0] < classes[1] else (classes[[1, 0]], is_first)
    except TypeError:
        pass  # The labels cannot be compared, and the error below says why.
    raise ValueError(_why_not_binary(values, name))


def match_labels(y: ArrayLike | None, classes: NDArray[Any], name: str = "y") -> Bools:
    """Whether each row has the greater of the classes that a model was fitted on."""
    found, labels = encode_labels(y, name)
    if found.tolist() != classes.tolist():
        raise ValueError(
            f"{name} has the labels {found.tolist()}, but the model's classes are "
            f"{classes.tolist()}. Use the same two labels as in the training set."
        )
    return labels


def event_is_greater(classes: NDArray[Any], pos_label: Any) -> bool:
    """Whether `pos_label` is the second of the classes, as it is by default."""
    if pos_label is None:
        return True
    if np.ndim(pos_label) != 0 or is_missing(pos_label) or pos_label not in list(classes):
        raise ValueError(f"invalid pos_label: must be one of {classes.tolist()}, got {pos_label!r}")
    return bool(pos_label == classes[1])


def _is_label(value: Any) -> bool:
    return not is_missing(value) and not (isinstance(value, Real) and abs(value) == np.inf)


def _why_not_binary(values: NDArray[Any], name: str) -> str:
    distinct = (np.unique(values) if values.dtype.kind in "biuf" else values).tolist()
    if not all(map(_is_label, distinct)):
        return f"{name} contains NaN, infinity or a missing label. Drop those rows."
    distinct = list(dict.fromkeys(distinct))
    if len(distinct) == 1:
        return f"{name} has only one class, {distinct[0]!r}. Pass rows of both classes."
    if len(distinct) == 2:
        return f"{name} mixes labels of two types: {distinct}. Convert them to the same type."
    continuous = any(isinstance(label, float) and not label.is_integer() for label in distinct)
    return (
        f"Only binary classification is supported. {name} is "
        f"{'continuous' if continuous else 'multiclass'}, with {len(distinct)} classes such as "
        f"{distinct[:3]}. Convert it to two classes."
    )
