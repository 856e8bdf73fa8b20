"""ExactBoost and its rivals on the business tables: python benches/business.py TABLES [PART ...]

Rewrites those tables of docs/benchmarks.md, and its picture. The rivals' results are stored.
"""

import warnings
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from harness import business, business_rivals
from harness.business import Split
from harness.report import markdown, rewrite
from lightgbm import LGBMClassifier
from matplotlib.figure import Figure

from exactboost import ExactBoostClassifier

DOCS = Path(__file__).parents[1] / "docs"
OURS = "**ExactBoost**"
MEASURES = {
    "auc": "AUC",
    "ks": "KS",
    "precision_at_k": "P@k",
    "precision_at_top": "P@2%",
    "log_loss": "log loss",
}
WITHOUT_TIME = "without `time`"
TIMED: dict[str, dict[str, Any]] = {
    OURS: {},
    "`derived_features=False`": {"derived_features": False},
    "`effort=0.25`": {"effort": 0.25},
}
SETTINGS = TIMED | {
    "`effort=8`": {"effort": 8},
    "trained on P@2%": {"metric": "precision_at_k", "k": business.TOP},
}
NOISE = "with two categories of noise"
NOISE_LEVELS = (40, 700)
warnings.filterwarnings("ignore", category=UserWarning)


@cache
def splits(folder: Path, kind: str) -> list[Split]:
    every = (it for name in business.catalogue(folder) for it in business.splits(folder, name))
    return [split for split in every if split.kind == kind]


def with_noise(X: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    noise = {f"noise of {it}": random.integers(it, size=len(X)) for it in NOISE_LEVELS}
    return X.assign(**{name: pd.Categorical(codes) for name, codes in noise.items()})


def when(folder: Path, split: Split) -> Any:
    return business.time_of(folder, split) if split.kind == "later" else None


@cache
def ours(folder: Path, kind: str, method: str) -> pd.DataFrame:
    """The defaults get three seeds on each split, and every other setting the first of those."""
    rows = []
    for split in splits(folder, kind):
        X, X_test = split.X, split.X_test
        if method == NOISE:
            random = np.random.default_rng(split.fold)
            X, X_test = with_noise(X, random), with_noise(X_test, random)
        time = None if method == WITHOUT_TIME else when(folder, split)
        for seed in range(split.fold, 9 if method == OURS else 3, 3):
            model = ExactBoostClassifier(random_state=seed, **SETTINGS.get(method, {}))
            probability = model.fit(X, split.y, time=time).predict_proba(X_test)[:, 1]
            row = {"table": split.table, "fold": split.fold, "seed": seed, "method": method}
            rows.append(row | business.measures(split.y_test, probability))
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


def each_table(folder: Path, kind: str) -> str:
    about = business.catalogue(folder)
    auc = results(folder, kind, [OURS])["auc"].unstack("method", sort=False)
    rows = [
        [table + "†" * about[table]["tuning"], *(f"{it:.4f}" for it in row)]
        for table, row in auc.iterrows()
    ]
    return markdown(["AUC", *auc.columns], rows)


def cost_of_noise(folder: Path) -> str:
    key = ["table", "fold", "seed"]
    plain, noisy = (ours(folder, "random", it).set_index(key).auc for it in (OURS, NOISE))
    cost = (plain - noisy).dropna().groupby("table").mean()
    return (
        f"Two added categories of noise, of {NOISE_LEVELS[0]} and {NOISE_LEVELS[1]} levels, cost "
        f"{cost.mean():.4f} AUC on average, and at most {cost.max():.4f}."
    )


@cache
def seconds(folder: Path, kind: str, threads: int) -> pd.DataFrame:
    """By table: the least of two turns, to fit and to score the test rows of its first split."""
    rows = []
    for split in (it for it in splits(folder, kind) if it.fold == 0):
        theirs = LGBMClassifier(verbose=-1, n_jobs=threads)
        turns = [("LightGBM", theirs, business_rivals.plain, {})]
        for method in TIMED if (kind, threads) == ("random", 1) else [OURS]:
            model = ExactBoostClassifier(random_state=0, n_jobs=threads, **TIMED[method])
            turns.append((method, model, pd.DataFrame, {"time": when(folder, split)}))
        for method, model, convert, arguments in turns * 2:
            X, X_test, start = convert(split.X), convert(split.X_test), perf_counter()
            model.fit(X, split.y, **arguments)
            fitted = perf_counter()
            model.predict_proba(X_test)
            rows.append([split.table, method, fitted - start, perf_counter() - fitted])
    timed = pd.DataFrame(rows, columns=["table", "method", "fit", "score"])
    return timed.groupby(["method", "table"], sort=False).min()


def times(folder: Path) -> str:
    rows = []
    for threads, label in ((1, "one thread"), (2, "two threads")):
        for kind in ("random", "later"):
            timed = seconds(folder, kind, threads)
            theirs = timed.loc["LightGBM"]
            for method in timed.index.unique("method").drop("LightGBM"):
                own = timed.loc[method]
                ratios = [(own / theirs).fit.median(), *(own.sum() / theirs.sum())]
                rows.append([f"{method}, {kind} rows, {label}", *(f"{it:.2f}" for it in ratios)])
    return markdown(["time ÷ LightGBM's", "median fit", "all the fits", "all the scoring"], rows)


def picture(folder: Path) -> str:
    """The rivals' times are from their stored run, beside LightGBM's in that run."""
    figure = Figure(figsize=(8, 2.9), layout="constrained")
    for axes, kind in zip(figure.subplots(1, 2), ("random", "later"), strict=True):
        stored = business_rivals.results(splits(folder, kind)).query("kind == @kind & fold == 0")
        total, timed = stored.groupby("method").seconds.sum(), seconds(folder, kind, 1).fit
        cost = dict(total / total["LightGBM"]) | {OURS: timed[OURS].sum() / timed["LightGBM"].sum()}
        auc = results(folder, kind, [OURS])["auc"].groupby("method").mean()
        for method in auc.index:
            colour = "#c8401e" if method == OURS else "#555"
            axes.scatter(cost[method], auc[method], color=colour, s=45)
            label = f"{method.strip('*')}\n{auc[method]:.3f}"
            place = {"xytext": (8, -8), "textcoords": "offset points", "color": colour}
            axes.annotate(label, (cost[method], auc[method]), **place)
        title = f"{stored.table.nunique()} tables, {kind} rows"
        axes.set(xscale="log", xlim=(0.3, 1500), title=title, xlabel="time to fit ÷ LightGBM's")
        axes.set(ylabel="mean test AUC", ymargin=0.25)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "img" / "business.png", dpi=110)
    return "![Mean test AUC against the time to fit](img/business.png)"


if __name__ == "__main__":
    parts = {
        "random": lambda folder: means(folder, "random", list(SETTINGS)),
        "later": lambda folder: means(folder, "later", [OURS, WITHOUT_TIME]),
        "random tables": lambda folder: each_table(folder, "random"),
        "later tables": lambda folder: each_table(folder, "later"),
        "noise": cost_of_noise,
        "times": times,
        "picture": picture,
    }
    rewrite(DOCS / "benchmarks.md", parts, __doc__)
