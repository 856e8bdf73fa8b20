"""ExactBoost and its rivals on the business tables: python benches/business.py TABLES [PART ...]

Rewrites those tables of docs/benchmarks.md, and its picture. The rivals' results are stored.
"""

import time
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import business, business_rivals, combiners, stacks
from harness.business import Split
from harness.report import markdown, rewrite
from lightgbm import LGBMClassifier
from matplotlib.figure import Figure

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, metrics

DOCS = Path(__file__).parents[1] / "docs"
OURS = "**ExactBoost**"
MEASURES = {
    "auc": "AUC",
    "ks": "KS",
    "precision_at_k": "P@k",
    "precision_at_top": "P@2%",
    "log_loss": "log loss",
}
SETTINGS: dict[str, dict[str, Any]] = {
    OURS: {},
    "`derived_features=False`": {"derived_features": False},
    "`effort=0.25`": {"effort": 0.25},
    "`effort=8`": {"effort": 8},
    "trained on P@2%": {"metric": "precision_at_k", "k": business.TOP},
    "with `time`": {},
}
warnings.filterwarnings("ignore", category=UserWarning)


@cache
def splits(folder: Path, kind: str) -> list[Split]:
    every = (it for name in business.catalogue(folder) for it in business.splits(folder, name))
    return [split for split in every if split.kind == kind]


@cache
def ours(folder: Path, kind: str, method: str) -> pd.DataFrame:
    """Each split gets three seeds, since few rows decide the top of a list."""
    rows = []
    for split in splits(folder, kind):
        timed = {"time": np.arange(len(split.y))} if method == "with `time`" else {}
        for seed in range(split.fold, 9, 3):
            model = ExactBoostClassifier(random_state=seed, **SETTINGS[method])
            probability = model.fit(split.X, split.y, **timed).predict_proba(split.X_test)[:, 1]
            found = business.measures(split.y_test, probability)
            rows.append({"table": split.table, "method": method} | found)
    return pd.DataFrame(rows)


def results(folder: Path, kind: str, methods: list[str]) -> pd.DataFrame:
    """Each measure, by method and table."""
    rivals = business_rivals.results(splits(folder, kind)).query("kind == @kind")
    rows = pd.concat([*(ours(folder, kind, it) for it in methods), rivals])
    return rows.groupby(["method", "table"], sort=False)[list(MEASURES)].mean()


def means(folder: Path, kind: str, methods: list[str]) -> str:
    found = results(folder, kind, methods).groupby("method", sort=False).mean()
    rows = ([method, *(f"{it:.4f}" for it in row)] for method, row in found.iterrows())
    return markdown(["", *MEASURES.values()], rows)


def each_table(folder: Path) -> str:
    about, rows = business.catalogue(folder), []
    for kind in ("random", "later"):
        auc = results(folder, kind, [OURS])["auc"].unstack("method", sort=False)
        for table, row in auc.iterrows():
            label = f"{table}{'*' * about[table]['tuning']}{', later' * (kind == 'later')}"
            rows.append([label.replace("*", "†"), *(f"{it:.4f}" for it in row)])
    return markdown(["AUC", *auc.columns], rows)


@cache
def seconds(folder: Path, threads: int) -> pd.DataFrame:
    """By table: the least of two turns, to fit and to score the test rows."""
    rows = []
    for split in (it for it in splits(folder, "random") if it.fold == 0):
        models = {"LightGBM": (LGBMClassifier(verbose=-1, n_jobs=threads), business_rivals.plain)}
        for method in list(SETTINGS)[:3]:
            model = ExactBoostClassifier(random_state=0, n_jobs=threads, **SETTINGS[method])
            models[method] = model, lambda X: X
        for method, (model, convert) in [*models.items()] * 2:
            X, X_test, start = convert(split.X), convert(split.X_test), time.perf_counter()
            model.fit(X, split.y)
            fitted = time.perf_counter()
            model.predict_proba(X_test)
            rows.append([split.table, method, fitted - start, time.perf_counter() - fitted])
    timed = pd.DataFrame(rows, columns=["table", "method", "fit", "score"])
    return timed.groupby(["method", "table"], sort=False).min()


def times(folder: Path) -> str:
    rows = []
    for threads, label in ((1, "one thread"), (2, "two threads")):
        timed = seconds(folder, threads)
        theirs = timed.loc["LightGBM"]
        for method in list(SETTINGS)[:3]:
            own = timed.loc[method]
            ratios = [(own / theirs).fit.median(), *(own.sum() / theirs.sum())]
            rows.append([f"{method}, {label}", *(f"{it:.2f}" for it in ratios)])
    return markdown(["time ÷ LightGBM's", "median fit", "all the fits", "all the scoring"], rows)


def picture(folder: Path) -> str:
    """The rivals' times are from their stored run, beside LightGBM's in that run."""
    stored = business_rivals.results(splits(folder, "random")).query("kind == 'random' & fold == 0")
    total, timed = stored.groupby("method").seconds.sum(), seconds(folder, 1).fit
    cost = dict(total / total["LightGBM"]) | {OURS: timed[OURS].sum() / timed["LightGBM"].sum()}
    figure = Figure(figsize=(8, 2.9), layout="constrained")
    titles = {"random": "25 tables, random rows", "later": "6 tables, later rows"}
    for axes, (kind, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        auc = results(folder, kind, [OURS])["auc"].groupby("method").mean()
        for method, colour in {OURS: "#c8401e", "CatBoost": "#555", "LightGBM": "#555"}.items():
            axes.scatter(cost[method], auc[method], color=colour, s=45)
            label = f"{method.strip('*')}\n{auc[method]:.3f}"
            place = {"xytext": (8, -8), "textcoords": "offset points", "color": colour}
            axes.annotate(label, (cost[method], auc[method]), **place)
        axes.set(xscale="log", xlim=(0.3, 1500), title=title, xlabel="time to fit ÷ LightGBM's")
        axes.set(ylabel="mean test AUC", ymargin=0.25)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "img" / "business.png", dpi=110)
    return "![Mean test AUC against the time to fit](img/business.png)"


def ensembler(folder: Path) -> str:
    folds = [stacks.business_stack(folder, name) for name in business.catalogue(folder)]
    rows = []
    for metric in ("auc", "ks", "precision_at_k"):
        measure, model = getattr(metrics, metric), ExactBoostEnsembler(metric, random_state=0)
        own = [measure(b.y, model.fit(a.scores, a.y).decision_function(b.scores)) for a, b in folds]
        row = [MEASURES[metric], f"{np.mean(own):.4f}"]
        for rival in (combiners.greedy, combiners.logistic):
            theirs = [measure(b.y, rival(a.scores, a.y, b.scores, measure)) for a, b in folds]
            leads = pd.Series(own) - theirs
            row.append(f"{leads.mean():+.4f} ± {leads.sem():.4f}")
        rows.append(row)
    header = ["six scores", "ensembler", "lead over greedy selection", "over logistic regression"]
    return markdown(header, rows)


if __name__ == "__main__":
    parts = {
        "random": lambda folder: means(folder, "random", list(SETTINGS)[:-1]),
        "later": lambda folder: means(folder, "later", [OURS, "with `time`", list(SETTINGS)[1]]),
        "tables": each_table,
        "times": times,
        "picture": picture,
        "stacks": ensembler,
    }
    rewrite(DOCS / "benchmarks.md", parts, __doc__)
