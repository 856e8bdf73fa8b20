"""Fits on a cluster of worker processes, on loopback."""

import os
import pickle
import signal
import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, roc_auc_score
from synthetic import METRICS, loans, numbers, quick

import exactboost
from exactboost import _core, metrics
from exactboost._inputs.tables import Dataset, Training, as_table
from exactboost.dask import DaskExactBoostClassifier

pytestmark = pytest.mark.slow

X, y = loans(4_000)
X_test, y_test = loans(4_000, seed=1)


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def spread(metric="auc", **params):
    defaults = {"n_estimators": 16, "n_rounds": 30, "random_state": 0}
    return DaskExactBoostClassifier(metric, **defaults | params)


def lazy(table=X, labels=y, **columns):
    frame = dd.from_pandas(table.assign(y=labels, **columns).reset_index(drop=True), npartitions=5)
    return frame[list(table)], frame["y"], *(frame[name] for name in columns)


@pytest.mark.parametrize("metric", METRICS)
def test_partitions_sorted_by_class_fit_as_well_as_a_local_table(metric):
    order = np.argsort(y)
    model = spread(metric).fit(*lazy(X.iloc[order], y[order]), rows_per_class=800)
    local = exactboost.ExactBoostClassifier(**model.get_params()).fit(X, y)
    assert model.score(X_test, y_test) > local.score(X_test, y_test) - 0.02
    assert model.predict_proba(X_test)[:, 1].mean() == pytest.approx(y_test.mean(), abs=0.02)
    assert model.flag(X_test).mean() == pytest.approx(local.flag(X_test).mean(), abs=0.08)
    assert model.n_estimators_ == 16


def test_empty_partitions_and_levels_that_only_one_partition_has():
    frame = X.assign(y=y, code=X["home"].map({"a": 7, "b": 8, "c": 9})).dropna(subset="home")
    groups = [group for _, group in frame.groupby("home")]
    pieces = [frame[:0], groups[0], frame[:0], *groups[1:]]
    frame = dd.from_map(
        lambda piece: piece.astype({"home": "category", "code": "category"}), pieces
    )
    for column, levels in {"home": ["a", "b", "c"], "code": [7, 8, 9]}.items():
        model = spread().fit(frame[[column]], frame["y"])
        a, b, c = model.predict_proba(pd.DataFrame({column: levels}))[:, 1]
        assert b > 0.5 > max(a, c)
        assert model.predict(frame[[column]]).compute().shape == (len(frame),)
    # The codes stayed categories: a number next to 8 is an unseen level, like any other.
    near, far = model.decision_function(pd.DataFrame({"code": [8.001, -100]}))
    assert near == far


def test_a_rare_class_is_not_overconfident_though_every_task_sees_most_of_it():
    features = np.random.default_rng(0).normal(size=(20_000, 10))
    labels = np.arange(20_000) < 200
    model = spread(n_rounds=100, max_depth=4)
    model.fit(da.from_array(features, (4_000, 3)), da.from_array(labels, 7_000), rows_per_class=500)
    chances = model.predict_proba(np.random.default_rng(1).normal(size=(5_000, 10)))[:, 1]
    assert chances.mean() == pytest.approx(0.01, abs=0.003)
    assert np.quantile(chances, 0.99) < 0.025
    assert model.history_["train"][0] > 0.66 > 0.6 > model.history_["out_of_bag"][0]


def test_weights_constraints_and_special_values_hold():
    weights = np.where(y == 1, 5.0, 1.0)
    options = {"monotonic_cst": {"income": 1, "debt": 1}, "special_values": [-999], "max_depth": 3}
    model = spread(**options).fit(*lazy(weight=weights), rows_per_class=800)
    mean_chance = np.average(model.predict_proba(X)[:, 1], weights=weights)
    assert mean_chance == pytest.approx(np.average(y, weights=weights), abs=0.02)
    for column in ("income", "debt"):
        rows = X_test.loc[np.repeat(range(30), 40)]
        rows = rows.assign(**{column: np.tile(np.linspace(-3, 3, 40), 30)})
        assert (np.diff(model.decision_function(rows).reshape(30, 40)) >= 0).all()
    no_record, lowest = (model.decision_function(X.assign(debt=debt)) for debt in (-999, -998))
    assert np.mean(no_record - lowest) > 1


