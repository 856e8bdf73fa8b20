"""Writes the table of bounds and the figure of docs/theory.md."""

import argparse
from pathlib import Path

import matplotlib
import numpy as np
from harness.data import folds, read
from harness.report import markdown, write_block
from matplotlib.figure import Figure

from exactboost import ExactBoostClassifier

DOCS = Path(__file__).resolve().parent.parent / "docs"
METRICS = {"auc": "AUC", "ks": "KS", "precision_at_k": "precision@k"}
# Data set, metric and training margin.
BOUNDS = [
    ("skin-nonskin", "auc", None),
    *[("skin-nonskin", metric, 0.2) for metric in METRICS],
    ("cod-rna", "auc", 0.2),
    ("german", "auc", 0.2),
]
FIGURE_SETS = ["australian", "diabetes", "german", "ionosphere"]
MARGINS = [0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4]


def bound_row(folder: Path, name: str, metric: str, margin: float | None) -> list[object]:
    X, y = read(folder, name)
    train, test = folds(y)[0]
    model = ExactBoostClassifier(metric, max_depth=1, margin=margin, random_state=0)
    model.set_params(rescale=margin is not None, derived_features=False)
    model.set_params(pos_label=np.bincount(y).argmin()).fit(X.iloc[train], y[train])
    found = model.generalization_bound(X.iloc[train], y[train])
    return [
        f"{name}, {METRICS[metric]}",
        f"{len(train):,}",
        f"{margin or 'default'}",
        1 - model.score(X.iloc[test], y[test]),
        "vacuous" if found.vacuous else found.bound,
        found.theta,
        found.margin_loss,
        found.complexity,
        found.confidence,
    ]


def held_out_losses(folder: Path, name: str, metric: str) -> list[float]:
    X, y = read(folder, name)
    model = ExactBoostClassifier(metric, max_depth=1, n_estimators=8, n_rounds=50, random_state=0)

    def loss(train: np.ndarray, test: np.ndarray) -> float:
        return 1 - model.fit(X.iloc[train], y[train]).score(X.iloc[test], y[test])

    losses = []
    for margin in MARGINS:
        model.set_params(margin=margin, rescale=True)
        losses.append(float(np.mean([loss(*fold) for fold in folds(y)])))
    return losses


def draw(folder: Path) -> Figure:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    for ax, (metric, title) in zip(figure.subplots(1, 3), METRICS.items(), strict=True):
        for name in FIGURE_SETS:
            ax.plot(
                list(map(str, MARGINS)), held_out_losses(folder, name, metric), "o-", label=name
            )
        ax.set(xlabel="training margin", ylabel=f"test loss, 1 − {title}", ylim=(0, None))
    figure.legend(handles=figure.axes[0].lines, loc="outside upper center", ncols=4, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of NAME.csv.gz files")
    folder = parser.parse_args().folder
    header = (
        "data and loss,rows,`margin`,test loss,bound,θ,margin loss,complexity,confidence".split(",")
    )
    table = markdown(header, [bound_row(folder, *case) for case in BOUNDS])
    print(table)
    write_block(DOCS / "theory.md", "bounds", table)
    # The same figures then give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "exactboost", "svg.fonttype": "none"}):
        draw(folder).savefig(DOCS / "margin.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
