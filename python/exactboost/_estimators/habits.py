"""What to say to the parameters of LightGBM, XGBoost, CatBoost and optbinning."""

import inspect
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])

#: Each of our parameters, and the names that other libraries give it.
_RENAMED = {
    "metric": "eval_metric",
    "n_rounds": "num_boost_round num_iterations num_round num_rounds num_trees iterations",
    "max_depth": "depth",
    "max_features": "colsample_bytree colsample_bylevel colsample_bynode feature_fraction rsm",
    "subsample": "bagging_fraction",
    "max_bins": "max_bin border_count max_n_bins",
    "min_bin_share": "min_bin_size",
    "monotonic_cst": "monotone_constraints",
    "trends": "monotonic_trend",
    "interaction_cst": "interaction_constraints",
    "categorical_features": "categorical_feature cat_features categorical_variables",
    "special_values": "special_codes missing",
    "cut_points": "user_splits",
    "random_state": "seed random_seed",
    "n_jobs": "nthread num_threads thread_count",
    "verbose": "verbosity silent verbose_eval",
    "init_score": "base_margin base_score baseline",
    "sample_weight": "weight",
}
#: Each piece of advice, and the parameters that get it because they have no counterpart here.
_NEEDLESS = {
    "The step size is chosen from the data. For a slower and better fit, raise effort.": (
        "learning_rate eta shrinkage_rate"
    ),
    "The size of the model is chosen from the data. To limit it, use max_depth or max_rules.": (
        "num_leaves max_leaves grow_policy"
    ),
    "None is needed for regularisation: validation on held-out rows controls overfitting.": (
        "reg_alpha reg_lambda lambda_l1 lambda_l2 l2_leaf_reg alpha gamma min_split_gain "
        "min_child_samples min_child_weight min_data_in_leaf subsample_freq bagging_freq"
    ),
    "None is needed for a rare class: the samples are stratified by class, and class weights "
    "would only shift the probabilities. For a cut-off that suits a rare class, use flag(). "
    "If the rows really differ in weight, pass sample_weight to fit().": (
        "scale_pos_weight is_unbalance class_weight class_weights auto_class_weights"
    ),
    "None is needed: early_stopping is on by default, and uses the eval_set if you pass one.": (
        "early_stopping_rounds early_stopping_round od_wait use_best_model callbacks"
    ),
    "The model is trained directly on a ranking metric. Choose it with the metric parameter.": (
        "objective loss_function boosting_type booster"
    ),
    "None is needed: text and category columns are always treated as categorical.": (
        "enable_categorical"
    ),
    "None is needed: training always runs on the CPU, and n_jobs sets the number of threads.": (
        "tree_method device device_type task_type force_col_wise force_row_wise"
    ),
    "Use eval_set=(X, y, sample_weight).": "eval_sample_weight sample_weight_eval_set",
}
_OURS = {name: ours for ours, names in _RENAMED.items() for name in names.split()}
_REASONS = {name: reason for reason, names in _NEEDLESS.items() for name in names.split()}
_OF_FIT = ("init_score", "sample_weight")


def refuse_foreign(
    taker: str, given: Iterable[str], known: Collection[str], error: type[Exception] = TypeError
) -> None:
    """Refuses the first name that is not known, and says what to use in its place."""
    for name in given:
        if name not in known:
            raise error(f"{taker} has no parameter {name!r}. {_advice(taker, name, known)}".strip())


def _advice(taker: str, name: str, known: Collection[str]) -> str:
    ours = _OURS.get(name, name)
    if ours in known:
        return f"Use {ours} instead."
    if ours in _OF_FIT:
        return f"Pass {ours} to fit() instead."
    if ours in _RENAMED and taker == "fit":
        return f"Give {ours} to the estimator's constructor."
    near = "".join(f"Did you mean {it}?" for it in get_close_matches(name, list(known), n=1))
    return _REASONS.get(name, near)


def advising(method: Method) -> Method:
    """Makes a method refuse other libraries' arguments as the constructors do."""
    known = inspect.signature(method).parameters

    @wraps(method)
    def advised(*args: Any, **given: Any) -> Any:
        refuse_foreign(method.__name__, given, known)
        return method(*args, **given)

    return cast(Method, advised)
