"""Six models' out-of-fold predictions, combined by ExactBoostEnsembler and by its rivals.

Usage: python benches/ensembler.py DATA_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
from harness import data, report
from harness.combiners import METRICS, RIVALS, results, rival_results, stacks_of
from scipy import stats

from exactboost import ExactBoostEnsembler

DOC = Path(__file__).parents[1] / "docs" / "ensembler.md"
OURS = "ExactBoostEnsembler"


def ours(train: np.ndarray, y: np.ndarray, test: np.ndarray, metric: str) -> np.ndarray:
    return ExactBoostEnsembler(metric, random_state=0).fit(train, y).decision_function(test)


def verdict(values: np.ndarray, names: list[str]) -> str:
    """Ours, in the first column, against the rival with the best mean: a paired t interval."""
    rival = 1 + values[:, 1:].mean(axis=0).argmax()
    leads = values[:, 0] - values[:, rival]
    reach = stats.t.ppf(0.975, len(leads) - 1) * stats.sem(leads)
    word = "a tie" if not abs(leads.mean()) > reach else "ahead" if leads.mean() > 0 else "behind"
    return f"{leads.mean():+.4f} ± {reach:.4f} against {names[rival]}: {word}"


def summary(title: str, values: np.ndarray) -> str:
    """`values` is indexed by data set, ensembler and metric."""
    names = [OURS, *RIVALS]
    ranks = stats.rankdata(-values.round(10), axis=1).mean(axis=0)
    header = [f"{len(values)} {title}", *METRICS.values()]
    header += [f"{label} rank" for label in METRICS.values()]
    rows = [
        [name, *(f"{mean:.4f}" for mean in means), *(f"{rank:.1f}" for rank in places)]
        for name, means, places in zip(names, values.mean(axis=0), ranks, strict=True)
    ]
    verdicts = [
        f"- {label}: {verdict(values[:, :, at], names)}."
        for at, label in enumerate(METRICS.values())
    ]
    return "\n".join([report.markdown(header, rows), "", *verdicts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", help="only these sets; the docs are left alone")
    arguments = parser.parse_args()
    groups: dict[str, list] = {}
    for name in arguments.sets or data.available(arguments.folder):
        stacks, y = stacks_of(arguments.folder.resolve(), name)
        row = [results(ours, stacks, y, per_metric=True)]
        row += [rival_results(rival, stacks, y) for rival in RIVALS]
        groups.setdefault("tuning sets" if name in data.TUNING else "other sets", []).append(row)
        print(name, row[0].round(4), flush=True)
    text = "\n\n".join(summary(title, np.array(rows)) for title, rows in groups.items())
    print(text)
    if not arguments.sets:
        report.write_block(DOC, "ensembler", text)


if __name__ == "__main__":
    main()
