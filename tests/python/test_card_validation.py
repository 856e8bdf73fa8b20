"""What a validator asks of a card: sound bins, true reasons, stability, and its statistics."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score
from statsmodels.stats.outliers_influence import variance_inflation_factor
from synthetic import loans

from exactboost import Scorecard, evaluation

X, y = loans(3000)
y = y ^ (np.arange(3000) % 9 == 0)


def normal(rows, columns=3, base=-1.0, seed=0):
    """The first three columns carry the signal."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    return table, (base + table.x0 + table.x1 - table.x2 + random.logistic(size=rows) > 0).values


def frame(report):
    return pd.DataFrame(report).set_index("feature")


def features(card):
    return set(card.table()["feature"])


@pytest.fixture(scope="module")
def card():
    return Scorecard(special_values={"debt": [-999]}).fit(X, y)


@pytest.mark.parametrize("least", [5, 12])
@pytest.mark.parametrize("weight", [1, 20])
def test_each_interval_has_enough_of_each_class(least, weight):
    table, labels = normal(3000, base=-4)
    card = Scorecard(min_bin_events=least).fit(table, labels, np.where(labels, weight, 1))
    bins = frame(card.table()).dropna(subset="upper")
    assert len(bins) > 9 and (bins.events >= least * weight).all()
    free = frame(Scorecard(min_bin_events=0).fit(table, labels).table()).dropna(subset="upper")
    assert free.events.min() < 12


@pytest.mark.parametrize("form", ["flag", "level", "count", "safe"])
@pytest.mark.parametrize("rows", [10_000, 150_000])
def test_a_rare_value_that_only_one_class_has_gets_a_bin(form, rows):
    table, labels = normal(rows)
    rare = np.isin(np.arange(rows), np.flatnonzero(labels != (form == "safe"))[:130])
    other = np.arange(rows) % 3
    column = {"level": np.where(rare, "lost", other.astype(str)), "count": np.where(rare, 3, other)}
    card = Scorecard(categorical_features=["past"] if form == "level" else None)
    bins = frame(card.fit(table.assign(past=column.get(form, rare)), labels).table()).loc["past"]
    (points,) = bins.points[bins["count"] == 130]
    assert (points - bins.points.median()) * (1 if form == "safe" else -1) > 20


def test_a_turn_must_prove_itself_on_unseen_rows():
    turns = []
    for seed in range(6):
        table, labels = normal(1500, base=-3, seed=seed)
        turns += list(Scorecard().fit(table, labels).summary()["trend"])
    assert set(turns) == {"rising", "falling"}


def test_the_metric_moves_nothing_on_smooth_columns():
    table, labels = normal(3000)
    cards = (Scorecard(metric).fit(table, labels) for metric in ("ks", "auc"))
    assert_array_equal(*(card.points(table) for card in cards))


@pytest.mark.parametrize("cap", [None, 2])
def test_a_near_copy_names_a_feature_of_the_card(cap):
    table, labels = normal(4000, columns=9)
    # The sum adds nothing to its parts, so neither it nor its copies stay.
    echo = table.x0 + table.x1 + 2 * table.x3
    copies = {f"echo{at}": echo + 0.05 * table[f"x{at}"] for at in (4, 5, 6)}
    table = table.assign(**copies, twin=table.x2 + 0.05 * table.x7)
    card = Scorecard(max_n_features=cap).fit(table, labels)
    why = frame(card.summary()).left_out.dropna()
    named = why[why.str.startswith("near copy")].str.removeprefix("near copy of ")
    assert {"echo5", "echo6"} <= set(why.index) and set(named) <= features(card)
    assert all(abs(table[a].corr(table[b])) > 0.9 for a, b in named.items())
    assert cap or named["twin"] == "x2"
    without = card.refit(table, labels, drop=["x2"])
    assert frame(without.summary()).left_out["twin"] == "not on the card that was refitted"


@pytest.mark.parametrize("flips", [0, 0.2])
def test_evidence_is_counted_in_groups(flips):
    table, labels = normal(300, columns=23)
    months = np.tile(labels, 40) ^ (np.random.default_rng(1).random(12_000) < flips)
    rows = pd.concat([table] * 40, ignore_index=True)
    card = Scorecard().fit(rows, months, groups=np.tile(np.arange(300), 40))
    assert {"x0", "x1", "x2"} <= features(card) <= features(Scorecard().fit(table, labels))


def test_a_few_large_groups_hide_no_column():
    table, labels = normal(6000)
    region = np.where(np.random.default_rng(1).random(6000) < 0.3, labels, np.arange(6000) % 4)
    assert features(Scorecard().fit(table, labels, groups=region)) == set(table)


