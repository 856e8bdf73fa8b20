"""What the workers do: draw samples, agree on bins, fit the members and merge them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from distributed import get_worker
from numpy.typing import NDArray

from .. import _core
from .._inputs.arrays import Bools, optional_vector
from .._inputs.groups import encode_groups
from .._inputs.labels import label_vector
from .._inputs.params import core_params, training_table
from .._inputs.tables import Dataset, Training, as_table
from .._inputs.time import encode_time
from .._inputs.wanted import Wanted
from ._census import Census, row_weights
from ._partitions import Rows, check_lengths


@dataclass(frozen=True)
class Agreement:
    params: dict[str, Any]
    bins: str
    #: Whether rows are kept from the members. If not, their own calibration stands.
    holds_out: bool
    warnings: list[str]
    #: As `Wanted.long_codes`.
    long_codes: frozenset[int]


@dataclass(frozen=True)
class Job:
    """One fit. Each step depends only on its arguments, so Dask can repeat a lost one.

    There is a sample for each member, and one more, the survey, for the bins and the calibration.
    """

    params: dict[str, Any]
    seed: int
    census: Census
    #: Each member's `n_estimators`.
    boosters: list[int | None]
    rows_per_class: int
    categorical: frozenset[int]
    weighted: bool
    eval_set: Dataset | None

    def draw(
        self,
        index: int,
        X: Any,
        y: Any,
        sample_weight: Any,
        init_score: Any,
        groups: Any,
        time: Any,
    ) -> list[Any]:
        """One partition's part of each member's sample, and of the survey; then which of the
        survey's rows each member may have seen."""
        check_lengths(
            X=X, y=y, sample_weight=sample_weight, init_score=init_score, groups=groups, time=time
        )
        labels = label_vector(y, "y") == self.census.classes[1:]
        weights = row_weights(sample_weight, len(labels))
        start = optional_vector(init_score, "init_score")
        if start is not None and not np.isfinite(start).all():
            raise ValueError(
                "init_score contains NaN or infinity. Give every row finite log-odds, or drop "
                "those rows."
            )
        rows = Rows(X, labels, weights, start, None if groups is None else _hashed(groups))
        rows = rows._replace(time=None if time is None else np.asarray(time))
        if not weights.all():
            rows = rows.take(weights > 0)

        tasks = (self.seed, len(self.boosters), self.census.rows.tolist(), self.rows_per_class)
        drawn = _core.draw_for_tasks(*tasks, index, rows.labels, rows.groups)
        sampled, kept_from = drawn["sampled"], drawn["kept_from"]
        rows = rows._replace(kept_from=kept_from)
        # Another row of the same group may be in any sample.
        seen = sampled[:, :-1] | (groups is not None)
        seen &= kept_from[:, np.newaxis] != np.arange(len(self.boosters))
        return [*map(rows.take, sampled.T), seen[sampled[:, -1]]]

    def agree(self, survey: Rows) -> Agreement:
        listed = self.params["categorical_features"]
        long_codes = training_table(survey.X, None, None, listed).long_codes
        data = self._dataset(survey, long_codes)
        params = core_params(self.params, data.table, self.census.classes)
        if not self.weighted:
            # A sample's own weights only make up for the rows that it left out.
            params["count_weights"] = False
        doubts: list[str] = []
        found = _core.survey(params, Training(data, doubts.append))
        holds_out = found["can_hold_out"] and len(self.boosters) > 1
        return Agreement(params, found["bins"], holds_out, doubts, long_codes)

    def fit_member(self, member: int, pieces: list[Rows], agreed: Agreement) -> _core.Model:
        seed = np.random.default_rng([self.seed, 1, member]).integers(2**63)
        params = agreed.params | {"n_estimators": self.boosters[member], "random_state": seed}
        sample = Rows.join(pieces)
        if agreed.holds_out:
            sample = sample._replace(weights=sample.weights * (sample.kept_from != member))
        training = Training(
            self._dataset(sample, agreed.long_codes), _as_the_survey_did, self.eval_set
        )
        return _core.fit_member(params, training, agreed.bins)

    def merge(
        self, members: list[_core.Model], survey: Rows, seen: list[Bools], agreed: Agreement
    ) -> _core.Model:
        sample = Training(
            self._dataset(survey, agreed.long_codes), _as_the_survey_did, self.eval_set
        )
        all_seen = np.concatenate(seen) | (not agreed.holds_out)
        class_rows, weighted = self.census.rows.tolist(), self.weighted or survey.groups is not None
        return _core.merge_members(members, sample, all_seen, class_rows, weighted)

    def _dataset(self, sample: Rows, long_codes: frozenset[int]) -> Dataset:
        """A sample, weighted so that each class stands for all its rows."""
        # Not the worker's OMP_NUM_THREADS, which Dask sets to 1 however many threads it has.
        n_jobs = self.params["n_jobs"] or get_worker().state.nthreads
        table = as_table(sample.X, sample.init_score, n_jobs, Wanted(None, None, tuple, long_codes))
        # Joining partitions with different levels loses the category dtype.
        table = table._replace(categorical=self.categorical)
        classes = sample.labels.astype(np.uint8)
        drawn = np.bincount(classes, sample.weights, minlength=2)
        factors = np.divide(self.census.weights, drawn, out=np.ones(2), where=drawn > 0)
        weights = sample.weights * factors[classes]
        return Dataset(
            table, sample.labels, weights, encode_groups(sample.groups), encode_time(sample.time)
        )


def _as_the_survey_did(warning: str) -> None:
    """A member's warnings would only repeat the survey's."""


def _hashed(groups: Any) -> NDArray[np.uint64]:
    encode_groups(groups)  # Refuses missing labels.
    labels = np.asarray(groups).ravel()
    hashes: NDArray[np.uint64] = pd.util.hash_array(labels)
    return hashes
