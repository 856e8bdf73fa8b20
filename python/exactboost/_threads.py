"""How many threads a call may use."""

import os
from numbers import Integral

from . import _core


def thread_limit(n_jobs: int | None = None) -> int | None:
    """The threads that `n_jobs` asks for. None leaves it to the core, which takes every core."""
    if n_jobs is None:
        # joblib and Dask give each worker process its share of the cores in this variable.
        limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        if not limit.isdecimal() or int(limit) == 0:
            return None
        return 1 if int(limit) == 1 else min(int(limit), _core.available_cores())
    problem = f"invalid n_jobs: must be a non-zero integer or None, got {n_jobs!r}"
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral):
        raise TypeError(problem)
    if n_jobs == 0:
        raise ValueError(problem)
    return min(int(n_jobs), 1024) if n_jobs > 0 else max(1, _core.available_cores() + 1 + n_jobs)
