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
from .._inputs.time import names_a_column, with_time
from .._warnings import warn
from . import _census
from ._capacity import Capacity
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

#: By default a task samples at least so many rows of each class, and more up to so many cells.
MIN_ROWS_PER_CLASS = 50_000
CELLS_PER_TASK = 10_000_000


@with_parameters
class DaskExactBoostClassifier(ExactBoostClassifier):
    """An `ExactBoostClassifier` that is trained on a Dask cluster.

    Training is divided into tasks. Each task fits a model on its own sample of the data, and the
    models are averaged. The parameters are those of `ExactBoostClassifier`, with these differences:

    - ``n_estimators`` is divided equally among the tasks.
    - With ``max_rules``, there is only one task.
    - ``max_samples`` is a share of a task's sample, not of all the data.
    - ``n_jobs`` is the number of threads of each task. The default is the number of threads of its
      worker.

    Given a Dask DataFrame or array, `decision_function`, `predict_proba`, `predict`, `flag`,
    `expected_value` and `explain` return a lazy Dask array. Given a table in memory, the fitted
    model's methods behave like those of `ExactBoostClassifier`.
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
        time: Collection | str | int | None = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
        client: Client | None = None,
        n_tasks: int = 8,
        rows_per_class: int | None = None,
    ) -> Self:
        """Fit the model on the cluster, in two passes over the partitions.

        Parameters
        ----------
        X : Dask DataFrame or array
            The training set.
        y, sample_weight, init_score, groups, time : Dask Series or arrays
            As in `ExactBoostClassifier.fit`, and partitioned in the same way as X. A group may span
            several partitions. ``time`` may also be the name of a column of X.
        eval_set, X_val, y_val, sample_weight_val : optional
            A validation set, as in `ExactBoostClassifier.fit`. It must be in memory, because every
            task gets a copy of it.
        client : distributed.Client, optional
            The client of the cluster to use. The default is the current client.
        n_tasks : int, default=8
            The number of tasks among which the boosters are divided. Each task trains on its own
            sample of the data.
        rows_per_class : int, optional
            The approximate maximum number of rows of each class in a task's sample. The default is
            the size of the rarer class, capped so that a sample has about ten million cells (rows
            times columns), but never below 50,000. A higher ``effort`` raises the cap.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        _check_count("n_tasks", n_tasks, 1)
        if rows_per_class is not None:
            _check_count("rows_per_class", rows_per_class, 100)
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        params = with_time(self.get_params(), time)
        time = None if names_a_column(time) else time
        parts = partitions(
            X=X, y=y, sample_weight=sample_weight, init_score=init_score, groups=groups, time=time
        )
        # Whatever can be refused without reading the data is refused first.
        columns = as_table(empty_like(X), n_jobs=self.n_jobs)
        checked = core_params(params | {"pos_label": None}, columns, np.array([False, True]))
        _core.check_params(checked, columns)
        client = client or get_client()

        labelled = _labels_and_weights(y, sample_weight, parts)
        counts = [delayed(_census.count)(*part) for part in labelled]
        census = client.compute(delayed(_census.combine)(counts), sync=True)
        self._check_event(y)
        resolve_event(census.classes, self.pos_label, self.pos_index)
        # Tasks would each find the same few rules, so one searches for them all.
        n_tasks = 1 if self.max_rules else min(n_tasks, self.n_estimators or n_tasks)
        job = Job(
            params=params | {"random_state": checked["random_state"]},
            seed=checked["random_state"],
            census=census,
            boosters=[self._boosters_of(task, n_tasks) for task in range(n_tasks)],
            rows_per_class=rows_per_class or self._rows_per_class(census, columns.shape[1]),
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

    def _boosters_of(self, task: int, n_tasks: int) -> int | None:
        return None if self.n_estimators is None else len(range(task, self.n_estimators, n_tasks))

    def _rows_per_class(self, census: _census.Census, width: int) -> int:
        affordable = math.sqrt(self.effort) * CELLS_PER_TASK / (2 * width)
        return int(max(MIN_ROWS_PER_CLASS, min(census.rows.min(), affordable)))

    def _run(self, job: Job, parts: list[tuple[Lazy, ...]], client: Client) -> _core.Model:
        shared, draw = once(job), delayed(Job.draw, nout=len(job.boosters) + 2)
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
        """Return the fitted model as an ordinary `ExactBoostClassifier`, which needs no Dask."""
        local = ExactBoostClassifier(**self.get_params())
        local._set_model(self._model, self.classes_, _column_labels=self._column_labels)
        return local

    def decision_function(self, X: Any, init_score: Any = None) -> Any:
        """Return the log-odds of ``classes_[1]`` for each row of X."""
        return self._by_partition("decision_function", X, init_score, np.float64)

    def predict_proba(self, X: Any, init_score: Any = None) -> Any:
        """Return the class probabilities of each row, with columns in the order of ``classes_``."""
        return self._by_partition("predict_proba", X, init_score, np.float64, (2,))

    def predict(self, X: Any, init_score: Any = None) -> Any:
        """Return the more probable class label for each row."""
        return self._by_partition("predict", X, init_score, self.to_local().classes_.dtype)

    def flag(self, X: Any, init_score: Any = None) -> Any:
        """Return True for each row that is flagged by ``threshold_`` or by the model's policy.

        If the policy has a ``count``, that limit applies to all the partitions together. The call
        then makes one pass over the data immediately, before it returns the lazy result.
        """
        if not is_collection(X) or (self.policy_ or {}).get("count") is None:
            return self._by_partition("flag", X, init_score, np.bool_)
        capacity = Capacity.of(self.to_local(), X, init_score)
        return self._by_partition("flag", X, init_score, np.bool_, scorer=capacity)

    def expected_value(self, X: Any, init_score: Any = None) -> Any:
        """Return the expected value of flagging each row, under the model's policy."""
        return self._by_partition("expected_value", X, init_score, np.float64)

    def explain(self, X: Any, init_score: Any = None) -> Any:
        """Compute each feature's Shapley contribution to each row's log-odds of ``classes_[1]``."""
        width = self._model.n_features + (self.init_weight_ is not None)
        return self._by_partition("explain", X, init_score, np.float64, (width,))

    def score(self, X: Any, y: Any, sample_weight: Any = None, init_score: Any = None) -> float:
        """Compute the model's ``metric`` on X and y.

        The result is exact. To sort the rows, one worker gathers all the labels, scores and
        weights, so those must fit in its memory.
        """
        if not is_collection(X):
            return super().score(X, y, sample_weight, init_score)
        local = once(self.to_local())
        parts = partitions(X=X, y=y, sample_weight=sample_weight, init_score=init_score)
        scored = [delayed(_score_rows)(local, *part) for part in parts]
        return float(delayed(_measure)(local, scored).compute())

    def _by_partition(
        self,
        method: str,
        X: Any,
        init_score: Any,
        dtype: DTypeLike,
        width: tuple[int, ...] = (),
        scorer: Capacity | None = None,
    ) -> Any:
        local = self.to_local()
        if not is_collection(X):
            return getattr(local, method)(X, init_score)
        # Wrong columns are refused now, not when the result is computed.
        local.decision_function(empty_like(X), None if init_score is None else [])
        scores = local if scorer is None else scorer
        call, parts = getattr(once(scores), method), partitions(X=X, init_score=init_score)
        heights = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(parts)
        blocks = [
            da.from_delayed(call(*part), (height, *width), dtype)
            for part, height in zip(parts, heights, strict=True)
        ]
        inputs = [X] if init_score is None else [X, init_score]
        if any(isinstance(each, da.Array) for each in inputs):
            return da.concatenate(blocks)
        return FrameScores.of(da.concatenate(blocks), getattr(scores, method), *inputs)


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
