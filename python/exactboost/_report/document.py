"""The validation report."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from .._estimators.base import BaseExactBoost
from .._estimators.scorecard import Scorecard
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
) -> None:
    """Writes one self-contained HTML page, or a workbook if ``path`` ends in ``.xlsx``.

    It opens with the model's name, the date, the checksum of its file and a verdict for each test.
    The metrics, gains, calibration, stability, features and parameters follow. It needs matplotlib,
    and Jinja2 for a page or XlsxWriter for a workbook.

    Parameters
    ----------
    model : Scorecard, ExactBoostClassifier or ExactBoostEnsembler
        It must be fitted.
    samples : dict
        ``(X, y)`` by name, such as "train" and "later", or ``(X, None)`` while the labels are
        unknown. The bands are cut on the first, and the others are judged against it. As in
        ``eval_set``, a sample may go on with ``sample_weight`` and ``init_score``.
    path : str or path
        The file. It is written only once the whole report is ready.
    by : dict, optional
        By the name of a sample, a date, a period or another label for each of its rows, or None.
        Adds the results by period or by segment. With one sample, the labels alone will do.
    name : str, optional
        The model's name. The default is that of its class.
    limits : dict, optional
        Any of the least ``gini`` (0.3), its greatest ``gini_fall`` as a share of the first
        sample's (0.2), the least ``calibration_p_value`` (0.01), and the greatest ``psi`` of the
        score (0.25) and ``feature_psi`` (0.25). Calibration also passes if it is out by at most
        ``calibration_error`` (0.1) of the rarer class. None leaves a limit out.
    grades : dict, optional
        A scorecard's master scale: the ``points`` or ``probabilities``, and the ``names``, of
        `Scorecard.grades`. By default the odds double from grade to grade.
    """
    if not isinstance(model, BaseExactBoost):
        raise TypeError(f"model must be one of exactboost's estimators, got {type(model).__name__}")
    if grades is not None and not isinstance(model, Scorecard):
        raise TypeError("only a Scorecard has grades")
    path, checked = Path(path), read_limits(limits)
    try:
        from . import sections
        from .card import card_sections

        writer = import_module(
            ".workbook" if path.suffix.lower() == ".xlsx" else ".page", __package__
        )
    except ModuleNotFoundError as error:
        library = str(error.name).partition(".")[0]
        raise ImportError(f"exactboost.report needs {library}: pip install {library}") from error
    title = type(model).__name__ if name is None else str(name)
    read = read_samples(model, samples, by)
    of_card = card_sections(model, samples, read, grades) if isinstance(model, Scorecard) else []
    document = sections.document(model, read, title, checked, of_card)
    path.write_bytes(writer.render(document))
