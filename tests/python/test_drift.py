"""Drift without labels or training rows, against the same figures worked out from those rows."""

import datetime
import pickle
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from model_files import numeric, written_model
from scipy.stats import entropy
from synthetic import loans, numbers, quick

from exactboost import ExactBoostEnsembler, Scorecard, evaluation, load, report

(X, y), (X_new, y_new) = loans(3000), loans(3000, seed=1)
SCORE = "(score)"


@pytest.fixture(scope="module", params=["classifier", "ensembler", "card"])
def model(request):
    return {
        "classifier": quick(),
        "ensembler": ExactBoostEnsembler(score_columns=["income"], n_estimators=4, random_state=0),
        "card": Scorecard(),
    }[request.param].fit(X, y)


def drift(model, *args, **kwargs):
    return pd.DataFrame(model.drift(*args, **kwargs)).set_index("feature")


def test_the_training_rows_have_not_drifted_and_their_like_hardly(model):
    same = drift(model, X)
    assert set(same.index) == {SCORE, *X}
    np.testing.assert_allclose(same[["psi", "score_shift"]], 0, atol=1e-9)
    assert drift(model, X_new).psi.max() < 0.02


@pytest.mark.parametrize("column", ["income", "debt"])
@pytest.mark.parametrize("factor", [1000, 0.001, np.nan])
def test_a_column_in_another_unit_or_empty_is_at_the_top(model, column, factor):
    table = drift(model, X_new.assign(**{column: X_new[column] * factor}))
    assert table.index[0] == column and table.psi.iloc[0] > 1


def test_the_figures_are_those_of_the_rows(model):
    rows = X_new.assign(income=X_new.income + 0.5, home=X_new.home.mask(X_new.debt > 1, "new"))
    table, scores = drift(model, rows), [model.decision_function(it) for it in (X, rows)]
    assert table.score_shift[SCORE] == pytest.approx(scores[1].mean() - scores[0].mean())
    assert table.psi[SCORE] == pytest.approx(evaluation.psi(*scores), abs=0.02)
    assert table.missing[list(X)].tolist() == pytest.approx(rows.isna().mean().tolist())
    assert table.training_missing[list(X)].tolist() == pytest.approx(X.isna().mean().tolist())
    assert table.unseen["home"] == pytest.approx((rows.home == "new").mean())
    assert table.training_unseen["home"] == 0
    moved = model.decision_function(X_new.assign(income=rows.income)) - model.decision_function(
        X_new
    )
    alone = table.score_shift["income"] - drift(model, X_new).score_shift["income"]
    assert alone == pytest.approx(moved.mean(), rel=0.1)


def test_the_index_is_scipys_symmetric_divergence():
    model = quick().fit(X, y)
    rows = X_new[(X_new.home != "a") | (X_new.debt > 0)]
    before, after = (it.home.fillna("").value_counts().sort_index() for it in (X, rows))
    assert drift(model, rows).psi["home"] == pytest.approx(
        entropy(before, after) + entropy(after, before)
    )


def test_on_a_card_the_features_shifts_add_up_and_speak_of_the_event():
    X, y = loans(8000)
    card, rows = Scorecard(pos_label=0).fit(X, y), X_new.assign(income=X_new.income + 1)
    table = drift(card, rows)
    assert table.score_shift[SCORE] > 0
    assert table.score_shift.drop(SCORE).sum() == pytest.approx(table.score_shift[SCORE])
    assert table.psi["home"] == pytest.approx(
        pd.DataFrame(card.psi(X, rows)).set_index("feature").psi["home"]
    )


def test_another_unit_shows_even_if_it_crosses_none_of_a_cards_cuts():
    card, rows = Scorecard(cut_points={"income": [0]}).fit(X, y), X.assign(income=X.income * 100)
    table = drift(card, rows)
    assert table.index[0] == "income" and table.psi[SCORE] == pytest.approx(0, abs=1e-9)
    assert table.psi["income"] == pytest.approx(evaluation.psi(X.income, rows.income), rel=0.05)


