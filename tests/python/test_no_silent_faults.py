"""Columns, settings and files as users really have them: the right result, or a message."""

import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from synthetic import loans, numbers, quick

from exactboost import Scorecard, evaluation, load

X, y = loans()
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and loader")


def run(code, **environment):
    options = {"capture_output": True, "text": True, "env": os.environ | environment}
    done = subprocess.run([sys.executable, "-c", code], **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "options", [{}, {"categorical_features": ["note"]}, {"special_values": [0]}]
)
def test_a_column_that_was_empty_takes_any_type_later(options):
    model = quick(**options).fit(X.assign(note=None), y)
    for note in ("text", 3.0):
        assert_array_equal(
            model.decision_function(X.assign(note=note)),
            model.decision_function(X.assign(note=None)),
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_text_that_the_fit_cannot_use_is_named(dtype):
    days = pd.date_range("2020", periods=300).strftime("%d/%m/%Y").repeat(2)
    dates, cases = (
        X.assign(note=pd.Series(note).astype(dtype))
        for note in (days, [f"case {at}" for at in range(600)])
    )
    for model in (quick(), Scorecard()):
        with pytest.raises(ValueError, match='column "note" holds dates'):
            model.fit(dates, y)
        with pytest.warns(UserWarning, match='column "note" is text, and 100%'):
            model.fit(cases, y)
    for table in (dates, cases):
        quick(categorical_features=["note"]).fit(table, y)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.from_pandas, pa.table])
def test_columns_are_matched_by_name(make):
    model = quick().fit(X.assign(unused=1.0), y)
    expected = model.decision_function(X.assign(unused=1.0))
    other = make(X[["home", "debt", "income"]].assign(id=range(600), day=pd.Timestamp("2020")))
    assert_array_equal(model.decision_function(other), expected)
    assert_array_equal(model.explain(other), model.explain(X.assign(unused=1.0)))
    assert (
        quick().fit(X, y, eval_set=(other, y)).history_
        == quick().fit(X, y, eval_set=(X, y)).history_
    )
    with pytest.raises(ValueError, match="missing:\n- debt"):
        model.predict(make(X.drop(columns="debt")))


def test_odd_types_and_names_work():
    values = 2**60 + 2**20 * np.arange(200)
    frames = [
        pd.DataFrame({"a": pd.array([*values[:-1], None], dtype="int64[pyarrow]")}),
        pl.DataFrame({"^a.*$": values, "ab": ["x", "y"] * 100, "*": ["u"] * 200}),
    ]
    for frame in frames:
        assert quick().fit(frame, np.arange(200) >= 100).score(frame, np.arange(200) >= 100) > 0.99


@pytest.mark.parametrize("value", ["\ud800", 10**400])
def test_a_value_that_cannot_be_read_names_its_column(value):
    column = np.array([value, "a" if isinstance(value, str) else 1] * 5, dtype=object)
    with pytest.raises(ValueError, match="column 'odd'"):
        quick().fit(pd.DataFrame({"odd": pd.Series(column, dtype=object)}), [0, 1] * 5)
    with pytest.raises(ValueError, match="column 0"):
        quick().fit(column[:, None], [0, 1] * 5)


@pytest.mark.parametrize("make", [list, np.array, pd.Series, pl.Series, pd.Categorical])
def test_psi_of_text(make):
    expected, actual = make(["a"] * 50 + ["b"] * 50), make(["b"] * 20 + ["a"] * 80)
    assert evaluation.psi(expected, actual) == pytest.approx(0.3 * np.log(0.8 / 0.5 / (0.2 / 0.5)))
    table = evaluation.stability_table(expected, ["a", "c", None, np.nan])
    assert table["level"].tolist() == ["a", "b", "c", None]
    assert table["actual_share"].tolist() == [0.25, 0, 0.25, 0.5]
    with pytest.raises(TypeError, match="text, and the other numbers"):
        evaluation.psi(expected, [1, 2])


def test_psi_of_categories_that_are_numbers():
    table = evaluation.stability_table(pd.Categorical([1, 2, 3]), pd.Categorical([1, 2, 4, None]))
    assert table["level"].tolist() == ["1", "2", "3", "4", None]


@pytest.mark.parametrize("gaps", [True, False])
def test_a_cards_psi_sees_a_renamed_level(gaps):
    table = X if gaps else X.assign(home=X["home"].fillna("a"))
    card = Scorecard(random_state=0).fit(table, y)
    for level in "abc":
        found = pd.DataFrame(card.psi(table, table.replace({"home": {level: "renamed"}})))
        assert found.set_index("feature")["psi"].round(1).gt(1).to_dict() == {
            "income": False,
            "debt": False,
            "home": True,
        }