def test_a_trend_that_turns_in_time_is_left_out_or_shown():
    random, month = np.random.default_rng(0), np.repeat(np.arange(12), 800)
    table = pd.DataFrame(random.normal(size=(9600, 2)), columns=["steady", "turning"])
    risk = table.steady + np.where(month < 9, 1, -0.6) * table.turning + 0.1 * month - 1.5
    labels, table = risk + random.logistic(size=9600) > 0, table.assign(month=month)
    assert features(Scorecard().fit(table, labels)) == set(table)
    card = Scorecard().fit(table, labels, time=month)
    assert features(card) == {"steady", "month"}
    assert "unstable" in frame(card.summary()).left_out["turning"]
    kept = frame(card.refit(table, labels, keep=["turning"], time=month).summary())
    assert kept.stable[:2].tolist() == [True, False] and kept.left_out[:2].isna().all()


def months(shifts, seed=0):
    """500 rows for each month, whose log-odds move by its shift."""
    random, month = np.random.default_rng(seed), np.repeat(np.arange(len(shifts)), 500)
    table = pd.DataFrame({"x": random.normal(size=len(month))})
    log_odds = table.x - 1.5 + np.asarray(shifts)[month]
    return table, (log_odds > random.logistic(size=len(month))).to_numpy(), month


@pytest.mark.parametrize(
    "shifts", [np.linspace(-1, 1, 16), [0] * 12 + [-0.5, -1, -2, -3]], ids=["trend", "immature"]
)
def test_time_does_not_move_the_level_or_the_cut_off(shifts):
    table, labels, month = months(shifts)
    timed, plain = Scorecard().fit(table, labels, time=month), Scorecard().fit(table, labels)
    assert timed.predict_proba(table)[:, 1].mean() == pytest.approx(labels.mean(), rel=0.02)
    assert np.nanmin(timed.grades(table, labels)["p_value"]) > 0.01
    assert (timed.flag(table) == plain.flag(table)).all()


@pytest.mark.parametrize(
    "by_month",
    [np.repeat([3.0, 4, 6, 9], 4), np.arange(16.0), np.repeat(["old", "new"], [13, 3])],
    ids=["rate of each quarter", "rising price", "late product"],
)
def test_a_column_that_only_changes_with_time_is_used(by_month):
    values = (by_month == "new") * 1.0 if by_month.dtype.kind == "U" else by_month
    shifts = 1.5 * (values - values.mean()) / np.ptp(values)
    table, labels, month = months(shifts)
    table["slow"] = by_month[month]
    risks = Scorecard().fit(table, labels, time=month).predict_proba(table)[:, 1]
    true = expit(table.x - 1.5 + shifts[month])
    assert (risks - true).groupby(month).mean().abs().max() < 0.04


@pytest.mark.parametrize(
    "shifts, is_kept",
    [(np.linspace(-1, 1, 16), True), (np.repeat([-1.0, 1.0, 1.0, -0.5], 4), False)],
    ids=["lasting", "passing"],
)
def test_a_date_stays_only_if_it_forecasts_the_later_periods(shifts, is_kept):
    table, labels, month = months(shifts)
    table["day"] = pd.Timestamp("2023") + pd.to_timedelta(30 * month, "D")
    card = Scorecard(trends={"day": "rising"}).fit(table, labels, time=month)
    assert ("day" in features(card)) == is_kept


def test_the_order_of_the_rows_means_nothing_without_time():
    later, labels = loans(6000, seed=1)
    orders = [np.arange(len(y)), np.argsort(y), np.argsort(X.income.to_numpy())]
    risks = [Scorecard().fit(X.iloc[it], y[it]).predict_proba(later)[:, 1] for it in orders]
    assert np.ptp([roc_auc_score(labels, it) for it in risks]) < 0.002
    assert np.ptp([it.mean() for it in risks]) < 0.005


def test_an_ordered_category_keeps_its_order():
    random = np.random.default_rng(0)
    grades = pd.CategoricalDtype([f"{a}{b}" for a in "GFEDCBA" for b in range(5)], ordered=True)
    rank = random.integers(35, size=1500)
    table = pd.DataFrame({"grade": pd.Categorical.from_codes(rank, dtype=grades)})
    labels = random.random(1500) < expit(0.06 * rank - 2)
    ladder = pd.DataFrame({"grade": grades.categories}).astype(grades)
    for trends in ("auto", "rising", {"grade": "rising"}):
        card = Scorecard(trends=trends).fit(table, labels)
        for each in (card, card.refit(table[:900], labels[:900])):
            assert np.diff(each.points(ladder)).max() == 0 > np.diff(each.points(ladder)).min()
    assert card.edit({("grade", "A4"): 0}).points(ladder)[-1] == 0
    grouped = card.refit(table, labels, level_groups={"grade": [["G0", "A4"]]})
    assert '"A4", "G0"' in grouped.table()["bin"]


