"""Whether events come as often as their probabilities say, band by band."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, chdtrc

from .._inputs.arrays import Bools, Floats

# The usual rule for a chi-squared test: each cell should expect at least this many rows.
_LEAST_EXPECTED = 5


class HosmerLemeshow(NamedTuple):
    statistic: float
    degrees_of_freedom: int
    p_value: float


class Calibration(NamedTuple):
    """Sums of weight in each band."""

    rows: Floats
    expected: Floats
    events: Floats
    #: The weight that is worth one observation.
    unit: Floats

    @classmethod
    def of(
        cls, band: NDArray[np.integer], n_bands: int, events: Bools, risks: Floats, weights: Floats
    ) -> "Calibration":
        rows, expected, seen = (
            np.bincount(band, weights * it, n_bands).astype(float) for it in (1, risks, events)
        )

        def typical(own: Floats) -> Floats:
            # A class may be sampled at a rate of its own, and be absent from a band.
            sums, squares = (np.bincount(band, it, n_bands) for it in (own, own**2))
            overall = squares.sum() / sums.sum() if sums.any() else weights.max()
            return np.where(sums > 0, squares / np.where(sums > 0, sums, 1), overall)

        rate = expected / np.where(rows > 0, rows, 1)
        unit = (1 - rate) * typical(weights * events) + rate * typical(weights * ~events)
        return cls(rows, expected, seen, unit)

    @property
    def error(self) -> float:
        """The sum of the bands' gaps, as a share of the rarer class."""
        rarer = min(self.events.sum(), (self.rows - self.events).sum())
        return float(np.abs(self.events - self.expected).sum() / rarer)

    def summary(self) -> str:
        counts = f"{self.events.sum():,.0f} events, {self.expected.sum():,.0f} predicted"
        is_tested = self.hosmer_lemeshow().degrees_of_freedom
        error = f"calibration error {self.error:.1%}"
        return f"{counts}; {error}" if is_tested else f"{counts}: too few to test"

    def p_values(self) -> Floats:
        """Each band's exact binomial test: twice the smaller tail."""
        with np.errstate(invalid="ignore"):
            rate = self.expected / self.rows
        wins, losses = self.events / self.unit, (self.rows - self.events) / self.unit
        at_least = np.where(wins > 0, betainc(wins, losses + 1, rate), 1)
        at_most = np.where(losses > 0, betainc(losses, wins + 1, 1 - rate), 1)
        return np.where(self.rows > 0, np.minimum(2 * np.minimum(at_least, at_most), 1), np.nan)

    def hosmer_lemeshow(self) -> HosmerLemeshow:
        """For rows that the fit has not seen. Bands that expect too few of a class are joined."""
        pools, held = list[Floats](), np.zeros(3)
        for band in np.column_stack([self.rows, self.expected, self.events]) / self.unit[:, None]:
            held = held + band
            if min(held[1], held[0] - held[1]) >= _LEAST_EXPECTED:
                pools, held = [*pools, held], np.zeros(3)
        if not pools:
            return HosmerLemeshow(np.nan, 0, np.nan)
        rows, expected, events = np.array([*pools[:-1], pools[-1] + held]).T
        statistic = float(((events - expected) ** 2 / (expected * (1 - expected / rows))).sum())
        return HosmerLemeshow(statistic, len(pools), float(chdtrc(len(pools), statistic)))
