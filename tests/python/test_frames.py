"""pandas, polars and Arrow tables: names, dtypes and categories."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from synthetic import loans, numbers, quick

X, y = loans()

LIBRARIES = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}
FORMS = LIBRARIES | {
    "object": lambda frame: frame.astype(object),
    "category": lambda frame: frame.astype({"home": pd.CategoricalDtype(["z", "c", "a", "b"])}),
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "index": lambda frame: frame.set_axis([7] * len(frame)),
    "polars-category": lambda frame: pl.from_pandas(frame).cast({"home": pl.Categorical}),
    "arrow-dictionary": lambda frame: pa.table(frame.astype({"home": "category"})),
    "arrow-chunks": lambda frame: pa.concat_tables(
        LIBRARIES["arrow"](part.astype({"home": "category"})) for part in (frame[:2], frame[2:])
    ),
    "arrow-batch": pa.RecordBatch.from_pandas,
    "arrow-stream": lambda frame: LIBRARIES["arrow"](frame).to_reader(max_chunksize=100),
    "arrow-index": lambda frame: pa.table(frame.set_axis(y * 1000 + frame.index)),
    "array": lambda frame: frame.to_numpy(),
    "lists": lambda frame: frame.to_numpy().tolist(),
}
each_library = pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)


def scores(table, labels=y, **params):
    return quick(**params).fit(table, labels).decision_function(table)


@pytest.mark.parametrize("form", FORMS)
def test_every_container_gives_the_same_model(form):
    model = quick().fit(FORMS[form](X), y)
    assert_array_equal(model.decision_function(FORMS[form](X)), scores(X))


def test_long_and_short_frames_are_read_alike():
    table, labels = loans(1_500)
    table = table.assign(owner=table["home"] == "a", age=np.arange(1_500, dtype=np.uint16) + labels)
    table = table.astype({"income": np.float32})
    model = quick().fit(table, labels)
    assert_array_equal(model.decision_function(table[:50]), model.decision_function(table)[:50])


@pytest.mark.parametrize("n_rows", [1, 50])
@pytest.mark.parametrize(
    "dtype",
    ["f2", "f4", "i1", "bool", "Int64", "Float32", "boolean", "double[pyarrow]", "category"],
)
def test_a_short_frame_of_any_dtype_scores_as_a_long_one(dtype, n_rows):
    table, labels = loans(1_500)
    counts = (labels + np.arange(1_500) % 3) % (2 if "bool" in dtype else 9)
    table = table[["home"]].assign(odd=pd.Series(counts, table.index).astype(dtype))
    if not isinstance(table["odd"].dtype, np.dtype):
        table.loc[table.index[::7], "odd"] = None
    model = quick().fit(table, labels)
    expected = model.decision_function(table)[:n_rows]
    assert_array_equal(model.decision_function(table[:n_rows]), expected)


@each_library
def test_single_rows_score_as_in_the_batch(convert):
    model = quick().fit(convert(X), y)
    assert model.feature_names_in_.tolist() == ["income", "debt", "home"]
    batch = model.decision_function(X)
    for row in (0, X["home"].isna().argmax(), X["income"].isna().argmax()):
        # A lone missing value has no type.
        record = {name: [None if pd.isna(value) else value] for name, value in X.loc[row].items()}
        for alone in (X[row : row + 1], pd.DataFrame(record)):
            assert model.decision_function(convert(alone)) == batch[row]
    assert model.predict(convert(X[:0])).shape == (0,)


@each_library
def test_nullable_columns_are_floats_with_nan(convert):
    floats = pd.DataFrame({"count": X["income"].round(), "ratio": X["income"]})
    floats["owner"] = (X["home"] == "b").astype(float).where(X["home"].notna())
    nullable = floats.astype({"count": "Int64", "ratio": "Float64", "owner": "boolean"})
    assert nullable.isna().any().all()
    assert_array_equal(scores(convert(nullable)), scores(floats))


@each_library
def test_decimals_are_numbers(convert):
    quarters = (X[["income"]] * 4).round() / 4
    decimals = quarters.map(lambda value: None if np.isnan(value) else Decimal(f"{value:.2f}"))
    assert_array_equal(scores(convert(decimals)), scores(quarters))


@each_library
def test_levels_are_matched_by_value(convert):
    model = quick().fit(convert(X.astype({"home": "category"})), y)
    rows = X[X["home"].isin(["a", "c"])]
    recoded = rows.astype({"home": pd.CategoricalDtype(["c", "a"])})
    assert_array_equal(model.decision_function(convert(recoded)), model.decision_function(rows))


@each_library
def test_integers_too_large_for_a_float_are_rounded(convert):
    large = pd.Series(y * (2**62 + 1), dtype="Int64")
    table = convert(pd.DataFrame({"whole": large, "gaps": large.where(X["income"].notna())}))
    assert quick().fit(table, y).score(table, y) == 1


def test_the_bands_of_pandas_cut_are_levels():
    bands = pd.cut(X["income"], [-9, -1, 0, 1, 9])
    as_text = bands.cat.rename_categories(str)
    assert_array_equal(scores(X.assign(income=bands)), scores(X.assign(income=as_text)))


def test_bands_keep_their_levels_when_pandas_respells_them_beside_a_gap():
    table = X.assign(income=pd.cut(X["income"].fillna(0), [-9, -1, 0, 1, 9]))
    model = quick().fit(table, y)
    bare = table.assign(income=pd.Series([None, *table["income"][1:]], dtype="interval"))
    assert str(bare["income"][1]) != str(table["income"][1])
    expected = model.decision_function(table)[1:]
    assert_array_equal(model.decision_function(bare)[1:], expected)
    assert_array_equal(model.decision_function(bare.to_dict("records"))[1:], expected)


def test_numbers_become_categories_by_name_position_mask_or_dtype():
    codes = pd.DataFrame({"noise": X["debt"], "code": np.arange(len(X)) % 20})
    labels = codes["code"] % 2
    few = {"n_rounds": 3, "max_features": 1.0}
    expected = scores(codes, labels, categorical_features=["code"], **few)
    assert expected[labels == 1].min() > expected[labels == 0].max()
    assert_array_equal(scores(codes, labels, categorical_features=[1], **few), expected)
    assert_array_equal(scores(codes, labels, categorical_features=[False, True], **few), expected)
    as_dtype = codes.astype({"code": "category"})
    assert_array_equal(scores(as_dtype, labels, **few), expected)
    assert_array_equal(scores(pa.table(as_dtype), labels, **few), expected)


@pytest.mark.parametrize(("levels", "rows"), [(257, 3_000), (3_000, 18_000), (65_537, 70_000)])
def test_an_identifier_does_not_ruin_the_test_score(levels, rows):
    def table(seed):
        features, labels = numbers(rows, seed)
        frame = pd.DataFrame(features, columns=list("abcd"))
        return frame.assign(id=[f"id{row % levels}" for row in range(rows)]), labels

    (train, y_train), (test, y_test) = table(0), table(1)
    without = quick().fit(train.drop(columns="id"), y_train).score(test.drop(columns="id"), y_test)
    assert quick().fit(train, y_train).score(test, y_test) > without - 0.015


@each_library
def test_absent_and_retyped_columns_are_refused(convert):
    model = quick().fit(convert(X), y)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(convert(X[["income", "home"]]))
    with pytest.raises(ValueError, match="debt"):
        quick().fit(X, y, eval_set=(convert(X[["income", "home"]]), y))
    with pytest.raises(ValueError, match="home.*held text"):
        model.predict(convert(X.assign(home=1)))
    with pytest.raises(ValueError, match="debt.*held numbers"):
        model.predict(convert(X.assign(debt="high")))


def test_a_refit_without_names_forgets_them():
    model = quick().fit(X, y)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(X.to_numpy())
    assert not hasattr(model.fit(X.set_axis(range(3), axis=1), y), "feature_names_in_")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (X.assign(odd=[1, "a"] * 300), "'odd' mixes text and numbers, with 'a' in row 1"),
        (X.assign(odd=[[1]] * 600), "'odd' holds"),
        (X.assign(odd=b"bytes"), "'odd' holds bytes"),
        (X.assign(odd=[pd.Period("2020-01"), "soon"] * 300), "'odd' mixes dates"),
        (X.to_dict(), "got a dict"),
        (X.assign(odd=1j), "Complex data not supported: column 'odd'"),
        (pl.DataFrame({"odd": [[1]] * 600}), "'odd' holds List"),
        (X.set_axis(["a", "a", "b"], axis=1), "unique"),
        (X.set_axis(["a", 1, "b"], axis=1), "string names"),
        (pl.from_pandas(X).lazy(), "collect it first"),
        (X["income"], "Reshape your data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_frames_name_the_cause(table, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        quick().fit(table, y)
