"""The validation report."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from .._estimators.base import BaseExactBoost
from .samples import read_samples


def report(
    model: BaseExactBoost,
    samples: Mapping[str, Sequence[Any]],
    path: str | PathLike[str],
    by: Any = None,
) -> None:
    """Writes one self-contained HTML page, or a workbook if ``path`` ends in ``.xlsx``.

    It holds the parameters, the metrics with intervals, gains, calibration, the stability of the
    score and of each feature, the card or the importances, and a picture of each feature. It needs
    ``pip install 'exactboost[report]'``.

    Parameters
    ----------
    model : a fitted Scorecard, ExactBoostClassifier or ExactBoostEnsembler
    samples : dict
        ``(X, y)`` by name, such as "train" and "later". Stability is judged against the first. As
        in ``eval_set``, a sample may go on with ``sample_weight`` and ``init_score``.
    path : str or path
        The file. It is written only once the whole report is ready.
    by : dict, optional
        By the name of a sample, a label for each of its rows, such as an age band, or None. Adds
        flag rates and metrics by segment. With one sample, the labels alone will do.
    """
    if not isinstance(model, BaseExactBoost):
        raise TypeError(f"model must be one of exactboost's estimators, got {type(model).__name__}")
    path = Path(path)
    try:
        from . import page, sections, workbook
    except ModuleNotFoundError as error:
        raise ImportError(
            f"exactboost.report needs {error.name}: pip install 'exactboost[report]'"
        ) from error
    document = sections.document(model, read_samples(model, samples, by))
    path.write_bytes((workbook if path.suffix.lower() == ".xlsx" else page).render(document))
