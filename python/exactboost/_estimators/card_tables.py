"""What a fitted scorecard says: its tables, and each row's bins, points and reasons."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._inputs.arrays import Floats
from .._inputs.tables import Table, TableLike
from .._report.table import Report
from ..evaluation import _psi_terms
from .explain import Explainable, checked_top, padded, position


class CardTables(Explainable):
    def table(self) -> Report:
        """Every bin of every feature on the card. Any value falls in one bin of its feature.

        The columns are ``feature``, ``bin``, the ends of an interval ``(lower, upper]``, the
        training ``count`` and ``events`` (sums of weights, if any), ``event_rate``, ``points``,
        the weight of evidence ``woe``, which is positive where the bin is safer than the average,
        and the bin's term of the information value, ``iv``.
        """
        names = self._feature_names()
        table = Report._from_rows(
            "feature bin lower upper count events event_rate points woe iv".split(),
            (
                (
                    names[at],
                    *bin,
                    count,
                    events,
                    events / count if count else np.nan,
                    points,
                    woe,
                    iv,
                )
                for at, *bin, count, events, points, woe, iv, _ in _core.card_table(self._model)
            ),
        )
        table["points"] = self._typed(table["points"])
        return table

    def summary(self) -> Report:
        """A row for each input column, whether or not it is on the card.

        The columns are ``feature``, ``iv``, the ``trend`` of the event's risk along its intervals,
        ``min_points`` and ``max_points``, and ``left_out``: why, or None if it is on the card.
        """
        rows = zip(self._feature_names(), _core.card_summary(self._model), strict=True)
        return Report._from_rows(
            ["feature", "iv", "trend", "min_points", "max_points", "left_out"],
            ((name, *row) for name, row in rows),
        )

    def edits(self) -> Report:
        """Each ``feature`` and ``bin`` that was edited, its ``fitted_points`` and ``points``."""
        names, rows = self._feature_names(), _core.card_table(self._model)
        edits = Report._from_rows(
            ["feature", "bin", "fitted_points", "points"],
            (
                (names[at], bin, fitted, points)
                for at, bin, *_, points, _woe, _iv, fitted in rows
                if fitted is not None
            ),
        )
        edits.update({name: self._typed(edits[name]) for name in ("fitted_points", "points")})
        return edits

    def points(self, X: TableLike) -> NDArray[Any]:
        """Each row's points: the sum over its bins in `table`. Integers, if ``decimals`` is 0."""
        return self._typed(_core.card_points(self._model, self._table(X)))

    def locate(self, X: TableLike) -> NDArray[np.intp]:
        """Where each value falls: positions in `table`, with a column for each feature on it."""
        return _core.card_locate(self._model, self._table(X), False)

    def woe(self, X: TableLike) -> Floats:
        """Each value's weight of evidence, with a column for each feature on the card."""
        return self.table()["woe"][self.locate(X)]

    def reasons(  # type: ignore[override]
        self, X: TableLike, top: int = 4, baseline: str = "best"
    ) -> NDArray[np.object_]:
        """The names of the ``top`` features in which each row lost the most points, worst first.

        A loss is counted from the feature's best bin that an actual value can reach, so never from
        a missing or special one. With ``baseline="mean"`` it is counted from the feature's average
        points. A row with fewer losses ends in None.
        """
        return padded(self._losses(X, top, baseline)[0], self.table()["feature"].tolist(), top)

    def reason_table(
        self,
        X: TableLike,
        top: int = 4,
        texts: Mapping[Any, str] | None = None,
        baseline: str = "best",
    ) -> Report:
        """A line for each of the `reasons` of each row.

        The columns are the ``row``'s position in X, the ``rank`` from 1, ``feature``, ``bin``,
        ``points_lost`` and ``text``. ``texts`` gives the wording by feature, or by (feature, bin)
        as in `edit`, which takes precedence. Without one, the text is the feature's name.
        """
        table, wording = self.table(), self._wording({} if texts is None else texts)
        found, lost = self._losses(X, top, baseline)
        triples = [(row, *each) for row, bins in enumerate(found) for each in enumerate(bins, 1)]
        rows, ranks, places = np.array(triples, dtype=np.intp).reshape(-1, 3).T
        losses = np.array(lost)[places]
        return Report(
            row=rows,
            rank=ranks,
            feature=table["feature"][places],
            bin=table["bin"][places],
            points_lost=self._typed(losses) if baseline == "best" else losses,
            text=wording[places],
        )

    def psi(self, expected: TableLike, actual: TableLike) -> Report:
        """Each ``feature``'s population stability index, ``psi``, between two tables of rows.

        The bands are the card's bins, and one more for a feature's other levels. For the score
        itself, see `exactboost.evaluation.psi`.
        """
        tables = {"expected": self._table(expected), "actual": self._table(actual)}
        for name, table in tables.items():
            if table.shape[0] == 0:
                raise ValueError(f"{name} has no rows")
        shares = (self._bin_shares(table, np.ones(table.shape[0])) for table in tables.values())
        names, rows = self._feature_names(), zip(self._model.used_features(), *shares, strict=True)
        return Report._from_rows(
            ["feature", "psi"], ((names[at], _psi_terms(*both).sum()) for at, *both in rows)
        )

    def _bin_shares(self, table: Table, weights: Floats) -> list[Floats]:
        """For each feature, the share of the weight in each band of `psi`."""
        features = np.array([row[0] for row in _core.card_table(self._model)])
        features = np.append(features, np.unique(features))
        places = _core.card_locate(self._model, table, True)
        return [
            np.bincount(column, weights, len(features))[features == at] / weights.sum()
            for at, column in zip(np.unique(features), places.T, strict=True)
        ]

    def _losses(self, X: TableLike, top: int, baseline: str) -> tuple[list[list[int]], list[float]]:
        if baseline not in ("best", "mean"):
            raise ValueError(f"baseline must be 'best' or 'mean', got {baseline!r}")
        return _core.card_reasons(self._model, self._table(X), checked_top(top), baseline == "mean")

    def _wording(self, texts: Mapping[Any, str]) -> NDArray[np.object_]:
        """The text of each row of the table."""
        if not isinstance(texts, Mapping) or not all(isinstance(it, str) for it in texts.values()):
            raise TypeError(f"texts must be a dict of text by feature or bin, got {texts!r}")
        names, features = self._feature_names(), self.table()["feature"]
        wording, by_bin = features.copy(), dict[int, Any]()
        for key, text in texts.items():
            if not isinstance(key, tuple):
                wording[features == names[position(key, names)]] = text
            elif texts[first := by_bin.setdefault(self._find(key, "texts"), key)] != text:
                raise ValueError(f"{first!r} and {key!r} are one bin, which can have only one text")
        wording[list(by_bin)] = [texts[key] for key in by_bin.values()]
        return wording

    def _find(self, key: Any, name: str) -> int:
        """The position in the table of a (feature, bin)."""
        if not isinstance(key, tuple) or len(key) != 2:
            raise TypeError(f"a key of {name} must be (feature, bin), got {key!r}")
        feature, bin = position(key[0], self._feature_names()), key[1]
        row = _core.card_find(self._model, feature, bin)
        if not isinstance(bin, str):
            # A level that is a number looks just like a position.
            rows = enumerate(_core.card_table(self._model))
            labels = {at: label for at, (of, label, *_) in rows if of == feature}
            coded = (at for at, label in labels.items() if label[0] not in '"(')
            if any(at != row and str(bin) in labels[at].split(", ") for at in coded):
                raise ValueError(
                    f"the key {key!r} of {name} could mean a level or a position. Write "
                    f"{str(bin)!r} for the level, or {labels[row]!r} for the bin at that position."
                )
        return row

    def _typed(self, points: Floats) -> NDArray[Any]:
        scaling = _core.card_scaling(self._model)
        return points.astype(np.int64) if scaling and scaling[3] == 0 else points
