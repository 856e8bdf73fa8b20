"""Confidence intervals and paired comparisons, against hand formulas and known populations."""

import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.metrics import log_loss
from statsmodels.api import WLS

from exactboost import metrics

METRICS = [("auc", None), ("ks", None), ("precision_at_k", None), ("precision_at_k", 0.1)]
PREVALENCE = 0.25


def draw(random, rows, *gaps):
    """Labels, and for each gap a normal score that the positives lead by it. They correlate."""
    y = random.random(rows) < PREVALENCE
    shared = random.normal(size=rows)
    return y, *(0.8 * shared + 0.6 * random.normal(size=rows) + gap * y for gap in gaps)


def population(metric, k, gap):
    if metric == "auc":
        return stats.norm.cdf(gap / 2**0.5)
    if metric == "ks":
        return 2 * stats.norm.cdf(gap / 2) - 1
    share = k or PREVALENCE

    def caught(cut):
        return PREVALENCE * stats.norm.sf(cut - gap)

    cut = optimize.brentq(lambda t: caught(t) + (1 - PREVALENCE) * stats.norm.sf(t) - share, -9, 9)
    return caught(cut) / share


def pair_wins(y, score):
    return (np.sign(score[y, None] - score[~y]) + 1) / 2


def delong_variance(wins):
    return sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))


@pytest.mark.parametrize("gap", [0.3, 2.0])
@pytest.mark.parametrize(("metric", "k"), METRICS)
def test_intervals_cover_without_being_wide(metric, k, gap):
    random = np.random.default_rng(0)
    options = {"metric": metric, "k": k, "confidence": 0.9, "n_resamples": 100}
    found = [metrics.confidence_interval(*draw(random, 400, gap), **options) for _ in range(120)]
    estimate, low, high = np.transpose(found)
    truth = population(metric, k, gap)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.84
    assert np.mean(high - low) < 1.7 * (2 * stats.norm.ppf(0.95) * estimate.std())


@pytest.mark.parametrize(("metric", "k"), METRICS)
def test_comparisons_cover_without_being_wide(metric, k):
    random = np.random.default_rng(1)
    options = {"metric": metric, "k": k, "confidence": 0.9, "n_resamples": 100}
    found = [metrics.compare(*draw(random, 400, 1.3, 1.0), **options) for _ in range(120)]
    difference, low, high, p_value = np.transpose(found)
    truth = population(metric, k, 1.3) - population(metric, k, 1.0)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.84
    assert np.mean(high - low) < 1.4 * (2 * stats.norm.ppf(0.95) * difference.std())
    np.testing.assert_array_equal(p_value < 0.1, (low > 0) | (high < 0))


def test_auc_comparison_is_delongs_test_on_tied_scores():
    y, *scores = draw(np.random.default_rng(2), 90, 1.5, 1.0)
    first, second = np.round(scores)
    gaps = pair_wins(y, first) - pair_wins(y, second)
    normal = stats.norm(gaps.mean(), delong_variance(gaps) ** 0.5)
    expected = (gaps.mean(), *normal.interval(0.95), 2 * min(normal.cdf(0), normal.sf(0)))
    assert metrics.compare(y, first, second) == pytest.approx(expected)


def test_auc_interval_nears_delongs_when_the_positives_vary_widely():
    y, score = draw(np.random.default_rng(3), 3000, 0.5)
    score[y] *= 3
    wins = pair_wins(y, score)
    limits = stats.norm(wins.mean(), delong_variance(wins) ** 0.5).interval(0.95)
    assert metrics.confidence_interval(y, score)[1:] == pytest.approx(limits, abs=1e-3)


@pytest.mark.parametrize("metric", ["auc", "ks", "precision_at_k"])
def test_a_perfect_score_on_few_rows_stays_uncertain(metric):
    y = np.arange(30) >= 20
    estimate, low, high = metrics.confidence_interval(y, np.arange(30), metric=metric)
    assert estimate == high == 1
    assert 0.6 < low <= stats.binomtest(10, 10).proportion_ci().low + 1e-9


