"""The report's tests, and the limits that they must meet."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import NamedTuple

import numpy as np

from .._statistics.drift import PSI_LIMITS
from .table import Report


class Test(NamedTuple):
    subject: str
    figure: str
    default: float
    is_floor: bool


TESTS = {
    "gini": Test("Discrimination", "Gini", 0.3, True),
    "gini_fall": Test("Discrimination", "Relative fall in Gini", 0.2, False),
    "calibration_p_value": Test("Calibration", "Hosmer–Lemeshow p-value", 0.01, True),
    "psi": Test("Stability", "PSI of the score", PSI_LIMITS[1], False),
    "feature_psi": Test("Stability", "Largest PSI of a feature", PSI_LIMITS[1], False),
    "adverse_impact": Test("Adverse impact", "Lowest pass-rate ratio", 0.8, True),
}
#: The chance that a sound model fails any of a family of tests, such as those of its periods.
FALSE_ALARM = 0.01
#: A smaller error of calibration passes, however many rows make it certain.
_TOLERANCE = {"calibration_error": 0.1}


class Finding(NamedTuple):
    test: str
    sample: str
    #: NaN if it cannot be had, and then the remark says why.
    value: float
    remark: str
    #: The size of an error of calibration.
    error: float = np.nan


class Verdict(NamedTuple):
    sample: str
    test: str
    figure: str
    result: float
    limit: str
    verdict: str
    remark: str

    @classmethod
    def of(
        cls, sample: str, test: Test, result: float, rule: str, passes: bool, remark: str
    ) -> "Verdict":
        verdict = "not tested" if np.isnan(result) else "pass" if passes else "fail"
        return cls(sample, test.subject, test.figure, float(result), rule, verdict, remark)


def verdict_table(verdicts: Iterable[Verdict], key: str = "sample") -> Report:
    return Report._from_rows([key, *Verdict._fields[1:]], verdicts)


def read_limits(given: Mapping[str, float | None] | None) -> dict[str, float]:
    defaults = {name: test.default for name, test in TESTS.items()} | _TOLERANCE
    if not isinstance(given, Mapping | None):
        raise TypeError(
            f"limits must be a dict with any of the keys {list(defaults)}, got {given!r}"
        )
    limits = defaults | dict(given or {})
    for name, limit in limits.items():
        if name not in defaults:
            raise ValueError(f"limits has the unknown key {name!r}. Use any of {list(defaults)}.")
        most = np.inf if name.endswith("psi") else 1
        if limit is not None and not (isinstance(limit, Real) and 0 <= float(limit) <= most):
            raise ValueError(
                f"limits[{name!r}] must be a number from 0 to {most}, or None to leave that limit "
                f"out, got {limit!r}"
            )
    return {name: float(limit) for name, limit in limits.items() if limit is not None}


def verdicts(findings: Iterable[Finding], limits: Mapping[str, float]) -> list[Verdict]:
    rows = []
    for name, sample, value, remark, error in findings:
        if name in limits:
            test, limit = TESTS[name], limits[name]
            passes = value >= limit if test.is_floor else value <= limit
            rule = f"at {'least' if test.is_floor else 'most'} {limit:g}"
            if not np.isnan(error) and (most := limits.get("calibration_error")) is not None:
                passes, rule = (
                    passes or error <= most,
                    f"{rule}, or an error of at most {100 * most:g}%",
                )
            rows.append(Verdict.of(sample, test, value, rule, passes, remark))
    return rows
