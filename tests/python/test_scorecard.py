"""The scorecard, checked as a reviewer would: from its printed table."""

import json
import re
import zlib

import numpy as np
import pandas as pd
import pytest
from databases import DIALECTS, evaluate
from model_files import checksummed
from synthetic import METRICS, loans, numbers

from exactboost import Scorecard, evaluation, load, metrics

X, y = loans(2000)
X_test, y_test = loans(2000, seed=1)
EDIT_OF_NO_RULE = {"rule": 999, "fitted": 0, "asked": "neutral"}


def scorecard(metric="ks", **params):
    quick = {"random_state": 0}
    return Scorecard(metric, **quick | params)


@pytest.fixture(scope="module")
def card():
    return scorecard(special_values={"debt": [-999, -5000]}).fit(X, y)


def awkward(card):
    """Rows on and beside each cut, and with values that training never saw."""
    rows = X_test[:200].copy()
    table = pd.DataFrame(card.table())
    for name in ("income", "debt"):
        cuts = table.upper[table.feature == name].dropna().to_numpy()
        values = [*cuts, *np.nextafter(cuts, np.inf), -np.inf, np.nan, -999, -5000]
        rows.loc[: len(values) - 1, name] = values
    rows.loc[::7, "home"] = "unseen"
    return rows


def look_up(table, name, value):
    """The position of a value's row, going by the table's text and ends alone."""
    rows = table[table.feature == name]
    if pd.isna(value):
        tests = [rows.bin.str.endswith("missing")]
    elif isinstance(value, str):
        tests = [
            rows.bin.str.contains(text, regex=False) for text in (f'"{value}"', "other levels")
        ]
    else:
        above = (rows.lower < value) | (rows.lower == -np.inf)
        tests = [rows.bin == f"special {value:g}", above & (value <= rows.upper)]
    (position,) = rows.index[next(test for test in tests if test.any())]
    return position


def by_hand(card, rows):
    table = pd.DataFrame(card.table())
    names = table.feature.unique()
    return table, np.array([[look_up(table, name, v) for v in rows[name]] for name in names]).T


def test_points_are_the_sum_of_the_tables_rows(card):
    rows = awkward(card)
    table, positions = by_hand(card, rows)
    assert (card.locate(rows) == positions).all()
    assert (card.points(rows) == table.points.to_numpy()[positions].sum(axis=1)).all()
    assert card.points(rows).dtype == table.points.dtype == np.int64


@pytest.mark.parametrize("pos_label", [0, 1])
def test_counts_and_event_rates(pos_label):
    weights = np.arange(len(y)) % 3
    card = scorecard(pos_label=pos_label).fit(X, y, weights)
    table, positions = pd.DataFrame(card.table()), card.locate(X)
    for row in table.itertuples():
        inside = (positions == row.Index).any(axis=1)
        assert row.count == weights[inside].sum()
        if row.count:
            rate = np.average(y[inside] == pos_label, weights=weights[inside])
            assert row.event_rate == pytest.approx(rate)


@pytest.mark.parametrize("pos_label, decimals", [(1, 0), (0, 0), (1, 2)])
def test_points_follow_the_scaling_and_more_are_safer(pos_label, decimals):
    scaling = {"pdo": 40, "base_points": 100, "base_odds": 3, "decimals": decimals}
    card = scorecard(pos_label=pos_label, **scaling).fit(X, y)
    points, risk = card.points(X_test), card.predict_proba(X_test)[:, pos_label]
    assert points == pytest.approx(100 + 40 * np.log2((1 - risk) / risk / 3), abs=1e-6)
    assert (points == points.round(decimals)).all() and (points % 1).any() == bool(decimals)
    assert risk.mean() == pytest.approx((y == pos_label).mean(), abs=0.03)
    assert metrics.auc(y_test == pos_label, -points) > 0.85
    flagged = card.flag(X_test)
    assert points[flagged].max() < points[~flagged].min()


@pytest.mark.parametrize("metric", METRICS)
def test_comes_close_to_the_true_score(metric):
    table, labels = numbers(4000, seed=1)
    card = scorecard(metric).fit(*numbers(2000))
    best = metrics.auc(labels, 2 * table[:, 0] - table[:, 1])
    assert metrics.auc(labels, card.decision_function(table)) > best - 0.02


@pytest.mark.parametrize("max_bins, share", [(2, 0), (4, 0.2), (8, 0.1)])
def test_bins_keep_their_limits(max_bins, share):
    card = scorecard(max_bins=max_bins, min_bin_share=share, special_values=[-999]).fit(X, y)
    table = pd.DataFrame(card.table())
    extra = table.bin.str.contains("missing|special|other levels")
    assert table.bin[extra & (table.feature == "debt")].tolist() == ["special -999", "missing"]
    assert table[~extra].groupby("feature").size().between(2, max_bins).all()
    assert table["count"][~extra].min() >= share * len(y)


@pytest.mark.parametrize("as_text", [False, True])
def test_levels_of_like_risk_are_grouped(as_text):
    random = np.random.default_rng(0)
    level = random.integers(12, size=3000)
    labels = random.random(3000) < np.array([0.05, 0.5, 0.95])[level % 3]
    frame = pd.DataFrame({"trade": level.astype(str) if as_text else level})
    table = scorecard(max_bins=3, categorical_features=["trade"]).fit(frame, labels).table()
    groups = sorted(sorted(map(int, re.findall(r"\d+", text))) for text in table["bin"])
    assert groups == [[], [], [0, 3, 6, 9], [1, 4, 7, 10], [2, 5, 8, 11]]


