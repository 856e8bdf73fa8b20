"""The model beside other classifiers, on the same rows."""

from collections.abc import Iterator, Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.special import expit, logit

from .._estimators.base import BaseExactBoost
from .._inputs.arrays import Bools, Floats
from .._statistics.cutoffs import Cuts, swap_set
from .._statistics.intervals import compare, confidence_interval
from .measures import RESAMPLES
from .parts import Grid, Section
from .samples import Labelled, Sample
from .table import Report

_COLUMNS = ["metric", "model", "rival", "difference", "low", "high", "p_value"]


def check_rivals(rivals: Mapping[str, Any] | None) -> None:
    if not isinstance(rivals, Mapping | None):
        raise TypeError(
            "rivals must be a dict of fitted classifiers by name, such as {'old': model}"
        )
    for name, rival in (rivals or {}).items():
        if not hasattr(rival, "predict_proba"):
            raise TypeError(
                f"the rival {name!r} needs a predict_proba method, but it is a "
                f"{type(rival).__name__}, which has none. Pass a fitted classifier."
            )


def rival_sections(
    model: BaseExactBoost, samples: Labelled, rivals: Mapping[str, Any]
) -> list[Section]:
    grids: list[Grid] = []
    for name, rival in rivals.items():
        for sample_name, (sample, events) in samples.items():
            chances = _probabilities(str(name), rival, model, sample)
            grids += _grids(model, f"{name} in {sample_name}", sample, events, chances)
    flagging = (
        "Each rival flags rows under the same policy as the model, using its own probabilities. "
        "The Money table compares the money that the two sets of flags make."
        if model.policy_
        else "Each rival flags its riskiest rows, and as many of them as the model flags, or as "
        "close to that number as tied scores allow."
    )
    note = (
        "These tables compare the model with other models, its rivals, on the same rows. Each "
        "difference is the model's figure minus the rival's, and Low and High are the ends of its "
        "paired 95% confidence interval. If that interval includes 0, the difference may be due to "
        "chance. Lower is better for log loss, and higher is better for the other metrics. "
        f"{flagging} The swap set table counts the rows that are flagged by both models, by only "
        "one or by neither, and gives their event rates. If the model has a policy, the Value "
        "column is the money at stake on those events."
    )
    return [Section("Rivals", note, grids, [])] if grids else []


def _probabilities(name: str, rival: Any, model: BaseExactBoost, sample: Sample) -> Floats:
    """The rival's predicted probability of the model's event, for each row."""
    event, X = model.classes_.tolist()[model._model.pos_label], sample.X
    classes = np.asarray(getattr(rival, "classes_", model.classes_)).tolist()
    if len(classes) != 2 or event not in classes:
        raise ValueError(
            f"the rival {name!r} has the classes {classes}, but it must have two classes, one of "
            f"which is the event {event!r}. Fit it on the same labels as the model."
        )
    # X may also hold columns that only the policy reads.
    frame, fitted = (
        nw.from_native(X, pass_through=True),
        list(getattr(rival, "feature_names_in_", ())),
    )
    if fitted and isinstance(frame, nw.DataFrame) and set(fitted) < set(frame.columns):
        X = frame.select(*fitted).to_native()
    starts = (
        {"init_score": sample.init_score}
        if getattr(rival, "init_weight_", None) is not None
        else {}
    )
    try:
        chances = np.asarray(rival.predict_proba(X, **starts), float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"the rival {name!r} cannot score the sample: {error} (It is given the sample's own X. "
            "If it needs other dtypes or columns, put it in a Pipeline that converts them.)"
        ) from error
    if chances.shape != (len(sample.risks), 2) or not ((chances >= 0) & (chances <= 1)).all():
        raise ValueError(
            f"predict_proba of the rival {name!r} must return two probabilities from 0 to 1 for "
            f"each of the {len(sample.risks)} rows, with no NaN. Check its result, which has the "
            f"shape {chances.shape}."
        )
    return chances[:, classes.index(event)]


def _grids(
    model: BaseExactBoost, title: str, sample: Sample, events: Bools, chances: Floats
) -> Iterator[Grid]:
    if min(np.count_nonzero(sample.weights[it]) for it in (events, ~events)) > 1:
        metrics = _metrics(model, sample, events, chances)
        yield Grid(f"Against {title}", Report._from_rows(_COLUMNS, metrics))
    flags = _flags(sample, chances)
    value = sample.policy.amounts["value"] if sample.policy else None
    swaps = swap_set(events, sample.flags, flags, value=value, sample_weight=sample.weights)
    swaps["flagged_by"] = np.array(["both", "the model only", "the rival only", "neither"], object)
    yield Grid(f"Swap set against {title}", swaps)
    if sample.policy:
        money: dict[str, Any] = {"metric": "net_value", "sample_weight": sample.weights}
        money |= sample.policy.amounts
        totals = (confidence_interval(events, it, **money).estimate for it in (sample.flags, flags))
        line = (*totals, *compare(events, sample.flags, flags, **money))
        columns = [
            "model_money",
            "rival_money",
            "money_gained",
            "low_money_gained",
            "high_money_gained",
            "p_value",
        ]
        yield Grid(f"Money against {title}", Report._from_rows(columns, [line]))


def _metrics(
    model: BaseExactBoost, sample: Sample, events: Bools, chances: Floats
) -> Iterator[tuple[Any, ...]]:
    core = model._model
    labels = {"auc": "AUC", "ks": "KS", core.metric: core.metric_label, "log_loss": "Log loss"}
    for metric, label in labels.items():
        own = expit(sample.risks) if metric == "log_loss" else sample.risks
        settings: dict[str, Any] = {
            "metric": metric,
            "k": core.k if metric == core.metric and model.k is not None else None,
            "max_fpr": core.max_fpr,
            "higher_is_event": True,
            "sample_weight": sample.weights,
            "n_resamples": RESAMPLES,
        }
        found = compare(events, own, chances, **settings)
        estimate = confidence_interval(events, own, **settings).estimate
        yield label, estimate, estimate - found.difference, *found


def _flags(sample: Sample, chances: Floats) -> Bools:
    if sample.policy:
        return sample.policy.flags(sample.policy.expected_values(logit(chances)), sample.X)
    cuts = Cuts.of(chances, sample.weights, None)
    nearest = np.abs(np.append(0, cuts.flagged) - sample.weights @ sample.flags).argmin()
    flags: Bools = chances >= np.append(np.inf, cuts.scores)[nearest]
    return flags
