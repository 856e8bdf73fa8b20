import importlib
import sys

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from synthetic import loans, quick

from exactboost import Scorecard, metrics, plot

# Not a valid formula, so drawing fails if it is taken for one.
AWKWARD = r"$\nosuch{$"


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()


@pytest.fixture(scope="module")
def model():
    X, y = loans()
    X = X.rename(columns={"debt": AWKWARD}).replace({"home": {"b": AWKWARD}})
    return quick("ks", special_values=[-999]).fit(X, y, eval_set=(X[:200], y[:200]))


def bars(ax):
    labels = [label.get_text() for label in ax.get_yticklabels()]
    return dict(zip(labels, (bar.get_width() for bar in ax.patches), strict=True))


def test_steps_of_a_number(model, ax):
    assert plot.steps(model, AWKWARD, ax=ax) is ax
    table, (heights, edges, _) = model.step_table(AWKWARD), ax.patches[0].get_data()
    np.testing.assert_array_equal(heights, table["log_odds"][:-2])
    np.testing.assert_array_equal(edges[1:-1], table["upper"][:-3])
    assert [text.get_text() for text in ax.get_legend().texts] == ["special -999"]


def test_steps_of_a_category(model, ax):
    drawn = bars(plot.steps(model, "home", ax=ax))
    assert set(drawn) == {'"a"', '"c"', f'"{AWKWARD}"', "missing"}
    assert max(drawn, key=drawn.get) == f'"{AWKWARD}"'


@pytest.mark.parametrize("values", [[1, 1], [np.nan, np.nan], [-np.inf, 0], [0, 1]])
def test_steps_of_a_degenerate_feature(values, ax):
    model = quick().fit(np.tile(values, 20)[:, np.newaxis], [0, 1] * 20)
    assert np.isfinite(plot.steps(model, 0, ax=ax).get_xlim()).all()


def test_importances(model, ax):
    ranked = sorted(zip(model.feature_importances_, model.feature_names_in_, strict=True))
    assert bars(plot.importances(model, top=2, ax=ax)) == {n: share for share, n in ranked[1:]}


def test_the_curves_agree_with_the_metrics(ax):
    X, y = loans()
    scores, weights = X["debt"].round(), np.arange(len(y)) % 3
    low, high = plot.ks(y, scores, sample_weight=weights, ax=ax).lines[2].get_ydata()
    assert high - low == pytest.approx(metrics.ks(y, scores, sample_weight=weights))
    ax.clear()
    for k, precision in plot.precision_at_k(y, scores, ax=ax).lines[0].get_xydata()[::10]:
        assert precision == pytest.approx(metrics.precision_at_k(y, scores, k=k / len(y)))


def test_history_on_a_new_figure(model):
    pyplot.switch_backend("Agg")
    ax = plot.history(model)
    pyplot.close(ax.figure)
    lines = {line.get_label(): line.get_ydata() for line in ax.lines}
    np.testing.assert_allclose(1 - lines["eval_set"], model.history_["eval"])


def test_without_matplotlib_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "exactboost.plot")
    with pytest.raises(ImportError, match="pip install matplotlib"):
        importlib.import_module("exactboost.plot")


def test_bins_of_a_card(ax):
    X, y = loans()
    X = X.rename(columns={"home": AWKWARD}).replace({AWKWARD: {"b": AWKWARD}})
    card = Scorecard(pos_label=0).fit(X, y)
    table = card.table()
    rows = table["feature"] == AWKWARD
    shares = dict(zip(table["bin"][rows], table["count"][rows] / len(y), strict=True))
    assert bars(plot.bins(card, AWKWARD, ax=ax)) == pytest.approx(shares)
    assert bars(plot.bins(card, 2, X, y, ax=Figure().subplots())) == pytest.approx(shares)
    np.testing.assert_allclose(ax.figure.axes[1].lines[0].get_xdata(), table["event_rate"][rows])
    points = [int(label.get_text()) for label in ax.child_axes[0].get_yticklabels()]
    assert points == table["points"][rows].tolist()


def test_bins_of_another_model(ax):
    X, y = loans()
    shares = bars(plot.bins(quick().fit(X, y), "income", X, y, ax=ax))
    assert shares.pop("missing") == pytest.approx(X.income.isna().mean()) and 9 <= len(shares) <= 11
    for label, share in shares.items():
        lower, upper = map(float, label[1:-1].split(","))
        assert share == pytest.approx(X.income.between(lower, upper, "right").mean())


def test_calibration(ax):
    random = np.random.default_rng(0)
    chances = random.random(1000)
    y = random.random(1000) < chances**2
    line = plot.calibration(
        np.where(y, "bad", "good"), chances, bands=5, pos_label="bad", ax=ax
    ).lines[0]
    np.testing.assert_allclose(
        line.get_data()[::-1], calibration_curve(y, chances, strategy="quantile")
    )
    with pytest.raises(ValueError, match="probability"):
        plot.calibration(y, 600 * chances, ax=ax)


def test_drift(model, ax):
    X = loans(seed=1)[0].rename(columns={"debt": AWKWARD}).replace({"home": {"b": AWKWARD}})
    X[AWKWARD] *= 100
    table = model.drift(X)
    assert bars(plot.drift(model, X, top=2, ax=ax)) == dict(
        zip(table["feature"][:2], table["psi"], strict=False)
    )
    ax.clear()
    months = np.datetime64("2024-01") + np.arange(len(X)) % 3
    line = plot.drift(model, X, months, ax=ax).lines[0]
    np.testing.assert_array_equal(line.get_ydata(), model.drift(X, months)["psi"][:3])
    assert ax.get_legend().texts[0].get_text() == AWKWARD
    assert [it.get_text() for it in ax.get_xticklabels()] == ["2024-01", "2024-02", "2024-03"]
