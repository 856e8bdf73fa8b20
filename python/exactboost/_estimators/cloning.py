"""An estimator that knows whether a wrapper may stand between it and the user's labels."""

from typing import Any, Self

from sklearn.base import BaseEstimator

from .._inputs.event import refuse_unclear_event


class KnowsCloning(BaseEstimator):
    """Every wrapper of scikit-learn's that recodes the labels fits a clone of its estimator."""

    pos_label: Any
    pos_index: int | None
    _is_clone = False
    #: The labels of the fitted estimator that this one was cloned from, if it was.
    _earlier_labels: list[Any] | None = None

    def __sklearn_clone__(self) -> Self:
        clone: Self = super().__sklearn_clone__()
        classes = getattr(self, "classes_", None)
        clone._is_clone = True
        clone._earlier_labels = self._earlier_labels if classes is None else classes.tolist()
        return clone

    def _check_event(self, y: Any) -> None:
        # Labels that were 0 and 1 to begin with come through any recoding unchanged.
        if self._is_clone and self._earlier_labels != [0, 1]:
            refuse_unclear_event(y, self.pos_label, self.pos_index)
