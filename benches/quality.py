"""Test metrics of ExactBoost and its rivals: python benches/quality.py DATA [--quick]

The full run rewrites the tables of docs/benchmarks.md. The rivals' results are stored.
"""

import argparse
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import data, rivals
from harness.report import markdown, write_block
from harness.stored import stored
from scipy.special import expit
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss

from exactboost import ExactBoostClassifier, metrics

DOC = Path(__file__).parents[1] / "docs" / "benchmarks.md"
METRICS = {"auc": "AUC", "ks": "KS", "precision_at_k": "P@k"}
OURS = "**ExactBoost**"
Measure = Callable[[np.ndarray, np.ndarray], float]


class Benchmark:
    """Mean test values over the five folds of each set."""

    def __init__(self, folder: Path) -> None:
        self.read = cache(lambda name: data.read(folder, name))
        self.folds = cache(lambda name: data.folds(self.read(name)[1]))
        self.our_scores = cache(self._our_scores)
        self.rival_scores = cache(self._rival_scores)

    def _rival_scores(self, name: str, rival: str) -> list[np.ndarray]:
        table, y = self.read(name)
        if rival in rivals.NATIVE and len(table.select_dtypes(exclude="number").columns):
            return rivals.native_fold_scores(rival, table, y)
        return rivals.fold_scores(rival, data.one_hot(table), y)

    def _our_scores(
        self, name: str, seed: int, encoded: bool = False, **params: Any
    ) -> list[np.ndarray]:
        table, y = self.read(name)
        scores = []
        for train, test in self.folds(name):
            X, X_test = table.iloc[train], table.iloc[test]
            if encoded:
                imputer = SimpleImputer(strategy="median").fit(data.one_hot(table)[train])
                X, X_test = (imputer.transform(data.one_hot(table)[rows]) for rows in (train, test))
            model = ExactBoostClassifier(random_state=seed, **params).fit(X, y[train])
            scores.append(model.decision_function(X_test))
        return scores

    def _mean(self, name: str, measure: Measure, scores: list[np.ndarray]) -> float:
        y = self.read(name)[1]
        folds = zip(self.folds(name), scores, strict=True)
        return float(np.mean([measure(y[test], part) for (_, test), part in folds]))

    def ours(self, name: str, measure: Measure, **params: Any) -> float:
        seeds = range(1 if name in data.LARGE else 2)
        scores = (self.our_scores(name, seed, **params) for seed in seeds)
        return float(np.mean([self._mean(name, measure, each) for each in scores]))

    def rival(self, names: list[str], metric: str, rival: str, group: str = "") -> float:
        """The mean over some sets. Only the two boosters' results are stored set by set."""

        def on(name: str) -> float:
            return self._mean(name, getattr(metrics, metric), self.rival_scores(name, rival))

        if rival in rivals.NATIVE:
            return np.mean([stored((it, rival, metric), partial(on, it)) for it in names])
        return stored((group, rival, metric), lambda: np.mean([*map(on, names)]))

    def standings(self, groups: dict[str, list[str]]) -> str:
        def mean(method: str, group: str, metric: str) -> float:
            if method != OURS:
                return self.rival(groups[group], metric, method, group)
            measure = getattr(metrics, metric)
            return np.mean([self.ours(name, measure, metric=metric) for name in groups[group]])

        columns = [(group, metric) for group in groups for metric in METRICS]
        rows = [
            [method, *(f"{mean(method, *it):.4f}" for it in columns)]
            for method in [OURS, *rivals.STANDALONE]
        ]
        return markdown(["", *(f"{METRICS[it]}, {group}" for group, it in columns)], rows)

    def by_set(self, names: list[str]) -> str:
        def cell(name: str, metric: str) -> str:
            own = self.ours(name, getattr(metrics, metric), metric=metric)
            values = [own, *(self.rival([name], metric, it) for it in ("LightGBM", "CatBoost"))]
            return " / ".join(f"{it:.4f}" for it in values)

        rows = [[name, *(cell(name, metric) for metric in METRICS)] for name in names]
        return markdown(["set", *METRICS.values()], rows)

    def objectives(self, groups: dict[str, list[str]]) -> str:
        """KS and precision@k after training on AUC, on the default mix and on the pure loss."""
        rows = []
        for group, names in groups.items():
            for metric in ("ks", "precision_at_k"):
                trainings = [
                    {"metric": "auc"},
                    {"metric": metric},
                    {"metric": metric, "auc_weight": 0},
                ]
                measure = getattr(metrics, metric)
                means = [
                    np.mean([self.ours(name, measure, **p) for name in names]) for p in trainings
                ]
                rows.append([f"{METRICS[metric]}, {group}", *(f"{mean:.4f}" for mean in means)])
        return markdown(["test metric", "trained on AUC", "on the metric", "`auc_weight=0`"], rows)

    def probabilities(self, groups: dict[str, list[str]]) -> str:
        """Log loss, and the predicted and observed rates in the top 1% of all five test folds."""

        def chances(name: str, method: str) -> np.ndarray:
            if method == OURS:
                return expit(np.concatenate(self.our_scores(name, 0, metric="auc")))
            return np.concatenate(self.rival_scores(name, method))

        def labels(name: str) -> np.ndarray:
            return self.read(name)[1][np.concatenate([test for _, test in self.folds(name)])]

        def top(name: str, method: str) -> list[float]:
            chance = chances(name, method)
            first = np.argsort(-chance, kind="stable")[: len(chance) // 100]
            return [chance[first].mean(), labels(name)[first].mean()]

        def loss(name: str, method: str) -> float:
            return log_loss(labels(name), chances(name, method))

        def cell(name: str, method: str, what: str) -> str:
            measure = partial({"log loss": loss, "top 1%": top}[what], name, method)
            found = measure() if method == OURS else stored((name, method, what), measure)
            return f"{found:.4f}" if what == "log loss" else "{:.3f} / {:.3f}".format(*found)

        methods = [OURS, "CatBoost", "LightGBM", "LightGBM, searched", "logistic regression"]
        rows = [
            [f"{what}, {name}", *(cell(name, method, what) for method in methods)]
            for name in ("gmsc", "taiwan", "mammography")
            for what in ("log loss", "top 1%")
        ]
        for group, names in groups.items():
            mean = np.mean([loss(name, OURS) for name in names])
            rows.append([f"log loss, {group}", f"{mean:.4f}", *[""] * len(methods[1:])])
        return markdown(["", *methods], rows)

    def checks(self) -> str:
        additive = np.mean([self.ours(name, metrics.auc, max_depth=1) for name in data.QUICK])
        rows = [(f"AUC with `max_depth=1` on {', '.join(data.QUICK)}", additive)]
        for name in ("german-raw", "hmeq-raw"):
            rows.append((f"AUC on {name} as it is", self.ours(name, metrics.auc, metric="auc")))
            rows.append(
                ("the same, one-hot and imputed", self.ours(name, metrics.auc, encoded=True))
            )
        return markdown(["check", "value"], [(label, f"{value:.4f}") for label, value in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true", help="print the results on six small sets")
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.folder)
    if arguments.quick:
        print(benchmark.by_set(data.QUICK))
        return
    names = data.available(arguments.folder)
    others = [name for name in names if name not in data.TUNING]
    groups = {"tuning sets": data.TUNING, "other sets": others}
    tables = {
        "standings": lambda: benchmark.standings(groups),
        "sets": lambda: benchmark.by_set(names),
        "objectives": lambda: benchmark.objectives({"tuning sets": data.TUNING}),
        "probabilities": lambda: benchmark.probabilities(groups),
        "checks": benchmark.checks,
    }
    for block, make in tables.items():
        table = make()
        print(table, end="\n\n", flush=True)
        write_block(DOC, block, table)


if __name__ == "__main__":
    main()
