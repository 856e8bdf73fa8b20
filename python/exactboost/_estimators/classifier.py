"""The classifier."""

from typing import Any

from .. import _core
from .._inputs.params import CategoricalFeatures, MonotonicCst, RandomState, SpecialValues
from .._inputs.tables import Training
from .base import BaseExactBoost


class ExactBoostClassifier(BaseExactBoost):
    """A binary classifier that boosts on an exact ranking metric, such as AUC, KS or precision@k.

    It averages independent runs. Each round of a run searches for the step that most lowers the
    objective's margin loss, and keeps it only if the run's exact objective does not get worse. For
    the other metrics that objective is mostly AUC (see ``auc_weight``), so the metric itself can
    fall. A logistic fit on every feature at once joins the runs where it helps on unseen rows. A
    tuning parameter that is left at None follows the data.

    Parameters
    ----------
    metric : str, default="auc"
        What the fit maximises, and what `score` reports: "auc", "ks", "precision_at_k",
        "partial_auc", "recall_at_fpr" or "average_precision".
    k : int or float, optional
        For precision@k, rows of the training set (int) or a share of them (float).
        By default, the share of positives. With weights, it counts weight.
    max_fpr : float, default=0.05
        The false-positive rate of "partial_auc" and "recall_at_fpr".
    effort : float, default=1
        Multiplies the time that the defaults spend, for a better and larger model. From 0.1 to 100.
    max_rules : int, optional
        The most rules in the model. It keeps those that matter most, and re-weighs them.
    margin : float, optional
        By how much a positive must win, in units of score (see ``rescale``).
    n_estimators : int, optional
        The number of runs that are averaged.
    n_rounds : int, optional
        The rounds of each run.
    subsample : float, optional
        The share of a run's rows on which each round searches.
    max_features : float, optional
        The share of the features that each round searches, drawn evenly. By default, a wide
        table's useful features are found first and drawn more often.
    max_depth : int, optional
        The most conditions in a rule. 1 gives an additive model.
    max_shift : float, optional
        The largest step, in units of score (see ``rescale``).
    max_samples : float, optional
        The share of the rows that each run trains on. Setting it lifts the cap on a run's rows.
    max_bins : int, default=255
        The most bins of a numeric feature.
    search : {"greedy", "optimal"}, default="greedy"
        Whether to follow only the most promising interval of thresholds, or to return to every
        one that the bound cannot rule out.
    auc_weight : float, optional
        The share of AUC in the objective of the other metrics; 0 is the pure loss. By default it is
        0.97 for KS. For the rest it is 0.75 to 0.9, and that AUC leans to the top of the list.
    early_stopping : bool, optional
        Whether to keep only the rounds that help on unseen rows. The default is to do so unless
        ``n_rounds`` is set and there is no ``eval_set``.
    rescale : bool, default=False
        Whether the unit of ``margin`` and ``max_shift`` is the current range of a run's scores,
        as in the paper. By default it is a fixed unit, which the scores outgrow.
    categorical_features : list of names, positions or booleans, default="from_dtype"
        Columns of numbers to treat as categories. Text, category and enum columns always are.
    monotonic_cst : dict or list, optional
        1 where the log-odds of ``classes_[1]`` may only rise with a column, -1 where they may
        only fall. A dict by name or position, or a list with a value for every column.
    special_values : dict or list, optional
        Codes such as -999 that are kept out of a column's order, each with its own effect.
        A dict by name or position, or one list for every numeric column.
    count_weights : bool, optional
        Whether a ``sample_weight`` counts independent rows, as after ``value_counts()``, or only
        says how much one row matters. By default it counts if the table looks grouped: no row
        repeats with its label, and many do with the other.
    pos_label : label, optional
        The event that the top ``k``, `flag` and `score` look for. By default, ``classes_[1]``.
    pos_index : {0, 1}, optional
        The event by its place in ``classes_``. Use it inside scikit-learn's stacks, votes, bags and
        ``cross_val_predict``, which recode the labels.
    n_jobs : int, optional
        The threads to use; -1 is every core and -2 all but one. By default, every core that the
        process may use, within ``OMP_NUM_THREADS``. It never changes the model.
    random_state : int, RandomState or Generator, optional
        An integer makes the fit repeatable.
    verbose : int, default=0
        Above 0, shows a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, in order. Scores are log-odds of the second.
    threshold_ : float
        The metric's own cut-off in log-odds: the KS point, the ``k``-th score, the best F1, or the
        lowest score within ``max_fpr``. Set another, and `flag`, `save` and pickles follow.
    history_ : dict of lists
        The metric by ``"round"``: on ``"train"``, and where known ``"out_of_bag"`` and ``"eval"``.
        Up to ``n_rounds_`` it is that of all the runs, and past it that of the first few alone.
    n_estimators_, n_rounds_ : int
        The runs that were averaged, and the rounds that were kept of each.
    init_weight_ : float or None
        The weight of ``init_score`` in the log-odds, if the fit had one.
    intercept_ : float
        The expected log-odds when no feature is known, from which `explain` starts.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the mean absolute contribution.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Set only if X had column names.
    """

    def __init__(
        self,
        metric: str = "auc",
        *,
        k: float | None = None,
        max_fpr: float = _core.MAX_FPR,
        effort: float = 1,
        max_rules: int | None = None,
        margin: float | None = None,
        n_estimators: int | None = None,
        n_rounds: int | None = None,
        subsample: float | None = None,
        max_features: float | None = None,
        max_depth: int | None = None,
        max_shift: float | None = None,
        max_samples: float | None = None,
        max_bins: int = 255,
        search: str = "greedy",
        auc_weight: float | None = None,
        early_stopping: bool | None = None,
        rescale: bool = False,
        categorical_features: CategoricalFeatures = "from_dtype",
        monotonic_cst: MonotonicCst = None,
        special_values: SpecialValues = None,
        count_weights: bool | None = None,
        pos_label: Any = None,
        pos_index: int | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.metric = metric
        self.k = k
        self.max_fpr = max_fpr
        self.effort = effort
        self.max_rules = max_rules
        self.margin = margin
        self.n_estimators = n_estimators
        self.n_rounds = n_rounds
        self.subsample = subsample
        self.max_features = max_features
        self.max_depth = max_depth
        self.max_shift = max_shift
        self.max_samples = max_samples
        self.max_bins = max_bins
        self.search = search
        self.auc_weight = auc_weight
        self.early_stopping = early_stopping
        self.rescale = rescale
        self.categorical_features = categorical_features
        self.monotonic_cst = monotonic_cst
        self.special_values = special_values
        self.count_weights = count_weights
        self.pos_label = pos_label
        self.pos_index = pos_index
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _train(self, params: dict[str, Any], training: Training) -> _core.Model:
        return _core.fit(params, training)
