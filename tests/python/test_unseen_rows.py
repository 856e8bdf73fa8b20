"""Customers with many rows, copies and counts: a fit must know which rows are new to it."""

import itertools

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import quick

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, Scorecard

ESTIMATORS = pytest.mark.parametrize("cls", [ExactBoostClassifier, ExactBoostEnsembler, Scorecard])


def noisy(rows, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 12))
    return X, X[:, 0] + 0.5 * X[:, 1] + random.logistic(size=rows) > 1


X, y = noisy(500, 0)
X_new, y_new = noisy(5_000, 1)
FIVE = np.random.default_rng(2).permutation(np.repeat(np.arange(500), 5))
SNAPSHOTS = X[FIVE] + 0.01 * np.random.default_rng(3).normal(size=(2_500, 12))


def loss(model):
    return log_loss(y_new, model.predict_proba(X_new)[:, 1])


def out_of_bag(model):
    return model.history_["out_of_bag"][model.history_["round"].index(model.n_rounds_)]


@ESTIMATORS
def test_groups_make_snapshots_as_good_as_one_row_each(cls):
    # One seed moves the ratio by 0.02.
    grouped = [cls(random_state=seed).fit(SNAPSHOTS, y[FIVE], groups=FIVE) for seed in range(5)]
    assert np.mean([*map(loss, grouped)]) < 1.03 * loss(cls(random_state=0).fit(X, y))


@pytest.mark.filterwarnings("ignore:many rows have near copies")
def test_without_groups_snapshots_flatter_the_fit():
    model = ExactBoostClassifier(random_state=0)
    assert out_of_bag(model.fit(SNAPSHOTS, y[FIVE])) > 0.9
    assert out_of_bag(model.fit(SNAPSHOTS, y[FIVE], groups=FIVE)) < model.score(X_new, y_new) + 0.05


