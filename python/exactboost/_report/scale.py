"""The master scale and the reasons, and a scorecard's regression."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._estimators.base import BaseExactBoost
from .._estimators.scorecard import Scorecard
from .parts import Grid, Section
from .samples import Samples
from .table import Report

_GRADE_ARGUMENTS = ("points", "probabilities", "names")


def scale_sections(
    model: BaseExactBoost,
    given: Mapping[str, Sequence[Any]],
    samples: Samples,
    grades: Mapping[str, Any] | None,
) -> list[Section]:
    """``samples`` are the ``given`` ones, once they are read."""
    grades = {} if grades is None else grades
    if not isinstance(grades, Mapping) or not grades.keys() <= set(_GRADE_ARGUMENTS):
        raise TypeError(
            f"grades must be a dict with any of the keys {_GRADE_ARGUMENTS}, got {grades!r}"
        )
    rows = {str(name): sample for name, sample in given.items()}
    if isinstance(model, Scorecard):
        return [
            _master_scale(model, rows, grades),
            *_regression(model, rows, samples),
            _reasons(model),
        ]
    return [_master_scale(model, rows, grades), *_reasons_by_feature(model)]


def _master_scale(
    model: BaseExactBoost, rows: Mapping[str, Sequence[Any]], grades: Mapping[str, Any]
) -> Section:
    grids = []
    for name, sample in rows.items():
        grids.append(Grid(f"Grades: {name}", table := model.grades(*sample, **grades)))
        # The other samples get the first one's grades.
        if grades.get("points") is None and grades.get("probabilities") is None:
            if "points_above" in table:
                grades = {**grades, "points": table["points_above"][:-1]}
            else:
                grades = {**grades, "probabilities": table["max_probability"][:-1]}
    note = (
        "The master scale groups the rows into risk grades, listed from the safest to the "
        "riskiest. Each table gives the boundaries of the grades and the number and share of the "
        "sample's rows in each. The expected rate is the mean predicted probability of the rows in "
        "a grade. If the sample has labels, a two-sided binomial test compares the observed event "
        "rate with the expected rate; a small p-value means that the difference is unlikely to be "
        "due to chance."
    )
    return Section("Master scale", note, grids, [])


def _regression(
    card: Scorecard, rows: Mapping[str, Sequence[Any]], samples: Samples
) -> list[Section]:
    grids = [
        Grid(f"Regression: {name}", card.diagnostics(*rows[name][:3]))
        for name, it in samples.items()
        if it.events is not None and it.weights @ it.events and it.weights @ ~it.events
    ]
    note = (
        "These tables check that each feature on the scorecard is useful alongside the others. For "
        "each sample, an ordinary logistic regression is fitted on the features' weights of "
        "evidence. It predicts the log-odds against the event, so every coefficient should be "
        "positive. On the training set the p-values are too small, because the bins were chosen on "
        "those same rows. Vif is the variance inflation factor, which is 1 for a feature that is "
        "uncorrelated with the others and grows with the correlation. IV is the feature's "
        "information value in the sample. Gini lost is how much the regression's Gini falls when "
        "it is fitted again without the feature."
    )
    return [Section("Regression", note, grids, [])] if grids else []


def _reasons_by_feature(model: BaseExactBoost) -> list[Section]:
    codes = model.reason_codes()
    if (codes["feature"] == codes["text"]).all() and (codes["feature"] == codes["code"]).all():
        return []
    note = (
        "This table gives the reason code and the text that an applicant receives when a feature "
        "raises their predicted risk."
    )
    return [Section("Reasons", note, [Grid("Reasons", codes)], [])]


def _reasons(card: Scorecard) -> Section:
    codes = card.reason_codes()
    losing = Report({name: column[codes["points_lost"] > 0] for name, column in codes.items()})
    note = (
        "This table gives the reason code and the text that an applicant receives for each bin "
        "that loses points. Points lost is how far a bin scores below the best bin of the same "
        "feature. The best bin is chosen among the ranges of values or groups of category levels "
        "that hold at least 5% of the training rows. If none holds that many, the largest is used."
    )
    return Section("Reasons", note, [Grid("Reasons", losing)], [])
