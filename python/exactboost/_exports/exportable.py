"""A fitted estimator, in the languages of other engines."""

from typing import TYPE_CHECKING

from .. import _core
from .._estimators.fitted import Fitted, on_one_model
from .._warnings import warn

if TYPE_CHECKING:
    from onnx import ModelProto

_LONG_SQL = 3_000_000


class Exportable(Fitted):
    def _described_model(self) -> _core.Model:
        """The model with its estimator's parameters and labels, as its file holds it."""
        raise NotImplementedError

    def _exported_model(self) -> _core.Model:
        try:
            return self._described_model()
        except TypeError:
            # Labels or parameters that no file can hold do not keep a model from being exported.
            return self._model

    def checksum(self) -> int:
        """Return the checksum of the file that `save` would write.

        The exports and the report quote it, so that you can tell which model they came from.
        """
        return self._exported_model().checksum()

    def to_sql(
        self,
        dialect: str = "sqlite",
        init_score: str | None = None,
        *,
        table: str | None = None,
        prefix: str = "",
    ) -> str:
        """Return SQL that scores rows: a whole query for a ``table``, or else an expression.

        The expression equals `decision_function`. It has no cut-off or policy. The query also gives
        the flags, and is faster for a large model. Both find their columns by the names in
        ``feature_names_in_``, or as ``x0``, ``x1`` and so on if the model was fitted on an array.

        Parameters
        ----------
        dialect : {"sqlite", "duckdb", "postgresql", "spark"}, default="sqlite"
            The database to write for.
        init_score : str, optional
            The name of the column that holds the ``init_score``, if the model was fitted with one.
        table : str, optional
            The table or view to score, such as ``"loans"`` or ``"risk.loans"``. The query returns
            its columns, followed by ``flag`` and ``score``. With a policy, they are followed by
            ``score``, ``expected_value`` and ``flag``.
        prefix : str, default=""
            Text to put before the name of each output. Set it if the table already has a column
            with one of those names.
        """
        check_texts(init_score, dialect=dialect, prefix=prefix)
        if table is not None:
            check_texts(table=table)
            return _core.to_sql_query(self._exported_model(), dialect, table, init_score, prefix)
        sql = _core.to_sql(self._exported_model(), dialect, init_score)
        if len(sql) > _LONG_SQL:
            warn(
                f"the SQL is {len(sql) / 1e6:.1f} MB long, and a database may run out of memory "
                "while planning it. Pass table= to get a much shorter query, or fit the model "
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
        """Return the model as an ONNX graph of standard operators. It needs ``pip install onnx``.

        The graph has an input of shape (rows, 1) for each column that the model uses, and for each
        column of money in its policy. Pass numbers as doubles with NaN for a missing value, text as
        strings, and dates as whole seconds since the start of 1970.

        The outputs have the shape (rows,). They are ``score`` (`decision_function`),
        ``probability`` (of ``classes_[1]``), a scorecard's ``points``, a policy's
        ``expected_value``, and ``flag``. A policy with a ``count`` raises a ValueError.

        Parameters
        ----------
        init_score : str, optional
            The name of the input that holds the ``init_score``, if the model was fitted with one.
        prefix : str, default=""
            Text to put before the name of each output. Set it if a column has one of those names.
        missing_text : str, default=""
            The text that you will pass for a missing value. It must not be a level of any column.
        packed : bool, default=False
            Whether to take all the features in two inputs, ``numbers`` and ``texts``, which is
            faster for a single row. Each holds all the training columns of that type in their
            training order, and is absent if there are none. The graph's metadata lists their names
            as JSON, under the same two keys. An ``init_score`` and a policy's columns of money
            remain separate inputs.
        """
        from .onnx import to_model

        check_texts(init_score, prefix=prefix, missing_text=missing_text)
        model = self._exported_model()
        return to_model(
            _core.onnx_plan(model, init_score, prefix, missing_text, packed), model, packed
        )

    @on_one_model
    def to_pmml(self, init_score: str | None = None, *, prefix: str = "") -> str:
        """Return the model as a PMML 4.4 document, which you should save as UTF-8.

        The arguments and the outputs are the same as in `to_onnx`. A scorecard becomes a PMML
        Scorecard, and also returns its `reasons`, as ``reason_1``, ``reason_2`` and so on. The
        document's header says which class ``probability`` refers to.
        """
        check_texts(init_score, prefix=prefix)
        return _core.to_pmml(
            self._exported_model(), init_score, prefix, list(map(str, self.classes_))
        )


def check_texts(init_score: object = None, **texts: object) -> None:
    if not isinstance(init_score, str | None):
        raise TypeError(
            "an export returns text or a graph, and scores nothing itself. So init_score must be "
            f"the name of a column, not a {type(init_score).__name__}."
        )
    for name, text in texts.items():
        if not isinstance(text, str):
            raise TypeError(f"{name} must be a string, got {text!r}")
