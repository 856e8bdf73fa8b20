"""What the report adds for a scorecard: its master scale, its regression and its reasons."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._estimators.scorecard import Scorecard
from .parts import Grid, Section
from .samples import Samples
from .table import Report

_GRADE_ARGUMENTS = ("points", "probabilities", "names")


def card_sections(
    card: Scorecard,
    given: Mapping[str, Sequence[Any]],
    samples: Samples,
    grades: Mapping[str, Any] | None,
) -> list[Section]:
    """``samples`` are the ``given`` ones, once they are read."""
    grades = {} if grades is None else grades
    if not isinstance(grades, Mapping) or not grades.keys() <= set(_GRADE_ARGUMENTS):
        raise TypeError(f"grades must be a dict of any of {_GRADE_ARGUMENTS}, got {grades!r}")
    rows = {str(name): sample[:3] for name, sample in given.items()}
    return [_master_scale(card, rows, grades), *_regression(card, rows, samples), _reasons(card)]


def _master_scale(
    card: Scorecard, rows: Mapping[str, Sequence[Any]], grades: Mapping[str, Any]
) -> Section:
    grids = []
    for name, sample in rows.items():
        grids.append(Grid(f"Grades: {name}", card.grades(*sample, **grades)))
        if grades.get("points") is None and grades.get("probabilities") is None:
            grades = {**grades, "points": grids[0].columns["points_above"][:-1]}
    note = (
        "The grades go from the safest. The p-value is that of the two-sided binomial test of the "
        "expected rate, which is the mean probability of the grade's rows."
    )
    return Section("Master scale", note, grids, [])


def _regression(
    card: Scorecard, rows: Mapping[str, Sequence[Any]], samples: Samples
) -> list[Section]:
    grids = [
        Grid(f"Regression: {name}", card.diagnostics(*rows[name]))
        for name, it in samples.items()
        if it.events is not None and it.weights @ it.events and it.weights @ ~it.events
    ]
    note = (
        "A plain logistic regression of each sample on the card's weights of evidence, in log-odds "
        "against the event, so each coefficient should be positive. The bins were chosen on the "
        "training rows, which flatters the p-values there. The last column is the fall in Gini "
        "when the regression is fitted again without the feature."
    )
    return [Section("Regression", note, grids, [])] if grids else []


def _reasons(card: Scorecard) -> Section:
    codes = card.reason_codes()
    losing = Report({name: column[codes["points_lost"] > 0] for name, column in codes.items()})
    note = (
        "What an applicant is told for each bin that loses points. Losses count from the feature's "
        "best interval or group of levels that holds 5% of the training rows."
    )
    return Section("Reasons", note, [Grid("Reasons", losing)], [])