def test_k_counts_all_the_rows_and_pos_label_is_the_event():
    labels = np.where(y == 1, "bad", "good")
    model = spread("precision_at_k", k=400, pos_label="bad").fit(
        *lazy(X, labels), rows_per_class=800
    )
    flagged = model.flag(X_test)
    assert flagged.mean() == pytest.approx(0.1, abs=0.03)
    assert y_test[flagged].mean() > 0.9
    assert model.predict_proba(X_test)[:, 0].mean() == pytest.approx(y_test.mean(), abs=0.02)


def test_init_score_and_eval_set():
    start, test_start = -X["income"].fillna(0), -X_test["income"].fillna(0)
    rest, test_rest = X[["debt", "home"]], X_test[["debt", "home"]]
    features, labels, lazy_start = lazy(rest, start=start)
    model = spread()
    model.fit(features, labels, None, lazy_start, eval_set=(test_rest, y_test, None, test_start))
    score = model.score(test_rest, y_test, init_score=test_start)
    assert score == pytest.approx(model.history_["eval"][0], abs=1e-4)
    assert score > metrics.auc(y_test, test_start) + 0.1
    lazy_scores = model.decision_function(features, lazy_start)
    assert_array_equal(lazy_scores.compute(), model.decision_function(rest, start))
    with pytest.raises(ValueError, match="with an init_score"):
        model.predict(features)


def test_predictions_are_lazy_and_equal_the_local_model(tmp_path):
    features, labels, weights = lazy(X, np.where(y == 1, "yes", "no"), weight=y + 1.0)
    model = spread().fit(features, labels)
    model.save(tmp_path / "model.json")
    local = model.to_local()
    for other in (local, exactboost.load(tmp_path / "model.json")):
        assert type(other) is exactboost.ExactBoostClassifier
        for method in ("decision_function", "predict_proba", "predict", "flag"):
            result = getattr(model, method)(features)
            assert result.numblocks[0] == 5
            assert_array_equal(result.compute(), getattr(other, method)(X), strict=True)
    assert model.score(features, labels, weights) == local.score(X, labels.compute(), y + 1.0)
    assert pickle.loads(pickle.dumps(model)).threshold_ == model.threshold_
    assert_allclose(local.explain(X).sum(axis=1) + local.intercept_, local.decision_function(X))

    unreadable = features.map_partitions(lambda part: 1 / 0, meta=X[:0])
    result = model.predict(unreadable)
    with pytest.raises(ZeroDivisionError):
        result.compute()


def test_parquet_files_fit_and_take_their_scores_as_a_column(tmp_path):
    dd.from_pandas(X.assign(y=y), npartitions=12).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    frame = frame[frame["debt"] < 2]
    features = frame[list(X)]
    model = spread().fit(features, frame["y"])
    scored = frame.assign(score=model.decision_function(features)).compute()
    assert_array_equal(scored["score"], model.decision_function(scored[list(X)]))
    assert metrics.auc(scored["y"], scored["score"]) > 0.9


def test_dense_and_sparse_arrays_give_one_model():
    features, labels = numbers(1_000)
    dense, lazy_labels = da.from_array(features.clip(0), (300, 2)), da.from_array(labels, 400)
    sparse = dense.rechunk({1: -1}).map_blocks(scipy.sparse.csr_matrix)
    first, second = (spread().fit(each, lazy_labels).flag(each) for each in (dense, sparse))
    assert first.shape == (1_000,)
    assert_array_equal(first.compute(), second.compute())


@pytest.mark.parametrize("n_estimators", [1, 5])
def test_a_single_positive_fits(n_estimators):
    labels = X["debt"] == X["debt"].max()
    model = spread(n_estimators=n_estimators).fit(*lazy(X, labels))
    assert model.n_estimators_ == n_estimators
    assert model.score(X, labels) > 0.9


def test_the_merged_model_is_the_mean_of_its_members():
    def training(table, labels):
        return Training(Dataset(as_table(table), labels == 1, None), pytest.fail)

    params = {"metric": "auc", "n_estimators": 3, "n_rounds": 30, "max_depth": 3}
    bins = _core.survey(params, training(X, y))["bins"]
    # The second member never sees a missing value, or the level "c".
    narrow = X.notna().all(axis=1) & (X["home"] != "c")
    samples = training(X, y), training(X[narrow], y[narrow])
    members = [_core.fit_member(params, sample, bins) for sample in samples]
    merged = _core.merge_members(members, samples[0], np.ones((len(y), 2), bool), [1, 1], False)
    expected = np.mean([member.decision_function(as_table(X_test)) for member in members], axis=0)
    assert_allclose(merged.decision_function(as_table(X_test)), expected, atol=1e-4)


