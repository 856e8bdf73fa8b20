"""The validation report."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from .._estimators.base import BaseExactBoost
from .samples import read_samples
from .verdicts import read_limits


def report(
    model: BaseExactBoost,
    samples: Mapping[str, Sequence[Any]],
    path: str | PathLike[str],
    by: Any = None,
    *,
    name: str | None = None,
    limits: Mapping[str, float | None] | None = None,
    grades: Mapping[str, Any] | None = None,
    rivals: Mapping[str, Any] | None = None,
    protected: Any = None,
) -> None:
    """Write a validation report, as one self-contained HTML page or as an Excel workbook.

    The report opens with the model's name, the date, the checksum of the saved model file and a
    verdict for each test. Sections on performance, gains, calibration, stability, features and
    parameters follow. It needs matplotlib, plus Jinja2 for HTML or XlsxWriter for a workbook.

    Parameters
    ----------
    model : Scorecard, ExactBoostClassifier or ExactBoostEnsembler
        The fitted model to report on.
    samples : dict
        The data to evaluate the model on, such as ``{"train": (X, y), "test": (X_test, y_test)}``.
        Pass ``(X, None)`` for a sample whose labels are not known yet. As in ``eval_set``, a tuple
        may also hold ``sample_weight`` and ``init_score``, in that order. The first sample is the
        baseline: its deciles define the score bands, and the other samples are compared with it.
    path : str or path
        The file to write. A name that ends in ``.xlsx`` gives a workbook, and any other gives HTML.
        Nothing is written until the whole report is ready.
    by : dict, optional
        Breaks the results down by period or segment, each with its own figures and verdicts. Each
        key is the name of a sample. Its value holds a date, period or other label for each row, as
        in ``{"test": dates}``, or is a dict of several such columns, as in
        ``{"test": {"month": dates, "region": regions}}``. If there is only one sample, you can pass
        that value directly.
    name : str, optional
        The model's name in the report. The default is the name of its class.
    limits : dict, optional
        The limits that the tests must meet. Set a key to None to leave that limit out.

        - ``gini`` (default 0.3): the minimum Gini coefficient.
        - ``gini_fall`` (default 0.2): the maximum fall in Gini, as a fraction of the Gini of the
          first sample that has labels of both classes.
        - ``calibration_p_value`` (default 0.01): the minimum p-value of the Hosmer–Lemeshow test.
        - ``calibration_error`` (default 0.1): calibration passes, whatever its p-value, if its
          error is at most this. The error is the absolute difference between observed and predicted
          events, summed over the score bands and divided by the size of the rarer class.
        - ``psi`` (default 0.25): the maximum population stability index (PSI) of the score.
        - ``feature_psi`` (default 0.25): the maximum PSI of any feature.
        - ``adverse_impact`` (default 0.8): the minimum ratio of a protected group's pass rate to
          the pass rate of the reference group.
    grades : dict, optional
        Defines the risk grades of the master scale. The keys are arguments of the model's `grades`
        method: ``points`` or ``probabilities`` for the boundaries between grades, and ``names``. By
        default, the odds double from one grade to the next.
    rivals : dict, optional
        Other fitted classifiers to compare the model with, as in ``{"old model": old}``. Each needs
        a ``predict_proba`` method. The report gives the differences in the metrics with paired
        confidence intervals, counts the rows that only one of the two models flags (the swap set),
        and, if the model has a policy, compares the money that each makes under that policy.
    protected : dict, optional
        Each row's protected group, in the same form as ``by``, such as
        ``{"test": {"sex": labels}}``. The report gives a verdict on adverse impact for each
        attribute, and lists the features that add most to the differences between its groups.
    """
    if not isinstance(model, BaseExactBoost):
        raise TypeError(
            "model must be a fitted Scorecard, ExactBoostClassifier or ExactBoostEnsembler, got "
            f"{type(model).__name__}"
        )
    path, checked = Path(path), read_limits(limits)
    try:
        from . import sections
        from .rivals import check_rivals
        from .scale import scale_sections

        writer = import_module(
            ".workbook" if path.suffix.lower() == ".xlsx" else ".page", __package__
        )
    except ModuleNotFoundError as error:
        library = str(error.name).partition(".")[0]
        raise ImportError(f"exactboost.report needs {library}: pip install {library}") from error
    title = type(model).__name__ if name is None else str(name)
    check_rivals(rivals)
    read = read_samples(model, samples, by, protected)
    of_scale = scale_sections(model, samples, read, grades)
    document = sections.document(model, read, title, checked, rivals or {}, of_scale)
    path.write_bytes(writer.render(document))
