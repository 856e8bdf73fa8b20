"""The ensembler on the business tables: python benches/stacking.py TABLES

Rewrites those tables of docs/benchmarks-jobs.md. The base models' scores are cached.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from harness import business, combiners, stacks
from harness.report import markdown, rewrite

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, metrics

DOC = Path(__file__).parents[1] / "docs" / "benchmarks-jobs.md"
LABELS = {"auc": "AUC", "ks": "KS", "precision_at_k": "P@k"}


def ensembler(folder: Path) -> str:
    folds = [stacks.business_stack(folder, name) for name in business.catalogue(folder)]
    rows = []
    for metric, label in LABELS.items():
        measure, model = getattr(metrics, metric), ExactBoostEnsembler(metric, random_state=0)
        own = [measure(b.y, model.fit(a.scores, a.y).decision_function(b.scores)) for a, b in folds]
        row = [label, f"{np.mean(own):.4f}"]
        for rival in (combiners.greedy, combiners.logistic):
            theirs = [measure(b.y, rival(a.scores, a.y, b.scores, measure)) for a, b in folds]
            leads = pd.Series(own) - theirs
            row.append(f"{leads.mean():+.4f} ± {leads.sem():.4f}")
        rows.append(row)
    header = ["six scores", "ensembler", "lead over greedy selection", "over logistic regression"]
    return markdown(header, rows)


def ensembler_with_columns(folder: Path) -> str:
    rows = []
    for name in business.catalogue(folder):
        train, test = stacks.business_stack(folder, name)
        scores = list(range(train.scores.shape[1]))
        both = ExactBoostEnsembler(score_columns=scores, random_state=0).fit(train.frame(), train.y)
        alone = ExactBoostClassifier(random_state=0).fit(train.raw, train.y)
        greedy = combiners.greedy(train.scores, train.y, test.scores, metrics.auc)
        found = both.decision_function(test.frame()), greedy, alone.decision_function(test.raw)
        rows.append([metrics.auc(test.y, it) for it in found])
    auc = pd.DataFrame(rows, columns=["ensembler", "greedy selection", "the classifier alone"])
    leads = auc.drop(columns="ensembler").rsub(auc.ensembler, axis=0)
    lines = [
        [rival, f"{lead.mean():+.4f} ± {lead.sem():.4f}", f"{lead.min():+.4f}"]
        for rival, lead in leads.items()
    ]
    return markdown(["lead in AUC, with the raw columns too", "mean", "worst table"], lines)


if __name__ == "__main__":
    rewrite(DOC, {"stacks": ensembler, "stacks with columns": ensembler_with_columns}, __doc__)
