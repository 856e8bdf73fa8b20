"""The scorecard against optbinning's: test KS, the decisions that a seed changes, and time.

Usage: python benches/scorecard.py DATA_FOLDER
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import data, optbinning_card, report
from scipy import stats

from exactboost import ExactBoostClassifier, Scorecard, metrics

DOC = Path(__file__).parents[1] / "docs" / "scorecard.md"
SETS = ["german-raw", "hmeq-raw", "australian", "taiwan", "gmsc"]
LIMIT = 4

Folds = dict[str, list[float]]


def fold_ks(table: pd.DataFrame, y: np.ndarray) -> tuple[Folds, Folds]:
    """At the defaults, and within the limit on features and bins."""
    folds = data.folds(y)

    def ks(scores: list[np.ndarray]) -> list[float]:
        return [metrics.ks(y[test], part) for (_, test), part in zip(folds, scores, strict=True)]

    def ours(model: Scorecard | ExactBoostClassifier) -> list[float]:
        model.set_params(random_state=0, n_jobs=1)
        fits = ((model.fit(table.iloc[train], y[train]), test) for train, test in folds)
        return ks([fit.decision_function(table.iloc[test]) for fit, test in fits])

    defaults = {
        "Scorecard": ours(Scorecard()),
        "optbinning": ks(optbinning_card.fold_scores(table, y, 0)),
        "optbinning, gaps fitted": ks(optbinning_card.fold_scores(table, y, "empirical")),
        "additive, no limits": ours(ExactBoostClassifier("ks", max_depth=1)),
    }
    limited = {
        "Scorecard": ours(Scorecard(max_bins=LIMIT, max_n_features=LIMIT)),
        "optbinning, gaps fitted": ks(optbinning_card.fold_scores(table, y, "empirical", LIMIT)),
    }
    return defaults, limited


def comparison(title: str, results: list[Folds]) -> str:
    ks = np.array([list(result.values()) for result in results])  # set, model, fold
    rows = [[name, *values.mean(axis=1)] for name, values in zip(SETS, ks, strict=True)]
    rows.append(["mean", *ks.mean(axis=(0, 2))])
    leads = (ks[:, :1] - ks[:, 1:]).mean(axis=0)
    reaches = stats.t.ppf(0.975, leads.shape[1] - 1) * stats.sem(leads, axis=1)
    cells = (
        f"{lead.mean():+.3f} ± {reach:.3f}" for lead, reach in zip(leads, reaches, strict=True)
    )
    rows.append(["Scorecard's lead", "", *cells])
    return report.markdown([title, *results[0]], rows)


def changed_by_seed(table: pd.DataFrame, y: np.ndarray) -> float:
    """The greatest share of the decisions at the median that differ between two of three seeds."""
    cards = (Scorecard(random_state=seed, n_jobs=1).fit(table, y) for seed in range(3))
    passed = [points > np.median(points) for points in (card.points(table) for card in cards)]
    return max(np.mean(passed[seed] != passed[seed - 1]) for seed in range(3))


def seconds(informative: int) -> list[str]:
    """The CPU time of our fit and of optbinning's, on 100,000 rows of 50 columns."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(100_000, 50))).add_prefix("x")
    risk = np.tanh(table.to_numpy()[:, :informative]).sum(axis=1) * 2 / np.sqrt(informative)
    y = (risk + random.logistic(size=len(table)) > 2).astype(int)
    times = []
    for fit in (Scorecard(n_jobs=1).fit, lambda *rows: optbinning_card.fitted(*rows, "empirical")):
        fit(table[:500], y[:500])  # Loads the libraries.
        start = time.process_time()
        fit(table, y)
        times.append(f"{time.process_time() - start:.1f}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    tables = [data.read(parser.parse_args().folder, name) for name in SETS]
    defaults, limited = zip(*(fold_ks(*table) for table in tables), strict=True)
    changed = [f"{changed_by_seed(*table):.1%}" for table in tables]
    times = [[f"{count} of the columns matter", *seconds(count)] for count in (10, 50)]
    blocks = {
        "scorecard": comparison("test KS", list(defaults)),
        "limited": comparison(f"test KS at {LIMIT} × {LIMIT}", list(limited)),
        "seeds": report.markdown(["", *SETS], [["decisions changed", *changed]]),
        "time": report.markdown(["CPU seconds", "Scorecard", "optbinning"], times),
    }
    for name, text in blocks.items():
        print(text, end="\n\n")
        report.write_block(DOC, name, text)


if __name__ == "__main__":
    main()
