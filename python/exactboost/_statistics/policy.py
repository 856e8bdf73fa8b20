"""A model's policy, on some rows. The core decides, and this finds the columns that it reads."""

from typing import NamedTuple

from .. import _core
from .._inputs.arrays import Bools, Floats
from .._inputs.named import named_amounts, named_column, periods_of
from .._inputs.tables import TableLike

_AMOUNTS = ("value", "cost", "forgone")


class PolicyRows(NamedTuple):
    model: _core.Model
    #: By argument: a number, or one for each row.
    amounts: dict[str, float | Floats]
    #: The columns behind those, by name.
    columns: dict[str, Floats]

    @classmethod
    def of(cls, model: _core.Model, X: TableLike) -> "PolicyRows":
        if (policy := _core.policy(model)) is None:
            raise ValueError(
                "the model has no policy, so it cannot compute expected values. Call with_policy() "
                "first, and use the model that it returns."
            )
        amounts, columns = {name: policy[name] for name in _AMOUNTS}, {}
        for argument, name in amounts.items():
            if isinstance(name, str):
                columns[name] = amounts[argument] = named_amounts(
                    X, name, f"the policy's {argument}"
                )
        return cls(model, amounts, columns)

    def expected_values(self, risks: Floats) -> Floats:
        """From log-odds of the event, which may be another model's."""
        return _core.expected_values(self.model, risks, list(self.columns.items()))

    def flags(self, values: Floats, X: TableLike) -> Bools:
        """From the expected values."""
        policy, periods = _core.policy(self.model), []
        if policy and (per := policy["per"]) is not None:
            labels = named_column(X, per, "the policy's per")
            periods = [
                (per, periods_of(labels, len(values), f"the column {per!r}").of_row.astype(float))
            ]
        return _core.policy_flags(self.model, values, periods)