class KillOnce(WorkerPlugin):
    """Kills the first worker that starts to train, along with the samples that it holds."""

    def __init__(self, marker):
        self.marker = marker

    def transition(self, key, start, finish, **details):
        if finish == "executing" and str(key).startswith("fit_member"):
            try:
                self.marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_changes_nothing(client, tmp_path):
    spread().fit(*lazy(), rows_per_class=800).save(tmp_path / "calm.json")
    before = set(client.run(os.getpid).values())
    client.register_plugin(KillOnce(tmp_path / "killed"), name="kill")
    spread().fit(*lazy(), rows_per_class=800).save(tmp_path / "disturbed.json")
    client.wait_for_workers(2, timeout=120)
    client.unregister_worker_plugin("kill")
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert (tmp_path / "disturbed.json").read_text() == (tmp_path / "calm.json").read_text()


def test_warnings_and_progress_reach_the_client(capsys):
    with pytest.warns(UserWarning, match='"outcome" predicts y almost perfectly'):
        spread(verbose=1).fit(*lazy(X.assign(outcome=y)), n_tasks=2)
    assert "4/4" in capsys.readouterr().err


def test_bad_input_names_the_cause():
    features, labels = lazy()
    unreadable = labels.map_partitions(lambda part: 1 / 0, meta=("y", int))
    cases = [
        (spread(max_depth=0), (features, unreadable), "invalid max_depth"),
        (spread(pos_label=2), (features, labels), "invalid pos_label"),
        (spread("precision_at_k", k=4_001), (features, labels), "invalid k"),
        (spread(), (X, y), "X must be a Dask"),
        (spread(), (features, y), "y must be a Dask"),
        (spread(), (features, labels.repartition(npartitions=2)), "partitioned alike"),
        (spread(), (features[features["debt"] > 0], labels), "partitioned alike"),
        (spread(), (features, labels * 0), "one class"),
        (spread(), (features, labels, labels), "one class with any weight"),
        (spread(), (features, labels, -labels), "sample_weight"),
        (spread(), lazy(X, np.arange(4_000) // 1_600), "3 classes"),
        (spread(), lazy(X, np.where(y == 1, 1, np.nan)), "NaN"),
    ]
    for model, data, cause in cases:
        with pytest.raises((ValueError, TypeError), match=cause):
            model.fit(*data)


def test_without_dask_the_import_says_what_to_install():
    code = "import sys; sys.modules['dask'] = None; import exactboost; import exactboost.dask"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "dask[dataframe,distributed]"' in run.stderr.splitlines()[-1]


def test_groups_and_copies_that_span_partitions_do_not_flatter_the_model():
    customers = np.random.default_rng(0).permutation(np.repeat(np.arange(400), 5))
    table, labels = X.iloc[customers], y[customers]
    jitter = table.assign(income=table["income"] + np.linspace(0, 0.01, 2_000))
    *snapshots, groups = lazy(jitter, labels, customer=[f"c{at}" for at in customers])
    models = (
        spread(n_rounds=200).fit(*snapshots, groups=groups),
        spread(n_rounds=200).fit(*lazy(table, labels)),
    )
    local = quick(n_rounds=200).fit(X[:400], y[:400])
    for model in models:
        assert model.history_["out_of_bag"][0] < model.score(X_test, y_test) + 0.03
        assert log_loss(y_test, model.predict_proba(X_test)) < 1.15 * log_loss(
            y_test, local.predict_proba(X_test)
        )


def test_counts_give_each_level_its_rate():
    rates = np.linspace(0.05, 0.95, 60)
    table = pd.DataFrame({"level": np.repeat([f"l{at}" for at in range(60)], 2)})
    parts = lazy(table, np.tile([0, 1], 60), w=500 * np.c_[1 - rates, rates].ravel())
    model = spread(n_rounds=100).fit(*parts, n_tasks=2)
    assert np.abs(model.predict_proba(table)[::2, 1] - rates).mean() < 0.02


FRAMES = {
    "merge": lambda frame: frame.drop(columns="debt").merge(
        frame[["id", "debt"]].repartition(npartitions=3), on="id"
    ),
    "shuffle": lambda frame: frame.shuffle("id"),
    "sort": lambda frame: frame.sort_values("id", ascending=False),
    "concat": lambda frame: dd.concat([frame, frame[frame["debt"] > 0]]),
    "repartition": lambda frame: frame.repartition(npartitions=2),
}


@pytest.mark.parametrize("maker", FRAMES)
def test_scores_are_assigned_to_their_own_rows(maker):
    frame = FRAMES[maker](dd.from_pandas(X.assign(id=range(len(X)), y=y), npartitions=5))
    model = spread().fit(frame[list(X)], frame["y"], n_tasks=2)
    table, local = frame[list(X)], model.to_local()
    scores = model.decision_function(table)
    assert isinstance(scores, da.Array)
    found = frame.assign(
        s=scores,
        p=model.predict_proba(table)[:, 1],
        f=model.flag(frame),
        odds=(100 - 2 * np.exp(scores) + scores).round(1),
    ).compute()
    assert_array_equal(found["s"], local.decision_function(found))
    assert_array_equal(found["p"], local.predict_proba(found)[:, 1])
    assert_array_equal(found["odds"], (100 - 2 * np.exp(found["s"]) + found["s"]).round(1))
    assert_array_equal(found["f"], local.flag(found))
    assert_array_equal(np.sort(scores.compute()), np.sort(found["s"]))
    assert local.score(X_test, y_test) > 0.89


def test_orders_long_codes_and_labels_reach_every_task():
    grades = ["low", "fair", "high"]
    grade = pd.Categorical.from_codes(y + np.arange(4_000) % 2, grades, ordered=True)
    table = pd.DataFrame({10: grade, 20: 2**60 + (y ^ (np.arange(4_000) % 5 == 0))})
    frame = dd.from_pandas(table.assign(y=y, day=np.arange(4_000) // 100), npartitions=3)
    model = spread(monotonic_cst={10: 1}, categorical_features=[20])
    model.fit(frame[[10, 20]], frame["y"], time=frame["day"], n_tasks=2)
    rows = pd.DataFrame({20: [2**60] * 3 + [2**60 + 1], 10: [*grades, "HIGH"]})
    assert np.diff(model.decision_function(dd.from_pandas(rows)).compute()).min() > 0


def test_partitions_whose_rows_are_in_another_order_are_refused():
    table, labels = lazy()
    with pytest.raises(ValueError, match="same index in different orders"):
        spread().fit(table, labels.map_partitions(lambda part: part[::-1]))


def test_explain_is_lazy():
    table, labels = lazy()
    model = spread().fit(table, labels, n_tasks=2)
    assert_array_equal(model.explain(table).compute(), model.explain(X))


def test_max_rules_holds_on_any_metric():
    model = spread(metric="partial_auc", max_fpr=0.2, max_rules=40).fit(*lazy())
    assert len(model.rule_table()["rule"]) <= 41
    expected = roc_auc_score(y, model.decision_function(X), max_fpr=0.2)
    assert model.score(*lazy()) == pytest.approx(expected) and expected > 0.75


def test_the_tasks_agree_on_derived_columns():
    rng = np.random.default_rng(0)
    days = np.datetime64("2020-01-01") + rng.integers(1_000, size=4_000)
    table = pd.DataFrame({"a": rng.normal(size=4_000), "b": rng.normal(size=4_000), "day": days})
    labels = rng.logistic(size=4_000) < 3 * table.a * table.b + 3 * (table.day.dt.day_of_week > 4)
    model = spread().fit(*lazy(table, labels), n_tasks=2)
    assert {"a * b", "weekday(day)"} <= {it.name for it in model.derived_features_}
    assert model.score(table, labels) > 0.85
    scores = model.decision_function(lazy(table, labels)[0]).compute()
    assert_array_equal(scores, model.to_local().decision_function(table))


def test_a_policys_count_holds_across_the_partitions():
    model = spread().fit(*lazy()).with_policy(value="amount", cost=5, count=7, per="team")
    random = np.random.default_rng(0)
    rows = X_test.assign(amount=random.lognormal(3, 1, len(X_test)), team=X_test.index % 9)
    frame = dd.from_pandas(rows, npartitions=5)
    assert_array_equal(model.flag(frame).compute(), model.flag(rows))
    assert_array_equal(frame.assign(flag=model.flag(frame)).compute().flag, model.flag(rows))
    assert_array_equal(model.expected_value(frame).compute(), model.expected_value(rows))
    tied = dd.from_pandas(
        rows.iloc[[model.expected_value(rows).argmax()] * 50].reset_index(drop=True), 5
    )
    assert model.flag(tied).sum().compute() == 7