@pytest.mark.parametrize("pos_label", [0, 1])
def test_monotone_constraints(pos_label):
    table, _ = numbers(1500)
    labels = (table[:, 0] ** 2 + table[:, 0] + table[:, 1] > 1).astype(int)
    card = scorecard(monotonic_cst={3: 1}, max_n_features=2, pos_label=pos_label)
    grid = np.zeros((100, 4))
    grid[:, 3] = np.linspace(-4, 4, 100)
    steps = np.diff(card.fit(table[:, ::-1], labels).points(grid))
    assert steps.any() and (steps * (-1 if pos_label else 1) >= 0).all()


def test_hand_set_cuts_are_kept_exactly():
    cuts = [-1, 0, 0.001, 1, 50]
    table = pd.DataFrame(scorecard(max_bins=2, cut_points={"income": cuts}).fit(X, y).table())
    rows = table[table.feature == "income"]
    assert rows.upper.dropna().tolist() == [*cuts, np.inf]
    assert rows.points.iloc[0] < rows.points.iloc[1] < rows.points.iloc[4]


def test_the_cap_keeps_the_features_that_matter_together():
    table, labels = numbers(2000)
    twin = table[:, 0] + 0.01 * table[:, 2]
    card = scorecard(max_n_features=2).fit(np.column_stack([table, twin]), labels)
    assert set(card.table()["feature"]) in ({"x0", "x1"}, {"x4", "x1"})


def test_a_table_without_information_scores_the_base_rate():
    frame = pd.DataFrame({"gaps": np.full(100, np.nan), "same": 1.0, "word": "a"})
    card = scorecard().fit(frame, np.arange(100) < 20)
    assert card.predict_proba(frame)[:, 1] == pytest.approx(0.2, abs=0.01)


def test_reasons_are_the_largest_losses(card):
    table, positions = by_hand(card, X_test[:100])
    common = ~table.bin.str.contains("missing|special|other") & (table["count"] >= 0.05 * len(y))
    best = table[common].groupby("feature").points.max()
    for places, reasons in zip(positions, card.reasons(X_test[:100], top=4), strict=True):
        rows = table.iloc[places].set_index("feature").points
        losses = (best[rows.index] - rows).sort_values(ascending=False, kind="stable")
        expected = losses.index[losses > 0].tolist()
        assert reasons.tolist() == expected + [None] * (4 - len(expected))
    assert (card.reasons(X_test, top=1) == card.reasons(X_test)[:, :1]).all()


def test_psi_finds_the_feature_that_moved(card):
    moved = X.assign(income=X.income + 1)
    report = card.psi(X, moved)
    cuts = pd.DataFrame(card.table()).query("feature == 'income'").upper.dropna()[:-1]
    expected = evaluation.psi(X.income, moved.income, bands=cuts)
    assert dict(zip(*report.values(), strict=True)) == pytest.approx(
        {"income": expected, "debt": 0, "home": 0}
    )
    assert expected > 0.25


@pytest.mark.parametrize("dialect", DIALECTS)
def test_sql_equals_the_points(card, dialect):
    for each in (card, scorecard(decimals=2, pos_label=0, base_points=0).fit(X, y)):
        rows = awkward(each)
        assert (evaluate(each.to_sql(dialect), rows, dialect) == each.points(rows)).all()


def test_is_saved_with_its_scaling(tmp_path):
    card = scorecard(pdo=30, decimals=1, cut_points={"income": [0]}).fit(X, y)
    card.save(tmp_path / "card.json")
    loaded = load(tmp_path / "card.json")
    assert type(loaded) is Scorecard and loaded.get_params() == card.get_params()
    pd.testing.assert_frame_equal(pd.DataFrame(loaded.table()), pd.DataFrame(card.table()))
    assert (loaded.set_params(pdo=1, decimals=0).points(X) == card.points(X)).all()


def rewritten(card, path, change):
    card.save(path)
    document = json.loads(path.read_text())
    change(document["model"])
    document["checksum"] = zlib.crc32(checksummed(document["model"]))
    path.write_text(json.dumps(document))
    return path


def test_a_card_saved_from_rust_loads_as_a_scorecard(card, tmp_path):
    loaded = load(rewritten(card, tmp_path / "card", lambda model: model.update(estimator=None)))
    assert (loaded.points(X) == card.points(X)).all()


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda model: model["card"]["counts"].pop(), "valid counts"),
        (lambda model: model["card"].update(decimals=99), "scaling is out of range"),
        (lambda model: model["card"].update(pdo=21), "does not match its log-odds"),
        (lambda model: model["card"]["findings"].pop(), "findings do not match"),
        (lambda model: model["card"]["edits"].append(EDIT_OF_NO_RULE), "edits do not match"),
        (lambda model: model["rules"][0].__setitem__(2, [[0, 2]]), "not a scorecard's"),
    ],
)
def test_an_inconsistent_file_is_refused(card, tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        load(rewritten(card, tmp_path / "card", change))


@pytest.mark.parametrize(
    "params, message",
    [
        ({"max_bins": 1}, "max_bins: must be from 2"),
        ({"min_bin_share": 0.6}, "min_bin_share"),
        ({"max_n_features": 0}, "max_n_features"),
        ({"pdo": -20}, "pdo: must be positive"),
        ({"base_odds": 0}, "base_odds"),
        ({"base_points": np.nan}, "base_points"),
        ({"decimals": 5}, "decimals"),
        ({"pdo": 1e8, "decimals": 4}, "points are too large"),
        ({"cut_points": {"income": [1, 1]}}, "strictly ascending"),
        ({"cut_points": {"home": [1]}}, "for numeric columns"),
        ({"cut_points": {"age": [1]}}, "no column 'age'"),
    ],
)
def test_refusals(params, message):
    with pytest.raises(ValueError, match=message):
        scorecard(**params).fit(X, y)