def test_a_derived_columns_shift_goes_to_the_input_that_moved(tmp_path):
    features = {"a": numeric([0]), "b": numeric([0]), "a - b": numeric([0])}
    derived = [{"kind": "difference", "inputs": [0, 1]}]
    model = written_model(
        tmp_path, features, [[0, 2, [[1, 2]], 3]], derived=derived, reference=None
    )
    rows = pd.DataFrame({"a": 9.0, "b": [-1, 1, np.nan]})
    with pytest.warns(UserWarning, match="earlier release"):
        table = drift(model, rows)
    moved = model.decision_function(rows).mean() - model.intercept_
    assert moved > 0 and table.score_shift[["a", "b"]].tolist() == pytest.approx(
        [moved, 0], abs=1e-3
    )


def test_calibration_edits_files_and_pickles_add_no_drift(model, tmp_path):
    if isinstance(model, Scorecard):
        model = model.edit({("income", 2): -50})
    model = model.calibrate(X_new, y_new).calibrate(X, event_rate=0.01)
    model.save(tmp_path / "model.json")
    for copy in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(drift(copy, X)[["psi", "score_shift"]], 0, atol=1e-9)


def test_a_card_that_refuses_unseen_levels_still_counts_them():
    card = Scorecard(unseen="error").fit(X, y)
    assert drift(card, X.assign(home="new")).unseen["home"] == 1


def test_an_undersampled_fit_is_judged_by_its_weights():
    rows, labels = numbers(40_000)
    kept = (labels == 1) | (np.arange(40_000) % 10 == 0)
    weights = np.where(labels, 1, 10)[kept]
    model = quick().fit(rows[kept], labels[kept], weights)
    assert drift(model, rows).psi.max() < 0.02 < 0.25 < drift(model, rows[kept]).psi[SCORE]
    assert drift(model, rows[kept], sample_weight=weights).psi.max() < 0.005


def test_a_column_that_is_mostly_zeros_shows_another_unit_and_may_be_sparse():
    rows, labels = numbers(5000)
    rows[rows < 1] = 0
    model = quick().fit(rows, labels)
    rows[:, 1] *= 100
    table = drift(model, rows)
    assert table.index[0] == "x1" and table.psi.iloc[0] > 0.25
    pd.testing.assert_frame_equal(drift(model, scipy.sparse.csr_array(rows)), table)


def test_an_unused_column_is_watched_too_but_may_be_absent():
    model = quick().fit(X.assign(unused=1.0), y)
    assert drift(model, X.assign(unused=np.nan)).index[0] == "unused"
    for rows in (X, X[:5].to_dict("records")):
        assert "unused" not in drift(model, rows).index


