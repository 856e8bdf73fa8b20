"""Points and log-odds."""

from typing import Any, NamedTuple

from .. import _core


class PointScale(NamedTuple):
    """A card's scale. Any other model has the usual one, on which its grades are cut."""

    #: The log-odds of the event at 0 points, and what one more point adds to them.
    at_zero: float
    per_point: float

    @classmethod
    def of(cls, model: _core.Model) -> "PointScale":
        return cls(*_core.risk_of_points(model))

    def risk(self, points: Any) -> Any:
        """The log-odds of the event."""
        return self.at_zero + self.per_point * points

    def points(self, risk: Any) -> Any:
        return (risk - self.at_zero) / self.per_point
