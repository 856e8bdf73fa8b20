"""Binary classification that boosts directly on AUC, KS or precision@k."""

import sys

from . import evaluation, metrics
from ._core import __version__
from ._estimators.classifier import ExactBoostClassifier
from ._estimators.ensembler import ExactBoostEnsembler
from ._estimators.explain import DerivedFeature
from ._estimators.load import load
from ._estimators.scorecard import Scorecard
from ._estimators.theory import GeneralizationBound, MarginCurve
from ._estimators.woe import WoETransformer
from ._history.history import History
from ._report.document import report

# Pickles of formats 1 and 2 name these modules.
for _name in ("classifier", "ensembler", "scorecard"):
    sys.modules[f"{__name__}._{_name}"] = sys.modules[f"{__name__}._estimators.{_name}"]

__all__ = [
    "DerivedFeature",
    "ExactBoostClassifier",
    "GeneralizationBound",
    "History",
    "MarginCurve",
    "ExactBoostEnsembler",
    "Scorecard",
    "WoETransformer",
    "__version__",
    "evaluation",
    "load",
    "metrics",
    "report",
]
