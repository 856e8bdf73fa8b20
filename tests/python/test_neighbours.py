"""shap, skops, MLflow and notebooks, each with the real library."""

import datetime
import re
from pathlib import Path
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import mlflow.sklearn
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import shap
import skops.io
from IPython.core.formatters import DisplayFormatter
from matplotlib import pyplot
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from synthetic import loans, numbers, quick

from exactboost import ExactBoostEnsembler, Scorecard, WoETransformer, evaluation

X, y = loans()
X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(600), "D")
LABELS = np.where(y, "bad", "good")
DOCS = (Path(__file__).parents[2] / "docs" / "tracking.md").read_text(encoding="utf-8")
TRUSTED = re.findall(r'^    "([\w.]+)",$', DOCS, re.MULTILINE)
MARKUP = "<script>&$x$</script>"


@pytest.fixture(scope="module", params=["classifier", "ensembler", "card"])
def model(request):
    return {
        "classifier": quick(pos_label="bad", special_values={"debt": [-999]}),
        "ensembler": ExactBoostEnsembler(score_columns=["income"], n_estimators=4, random_state=0),
        "card": Scorecard(cut_points={"income": [-1, 0, 1]}),
    }[request.param].fit(X, LABELS)


def test_an_explanation_follows_the_names_whatever_their_order(model):
    found = model.explanation(X[X.columns[::-1]])
    assert found.feature_names == list(X)
    np.testing.assert_array_equal(found.values, model.explain(X))
    np.testing.assert_allclose(found.values.sum(1) + found.base_values, model.decision_function(X))
    np.testing.assert_array_equal(found[:, "income"].data.astype(float), X.income)
    assert found[:, "home"].display_data.tolist() == X.home.fillna("missing").tolist()
    assert len({*zip(found[:, "home"].data, X.home.fillna(""), strict=True)}) == len(
        set(found[:, "home"].data)
    )
    assert found[366, "day"].data == pytest.approx(2025, abs=0.01)


def test_shaps_plots_draw_it():
    pyplot.switch_backend("Agg")
    found = quick().fit(X, y).explanation(X[:100])
    labels = shap.plots.waterfall(found[0], show=False).figure.axes[0].get_yticklabels()
    assert f"{X.home[0]} = home" in {it.get_text() for it in labels}
    pyplot.close("all")
    labels = shap.plots.beeswarm(found, show=False).get_yticklabels()
    assert {it.get_text() for it in labels} == set(X)
    for style in ("violin", "layered_violin"):
        pyplot.close("all")
        shap.plots.violin(found, plot_type=style, show=False)
        assert {it.get_text() for it in pyplot.gcf().axes[0].get_yticklabels()} == set(X)
    for name in ("income", "home"):
        pyplot.close("all")
        shap.plots.scatter(found[:, name], color=found[:, "debt"], show=False)
        assert pyplot.gcf().axes[0].get_xlabel() == name
    pyplot.close("all")


def test_an_explanation_of_sparse_rows_with_an_init_score():
    rows, labels = numbers()
    start = rows[:, 0]
    found = (
        quick().fit(rows, labels, init_score=start).explanation(scipy.sparse.csr_array(rows), start)
    )
    assert found.feature_names == ["x0", "x1", "x2", "x3", "init_score"]
    np.testing.assert_array_equal(found.data, np.column_stack([rows, start]))


def test_skops_and_mlflow_keep_a_model_whole(model, tmp_path):
    model = model.calibrate(X, event_rate=0.1).with_threshold(X, share=0.2)
    mlflow.sklearn.save_model(
        model, tmp_path / "model", skops_trusted_types=TRUSTED, pip_requirements=[]
    )
    saved = skops.io.dumps(model)
    for copy in (skops.io.loads(saved, TRUSTED), mlflow.sklearn.load_model(tmp_path / "model")):
        assert type(copy) is type(model) and copy.get_params() == model.get_params()
        for method in ("decision_function", "predict", "flag", "explain"):
            np.testing.assert_array_equal(getattr(copy, method)(X), getattr(model, method)(X))
    served = mlflow.pyfunc.load_model(str(tmp_path / "model"))
    np.testing.assert_array_equal(served.predict(X), model.predict(X))


@pytest.mark.parametrize(
    "column, cuts",
    [
        ("day", [datetime.date(2024, 5, 1)]),
        ("day", [np.datetime64("2024-05-01")]),
        ("day", [pd.Timestamp("2024-05-01")]),
        ("day", pd.date_range("2024-05-01", periods=2, freq="MS")),
        ("zoned", [pd.Timestamp("2024-05-01", tz="UTC")]),
        ("zoned", [pd.Timestamp("2024-05-01", tz=ZoneInfo("Europe/Paris"))]),
        ("wait", [pd.Timedelta(days=100)]),
        ("hour", [datetime.time(12)]),
    ],
    ids=range(8),
)
def test_the_trusted_types_cover_a_woe_pipeline_with_dates(column, cuts):
    rows = X.assign(
        zoned=X.day.dt.tz_localize("Europe/Paris"),
        wait=X.day - X.day[0],
        hour=[datetime.time(row % 24) for row in range(len(X))],
    )
    woe = WoETransformer(cut_points={column: cuts})
    pipeline = make_pipeline(woe, LogisticRegression()).fit(rows, y)
    copy = skops.io.loads(skops.io.dumps(pipeline), TRUSTED)
    assert list(copy[0].cut_points[column]) == list(cuts)
    np.testing.assert_array_equal(copy.predict_proba(rows), pipeline.predict_proba(rows))


def shown_cells(value):
    html = DisplayFormatter().format(value)[0]["text/html"]
    page = ElementTree.fromstring(f"<div>{html}</div>")
    assert page.find(".//script") is None
    return [cell.text for cell in page.iter() if cell.tag in ("th", "td")]


def test_tables_are_html_in_a_notebook_and_text_stays_text():
    rows = X.rename(columns={"home": MARKUP})
    model = quick().fit(rows, y)
    assert MARKUP in shown_cells(model.drift(rows)) and MARKUP in shown_cells(
        model.step_table(MARKUP)
    )
    assert shown_cells(evaluation.Report({MARKUP: np.array([0.5, np.nan])})) == [
        MARKUP,
        "0.5",
        None,
    ]
    assert len(shown_cells(evaluation.Report(row=np.arange(1000)))) == 61


def test_a_fitted_card_is_its_table_in_a_notebook():
    card = Scorecard()
    assert "Scorecard" in DisplayFormatter().format(card)[0]["text/html"]
    card.fit(X.rename(columns={"home": MARKUP}), y)
    assert {MARKUP, "points", *card.table()["bin"]} <= set(shown_cells(card))
