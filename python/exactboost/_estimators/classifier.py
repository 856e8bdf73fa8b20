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

    The model combines several learners: shallow trees, deep trees and an additive model. Their
    weights are chosen by cross-validation inside `fit`. Each tree learner is the average of a few
    boosters, where a booster is one sequence of boosted trees. The fitted model is a sum of rules,
    each of which adds to the log-odds of the rows that meet its conditions.

    A booster keeps a new tree only if the training objective, computed exactly, does not get worse.
    That objective mixes your ``metric`` with AUC, which is steadier. See ``auc_weight``.

    Tuning parameters that are left at None are chosen from the data.
    """

    effort: float = parameter(
        "float",
        "How much time to spend on training, as a multiple of the default, from 0.1 to 100. More "
        "effort gives a better and larger model.",
        default=1,
    )
    max_rules: int | None = parameter(
        "int",
        "The maximum number of rules in the model. Set it to get a model that a person can read, "
        "such as five rules for a fraud queue. The rules are chosen to do best on ``metric``. By "
        "default there is no limit, and a model has thousands of rules.",
        default=None,
    )
    derived_features: str | bool = parameter(
        '"auto" or False',
        'With "auto", `fit` tries new columns that it computes from those of X: differences, '
        "ratios, products, combinations of categories and parts of dates. It keeps the ones that "
        "clearly help on held-out rows. False turns this off.",
        default="auto",
    )
    interaction_cst: InteractionCst = parameter(
        'list of lists, "pairwise" or "no_interactions"',
        "Which columns may appear together in a rule, as in scikit-learn's "
        "``HistGradientBoostingClassifier``. Each inner list is a set of columns, by name or "
        "position, that may interact. The columns that you do not list form one more set. "
        '"pairwise" allows any two columns in a rule, and "no_interactions" only one.',
        default=None,
    )
    margin: float | None = parameter(
        "float",
        "By how much an event must outscore a non-event for the training loss to count it as "
        "correctly ranked. See ``rescale`` for the unit.",
        default=None,
    )
    n_estimators: int | None = parameter("int", "The number of boosters to average.", default=None)
    n_rounds: int | None = parameter(
        "int",
        "The length of each booster, counted in splits. A tree has many splits, so 150 rounds "
        "make only about a dozen trees.",
        default=None,
    )
    subsample: float | None = parameter(
        "float",
        "The share of a booster's training rows that is sampled to find the splits of each tree.",
        default=None,
    )
    max_features: float | None = parameter(
        "float",
        "The share of the features that each tree may split on, drawn uniformly at random. By "
        "default, on a table with many columns, the features that have proved useful are drawn "
        "more often.",
        default=None,
    )
    max_depth: int | None = parameter(
        "int",
        "The maximum depth of a tree, which is the maximum number of conditions in a rule. 1 "
        "gives an additive model. The default is 8, or 3 if ``max_rules`` is 20 or less.",
        default=None,
    )
    max_shift: float | None = parameter(
        "float",
        "The most that one split may change the scores. See ``rescale`` for the unit.",
        default=None,
    )
    max_samples: float | None = parameter(
        "float",
        "The share of the training set that each booster is trained on. By default there is a cap "
        "on a booster's number of rows, and setting this parameter removes the cap.",
        default=None,
    )
    max_bins: int = parameter(
        "int", "The maximum number of bins into which a numeric feature is divided.", default=255
    )
    search: str = parameter(
        '{"greedy", "optimal"}',
        'How thoroughly to search for each split. "greedy" follows only the most promising '
        'feature and range of thresholds. "optimal" also examines every other feature and range, '
        "unless a bound shows that it cannot hold a better split.",
        default="greedy",
    )
    early_stopping: bool | None = parameter(
        "bool",
        "Whether to keep only the boosting rounds that help on held-out rows. It is on by "
        "default, unless you set ``n_rounds`` and give no ``eval_set``.",
        default=None,
    )
    rescale: bool = parameter(
        "bool",
        "Sets the unit of ``margin`` and ``max_shift``. If False, one unit is 4 in log-odds. If "
        "True, one unit is the range of a booster's scores, as in the ExactBoost paper.",
        default=False,
    )

    def _train(self, params: dict[str, Any], training: Training) -> _core.Model:
        return _core.fit(params, training)
