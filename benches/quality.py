"""Test metrics of ExactBoost and its rivals: python benches/quality.py DATA [--quick]

The full run rewrites the tables of docs/benchmarks.md. The rivals' scores are cached.
"""

import argparse
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from harness import data, rivals
from harness.report import markdown, write_block
from scipy.special import expit
from scipy.stats import rankdata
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
        seeds = range(1 if name in data.LARGE else 3)
        scores = (self.our_scores(name, seed, **params) for seed in seeds)
        return float(np.mean([self._mean(name, measure, each) for each in scores]))

    def rival(self, name: str, measure: Measure, rival: str) -> float:
        return self._mean(name, measure, self.rival_scores(name, rival))

    def standings(self, names: list[str]) -> str:
        """Mean, mean rank and wins of every method."""
        header, columns = ["method"], []
        for metric, label in METRICS.items():
            measure = getattr(metrics, metric)
            values = np.array(
                [
                    [self.ours(name, measure, metric=metric)]
                    + [self.rival(name, measure, rival) for rival in rivals.STANDALONE]
                    for name in names
                ]
            )
            ranks = rankdata(-values.round(4), axis=1).mean(axis=0)
            wins = (rankdata(-values.round(4), method="min", axis=1) == 1).sum(axis=0)
            header += [label, "rank", "wins"]
            columns += [
                [f"{v:.4f}" for v in values.mean(axis=0)],
                map("{:.1f}".format, ranks),
                wins,
            ]
        return markdown(header, zip([OURS, *rivals.STANDALONE], *columns, strict=True))

    def by_set(self, names: list[str]) -> str:
        def cell(name: str, metric: str) -> str:
            measure = getattr(metrics, metric)
            values = [self.rival(name, measure, rival) for rival in ("LightGBM", "CatBoost")]
            return " / ".join(
                f"{v:.4f}" for v in [self.ours(name, measure, metric=metric), *values]
            )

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

        def top(name: str, method: str) -> str:
            chance = chances(name, method)
            first = np.argsort(-chance, kind="stable")[: len(chance) // 100]
            return f"{chance[first].mean():.3f} / {labels(name)[first].mean():.3f}"

        def loss(names: list[str], method: str) -> str:
            return f"{np.mean([log_loss(labels(n), chances(n, method)) for n in names]):.4f}"

        methods = [OURS, "CatBoost", "LightGBM", "LightGBM, searched", "logistic regression"]
        rows = [
            [f"log loss, {group}", *(loss(names, m) for m in methods)]
            for group, names in groups.items()
        ]
        for name in ("gmsc", "taiwan", "mammography"):
            rows.append([f"log loss, {name}", *(loss([name], method) for method in methods)])
            rows.append([f"top 1%, {name}", *(top(name, method) for method in methods)])
        return markdown(["", *methods], rows)

    def effort(self, groups: dict[str, list[str]]) -> str:
        """One model for all three metrics, trained on AUC with seed 0."""
        rows = []
        for group, names in groups.items():
            for label, scores in {
                "`effort=1`": lambda name: self.our_scores(name, 0, metric="auc"),
                "`effort=8`": lambda name: self.our_scores(name, 0, effort=8),
                "CatBoost": lambda name: self.rival_scores(name, "CatBoost"),
            }.items():
                means = (
                    np.mean(
                        [self._mean(name, getattr(metrics, it), scores(name)) for name in names]
                    )
                    for it in METRICS
                )
                rows.append([f"{label}, {group}", *(f"{mean:.4f}" for mean in means)])
        return markdown(["", *METRICS.values()], rows)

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
    parser.add_argument(
        "--quick", action="store_true", help="print the standings on six small sets"
    )
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.folder)
    if arguments.quick:
        print(benchmark.standings(data.QUICK))
        return
    names = data.available(arguments.folder)
    others = [name for name in names if name not in data.TUNING]
    tables = {
        "tuning": lambda: benchmark.standings(data.TUNING),
        "others": lambda: benchmark.standings(others),
        "sets": lambda: benchmark.by_set(names),
        "objectives": lambda: benchmark.objectives(
            {"tuning sets": data.TUNING, "large sets": data.LARGE}
        ),
        "probabilities": lambda: benchmark.probabilities(
            {"tuning sets": data.TUNING, "other sets": others}
        ),
        "effort": lambda: benchmark.effort({"tuning sets": data.TUNING, "other sets": others}),
        "checks": benchmark.checks,
    }
    for block, make in tables.items():
        table = make()
        print(table, end="\n\n", flush=True)
        write_block(DOC, block, table)


if __name__ == "__main__":
    main()
