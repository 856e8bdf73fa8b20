"""The ensembler."""

from typing import Any

from .. import _core
from .._inputs.params import (
    CategoricalFeatures,
    MonotonicCst,
    RandomState,
    ScoreColumns,
    SpecialValues,
)
from .._inputs.tables import Training
from .classifier import ExactBoostClassifier


class ExactBoostEnsembler(ExactBoostClassifier):
    """Combines other models' scores into one, for an exact ranking metric.

    The columns of X may be probabilities, logits, ranks or hard labels: on any scale, pointing
    either way, with gaps. Each becomes a monotone curve, and the curves are blended on the exact
    metric. Boosted models, from the blend and from nothing, join it as far as they help on unseen
    rows.

    Fit it on out-of-fold predictions, for example as the ``final_estimator`` of scikit-learn's
    ``StackingClassifier``. It takes no ``init_score``: make that one more column.

    Parameters
    ----------
    metric : str, default="auc"
        What the fit maximises, and what `score` reports: "auc", "ks", "precision_at_k",
        "partial_auc", "recall_at_fpr" or "average_precision".
    score_columns : list of names, positions or booleans, optional
        The columns that are scores; by default, all. The others are raw features, which only the
        boosting uses.

    The other parameters are those of `ExactBoostClassifier`.

    Attributes
    ----------
    blend_weights_ : ndarray of shape (n_features_in_,)
        Each column's share of the blend; the absolute values sum to 1. Negative where the
        log-odds of ``classes_[1]`` fall as the column grows, and 0 for a column that is left out.
    n_rounds_ : int
        The rounds of boosting that were kept. With 0, the model is the blend.

    The other attributes are those of `ExactBoostClassifier`.
    """

    def __init__(
        self,
        metric: str = "auc",
        *,
        score_columns: ScoreColumns = None,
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
        super().__init__(
            metric=metric,
            k=k,
            max_fpr=max_fpr,
            effort=effort,
            max_rules=max_rules,
            margin=margin,
            n_estimators=n_estimators,
            n_rounds=n_rounds,
            subsample=subsample,
            max_features=max_features,
            max_depth=max_depth,
            max_shift=max_shift,
            max_samples=max_samples,
            max_bins=max_bins,
            search=search,
            auc_weight=auc_weight,
            early_stopping=early_stopping,
            rescale=rescale,
            categorical_features=categorical_features,
            monotonic_cst=monotonic_cst,
            special_values=special_values,
            count_weights=count_weights,
            pos_label=pos_label,
            pos_index=pos_index,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )
        self.score_columns = score_columns

    def _train(self, params: dict[str, Any], training: Training) -> _core.Model:
        return _core.fit_ensembler(params, training)

    def _attributes(self, model: _core.Model) -> dict[str, Any]:
        return super()._attributes(model) | {"blend_weights_": _core.blend_weights(model)}
