"""What a fitted scorecard says: its tables, and each row's bins, points and reasons."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import estimator_html_repr

from .. import _core
from .._inputs.arrays import Floats
from .._inputs.tables import Table, TableLike
from .._report.table import Report
from .explain import Explainable, Wordings, checked_top, code_and_text, position
from .fitted import on_one_model


class CardTables(Explainable):
    @on_one_model
    def table(self) -> Report:
        """Return the scorecard as a table of bins and their points.

        Every possible value of a feature falls in exactly one of its bins.

        Returns
        -------
        table : Report
            One row per bin of each feature on the scorecard, with the columns:

            - ``feature``, ``bin``: the name of the feature and the label of the bin.
            - ``lower``, ``upper``: the ends of the bin, if it is an interval ``(lower, upper]``.
            - ``count``, ``events``: the number of training rows and of events in the bin. They are
              sums of weights if the scorecard was fitted with ``sample_weight``.
            - ``event_rate``: ``events`` divided by ``count``.
            - ``points``: the points that a row in this bin receives.
            - ``woe``: the weight of evidence, which is positive if the bin is safer than average.
            - ``iv``: the bin's contribution to the feature's information value.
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
        """Return a table that says which columns are on the scorecard, and why the others are not.

        Returns
        -------
        table : Report
            One row per input column, with the columns:

            - ``feature``: the name of the column.
            - ``iv``: its information value.
            - ``trend``: how the risk of the event changes across its intervals.
            - ``min_points``, ``max_points``: the lowest and the highest points of its bins.
            - ``left_out``: why the column was left out, or None if it is on the scorecard.
            - ``stable``: whether the column's effect holds in every period. It is also False for a
              column that had a single value throughout the last period. Present only if the
              scorecard was fitted with ``time``.
        """
        rows = _core.card_summary(self._model)
        summary = Report._from_records(list(rows[0]), rows)
        if all(row["stable"] is None for row in rows):
            del summary["stable"]
        return summary

    def edits(self) -> Report:
        """Return a table of the bins whose points were overridden with `edit`.

        Returns
        -------
        table : Report
            One row per edited bin, with the columns ``feature``, ``bin``, ``fitted_points`` (the
            points without the edit), ``points`` (the points now) and ``reason``.
        """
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
        """Return a table of the reason code and text of each bin.

        Returns
        -------
        table : Report
            One row per bin, with the columns ``feature``, ``bin``, ``points_lost`` (the points that
            a row loses by falling in this bin, as `reasons` counts them by default), ``code`` and
            ``text``.
        """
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
        """Return each row's total points, which is the sum of the points of its bins in `table`.

        The result has an integer dtype if ``decimals`` is 0.
        """
        return self._typed(_core.card_points(self._model, self._table(X)))

    @on_one_model
    def locate(self, X: TableLike) -> NDArray[np.intp]:
        """Return the bin in which each value of X falls, as a row number of `table`.

        The result has one row per row of X, and one column per feature on the scorecard.
        """
        return _core.card_locate(self._model, self._table(X), False)

    @on_one_model
    def woe(self, X: TableLike) -> Floats:
        """Return the weight of evidence of the bin in which each value of X falls.

        The result has one row per row of X, and one column per feature on the scorecard.
        """
        return self.table()["woe"][self.locate(X)]

    @on_one_model
    def reasons(  # type: ignore[override]
        self, X: TableLike, top: int = 4, baseline: str = "best"
    ) -> NDArray[np.object_]:
        """Return the codes of the reasons for which each row lost the most points.

        A reason code is the feature's name, unless you set another code with `with_reasons`.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The rows to explain.
        top : int, default=4
            The number of reasons for each row.
        baseline : {"best", "mean"}, default="best"
            What the lost points are measured from. "best" uses the feature's highest-scoring
            interval or group of levels, among those that hold at least 5% of the training rows.
            "mean" uses the feature's average points.

        Returns
        -------
        reasons : ndarray of shape (n_rows, top)
            The codes of each row, largest loss first. If a row has fewer than ``top`` reasons, the
            remaining entries are None.
        """
        rows = self._table(X)
        lines, reasons = self._lines(rows, top, None, baseline), np.full((rows.shape[0], top), None)
        reasons[lines["row"], lines["rank"] - 1] = lines["code"]
        return reasons

    @on_one_model
    def reason_table(
        self, X: TableLike, top: int = 4, texts: Wordings | None = None, baseline: str = "best"
    ) -> Report:
        """Return the reasons of each row as a table, with their texts and the points lost.

        Parameters
        ----------
        X, top, baseline
            As in `reasons`.
        texts : dict, optional
            Reason codes and texts in the form that `with_reasons` takes. They apply to this call
            only.

        Returns
        -------
        table : Report
            One row per reason of each row of X, with the columns:

            - ``row``: the position of the row in X.
            - ``rank``: 1 for the row's largest loss, 2 for the next, and so on.
            - ``feature``, ``bin``: where the points were lost. If several of the row's bins share a
              code, this is the bin that lost the most.
            - ``points_lost``: the points that were lost for this reason.
            - ``text``, ``code``: the text and the code of the reason.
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
            raise TypeError(
                "texts must be a dict that maps a feature or a (feature, bin) pair to its reason, "
                f"got {texts!r}"
            )
        reasons, first = dict[tuple[int, int | None], tuple[str, str]](), dict[Any, Any]()
        for key, given in texts.items():
            pair = code_and_text(given)
            row = self._find(key, "texts") if isinstance(key, tuple) else None
            place = position(key if row is None else key[0], self._feature_names()), row
            if reasons.setdefault(place, pair) != pair:
                raise ValueError(
                    f"the keys {first[place]!r} and {key!r} of texts refer to one bin, which can "
                    "have only one text. Remove one of them, or give both the same reason."
                )
            first[place] = key
        return _core.card_with_reasons(self._model, [(*at, *it) for at, it in reasons.items()])

    def _find(self, key: Any, name: str) -> int:
        """The position in the table of a (feature, bin)."""
        if not isinstance(key, tuple) or len(key) != 2:
            raise TypeError(f"each key of {name} must be a (feature, bin) pair, got {key!r}")
        feature, bin = position(key[0], self._feature_names()), key[1]
        row = _core.card_find(self._model, feature, bin)
        if not isinstance(bin, str):
            # A level that is a number looks just like a position.
            rows = enumerate(_core.card_table(self._model))
            labels = {at: it["bin"] for at, it in rows if it["feature"] == feature}
            coded = (at for at, label in labels.items() if label[0] not in '"(')
            if any(at != row and str(bin) in labels[at].split(", ") for at in coded):
                raise ValueError(
                    f"the key {key!r} of {name} is ambiguous: {bin!r} could be a category level or "
                    f"the position of a bin. Write {str(bin)!r} for the level, or {labels[row]!r} "
                    "for the bin at that position."
                )
        return row

    def _typed(self, points: Floats) -> NDArray[Any]:
        are_whole = _core.card_scaling(self._model)["decimals"] == 0
        return points.astype(np.int64) if are_whole else points
