"""A master scale: grades of risk, and a test of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from .. import _core
from .._inputs.arrays import Bools, Floats
from .._report.table import Report
from .calibration import Calibration
from .scale import PointScale


class MasterScale(NamedTuple):
    """The cuts between grades from the safest, in points and in probability."""

    points: Floats
    probabilities: Floats
    names: Sequence[str] | None

    @classmethod
    def of(
        cls,
        model: _core.Model,
        totals: Floats,
        points: Sequence[float] | None,
        probabilities: Sequence[float] | None,
        names: Sequence[str] | None,
    ) -> "MasterScale":
        """By default the odds double at each grade, and the outer ones hold 1% of ``totals``."""
        if points is not None and probabilities is not None:
            raise TypeError(
                "pass the boundaries between the grades as either points or probabilities, not both"
            )
        scale = PointScale.of(model)
        if probabilities is not None:
            chances = _cuts(probabilities, "probabilities")
            if not ((chances > 0) & (chances < 1)).all():
                raise ValueError(
                    "invalid probabilities: the boundaries between the grades must each be above 0 "
                    f"and below 1, got {probabilities!r}"
                )
            cuts = scale.points(logit(chances)).round(9)
        else:
            if points is None:
                # A card's cuts start from its base, and any other model's from even odds.
                card = _core.card_scaling(model) if model.is_card else None
                base_points = card["base_points"] if card else scale.points(0.0)
                pdo = card["pdo"] if card else -np.log(2) / scale.per_point
                low, high = (np.quantile(totals, [0.01, 0.99]) - base_points) / pdo
                cuts = base_points + pdo * np.arange(np.ceil(low), np.ceil(high))[::-1]
            else:
                cuts = _cuts(points, "points")[::-1]
            chances = expit(scale.risk(cuts))
        if names is not None and not len(set(names)) == len(names) == len(cuts) + 1:
            raise ValueError(
                f"invalid names: {len(cuts)} boundaries make {len(cuts) + 1} grades, and each "
                f"grade needs a different name, got {names!r}"
            )
        return cls(cuts, chances, names)

    def table(
        self,
        totals: Floats,
        risks: Floats,
        weights: Floats,
        events: Bools | None,
        weight_of_one: float | None,
    ) -> Report:
        """``risks`` are the rows' probabilities of the event.

        If the weights count observations, ``weight_of_one`` is that of each.
        """
        count, grade = len(self.points) + 1, np.searchsorted(-self.points, -totals, side="right")
        known = np.zeros(len(totals), bool) if events is None else events
        sums = Calibration.of(grade, count, known, risks, weights)
        if weight_of_one is not None:
            sums = sums._replace(unit=np.full(count, weight_of_one))
        rows = np.where(sums.rows > 0, sums.rows, np.nan)
        names = np.arange(1, count + 1) if self.names is None else np.array([*self.names], object)
        table = Report(
            grade=names,
            points_above=np.r_[self.points, np.nan],
            points_up_to=np.r_[np.nan, self.points],
            min_probability=np.r_[0, self.probabilities],
            max_probability=np.r_[self.probabilities, 1],
            count=sums.rows,
            share=sums.rows / sums.rows.sum(),
            expected_rate=sums.expected / rows,
        )
        if events is not None:
            table.update(events=sums.events, event_rate=sums.events / rows, p_value=sums.p_values())
        return table


def _cuts(given: Sequence[float], name: str) -> Floats:
    """Ascending."""
    cuts = np.asarray(given)
    if cuts.ndim != 1 or cuts.dtype.kind not in "iuf" or not np.isfinite(cuts).all():
        raise TypeError(f"invalid {name}: must be a list of finite numbers, got {given!r}")
    if not ((np.diff(cuts := cuts.astype(float)) > 0).all() or (np.diff(cuts) < 0).all()):
        raise ValueError(
            f"invalid {name}: the boundaries must be in order, either ascending or descending, and "
            f"without duplicates, got {given!r}"
        )
    return np.sort(cuts)
