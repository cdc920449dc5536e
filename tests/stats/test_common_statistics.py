"""Each statistic against a peer, brute force or simulated coverage."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score

from howhard.stats import ridge
from howhard.stats.effects import cohens_d
from howhard.stats.proportions import wilson
from howhard.stats.ranks import spearman
from howhard.stats.resample import bootstrap_interval
from howhard.stats.scores import r2_gain, r2_interval
from howhard.stats.splits import split


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


@pytest.mark.parametrize(("sizes", "spread"), [((100, 100), 1), ((5, 200), 1), ((20, 200), 2)])
def test_the_interval_of_d_covers(sizes, spread):
    rng = np.random.default_rng(0)
    pooled = np.sqrt(np.average([spread**2, 1], weights=np.subtract(sizes, 1)))
    draws = [
        cohens_d(rng.normal(1, spread, sizes[0]), rng.normal(size=sizes[1])) for _ in range(1500)
    ]
    assert 0.93 < coverage(draws, 1 / pooled) < 0.97


def test_d_is_students_t_rescaled():
    first, second = np.array([1.0, 3, 4, 8]), np.array([0.0, 1, 1, 2, 5])
    expected = stats.ttest_ind(first, second).statistic * np.sqrt(1 / 4 + 1 / 5)
    assert cohens_d(first, second).value == pytest.approx(expected)
    assert np.isnan(cohens_d(first[:1], second).value)


def test_r2_matches_scikit_learn_and_its_intervals_cover():
    rng = np.random.default_rng(1)
    signals = rng.normal(size=(300, 60))
    pairs = [(signal + rng.normal(size=60), signal) for signal in signals]
    assert r2_interval(*pairs[0]).value == pytest.approx(r2_score(*pairs[0]))
    assert 0.92 < coverage([r2_interval(*pair) for pair in pairs], 0.5) < 0.98
    assert 0.92 < coverage([r2_gain(y, x, x / 2) for y, x in pairs], 0.125) < 0.98
    assert np.isnan(r2_interval(np.full(9, 0.1), np.arange(9.0)).value)


def test_copies_of_an_item_do_not_narrow_the_interval():
    predicted, noise = np.random.default_rng(5).normal(size=(2, 50))
    copies = np.repeat(np.arange(50), 4)
    once = r2_interval(predicted + noise, predicted)
    copied = r2_interval((predicted + noise)[copies], predicted[copies], clusters=copies)
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_the_bootstrap_covers_on_few_rows():
    samples = np.random.default_rng(2).normal(size=(600, 10))
    draws = [bootstrap_interval(lambda rows, x=x: x[rows].mean(axis=1), 10) for x in samples]
    assert 0.92 < coverage(draws, 0) < 0.98


@given(st.integers(0, 50), st.integers(1, 50))
def test_wilson_matches_scipy(successes, failures):
    expected = stats.binomtest(successes, successes + failures).proportion_ci(method="wilson")
    estimate = wilson(successes, successes + failures)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected))


def test_spearman_matches_scipy_and_covers():
    rng = np.random.default_rng(3)
    first, second = rng.integers(5, size=(2, 40)).astype(float)
    first[0] = np.nan
    expected = stats.spearmanr(first, second, nan_policy="omit").statistic
    assert spearman(first, second).value == pytest.approx(expected)
    samples = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], size=(600, 80))
    assert 0.93 < coverage([spearman(*x.T) for x in samples], 6 / np.pi * np.arcsin(0.3)) < 0.98


@given(st.lists(st.text("abAB ", max_size=4), min_size=1), st.integers(0, 99))
def test_a_split_keeps_equal_texts_together_in_any_order(texts, seed):
    parts = split(texts, [0.4, 0.4, 0.2], seed=seed)
    keys = [" ".join(text.lower().split()) for text in texts]
    assert len(set(zip(keys, parts, strict=True))) == len(set(keys))
    assert split(texts[::-1], [0.4, 0.4, 0.2], seed=seed).tolist() == parts[::-1].tolist()


def test_a_split_has_the_shares_asked_for():
    assert np.bincount(split(list(map(str, range(100))), [0.4, 0.4, 0.2])).tolist() == [40, 40, 20]


@pytest.mark.parametrize("columns", [5, 80])
def test_ridge_matches_scikit_learn(columns):
    rng = np.random.default_rng(4)
    features = rng.normal(3, size=(40, columns))
    target = features[:, :5].sum(axis=1) + rng.normal(size=40)
    alphas = ridge._PENALTIES * 40 * features.var(axis=0).mean()
    peer = RidgeCV(alphas=alphas, store_cv_results=True).fit(features, target)
    model, left_out = ridge.fit_ridge(features, target)
    assert model.predict(features) == pytest.approx(peer.predict(features))
    assert np.mean((target - left_out) ** 2) == pytest.approx(-peer.best_score_)
