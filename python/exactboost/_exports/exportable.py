"""A fitted estimator, in the languages of other engines."""

from typing import TYPE_CHECKING

from .. import _core
from .._estimators.fitted import Fitted, on_one_model
from .._warnings import warn

if TYPE_CHECKING:
    from onnx import ModelProto

_LONG_SQL = 3_000_000


class Exportable(Fitted):
    def to_sql(
        self,
        dialect: str = "sqlite",
        init_score: str | None = None,
        *,
        table: str | None = None,
        prefix: str = "",
    ) -> str:
        """One SQL expression that equals `decision_function`, or with a ``table`` a whole query.

        Parameters
        ----------
        dialect : {"sqlite", "duckdb", "postgresql", "spark"}, default="sqlite"
            Columns go by ``feature_names_in_``, or else ``x0``, ``x1`` and so on.
        init_score : str, optional
            The name of its column, for a model that was fitted with one.
        table : str, optional
            The name of a table or a view, such as ``"loans"`` or ``"risk.loans"``. The query gives
            its columns and then ``score``. It works out each column once, so it suits large models.
        prefix : str, default=""
            Goes before the name of the query's ``score``. It is needed if a column has that name.
        """
        check_texts(init_score, dialect=dialect, prefix=prefix)
        if table is not None:
            check_texts(table=table)
            return _core.to_sql_query(self._model, dialect, table, init_score, prefix)
        sql = _core.to_sql(self._model, dialect, init_score)
        if len(sql) > _LONG_SQL:
            warn(
                f"the SQL is {len(sql) / 1e6:.1f} MB long, and a database may run out of memory "
                "while it plans it. Pass table= for a query that lists each level once, or fit "
                "with max_rules."
            )
        return sql

    def to_onnx(
        self,
        init_score: str | None = None,
        *,
        prefix: str = "",
        missing_text: str = "",
        packed: bool = False,
    ) -> "ModelProto":
        """An ONNX model of standard operators. It needs ``pip install onnx``.

        It has an input of shape (rows, 1) for each column that the model uses: double, with NaN
        for a missing value, or string for text. Its outputs, of shape (rows,), are ``score``
        (`decision_function`), ``probability`` (of ``classes_[1]``) and a scorecard's ``points``.

        Parameters
        ----------
        init_score : str, optional
            The name of its input, for a model that was fitted with one.
        prefix : str, default=""
            Goes before each output's name. It is needed if a column has such a name.
        missing_text : str, default=""
            The text that stands for a missing value. It must not be one of the model's levels.
        packed : bool, default=False
            Whether there are just two inputs, ``numbers`` and ``texts``, which is quicker for a
            single row. Each has every column of its kind, in the order of the fit, and is left
            out if there are none. The model's metadata lists their names.
        """
        from .onnx import to_model

        check_texts(init_score, prefix=prefix, missing_text=missing_text)
        plan = _core.onnx_plan(self._model, init_score, prefix, missing_text, packed)
        return to_model(plan, packed)

    @on_one_model
    def to_pmml(self, init_score: str | None = None, *, prefix: str = "") -> str:
        """A PMML 4.4 document, to be saved as UTF-8. The arguments and outputs are as in `to_onnx`.

        A scorecard becomes PMML's Scorecard, and also gives its `reasons`, as ``reason_1``,
        ``reason_2`` and so on. The header names the class that ``probability`` is of.
        """
        check_texts(init_score, prefix=prefix)
        return _core.to_pmml(self._model, init_score, prefix, list(map(str, self.classes_)))


def check_texts(init_score: object = None, **texts: object) -> None:
    if not isinstance(init_score, str | None):
        raise TypeError("an export takes init_score as the name of a column, not as its values")
    for name, text in texts.items():
        if not isinstance(text, str):
            raise TypeError(f"{name} must be a string, got {text!r}")
