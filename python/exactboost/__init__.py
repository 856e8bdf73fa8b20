"""Binary classification that boosts directly on AUC, KS or precision@k."""

from . import evaluation, metrics
from ._classifier import ExactBoostClassifier
from ._core import __version__
from ._document import report
from ._ensembler import ExactBoostEnsembler
from ._load import load
from ._scorecard import Scorecard
from ._theory import GeneralizationBound, MarginCurve

__all__ = [
    "ExactBoostClassifier",
    "GeneralizationBound",
    "MarginCurve",
    "ExactBoostEnsembler",
    "Scorecard",
    "__version__",
    "evaluation",
    "load",
    "metrics",
    "report",
]
