"""A logistic regression on weights of evidence, as a validator reads it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr, stdtr
from sklearn.linear_model import LogisticRegression

from .. import _core
from .._inputs.arrays import Bools, Floats
from .._inputs.labels import as_scored

# A ridge this slight changes no figure, but keeps copies and separated rows solvable.
_RIDGE = 1e-8


class _Rows(NamedTuple):
    inputs: Floats
    labels: Bools
    weights: Floats


def regression_table(
    woe: Floats, events: Bools, weights: Floats, are_counts: bool, groups: NDArray[np.uint32] | None
) -> dict[str, Floats]:
    """The columns of `Scorecard.diagnostics`.

    The weights either count observations, or only say how much each row matters.
    """
    if not are_counts:
        weights = weights / weights[weights > 0].mean()
    (varying,) = np.nonzero(np.ptp(woe[weights > 0], axis=0))
    names = ("coefficient", "std_error", "p_value", "vif")
    table = {name: np.full(woe.shape[1], np.nan) for name in names}
    table["gini_lost"] = np.zeros(woe.shape[1])
    if not len(varying):
        return table
    inputs, safe = woe[:, varying], ~events
    rows = _distinct(inputs, safe, weights)
    fit = _solver().fit(*rows)
    chances, design = expit(fit.decision_function(inputs)), np.c_[inputs, np.ones(len(safe))]
    curvature = (design.T * (weights * chances * (1 - chances))) @ design
    covariance = np.linalg.inv(curvature + _RIDGE * np.eye(len(curvature)))
    slopes = design.T * weights * (safe - chances)
    degrees_of_freedom = None
    if groups is not None:
        n_groups = len(np.unique(groups[weights > 0]))
        if n_groups < 2:
            raise ValueError(
                "groups has only one group among the rows whose weight is above 0, but clustered "
                "standard errors need at least two. Pass rows from more groups, or leave out "
                "groups."
            )
        sums = np.array([np.bincount(groups, each) for each in slopes])
        # The residuals of a few groups understate their spread, since the fit has used them.
        n_rows, n_terms = weights.sum(), len(slopes)
        correction = n_groups / (n_groups - 1) * (n_rows - 1) / max(n_rows - n_terms, 1)
        covariance = correction * covariance @ sums @ sums.T @ covariance
        degrees_of_freedom = n_groups - 1
    elif not are_counts:
        covariance = covariance @ slopes @ slopes.T @ covariance
    errors = np.sqrt(np.diag(covariance)[:-1])
    spread = np.atleast_2d(np.cov(inputs, rowvar=False, aweights=weights))
    correlations = spread / np.sqrt(np.outer(np.diag(spread), np.diag(spread)))
    without = np.array([_gini_without(at, rows) for at in range(len(varying))])
    table["coefficient"][varying], table["std_error"][varying] = fit.coef_[0], errors
    table["p_value"][varying] = _p_values(fit.coef_[0] / errors, degrees_of_freedom)
    table["vif"][varying] = np.diag(np.linalg.inv(correlations + 1e-12 * np.eye(len(varying))))
    table["gini_lost"][varying] = _gini(fit, rows) - without
    return table


def information_value(bins: NDArray[np.intp], events: Bools, weights: Floats) -> float:
    """A bin that lacks a class gets half a row of each, as in the card's own table."""
    counts = np.array([np.bincount(bins, weights * (events == it)) for it in (False, True)])
    counts = counts[:, counts.any(axis=0)]
    padding = min(weights[weights > 0].mean(), 1) / 2 * (counts == 0).any(axis=0)
    others, own = (counts + padding) / counts.sum(axis=1, keepdims=True)
    return float((others - own) @ np.log(others / own))


def _p_values(ratios: Floats, degrees_of_freedom: int | None) -> Floats:
    """Two-sided, by Student's t or else by the normal distribution."""
    lower = -np.abs(ratios)
    tails: Floats = ndtr(lower) if degrees_of_freedom is None else stdtr(degrees_of_freedom, lower)
    return 2 * tails


def _distinct(inputs: Floats, labels: Bools, weights: Floats) -> _Rows:
    """Equal rows as one. A card has few bins, so that leaves far fewer."""
    both = np.ascontiguousarray(np.c_[inputs, labels])
    keys = both.view(f"V{both[0].nbytes}").ravel()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return _Rows(inputs[firsts], labels[firsts], np.bincount(places, weights).astype(float))


def _solver() -> LogisticRegression:
    return LogisticRegression(C=1 / _RIDGE, solver="newton-cholesky", tol=1e-10)


def _gini_without(at: int, rows: _Rows) -> float:
    rest = rows._replace(inputs=np.delete(rows.inputs, at, axis=1))
    return _gini(_solver().fit(*rest), rest) if rest.inputs.size else 0.0


def _gini(fit: LogisticRegression, rows: _Rows) -> float:
    scores = fit.decision_function(rows.inputs).round(10)
    return (
        2 * _core.evaluate(as_scored(rows.labels, scores, rows.weights, None, True), "auc", None)
        - 1
    )
