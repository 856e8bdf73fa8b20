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
    yield (
        "ensembler",
        ExactBoostEnsembler("partial_auc", max_fpr=0.2, score_columns=["income"], **small).fit(
            X, y
        ),
    )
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
    rows = X.head(30).replace({"home": {"rent": "unseen"}})
    expected = {"rows": json.loads(rows.to_json(orient="records"))}
    for name, model in fitted_models(X, y):
        model.save(folder / f"{name}.json")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=5))
        local = model.to_local() if name == "dask" else model
        expected[name] = {
            "class": type(model).__name__,
            "scores": local.decision_function(rows).tolist(),
            "threshold": model.threshold_,
        }
        if name == "scorecard":
            expected[name]["points"] = model.points(rows).tolist()
    (folder / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
