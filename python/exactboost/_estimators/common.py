"""The parameters and attributes that every estimator has."""

from typing import Any, ClassVar

from .. import _core
from .._inputs.params import CategoricalFeatures, MonotonicCst, RandomState, SpecialValues
from .parameters import parameter, with_parameters


@with_parameters
class Common:
    """What the estimators' constructors and docstrings share.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, in order. Scores are log-odds of the second.
    threshold_ : float
        The metric's own cut-off in log-odds: the KS point, the ``k``-th score, the best F1, or the
        lowest score within ``max_fpr``. Set another, and `flag`, `save` and pickles follow.
    history_ : dict of lists
        The metric by ``"round"``: on ``"train"``, and where known ``"out_of_bag"`` and ``"eval"``.
        At ``n_rounds_`` it is that of the model, and elsewhere that of the leading pilots alone.
    n_estimators_, n_rounds_ : int
        The runs that were averaged, and the rounds that were kept of those that weigh most.
    init_weight_ : float or None
        The weight of ``init_score`` in the log-odds, if the fit had one.
    intercept_ : float
        The expected log-odds when no feature is known, from which `explain` starts.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the mean absolute contribution.
    derived_features_ : list of DerivedFeature
        The ``name``, ``inputs`` and ``worth`` of each derived column. A scorecard has none.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Set only if X had column names.
    """

    _parameters: ClassVar[dict[str, Any]]

    metric: str = parameter(
        "str",
        'What the fit maximises, and what `score` reports: "auc", "ks", "precision_at_k", '
        '"partial_auc", "recall_at_fpr" or "average_precision".',
        default="auc",
        kw_only=False,
    )
    k: float | None = parameter(
        "int or float",
        "For precision@k, rows of the training set (int) or a share of them (float). By default, "
        "the share of positives. With weights, it counts weight.",
        default=None,
    )
    max_fpr: float = parameter(
        "float",
        'The false-positive rate of "partial_auc" and "recall_at_fpr".',
        default=_core.MAX_FPR,
    )
    auc_weight: float | None = parameter(
        "float",
        "The share of AUC in the objective of the other metrics; 0 is the pure loss. By default it "
        "is 0.97 for KS. For the rest it is 0.75 to 0.9, and that AUC leans to the top of the "
        "list.",
        default=None,
    )
    categorical_features: CategoricalFeatures = parameter(
        "list of names, positions or booleans",
        "Columns of numbers to treat as categories. Text and category columns always are, and "
        "listing an ordered one drops its order.",
        default="from_dtype",
    )
    monotonic_cst: MonotonicCst = parameter(
        "dict or list",
        "1 where the log-odds of ``classes_[1]`` may only rise with a column, -1 where they may "
        "only fall. A dict by name or position, or a list with a value for every column.",
        default=None,
    )
    special_values: SpecialValues = parameter(
        "dict or list",
        "Codes such as -999 that are kept out of a column's order, each with its own effect. A "
        "dict by name or position, or one list for every numeric column.",
        default=None,
    )
    count_weights: bool | None = parameter(
        "bool",
        "Whether a ``sample_weight`` counts independent rows, as after ``value_counts()``, or only "
        "says how much one row matters. By default it counts if the table looks grouped: most "
        "patterns have a row for each label.",
        default=None,
    )
    pos_label: Any = parameter(
        "label",
        "The event that the top ``k``, `flag` and `score` look for. By default, ``classes_[1]``.",
        default=None,
    )
    pos_index: int | None = parameter(
        "{0, 1}",
        "The event by its place in ``classes_``. Use it inside scikit-learn's stacks, votes, bags "
        "and ``cross_val_predict``, which recode the labels.",
        default=None,
    )
    n_jobs: int | None = parameter(
        "int",
        "The threads to use; -1 is every core and -2 all but one. By default, every core that the "
        "process may use, within ``OMP_NUM_THREADS``. It never changes the model.",
        default=None,
    )
    random_state: RandomState = parameter(
        "int, RandomState or Generator", "An integer makes the fit repeatable.", default=None
    )
    verbose: int = parameter("int", "Above 0, shows a progress bar.", default=0)
