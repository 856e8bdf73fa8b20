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
    """The margin loss of a model at a range of margins, as returned by ``margin_curve``.

    Attributes
    ----------
    margins : ndarray
        The margins at which the loss was computed.
    losses : ndarray
        The margin loss at each margin: one minus the metric, after the score of every event has
        been lowered by that margin.
    """

    margins: Floats
    losses: Floats


@dataclass(frozen=True)
class GeneralizationBound:
    """An upper bound on a model's loss on the whole population.

    The loss is one minus the model's metric. An estimator's ``generalization_bound`` method returns
    this object.

    Attributes
    ----------
    metric : str
        The metric whose loss is bounded.
    k : float or None
        For precision@k, the top share of the population to which the bound applies.
    delta : float
        The bound holds with a probability of at least ``1 - delta``.
    theta : float
        The margin that gave the lowest bound, on the same scale as in `margin_curve`. It is 0 for a
        bound from held-out rows.
    margin_loss : float
        The first term of the bound: the margin loss on the given rows, at ``theta``. For held-out
        rows it is their ordinary loss, which for KS is measured at ``threshold_``.
    complexity : float
        The second term, which allows for the complexity of the model. It is 0 for a bound from
        held-out rows.
    confidence : float
        The third term, which allows for sampling error.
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
        """The bound itself: ``margin_loss + complexity + confidence``.

        Calling ``float()`` on this object gives the same number.
        """
        return self.margin_loss + self.complexity + self.confidence

    @property
    def vacuous(self) -> bool:
        """Whether the bound is 1 or more, and so is uninformative, since no loss can exceed 1."""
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
        """Compute the margin loss of the model's metric on X and y, for a range of margins.

        The margin loss is one minus the metric, after the score of every event has been lowered by
        the margin. The scores are first scaled so that the absolute weights of the model's rules
        sum to 1.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The rows to score.
        y : array-like of shape (n_rows,)
            Their true labels.
        margins : array-like, optional
            The margins at which to compute the loss. By default they go in 100 equal steps from 0
            to the range of the scaled scores.

        Returns
        -------
        curve : MarginCurve
            A named tuple of two arrays, ``margins`` and ``losses``.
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
        """Compute an upper bound on the model's loss (one minus its metric) on the population.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            Rows that were drawn independently from the population. See ``held_out``.
        y : array-like of shape (n_rows,)
            Their true labels.
        delta : float, default=0.05
            The bound holds with a probability of at least ``1 - delta``.
        held_out : bool, default=False
            Pass True if the rows played no part in fitting or choosing the model. The bound then
            works for every kind of model, and is tight. If False, X and y must be the training set,
            and the result is the margin bound. That bound is ``vacuous`` (1 or more) on small data
            sets or for models with deep rules.
        init_score : array-like of shape (n_rows,), optional
            Required if the model was fitted with one.

        Returns
        -------
        bound : GeneralizationBound
            The bound and the terms that make it up.

        Raises
        ------
        ValueError
            If the metric is not AUC, KS or precision@k, the only metrics for which the bounds are
            proved. With ``held_out=False``, also if the model was fitted with ``sample_weight``,
            ``groups`` or ``init_score``, if it blends its columns as an ensembler does, or if y
            does not have the same number of rows of each class as the training set.
        """
        if not isinstance(held_out, bool | np.bool_):
            raise TypeError(f"invalid held_out: must be a bool, got {held_out!r}")
        data = self._dataset(X, y, init_score=init_score)
        terms = _core.generalization_bound(self._model, data, delta, bool(held_out))
        return GeneralizationBound(self._model.metric, self._model.k, float(delta), **terms)
