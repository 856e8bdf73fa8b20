"""From a score to a decision: the policy, and all that an engine needs of each row."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from .. import _core
from .._inputs.arrays import Bools, Floats
from .._inputs.tables import TableLike
from .._report.table import Report
from .._statistics.policy import PolicyRows
from .explain import Explainable
from .fitted import on_one_model


class Deciding(Explainable):
    @on_one_model
    def with_policy(
        self,
        *,
        value: float | str | None = None,
        cost: float | str | None = None,
        forgone: float | str | None = None,
        count: int | None = None,
        per: str | None = None,
    ) -> Self:
        """Return a copy of the model that flags rows by expected value instead of by a cut-off.

        If a row's probability of the event is p, the `expected_value` of flagging it is
        ``p × value − cost − (1 − p) × forgone``. The new model's `flag` selects the rows where this
        is positive, up to ``count`` rows if you set that. The scores do not change.

        Each amount is either a number or the name of a column of the table that you will score.
        That column does not have to be a feature. A missing or negative amount is an error.

        The policy is used instead of ``threshold_``. Setting ``threshold_`` again removes the
        policy. A new policy replaces the whole of an earlier one, so pass all its arguments again.

        Parameters
        ----------
        value : number or column name, optional
            What you save by flagging an event, such as the amount of a fraud. The default is 1.
        cost : number or column name, optional
            What it costs to flag any row, such as the cost of a review. The default is 0.
        forgone : number or column name, optional
            What you lose by flagging a non-event, such as the margin on a good loan. The default is
            0.
        count : int, optional
            The maximum number of rows that one call of `flag` selects. The rows with the highest
            expected value are taken first, and a tie goes to the row that comes first in X.
        per : column name, optional
            Applies ``count`` separately to each value of this column, such as each day or team.
            Timestamps are grouped by date.
        """
        if all(it is None for it in (value, cost, forgone, count, per)):
            raise TypeError("with_policy needs at least one of value, cost, forgone and count")
        if count is not None and (isinstance(count, bool) or not isinstance(count, Integral)):
            raise TypeError(f"count must be a whole number, got {count!r}")
        if count is not None and not 1 <= count < 2**53:
            raise ValueError(f"invalid count: must be at least 1 and below 2**53, got {count}")
        if not isinstance(per, str | None):
            raise TypeError(f"per must be the name of a column, got a {type(per).__name__}")
        policy = {
            "value": _amount("value", 1 if value is None else value),
            "cost": _amount("cost", 0 if cost is None else cost),
            "forgone": _amount("forgone", 0 if forgone is None else forgone),
            "count": None if count is None else int(count),
            "per": per,
        }
        return self._with_core(_core.with_policy(self._model, policy))

    @property
    def policy_(self) -> dict[str, Any] | None:
        """The arguments given to `with_policy`, or None if `flag` uses ``threshold_``."""
        return _core.policy(self._model)

    @on_one_model
    def expected_value(self, X: TableLike, init_score: ArrayLike | None = None) -> Floats:
        """Return the expected value of flagging each row, under the model's policy.

        The model must have a policy. See `with_policy` for the formula.
        """
        return PolicyRows.of(self._model, X).expected_values(self._risks(X, init_score))

    @on_one_model
    def flag(self, X: TableLike, init_score: ArrayLike | None = None) -> Bools:
        """Return True for each row that the model flags as a likely event.

        A row is flagged if its score is at ``threshold_`` or beyond it in the direction of the
        event. If the model has a policy (see `with_policy`), the policy decides instead.
        """
        if self._model.policy is None:
            return self._model.flag(self._table(X, init_score))
        rows = PolicyRows.of(self._model, X)
        return rows.flags(rows.expected_values(self._risks(X, init_score)), X)

    @on_one_model
    def decisions(
        self, X: TableLike, init_score: ArrayLike | None = None, *, reasons: int = 0
    ) -> Report:
        """Return a table with the score, probability, reasons and flag of each row.

        The columns have the same names as in the exported models.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The rows to score.
        init_score : array-like of shape (n_rows,), optional
            Required if the model was fitted with one.
        reasons : int, default=0
            The number of reason codes to include for each row.

        Returns
        -------
        table : Report
            One row per row of X, with the columns:

            - ``score``, ``probability``: the log-odds and the probability of ``classes_[1]``.
            - ``points``: the total points. Present only for a scorecard.
            - ``reason_1``, ``reason_2`` and so on: the codes from `reasons`, if you asked for any.
            - ``expected_value``: the result of `expected_value`. Present only with a policy.
            - ``flag``: the result of `flag`.
        """
        model, table = self._model, self._table(X, init_score)
        scores = model.decision_function(table)
        found = Report(score=scores, probability=expit(scores))
        if model.is_card:
            found["points"] = _core.card_points(model, table)
        if reasons:
            more = {} if init_score is None else {"init_score": init_score}
            for rank, codes in enumerate(self.reasons(X, reasons, **more).T, 1):
                found[f"reason_{rank}"] = codes
        if model.policy is None:
            found["flag"] = model.flag(table)
        else:
            rows = PolicyRows.of(model, X)
            found["expected_value"] = rows.expected_values(scores if model.pos_label else -scores)
            found["flag"] = rows.flags(found["expected_value"], X)
        return found

    def changes(self) -> Report:
        """Return a log of the changes that were made to the model after it was fitted.

        The log records calibrations, cut-offs, policies and reason codes, and for a scorecard also
        edits, rescalings and refits. It is kept in the saved file.

        Returns
        -------
        table : Report
            One row per change, oldest first, with the columns ``change`` and ``detail``.
        """
        return Report._from_rows(["change", "detail"], _core.changes(self._model))

    def _risks(self, X: TableLike, init_score: ArrayLike | None) -> Floats:
        """Each row's log-odds of the event."""
        scores = self._model.decision_function(self._table(X, init_score))
        return scores if self._model.pos_label else np.negative(scores)


def _amount(name: str, given: Any) -> float | str:
    if isinstance(given, str):
        return given
    if isinstance(given, bool) or not isinstance(given, Real):
        raise TypeError(
            f"{name} must be a number or the name of a column, got a {type(given).__name__}. A "
            "policy is saved with the model, so it cannot hold an amount for each row. Put the "
            "amounts in a column of X, and pass the name of that column."
        )
    return float(given)
