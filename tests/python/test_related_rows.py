"""Equal rows, near copies, counts and weights: a wrong guess about them must cost little."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.neighbors import NearestNeighbors
from synthetic import linear

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, Scorecard

X, y = linear(800)
X_new, y_new = linear(10_000, 1)
BASE_LOSS = log_loss(y_new, np.full(len(y_new), y_new.mean()))


def model(**params):
    return ExactBoostClassifier(random_state=0, **params)


def loss(fitted, rows=X_new, labels=y_new):
    return log_loss(labels, fitted.predict_proba(rows)[:, 1])


@pytest.mark.filterwarnings("ignore:many rows have near copies")
@pytest.mark.parametrize("with_hour", [False, True])
def test_sales_of_a_catalogue_are_independent_rows(with_hour):
    random = np.random.default_rng(0)
    products = pd.DataFrame(random.normal(size=(300, 5))).add_prefix("x")
    rate = np.where(random.random(300) < 0.3, 0.97, 0.01)

    def sales():
        sold = random.integers(300, size=10_000)
        rows = products.iloc[sold].reset_index(drop=True)
        rows = rows.assign(hour=random.random(10_000)) if with_hour else rows
        return rows, random.random(10_000) < rate[sold]

    assert model().fit(*sales()).score(*sales()) > 0.965


@pytest.mark.parametrize("cls", [ExactBoostClassifier, ExactBoostEnsembler])
@pytest.mark.parametrize("change", ["month", "noise", "both, shuffled"])
@pytest.mark.filterwarnings("ignore:many rows have near copies")
def test_snapshots_without_groups_still_beat_the_base_rate(cls, change):
    random = np.random.default_rng(2)
    rows, labels, later = pd.concat([X] * 5, ignore_index=True), np.tile(y, 5), X_new
    if change != "month":
        rows += random.normal(0, 0.05, rows.shape)
    if change != "noise":
        rows, later = rows.assign(month=np.repeat(range(5), len(X))), X_new.assign(month=4)
    order = random.permutation(len(rows)) if "shuffled" in change else np.arange(len(rows))
    fitted = cls(random_state=0).fit(rows.iloc[order], labels[order])
    assert loss(fitted, later) < BASE_LOSS


def test_near_copies_leave_the_ranking_alone_and_name_the_cure():
    random = np.random.default_rng(2)
    rows, again = (pd.concat([X] * 5) + random.normal(0, 0.05, (4_000, 8)) for _ in range(2))
    with pytest.warns(UserWarning, match="pass groups"):
        fitted = model().fit(rows, np.tile(y, 5))
    assert fitted.score(again, np.tile(y, 5)) > 0.97


@pytest.mark.parametrize("cls", [ExactBoostClassifier, Scorecard])
@pytest.mark.parametrize("count", [100, 400])
@pytest.mark.filterwarnings("ignore:many rows have near copies")
def test_rows_made_by_smote_rank_no_worse_than_with_gradient_boosting(cls, count):
    random, events = np.random.default_rng(0), X[y == 1].to_numpy()
    near = NearestNeighbors(n_neighbors=5).fit(events).kneighbors()[1]
    first = random.integers(len(events), size=count)
    second = near[first, random.integers(5, size=count)]
    made = events[first] + random.random((count, 1)) * (events[second] - events[first])
    rows, labels = np.r_[X.to_numpy(), made], np.r_[y, np.ones(count, int)]
    ours, theirs = (
        roc_auc_score(y_new, it.fit(rows, labels).decision_function(X_new.to_numpy()))
        for it in (cls(random_state=0), HistGradientBoostingClassifier(random_state=0))
    )
    assert ours > theirs - 0.005


@pytest.mark.parametrize("cls", [ExactBoostClassifier, Scorecard])
def test_measurements_and_amounts_that_lie_on_lines_are_fitted(cls):
    random = np.random.default_rng(3)
    is_wide = random.random(800) < 0.45
    lengths = (4 + random.normal(size=(800, 3)) * np.where(is_wide, 1.3, 0.3)[:, None]).round(1)
    net = random.lognormal(4, 1, 800).round(2)
    invoices = np.c_[net, 0.19 * net, 1.19 * net * (1 - is_wide * random.uniform(0.2, 0.6, 800))]
    for rows in (lengths, invoices):
        assert roc_auc_score(is_wide, cls().fit(rows, is_wide).decision_function(rows)) > 0.55


@pytest.mark.parametrize("cls", [ExactBoostClassifier, Scorecard])
@pytest.mark.parametrize("months", [2, 12])
def test_counts_of_several_months_give_their_rates(cls, months):
    random, rates = np.random.default_rng(0), np.linspace(0.05, 0.7, 8)

    def counted():
        shop = random.integers(8, size=50_000 // months)
        rows = pd.DataFrame({"shop": shop.astype(str), "y": random.random(len(shop)) < rates[shop]})
        return rows.value_counts().reset_index()

    cells = pd.concat([counted() for _ in range(months)], ignore_index=True)
    fitted = cls(random_state=0, categorical_features=["shop"])
    fitted.fit(cells[["shop"]], cells["y"], cells["count"])
    found = fitted.predict_proba(pd.DataFrame({"shop": np.arange(8).astype(str)}))[:, 1]
    assert np.abs(found - rates).mean() < 0.02


def test_survey_weights_on_a_coarse_table_are_not_counts():
    survey = linear(1_500, columns=5)[0].round().clip(-2, 2).assign(y=linear(1_500, columns=5)[1])
    survey, (later, labels) = survey.drop_duplicates(), linear(10_000, 1, columns=5)
    weights = np.random.default_rng(2).integers(500, 1_500, len(survey))
    rows, later = survey.drop(columns="y"), later.round().clip(-2, 2)
    guessed, told = (model(count_weights=it).fit(rows, survey.y, weights) for it in (None, False))
    assert loss(guessed, later, labels) == loss(told, later, labels) < 0.58


def test_weights_that_may_be_counts_or_not_are_only_weights():
    random = np.random.default_rng(0)
    shop = np.repeat(np.arange(40), np.tile([4, 3], 20))
    labels = np.tile([0, 1, 0, 1, 0, 0, 1], 20)
    weights = np.r_[1, random.integers(1, 200, len(shop) - 1)]
    guessed, told = (
        model(count_weights=it).fit(shop[:, None], labels, weights) for it in (None, False)
    )
    assert_array_equal(guessed.predict_proba(shop[:, None]), told.predict_proba(shop[:, None]))


@pytest.mark.parametrize("scale", [1, 20, "whole"])
def test_rejected_applicants_entered_with_each_label_are_one_row(scale):
    rejected = linear(800, 2)[0]
    chance = expit(0.6 * (rejected.x0 + rejected.x1 - rejected.x2) - 1).to_numpy()
    soft = np.r_[chance, 1 - chance]
    soft = np.round(20 * soft) if scale == "whole" else scale * soft
    rows, labels = pd.concat([X, rejected, rejected]), np.r_[y, np.ones(800), np.zeros(800)]
    weights = np.r_[np.full(800, 1 if scale == 1 else 20), soft]
    assert loss(model().fit(rows, labels, weights)) < 0.55


@pytest.mark.parametrize("params", [{"max_samples": 1.0}, {"n_estimators": 1, "n_rounds": 2_000}])
def test_runs_on_every_row_are_calibrated_on_unseen_ones(params):
    fitted = model(**params).fit(X, y)
    chance = fitted.predict_proba(X_new)[:, 1]
    assert roc_auc_score(y_new, chance) > 0.62
    assert loss(fitted) < (0.57 if "max_samples" in params else BASE_LOSS)


def test_soft_labels_on_coarse_columns_are_fitted():
    random = np.random.default_rng(0)
    X = random.integers(2, size=(1_000, 3))
    chance = (0.2 + 0.4 * X[:, 0] + random.uniform(-0.1, 0.1, 1_000)).round(9)
    labels, weights = np.repeat([1, 0], 1_000), np.r_[chance, 1 - chance]
    model = ExactBoostClassifier(random_state=0).fit(np.r_[X, X], labels, weights)
    assert np.abs(model.predict_proba(X)[:, 1] - 0.2 - 0.4 * X[:, 0]).mean() < 0.03
