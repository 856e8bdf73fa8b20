"""Runs an SQL expression on rows in a real database."""

import os
import sqlite3
from contextlib import closing
from functools import cache
from tempfile import TemporaryDirectory
from uuid import uuid4

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pyarrow
import pytest
from pyarrow import parquet

DSN = os.environ.get("EXACTBOOST_TEST_POSTGRES")
_needs_server = pytest.mark.skipif(not DSN, reason="EXACTBOOST_TEST_POSTGRES names no server")
DIALECTS = ["sqlite", "duckdb", pytest.param("postgresql", marks=_needs_server)]
DIALECTS.append(pytest.param("spark", marks=pytest.mark.jvm))

_TYPES = {
    "float64": "DOUBLE PRECISION",
    "float32": "REAL",
    "int64": "BIGINT",
    "int16": "SMALLINT",
    "bool": "BOOLEAN",
    "boolean": "BOOLEAN",
}


def connect(dialect):
    if dialect == "postgresql":
        return closing(psycopg.connect(DSN, autocommit=True, options="-c jit=off"))
    return closing({"sqlite": sqlite3, "duckdb": duckdb}[dialect].connect(":memory:"))


@cache
def spark():
    """A local session, and its folder. No setting bears on how SQL is read or run."""
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    folder = TemporaryDirectory()
    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": folder.name,
        # The tests are too short to gain from the optimising compiler.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate(), folder


def _in_spark(sql, frame, types, nan_as_null):
    session, folder = spark()
    # Rows from a file are scored by compiled code, as a table's are. Rows in memory would not be.
    path = f"{folder.name}/{uuid4().hex}.parquet"
    columns, casts = {}, []
    for at, name in enumerate(frame):
        keeps_nan = not nan_as_null and frame[name].dtype.kind == "f"
        cells = pyarrow.array(frame[name].astype(object), from_pandas=not keeps_nan)
        columns[f"c{at}"] = cells.cast("string") if types[name] == "TEXT" else cells
        kind = {"TEXT": "STRING", "DOUBLE PRECISION": "DOUBLE"}.get(types[name], types[name])
        kind, collates, collation = kind.partition(" COLLATE")
        casts.append(f"CAST(c{at} AS {kind}){collates}{collation} AS `{name.replace('`', '``')}`")
    parquet.write_table(pyarrow.table(columns), path)
    session.sql(f"SELECT {', '.join(casts)} FROM parquet.`{path}`").createOrReplaceTempView(
        "scored"
    )
    result = session.sql(sql)
    return pd.DataFrame(result.collect(), columns=result.columns, dtype=object)


def evaluate(expression, frame, dialect, *, types=None, nan_as_null=True):
    """Each row's value of an expression, or of the last column of a query of the table `scored`."""
    order = "" if dialect == "spark" else "row_order, "
    is_query = expression.startswith("SELECT")
    sql = expression if is_query else f"SELECT {order}{expression} FROM scored"
    found = query(sql, frame, dialect, types=types, nan_as_null=nan_as_null)
    return np.array(found.iloc[:, -1].tolist(), dtype=float)


def query(sql, frame, dialect, *, types=None, nan_as_null=True):
    """The result of a query of the table `scored`. Column types follow the dtypes, unless given."""
    types = {name: _TYPES.get(str(frame[name].dtype).lower(), "TEXT") for name in frame} | (
        types or {}
    )
    if dialect == "spark":
        return _in_spark(sql, frame, types, nan_as_null)
    columns = ", ".join('"{}" {}'.format(name.replace('"', '""'), types[name]) for name in frame)

    def cells(name):
        keeps_nan = not nan_as_null and frame[name].dtype.kind == "f"
        return [None if pd.isna(cell) and not keeps_nan else cell for cell in frame[name].tolist()]

    rows = zip(range(len(frame)), *map(cells, frame), strict=True)
    marks = ", ".join(["%s" if dialect == "postgresql" else "?"] * (1 + frame.shape[1]))
    with connect(dialect) as connection:
        cursor = connection.cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE scored (row_order INTEGER, {columns})")
        cursor.executemany(f"INSERT INTO scored VALUES ({marks})", list(rows))
        cursor.execute(sql)
        names = [column[0] for column in cursor.description]
        return pd.DataFrame(sorted(cursor.fetchall()), columns=names, dtype=object)
