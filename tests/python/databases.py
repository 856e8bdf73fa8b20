"""Runs an SQL expression on rows in a real database."""

import os
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest

DSN = os.environ.get("EXACTBOOST_TEST_POSTGRES")
_needs_server = pytest.mark.skipif(not DSN, reason="EXACTBOOST_TEST_POSTGRES names no server")
DIALECTS = ["sqlite", "duckdb", pytest.param("postgresql", marks=_needs_server)]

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


def evaluate(expression, frame, dialect, *, types=None, nan_as_null=True):
    """The expression's value for each row. Column types follow the dtypes, unless given."""
    types = {name: _TYPES.get(str(frame[name].dtype).lower(), "TEXT") for name in frame} | (
        types or {}
    )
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
        cursor.execute(f"SELECT row_order, {expression} FROM scored")
        return np.array([value for _, value in sorted(cursor.fetchall())], dtype=float)
