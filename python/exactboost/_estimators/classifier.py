"""The classifier."""

from typing import Any

from .. import _core
from .._inputs.params import InteractionCst
from .._inputs.tables import Training
from .base import BaseExactBoost
from .parameters import parameter, with_parameters


@with_parameters
class ExactBoostClassifier(BaseExactBoost):
    """A binary classifier that boosts on an exact ranking metric, such as AUC, KS or precision@k.

    It averages independent runs. A run spends each step where the margin loss gains most, and keeps
    its steps only if the exact objective does not get worse. For the other metrics that objective
    is mostly AUC (see ``auc_weight``), so the metric itself can fall. Rows that a run left out
    decide its length, and how much of the model timid runs, greedy runs and smooth effects get. A
    tuning parameter that is left at None follows the data.
    """

    effort: float = parameter(
        "float",
        "Multiplies the time that the defaults spend, for a better and larger model. From 0.1 to "
        "100.",
        default=1,
    )
    max_rules: int | None = parameter(
        "int",
        "The most rules in the model. It keeps those that matter most, and re-weighs them.",
        default=None,
    )
    derived_features: str | bool = parameter(
        '"auto" or False',
        "Whether to look for differences, ratios and products, crossed categories and parts of "
        "dates, and to keep those that clearly help on unseen rows.",
        default="auto",
    )
    interaction_cst: InteractionCst = parameter(
        '{"pairwise", "no_interactions"} or list of lists',
        "The sets of columns, by name or position, that may share a rule, as in scikit-learn. "
        "Columns that are in none make one more set.",
        default=None,
    )
    margin: float | None = parameter(
        "float",
        "By how much a positive must win, in units of score (see ``rescale``).",
        default=None,
    )
    n_estimators: int | None = parameter(
        "int", "The number of runs that are averaged.", default=None
    )
    n_rounds: int | None = parameter("int", "The rounds, or steps, of each run.", default=None)
    subsample: float | None = parameter(
        "float",
        "The share of a run's rows that each tree searches.",
        default=None,
    )
    max_features: float | None = parameter(
        "float",
        "The share of the features that each tree searches, drawn evenly. By default, a wide "
        "table's useful features are drawn more often.",
        default=None,
    )
    max_depth: int | None = parameter(
        "int", "The most conditions in a rule. 1 gives an additive model.", default=None
    )
    max_shift: float | None = parameter(
        "float", "The largest step, in units of score (see ``rescale``).", default=None
    )
    max_samples: float | None = parameter(
        "float",
        "The share of the rows that each run trains on. Setting it lifts the cap on a run's rows.",
        default=None,
    )
    max_bins: int = parameter("int", "The most bins of a numeric feature.", default=255)
    search: str = parameter(
        '{"greedy", "optimal"}',
        "Whether to follow only the most promising feature and interval of thresholds, or to "
        "return to every one that the bound cannot rule out.",
        default="greedy",
    )
    early_stopping: bool | None = parameter(
        "bool",
        "Whether to keep only the rounds that help on unseen rows. The default is to do so unless "
        "``n_rounds`` is set and there is no ``eval_set``.",
        default=None,
    )
    rescale: bool = parameter(
        "bool",
        "Whether the unit of ``margin`` and ``max_shift`` is the current range of a run's scores, "
        "as in the paper. By default it is 4 log-odds.",
        default=False,
    )

    def _train(self, params: dict[str, Any], training: Training) -> _core.Model:
        return _core.fit(params, training)
