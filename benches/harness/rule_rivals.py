"""Small models from other libraries, each allowed as many conditions as some rules of three."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from imodels import FIGSClassifier, GreedyRuleListClassifier, RuleFitClassifier
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import TargetEncoder
from sklearn.tree import DecisionTreeClassifier

from .business import Split
from .business_rivals import plain

CONDITIONS = 3
#: A leaf of fewer rows would have the highest event rate by chance.
LEAST_ROWS = 50


class SmallModel(NamedTuple):
    scores: np.ndarray
    conditions: int


def as_numbers(split: Split) -> tuple[np.ndarray, np.ndarray]:
    """With cross-fitted event rates for categories, and medians for gaps."""
    encoder = make_column_transformer(
        (TargetEncoder(random_state=0), make_column_selector(dtype_include="category")),
        remainder=SimpleImputer(strategy="median"),
    )
    X, X_test = (plain(it) for it in (split.X, split.X_test))
    numbers = dict.fromkeys(X.select_dtypes(exclude="category"), float)
    return encoder.fit_transform(X.astype(numbers), split.y), encoder.transform(
        X_test.astype(numbers)
    )


def fitted(model: Any, split: Split) -> np.ndarray:
    X, X_test = as_numbers(split)
    return model.fit(X, split.y).predict_proba(X_test)[:, 1]


def tree(split: Split, rules: int) -> SmallModel:
    model = DecisionTreeClassifier(
        max_leaf_nodes=CONDITIONS * rules + 1, min_samples_leaf=LEAST_ROWS, random_state=0
    )
    return SmallModel(fitted(model, split), model.get_n_leaves() - 1)


def boosted_trees(split: Split, rules: int, trees: int) -> SmallModel:
    model = LGBMClassifier(
        n_estimators=trees,
        num_leaves=CONDITIONS * rules // trees + 1,
        learning_rate=min(1, 1.5 / np.sqrt(trees)),
        min_child_samples=LEAST_ROWS,
        verbose=-1,
        n_jobs=1,
    )
    scores = model.fit(plain(split.X), split.y).predict(plain(split.X_test), raw_score=True)
    return SmallModel(scores, model.feature_importances_.sum())


def rule_list(split: Split, rules: int) -> SmallModel:
    model = GreedyRuleListClassifier(max_depth=CONDITIONS * rules)
    return SmallModel(fitted(model, split), len(model.rules_) - 1)


def figs(split: Split, rules: int) -> SmallModel:
    model = FIGSClassifier(max_rules=CONDITIONS * rules, random_state=0)
    return SmallModel(fitted(model, split), model.complexity_)


def rulefit(split: Split, rules: int) -> SmallModel:
    model = RuleFitClassifier(
        max_rules=rules, n_estimators=30, include_linear=False, cv=False, random_state=0
    )
    return SmallModel(fitted(model, split), sum(len(rule.terms) for rule in model.rules_))


RIVALS: dict[str, Callable[[Split, int], SmallModel]] = {
    "scikit-learn's tree": tree,
    "One LightGBM tree": lambda split, rules: boosted_trees(split, rules, 1),
    "LightGBM, trees of 3 splits": lambda split, rules: boosted_trees(split, rules, rules),
    "imodels' rule list": rule_list,
    "imodels' FIGS": figs,
    "imodels' RuleFit": rulefit,
}
