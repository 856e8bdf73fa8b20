"""Arrays of any dtype and layout, lists and sparse matrices give one model."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from synthetic import numbers, quick

X, y = numbers()
# Small whole numbers, many of them zero, which every dtype holds exactly.
X = np.round(3 * X).clip(0)


def scores(features):
    return quick().fit(features, y).decision_function(features)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def misaligned(array):
    records = np.zeros(array.shape, dtype=[("pad", "u1"), ("value", "f8")])
    records["value"] = array
    return records["value"]


def with_duplicates(array):
    """Each entry as two halves, in descending order of rows."""
    columns = [np.repeat(np.flatnonzero(column)[::-1], 2) for column in array.T]
    values = [column[rows] / 2 for column, rows in zip(array.T, columns, strict=True)]
    starts = np.cumsum([0, *map(len, columns)])
    parts = np.concatenate(values), np.concatenate(columns), starts
    return scipy.sparse.csc_array(parts, shape=array.shape)


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(np.repeat(array, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "misaligned": misaligned,
    "masked": np.ma.array,
    "lists": np.ndarray.tolist,
    "csr": scipy.sparse.csr_matrix,
    "csc": scipy.sparse.csc_array,
    "coo": lambda array: scipy.sparse.coo_array(array.astype(np.int8)),
    "duplicates": with_duplicates,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_layout_gives_the_same_model(form):
    assert_array_equal(scores(FORMS[form](X)), scores(X))


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "g", "i1", "u2", "i4", "u8", "O"])
def test_every_dtype_gives_the_same_model(dtype):
    assert_array_equal(scores(X.astype(dtype)), scores(X))


def test_masked_values_and_none_are_missing():
    expected = scores(np.where(X == 2, np.nan, X))
    assert_array_equal(scores(np.ma.masked_equal(X.astype(int), 2)), expected)
    assert_array_equal(scores(np.where(X == 2, None, X).tolist()), expected)


def test_a_sparse_zero_is_not_missing():
    values = np.where(y == 1, np.nan, 0.0)[:, None]
    sparse = scipy.sparse.csr_array(values)
    assert quick().fit(sparse, y).score(sparse, y) == 1


def test_a_row_scores_the_same_alone_and_in_any_order():
    model = quick(max_depth=3).fit(X, y)
    batch, order = model.decision_function(X), np.random.default_rng(0).permutation(len(X))
    assert_array_equal(model.decision_function(X[order]), batch[order])
    assert_array_equal([model.decision_function([row])[0] for row in X], batch)
    assert model.predict_proba(X[:0]).shape == (0, 2)


@pytest.mark.parametrize("form", ["float32", "float64", "sparse"])
def test_large_input_is_not_copied(form, tmp_path):
    shape = (20_000, 50)
    if form == "sparse":
        large = scipy.sparse.random(*shape, density=0.01, format="csr", random_state=0)
    else:
        np.save(tmp_path / "X.npy", np.random.default_rng(0).random(shape, dtype=form))
        large = np.load(tmp_path / "X.npy", mmap_mode="r")[::-1]
    labels = np.arange(shape[0]) % 2
    tracemalloc.start()
    quick(n_estimators=2, n_rounds=2).fit(large, labels).decision_function(large)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < shape[0] * shape[1]


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        (X[:, 0], "Reshape your data"),
        (X[None], "rows and columns"),
        (None, "rows and columns"),
        ([[1, 2], [3]], "one length"),
        (X[:, :0], "0 feature"),
        (X.astype(complex), "Complex"),
        (np.broadcast_to(np.int8(0), (3_000_000_000, 2)), "limit"),
        (scipy.sparse.coo_array((400, 10**12)), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays_name_the_cause(features, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        quick().fit(features, y)
