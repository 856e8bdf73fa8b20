"""A metric as a scikit-learn scorer."""

from dataclasses import dataclass, field
from typing import Any, Never, Self

import numpy as np
import sklearn
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from .. import _core
from .._inputs.labels import as_scored, event_is_greater
from .._inputs.named import named_column
from .._inputs.row_order import check_row_order
from .._inputs.tables import TableLike
from .fitted import Fitted

#: Where scikit-learn's wrappers keep fitted estimators, from the one with the most say.
_INNER = (
    "best_estimator_",
    "final_estimator_",
    "calibrated_classifiers_",
    "estimators_",
    "estimator_",
    "estimator",
)


@dataclass(frozen=True)
class Scorer:
    """A scikit-learn scorer for a ranking metric, as returned by `exactboost.metrics.scorer`.

    Unlike a scorer from ``make_scorer``, it finds out which class is the event from the estimator
    that it is scoring.
    """

    metric: str
    k: float | None
    pos_label: Any
    max_fpr: float = _core.MAX_FPR
    #: Names of columns of X.
    value: str | None = None
    per: str | None = None
    requests: tuple[tuple[str, bool | str | None], ...] = field(default=(), repr=False)

    def __call__(
        self,
        estimator: Any,
        X: TableLike,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
        init_score: ArrayLike | None = None,
    ) -> float:
        check_row_order(X=X, y=y_true, sample_weight=sample_weight, init_score=init_score)
        classes = np.asarray(estimator.classes_)
        greater = self._event_is_greater(estimator)
        if init_score is not None or hasattr(estimator, "decision_function"):
            scores, higher = _decision(estimator, X, init_score), greater
        else:
            scores, higher = estimator.predict_proba(X)[:, int(greater)], True
        if self.metric == "capture_at_k" or self.per is not None:
            # That module imports this one.
            from .. import metrics

            named = {"value": self.value, "per": self.per}.items()
            columns = {key: named_column(X, name, key) for key, name in named if name is not None}
            event = {"pos_label": classes[int(greater)], "higher_is_event": higher}
            measure = getattr(metrics, self.metric)
            return float(
                measure(y_true, scores, k=self.k, sample_weight=sample_weight, **columns, **event)
            )
        rows = as_scored(y_true, scores, sample_weight, classes[int(greater)], higher)
        return _core.evaluate(rows, self.metric, self.k, self.max_fpr)

    def _event_is_greater(self, estimator: Any) -> bool:
        classes = np.asarray(estimator.classes_)
        if self.pos_label is not None:
            return event_is_greater(classes, self.pos_label)
        events = _events(estimator, classes)
        if len(events) > 1:
            raise ValueError(
                "the models inside this estimator have different events (positive classes), so the "
                "scorer cannot tell which class to measure. Pass pos_label to metrics.scorer()."
            )
        return all(events)

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Set how metadata routing passes ``sample_weight`` and ``init_score`` to this scorer.

        By default, the scorer requests both.
        """
        if not sklearn.get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "set_score_request is only available with metadata routing. Turn it on with "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        if unknown := requests.keys() - {"sample_weight", "init_score"}:
            raise TypeError(
                f"the scorer can only request sample_weight and init_score, got {sorted(unknown)}"
            )
        object.__setattr__(self, "requests", (*self.requests, *requests.items()))
        return self

    def _accept_sample_weight(self) -> bool:
        """scikit-learn's searches ask this of each scorer in a dict."""
        return True

    @property
    def _score_func(self) -> Never:
        """TunedThresholdClassifierCV asks this of its scorer."""
        raise TypeError(
            f"{self.metric!r} measures the whole ranking and is the same at every threshold, so it "
            "cannot be used to tune a threshold. For the cut-off that suits this metric, use the "
            "model's threshold_ and flag(). To tune a different cut-off, give "
            "TunedThresholdClassifierCV a metric of predicted labels, such as scoring='f1'."
        )

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=repr(self))
        for name, alias in (
            {"sample_weight": True, "init_score": True} | dict(self.requests)
        ).items():
            request.score.add_request(param=name, alias=alias)
        return request


def _decision(estimator: Any, X: TableLike, init_score: ArrayLike | None) -> Any:
    if init_score is None:
        return estimator.decision_function(X)
    # Wrappers pass it on only if the user has asked for that as well, and searches never do.
    if isinstance(estimator, Pipeline):
        rows = estimator[:-1].transform(X) if len(estimator) > 1 else X
        return _decision(estimator[-1], rows, init_score)
    if hasattr(estimator, "best_estimator_"):
        return _decision(estimator.best_estimator_, X, init_score)
    return estimator.decision_function(X, init_score=init_score)


def _events(estimator: Any, classes: Any) -> set[bool]:
    """Whether the event is the greater class, for each part of the estimator that names one.

    Wrappers may recode the labels for their parts, but they keep their order.
    """
    if isinstance(estimator, Fitted) and estimator.__sklearn_is_fitted__():
        named = (getattr(estimator, name, None) for name in ("pos_label", "pos_index"))
        return {estimator._model.pos_label} if any(it is not None for it in named) else set()
    if isinstance(estimator, Pipeline):
        return _events(estimator[-1], classes)
    # A frozen estimator answers for the one inside it, so only an estimator's own attributes count.
    own = getattr(estimator, "__dict__", {})
    if own.get("pos_label") is not None:
        return {event_is_greater(np.asarray(own.get("classes_", classes)), own["pos_label"])}
    for inner in filter(lambda it: it is not None, map(own.get, _INNER)):
        members = inner if isinstance(inner, list) else [inner]
        if events := {event for member in members for event in _events(member, classes)}:
            return events
    return set()
