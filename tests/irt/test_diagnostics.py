"""What `measure` says of items and models, where the right answer was planted."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, false_discovery_control

import howhard
from howhard.methods.irt import simulate
from howhard.methods.irt.calibration import Measured
from howhard.methods.irt.model_checks import Standing


def flagged(run, flag):
    return set(np.flatnonzero([flag in flags.split(";") for flags in run.items["flags"]]))


@pytest.mark.parametrize("irt", ["rasch", "2pl"])
@pytest.mark.parametrize("models", [40, 1000])
def test_planted_faults_are_flagged(irt, models):
    responses = simulate(models, np.append(np.full(6, -1), np.linspace(-2.5, 2.5, 200))).responses
    rng = np.random.default_rng(1)
    responses[:, 0] = 1 - responses[:, 0]
    responses[:, 1] = (1 - responses[:, 1]) * (rng.random(models) < 1 / 3)
    responses[:, 2], responses[:, 3] = 0, 1
    responses[:, 4] = rng.random(models) < 0.6
    run = howhard.measure(responses, irt=irt)
    assert {0, 1, 2} <= flagged(run, "suspect_key")
    assert len(flagged(run, "suspect_key") - {0, 1, 2, 4}) <= 2
    assert 2 in flagged(run, "all_wrong")
    assert 3 in flagged(run, "all_right") & flagged(run, "saturated")
    assert 0 in flagged(run, "low_discrimination")
    assert run.items["short_form"][:4].is_null().all()
    if models > 100:
        assert 4 in flagged(run, "low_discrimination")
        assert irt == "2pl" or {0, 4} <= flagged(run, "misfit")


def test_sound_items_raise_no_alarm():
    flags = howhard.measure(simulate(300, 500).responses).summary["flags"]
    assert flags["suspect_key"] + flags["misfit"] + flags["low_discrimination"] <= 2


def test_infit_and_outfit_follow_their_definitions():
    responses = simulate(25, 80, slope_sd=0.5).responses
    run = howhard.measure(responses)
    gaps = run.models["ability"].to_numpy()[:, None] - run.items["difficulty"].to_numpy()
    chance = 1 / (1 + np.exp(-gaps))
    squares, variance = (responses - chance) ** 2, chance * (1 - chance)
    assert run.items["infit"].to_numpy() == pytest.approx(squares.sum(0) / variance.sum(0), 1e-4)
    assert run.items["outfit"].to_numpy() == pytest.approx((squares / variance).mean(0), 1e-4)


def test_reliability_and_the_models_needed_come_true():
    truth = simulate(200, 3000)
    few = howhard.measure(truth.responses[:10])
    squared = np.corrcoef(few.items["difficulty"], truth.difficulty)[0, 1] ** 2
    assert few.summary["item_reliability"] == pytest.approx(squared, abs=0.03)
    enough = howhard.measure(truth.responses[: 10 + few.summary["more_models_needed"]])
    squared = np.corrcoef(enough.items["difficulty"], truth.difficulty)[0, 1] ** 2
    assert squared == pytest.approx(0.9, abs=0.025)


def test_copies_are_counted_and_add_no_precision():
    responses = simulate(np.linspace(-1, 1, 20), 600).responses
    near = responses[:5].copy()
    near[:, 100:106] = 1 - near[:, 100:106]
    once, tripled = howhard.measure(responses), howhard.measure(np.tile(responses, (3, 1)))
    assert (tripled.summary["duplicates"], tripled.summary["effective_models"]) == (40, 20)
    assert tripled.models["copy_of"][20:40].to_list() == once.models["model"].to_list()
    assert tripled.summary["median_difficulty_se"] >= once.summary["median_difficulty_se"]
    related = howhard.measure(np.vstack([responses, near])).summary
    assert (related["duplicates"], related["effective_models"]) == (0, 20)


def test_agreement_by_luck_is_no_copy():
    summary = howhard.measure(simulate(500, 5).responses).summary
    assert summary["duplicates"] > 400
    assert summary["effective_models"] == 500


def test_models_above_chance_agree_with_scipy():
    rng = np.random.default_rng(0)
    skill = np.append(np.full(70, 0.25), np.linspace(0.25, 0.6, 30))
    responses = rng.random((100, 200)) < skill[:, None]
    p = [binomtest(row.sum(), 200, 0.25, alternative="greater").pvalue for row in responses]
    run = howhard.measure(responses, chance=0.25)
    assert run.models["above_chance"].to_list() == list(false_discovery_control(p) <= 0.025)
    assert "Most models are at chance" in repr(run)
    assert run.summary["flags"]["suspect_key"] == 0


def test_a_guessing_pool_is_wholly_at_chance():
    responses = np.random.default_rng(0).random((300, 120)) < 0.25
    items = pl.DataFrame({"question": ["Which?"] * 120, "choices": [list("wxyz")] * 120})
    run = howhard.measure(responses, items)
    assert run.summary["chance"]["level"] == 0.25
    assert "The pool is wholly at chance" in repr(run)
    assert "cannot tell the models apart" in repr(run)
    assert "If these questions have 4 options" in repr(howhard.measure(responses))


def test_too_few_items_do_not_make_able_models_guessers():
    run = howhard.measure(np.random.default_rng(0).random((30, 6)) < 0.85, chance=0.5)
    assert "too few items to be sure" in repr(run)
    assert " at chance" not in repr(run)


def test_guessing_on_some_items_is_not_said_of_all():
    responses = simulate(10, 100).responses
    responses[:, :40] = np.random.default_rng(0).random((10, 40)) < 0.25
    items = pl.DataFrame({"question": "Which?", "choices": [list("wxyz")] * 40 + [None] * 60})
    run = howhard.measure(responses, items)
    assert "No model beats chance (25% on the 40 items with options)" in repr(run)
    assert run.summary["keys_checked"]


def test_equal_models_that_score_a_half_are_not_taken_for_guessers():
    responses = simulate(np.zeros(50), np.linspace(-3, 3, 200)).responses
    assert howhard.measure(responses).summary["chance"] is None


def test_tiers_follow_real_gaps():
    run = howhard.measure(simulate([2, 2, 0, 0, -2], 500).responses)
    assert run.models["tier"].to_list() == [1, 1, 2, 2, 3]
    assert run.models["best_rank"].to_list() == [1, 1, 3, 3, 5]
    assert run.models["worst_rank"].to_list() == [2, 2, 4, 4, 5]


def test_equal_models_are_seldom_told_apart():
    runs = (howhard.measure(simulate([0] * 8, 300, seed=seed).responses) for seed in range(40))
    assert sum(run.summary["models_differ"] for run in runs) <= 5


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(0.05, 1)), min_size=2, max_size=30))
def test_rank_ranges_count_every_pair(models):
    value, se = np.array(models).T
    gaps = (value[:, None] - value) / np.hypot(se[:, None], se)
    standing = Standing.of(Measured(value, se), reliability=1)
    assert np.array_equal(standing.worse, (gaps > 1.959964).sum(axis=1))
    assert np.array_equal(standing.better, (gaps < -1.959964).sum(axis=1))


def test_the_short_form_beats_random_items_on_new_models():
    truth = simulate(800, 300, slope_sd=0.4)
    run = howhard.measure(truth.responses[:400], irt="2pl", short_form=20)

    def squared_correlation(ids):
        responses = np.full((400, 300), np.nan)
        responses[:, ids] = truth.responses[400:, ids]
        placed = howhard.measure(responses, anchor=run).models["ability"]
        return np.corrcoef(placed, truth.ability[400:])[0, 1] ** 2

    chosen = squared_correlation(run.short_form["item_id"].cast(int).to_numpy())
    assert run.short_form.height == run.items["short_form"].count() == 20
    assert chosen == pytest.approx(run.summary["short_form"]["reliability"], abs=0.03)
    assert chosen > squared_correlation(np.arange(20)) + 0.05


def test_a_2pl_that_follows_guessing_habits_is_called_out():
    rng = np.random.default_rng(0)
    likes_a, key_is_a = rng.uniform(0.1, 0.9, (150, 1)), np.arange(40) % 2 == 0
    responses = (rng.random((150, 40)) < likes_a) == key_is_a
    assert "something other than skill" in repr(howhard.measure(responses, irt="2pl"))


def test_keys_are_not_cleared_where_every_model_fails_many_items():
    run = howhard.measure(simulate(4, np.linspace(-2, 4, 300)).responses)
    assert f"every model fails {len(flagged(run, 'all_wrong'))} items" in repr(run)
    assert "No answer key looks wrong" not in repr(run)


@pytest.mark.parametrize("spread", [0, 1])
def test_the_2pl_tells_models_apart_only_if_they_differ(spread):
    rng = np.random.default_rng(0)
    odds = np.linspace(-spread, spread, 12)[:, None] - rng.normal(0, 1.5, 300)
    run = howhard.measure((rng.logistic(size=odds.shape) < odds).astype(float), irt="2pl")
    assert run.summary["models_differ"] == bool(spread)
