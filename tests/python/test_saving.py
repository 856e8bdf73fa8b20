"""Model files and pickles."""

import copy
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from synthetic import fixed, loans, quick

from exactboost import ExactBoostClassifier, load

X, y = loans()
OFF_DEFAULT = {
    "derived_features": False,
    "interaction_cst": [["income", "debt"], [2]],
    "metric": "precision_at_k",
    "k": 50,
    "max_fpr": 0.1,
    "effort": 2,
    "max_rules": 40,
    "pos_index": 0,
    "count_weights": False,
    "margin": 0.03,
    "n_estimators": np.int64(5),
    "n_rounds": 20,
    "subsample": 0.6,
    "max_features": 0.7,
    "max_depth": 2,
    "max_shift": 0.3,
    "max_samples": 0.7,
    "max_bins": 300,
    "search": "optimal",
    "auc_weight": 0.25,
    "early_stopping": True,
    "rescale": True,
    "categorical_features": ["branch"],
    "monotonic_cst": {0: 1, "debt": -1},
    "special_values": {"debt": [-999]},
    "time": "branch",
    "pos_label": "bad",
    "n_jobs": 2,
    "random_state": 2**63 + 5,
    "verbose": 1,
}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "model.json"
    quick().fit(X, y).save(path)
    return path


def test_every_option_survives_a_file_and_a_pickle(path):
    defaults = ExactBoostClassifier().get_params()
    assert all(OFF_DEFAULT[name] != default for name, default in defaults.items())
    table, labels = X.assign(branch=np.arange(len(y)) % 7), np.where(y == 1, "bad", "good")
    start = X["income"].fillna(0) / 2
    model = ExactBoostClassifier(**OFF_DEFAULT).fit(table, labels, y + 1, start)
    model.save(path)

    assert load(path).get_params() == OFF_DEFAULT | {"n_jobs": None, "verbose": 0}
    refitted = clone(load(str(path))).fit(table, labels, y + 1, start)
    for other in (load(path), pickle.loads(pickle.dumps(model)), copy.deepcopy(model), refitted):
        for method in ("decision_function", "predict_proba", "predict", "flag"):
            assert_array_equal(
                getattr(other, method)(table, start), getattr(model, method)(table, start)
            )
        assert other.score(table, labels, None, start) == model.score(table, labels, None, start)
        for name in (name for name in vars(model) if name.endswith("_")):
            assert_array_equal(getattr(other, name), getattr(model, name))


def test_a_file_from_rust_has_boolean_classes(path):
    model = quick("precision_at_k", k=60, pos_label=0).fit(X, y)
    model._model.with_estimator("null").save(path)
    loaded = load(path)
    assert_array_equal(loaded.predict(X), model.predict(X) == 1, strict=True)
    assert (loaded.metric, loaded.k, loaded.pos_label) == ("precision_at_k", 0.1, False)
    assert loaded.score(X, y == 1) == model.score(X, y)


def test_an_older_pickle_gains_what_was_added_since():
    model = fixed().fit(X, y)
    del model.max_bins, model.n_rounds_
    restored = pickle.loads(pickle.dumps(model))
    assert (restored.get_params()["max_bins"], restored.n_rounds_) == (255, 30)


def test_a_subclass_is_saved_as_the_class_it_extends(path):
    class Mine(ExactBoostClassifier):
        pass

    Mine("ks", n_estimators=2).fit(X, y).save(path)
    assert repr(load(path)) == "ExactBoostClassifier(metric='ks', n_estimators=2)"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: text.replace('"income"', '"outgo"'), "edited"),
        (lambda text: json.dumps(json.loads(text) | {"version": 99}), "version 99"),
        (lambda text: "[]", "not an exactboost model"),
    ],
)
def test_a_damaged_file_names_the_cause(path, damage, cause):
    path.write_text(damage(path.read_text()))
    with pytest.raises(ValueError, match=cause):
        load(path)


@pytest.mark.parametrize(
    "edit",
    [{"class": "Fitted"}, {"classes": [1, 0]}, {"classes": [1]}, {"dtype": "U9999"}, {"params": 1}],
)
def test_a_damaged_estimator_is_refused(path, edit):
    core = load(path)._model
    core.with_estimator(json.dumps(json.loads(core.estimator) | edit)).save(path)
    with pytest.raises(ValueError, match="invalid model file"):
        load(path)


def test_a_failed_save_leaves_the_earlier_file(path):
    resource = pytest.importorskip("resource")
    earlier, model = path.read_bytes(), quick(random_state=1).fit(X, y)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    with pytest.raises(NotFittedError):
        quick().save(path)
    assert path.read_bytes() == earlier
    assert list(path.parent.iterdir()) == [path]


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.json"):
        load(tmp_path / "absent.json")