def test_only_which_rows_share_a_label_matters():
    spellings = [
        FIVE,
        -FIVE / 3,
        pd.Series([f"customer {at}" for at in FIVE], dtype="category"),
        [(at % 7, str(at // 7)) for at in FIVE],
        np.datetime64("2020-01-01") + FIVE,
    ]
    fits = [quick().fit(SNAPSHOTS, y[FIVE], groups=each) for each in spellings]
    for fit in fits[1:]:
        assert_array_equal(fit.decision_function(X_new), fits[0].decision_function(X_new))


def test_groups_may_mix_classes_and_differ_in_size_on_a_wide_table():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(300), np.r_[400, random.integers(1, 12, 299)])
    # The columns tell the customer, and the customer tells the label. Neither helps with a new one.
    table = random.normal(size=(300, 60))[groups] + 0.01 * random.normal(size=(len(groups), 60))
    labels = random.random(len(groups)) < random.beta(0.3, 0.3, 300)[groups]
    weights = 1 / np.bincount(groups)[groups]
    model = ExactBoostClassifier(random_state=0).fit(table, labels, weights, groups=groups)
    assert out_of_bag(model) < 0.62
    assert model.predict_proba(random.normal(size=(500, 60)))[:, 1].std() < 0.12


def test_a_level_of_one_customer_is_rare_however_many_rows_it_has():
    table = pd.DataFrame({"x": SNAPSHOTS[:, 0], "customer": FIVE.astype(str)})
    model = quick(categorical_features=["customer"]).fit(table, y[FIVE], groups=FIVE)
    assert model.feature_importances_[1] == 0


@ESTIMATORS
def test_three_groups_are_enough(cls):
    assert loss(cls(random_state=0).fit(X, y, groups=np.arange(500) % 3)) < 0.6


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (np.arange(500) % 2, "too few groups"),
        (np.where(y, 0, np.arange(500)), "the event is in 1"),
        (np.arange(499), "499 values for 500 rows"),
        (np.r_[np.nan, np.arange(499)], "missing label"),
        ([None, *"ab" * 249, "c"], "missing label"),
        (np.zeros((500, 2)), "one label for each row"),
    ],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(X, y, groups=groups)


def test_groups_and_validation_rows_are_routed_through_a_pipeline():
    with sklearn.config_context(enable_metadata_routing=True):
        model = quick().set_fit_request(groups=True, X_val=True, y_val=True)
        steps = [("scale", StandardScaler()), ("model", model)]
        pipeline = Pipeline(steps, transform_input=["X_val"])
        pipeline.fit(100 * SNAPSHOTS, y[FIVE], groups=FIVE, X_val=100 * X_new, y_val=y_new)
        scale = pipeline[0].transform
        direct = quick().fit(
            scale(100 * SNAPSHOTS), y[FIVE], eval_set=(scale(100 * X_new), y_new), groups=FIVE
        )
        assert model.history_ == direct.history_
        folds = cross_validate(
            model,
            SNAPSHOTS,
            y[FIVE],
            cv=GroupKFold(2),
            params={"groups": FIVE},
            return_estimator=True,
        )
    assert max(map(out_of_bag, folds["estimator"])) < 0.8


def test_validation_rows_have_one_meaning_in_every_spelling():
    weights = np.arange(5_000) % 3
    named = quick().fit(X, y, X_val=X_new, y_val=y_new, sample_weight_val=weights)
    assert named.history_ == quick().fit(X, y, eval_set=[(X_new, y_new, weights)]).history_
    with pytest.raises(ValueError, match="not both"):
        quick().fit(X, y, eval_set=(X, y), X_val=X, y_val=y)
    with pytest.raises(ValueError, match="together"):
        quick().fit(X, y, X_val=X)


@ESTIMATORS
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_copies_fit_as_weights_do(cls, container):
    oversampled = np.r_[np.arange(500), np.random.default_rng(0).choice(np.flatnonzero(y), 400)]
    for rows in (np.repeat(np.arange(500), 5), oversampled):
        copied = cls(random_state=0).fit(container(X[rows]), y[rows])
        weighted = cls(random_state=0).fit(X, y, np.bincount(rows))
        assert loss(copied) < 1.02 * loss(weighted)


def test_copies_are_found_in_a_table_too_large_to_compare_whole():
    table, labels = noisy(4_000, 4)
    model = quick(n_rounds=300).fit(np.tile(table, (3, 1)), np.tile(labels, 3))
    assert out_of_bag(model) < model.score(X_new, y_new) + 0.03


@pytest.mark.parametrize("width", [3, 6])
def test_equal_rows_of_a_coarse_table_stay_independent(width):
    # With no noise, labels cannot tell these rows from copies. Joined, none could be predicted.
    table = np.random.default_rng(0).integers(2, size=(2_000, width))
    labels = (np.random.default_rng(1).permutation(2**width) % 2)[table @ 2 ** np.arange(width)]
    model = ExactBoostClassifier(random_state=0).fit(table, labels)
    assert log_loss(labels, model.predict_proba(table)) < 0.1


@pytest.mark.parametrize("cls", [ExactBoostClassifier, Scorecard])
@pytest.mark.parametrize("normalize", [False, True])
def test_a_grouped_table_gives_the_probabilities_of_its_rows(cls, normalize):
    random = np.random.default_rng(0)
    state, grade = random.integers(10, size=30_000), random.integers(5, size=30_000)
    chance = expit(0.12 * state + 0.3 * grade - 1.5)
    rows = pd.DataFrame({"state": np.array(list("abcdefghij"))[state], "grade": grade})
    counts = rows.assign(y=random.random(30_000) < chance).value_counts(normalize=normalize)
    cells = counts.index.to_frame(index=False)
    model = cls(random_state=0).fit(cells[list(rows)], cells["y"], counts.to_numpy())
    assert np.abs(model.predict_proba(rows)[:, 1] - chance).mean() < 0.02


@pytest.mark.parametrize(("cls", "n_levels"), [(ExactBoostClassifier, 20), (Scorecard, 3)])
def test_heavy_levels_are_not_rare(cls, n_levels):
    rates = np.linspace(0.05, 0.95, n_levels)
    table = pd.DataFrame({"level": np.repeat([f"l{at}" for at in range(n_levels)], 2)})
    labels, weights = np.tile([0, 1], n_levels), 1_000 * np.c_[1 - rates, rates].ravel()
    model = cls(random_state=0).fit(table, labels, weights)
    assert_allclose(model.predict_proba(table)[::2, 1], rates, atol=0.04)


def test_the_user_may_say_what_weights_mean():
    table = pd.DataFrame({"level": [f"l{at}" for at in range(200)]})
    labels, weights = np.arange(200) % 2, np.full(200, 50)
    assert (
        quick(count_weights=True, n_rounds=99).fit(table, labels, weights).score(table, labels)
        > 0.99
    )
    paired = np.repeat(X, 2, axis=0), np.tile([0, 1], 500), 1 + 50 * np.c_[~y, y].ravel()
    assert out_of_bag(quick(count_weights=False, n_rounds=300).fit(*paired)) < 0.8
    with pytest.raises(ValueError, match="no common unit"):
        quick(count_weights=True).fit(X, y, np.random.default_rng(0).uniform(0.1, 1, 500))


@pytest.mark.filterwarnings("error")
def test_survey_weights_and_soft_labels_are_not_counts():
    weights = np.random.default_rng(0).integers(100, 3_000, 500)
    heavy, light = (quick().fit(X, y, weights * scale) for scale in (1, 2.0**-20))
    assert_array_equal(heavy.decision_function(X_new), light.decision_function(X_new))
    soft = np.repeat(X, 2, axis=0), np.tile([0, 1], 500), 0.1 + 0.8 * np.c_[~y, y].ravel()
    assert quick().fit(*soft).history_ == quick(count_weights=False).fit(*soft).history_


@pytest.mark.parametrize("model", [ExactBoostEnsembler(), Scorecard(max_n_features=4)], ids=str)
def test_what_is_fitted_before_the_runs_earns_no_confidence_from_noise(model):
    losses = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        table, labels = random.random((2_400, 100)), random.random(2_400) < 0.5
        model.set_params(random_state=seed).fit(table[:400], labels[:400])
        losses.append(log_loss(labels[400:], model.predict_proba(table[400:])))
    assert np.mean(losses) < 0.71


@ESTIMATORS
def test_each_cell_of_binary_columns_gets_its_own_rate(cls):
    random = np.random.default_rng(0)
    table, cells = (
        random.integers(2, size=(20_000, 3)),
        np.array([*itertools.product([0, 1], repeat=3)]),
    )
    model = cls(random_state=0).fit(table, random.random(20_000) < expit(table @ [1.5, -1, 2] - 2))
    assert np.abs(model.predict_proba(cells)[:, 1] - expit(cells @ [1.5, -1, 2] - 2)).mean() < 0.015


@pytest.mark.parametrize("pos_label", [True, False])
def test_probabilities_hold_at_the_top_of_a_risk_that_levels_off(pos_label):
    random = np.random.default_rng(0)
    table = random.normal(size=(60_000, 4))
    chance = 0.6 * expit(2 * table.sum(axis=1) - 4)
    labels = (random.random(60_000) < chance) == pos_label
    rising = {0: 1 if pos_label else -1}
    model = ExactBoostClassifier(pos_label=pos_label, monotonic_cst=rising, random_state=0)
    scores = model.fit(table[:30_000], labels[:30_000]).decision_function(table[30_000:])
    risk = expit(scores if pos_label else -scores)
    top = np.argsort(-risk)[:1_500]
    assert risk[top].mean() == pytest.approx(chance[30_000:][top].mean(), abs=0.12)
    events = labels[30_000:] == pos_label
    assert roc_auc_score(events, risk) > roc_auc_score(events, chance[30_000:]) - 0.006
    few = table[30_000:30_200]
    assert_allclose(model.explain(few).sum(axis=1) + model.intercept_, scores[:200])
    assert (rising[0] * (model.decision_function(few + [0.3, 0, 0, 0]) - scores[:200])).min() >= 0
