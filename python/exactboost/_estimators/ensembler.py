"""The ensembler."""

from typing import Any

from .. import _core
from .._inputs.params import ScoreColumns
from .._inputs.tables import Training
from .classifier import ExactBoostClassifier
from .parameters import parameter, with_parameters


@with_parameters
class ExactBoostEnsembler(ExactBoostClassifier):
    """Combines other models' scores into one, for an exact ranking metric.

    The columns of X may be probabilities, logits, ranks or hard labels: on any scale, pointing
    either way, with gaps. Each becomes a monotone curve, and the curves are blended on the exact
    metric. Boosted models, from the blend and from nothing, join it as far as they help on unseen
    rows. With ``n_rounds_`` of 0, none has.

    Fit it on out-of-fold predictions, for example as the ``final_estimator`` of scikit-learn's
    ``StackingClassifier``. It takes no ``init_score``: make that one more column.

    Attributes
    ----------
    blend_weights_ : ndarray of shape (n_features_in_,)
        Each column's share of the blend; the absolute values sum to 1. Negative where the
        log-odds of ``classes_[1]`` fall as the column grows, and 0 for a column that is left out.
    """

    score_columns: ScoreColumns = parameter(
        "list of names, positions or booleans",
        "The columns that are scores; by default, all. The others are raw features, which only the "
        "boosting uses.",
        default=None,
    )

    def _train(self, params: dict[str, Any], training: Training) -> _core.Model:
        return _core.fit_ensembler(params, training)

    def _attributes(self, model: _core.Model) -> dict[str, Any]:
        return super()._attributes(model) | {"blend_weights_": _core.blend_weights(model)}
