"""Test KS of the scorecard, of optbinning's, and of the additive model without limits.

Usage: python benches/scorecard.py DATA_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from harness import data, optbinning_card, report
from scipy import stats

from exactboost import ExactBoostClassifier, Scorecard, metrics

DOC = Path(__file__).parents[1] / "docs" / "scorecard.md"
SETS = ["german-raw", "hmeq-raw", "australian", "taiwan", "gmsc"]


def fold_ks(table: pd.DataFrame, y: np.ndarray) -> dict[str, list[float]]:
    folds = data.folds(y)

    def ks(scores: list[np.ndarray]) -> list[float]:
        return [metrics.ks(y[test], part) for (_, test), part in zip(folds, scores, strict=True)]

    def scores(model: Scorecard | ExactBoostClassifier) -> list[np.ndarray]:
        return [
            model.fit(table.iloc[train], y[train]).decision_function(table.iloc[test])
            for train, test in folds
        ]

    def over_seeds(model: Scorecard | ExactBoostClassifier) -> list[float]:
        values = [ks(scores(model.set_params(random_state=seed))) for seed in range(3)]
        return list(np.mean(values, axis=0))

    return {
        "Scorecard": over_seeds(Scorecard()),
        "optbinning": ks(optbinning_card.fold_scores(table, y, 0)),
        "optbinning, gaps fitted": ks(optbinning_card.fold_scores(table, y, "empirical")),
        "additive, no limits": over_seeds(ExactBoostClassifier("ks", max_depth=1)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    results = []
    for name in SETS:
        results.append(fold_ks(*data.read(folder, name)))
        print(name, np.mean(list(results[-1].values()), axis=1).round(3), flush=True)
    ks = np.array([list(result.values()) for result in results])  # set, model, fold
    rows = [[name, *values.mean(axis=1)] for name, values in zip(SETS, ks, strict=True)]
    rows.append(["mean", *ks.mean(axis=(0, 2))])
    leads = (ks[:, :1] - ks[:, 1:]).mean(axis=0)
    reaches = stats.t.ppf(0.975, leads.shape[1] - 1) * stats.sem(leads, axis=1)
    cells = (
        f"{lead.mean():+.3f} ± {reach:.3f}" for lead, reach in zip(leads, reaches, strict=True)
    )
    rows.append(["Scorecard's lead", "", *cells])
    text = report.markdown(["test KS", *results[0]], rows)
    print(text)
    report.write_block(DOC, "scorecard", text)


if __name__ == "__main__":
    main()
