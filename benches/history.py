"""What history gains, and how it scales: python benches/history.py TABLES [PART ...]

Rewrites the tables of docs/benchmarks-jobs.md.
"""

import resource
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from harness import business
from harness.report import markdown, rewrite

from exactboost import ExactBoostClassifier, History, metrics

DOC = Path(__file__).parents[1] / "docs" / "benchmarks-jobs.md"
SEEDS = range(3)
warnings.simplefilter("ignore")


@dataclass(frozen=True)
class Job:
    keys: str
    days_to_label: float
    #: The columns of history that the table comes with.
    removed: list[str] = field(default_factory=list)


JOBS = {
    "nigeria_loans": Job(
        "customer",
        35,
        "prior_late_n prior_max_days_late last_days_late".split()
        + ["last_amount", "days_since_last_closed"],
    ),
    "retail_repeat": Job(
        "CustomerID", 60, "prior_orders prior_spend days_since_last days_since_first".split()
    ),
    "talkingdata": Job("ip app channel", 0.5),
    "sba": Job("bank state", 1_500),
    "chicago_food": Job(
        "License Inspector_Assigned",
        1,
        "pastFail pastCritical pastSerious pastMinor timeSinceLast firstRecord".split(),
    ),
    "noshow": Job("patient", 1),
    "hotel": Job("agent country", 1),
    "cab_cancel": Job("user_id", 7),
}


def later_auc(X: pd.DataFrame, y: np.ndarray, time: str) -> float:
    cut = 2 * len(y) // 3
    models = (ExactBoostClassifier(random_state=seed, time=time) for seed in SEEDS)
    scores = (model.fit(X[:cut], y[:cut]).decision_function(X[cut:]) for model in models)
    return float(np.mean([metrics.auc(y[cut:], it) for it in scores]))


def gains(folder: Path) -> str:
    rows = []
    for name, job in JOBS.items():
        about, (X, y) = business.catalogue(folder)[name], business.read(folder, name)
        X, keys, time = X.drop(columns=job.removed), job.keys.split(), about["time"]
        history = History(keys, time, timedelta(job.days_to_label), about.get("amount", ()))
        aucs = [later_auc(table, y, time) for table in (X, history.transform(X, y))]
        rows.append([name, ", ".join(keys), f"{job.days_to_label:,g}", *aucs])
    return markdown(["table", "keys", "days until a label", "AUC", "with history"], rows)


def simulated(rows: int, is_skewed: bool) -> pd.DataFrame:
    random = np.random.default_rng(0)
    sizes = {"card": rows // 10, "device": rows // 20, "shop": rows // 1_000}
    events = {key: random.integers(size, size=rows, dtype=np.int32) for key, size in sizes.items()}
    if is_skewed:
        events["shop"][::2] = 0
    events["time"] = np.datetime64("2024", "s") + random.integers(365 * 86_400, size=rows)
    events["amount"] = random.lognormal(4, 1, rows).round(2)
    events["fraud"] = random.random(rows) < 0.02
    return pd.DataFrame(events, copy=False)


def cost(rows: int, is_skewed: bool, source: str) -> tuple[str, str]:
    """In a process of its own, whose peak memory holds the events too."""
    events = simulated(rows, is_skewed)
    history = History(["card", "device", "shop"], "time", "30d", "amount")
    with TemporaryDirectory() as folder:
        if source == "Parquet":
            events.to_parquet(path := Path(folder, "events.parquet"))
            del events
            start = perf_counter()
            history.transform_parquet(path, Path(folder, "history.parquet"), "fraud")
        else:
            start = perf_counter()
            history.transform(events, "fraud")
        seconds = perf_counter() - start
    return f"{seconds:.0f}", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f}"


def scale(_: Path) -> str:
    cases = [
        (2_500_000, True, "pandas"),
        (10_000_000, True, "pandas"),
        (10_000_000, False, "Parquet"),
    ]
    rows = []
    for n, is_skewed, source in cases:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            measured = pool.submit(cost, n, is_skewed, source).result()
        rows.append([f"{n:,}", source, "yes" if is_skewed else "no", *measured])
    return markdown(["events", "from", "skewed", "seconds", "peak GB"], rows)


if __name__ == "__main__":
    rewrite(DOC, {"gains": gains, "scale": scale}, __doc__)
