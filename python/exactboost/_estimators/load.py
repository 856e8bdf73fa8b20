"""Reading a saved model."""

from os import PathLike
from typing import Any

import numpy as np

from .. import _core
from .base import BaseExactBoost, defaults
from .classifier import ExactBoostClassifier
from .description import Description
from .scorecard import Scorecard


def load(path: str | PathLike[str]) -> Any:
    """Load a model from a file that was written by ``save``.

    The file is plain JSON, and loading it never runs code from the file.

    Parameters
    ----------
    path : str or path-like
        The model file.

    Returns
    -------
    model : estimator
        A fitted estimator of the class that saved the file. A model that was saved from Rust is
        loaded as an `ExactBoostClassifier` or a `Scorecard`, with the classes False and True.
    """
    model = _core.Model.load(path)
    if model.estimator == "null":
        params = {it: getattr(model, it) for it in ("metric", "k", "max_fpr", "pos_label")}
        name = ExactBoostClassifier.__name__
        if model.is_card:
            name = Scorecard.__name__
            params |= _core.card_scaling(model)
        saved = Description(name, params, np.array([False, True]))
    else:
        saved = Description.from_json(model.estimator)
    cls = _estimators(BaseExactBoost).get(saved.class_name)
    if cls is None:
        raise ValueError(
            f"invalid model file: it was saved by an estimator called {saved.class_name!r}, which "
            "this release of exactboost does not have. If the file comes from a later release, "
            "upgrade exactboost."
        )
    if unseen := _core.card_unseen(model):
        # A file from Rust, or from before there was a choice, has it only in its card.
        saved.params.setdefault("unseen", unseen)
    # Parameters of a later release cannot change how a file of this format scores.
    known = saved.params.keys() & defaults(cls).keys()
    estimator = cls(**{name: saved.params[name] for name in known})
    if saved.columns is not None and len(saved.columns) != model.n_features:
        raise ValueError(
            "invalid model file: it does not have one label for each column, but "
            f"{len(saved.columns)} labels for {model.n_features} columns. Save the model again, or "
            "restore the file from a copy."
        )
    estimator._set_model(model, saved.classes, _column_labels=saved.columns)
    return estimator


def _estimators(base: type[BaseExactBoost]) -> dict[str, type[BaseExactBoost]]:
    found: dict[str, type[BaseExactBoost]] = {}
    for cls in base.__subclasses__():
        if cls.__module__.startswith("exactboost._"):
            found |= {cls.__name__: cls} | _estimators(cls)
    return found
