"""Every export follows a card's rule for unseen values, and its edits."""

import numpy as np
import pytest
from databases import DIALECTS, evaluate
from runtimes import RUNTIMES, run
from synthetic import loans

from exactboost import Scorecard

every_engine = pytest.mark.parametrize("engine", RUNTIMES + DIALECTS)


def exported_points(engine, card, X):
    if engine in ("onnx", "pmml"):
        return run(engine, card, X)["points"].to_numpy(float, na_value=np.nan)
    return evaluate(card.to_sql(engine), X, engine)


def card_and_rows(unseen):
    """The first rows hold a level, a gap and a special value that the fit never saw."""
    X, y = loans(1500)
    card = Scorecard(unseen=unseen, special_values={"debt": [-999, -1]}, random_state=0).fit(X, y)
    X = X[:60].copy()
    X.loc[0, "home"], X.loc[1, "debt"], X.loc[2, "debt"] = "unseen", np.nan, -1
    return card, X


@every_engine
@pytest.mark.parametrize("unseen", ["neutral", "worst"])
def test_unseen_values_and_edits(engine, unseen):
    card, X = card_and_rows(unseen)
    edited = card.edit({("income", "missing"): 500, ("income", 1): -7})
    assert (edited.points(X) != card.points(X)).any()
    assert exported_points(engine, edited, X).tolist() == edited.points(X).tolist()
    if engine == "pmml":
        reasons = edited.reasons(X, top=3)
        found = run(engine, edited, X).filter(like="reason_").fillna("")
        assert found.to_numpy().tolist() == np.where(reasons, reasons, "").tolist()


@every_engine
def test_a_refused_row_gets_no_points(engine):
    card, X = card_and_rows("error")
    for row in range(3):
        with pytest.raises(ValueError, match="never saw"):
            card.points(X[row : row + 1])
    points = exported_points(engine, card, X)
    assert np.isnan(points[:3]).all()
    assert points[3:].tolist() == card.points(X[3:]).tolist()
    # Points given by hand lift the refusal.
    edited = card.edit({("debt", "missing"): 5})
    assert exported_points(engine, edited, X)[1] == edited.points(X[1:2])[0]
