"""Scoring new models and items on the scale of an earlier run."""

import numpy as np
import polars as pl
import pytest

import howhard
from howhard.methods.irt import probability, simulate


@pytest.fixture(scope="module", params=["rasch", "2pl"])
def world(request, tmp_path_factory):
    """The truth, and a saved run that has seen all but the last 200 items."""
    truth = simulate(300, 600, slope_sd=0.3 * (request.param == "2pl"))
    run = howhard.measure(truth.responses[:, :400], irt=request.param)
    return truth, run.save(tmp_path_factory.mktemp("anchor"))


def answers(truth, ability):
    chance = probability(np.array(ability)[:, None], truth.difficulty, truth.discrimination)
    return np.random.default_rng(5).random(chance.shape) < chance


def test_items_stay_fixed_and_known_models_keep_their_place(world):
    truth, first = world
    again = howhard.measure(truth.responses[:7, :400], anchor=first.folder)
    kept = [name for name in first.items.columns if name.startswith(("diff", "discrimination"))]
    assert again.items[kept].equals(first.items[kept])
    assert again.models["ability"].to_numpy() == pytest.approx(
        first.models["ability"][:7], abs=0.01
    )


def test_stronger_models_are_not_centred_and_are_placed_one_by_one(world):
    truth, first = world
    ability = np.linspace(1, 3, 200) * truth.ability.std()
    responses = answers(truth, ability)[:, :400]
    models = howhard.measure(responses, anchor=first).models
    assert ((models["ability"] - ability).abs() < 1.96 * models["ability_se"]).mean() > 0.9
    alone = howhard.measure(responses[-1:], anchor=first).models
    assert alone["ability"][0] == pytest.approx(models["ability"][-1], abs=1e-4)


def test_a_model_far_above_a_narrow_pool_is_not_dragged_back():
    truth = simulate(np.linspace(-0.2, 0.2, 200), 300)
    placed = howhard.measure(answers(truth, [3]), anchor=howhard.measure(truth.responses)).models
    assert placed["ability"][0] == pytest.approx(3, abs=2.5 * placed["ability_se"][0])


@pytest.mark.parametrize("models", [1, 5, 100])
def test_new_items_join_the_scale(world, models):
    truth, first = world
    second = howhard.measure(answers(truth, np.linspace(0, 2, models)), anchor=first)
    assert second.summary["converged"]
    assert second.summary["anchored_items"] == 400
    sds = ((second.items["difficulty"] - truth.difficulty) / second.items["difficulty_se"])[400:]
    assert (sds.abs() < 1.96).mean() > 0.89
    assert howhard.measure(truth.responses[:1], anchor=second).summary["anchored_items"] == 600


def test_ids_are_matched_whatever_their_order(world):
    truth, first = world
    table = pl.DataFrame(truth.responses[:3, :50], schema=[str(item) for item in range(50)])
    table = table.with_columns(model=pl.Series(["a", "b", "c"]))
    forward = howhard.measure(table.select("model", pl.exclude("model")), anchor=first)
    backward = howhard.measure(table.select(table.columns[::-1]), anchor=first)
    assert forward.models["ability"].to_numpy() == pytest.approx(backward.models["ability"])


def test_a_model_without_anchor_items_is_left_out(world):
    truth, first = world
    responses = truth.responses[:4].copy()
    responses[0, :400] = np.nan
    run = howhard.measure(responses, anchor=first)
    assert run.models["ability"].is_null().to_list() == [True, False, False, False]
    assert "none of the anchor's items" in run.findings[0]


def test_the_wrong_anchor_is_refused():
    responses = simulate(10, 3).responses
    items = pl.DataFrame({"item_id": ["a", "b", "c"], "question": ["A?", "B?", "C?"]})
    first = howhard.measure(responses, items)
    with pytest.raises(howhard.InputError, match="none of these items"):
        howhard.measure(responses, anchor=first)
    with pytest.raises(howhard.InputError, match="'a' is another question"):
        howhard.measure(responses, items.with_columns(pl.col("question").reverse()), anchor=first)
    with pytest.raises(howhard.InputError, match="fitted with --irt rasch"):
        howhard.measure(responses, items, anchor=first, irt="2pl")
