"""What a validator asks of a scorecard: its regression and its stability."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._inputs.arrays import Floats, row_weights
from .._inputs.groups import encode_groups
from .._inputs.row_order import check_row_order
from .._inputs.tables import Table, TableLike
from .._report.table import Report
from .._statistics.diagnostics import information_value, regression_table
from .._statistics.drift import psi_terms
from .card_tables import CardTables
from .fitted import on_one_model
from .grading import Grading, weight_of_one


class CardValidation(CardTables, Grading):
    @on_one_model
    def diagnostics(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Report:
        """Return the statistics of a logistic regression on the scorecard's weights of evidence.

        An ordinary logistic regression is fitted to the given rows, with the columns of `woe` as
        its inputs. The scorecard itself does not change.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The rows to fit the regression on.
        y : array-like of shape (n_rows,)
            Their true labels.
        sample_weight : array-like of shape (n_rows,), optional
            The weight of each row. The standard errors then come from the robust (sandwich)
            estimator, unless the scorecard has ``count_weights=True``, in which case each row
            counts as that many observations.
        groups : array-like of shape (n_rows,), optional
            A label that ties related rows together, such as a customer id. The standard errors are
            then clustered by group, with the usual correction for a small number of groups, and the
            p-values use Student's t distribution.

        Returns
        -------
        table : Report
            One row per feature on the scorecard, with the columns:

            - ``feature``: the name of the feature.
            - ``coefficient``: its coefficient in the log-odds of a non-event, which should be
              positive.
            - ``std_error``, ``p_value``: the coefficient's standard error and two-sided p-value.
            - ``vif``: the variance inflation factor.
            - ``iv``: the information value of the feature's bins on these rows.
            - ``gini_lost``: how much the regression's Gini falls if it is fitted again without the
              feature.
        """
        check_row_order(X=X, groups=groups)
        rows, events, weights = self._labelled(X, y, sample_weight)
        table, bins = self.table(), _core.card_locate(self._model, rows, False)
        units = encode_groups(groups)
        if units is not None and len(units) != len(events):
            raise ValueError(f"groups has {len(units)} values for {len(events)} rows")
        if not (weights @ events and weights @ ~events):
            raise ValueError(
                "y has only one class among the rows whose weight is above 0. Pass rows of both "
                "classes."
            )
        are_counts = sample_weight is None or bool(self.count_weights)
        counted = weights / weight_of_one(weights) if are_counts else weights
        columns = regression_table(table["woe"][bins], events, counted, are_counts, units)
        gini_lost = columns.pop("gini_lost")
        iv = np.array([information_value(each, events, weights) for each in bins.T])
        return Report(feature=table["feature"][bins[0]], **columns, iv=iv, gini_lost=gini_lost)

    @on_one_model
    def psi(
        self,
        expected: TableLike,
        actual: TableLike,
        *,
        expected_weight: ArrayLike | None = None,
        actual_weight: ArrayLike | None = None,
    ) -> Report:
        """Compute each feature's population stability index (PSI) between two samples.

        The samples are compared over the scorecard's bins, with one extra bin for a categorical
        feature's other levels. For the PSI of the score itself, use `exactboost.evaluation.psi`.

        Parameters
        ----------
        expected : table
            The reference sample, such as the training set.
        actual : table
            The sample to compare with it, such as recent applications.
        expected_weight, actual_weight : array-like, optional
            The weight of each row of the two samples.

        Returns
        -------
        table : Report
            One row per feature on the scorecard, with the columns ``feature`` and ``psi``.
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
            weights = row_weights(given, table.shape[0], f"{name}_weight")
            shares.append(self._bin_shares(table, weights))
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
