import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import entropy

from exactboost import metrics
from exactboost.evaluation import gains_table, psi, stability_table


def scored(decimals=1, rows=500):
    rng = np.random.default_rng(0)
    y = rng.random(rows) < 0.3
    return y, (y + rng.normal(size=rows)).round(decimals), rng.integers(0, 4, rows)


@pytest.mark.parametrize("bands", [1, 10, 10**30, [-50, -1, 0, 0.5, 2], []])
def test_gains_match_counting_and_the_ks_metric(bands):
    y, scores, weights = scored()
    table = gains_table(y, scores, bands=bands, sample_weight=weights)
    assert table["count"].sum() == weights.sum()
    assert table["max_ks"].max() == pytest.approx(metrics.ks(y, scores, sample_weight=weights))
    for band in pd.DataFrame(table).to_dict("records"):
        above = scores >= band["min_score"]
        inside = above & (scores <= band["max_score"])
        rate = np.average(y[inside], weights=weights[inside])
        others, events = (np.average(above[y == c], weights=weights[y == c]) for c in (0, 1))
        expected = {
            "count": weights[inside].sum(),
            "events": weights[inside & y].sum(),
            "event_rate": rate,
            "lift": rate / np.average(y, weights=weights),
            "cumulative_share": np.average(above, weights=weights),
            "cumulative_capture": events,
            "ks": events - others,
        }
        assert {name: band[name] for name in expected} == pytest.approx(expected)


def test_bands_are_equal_unless_scores_tie():
    y, scores, _ = scored(decimals=12)
    assert gains_table(y, scores)["count"].tolist() == [50] * 10
    assert gains_table(y, np.zeros(500))["count"].tolist() == [500]
    assert gains_table([0, 1, 1], [1, 2, 3], bands=[2])["count"].tolist() == [1, 2]
    assert gains_table([0, 1, 1], [-np.inf, 2, np.inf])["count"].tolist() == [1, 1, 1]


def test_gains_count_the_positive_label():
    table = gains_table(["bad", "good", "good"], [3, 2, 1], pos_label="bad")
    assert table["events"].tolist() == [1, 0, 0]


def test_psi_is_the_symmetric_divergence_over_deciles():
    rng = np.random.default_rng(0)
    before, after = rng.normal(size=1000), rng.normal(0.3, 1.2, 700)
    edges = [-np.inf, *np.sort(before)[99:-1:100], np.inf]
    shares = pd.cut(after, edges).value_counts().to_numpy() / 700
    even = np.full(10, 0.1)
    assert psi(before, after) == pytest.approx(entropy(shares, even) + entropy(even, shares))
    assert psi(before, before) == 0


def test_psi_weights_act_as_repeated_rows():
    _, scores, weights = scored()
    weighted = psi(scores, scores + 1, expected_weight=weights, actual_weight=weights[::-1])
    assert weighted == pytest.approx(
        psi(scores.repeat(weights), (scores + 1).repeat(weights[::-1]))
    )


def test_psi_sees_missing_values_empty_bands_and_rare_values():
    table = stability_table([1, 2], [1, np.nan], bands=[1.5, 9])
    assert table["actual_share"].tolist() == [0.5, 0, 0, 0.5]
    term = (0.5 - 1e-4) * np.log(0.5 / 1e-4)
    assert table["psi"] == pytest.approx([0, term, 0, term])
    assert psi([0] + [1] * 99, [0] * 50 + [1] * 50) > 1
    assert psi([5, 5], [4, 4]) == psi([5, 5], [6, 6]) > 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gains_table([0, 1], [1, np.nan]), "NaN"),
        (lambda: gains_table([1, 1], [1, 2]), "one class"),
        (lambda: gains_table([0, 1], [1, 2], bands=0), "at least 1"),
        (lambda: gains_table([0, 1], [1, 2], bands=2.5), "integer or a list"),
        (lambda: psi([1], [1], bands=[2, 1]), "ascending"),
        (lambda: psi([], [1]), "expected has no rows"),
        (lambda: psi([np.nan], [1]), "nothing but NaN"),
        (lambda: psi([1], [1], actual_weight=[-1]), "not negative"),
        (lambda: psi([1], [1], expected_weight=[1, 1]), "2 values for 1 rows"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()


START = pd.Timestamp("2024-01-01")
TIMES = {
    "dates": lambda waits: START + waits,
    "zoned": lambda waits: (START + waits).dt.tz_localize("Asia/Tokyo"),
    "objects": lambda waits: list((START + waits).dt.date),
    "text": lambda waits: (START + waits).dt.strftime("%Y-%m-%d"),
    "polars": lambda waits: pl.Series(START + waits),
    "durations": lambda waits: waits.to_numpy(),
}


@pytest.mark.parametrize("form", TIMES)
def test_dates_have_the_index_of_their_days(form):
    random = np.random.default_rng(0)
    days = [
        pd.Series(random.integers(start, 300, 500)).mask(lambda it: it % 9 == 0)
        for start in (0, 80)
    ]
    samples = [TIMES[form](pd.to_timedelta(it, "D")) for it in days]
    assert psi(*samples) == pytest.approx(psi(*days)) and psi(*days) > 0.25


def test_the_bands_of_dates_are_given_and_shown_as_dates():
    before = pd.Series(pd.date_range(START, periods=100))
    after = before + pd.Timedelta(days=20)
    for cut in ("2024-02-09", pd.Timestamp("2024-02-09")):
        table = pd.DataFrame(stability_table(before, after, bands=[cut]))
        assert table.upper[0] == table.lower[1] == pd.Timestamp(cut) and pd.isna(table.lower[0])
        assert table.actual_share.tolist() == [0.2, 0.8]
    with pytest.raises(TypeError, match="cuts in bands"):
        psi(before, after, bands=[2024])
    for other in (np.arange(100), after.dt.tz_localize("UTC"), ["a", "b"]):
        with pytest.raises(TypeError, match="same kind of time"):
            psi(before, other)
