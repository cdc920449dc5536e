"""The estimates against brute force and against a simulated truth."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import minimize
from scipy.special import log_expit, logsumexp

import howhard
from benchmarks.measure_recovery import errors
from benchmarks.measure_shapes import Shape
from howhard.data.responses import read_responses
from howhard.methods.irt import difficulties, fixed_point, probability, simulate


def brute_loglik(responses, intercept, slope, points=201):
    """The marginal log-likelihood, with standard normal ability on a plain fine grid."""
    z = np.linspace(-7, 7, points)
    logits = intercept[:, None] + np.outer(slope * np.ones_like(intercept), z)
    right, wrong = np.nan_to_num(responses), np.nan_to_num(1 - responses)
    joint = right @ log_expit(logits) + wrong @ log_expit(-logits) - z**2 / 2
    return float(np.sum(logsumexp(joint, axis=1) - logsumexp(-(z**2) / 2)))


def curves(run):
    if "intercept" in run.items.columns:
        return run.items["intercept"].to_numpy(), run.items["discrimination"].to_numpy()
    return -run.items["difficulty"].to_numpy(), run.summary["ability_sd"]


def long_table(attempts):
    """From an (attempts, models, items) array."""
    attempt, model, item = np.indices(attempts.shape).reshape(3, -1)
    columns = {"model": model, "item_id": item, "attempt": attempt, "correct": attempts.ravel()}
    return pl.DataFrame(columns)


@pytest.mark.parametrize("irt", ["rasch", "2pl"])
@pytest.mark.parametrize(
    ("models", "items", "missing"), [(200, 6, 0), (30, 2000, 0), (80, 60, 0.5), (300, 300, 0.95)]
)
def test_loglik_is_the_brute_force_integral(irt, models, items, missing):
    responses = simulate(models, items, slope_sd=0.3, missing=missing).responses
    run = howhard.measure(responses, irt=irt)
    expected = brute_loglik(responses, *curves(run), points=801)
    assert run.summary["loglik"] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("irt", ["rasch", "2pl"])
def test_without_the_prior_the_estimates_maximise_it(irt):
    responses = simulate(300, [-1, -0.5, 0, 0.5, 1], slope_sd=0.2, missing=0.15).responses
    start = np.append(np.zeros(5), np.ones(5 if irt == "2pl" else 1))
    best = minimize(lambda x: -brute_loglik(responses, x[:5], x[5:], 61), start)
    run = howhard.measure(responses, irt=irt, item_prior=False)
    assert np.append(*curves(run)) == pytest.approx(best.x, abs=0.005)
    assert run.summary["loglik"] == pytest.approx(-best.fun, abs=0.001)


def test_abilities_are_the_brute_force_posterior_means():
    responses = simulate(60, 40, missing=0.2).responses
    run = howhard.measure(responses, item_prior=False)
    ability = np.linspace(-10, 10, 2001)
    logits = ability - run.items["difficulty"].to_numpy()[:, None]
    log_density = np.nan_to_num(responses) @ log_expit(logits)
    log_density += np.nan_to_num(1 - responses) @ log_expit(-logits)
    density = np.exp(log_density - (ability / run.summary["ability_sd"]) ** 2 / 2)
    expected = density @ ability / density.sum(axis=1)
    assert run.models["ability"].to_numpy() == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("shape", "seeds"),
    [
        (Shape(600, 1000), 2),
        (Shape(100, 3000), 4),
        (Shape(600, 1000, missing=0.7), 2),
        (Shape(600, 1000, "2pl"), 2),
        (Shape(600, 1000, bimodal=True), 2),
        (Shape(12, 1000), 10),
        (Shape(800, 800, missing=0.97), 2),
    ],
    ids=lambda value: getattr(value, "title", ""),
)
def test_intervals_cover_the_truth(shape, seeds):
    runs = [errors(shape, seed) for seed in range(seeds)]
    for name in runs[0]:
        sds = np.concatenate([error / se for error, se in (run[name] for run in runs)])
        slack = max(0.02, 3 * np.sqrt(0.05 * 0.95 / sds.size))
        assert np.mean(np.abs(sds) < 1.96) == pytest.approx(0.95, abs=slack), name


def test_many_items_and_few_models_keep_the_scale_and_distinct_abilities():
    truth = simulate(30, 5000)
    run = howhard.measure(truth.responses)
    assert np.polyfit(truth.ability, run.models["ability"], 1)[0] == pytest.approx(1, abs=0.02)
    assert run.models["ability"].n_unique() == np.unique(truth.responses.sum(axis=1)).size


def test_a_loose_link_widens_the_errors():
    """Two camps share four items, so the gap between their own items is poorly known."""
    sds = []
    for seed in range(20):
        truth = simulate(200, 104, seed=seed)
        truth.responses[:100, :50] = truth.responses[100:, 54:] = np.nan
        items = howhard.measure(truth.responses).items
        sds.append((items["difficulty"] - truth.difficulty) / items["difficulty_se"])
    assert np.std(sds) == pytest.approx(1, abs=0.1)


def test_the_unanswered_item_is_hardest_and_finite():
    items = howhard.measure(np.array([[1, 1, 1, 0], [1, 1, 0, 0], [1, 0, 0, 0]])).items
    assert items["difficulty"].is_finite().all()
    assert (items["difficulty"].diff().drop_nulls() > 0).all()
    assert items["flags"].to_list() == ["all_right", "", "", "all_wrong"]


@pytest.mark.parametrize(
    "responses",
    [[[1]], [[1, 0, 1]], [[1], [0], [1]], np.ones((6, 8)), np.zeros((50, 300)), np.tri(15)],
    ids=["one cell", "one model", "one item", "all right", "all wrong", "perfect order"],
)
def test_degenerate_responses_converge(responses, tmp_path):
    run = howhard.measure(np.array(responses)).save(tmp_path)
    assert run.summary["converged"]
    assert np.abs(run.items.select("difficulty", "difficulty_se").to_numpy()).max() < 30


@pytest.mark.parametrize("models", [2, 3])
def test_a_few_models_that_nearly_always_agree_converge(models):
    difficulty = np.random.default_rng(0).normal(0, 8, 500)
    assert howhard.measure(simulate(models, difficulty).responses).summary["converged"]


small_grids = arrays(float, st.tuples(*[st.integers(2, 9)] * 2), elements=st.sampled_from([0, 1]))


@given(small_grids)
def test_fewer_right_answers_mean_harder_and_more_mean_abler(responses):
    run = howhard.measure(responses)
    for table, name, sign in ((run.items, "difficulty", -1), (run.models, "ability", 1)):
        rising = table.sort("accuracy")
        assert np.array_equal(
            np.sign(np.diff(rising["accuracy"])), np.sign(sign * np.diff(rising[name]))
        )


@given(small_grids)
def test_swapping_right_and_wrong_mirrors_the_scale(responses):
    plain, swapped = (howhard.measure(each).items for each in (responses, 1 - responses[::-1]))
    assert plain["difficulty"].to_numpy() == pytest.approx(-swapped["difficulty"], abs=0.01)


def test_independent_repeats_narrow_the_errors_and_identical_ones_do_not():
    truth = simulate(30, 300)
    chance = probability(truth.ability[:, None], truth.difficulty)
    independent = (np.random.default_rng(1).random((4, *chance.shape)) < chance).astype(int)
    once = howhard.measure(independent[0]).summary["median_difficulty_se"]
    fresh = howhard.measure(long_table(independent))
    same = howhard.measure(long_table(independent[[0] * 4]))
    assert fresh.summary["median_difficulty_se"] == pytest.approx(once / 2, rel=0.1)
    assert fresh.items["n"].to_list() == [120] * 300
    sds = (fresh.items["difficulty"] - truth.difficulty) / fresh.items["difficulty_se"]
    assert sds.std() == pytest.approx(1, abs=0.12)
    assert same.summary["median_difficulty_se"] == pytest.approx(once, rel=0.02)
    assert "repeat their own answers" in repr(same)


def test_partial_credit_is_fitted_as_it_is_or_cut():
    truth = simulate(300, 200)
    scores = probability(truth.ability[:, None], truth.difficulty)
    fitted, cut = howhard.measure(scores), howhard.measure(scores, threshold=0.5)
    assert (fitted.items["difficulty"] - truth.difficulty).abs().quantile(0.95) < 0.1
    assert cut.items["accuracy"].to_numpy() == pytest.approx((scores >= 0.5).mean(axis=0))
    assert "as they are" in repr(fitted)
    assert "0.5 or more" in repr(cut)


def test_groups_that_share_no_item_are_not_put_on_one_scale():
    responses = simulate(40, 60).responses
    responses[:15, 20:] = responses[15:, :20] = np.nan
    run, alone = howhard.measure(responses), howhard.measure(responses[15:, 20:])
    assert "2 groups that share no item" in run.findings[0]
    assert run.items["flags"][:20].to_list() == ["unlinked"] * 20
    assert run.items["difficulty"][:20].is_null().all()
    assert run.models["ability"][:15].is_null().all()
    assert run.items["difficulty"][20:].to_numpy() == pytest.approx(
        alone.items["difficulty"], abs=1e-3
    )


@pytest.mark.parametrize("missing", [0, 0.5, 0.9])
def test_some_items_are_measured_without_the_others(missing):
    responses, chosen = simulate(200, 100, missing=missing).responses, np.arange(100) % 4 > 0
    found = difficulties(read_responses(responses), chosen)
    assert np.isnan(found[~chosen]).all()
    alone = howhard.measure(responses[:, chosen]).items["difficulty"]
    assert found[chosen] == pytest.approx(alone, abs=1e-4)


def test_a_fit_that_has_not_converged_says_so(monkeypatch, cli, tmp_path):
    monkeypatch.setattr(fixed_point, "MOST_ITERATIONS", 2)
    long_table(simulate(20, 20).responses[None]).write_csv(tmp_path / "responses.csv")
    result = cli("measure", "responses.csv")
    assert result.exit_code == 1
    assert "did not converge" in result.stdout
    assert not howhard.load("howhard-measure").summary["converged"]
