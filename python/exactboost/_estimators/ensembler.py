"""The ensembler."""

from typing import Any

from .. import _core
from .._inputs.params import ScoreColumns
from .._inputs.tables import Training
from .classifier import ExactBoostClassifier
from .parameters import parameter, with_parameters


@with_parameters
class ExactBoostEnsembler(ExactBoostClassifier):
    """A classifier that combines other models' scores to maximise an exact ranking metric.

    Each column of X holds the output of one model: probabilities, log-odds, ranks or predicted
    labels. The columns may be on any scale, may rise or fall with the risk, and may have missing
    values.

    Each column is mapped through a monotonic curve, and the curves are blended with weights that
    are chosen on the exact metric. Boosted models are then trained, both starting from the blend
    and from scratch, and are added to the extent that they help on held-out rows. If ``n_rounds_``
    is 0, no boosted model was added.

    Fit the ensembler on out-of-fold predictions, for example as the ``final_estimator`` of
    scikit-learn's ``StackingClassifier``. It does not accept an ``init_score``. Pass such a score
    as one more column of X instead.

    Attributes
    ----------
    blend_weights_ : ndarray of shape (n_features_in_,)
        The weight of each column in the blend. The absolute values sum to 1. A weight is negative
        if the log-odds of ``classes_[1]`` fall as the column increases, and 0 if the column is left
        out of the blend.
    """

    score_columns: ScoreColumns = parameter(
        "list of names, positions or booleans",
        "The columns of X that hold model scores. By default, every column except ``time`` does. "
        "The other columns are treated as ordinary features, which the boosted models use but the "
        "blend does not.",
        default=None,
    )

    def _train(self, params: dict[str, Any], training: Training) -> _core.Model:
        return _core.fit_ensembler(params, training)

    def _attributes(self, model: _core.Model) -> dict[str, Any]:
        return super()._attributes(model) | {"blend_weights_": _core.blend_weights(model)}
