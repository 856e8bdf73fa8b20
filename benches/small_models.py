"""Quality against the number of rules: python benches/small_models.py DATA

Rewrites that table of docs/benchmarks-jobs.md.
"""

from pathlib import Path

import numpy as np
from harness import data
from harness.report import markdown, rewrite
from lightgbm import LGBMClassifier

from exactboost import ExactBoostClassifier, metrics

DOC = Path(__file__).parents[1] / "docs" / "benchmarks-jobs.md"
LEAVES = (2, 4, 10, 20)


def lightgbm(total: int, leaves: int) -> LGBMClassifier:
    """Few trees need a high rate."""
    trees = total // leaves
    rate = float(np.clip(5 / trees, 0.05, 0.7))
    return LGBMClassifier(n_estimators=trees, num_leaves=leaves, learning_rate=rate, verbose=-1)


def small_models(folder: Path) -> str:
    sets = [data.read(folder, name) for name in data.TUNING]

    def mean_auc(model: ExactBoostClassifier | LGBMClassifier, encode: bool = False) -> float:
        aucs = []
        for table, y in sets:
            X = data.one_hot(table) if encode else table.iloc
            for train, test in data.folds(y):
                scores = model.fit(X[train], y[train]).predict_proba(X[test])[:, 1]
                aucs.append(metrics.auc(y[test], scores))
        return float(np.mean(aucs))

    rows = []
    for most in (20, 100, 500, None):
        model = ExactBoostClassifier(max_rules=most, random_state=0)
        peers = [mean_auc(lightgbm(most, leaves), True) for leaves in LEAVES] if most else []
        peer = f"{max(peers):.4f}" if peers else ""
        rows.append([most or "all", f"{mean_auc(model):.4f}", peer])
    return markdown(["rules or leaves", "ExactBoost", "LightGBM"], rows)


if __name__ == "__main__":
    rewrite(DOC, {"small": small_models}, __doc__)
