"""What removing each mechanism of the trainer costs: python benches/ablation.py DATA

It builds a copy of the crate in which each one can be switched off, and rewrites the table of
docs/method.md. Every variant fits the same folds with the same seeds, on one thread, in turn.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from harness import data
from harness.mechanisms import MECHANISMS, RARE_EVENTS
from harness.report import markdown, write_block

ROOT = Path(__file__).parents[1]
GROUPS_OF_SETS = {
    (): "all",
    tuple(data.TUNING): "tuning",
    tuple(data.LARGE): "large",
    RARE_EVENTS: "rare events",
}
SWITCH = """
pub(crate) fn switched_off() -> usize {
    thread_local!(static AT: usize = std::env::var("ABLATED").unwrap().parse().unwrap());
    AT.with(|&at| at)
}
"""


def build(copy: Path) -> None:
    """Each fit from Python has a new thread, which reads the switch once."""
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "target", "*.so"))
    for at, mechanism in enumerate(MECHANISMS):
        path = copy / "src" / mechanism.file
        before, found, after = path.read_text(encoding="utf-8").partition(mechanism.code)
        if not found:
            raise SystemExit(f"{mechanism.file} no longer holds {mechanism.code}")
        switched = mechanism.switched.replace("OFF", f"crate::switched_off() == {at}")
        path.write_text(before + switched + after, encoding="utf-8")
    with (copy / "src" / "lib.rs").open("a", encoding="utf-8") as source:
        source.write(SWITCH)
    options = ["--quiet", "--no-deps", "--target", str(copy / "site"), str(copy)]
    subprocess.run([sys.executable, "-m", "pip", "install", *options], check=True)


def simulated(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    random = np.random.default_rng(0)
    if name == "many-levels":
        sizes = [5, 20, 100, 500, 2_000] * 2
        codes = [(size * random.random(2_500) ** 3).astype(int) for size in sizes]
        risk = sum(random.normal(size=2_000)[column] for column in codes[:4])
        table = pd.DataFrame({str(at): pd.Categorical(c) for at, c in enumerate(codes)})
    elif name == "weak":
        table = pd.DataFrame(random.normal(size=(20_000, 200)))
        risk = table.to_numpy() @ random.normal(scale=0.15, size=200)
    else:
        shape = {"haystack": (2_000, 150), "sharp": (20_000, 20), "million": (1_000_000, 20)}[name]
        X = random.normal(size=shape).astype(np.float32)
        pairs = 3 * (X[:, 0] + 0.5) * (X[:, 1] + 0.5) + 3 * (X[:, 2] - 0.5) * (X[:, 3] + 0.5)
        risk = 40 * (X[:, :10] > 1.37).sum(axis=1) - 20 if name == "sharp" else pairs
        table = pd.DataFrame(X)
    return table, (risk + random.logistic(size=len(risk)) > 0).astype(int)


def measure(folder: Path, name: str) -> dict[int, np.ndarray]:
    """For each mechanism and fit: what its removal adds to the metric, and to the logarithms of
    the log loss and of the time."""
    from exactboost import ExactBoostClassifier

    is_real = (folder / f"{name}.csv.gz").exists()
    table, y = data.read(folder, name) if is_real else simulated(name)
    acting = [
        at for at, it in enumerate(MECHANISMS) if name in it.sets or (is_real and not it.sets)
    ]
    changes: dict[int, list[np.ndarray]] = {at: [] for at in acting}
    fits = {at: 5 * MECHANISMS[at].seeds // (1 if len(y) < 20_000 else 3) for at in acting}
    for seed, (train, test) in zip(range(max(fits.values())), cycle(data.folds(y))):
        rows, new_rows = table.iloc[train], table.iloc[test]
        whole: dict[str, np.ndarray] = {}
        for at in (at for at in acting if seed < fits[at]):
            goal = MECHANISMS[at].metric
            for ablated in [at] if goal in whole else [len(MECHANISMS), at]:
                os.environ["ABLATED"] = str(ablated)
                model = ExactBoostClassifier(goal, random_state=seed, n_jobs=1)
                start = time.process_time()
                model.fit(rows, y[train])
                seconds = time.process_time() - start
                against = np.where(y[test], -1, 1) * model.decision_function(new_rows)
                logs = np.log([np.logaddexp(0, against).mean(), seconds])
                found = np.array([model.score(new_rows, y[test]), *logs])
                whole.setdefault(goal, found)
            changes[at].append(found - whole[goal])
    return {at: np.array(each) for at, each in changes.items()}


def speed_up(copy: Path, ablated: int) -> str:
    """The low end of the estimate for 32 threads, on a table of benches/scaling.rs."""
    command = "cargo bench --quiet --features critical-path --bench scaling -- 120,000".split()
    options = {"capture_output": True, "text": True, "env": os.environ | {"ABLATED": str(ablated)}}
    printed = subprocess.run(command, cwd=copy, check=True, **options).stdout
    return re.findall(r"(\d+×) to", printed)[0]


def change(by_set: list[np.ndarray]) -> str:
    """The mean over the sets, with the standard error that the seeds and folds give it."""
    if not by_set:
        return ""
    error = sum(each[:, 0].var(ddof=1) / len(each) for each in by_set) ** 0.5 / len(by_set)
    return f"{1e4 * np.mean([each[:, 0].mean() for each in by_set]):+.0f} ± {1e4 * error:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    names = list(
        dict.fromkeys([*data.available(folder), *(n for it in MECHANISMS for n in it.sets)])
    )
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "exactboost"
        build(copy)
        sys.path.insert(0, str(copy / "site"))
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            results = dict(
                zip(names[::-1], pool.map(measure, [folder] * len(names), names[::-1]), strict=True)
            )
        rows = [["Nothing", "", "", "", "", "", speed_up(copy, len(MECHANISMS))]]
        for at, mechanism in enumerate(MECHANISMS):
            found = {name: results[name][at] for name in names if at in results[name]}
            groups = (
                [v for n, v in found.items() if (n in data.TUNING) == side]
                for side in (True, False)
            )
            loss, seconds = np.exp(
                np.mean([each[:, 1:].mean(axis=0) for each in found.values()], axis=0)
            )
            where = GROUPS_OF_SETS.get(mechanism.sets, ", ".join(mechanism.sets))
            where += "" if mechanism.metric == "auc" else f"; {mechanism.metric}"
            rows.append(
                [
                    mechanism.label,
                    where,
                    *map(change, groups),
                    f"{loss:.3f}",
                    f"{seconds:.2f}",
                    speed_up(copy, at),
                ]
            )
    header = [
        "removed",
        "sets",
        "tuning sets",
        "other sets",
        "log loss ×",
        "time ×",
        "on 32 threads",
    ]
    print(table := markdown(header, rows))
    write_block(ROOT / "docs" / "method.md", "ablation", table)


if __name__ == "__main__":
    main()
