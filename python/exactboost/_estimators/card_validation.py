"""What a validator asks of a scorecard: its regression, its master scale and its stability."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from .. import _core
from .._inputs.arrays import Bools, Floats, row_weights
from .._inputs.groups import encode_groups
from .._inputs.row_order import check_row_order
from .._inputs.tables import Table, TableLike
from .._report.table import Report
from .._statistics.diagnostics import information_value, regression_table
from .._statistics.drift import psi_terms
from .._statistics.grades import MasterScale
from .card_tables import CardTables
from .fitted import on_one_model


class CardValidation(CardTables):
    @on_one_model
    def diagnostics(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Report:
        """The plain logistic regression of these rows on the card's weights of evidence, `woe`.

        For each ``feature`` it gives the ``coefficient`` in the log-odds against the event, which
        should be positive, with its ``std_error`` and two-sided ``p_value``; the variance inflation
        factor ``vif``; the information value ``iv`` of its bins on these rows; and ``gini_lost``,
        by which the regression's Gini falls when it is fitted again without the feature. With
        ``sample_weight`` or ``groups``, the errors are the sandwich estimator's.
        """
        check_row_order(X=X, groups=groups)
        rows, events, weights = self._labelled(X, y, sample_weight)
        table, bins = self.table(), _core.card_locate(self._model, rows, False)
        units = encode_groups(groups)
        if units is None and sample_weight is not None:
            units = np.arange(len(events), dtype=np.uint32)
        if units is not None and len(units) != len(events):
            raise ValueError(f"groups has {len(units)} values for {len(events)} rows")
        if not (weights @ events and weights @ ~events):
            raise ValueError("y has only one class with any weight, and both classes are needed")
        columns = regression_table(table["woe"][bins], events, weights, units)
        gini_lost = columns.pop("gini_lost")
        iv = np.array([information_value(each, events, weights) for each in bins.T])
        return Report(feature=table["feature"][bins[0]], **columns, iv=iv, gini_lost=gini_lost)

    @on_one_model
    def grades(
        self,
        X: TableLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        points: Sequence[float] | None = None,
        probabilities: Sequence[float] | None = None,
        names: Sequence[str] | None = None,
    ) -> Report:
        """A master scale: a line for each ``grade``, from the safest, with these rows in it.

        The columns are its bounds in points and in probability, the rows' ``count`` and ``share``,
        and their mean probability, ``expected_rate``. With y there are also ``events``,
        ``event_rate``, and the ``p_value`` of the two-sided binomial test of the expected rate.

        Parameters
        ----------
        X, y, sample_weight
            The rows. Weights say how much each matters, and do not add to the evidence.
        points, probabilities : list of numbers, optional
            The cuts between the grades, in one of the two. A row on a cut in points goes to the
            riskier grade, as `flag` takes it. By default the odds double from grade to grade.
        names : list of str, optional
            One for each grade, from the safest. By default they are numbered from 1.
        """
        check_row_order(X=X, sample_weight=sample_weight)
        if y is None:
            rows, events = self._table(X), None
            weights = row_weights(sample_weight, rows.shape[0])
        else:
            rows, events, weights = self._labelled(X, y, sample_weight)
        model = self._model
        risks = expit(model.decision_function(rows) * (1 if model.pos_label else -1))
        totals = _core.card_points(model, rows)
        scale = self._master_scale(totals[weights > 0], points, probabilities, names)
        return scale.table(totals, risks, weights, events)

    def _master_scale(
        self,
        totals: Floats,
        points: Sequence[float] | None = None,
        probabilities: Sequence[float] | None = None,
        names: Sequence[str] | None = None,
    ) -> MasterScale:
        scaling = _core.card_scaling(self._model)
        pdo, base_points, base_odds = scaling["pdo"], scaling["base_points"], scaling["base_odds"]
        return MasterScale.of(pdo, base_points, base_odds, totals, points, probabilities, names)

    @on_one_model
    def psi(
        self,
        expected: TableLike,
        actual: TableLike,
        *,
        expected_weight: ArrayLike | None = None,
        actual_weight: ArrayLike | None = None,
    ) -> Report:
        """Each ``feature``'s population stability index, ``psi``, between two tables of rows.

        The bands are the card's bins, and one more for a feature's other levels. The weights are
        as in `exactboost.evaluation.psi`, which gives the index of the score itself.
        """
        check_row_order(expected=expected, expected_weight=expected_weight)
        check_row_order(actual=actual, actual_weight=actual_weight)
        shares = []
        for name, X, given in [
            ("expected", expected, expected_weight),
            ("actual", actual, actual_weight),
        ]:
            if (table := self._table(X)).shape[0] == 0:
                raise ValueError(f"{name} has no rows")
            shares.append(self._bin_shares(table, row_weights(given, table.shape[0])))
        names, rows = self._feature_names(), zip(self._model.used_features(), *shares, strict=True)
        return Report._from_rows(
            ["feature", "psi"], ((names[at], psi_terms(*both).sum()) for at, *both in rows)
        )

    def _bin_shares(self, table: Table, weights: Floats) -> list[Floats]:
        """For each feature, the share of the weight in each band of `psi`."""
        features = np.array([row["feature"] for row in _core.card_table(self._model)])
        features = np.append(features, np.unique(features))
        places = _core.card_locate(self._model, table, True)
        return [
            np.bincount(column, weights, len(features))[features == at] / weights.sum()
            for at, column in zip(np.unique(features), places.T, strict=True)
        ]

    def _labelled(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Table, Bools, Floats]:
        """The rows, whether each is an event, and their weights."""
        data = self._dataset(X, y, sample_weight)
        if len(data.labels) != (count := data.table.shape[0]):
            raise ValueError(f"y has {len(data.labels)} labels for {count} rows")
        return data.table, data.labels == self._model.pos_label, row_weights(sample_weight, count)
