"""What a fitted scorecard says: its tables, and each row's bins, points and reasons."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import estimator_html_repr

from .. import _core
from .._inputs.arrays import Floats
from .._inputs.tables import Table, TableLike
from .._report.table import Report
from .explain import Explainable, checked_top, position
from .fitted import on_one_model

Wordings: TypeAlias = Mapping[Any, str | tuple[str, str]]


class CardTables(Explainable):
    @on_one_model
    def table(self) -> Report:
        """Every bin of every feature on the card. Any value falls in one bin of its feature.

        The columns are ``feature``, ``bin``, the ends of an interval ``(lower, upper]``, the
        training ``count`` and ``events`` (sums of weights, if any), ``event_rate``, ``points``,
        the weight of evidence ``woe``, which is positive where the bin is safer than the average,
        and the bin's term of the information value, ``iv``.
        """
        names = self._feature_names()
        table = Report._from_records(
            "feature bin lower upper count events event_rate points woe iv".split(),
            (
                {
                    **row,
                    "feature": names[row["feature"]],
                    "event_rate": row["events"] / row["count"] if row["count"] else np.nan,
                }
                for row in _core.card_table(self._model)
            ),
        )
        table["points"] = self._typed(table["points"])
        return table

    def _repr_html_(self) -> str:
        """A notebook shows a fitted card as its table."""
        if not self.__sklearn_is_fitted__():
            return str(estimator_html_repr(self))
        return self.table()._as_html(None)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    @on_one_model
    def summary(self) -> Report:
        """A row for each input column, whether or not it is on the card.

        The columns are ``feature``, ``iv``, the ``trend`` of the event's risk along its intervals,
        ``min_points`` and ``max_points``, and ``left_out``: why, or None if it is on the card.
        After a fit with ``time``, ``stable`` says whether its effect holds in each period.
        """
        rows = _core.card_summary(self._model)
        summary = Report._from_records(list(rows[0]), rows)
        if all(row["stable"] is None for row in rows):
            del summary["stable"]
        return summary

    def edits(self) -> Report:
        """Each edit: its ``feature``, ``bin``, ``fitted_points``, ``points`` and ``reason``."""
        names, rows = self._feature_names(), _core.card_table(self._model)
        reasons = _core.card_notes(self._model)["edit_reason"]
        edits = Report._from_records(
            ["feature", "bin", "fitted_points", "points", "reason"],
            (
                {**row, "feature": names[row["feature"]], "reason": reason}
                for row, reason in zip(rows, reasons, strict=True)
                if row["fitted_points"] is not None
            ),
        )
        edits.update({name: self._typed(edits[name]) for name in ("fitted_points", "points")})
        return edits

    def reason_codes(self) -> Report:
        """For each ``feature`` and ``bin``, its ``points_lost``, reason ``code`` and ``text``."""
        table, notes = self.table(), _core.card_notes(self._model)
        return Report(
            feature=table["feature"],
            bin=table["bin"],
            points_lost=self._typed(np.array(notes["points_lost"])),
            code=np.array(notes["code"], object),
            text=np.array(notes["text"], object),
        )

    @on_one_model
    def points(self, X: TableLike) -> NDArray[Any]:
        """Each row's points: the sum over its bins in `table`. Integers, if ``decimals`` is 0."""
        return self._typed(_core.card_points(self._model, self._table(X)))

    @on_one_model
    def locate(self, X: TableLike) -> NDArray[np.intp]:
        """Where each value falls: positions in `table`, with a column for each feature on it."""
        return _core.card_locate(self._model, self._table(X), False)

    @on_one_model
    def woe(self, X: TableLike) -> Floats:
        """Each value's weight of evidence, with a column for each feature on the card."""
        return self.table()["woe"][self.locate(X)]

    @on_one_model
    def reasons(  # type: ignore[override]
        self, X: TableLike, top: int = 4, baseline: str = "best"
    ) -> NDArray[np.object_]:
        """The codes of the ``top`` reasons for which each row lost the most points, worst first.

        A code is the feature's name, unless `with_reasons` gave another. A loss is counted from the
        feature's best interval or group of levels that holds 5% of the training rows, or with
        ``baseline="mean"`` from its average points. A row with fewer losses ends in None.
        """
        rows = self._table(X)
        lines, reasons = self._lines(rows, top, None, baseline), np.full((rows.shape[0], top), None)
        reasons[lines["row"], lines["rank"] - 1] = lines["code"]
        return reasons

    @on_one_model
    def reason_table(
        self, X: TableLike, top: int = 4, texts: Wordings | None = None, baseline: str = "best"
    ) -> Report:
        """A line for each of the `reasons` of each row.

        The columns are the ``row``'s position in X, the ``rank`` from 1, ``feature``, ``bin``,
        ``points_lost``, ``text`` and ``code``. Of bins that share a code, it names the one that
        lost most. ``texts`` are as in `with_reasons`, for this call alone.
        """
        return self._lines(self._table(X), top, texts, baseline)

    def _lines(self, rows: Table, top: int, texts: Wordings | None, baseline: str) -> Report:
        if baseline not in ("best", "mean"):
            raise ValueError(f"baseline must be 'best' or 'mean', got {baseline!r}")
        model = self._model if texts is None else self._worded(texts)
        lines = _core.card_reasons(model, rows, checked_top(top), baseline == "mean")
        table, notes = self.table(), _core.card_notes(model)
        bins, losses = np.array(lines["bin"], np.intp), np.array(lines["points_lost"])
        return Report(
            row=np.array(lines["row"], np.intp),
            rank=np.array(lines["rank"], np.intp),
            feature=table["feature"][bins],
            bin=table["bin"][bins],
            points_lost=self._typed(losses) if baseline == "best" else losses,
            text=np.array(notes["text"], object)[bins],
            code=np.array(notes["code"], object)[bins],
        )

    def _worded(self, texts: Wordings) -> _core.Model:
        if not isinstance(texts, Mapping):
            raise TypeError(f"texts must be a dict by feature or by (feature, bin), got {texts!r}")
        reasons, first = dict[tuple[int, int | None], tuple[str, str]](), dict[Any, Any]()
        for key, given in texts.items():
            pair = tuple(given) if isinstance(given, tuple | list) else (given, given)
            if len(pair) != 2 or not all(isinstance(it, str) for it in pair):
                raise TypeError(f"texts must hold a text or a (code, text) of two, got {given!r}")
            row = self._find(key, "texts") if isinstance(key, tuple) else None
            place = position(key if row is None else key[0], self._feature_names()), row
            if reasons.setdefault(place, (pair[0], pair[1])) != pair:
                raise ValueError(
                    f"{first[place]!r} and {key!r} are one bin, which can have only one text"
                )
            first[place] = key
        return _core.card_with_reasons(self._model, [(*at, *it) for at, it in reasons.items()])

    def _find(self, key: Any, name: str) -> int:
        """The position in the table of a (feature, bin)."""
        if not isinstance(key, tuple) or len(key) != 2:
            raise TypeError(f"a key of {name} must be (feature, bin), got {key!r}")
        feature, bin = position(key[0], self._feature_names()), key[1]
        row = _core.card_find(self._model, feature, bin)
        if not isinstance(bin, str):
            # A level that is a number looks just like a position.
            rows = enumerate(_core.card_table(self._model))
            labels = {at: it["bin"] for at, it in rows if it["feature"] == feature}
            coded = (at for at, label in labels.items() if label[0] not in '"(')
            if any(at != row and str(bin) in labels[at].split(", ") for at in coded):
                raise ValueError(
                    f"the key {key!r} of {name} could mean a level or a position. Write "
                    f"{str(bin)!r} for the level, or {labels[row]!r} for the bin at that position."
                )
        return row

    def _typed(self, points: Floats) -> NDArray[Any]:
        are_whole = _core.card_scaling(self._model)["decimals"] == 0
        return points.astype(np.int64) if are_whole else points