def test_a_date_is_a_feature_and_can_be_cut_by_hand():
    table, labels = normal(2000)
    table["opened"] = pd.Timestamp("2020") + pd.to_timedelta((300 * table.pop("x0")).round(), "D")
    card = Scorecard().fit(table, labels)
    assert frame(card.summary()).trend["opened"] == "rising"
    cut = card.refit(table, labels, cut_points={"opened": [pd.Timestamp("2020-03-01")]})
    assert frame(cut.table()).bin["opened"].iloc[0] == "(-inf, 2020-03-01]"


def test_an_eval_set_places_the_probabilities_and_the_cut_off():
    (table, labels), (later, outcome) = normal(6000), normal(6000, base=-2, seed=1)
    later["x0"] -= 1
    card = Scorecard("precision_at_k", k=0.05).fit(table, labels, eval_set=(later, outcome))
    assert card.flag(later).mean() == pytest.approx(0.05, abs=0.005)
    assert card.predict_proba(later)[:, 1].mean() == pytest.approx(outcome.mean(), abs=0.005)
    few = Scorecard("precision_at_k", k=0.05).fit(
        table, labels, eval_set=(later[:40], outcome[:40])
    )
    assert few.flag(table).mean() == pytest.approx(0.05, abs=0.005)
    assert few.predict_proba(table)[:, 1].mean() == pytest.approx(labels.mean(), abs=0.005)


def test_a_cut_off_inside_a_tie():
    random = np.random.default_rng(0)
    late = random.random((5000, 1)) < 0.25
    labels = random.random(5000) < np.where(late[:, 0], 0.3, 0.1)
    assert not Scorecard("recall_at_fpr", max_fpr=0.01).fit(late, labels).flag(late).any()
    for k, share in [(0.05, 0), (0.2, late.mean())]:
        assert Scorecard("precision_at_k", k=k).fit(late, labels).flag(late).mean() == share


@pytest.mark.parametrize("scaling", [{}, {"base_points": 12, "pdo": 0.2, "decimals": 2}])
def test_a_cut_off_in_points_is_not_taken_for_log_odds(scaling):
    card = Scorecard(**scaling).fit(X, y)
    with pytest.raises(ValueError, match=r"log-odds.*with_threshold\(points="):
        card.threshold_ = np.median(card.points(X))
    card.threshold_ = 0
    assert_array_equal(card.flag(X), card.decision_function(X) >= 0)


