"""Threads, processes and interruption."""

import multiprocessing
import os
import signal
import threading
import time

import numpy as np
import pytest
from joblib import Parallel, delayed
from synthetic import METRICS, fixed, loans, numbers, quick

from exactboost import _core
from exactboost._threads import thread_limit

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


@pytest.mark.parametrize("n_estimators", [1, 9])
@pytest.mark.parametrize("metric", METRICS)
def test_one_seed_gives_one_file_on_any_number_of_threads(metric, n_estimators, tmp_path):
    X, y = loans(2_000)
    weights = np.random.default_rng(0).exponential(size=len(y))
    files = set()
    for n_jobs in (1, 2, 8):
        model = quick(metric, n_estimators=n_estimators, n_jobs=n_jobs).fit(X, y, weights)
        model.save(tmp_path / "model.json")
        files.add((tmp_path / "model.json").read_bytes())
    assert len(files) == 1


def fit_and_score():
    X, y = numbers(60_000)
    assert quick(n_jobs=2).fit(X[:500], y[:500]).score(X, y) > 0.8


@posix
def test_a_forked_child_can_fit_and_score():
    fit_and_score()
    child = multiprocessing.get_context("fork").Process(target=fit_and_score, daemon=True)
    child.start()
    child.join(timeout=60)
    child.kill()
    assert child.exitcode == 0


@posix
def test_ctrl_c_stops_a_long_fit_and_leaves_the_estimator_usable():
    X, y = numbers(5_000)
    model = fixed().fit(X, y)
    before = model.decision_function(X)
    sent = []

    # This thread can only run if the fit has released the GIL.
    def press():
        sent.append(time.monotonic())
        signal.raise_signal(signal.SIGINT)

    earlier_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, press).start()
    with pytest.raises(KeyboardInterrupt):
        model.set_params(n_estimators=200, n_rounds=100_000).fit(X, y)
    signal.signal(signal.SIGINT, earlier_handler)
    assert time.monotonic() - sent[0] < 1
    assert (model.decision_function(X) == before).all()
    model.set_params(n_estimators=8, n_rounds=30).fit(X, y)
    assert (model.decision_function(X) == before).all()


def test_fits_in_several_python_threads_agree():
    X, y = numbers()
    models = Parallel(4, prefer="threads")(delayed(quick().fit)(X, y) for _ in range(4))
    assert len({model.threshold_ for model in models}) == 1


def test_joblib_workers_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    limits = Parallel(2)(delayed(thread_limit)() for _ in range(2))
    assert sum(limits) <= max(2, _core.available_cores())


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_only_the_allowed_cores_count():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert thread_limit(-1) == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_n_jobs_counts_as_in_joblib(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    cores = _core.available_cores()
    assert [thread_limit(n) for n in (None, 3, -1, -2, -999)] == [1, 3, cores, max(1, cores - 1), 1]