@pytest.mark.parametrize(("metric", "k"), METRICS)
def test_only_the_order_the_event_and_the_seed_matter(metric, k):
    y, score = draw(np.random.default_rng(4), 200, 1.0)
    options = {"metric": metric, "k": k, "n_resamples": 100}
    found = metrics.confidence_interval(y, score, **options)
    assert found.estimate == getattr(metrics, metric)(y, score, **({"k": k} if k else {}))
    named = np.where(y, "bad", "good")
    assert metrics.confidence_interval(named, np.exp(score), pos_label="bad", **options) == found
    assert metrics.compare(y, score, np.exp(score), **options) == (0, 0, 0, 1)


def test_a_number_of_rows_is_its_share():
    rows = draw(np.random.default_rng(5), 200, 1.0)
    by_rows, by_share = (
        metrics.confidence_interval(*rows, metric="precision_at_k", k=k) for k in (50, 0.25)
    )
    assert by_rows == pytest.approx(by_share)


def test_four_rows_do_not_prove_a_difference():
    assert metrics.compare([0, 0, 1, 1], [1, 2, 3, 4], [7, 7, 7, 7]).p_value > 0.1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"confidence": 95}, "confidence"),
        ({"confidence": np.nan}, "confidence"),
        ({"n_resamples": 5}, "n_resamples"),
        ({"metric": "gini"}, "metric"),
        ({"metric": "precision_at_k", "k": 9}, "invalid k"),
        ({"y": [0, 0, 0, 1]}, "2 rows of each class"),
        ({"score": [1, 2, 3]}, "3 values"),
        ({"score": [1, 2, 3, np.nan]}, "NaN"),
    ],
)
def test_bad_input_is_named(change, message):
    options = dict(change)
    y, score = options.pop("y", [0, 1, 0, 1]), options.pop("score", [1, 2, 3, 4])
    with pytest.raises(ValueError, match=message):
        metrics.confidence_interval(y, score, **options)
    with pytest.raises(ValueError, match=message):
        metrics.compare(y, [1, 2, 3, 4], score, **options)


def test_the_ks_comparison_keeps_its_level_with_few_positives():
    random, y = np.random.default_rng(0), np.arange(1_000) < 20
    pairs = random.normal(size=(400, 2, 1_000)) + 2.5 * y
    p_values = [metrics.compare(y, *pair, metric="ks", n_resamples=100).p_value for pair in pairs]
    assert np.mean(np.less(p_values, 0.05)) <= 0.05


@pytest.mark.parametrize(("metric", "k"), METRICS)
def test_groups_of_like_rows_keep_the_coverage(metric, k):
    random = np.random.default_rng(6)
    options = {"metric": metric, "k": k, "confidence": 0.9, "n_resamples": 100}
    value, lead = population(metric, k, 1.3), population(metric, k, 1.3) - population(metric, k, 1)
    covered = []
    for _ in range(100):
        groups = np.repeat(np.arange(300), random.integers(1, 12, 300))
        y, first, second = (each[groups] for each in draw(random, 300, 1.3, 1.0))
        intervals = [
            (value, metrics.confidence_interval(y, first, groups=groups, **options)),
            (lead, metrics.compare(y, first, second, groups=groups, **options)),
            (value, metrics.confidence_interval(y, first, **options)),
        ]
        covered.append([found.low <= truth <= found.high for truth, found in intervals])
    interval, comparison, ungrouped = np.mean(covered, axis=0)
    assert min(interval, comparison) >= 0.83 > ungrouped


def test_a_group_for_each_row_changes_nothing():
    y, score = draw(np.random.default_rng(7), 200, 1.0)
    for metric in ("auc", "ks"):
        found = metrics.confidence_interval(y, score, metric=metric, groups=np.arange(200)[::-1])
        assert found == metrics.confidence_interval(y, score, metric=metric)
    with pytest.raises(ValueError, match="2 groups with rows of each class"):
        metrics.confidence_interval(y, score, groups=y)


@pytest.mark.parametrize("rows", [10, 1_000, 1_000_000])
def test_the_limits_of_a_share_are_scipys(rows):
    y = np.arange(2 * rows) >= rows
    low = metrics.confidence_interval(y, y * 1.0).low
    assert low == pytest.approx(stats.binomtest(rows, rows).proportion_ci().low, abs=1e-9)


EVERY = ["auc", "ks", "precision_at_k", "recall_at_fpr", "capture_at_k", "log_loss"]


