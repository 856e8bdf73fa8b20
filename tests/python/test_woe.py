"""Weights of evidence as a step of a pipeline."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from synthetic import loans

from exactboost import Scorecard, WoETransformer

X, y = loans(2000)
X = X.assign(noise=np.random.default_rng(1).normal(size=2000), same=1.0)
EXPECTED_FAILURES = {
    f"check_sample_weight_equivalence_on_{kind}_data": "a weight adds no evidence, and a row does"
    for kind in ("dense", "sparse")
}


def test_every_column_gets_the_evidence_of_the_cards_bins():
    options = {"max_bins": 4, "special_values": {"debt": [-999]}}
    found = WoETransformer(**options).set_output(transform="pandas").fit(X, y).transform(X[5:])
    assert list(found) == list(X) and found.index.equals(X.index[5:])
    assert_array_equal(found.iloc[:, :3], Scorecard(**options).fit(X, y).woe(X[5:]))
    shares = pd.crosstab(found.home, y[5:], normalize="columns")
    assert_allclose(shares.index, np.log(shares[0] / shares[1]), atol=0.05)
    assert (found.same == 0).all()


def test_it_can_select_and_name_columns_in_a_pipeline():
    pipeline = make_pipeline(WoETransformer(select=True), LogisticRegression())
    assert cross_val_score(pipeline, X, y, scoring="roc_auc", cv=3).min() > 0.88
    assert pipeline.fit(X, y)[:-1].get_feature_names_out().tolist() == ["income", "debt", "home"]
    assert pipeline[0].transform(X[:1].assign(home="boat"))[0, 2] == 0


@pytest.mark.filterwarnings("ignore:no column is informative")
@parametrize_with_checks([WoETransformer()], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_estimator_checks(estimator, check):
    check(estimator)
