"""Parquet files, in batches. Arrow copies them, since DuckDB would change some columns' types."""

from collections.abc import Callable, Iterator
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow
from pyarrow import parquet

_BATCH_ROWS = 250_000


class Files:
    def __init__(self, patterns: list[str]) -> None:
        self.paths: list[str] = []
        for pattern in patterns:
            found = [pattern] if Path(pattern).is_file() else sorted(glob(pattern, recursive=True))
            if not found:
                raise FileNotFoundError(f"no file matches {pattern!r}")
            self.paths += found
        if not self.paths:
            raise ValueError("events must name at least one file")
        self.schema = parquet.read_schema(self.paths[0])
        for path in self.paths[1:]:
            schema, both = parquet.read_schema(path), f"{path} and the files before it"
            if differing := set(schema.names) ^ set(self.schema.names):
                raise ValueError(
                    f"{both} must have the same columns, but only some of them have "
                    f"{sorted(differing)}"
                )
            try:
                self.schema = pyarrow.unify_schemas([self.schema, schema])
            except pyarrow.ArrowException as error:
                raise TypeError(
                    f"a column has different types in {both}. Give each column one type in all the "
                    f"files. Arrow says: {error}"
                ) from None

    def tables(self, columns: list[str]) -> Iterator[pyarrow.Table]:
        """There is at least one, even without any rows."""
        schema, is_empty = pyarrow.schema(map(self.schema.field, columns)), True
        for path in self.paths:
            with parquet.ParquetFile(path) as file:
                for batch in file.iter_batches(_BATCH_ROWS, columns=columns):
                    is_empty = False
                    yield pyarrow.table(batch).select(columns).cast(schema)
        if is_empty:
            yield schema.empty_table()

    def copy(self, path: Path, added: Callable[[range], list[pyarrow.Table]]) -> None:
        """Into one file, with the columns that are `added` to each range of the rows."""
        fields = [*self.schema, *(field for it in added(range(0)) for field in it.schema)]
        schema, rows = pyarrow.schema(fields, self.schema.metadata), range(0)
        with TemporaryDirectory(dir=path.parent, prefix=".exactboost-") as folder:
            with parquet.ParquetWriter(written := Path(folder, path.name), schema) as writer:
                for table in self.tables(self.schema.names):
                    rows = range(rows.stop, rows.stop + len(table))
                    columns = [column for it in (table, *added(rows)) for column in it.columns]
                    writer.write_table(pyarrow.table(columns, schema=schema))
            written.replace(path)