@pytest.mark.parametrize("make", [quick, Scorecard])
def test_flags_files_and_pickles_follow_a_threshold_that_was_set(make, tmp_path):
    model = make().fit(X, y)
    model.threshold_ = 1.5
    model.save(tmp_path / "model.json")
    for each in (model, load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert each.threshold_ == 1.5
        assert_array_equal(each.flag(X), model.decision_function(X) >= 1.5)
    with pytest.raises(ValueError, match="threshold"):
        model.threshold_ = np.nan


def test_a_threshold_set_in_an_earlier_releases_pickle_is_followed():
    model, fitted = quick(), quick().fit(X, y)
    model.__setstate__(vars(fitted) | {"threshold_": 1.5})
    assert_array_equal(model.flag(X), fitted.decision_function(X) >= 1.5)


@pytest.mark.filterwarnings("error")
def test_a_very_short_shift_takes_effect():
    tiny, usual = (quick(max_shift=it).fit(X, y).decision_function(X) for it in (0.001, 0.025))
    assert 0.5 < np.corrcoef(tiny, usual)[0, 1] < 0.999


@linux
@pytest.mark.slow
def test_a_seed_gives_one_model_whichever_maths_routines_the_system_picks():
    code = """
import hashlib, pickle, numpy as np, exactboost as eb
X = np.random.default_rng(0).random((6000, 4))
y = X[:, 0] * X[:, 1] > X[:, 2]
for cls in (eb.ExactBoostClassifier, eb.ExactBoostEnsembler, eb.Scorecard):
    few = {} if cls is eb.Scorecard else {"n_estimators": 6, "n_rounds": 40}
    model = cls(random_state=0, **few).fit(X[:, :2], y)
    print(hashlib.sha256(pickle.dumps(model._model)).hexdigest())
"""
    assert run(code) == run(code, GLIBC_TUNABLES="glibc.cpu.hwcaps=-AVX2,-FMA,-AVX512F")


def test_save_respects_permissions_and_links(tmp_path):
    model, locked, link = quick().fit(X, y), tmp_path / "locked.json", tmp_path / "link.json"
    locked.write_text("mine")
    locked.chmod(0o444)
    with pytest.raises(PermissionError):
        model.save(locked)
    assert locked.read_text() == "mine"
    link.symlink_to("target.json")
    model.save(link)
    assert link.is_symlink() and load(tmp_path / "target.json").n_features_in_ == 3
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError):
        model.save(tmp_path / "loop")


def test_labels_that_a_file_cannot_hold_are_refused(tmp_path):
    model = quick().fit(X, np.array([10**30, 10**30 + 1], dtype=object)[y])
    with pytest.raises(TypeError, match="use pickle"):
        model.save(tmp_path / "model.json")
    assert not (tmp_path / "model.json").exists()


def test_a_byte_order_mark_is_passed_over(tmp_path):
    model, path = quick().fit(X, y), tmp_path / "model.json"
    model.save(path)
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8-sig")
    assert_array_equal(load(path).decision_function(X), model.decision_function(X))


@linux
@pytest.mark.parametrize("width", [2_000_000, 10_000_000])
@pytest.mark.slow
def test_a_table_too_wide_for_the_memory_does_not_abort(width):
    run(
        f"""
import resource, scipy.sparse, exactboost
resource.setrlimit(resource.RLIMIT_AS, (3_500_000_000, 3_500_000_000))
try:
    X = scipy.sparse.csr_matrix((4, {width}))
    exactboost.ExactBoostClassifier(n_jobs=2).fit(X, [0, 1, 0, 1])
except MemoryError:
    assert {width} > 2_000_000
""",
        OPENBLAS_NUM_THREADS="1",
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_signals_are_handled_while_scoring():
    model, handled = quick(n_estimators=40, n_rounds=1_000, n_jobs=1).fit(*numbers()), []

    def interrupt_the_third_time(*_):
        # A call that ignored signals would see them as one, once it had ended.
        handled.append(True)
        if len(handled) == 3:
            raise KeyboardInterrupt

    earlier = signal.signal(signal.SIGALRM, interrupt_the_third_time)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.flag(np.broadcast_to(np.zeros(4), (20_000_000, 4)))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
