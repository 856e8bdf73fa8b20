"""Each parameter is declared once, and those of other libraries get advice."""

import inspect
import re

import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from synthetic import numbers, quick

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, Scorecard, metrics
from exactboost.dask import DaskExactBoostClassifier

X, y = numbers()
ESTIMATORS = [ExactBoostClassifier, ExactBoostEnsembler, Scorecard, DaskExactBoostClassifier]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_docstring_has_each_parameter_and_the_shared_attributes(estimator):
    parameters, attributes = inspect.getdoc(estimator).split("\nAttributes\n")
    described = re.findall(r"^(\w+) : ", parameters, re.MULTILINE)
    assert described == list(inspect.signature(estimator).parameters)
    assert sorted(described) == sorted(estimator().get_params())
    assert attributes.count("\nthreshold_ : ") == 1


def test_only_the_metric_goes_by_position():
    assert ExactBoostEnsembler("ks").metric == "ks"
    with pytest.raises(TypeError, match="positional"):
        ExactBoostClassifier("ks", 10)


def test_a_users_subclass_keeps_its_own_constructor():
    class Shallow(ExactBoostClassifier):
        def __init__(self, effort=0.1):
            super().__init__(effort=effort, max_depth=1)

    assert clone(Shallow(0.2)).fit(X, y).get_params() == {"effort": 0.2}


def test_the_spellings_of_other_libraries(capsys):
    for theirs, ours in [("AUC", "auc"), ("aucpr", "average_precision")]:
        model = quick(theirs, verbose=-1).fit(X, y)
        assert_array_equal(model.decision_function(X), quick(ours).fit(X, y).decision_function(X))
        assert metrics.scorer(theirs)(model, X, y) == model.score(X, y)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("learning_rate", "raise effort"),
        ("num_leaves", "max_depth or max_rules"),
        ("scale_pos_weight", "None is needed"),
        ("colsample_bytree", "Use max_features"),
        ("base_margin", "init_score to fit"),
        ("max_rule", "Did you mean max_rules"),
    ],
)
def test_a_foreign_parameter_gets_advice(name, advice):
    with pytest.raises(TypeError, match=f"no parameter '{name}'.*{advice}"):
        ExactBoostClassifier(**{name: 1})
    with pytest.raises(ValueError, match=advice):
        quick().set_params(**{name: 1})


def test_a_foreign_argument_of_fit_gets_advice():
    with pytest.raises(TypeError, match="early_stopping is on"):
        quick().fit(X, y, early_stopping_rounds=10)
    with pytest.raises(TypeError, match="Give categorical_features to"):
        quick().fit(X, y, categorical_feature=[0])


def test_a_k_that_the_metric_does_not_use_gets_a_warning():
    with pytest.warns(UserWarning, match="k is ignored"):
        ExactBoostClassifier(k=0.05, random_state=0).fit(X, y)
