"""A fitted estimator, in the languages of other engines."""

from . import _core
from ._fitted import Fitted
from ._warnings import warn

_LONG_SQL = 3_000_000


class Exportable(Fitted):
    def to_sql(self, dialect: str = "sqlite", init_score: str | None = None) -> str:
        """One SQL expression that equals `decision_function`.

        Parameters
        ----------
        dialect : {"sqlite", "duckdb", "postgresql"}, default="sqlite"
            Columns go by ``feature_names_in_``, or else ``x0``, ``x1`` and so on.
        init_score : str, optional
            The name of its column, for a model that was fitted with one.
        """
        if not isinstance(dialect, str):
            raise TypeError(f"dialect must be the name of a database, got {dialect!r}")
        if not isinstance(init_score, str | None):
            raise TypeError("to_sql takes init_score as the name of a column, not as its values")
        sql = _core.to_sql(self._model, dialect, init_score)
        if len(sql) > _LONG_SQL:
            warn(
                f"the SQL is {len(sql) / 1e6:.1f} MB long, and a database may run out of memory "
                "while it plans it. Each rule lists its own levels, so merge many levels into a "
                "few, or fit with a lower max_depth or n_estimators."
            )
        return sql