@pytest.mark.parametrize("metric", EVERY)
def test_only_the_ratios_of_the_weights_matter(metric):
    y, *scores = draw(np.random.default_rng(8), 300, 1.3, 1.0)
    first, second = stats.norm.cdf(scores)
    options, held = {"metric": metric, "n_resamples": 100}, np.arange(300) % 3 > 0
    for method, columns in [
        (metrics.confidence_interval, [y, first]),
        (metrics.compare, [y, first, second]),
    ]:
        plain = method(*(it[held] for it in columns), **options)
        assert method(*columns, sample_weight=1e6 * held, **options) == pytest.approx(plain)


@pytest.mark.parametrize(("metric", "k"), [*METRICS, ("capture_at_k", 0.1)])
def test_undersampled_rows_keep_the_coverage(metric, k):
    random, found = np.random.default_rng(9), []
    options = {"metric": metric, "k": k, "confidence": 0.9, "n_resamples": 100}
    for _ in range(100):
        y, first, second = draw(random, 1200, 1.3, 1.0)
        options["sample_weight"] = np.where(y, 1, 5 * (random.random(1200) < 0.2))
        options["value"] = random.lognormal(size=1200) if metric == "capture_at_k" else None
        found.append(
            [
                metrics.confidence_interval(y, first, **options),
                metrics.compare(y, first, second, **options)[:3],
            ]
        )
    first, second = (population(metric, k, gap) for gap in (1.3, 1.0))
    factor = k / PREVALENCE if metric == "capture_at_k" else 1
    for truth, (estimate, low, high) in zip(
        [first, first - second], np.transpose(found, (1, 2, 0)), strict=True
    ):
        assert np.mean((low <= factor * truth) & (factor * truth <= high)) >= 0.82
        assert np.mean(high - low) < 1.7 * (2 * stats.norm.ppf(0.95) * estimate.std())


def test_capture_has_the_spread_of_scipys_bootstrap():
    random = np.random.default_rng(10)
    (y, first, second), value = draw(random, 1000, 1.3, 1.0), random.lognormal(size=1000)

    def gap(y, value, *scores):
        tops = ((y * value)[np.argsort(-score)[:100]].sum() for score in scores)
        return np.subtract(*tops) / (y * value).sum()

    rows = (y, value, first, second)
    error = stats.bootstrap(
        rows, gap, paired=True, method="basic", n_resamples=1000, random_state=0
    ).standard_error
    found = metrics.compare(y, first, second, metric="capture_at_k", k=100, value=value)
    assert found.difference == pytest.approx(gap(*rows))
    assert (found.high - found.low) / 2 / 1.96 == pytest.approx(error, rel=0.1)


def test_log_loss_is_a_t_test_and_with_groups_a_clustered_one():
    random = np.random.default_rng(11)
    y, *scores = draw(random, 300, 1.3, 1.0)
    first, second = stats.norm.cdf(scores)
    losses = [-np.log(np.where(y, it, 1 - it)) for it in (first, second)]
    test = stats.ttest_rel(*losses)
    found = metrics.compare(y, first, second, metric="log_loss")
    assert found[1:] == pytest.approx((*test.confidence_interval(), test.pvalue))
    weights, groups = np.tile([1, 2, 6], 100), np.arange(300) // 6
    fit = WLS(losses[0], np.ones(300), weights).fit(
        cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    found = metrics.confidence_interval(
        y, first, metric="log_loss", sample_weight=weights, groups=groups
    )
    assert found == pytest.approx((log_loss(y, first, sample_weight=weights), *fit.conf_int()[0]))
    with pytest.raises(ValueError, match="probability"):
        metrics.confidence_interval(y, scores[0], metric="log_loss")


@pytest.mark.parametrize("gap", [0.0, 0.5, 1.5])
def test_the_ks_comparison_does_not_favour_more_distinct_values(gap):
    """The best cut-off is halfway, so a score and its side of that have the same KS."""
    random, found = np.random.default_rng(12), []
    for _ in range(200):
        y, score = draw(random, 400, gap)
        found.append(metrics.compare(y, score, score > gap / 2, metric="ks", n_resamples=100))
    difference, low, high, p_value = np.transpose(found)
    assert abs(np.mean(low + high) / 2) < 0.35 * difference.mean()
    assert np.mean(p_value < 0.05) <= 0.05
