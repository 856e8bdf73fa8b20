"""Few rules and small cards, trained on the metric: python benches/few_rules.py TABLES [PART ...]

Rewrites the tables of docs/benchmarks-jobs.md. The rivals' results are stored in `results/`.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from harness import business, optbinning_card, rule_rivals
from harness.business import Split
from harness.report import markdown, rewrite
from scipy.special import expit
from sklearn.metrics import log_loss

from exactboost import ExactBoostClassifier, Scorecard, metrics

DOC = Path(__file__).parents[1] / "docs" / "benchmarks-jobs.md"
STORE = Path(__file__).parent / "results" / "few_rules.csv"
MOST_ROWS, SHARE, SIZES, CARD_SIZES = 20_000, 0.05, (3, 8), (3, 4, 5, 6)
TWELVE = (
    "heloc telco vehicle-fraud adult bank-churn hr bank-marketing shoppers polish hillstrom "
    "travel_ins cell2cell"
).split()
#: Each metric's label and settings.
METRICS: dict[str, tuple[str, dict[str, float]]] = {
    "precision_at_k": ("precision@k", {"k": SHARE}),
    "recall_at_fpr": ("recall at FPR", {"max_fpr": SHARE}),
    "partial_auc": ("partial AUC", {"max_fpr": SHARE}),
}
LABELS = [label for label, _ in METRICS.values()]
warnings.simplefilter("ignore")


@cache
def random_splits(folder: Path, name: str) -> list[Split]:
    splits = [it for it in business.splits(folder, name) if it.kind == "random"]
    return [replace(it, X=it.X[:MOST_ROWS], y=it.y[:MOST_ROWS]) for it in splits]


def measured(split: Split, scores: np.ndarray) -> dict[str, float]:
    return {it: getattr(metrics, it)(split.y_test, scores, **METRICS[it][1]) for it in METRICS}


def settings(metric: str) -> dict[str, Any]:
    return {"metric": metric, "n_jobs": 1, **(METRICS[metric][1] if metric in METRICS else {})}


@cache
def our_rules(folder: Path, name: str, metric: str, rules: int | None) -> dict[str, float]:
    split = random_splits(folder, name)[0]
    limits = {"max_rules": rules, "max_depth": rule_rivals.CONDITIONS} if rules else {}
    model, start = (
        ExactBoostClassifier(random_state=0, **settings(metric), **limits),
        process_time(),
    )
    model.fit(split.X, split.y)
    seconds = process_time() - start
    conditions = model.rule_table()["n_features"].sum()
    found = measured(split, model.decision_function(split.X_test))
    return found | {"conditions": conditions, "seconds": seconds}


def ours(folder: Path, metric: str, rules: int | None, names: Any = None) -> pd.DataFrame:
    names = names or list(business.catalogue(folder))
    return pd.DataFrame([our_rules(folder, it, metric, rules) for it in names], names)


def stored(
    folder: Path,
    names: Any,
    rival: str,
    size: int,
    fit: Callable[[Split], rule_rivals.SmallModel],
    folds: int | None = 1,
) -> pd.DataFrame:
    """A rival's means by table. Those that are not stored yet are measured, and stored."""

    def read() -> pd.DataFrame:
        rows = (
            pd.read_csv(STORE)
            if STORE.exists()
            else pd.DataFrame(columns=["table", "rival", "size"])
        )
        return rows[(rows.rival == rival) & (rows["size"] == size)].set_index("table")

    for name in pd.Index(names).difference(read().index):
        found = []
        for split in random_splits(folder, name)[:folds]:
            scores, conditions = fit(split)
            found.append({"conditions": conditions} | measured(split, scores))
        row = {"table": name, "rival": rival, "size": size}
        pd.DataFrame([row | pd.DataFrame(found).mean().to_dict()]).to_csv(
            STORE, mode="a", header=not STORE.exists(), index=False, float_format="%.5f"
        )
    return read().loc[list(names)]


def lead(own: pd.Series, other: pd.Series) -> str:
    return f"{(own - other).mean():+.3f} ± {(own - other).sem():.3f}"


