"""Metric-specific baselines, written from their published descriptions."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression


class RankBoost(ClassifierMixin, BaseEstimator):
    """Bipartite RankBoost with threshold rankers (Freund, Iyer, Schapire, Singer, 2003)."""

    ROUNDS = 200
    THRESHOLDS = 128

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        width = self.THRESHOLDS + 1
        cuts = np.quantile(X, np.arange(1, width) / width, axis=0).T
        bins = np.column_stack([np.searchsorted(c, x) for c, x in zip(cuts, X.T, strict=True)])
        cells = (bins + width * np.arange(X.shape[1])).ravel()
        sign = np.where(y == 1, 1.0, -1.0)
        weight = np.ones(len(y))
        self.stumps_ = []
        for _ in range(self.ROUNDS):
            weight /= np.bincount(y, weight)[y]
            mass = np.bincount(cells, np.repeat(sign * weight, X.shape[1]), width * X.shape[1])
            edge = -mass.reshape(-1, width).cumsum(axis=1)[:, :-1]
            feature, cut = np.unravel_index(np.abs(edge).argmax(), edge.shape)
            step = np.arctanh(np.clip(edge[feature, cut], -0.999, 0.999))
            self.stumps_.append((feature, cuts[feature, cut], step))
            weight *= np.exp(-step * sign * (bins[:, feature] > cut))
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return np.sum([step * (X[:, j] > cut) for j, cut, step in self.stumps_], axis=0)


class DMKS(ClassifierMixin, BaseEstimator):
    """A linear score that maximises KS one coefficient at a time (Fang, Chen, 2019).

    It starts from logistic regression. Each coefficient is searched on a grid, where the
    published method enumerates every crossing of two rows, which is quadratic in the rows.
    """

    SWEEPS = 5
    STEPS = np.outer([-1, 1], np.geomspace(0.01, 2, 10)).ravel()

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.coef_ = LogisticRegression(max_iter=1000).fit(X, y).coef_[0]
        mass = np.where(y == 1, -1 / y.sum(), 1 / (1 - y).sum())

        def ks(score: np.ndarray) -> float:
            order = np.argsort(score)
            gaps = mass[order].cumsum()[:-1]
            return float(gaps[np.diff(score[order]) > 0].max(initial=0))

        best = ks(X @ self.coef_)
        for _ in range(self.SWEEPS):
            before = best
            for feature, column in enumerate(X.T):
                score = X @ self.coef_
                steps = self.STEPS * score.std()
                values = [ks(score + step * column) for step in steps]
                if max(values) > best:
                    best = max(values)
                    self.coef_[feature] += steps[np.argmax(values)]
            if best == before:
                break
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(X @ self.coef_)


class TopPush(ClassifierMixin, BaseEstimator):
    """A linear score that pushes positives above the top negative (Li, Jin, Zhou, 2014).

    Truncated quadratic loss with λ = 1, solved in the dual by accelerated projected gradient.
    """

    ITERATIONS = 500

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        sign = np.where(y == 1, 1.0, -1.0)
        signed = X * sign[:, None] / np.sqrt(y.sum())
        step = 1 / (np.linalg.norm(signed, 2) ** 2 + 0.5)
        dual = ahead = np.zeros(len(y))
        for iteration in range(self.ITERATIONS):
            gradient = signed @ (ahead @ signed) + y * (ahead / 2 - 1)
            moved = self._project(ahead - step * gradient, sign)
            ahead = moved + iteration / (iteration + 3) * (moved - dual)
            dual = moved
        self.coef_ = dual @ signed
        return self

    @staticmethod
    def _project(point: np.ndarray, sign: np.ndarray) -> np.ndarray:
        """The nearest non-negative point whose two classes have equal sums."""
        high = np.abs(point).max()
        low = -high
        for _ in range(30):
            shift = (low + high) / 2
            projected = np.maximum(point - shift * sign, 0)
            low, high = (shift, high) if projected @ sign > 0 else (low, shift)
        return np.asarray(projected)

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(X @ self.coef_)
