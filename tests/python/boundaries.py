"""Models and values that find the exact place of each cut and knot in an export."""

import numpy as np
from model_files import numeric, written_model

_KNOTS = [[-3.0, 2.0], [0.0, -0.1], [7.3, 0.2], [1e12, 5.0]]
CURVES = [
    {"feature": 0, "knots": _KNOTS, "missing": 0.4, "mean": 0.0},
    {"feature": 0, "knots": [[1.0, 0.25]], "missing": -1.0, "mean": 0.0},
]


def around(values):
    values = np.asarray(values, dtype=float)
    with np.errstate(over="ignore"):
        return np.concatenate([values, np.nextafter(values, np.inf), np.nextafter(values, -np.inf)])


def staircase(folder, cuts):
    """Each bin of x has a score of its own."""
    rules = [[0, 0, [[at, at + 1]], at + 1] for at in range(len(cuts) + 2)]
    return written_model(folder, {"x": numeric(cuts)}, rules)
