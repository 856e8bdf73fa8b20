"""The classifier for Dask: it builds the task graphs, and never holds the rows."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import dask.array as da
import numpy as np
from dask import delayed
from distributed import Client, as_completed, get_client
from numpy.typing import DTypeLike

from .. import _core
from .._estimators.classifier import ExactBoostClassifier
from .._estimators.fitted import on_one_model
from .._estimators.habits import advising
from .._estimators.parameters import with_parameters
from .._estimators.progress import progress_bar
from .._inputs.arrays import optional_vector
from .._inputs.eval_set import eval_dataset
from .._inputs.event import resolve_event
from .._inputs.labels import match_labels
from .._inputs.params import core_params
from .._inputs.tables import as_table
from .._warnings import warn
from . import _census
from ._job import Job
from ._partitions import (
    Collection,
    Lazy,
    Rows,
    check_lengths,
    empty_like,
    is_collection,
    once,
    partitions,
)
from ._scores import FrameScores

RUNS_PER_TASK = 8


@with_parameters
class DaskExactBoostClassifier(ExactBoostClassifier):
    """An `ExactBoostClassifier`, with the same parameters, that fits on a Dask cluster.

    ``n_estimators`` is by default 8 for each task, times ``effort``. The tasks share ``max_rules``
    equally. ``max_samples`` is a share of a task's sample, and ``n_jobs`` the threads of a task: by
    default, its worker's.

    Given a Dask frame or array, `decision_function`, `predict_proba`, `predict`, `flag` and
    `explain` return a lazy Dask array. Given a table in memory, every method acts as the local
    classifier's.
    """

    @advising
    def fit(
        self,
        X: Collection,
        y: Collection,
        sample_weight: Collection | None = None,
        init_score: Collection | None = None,
        eval_set: Sequence[Any] | None = None,
        *,
        groups: Collection | None = None,
        time: Collection | None = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
        client: Client | None = None,
        n_tasks: int = 8,
        rows_per_class: int = 50_000,
    ) -> Self:
        """Trains the model, in two passes over the partitions.

        Parameters
        ----------
        X : Dask frame or array
        y, sample_weight, init_score, groups, time : Dask series or arrays
            Partitioned like X. A group may span partitions.
        eval_set, X_val, y_val, sample_weight_val : optional
            As for the local classifier, and in memory: every task gets a copy.
        client : distributed.Client, optional
            By default, the current one.
        n_tasks : int, default=8
            The tasks that share the runs. Each trains on its own sample.
        rows_per_class : int, default=50_000
            About the most rows of each class in a task's sample.
        """
        _check_count("n_tasks", n_tasks, 1)
        _check_count("rows_per_class", rows_per_class, 100)
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        parts = partitions(
            X=X, y=y, sample_weight=sample_weight, init_score=init_score, groups=groups, time=time
        )
        # Whatever can be refused without reading the data is refused first.
        params, columns = self.get_params(), as_table(empty_like(X), n_jobs=self.n_jobs)
        checked = core_params(params | {"pos_label": None}, columns, np.array([False, True]))
        _core.check_params(checked, columns)
        client = client or get_client()

        labelled = _labels_and_weights(y, sample_weight, parts)
        counts = [delayed(_census.count)(*part) for part in labelled]
        census = client.compute(delayed(_census.combine)(counts), sync=True)
        resolve_event(census.classes, self.pos_label, self.pos_index)
        n_runs = self.n_estimators or math.ceil(RUNS_PER_TASK * self.effort) * n_tasks
        n_tasks = min(n_tasks, n_runs, self.max_rules or n_tasks)
        if self.max_rules:
            params["max_rules"] = self.max_rules // n_tasks
        job = Job(
            params=params | {"random_state": checked["random_state"]},
            seed=checked["random_state"],
            census=census,
            runs=[len(range(task, n_runs, n_tasks)) for task in range(n_tasks)],
            rows_per_class=rows_per_class,
            categorical=columns.categorical,
            weighted=sample_weight is not None,
            eval_set=eval_dataset(
                eval_set, (X_val, y_val, sample_weight_val), census.classes, columns
            ),
        )
        self._set_model(
            self._run(job, parts, client), census.classes, _column_labels=columns.labels
        )
        return self

    def _run(self, job: Job, parts: list[tuple[Lazy, ...]], client: Client) -> _core.Model:
        shared, draw = once(job), delayed(Job.draw, nout=len(job.runs) + 2)
        drawn = [draw(shared, index, *part) for index, part in enumerate(parts)]
        *samples, surveyed, seen = map(list, zip(*drawn, strict=True))
        survey = delayed(Rows.join)(surveyed)
        agreed = delayed(Job.agree)(shared, survey)
        members = [
            delayed(Job.fit_member)(shared, member, pieces, agreed)
            for member, pieces in enumerate(samples)
        ]
        merged = delayed(Job.merge)(shared, members, survey, seen, agreed)

        futures = client.compute([agreed.warnings, *members, merged])
        try:
            with progress_bar(self.verbose, type(self).__name__, "tasks") as report:
                for done, future in enumerate(as_completed(futures, loop=client.loop), 1):
                    if future.status == "error":
                        future.result()
                    if report:
                        report(done, len(futures))
            for message in futures[0].result():
                warn(message)
            model: _core.Model = futures[-1].result()
            return model
        finally:
            client.cancel(futures)

    @on_one_model
    def to_local(self) -> ExactBoostClassifier:
        """The same model as an ordinary `ExactBoostClassifier`, which needs no Dask."""
        local = ExactBoostClassifier(**self.get_params())
        local._set_model(self._model, self.classes_, _column_labels=self._column_labels)
        return local

    def decision_function(self, X: Any, init_score: Any = None) -> Any:
        """Each row's log-odds of ``classes_[1]``."""
        return self._by_partition("decision_function", X, init_score, np.float64)

    def predict_proba(self, X: Any, init_score: Any = None) -> Any:
        """Each row's probabilities, in the order of ``classes_``."""
        return self._by_partition("predict_proba", X, init_score, np.float64, (2,))

    def predict(self, X: Any, init_score: Any = None) -> Any:
        """Each row's likelier label."""
        return self._by_partition("predict", X, init_score, self.to_local().classes_.dtype)

    def flag(self, X: Any, init_score: Any = None) -> Any:
        """True for the rows on the positive label's side of ``threshold_``."""
        return self._by_partition("flag", X, init_score, np.bool_)

    def explain(self, X: Any, init_score: Any = None) -> Any:
        """Each feature's Shapley contribution to each row's log-odds of ``classes_[1]``."""
        width = self._model.n_features + (self.init_weight_ is not None)
        return self._by_partition("explain", X, init_score, np.float64, (width,))

    def score(self, X: Any, y: Any, sample_weight: Any = None, init_score: Any = None) -> float:
        """The exact metric. One worker gathers the labels, scores and weights to sort them."""
        if not is_collection(X):
            return super().score(X, y, sample_weight, init_score)
        local = once(self.to_local())
        parts = partitions(X=X, y=y, sample_weight=sample_weight, init_score=init_score)
        scored = [delayed(_score_rows)(local, *part) for part in parts]
        return float(delayed(_measure)(local, scored).compute())

    def _by_partition(
        self, method: str, X: Any, init_score: Any, dtype: DTypeLike, width: tuple[int, ...] = ()
    ) -> Any:
        local = self.to_local()
        if not is_collection(X):
            return getattr(local, method)(X, init_score)
        # Wrong columns are refused now, not when the result is computed.
        local.decision_function(empty_like(X), None if init_score is None else [])
        call, parts = getattr(once(local), method), partitions(X=X, init_score=init_score)
        heights = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(parts)
        blocks = [
            da.from_delayed(call(*part), (height, *width), dtype)
            for part, height in zip(parts, heights, strict=True)
        ]
        inputs = [X] if init_score is None else [X, init_score]
        if any(isinstance(each, da.Array) for each in inputs):
            return da.concatenate(blocks)
        return FrameScores.of(da.concatenate(blocks), getattr(local, method), *inputs)


def _check_count(name: str, value: int, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise ValueError(f"invalid {name}: must be an integer of at least {least}, got {value!r}")


def _labels_and_weights(
    y: Collection, sample_weight: Collection | None, parts: list[tuple[Lazy, ...]]
) -> list[tuple[Lazy, ...]]:
    if sample_weight is None and not isinstance(y, da.Array):
        # On its own, y can be optimised to read no other column.
        return [(part, None) for part in y.to_delayed()]
    return [part[1:3] for part in parts]


def _score_rows(
    model: ExactBoostClassifier, X: Any, y: Any, sample_weight: Any, init_score: Any
) -> list[Any]:
    check_lengths(X=X, y=y, sample_weight=sample_weight, init_score=init_score)
    weights = optional_vector(sample_weight, "sample_weight")
    return [np.asarray(y), model.decision_function(X, init_score), weights]


def _measure(model: ExactBoostClassifier, scored: list[list[Any]]) -> float:
    y, scores, weights = zip(*scored, strict=True)
    return model._measure(
        match_labels(np.concatenate(y), model.classes_),
        np.concatenate(scores),
        None if weights[0] is None else np.concatenate(weights),
    )
