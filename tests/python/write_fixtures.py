"""Writes the fixtures of a new format version: python write_fixtures.py ../fixtures/vN"""

import json
import pickle
import sys
from pathlib import Path

import dask.dataframe
import numpy as np
import pandas as pd
from distributed import Client

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, Scorecard
from exactboost.dask import DaskExactBoostClassifier


def fitted_models(X, y):
    small = {"n_estimators": 3, "n_rounds": 20, "max_bins": 8, "random_state": 0}
    options = {
        "categorical_features": ["branch"],
        "monotonic_cst": {"debt": -1},
        "special_values": {"debt": [-999]},
        "pos_label": "bad",
    }
    yield "classifier", ExactBoostClassifier("precision_at_k", k=0.1, **small, **options).fit(X, y)
    blend = ExactBoostEnsembler("partial_auc", max_fpr=0.2, score_columns=["income"], **small)
    queue = blend.fit(X, y).with_policy(value="branch", cost=0.5, count=3, per="home")
    yield "ensembler", queue.with_reasons({"income": ("R1", "Low income")})
    by_hand = {"trends": {"income": "falling"}, "level_groups": {"home": [["rent", "O'Neil"]]}}
    card = Scorecard(pdo=30, unseen="worst", random_state=0, **by_hand, **options).fit(X, y)
    yield "scorecard", card.edit({("debt", "special -999"): "neutral", ("income", 0): 40})
    with Client(processes=False, dashboard_address=None):
        parts = (dask.dataframe.from_pandas(each, npartitions=2) for each in (X, pd.Series(y)))
        yield "dask", DaskExactBoostClassifier(**small).fit(*parts)


def main(folder):
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    income, debt = random.normal(size=(2, 300)).round(2)
    home = random.choice(["own", "rent", "O'Neil"], 300)
    y = np.where(income - debt + (home == "own") > random.normal(size=300), "good", "bad")
    income[::9], debt[::7] = np.nan, -999
    X = pd.DataFrame({"income": income, "debt": debt, "home": home, "branch": np.arange(300) % 4})
    # Dates as text, so that the rows can be kept in JSON.
    hours = np.where(y == "bad", random.integers(8, size=300), random.integers(24, size=300))
    days = pd.Timestamp("2023") + pd.to_timedelta(random.integers(400, size=300) + 9 * hours, "D")
    X["opened"] = days.strftime("%Y-%m-%d")
    paid = (days + pd.to_timedelta(hours + 0.5, "h")).tz_localize("Europe/Paris", True, "NaT")
    X["paid"] = paid.strftime("%Y-%m-%dT%H:%M%z[Europe/Paris]")
    rows = X.head(30).replace({"home": {"rent": "unseen"}})
    rows["opened"] += " 15:00"
    expected = {"rows": json.loads(rows.to_json(orient="records"))}
    for name, model in fitted_models(X, y):
        model.save(folder / f"{name}.json")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=5))
        local = model.to_local() if name == "dask" else model
        expected[name] = {
            "class": type(model).__name__,
            "scores": local.decision_function(rows).tolist(),
            "threshold": model.threshold_,
            "flags": local.flag(rows).tolist(),
        }
        if name == "scorecard":
            expected[name]["points"] = model.points(rows).tolist()
    (folder / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
