import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge

from howhard.stats.block_ridge import block_penalties, fit_block_ridge
from howhard.stats.bradley_terry import PRIOR_SD, bradley_terry
from howhard.stats.conformal import conformal_bound


@given(st.integers(0, 1000), st.integers(2, 8))
def test_bradley_terry_is_a_penalised_logistic_regression(seed, count):
    wins = np.random.default_rng(seed).integers(1, 4, (count, count)) * (1 - np.eye(count))
    winners, losers = np.nonzero(wins)
    leads, weights = np.eye(count)[winners] - np.eye(count)[losers], wins[winners, losers] / 2
    peer = LogisticRegression(C=PRIOR_SD**2, fit_intercept=False, tol=1e-10)
    peer.fit(np.vstack([leads, -leads]), np.repeat([1, 0], len(leads)), np.tile(weights, 2))
    assert bradley_terry(wins) == pytest.approx(softmax(peer.coef_[0]), abs=1e-5)


def test_three_wins_in_four_are_three_times_the_strength():
    assert bradley_terry(np.array([[0, 3.0], [1, 0]]), 1e4) == pytest.approx([0.75, 0.25])


@given(st.integers(9, 60))
def test_a_conformal_bound_covers_every_exchange_at_its_rate(size):
    scores = np.arange(size + 1.0)
    covered = [new <= conformal_bound(scores[scores != new], 0.9) for new in scores]
    assert 0.9 <= np.mean(covered) < 0.9 + 1 / (size + 1)


def test_too_few_scores_give_no_bound():
    assert conformal_bound(np.arange(8.0), 0.9) == np.inf


def test_block_ridge_matches_scikit_learn_and_silences_a_useless_block():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 60))
    y = 2 + x[:, :10] @ rng.normal(size=10) + rng.normal(size=300)
    [penalty] = set(block_penalties(x, y, np.zeros(60, dtype=int)))
    evidence, peer = BayesianRidge().fit(x, y), Ridge(penalty).fit(x, y)
    assert penalty == pytest.approx(evidence.lambda_ / evidence.alpha_, rel=0.02)
    weights, intercept = fit_block_ridge(x, y, np.full(60, penalty))
    assert [*weights, intercept] == pytest.approx([*peer.coef_, peer.intercept_])
    penalties = block_penalties(x, y, np.repeat([0, 1], [10, 50]))
    assert penalties[-1] > 100 * penalties[0]
