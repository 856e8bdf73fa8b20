"""Log or save a model in MLflow's format, so that MLflow can serve its decisions.

This module requires MLflow: ``pip install mlflow``. The model is stored as its plain JSON file, so
loading it runs no code from the model store.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

try:
    import pandas as pd
    from mlflow import pyfunc
except ModuleNotFoundError as error:
    raise ImportError("exactboost.mlflow needs MLflow: pip install mlflow") from error

from ._estimators.base import BaseExactBoost
from ._estimators.explain import checked_top
from ._estimators.load import load
from ._inputs.named import named_amounts

__all__ = ["log_model", "save_model"]


def log_model(
    model: BaseExactBoost, *, reasons: int = 4, init_score: str | None = None, **options: Any
) -> Any:
    """Log a fitted model to MLflow as a ``pyfunc`` model.

    The ``predict`` method of the logged model returns the table of the model's ``decisions`` as a
    pandas DataFrame.

    Parameters
    ----------
    model : estimator
        A fitted exactboost classifier, ensembler or scorecard.
    reasons : int, default=4
        The number of reason codes to return for each row.
    init_score : str, optional
        The name of the input column that holds the initial score. Pass it if, and only if, the
        model was fitted with an ``init_score``.
    **options
        Passed on to ``mlflow.pyfunc.log_model``, for example ``name`` and ``pip_requirements``.
    """
    return _store(pyfunc.log_model, model, reasons, init_score, options)


def save_model(
    model: BaseExactBoost,
    path: str | Path,
    *,
    reasons: int = 4,
    init_score: str | None = None,
    **options: Any,
) -> None:
    """Save a fitted model to the folder ``path`` as an MLflow ``pyfunc`` model.

    The other arguments are as in `log_model`, except that ``options`` are passed on to
    ``mlflow.pyfunc.save_model``.
    """
    _store(pyfunc.save_model, model, reasons, init_score, {"path": path, **options})


def _store(
    write: Any, model: BaseExactBoost, reasons: int, init_score: str | None, options: dict[str, Any]
) -> Any:
    if (init_score is None) != (model.init_weight_ is None):
        raise ValueError(
            "init_score must name a column if the model was fitted with an init_score, and must be "
            f"None otherwise, got {init_score!r}"
        )
    settings = {"reasons": reasons and checked_top(reasons), "init_score": init_score}
    with TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.json"))
        return write(loader_module=__name__, data_path=str(path), model_config=settings, **options)


class _Served:
    def __init__(self, path: str, reasons: int, init_score: str | None) -> None:
        self.model, self.reasons, self.init_score = load(path), reasons, init_score

    def predict(self, rows: Any, params: Any = None) -> pd.DataFrame:
        start = self.init_score and named_amounts(rows, self.init_score, "init_score")
        found = self.model.decisions(rows, start, reasons=self.reasons)
        return pd.DataFrame(found, index=rows.index if isinstance(rows, pd.DataFrame) else None)


def _load_pyfunc(path: str, model_config: dict[str, Any]) -> _Served:
    """MLflow calls this by name."""
    return _Served(path, model_config["reasons"], model_config["init_score"])
