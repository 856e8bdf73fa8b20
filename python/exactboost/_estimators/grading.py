"""A master scale, for every estimator."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from .. import _core
from .._inputs.arrays import Bools, Floats, row_weights
from .._inputs.row_order import check_row_order
from .._inputs.tables import Table, TableLike
from .._report.table import Report
from .._statistics.grades import MasterScale
from .._statistics.scale import PointScale
from .fitted import Fitted, on_one_model


class Grading(Fitted):
    count_weights: bool | None

    @on_one_model
    def grades(
        self,
        X: TableLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        init_score: ArrayLike | None = None,
        *,
        points: Sequence[float] | None = None,
        probabilities: Sequence[float] | None = None,
        names: Sequence[str] | None = None,
    ) -> Report:
        """Assign the rows to the risk grades of a master scale, and summarise each grade.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The rows to grade.
        y : array-like of shape (n_rows,), optional
            Their true labels. If they are given, each grade's predicted event rate is tested
            against the observed one.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row matters. In the test, a row counts as one observation whatever its
            weight, unless the model has ``count_weights=True``.
        init_score : array-like of shape (n_rows,), optional
            Required if the model was fitted with one.
        points, probabilities : list of numbers, optional
            The boundaries between the grades, either in points or as probabilities of the event.
            Only a scorecard has points. A row exactly on a boundary goes to the riskier grade, just
            as `flag` flags a row exactly on the cut-off. By default, the odds double from each
            grade to the next.
        names : list of str, optional
            The name of each grade, safest first. By default the grades are numbered from 1.

        Returns
        -------
        table : Report
            One row per grade, safest first, with the columns:

            - ``grade``: the name of the grade.
            - ``points_above``, ``points_up_to``: its range of points. Only for a scorecard.
            - ``min_probability``, ``max_probability``: its range of probabilities of the event.
            - ``count``, ``share``: the number and the share of the rows in the grade.
            - ``expected_rate``: the mean predicted probability of those rows.

            With y, the table also has:

            - ``events``, ``event_rate``: the observed number of events and the event rate.
            - ``p_value``: the two-sided binomial test of the events against ``expected_rate``.
        """
        model, scale = self._model, PointScale.of(self._model)
        if points is not None and not model.is_card:
            raise TypeError(
                "only a Scorecard has points. For this model, pass the boundaries between the "
                "grades as probabilities."
            )
        check_row_order(X=X, sample_weight=sample_weight, init_score=init_score)
        if y is None:
            rows, events = self._table(X, init_score), None
            weights = row_weights(sample_weight, rows.shape[0])
        else:
            rows, events, weights = self._labelled(X, y, sample_weight, init_score)
        risks = model.decision_function(rows) * (1 if model.pos_label else -1)
        totals = (
            _core.card_points(model, rows) if model.is_card else np.round(scale.points(risks), 9)
        )
        master = MasterScale.of(model, totals[weights > 0], points, probabilities, names)
        one = weight_of_one(weights) if self.count_weights else None
        table = master.table(totals, expit(risks), weights, events, one)
        if not model.is_card:
            del table["points_above"], table["points_up_to"]
        return table

    def _labelled(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        init_score: ArrayLike | None = None,
    ) -> tuple[Table, Bools, Floats]:
        """The rows, whether each is an event, and their weights."""
        data = self._dataset(X, y, sample_weight, init_score)
        if len(data.labels) != (count := data.table.shape[0]):
            raise ValueError(f"y has {len(data.labels)} labels for {count} rows")
        return data.table, data.labels == self._model.pos_label, row_weights(sample_weight, count)


def weight_of_one(counts: Floats) -> float:
    """The weight of one observation.

    If the counts were scaled down to shares, the lightest row is taken as one observation.
    """
    return float(min(counts[counts > 0].min(), 1))