def test_a_refit_earns_no_confidence_from_the_levels_that_it_keeps():
    table, labels = normal(9000)
    shop = np.random.default_rng(1).integers(400, size=9000)
    table["shop"] = pd.Categorical(np.where(labels & (shop < 60), shop // 2, shop))
    card = Scorecard(keep=["shop"]).fit(table[:4000], labels[:4000])
    first, second = (
        log_loss(labels[4000:], it.predict_proba(table[4000:]))
        for it in (card, card.refit(table[:4000], labels[:4000]))
    )
    assert second == pytest.approx(first, rel=0.01)


def test_psi_takes_weights(card):
    kept = (y == 1) | (np.arange(3000) % 5 == 0)
    weights = np.where(y[kept], 1, 5)
    assert (
        card.psi(X[kept], X)["psi"].max()
        > 3 * card.psi(X[kept], X, expected_weight=weights)["psi"].max()
    )
    found = frame(card.psi(X, X[kept], actual_weight=weights)).psi["debt"]
    bins = card.locate(X)[:, 1]
    expected = evaluation.psi(bins, bins[kept], bands=np.unique(bins), actual_weight=weights)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("pos_label", [0, 1])
def test_diagnostics_agree_with_statsmodels(pos_label):
    rows = X.assign(weak=X.income + np.random.default_rng(1).normal(size=3000))
    card = Scorecard(keep=["weak"], pos_label=pos_label).fit(rows, y)
    found, safe = frame(card.diagnostics(rows, y)), y != pos_label
    design = sm.add_constant(card.woe(rows), prepend=False)

    def gini(columns):
        return 2 * roc_auc_score(safe, sm.Logit(safe, columns).fit(disp=0).predict().round(10)) - 1

    fit = sm.Logit(safe, design).fit(disp=0)
    assert found.index.tolist() == list(rows) and found.p_value["weak"] > 1e-3
    assert_allclose(found.coefficient, fit.params[:4], rtol=1e-5)
    assert_allclose(found.p_value, fit.pvalues[:4], rtol=1e-3)
    assert_allclose(found.vif, [variance_inflation_factor(design, at) for at in range(4)])
    assert_allclose(found.iv, card.summary()["iv"])
    lost = [gini(design) - gini(np.delete(design, at, axis=1)) for at in range(4)]
    assert_allclose(found.gini_lost, lost, atol=1e-5)

    for groups in (np.arange(3000) // 3, np.arange(3000) % 5):
        options = {"cov_type": "cluster", "cov_kwds": {"groups": groups}, "use_t": True}
        clustered = sm.Logit(safe, design).fit(disp=0, **options)
        found = card.diagnostics(rows, y, groups=groups)
        assert_allclose(found["std_error"], clustered.bse[:4], rtol=1e-4)
        assert_allclose(found["p_value"], clustered.pvalues[:4], rtol=1e-3)
    weights = 1 + np.arange(3000) % 3
    weighted = sm.GLM(safe, design, sm.families.Binomial(), var_weights=weights).fit(cov_type="HC0")
    found = card.diagnostics(rows, y, 100 * weights)
    assert_allclose(found["coefficient"], weighted.params[:4], rtol=1e-5)
    assert_allclose(found["std_error"], weighted.bse[:4], rtol=1e-4)


@pytest.mark.parametrize("grouped", [False, True])
def test_counted_rows_have_the_diagnostics_and_grades_of_as_many_copies(grouped):
    counts, groups = np.arange(3000) % 4, np.arange(3000) % 7
    card = Scorecard(count_weights=True).fit(X, y, counts)
    copies = np.arange(3000).repeat(counts)
    options = {"cov_type": "cluster", "cov_kwds": {"groups": groups[copies]}, "use_t": True}
    design = sm.add_constant(card.woe(X)[copies], prepend=False)
    fit = sm.Logit(1 - y[copies], design).fit(disp=0, **(options if grouped else {}))
    for weights in (counts, counts / counts.sum()):
        found = card.diagnostics(X, y, weights, groups=groups if grouped else None)
        assert_allclose(found["std_error"], fit.bse[:-1], rtol=1e-4)
        assert_allclose(found["p_value"], fit.pvalues[:-1], rtol=1e-3)
    cuts = {"probabilities": [0.1, 0.3]}
    expected = card.grades(X.iloc[copies], y[copies], **cuts)["p_value"]
    assert_allclose(card.grades(X, y, counts, **cuts)["p_value"], expected)


def test_diagnostics_need_more_than_one_group(card):
    with pytest.raises(ValueError, match="only one group"):
        card.diagnostics(X, y, groups=np.zeros(3000))


def test_a_row_on_a_cut_in_probability_goes_to_the_riskier_grade(card):
    risks = card.predict_proba(X)[:, 1]
    cuts, counts = np.unique(risks, return_counts=True)
    assert card.grades(X, probabilities=cuts)["count"].tolist() == [0, *counts]


def test_diagnostics_of_a_feature_that_is_constant_on_these_rows(card):
    found = frame(card.diagnostics(X.assign(home="a"), y))
    assert found.loc["home"].isna().tolist() == [True] * 4 + [False] * 2
    assert found.drop("home").notna().all(axis=None)


def test_grades_count_and_test_each_band(card):
    points, risks = card.points(X), card.predict_proba(X)[:, 1]
    cuts = np.quantile(points, [0.2, 0.5, 0.8], method="nearest")
    found = pd.DataFrame(card.grades(X, y, points=cuts, names=list("ABCD")))
    grade = pd.cut(points, [-np.inf, *cuts, np.inf], labels=list("DCBA"))
    for row in found.itertuples():
        inside = grade == row.grade
        assert (row.count, row.events) == (inside.sum(), y[inside].sum())
        assert row.event_rate == y[inside].mean()
        assert row.expected_rate == pytest.approx(risks[inside].mean())
        assert (
            row.min_probability - 1e-12
            <= risks[inside].min()
            <= risks[inside].max()
            < row.max_probability
        )
        chance = stats.binom(inside.sum(), row.expected_rate)
        tail = min(chance.cdf(row.events), chance.sf(row.events - 1))
        assert row.p_value == pytest.approx(min(2 * tail, 1))
    by_risk = card.grades(X, probabilities=[0.1, 0.3])
    assert by_risk["count"].tolist() == np.histogram(risks, [0, 0.1, 0.3, 1])[0].tolist()
    assert "p_value" not in by_risk
    assert set(np.diff(card.grades(X, y)["points_above"][:-1])) == {-20}


@pytest.mark.parametrize(
    "options, message",
    [
        ({"points": [500], "probabilities": [0.1]}, "either"),
        ({"points": [500, 600, 550]}, "in order"),
        ({"points": 5}, "list of finite numbers"),
        ({"probabilities": [1, 5]}, "below 1"),
        ({"points": [500], "names": ["A"]}, "2 grades"),
    ],
)
def test_bad_grades_are_named(card, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        card.grades(X, y, **options)
