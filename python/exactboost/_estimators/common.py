"""The parameters and attributes that every estimator has."""

from typing import Any, ClassVar

from .. import _core
from .._inputs.params import CategoricalFeatures, MonotonicCst, RandomState, SpecialValues
from .parameters import parameter, with_parameters


@with_parameters
class Common:
    """The parameters and fitted attributes that all the estimators share.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The two class labels, in sorted order. The model's scores are log-odds of ``classes_[1]``.
    threshold_ : float
        The cut-off that `flag` uses, in log-odds of ``classes_[1]``. It is chosen to suit
        ``metric``: the KS point for AUC and KS, the ``k``-th score for precision@k, the best F1 for
        average precision, and the lowest score within ``max_fpr`` for partial AUC and recall at
        FPR. You can assign another value, which `flag` then uses and which is kept in saved files
        and pickles.
    policy_ : dict or None
        The arguments that were given to `with_policy`, if the model flags rows by a policy. None if
        it flags them by ``threshold_``.
    history_ : dict of lists
        The value of the metric as training went on. ``"round"`` lists the boosting rounds and
        ``"train"`` the metric on the training set. Where they are available, ``"out_of_bag"`` holds
        the metric on training rows that were held out, and ``"eval"`` the metric on ``eval_set``.
        The entry at round ``n_rounds_`` measures the whole model. The other entries measure only
        the tree learner that has the most weight in the model. A scorecard has no rounds.
    n_estimators_ : int
        The number of boosters that were averaged. 0 for a scorecard.
    n_rounds_ : int
        The number of boosting rounds that were kept, for the tree learner that has the most weight
        in the model. 0 for a scorecard.
    time_ : str, int or None
        The column that was used as the time: its name, or its position if X had no column names.
        This is the column that you gave as ``time``. If you gave no time and X was sorted by a
        column of dates, it is that column. None if no column was used as the time.
    init_weight_ : float or None
        The coefficient of ``init_score`` in the model's log-odds. None if the model was fitted
        without an ``init_score``.
    intercept_ : float
        The expected log-odds of a row when none of its features is known. The contributions from
        `explain` are measured from this baseline.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's mean absolute contribution to the log-odds, as a share of the total over all
        features.
    derived_features_ : list of DerivedFeature
        The columns that the model computes from the columns of X, such as ratios. Each has a
        ``name``, its ``inputs`` and its importance, ``worth``. A scorecard has none.
    n_features_in_ : int
        The number of columns that X had in `fit`.
    feature_names_in_ : ndarray of str
        The names of the columns that X had in `fit`. Defined only if X had column names.
    """

    _parameters: ClassVar[dict[str, Any]]

    metric: str = parameter(
        "str",
        'The metric that training maximises and that `score` reports. One of "auc", "ks", '
        '"precision_at_k", "partial_auc", "recall_at_fpr" and "average_precision". For the Gini '
        'coefficient, use "auc": the Gini is 2 × AUC − 1.',
        default="auc",
        kw_only=False,
    )
    k: float | None = parameter(
        "int or float",
        'How many of the top-ranked rows "precision_at_k" looks at. An int is a number of rows of '
        "the training set, and a float is a share of its rows. The default is the share of rows "
        "that are events. With ``sample_weight``, ``k`` refers to a sum of weights instead of a "
        "count of rows.",
        default=None,
    )
    max_fpr: float = parameter(
        "float",
        'The highest false-positive rate that "partial_auc" and "recall_at_fpr" consider.',
        default=_core.MAX_FPR,
    )
    auc_weight: float | None = parameter(
        "float",
        "Metrics other than AUC are trained on a mix of the metric and AUC, and this is the share "
        "of AUC in the mix. 0 trains on the metric alone. The default is 0.97 for KS. For the "
        "other metrics it is 0.9, with a variant of AUC that gives more weight to the top of the "
        "ranking. The search for the rules of ``max_rules`` uses 0.2.",
        default=None,
    )
    categorical_features: CategoricalFeatures = parameter(
        "list of names, positions or booleans",
        "The numeric columns to treat as categorical. Text columns and columns with a category "
        "dtype are always categorical. If you list an ordered category here, the order of its "
        "levels is ignored.",
        default="from_dtype",
    )
    monotonic_cst: MonotonicCst = parameter(
        "dict or list",
        "Monotonic constraints on the columns. 1 means that the log-odds of ``classes_[1]`` never "
        "fall as the column increases, -1 means that they never rise, and 0 means no constraint. "
        "Pass a dict keyed by column name or position, or a list with one value for each column.",
        default=None,
    )
    special_values: SpecialValues = parameter(
        "dict or list",
        'Codes that are not real measurements, such as -999 for "no record". Each code gets an '
        "effect of its own, instead of being ranked among the column's other values. Pass a dict "
        "keyed by column name or position, or one list that applies to every numeric column.",
        default=None,
    )
    time: str | int | None = parameter(
        "column name or position",
        "The column of dates or numbers that says when each row happened. If it is given, "
        "validation during `fit` uses rows that are later than the rows trained on. The column is "
        "still used as a feature.",
        default=None,
    )
    count_weights: bool | None = parameter(
        "bool",
        "How to interpret ``sample_weight``. True means that a weight is a count of independent "
        "observations, as after ``value_counts()``. False means that each row is one observation, "
        "and its weight only says how much it matters. By default, weights are taken as counts if "
        "the table looks aggregated, that is, if most combinations of feature values have a row "
        "for each class.",
        default=None,
    )
    pos_label: Any = parameter(
        "label",
        "The label of the event, the class that you want to detect, such as a default or a fraud. "
        "It is the class that `flag`, `score` and the top ``k`` rows look for. The default is "
        "``classes_[1]``.",
        default=None,
    )
    pos_index: int | None = parameter(
        "0 or 1",
        "The position of the event in ``classes_``, as an alternative to ``pos_label``. Use it "
        "inside scikit-learn's stacking, voting and bagging estimators and ``cross_val_predict``, "
        "which recode the labels as 0 and 1.",
        default=None,
    )
    n_jobs: int | None = parameter(
        "int",
        "The number of threads. -1 uses all cores, and -2 all but one. The default is every core "
        "that is available to the process, up to ``OMP_NUM_THREADS`` if that is set. The fitted "
        "model does not depend on the number of threads.",
        default=None,
    )
    random_state: RandomState = parameter(
        "int, RandomState or Generator",
        "Controls the randomness of training. Pass an integer to get the same model on every run.",
        default=None,
    )
    verbose: int = parameter(
        "int", "If greater than 0, a progress bar is shown during training.", default=0
    )