def against_auc(folder: Path) -> str:
    rows = []
    for rules in (*SIZES, None):
        for metric, (label, _) in METRICS.items():
            own, other = (ours(folder, it, rules)[metric] for it in (metric, "auc"))
            size = f"{rules} rules" if rules else "the full model"
            rows.append([f"{label}, {size}", own.mean(), other.mean(), lead(own, other)])
    return markdown(["test metric", "trained on it", "trained on AUC", "lead"], rows)


def against_rivals(folder: Path) -> str:
    rows, names = [], list(business.catalogue(folder))
    for rules in SIZES:
        own = {metric: ours(folder, metric, rules) for metric in METRICS}
        conditions = np.mean([it.conditions for it in own.values()])
        rows.append([f"**Our {rules} rules**", f"{conditions:.1f}", "", "", ""])
        for rival, fit in rule_rivals.RIVALS.items():
            theirs = stored(folder, names, rival, rules, partial(fit, rules=rules))
            leads = [lead(own[metric][metric], theirs[metric]) for metric in METRICS]
            rows.append([rival, f"{theirs.conditions.mean():.1f}", *leads])
    return markdown(["our lead over", "conditions", *LABELS], rows)


def by_size(folder: Path) -> str:
    rows, default = [], ours(folder, "auc", None, TWELVE).seconds.sum()
    for rules in (1, *SIZES, 20, None):
        found = ours(folder, "precision_at_k", rules, TWELVE)
        time = f"{found.seconds.sum() / default:.1f}"
        rows.append([rules or "all", found.precision_at_k.mean(), time])
    return markdown(["rules", "precision in the top 5%", "time ÷ the default fit's"], rows)


def optbinning(split: Split, size: int) -> rule_rivals.SmallModel:
    readable = optbinning_card.readable
    card = optbinning_card.fitted(readable(split.X), split.y, size, limits_bins=False)
    return rule_rivals.SmallModel(card.predict_proba(readable(split.X_test))[:, 1], 0)


def our_card(split: Split, metric: str, size: int) -> dict[str, Any]:
    card = Scorecard(max_n_features=size, **settings(metric))
    start = process_time()
    card.fit(split.X, split.y)
    seconds = process_time() - start
    scores = card.decision_function(split.X_test)
    loss = log_loss(split.y_test, expit(scores))
    return measured(split, scores) | {"table": split.table, "loss": loss, "seconds": seconds}


def cards(folder: Path) -> str:
    rows, catalogue = [], business.catalogue(folder)
    untuned = [name for name, facts in catalogue.items() if not facts["tuning"]]
    splits = [split for name in catalogue for split in random_splits(folder, name)]

    def our_cards(metric: str, size: int) -> pd.DataFrame:
        return pd.DataFrame(our_card(it, metric, size) for it in splits).groupby("table").mean()

    for size in CARD_SIZES:
        for_auc = our_cards("auc", size)
        rival = partial(optbinning, size=size)
        theirs = stored(folder, list(catalogue), "optbinning", size, rival, folds=None)
        for metric in ("precision_at_k", "recall_at_fpr"):
            own = our_cards(metric, size)
            rows.append(
                [
                    f"{METRICS[metric][0]}, {size} features",
                    own[metric].mean(),
                    lead(own[metric], for_auc[metric]),
                    lead(own[metric][untuned], for_auc[metric][untuned]),
                    lead(own[metric], theirs[metric]),
                    (own.loss / for_auc.loss).mean(),
                    f"{own.seconds.sum() / for_auc.seconds.sum():.1f}",
                ]
            )
    header = [
        "test metric",
        "card trained on it",
        "lead over the card for AUC",
        "the same, outside the tuning tables",
        "lead over optbinning's",
        "log loss ÷ the card for AUC's",
        "time ÷ the card for AUC's",
    ]
    return markdown(header, rows)


if __name__ == "__main__":
    parts = {"metrics": against_auc, "rivals": against_rivals, "sizes": by_size, "cards": cards}
    rewrite(DOC, parts, __doc__)
