"""The ensembler beside other ways to combine models: python benches/ensembler.py DATA

Rewrites its time in docs/benchmarks-jobs.md, and prints its quality. The base models' and the
rivals' scores are cached.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import combiners, data, rivals, stacks, tuned
from harness.report import markdown, write_block
from harness.stacks import Fold
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, metrics

DOC = Path(__file__).parents[1] / "docs" / "benchmarks-jobs.md"
Goal = dict[str, Any]
#: Gives the test scores of each fold.
Method = Callable[[list[Fold], Goal], list[np.ndarray]]

AUC: dict[str, Goal] = {"AUC": {"metric": "auc"}}
THREE = AUC | {"KS": {"metric": "ks"}, "P@k": {"metric": "precision_at_k"}}


def measure_of(metric: str, **params: Any) -> combiners.Measure:
    return partial(getattr(metrics, metric), **params)


def ensembler(folds: list[Fold], goal: Goal) -> list[np.ndarray]:
    columns = range(folds[0][0].scores.shape[1])
    model = ExactBoostEnsembler(score_columns=columns, random_state=0, **goal)
    return [model.fit(a.frame(), a.y).decision_function(b.frame()) for a, b in folds]


def classifier(folds: list[Fold], goal: Goal) -> list[np.ndarray]:
    model = ExactBoostClassifier(random_state=0, **goal)
    return [model.fit(a.raw, a.y).decision_function(b.raw) for a, b in folds]


def from_init_score(folds: list[Fold], goal: Goal) -> list[np.ndarray]:
    model = ExactBoostClassifier(random_state=0, **goal)
    return [
        model.fit(a.raw, a.y, init_score=a.log_odds()[:, 0]).decision_function(
            b.raw, b.log_odds()[:, 0]
        )
        for a, b in folds
    ]


@rivals.cached
def _combined(name: str, folds: list[tuple[np.ndarray, ...]], goal: Goal) -> list[np.ndarray]:
    return [combiners.RIVALS[name](*fold, measure_of(**goal)) for fold in folds]


def of_scores(name: str, folds: list[Fold], goal: Goal) -> list[np.ndarray]:
    return _combined(name, [(a.scores, a.y, b.scores) for a, b in folds], goal)


def encoded(folds: list[Fold]) -> list[tuple[np.ndarray, ...]]:
    return [(data.one_hot(a.frame()), a.y, data.one_hot(b.frame())) for a, b in folds]


@rivals.cached
def searched_logistic(folds: list[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    model = rivals.scaled(LogisticRegressionCV(Cs=np.logspace(-3, 1, 5), cv=3, scoring="roc_auc"))
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return [model.fit(X, y).decision_function(test) for X, y, test in folds]


def fixed_blend(fill: str, folds: list[Fold], _: Goal) -> list[np.ndarray]:
    """A logistic regression that is also told the segment."""

    def filled(part: stacks.Part, means: np.ndarray) -> np.ndarray:
        fills = part.scores[:, ::-1] if fill == "the other score" else means
        return np.c_[np.where(np.isnan(part.scores), fills, part.scores), data.one_hot(part.raw)]

    return [
        LogisticRegression()
        .fit(filled(a, means := np.nanmean(a.scores, axis=0)), a.y)
        .decision_function(filled(b, means))
        for a, b in folds
    ]


def scores_alone(folder: Path, name: str) -> Iterator[Fold]:
    for train, test in stacks.six_models(folder, name):
        yield train._replace(raw=train.raw[[]]), test._replace(raw=test.raw[[]])


class Case(NamedTuple):
    label: str
    folds: Callable[[Path, str], Iterator[Fold]]
    goals: dict[str, Goal]
    rivals: dict[str, Method]
    ours: Method = ensembler


OF_SCORES: dict[str, Method] = {name: partial(of_scores, name) for name in combiners.RIVALS}
WITH_COLUMNS: dict[str, Method] = {
    "logistic regression, searched": lambda folds, _: searched_logistic(encoded(folds)),
    tuned.NAME: lambda folds, _: tuned.fold_scores(encoded(folds)),
}
ALONE: dict[str, Method] = {"the classifier alone": classifier}
FIXED: dict[str, Method] = {
    f"a blend, gaps filled by {fill}": partial(fixed_blend, fill)
    for fill in ("the other score", "the mean")
}
CASES = [
    Case("six scores", scores_alone, THREE, OF_SCORES),
    Case("six scores and the raw columns", stacks.six_models, THREE, OF_SCORES),
    Case("the same, against rivals with the columns", stacks.six_models, THREE, WITH_COLUMNS),
    Case("two weak scores and the raw columns", stacks.weak_models, AUC, ALONE),
    Case("a weak `init_score`", stacks.weak_models, AUC, ALONE, from_init_score),
    Case("64 scores from a search", stacks.many_models, THREE, OF_SCORES),
    Case("two bureaus, simulated", stacks.two_bureaus, AUC, FIXED),
]


def rows_of(case: Case, folder: Path, names: list[str], known: dict) -> Iterator[list[str]]:
    """For each metric: our mean, and its lead over the rival whose mean is best."""

    def value(method: Method, name: str, label: str) -> float:
        if (key := (case.folds, method, name, label)) not in known:
            folds, goal = list(case.folds(folder, name)), case.goals[label]
            scored = zip(folds, method(folds, goal), strict=True)
            known[key] = np.mean([measure_of(**goal)(test.y, it) for (_, test), it in scored])
        return known[key]

    for label in case.goals:
        methods = [case.ours, *case.rivals.values()]
        values = np.array([[value(method, name, label) for name in names] for method in methods])
        best = values[1:].mean(axis=1).argmax()
        leads = values[0] - values[1 + best]
        reach = stats.t.ppf(0.975, len(leads) - 1) * stats.sem(leads)
        lead = f"{leads.mean():+.4f} ± {reach:.4f}"
        yield [case.label, label, f"{values[0].mean():.4f}", lead, list(case.rivals)[best]]


def quality(folder: Path) -> str:
    known: dict = {}
    rows = [row for case in CASES for row in rows_of(case, folder, data.TUNING, known)]
    return markdown(["", "metric", "ours", "lead", "over the best rival"], rows)


def speed() -> str:
    random = np.random.default_rng(0)
    truth = random.normal(-1, 1.5, size=(100_000, 1))
    y = random.random(len(truth)) < expit(truth[:, 0])
    errors = random.normal(scale=0.8, size=(len(y), 10)).repeat(10, axis=1)
    X = expit(truth + errors + random.normal(size=errors.shape) * random.uniform(0.2, 1, 100))
    times = []
    for model in [ExactBoostEnsembler(random_state=0), LogisticRegression()] * 3:
        start = time.perf_counter()
        model.fit(X, y)
        times.append(time.perf_counter() - start)
    own, peer = np.median(times[::2]), np.median(times[1::2])
    return (
        f"A fit on 100,000 rows of 100 correlated, simulated scores takes {own:.1f} s: "
        f"{own / peer:.1f} times scikit-learn's `LogisticRegression`."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    write_block(DOC, "ensembler time", speed())
    print(quality(folder))
