"""The metrics of the top of the list, against oracles and in every estimator."""

from itertools import permutations

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve
from synthetic import loans, numbers, quick
from test_metrics import tied

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, Scorecard, load, metrics

TOP = pytest.mark.parametrize("metric", ["partial_auc", "recall_at_fpr", "average_precision"])


def measure(metric, y, scores, max_fpr, **options):
    options |= {} if metric == "average_precision" else {"max_fpr": max_fpr}
    return getattr(metrics, metric)(y, scores, **options)


@pytest.mark.filterwarnings("ignore:y_score seems")
@pytest.mark.parametrize("seed", range(10))
def test_they_agree_with_scikit_learn(seed):
    y, scores, weights = tied(seed)
    for w in (None, weights * 0.37):
        expected = average_precision_score(y, scores, sample_weight=w)
        assert metrics.average_precision(y, scores, sample_weight=w) == pytest.approx(expected)
        false_rate, recall, _ = roc_curve(y, scores, sample_weight=w, drop_intermediate=False)
        for max_fpr in (0.013, 0.21, 0.57, 1):
            options = {"max_fpr": max_fpr, "sample_weight": w}
            expected = roc_auc_score(y, scores, **options)
            assert metrics.partial_auc(y, scores, **options) == pytest.approx(expected)
            expected = recall[false_rate <= max_fpr].max()
            assert metrics.recall_at_fpr(y, scores, **options) == pytest.approx(expected)


def test_a_rate_that_equals_the_limit_is_within_it():
    for allowed in range(1, 100):
        y, scores = np.r_[np.zeros(100), 1], np.r_[np.arange(100), 99.5 - allowed]
        assert metrics.recall_at_fpr(y, scores, max_fpr=allowed / 100, higher_is_event=True) == 1


@pytest.mark.parametrize("max_fpr", [0, -0.1, 1.5, np.nan, "5%", True])
def test_a_bad_rate_is_refused(max_fpr):
    X, y = numbers()
    with pytest.raises((ValueError, TypeError), match="invalid max_fpr"):
        metrics.partial_auc(y, X[:, 0], max_fpr=max_fpr)
    with pytest.raises((ValueError, TypeError), match="invalid max_fpr"):
        quick("recall_at_fpr", max_fpr=max_fpr).fit(X, y)


@pytest.mark.parametrize("k", range(1, 7))
def test_capture_is_the_mean_over_all_orders_of_the_ties(k):
    y, scores = np.array([1, 0, 1, 1, 0, 1]), np.array([3, 2, 2, 2, 1, 1])
    value = np.array([5, np.nan, 0, 30, -1, 100])
    orders = [sorted(order, key=lambda row: -scores[row]) for order in permutations(range(6))]
    for amounts, given in ((np.where(y, value, 0), value), (y, None)):
        expected = np.mean([amounts[order[:k]].sum() for order in orders]) / amounts.sum()
        assert metrics.capture_at_k(y, scores, k=k, value=given) == pytest.approx(expected)
        turned = metrics.capture_at_k(
            1 - y, -scores, k=k / 6, value=given, pos_label=0, higher_is_event=False
        )
        assert turned == pytest.approx(expected)


@pytest.mark.parametrize("unread", [np.nan, np.inf])
def test_capture_ignores_the_value_of_a_row_without_weight(unread):
    options = {"k": 1, "value": [1, 1, unread, 3], "sample_weight": [1, 1, 0, 1]}
    assert metrics.capture_at_k([1, 0, 1, 1], [4, 3, 2, 1], **options) == 0.25


@pytest.mark.parametrize("value", [[1, 2], [-1, 1, 1], [np.nan, 1, 1], [0, 1, 0], ["a"] * 3])
def test_bad_values_are_refused(value):
    with pytest.raises((ValueError, TypeError), match="value"):
        metrics.capture_at_k([1, 0, 1], [3, 1, 2], k=1, value=value)


@TOP
@pytest.mark.parametrize("cls", [ExactBoostClassifier, ExactBoostEnsembler, Scorecard])
def test_every_estimator_trains_on_them(cls, metric, tmp_path):
    (X, y), (X_new, y_new) = loans(2_000), loans(5_000, 1)
    options = {"score_columns": ["income"]} if cls is ExactBoostEnsembler else {}
    model = cls(metric, max_fpr=0.1, pos_label=0, random_state=0, **options)
    model.fit(X, y).save(tmp_path / "model.json")
    value = measure(metric, y_new, -model.decision_function(X_new), 0.1, pos_label=0)
    assert value > 0.6
    assert load(tmp_path / "model.json").score(X_new, y_new) == value
    assert metrics.scorer(metric, max_fpr=0.1)(model, X_new, y_new) == value
    if metric != "average_precision":
        assert 0.05 < model.flag(X_new)[y_new == 1].mean() < 0.14
    for held_out in (False, True) if cls is ExactBoostClassifier else (True,):
        with pytest.raises(ValueError, match=f"no bound is proved for {metric}"):
            model.generalization_bound(X, y, held_out=held_out)


@TOP
def test_a_weak_signal_is_still_learned(metric):
    """A guide that overrated ties would refuse every first step here."""
    random = np.random.default_rng(0)
    X = random.normal(size=(3_000, 3))
    y = 0.7 * X[:, 0] + random.logistic(size=3_000) > 3
    scores = quick(metric, max_fpr=0.01).fit(X, y).decision_function(X)
    assert stats.spearmanr(scores, X[:, 0]).statistic > 0.5


def population(metric, gap, max_fpr=0.2, prevalence=0.25):
    def recall(rate):
        return stats.norm.sf(stats.norm.isf(rate) - gap)

    def precision(caught):
        false_rate = stats.norm.sf(stats.norm.isf(caught) + gap)
        return 1 / (1 + (1 - prevalence) * false_rate / (prevalence * caught))

    chance = max_fpr**2 / 2
    area = (integrate.quad(recall, 0, max_fpr)[0] - chance) / (max_fpr - chance)
    return {
        "partial_auc": (1 + area) / 2,
        "recall_at_fpr": recall(max_fpr),
        "average_precision": integrate.quad(precision, 0, 1)[0],
    }[metric]


@TOP
def test_intervals_and_comparisons_cover_without_being_wide(metric):
    random, single, paired = np.random.default_rng(0), [], []
    options = {"metric": metric, "max_fpr": 0.2, "confidence": 0.9, "n_resamples": 100}
    for _ in range(120):
        y = random.random(400) < 0.25
        first, second = (random.normal(size=400) + gap * y for gap in (1.3, 1.0))
        single.append(metrics.confidence_interval(y, first, **options))
        paired.append(metrics.compare(y, first, second, **options)[:3])
    own = population(metric, 1.3)
    for found, truth in ((single, own), (paired, own - population(metric, 1.0))):
        estimate, low, high = np.transpose(found)
        assert np.mean((low <= truth) & (truth <= high)) >= 0.84
        assert np.mean(high - low) < 1.7 * (2 * stats.norm.ppf(0.95) * estimate.std())