DAYS = pd.Series(pd.Timestamp("2024-11-01 23:30") + pd.to_timedelta(np.arange(3000) // 25, "D"))


@pytest.mark.parametrize(
    "by",
    [
        DAYS,
        DAYS.to_numpy(),
        pd.DatetimeIndex(DAYS),
        DAYS.dt.tz_localize("America/Lima"),
        DAYS.dt.date,
        DAYS.tolist(),
        DAYS.dt.to_period("M"),
        DAYS.dt.to_period("M").tolist(),
        DAYS.dt.to_period("M").astype("category"),
        DAYS.dt.strftime("%Y-%m"),
        DAYS.to_numpy().astype("M8[M]"),
        pl.Series(DAYS),
        pl.Series(DAYS).dt.date(),
        pa.chunked_array([pa.array(DAYS)]),
    ],
    ids=range(14),
)
def test_by_takes_dates_and_periods(by):
    model, months = quick().fit(X[:300], y[:300]), DAYS.dt.strftime("%Y-%m")
    lines = drift(model, X_new, by).loc["debt"]
    assert lines.period.tolist() == ["2024-11", "2024-12", "2025-01", "2025-02"]
    alone = [drift(model, rows).psi["debt"] for _, rows in X_new.groupby(months)]
    assert lines.psi.tolist() == pytest.approx(alone)


def test_a_date_that_has_moved_on_is_not_at_the_top_but_a_broken_one_is():
    model = quick().fit(X.assign(day=DAYS), y | (DAYS.dt.month == 2))
    later = X_new.assign(day=DAYS + pd.Timedelta(days=365), income=X_new.income + 1)
    table = drift(model, later).drop(SCORE)
    assert table.index[0] == "income" and table.psi["day"] > 5 and table.score_shift["day"] > 0
    for broken in (pd.Timestamp(0), pd.NaT):
        assert drift(model, later.assign(day=broken)).drop(SCORE).index[0] == "day"


def feature_verdict(model, before, after, folder):
    """The report's line on the stability of the features."""
    report(model, {"before": (before, None), "after": (after, None)}, folder / "report.xlsx")
    sheet = openpyxl.load_workbook(folder / "report.xlsx").worksheets[0]
    return next(row for row in sheet.values if "Largest PSI of a feature" in row)


@pytest.mark.parametrize("make", [quick, Scorecard])
@pytest.mark.parametrize(
    "before, after",
    [
        (0.0, np.arange(3000) % 2),
        (5.0, 5 - np.arange(3000) % 2),
        (np.arange(3000) % 300 == 0, np.arange(3000) % 2 == 0),
        (np.where(np.arange(3000) % 2, 1, np.nan), np.where(np.arange(3000) % 2, 2, np.nan)),
        ("web", np.where(np.arange(3000) % 2, "web", "app")),
    ],
    ids=["zero", "five", "rare flag", "one or a gap", "text"],
)
def test_a_column_that_was_constant_stands_out(make, before, after, tmp_path):
    trained, changed = X.assign(still=before), X_new.assign(still=after)
    model = make().fit(trained, y)
    assert drift(model, X_new.assign(still=before)).psi["still"] == pytest.approx(0, abs=1e-9)
    table = drift(model, changed)
    assert table.index[0] == "still"
    assert table.psi["still"] == pytest.approx(evaluation.psi(trained.still, changed.still))
    assert {"fail", "still"} <= set(feature_verdict(model, trained, changed, tmp_path))


def test_a_constant_has_not_moved_in_another_float_width():
    model = quick().fit(X.assign(still=0.1), y)
    assert drift(model, X.assign(still=np.float32(0.1))).psi["still"] == 0


@pytest.mark.parametrize("make", [quick, Scorecard])
@pytest.mark.parametrize("years", [100, -100])
@pytest.mark.parametrize("share", [0.1, 0.8, 1])
def test_births_in_another_century_stand_out(make, years, share, tmp_path):
    random = np.random.default_rng(0)
    born = pd.Series(pd.Timestamp("1950") + pd.to_timedelta(random.integers(15000, size=3000), "D"))
    trained = X.assign(born=born, day=DAYS)
    model = make().fit(trained, y | (born.dt.year > 1985) | (DAYS.dt.month == 2))
    later = X_new.assign(born=born, day=DAYS + pd.DateOffset(years=3))
    assert "pass" in feature_verdict(model, trained, later, tmp_path)
    later["born"] = born.mask(random.random(3000) < share, born + pd.DateOffset(years=years))
    assert drift(model, later).drop(SCORE).index[0] == "born"
    assert {"fail", "born"} <= set(feature_verdict(model, trained, later, tmp_path))


def test_a_few_days_stay_days_and_gaps_come_last(model):
    days = [datetime.date(2024, 1, 10), None, datetime.date(2024, 1, 9)] * 1000
    periods = drift(model, X_new, days).period[SCORE]
    assert periods.tolist() == ["2024-01-09", "2024-01-10", "(no label)"]


@pytest.mark.parametrize(
    "rows, by, message",
    [
        (X[:0], None, "no rows"),
        (X, [1, 2], "by has 2 labels"),
        (X, "home", r"X\['home'\]"),
        (X, X.home[::-1], "different orders"),
    ],
)
def test_bad_input_is_named(rows, by, message):
    with pytest.raises((TypeError, ValueError), match=message):
        quick().fit(X[:300], y[:300]).drift(rows, by)


def test_an_older_file_says_what_it_lacks():
    old = load(Path(__file__).parents[1] / "fixtures" / "v2" / "ensembler.json")
    rows = np.zeros((9, old.n_features_in_))
    if hasattr(old, "feature_names_in_"):
        rows = pd.DataFrame(np.nan * rows, columns=old.feature_names_in_)
    with pytest.warns(UserWarning, match="earlier release"):
        table = drift(old, rows)
    assert np.isnan(table.psi[SCORE]) and (table.psi.drop(SCORE) > 0).all()
