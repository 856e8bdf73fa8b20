"""Models saved and pickled in every format version still open, and score as they did."""

import json
import pickle
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from exactboost import ExactBoostClassifier, load

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("v*")), ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", ["classifier", "ensembler", "scorecard", "dask"])
def test_old_models_open_whole(folder, name):
    recorded = json.loads((folder / "expected.json").read_text())
    rows, expected = pd.DataFrame(recorded["rows"]), recorded[name]
    unpickled = pickle.loads((folder / f"{name}.pickle").read_bytes())
    assert type(unpickled).__name__ == expected["class"]
    if name == "dask":
        unpickled = unpickled.to_local()
    loaded = load(folder / f"{name}.json")
    assert loaded.get_params() == unpickled.get_params()
    for model in (loaded, unpickled):
        assert_allclose(model.decision_function(rows), expected["scores"], rtol=0, atol=1e-12)
        assert model.threshold_ == expected["threshold"]
        assert list(model.classes_) == ["bad", "good"]
        if "flags" in expected:
            assert_array_equal(model.flag(rows), expected["flags"])
        if "points" in expected:
            assert_array_equal(model.points(rows), expected["points"])


def test_the_current_version_has_fixtures(tmp_path):
    path = tmp_path / "model.json"
    ExactBoostClassifier(n_estimators=1, n_rounds=1).fit([[0], [1]], [0, 1]).save(path)
    assert (FIXTURES / f"v{json.loads(path.read_text())['version']}").is_dir()
