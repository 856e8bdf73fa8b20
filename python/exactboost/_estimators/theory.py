"""Margin curves and generalisation bounds. docs/theory.md has the proofs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._inputs.arrays import Floats, float_vector
from .._inputs.tables import TableLike
from .fitted import Fitted, on_one_model


class MarginCurve(NamedTuple):
    """The margin loss at each margin."""

    margins: Floats
    losses: Floats


@dataclass(frozen=True)
class GeneralizationBound:
    """An upper bound on a model's population loss, which is one minus its metric.

    Attributes
    ----------
    metric : str
    k : float or None
        For precision@k, the share of the population that the bound speaks of.
    delta : float
        The chance that the bound fails.
    theta : float
        The margin that gave the least bound, on the scale of `margin_curve`.
    margin_loss, complexity, confidence : float
        The three terms, which add up to `bound`. From held-out rows, ``theta`` and ``complexity``
        are 0, and ``margin_loss`` is those rows' loss: for KS, at ``threshold_``.
    """

    metric: str
    k: float | None
    delta: float
    theta: float
    margin_loss: float
    complexity: float
    confidence: float

    @property
    def bound(self) -> float:
        """The sum of the three terms, which `float` also gives."""
        return self.margin_loss + self.complexity + self.confidence

    @property
    def vacuous(self) -> bool:
        """Whether the bound says nothing, since no loss exceeds 1."""
        return self.bound >= 1

    def __float__(self) -> float:
        return self.bound

    def __repr__(self) -> str:
        verdict = "vacuous" if self.vacuous else f"delta={self.delta:g}"
        return (
            f"<{self.metric} loss <= {self.bound:.4f} ({verdict}): "
            f"margin loss {self.margin_loss:.4f} at theta={self.theta:.4g} "
            f"+ complexity {self.complexity:.4f} + confidence {self.confidence:.4f}>"
        )


class MarginTheory(Fitted):
    """What margin theory says of a fitted model."""

    @on_one_model
    def margin_curve(
        self, X: TableLike, y: ArrayLike, margins: ArrayLike | None = None
    ) -> MarginCurve:
        """The margin loss of the model's metric on these rows, against the margin.

        Scores are scaled so that the absolute weights of the model's rules sum to 1. By default
        ``margins`` takes 100 equal steps from 0 to the range of the scaled scores.
        """
        wanted = None if margins is None else float_vector(margins, "margins").tolist()
        curve = _core.margin_curve(self._model, self._dataset(X, y), wanted)
        return MarginCurve(np.array(curve["margins"]), np.array(curve["losses"]))

    @on_one_model
    def generalization_bound(
        self,
        X: TableLike,
        y: ArrayLike,
        delta: float = 0.05,
        *,
        held_out: bool = False,
        init_score: ArrayLike | None = None,
    ) -> GeneralizationBound:
        """A bound on the population loss that holds with probability ``1 - delta``.

        The rows must have been drawn independently. With ``held_out``, they took no part in the
        fit or in the choice of the model. That bound serves every kind of model, and is close.
        Otherwise they are the training rows, and the result is the margin bound, which is
        ``vacuous`` on small data or with deep rules.

        Raises
        ------
        ValueError
            If the metric is not AUC, KS or precision@k, for which alone the bounds are proved.
            For the margin bound: if the model was fitted with ``sample_weight``, ``groups`` or
            ``init_score``, or blends its columns, or if y does not have the training rows' count
            of each class.
        """
        if not isinstance(held_out, bool | np.bool_):
            raise TypeError(f"invalid held_out: must be a bool, got {held_out!r}")
        data = self._dataset(X, y, init_score=init_score)
        terms = _core.generalization_bound(self._model, data, delta, bool(held_out))
        return GeneralizationBound(self._model.metric, self._model.k, float(delta), **terms)
