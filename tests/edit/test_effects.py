import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from benchmarks.edit_world import abilities, simulated_trials
from howhard.methods.edit.claims import Claim
from howhard.methods.edit.effects import effect_as_predicted, mean_by_item, verdict
from howhard.methods.edit.logits import expected_effect, logit_effect, place_solvers
from howhard.methods.edit.planning import DIRECTIONS, plan_flips
from howhard.methods.explain import Hypothesis
from howhard.methods.irt import probability

ABILITY = abilities(8)


def test_the_interval_is_close_to_students():
    differences = np.random.default_rng(0).normal(0.1, 0.2, 50)
    ours = mean_by_item(differences, np.arange(50), 0)
    theirs = stats.ttest_1samp(differences, 0).confidence_interval()
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=0.006)


def test_more_edits_of_the_same_items_are_no_more_evidence():
    differences, source = np.random.default_rng(0).normal(size=20), np.arange(20)
    once, thrice = (mean_by_item(np.tile(differences, n), np.tile(source, n), 0) for n in (1, 3))
    assert (thrice.low, thrice.high) == pytest.approx((once.low, once.high))


def test_where_nothing_moved_the_interval_is_the_exact_binomial_one():
    ours = mean_by_item(np.zeros(50), np.arange(50), 0)
    exact = stats.binomtest(0, 50).proportion_ci().high
    assert (ours.low, ours.high) == pytest.approx((-exact, exact))


def test_solvers_are_placed_at_the_likelihoods_maximum():
    trials = simulated_trials(0, 0)

    def surplus(ability, scores):
        return probability(ability, trials.difficulty).sum() - 50 * (scores.sum() + 0.5) / 51

    roots = [optimize.brentq(surplus, -9, 9, args=(each,)) for each in trials.original.T]
    assert place_solvers(trials.original.T, trials.difficulty) == pytest.approx(roots, abs=0.005)
    extremes = place_solvers(np.array([[1.0] * 5, [0.0] * 5, [np.nan] * 5]), np.zeros(5))
    assert extremes == pytest.approx([np.log(11), -np.log(11), np.nan], abs=0.01, nan_ok=True)


def test_a_known_shift_is_recovered_in_logits_and_in_accuracy():
    trials = simulated_trials(1, 1.2, items=600, spread=0)
    estimate = logit_effect(trials, ABILITY, 0)
    assert estimate.low < 1.2 < estimate.high < estimate.low + 0.25
    observed = effect_as_predicted(trials, 0)
    assert observed.low < expected_effect(trials, ABILITY, 1.2) < observed.high


def test_a_panel_that_gets_nothing_right_contradicts_nothing():
    trials = simulated_trials(0, 2.0, centre=8.0)
    expected = expected_effect(trials, ABILITY, 2.0)
    assert verdict(effect_as_predicted(trials, 0), expected) == "too few to tell"


def test_power_and_false_alarms():
    cause, correlate = (
        [effect_as_predicted(simulated_trials(seed, effect), seed) for seed in range(200)]
        for effect in (1.0, 0.0)
    )
    assert np.mean([each.low > 0 for each in cause]) >= 0.9
    assert np.mean([each.low > 0 or each.high < 0 for each in correlate]) <= 0.08


@given(st.integers(0, 99), st.integers(1, 40), st.integers(1, 5), st.sampled_from(DIRECTIONS))
def test_a_plan_flips_what_is_known_within_its_limits(seed, count, per_item, direction):
    claims = [Claim(Hypothesis(f"Claim {n}.", "user"), (-1) ** n) for n in range(4)]
    labels = np.random.default_rng(seed).choice([0, 1, np.nan], (30, 4))
    plan = plan_flips(claims, labels, [direction], count, per_item)
    assert len(plan) <= count
    for row, flips in plan.items():
        assert len({flip.claim for flip in flips}) == len(flips) <= per_item
        for flip in flips:
            assert labels[row, claims.index(flip.claim)] == (not flip.satisfy)
            assert flip.direction == direction
