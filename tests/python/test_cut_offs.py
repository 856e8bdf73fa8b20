"""Cut-offs and probabilities come from all the unseen rows, or from the evaluation set."""

import numpy as np
import pandas as pd
import pytest
from synthetic import linear

from exactboost import ExactBoostClassifier, ExactBoostEnsembler

ESTIMATORS = pytest.mark.parametrize("cls", [ExactBoostClassifier, ExactBoostEnsembler])


@pytest.fixture(scope="module")
def rare():
    return [linear(rows, seed, 4, 1.5, -6) for seed, rows in enumerate([200_000, 400_000])]


@pytest.mark.parametrize("params", [{"max_fpr": 0.001}, {"k": 0.002}], ids=str)
def test_every_row_places_a_rare_cut_off(rare, params):
    (X, y), (X_new, y_new) = rare
    metric = "precision_at_k" if "k" in params else "recall_at_fpr"
    for seed in range(2):
        model = ExactBoostClassifier(metric, random_state=seed, **params).fit(X, y)
        flagged = model.flag(X_new)[(y_new == 0) | ("k" in params)]
        assert flagged.mean() == pytest.approx(*params.values(), rel=0.25)
        assert model.predict_proba(X_new)[:, 1].sum() == pytest.approx(y_new.sum(), rel=0.07)


@ESTIMATORS
def test_an_evaluation_set_places_the_cut_off_and_the_probabilities(cls):
    (X, y), (later, labels) = linear(4_000), linear(6_000, 1)
    later = later.assign(x0=later.x0 - 1)
    model = cls("precision_at_k", k=0.05, random_state=0).fit(X, y, eval_set=(later, labels))
    assert model.flag(later).mean() == pytest.approx(0.05, abs=0.001)
    assert model.predict_proba(later)[:, 1].mean() == pytest.approx(labels.mean(), abs=0.002)


def test_an_evaluation_set_of_a_few_rows_places_neither():
    (X, y), (later, labels) = linear(4_000), linear(6_000, 1)
    few = np.r_[np.flatnonzero(labels)[:20], np.flatnonzero(labels == 0)[:10]]
    model = ExactBoostClassifier("precision_at_k", k=0.05, random_state=0)
    model.fit(X, y, eval_set=(later.iloc[few], labels[few]))
    assert model.flag(later).mean() == pytest.approx(0.05, abs=0.02)
    assert model.predict_proba(later)[:, 1].mean() == pytest.approx(labels.mean(), abs=0.02)


@ESTIMATORS
@pytest.mark.parametrize("seed", range(3))
def test_a_tie_is_taken_whole_or_not_at_all(cls, seed):
    random = np.random.default_rng(0)
    late = random.random(5_000) < 0.25
    X, y = pd.DataFrame({"late": late * 1.0}), random.random(5_000) < np.where(late, 0.3, 0.1)

    def flagged(metric, **params):
        return cls(metric, random_state=seed, **params).fit(X, y).flag(X)

    assert not flagged("recall_at_fpr", max_fpr=0.01).any()
    assert not flagged("recall_at_fpr", max_fpr=0.19).any()
    assert not flagged("precision_at_k", k=0.05).any()
    assert (flagged("precision_at_k", k=0.2) == late).all()
