import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sklearn.metrics import r2_score

import howhard
from howhard.data.items import read_items
from howhard.methods.explain import Explanation, label_by_rule
from tests.browser import DESKTOP, PHONE, opened
from tests.explain.questions import NEGATION, PERCENT, answered, chosen, planted

ITEMS = planted()


@pytest.fixture(scope="module")
def result():
    return howhard.explain(items=ITEMS, difficulty="level")


def fitted(result):
    return result.hypotheses.select("hypothesis", "selected", "coefficient", "stability")


def test_planted_causes_lead_with_their_true_weights(result):
    assert chosen(result)[:2] == [PERCENT, NEGATION]
    assert len(chosen(result)) <= 4
    assert result.hypotheses["coefficient"][:2].to_list() == pytest.approx([1.5, -1], abs=0.25)


def test_figures_follow_from_the_saved_tables(result):
    test = result.items.with_columns(holds=result.labels[PERCENT]).filter(pl.col("pool") == "test")
    assert result.summary["r2"] == pytest.approx(r2_score(test["difficulty"], test["predicted"]))
    assert result.summary["r2_low"] < result.summary["r2"] < result.summary["r2_high"]
    yes, no = (test.filter(pl.col("holds") == side)["difficulty"].to_numpy() for side in (1, 0))
    pooled = np.sqrt((yes.var() * yes.size + no.var() * no.size) / (test.height - 2))
    assert result.hypotheses["cohens_d"][0] == pytest.approx((yes.mean() - no.mean()) / pooled)
    assert result.summary["pools"] == {"generation": 160, "verification": 160, "test": 80}


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_the_test_pools_difficulties_change_no_selection_or_coefficient(result, seed):
    others = np.random.default_rng(seed).normal(50, 20, ITEMS.height)
    level = np.where(result.items["pool"] == "test", others, ITEMS["level"])
    changed = howhard.explain(items=ITEMS.with_columns(level=level), difficulty="level")
    assert_frame_equal(fitted(changed), fitted(result), check_exact=True)
    assert changed.items["predicted"].equals(result.items["predicted"])
    assert changed.summary["r2"] != result.summary["r2"]


def test_the_test_pools_responses_change_no_selection_or_coefficient():
    responses = answered(ITEMS)
    before = howhard.explain(responses, ITEMS)
    held_out = before.items.filter(pl.col("pool") == "test")["item_id"].to_list()
    after = howhard.explain(responses.with_columns(pl.col(held_out).xor(1)), ITEMS)
    assert_frame_equal(fitted(after), fitted(before), check_exact=True)
    assert PERCENT in chosen(before)
    assert 0.5 < before.summary["r2_ceiling"] < 1


def test_shuffled_difficulty_selects_nothing_and_says_so():
    runs = [
        howhard.explain(items=planted(150, seed, 0, 0), difficulty="level", seed=seed)
        for seed in range(10)
    ]
    empty = [run for run in runs if not chosen(run)]
    assert len(empty) >= 9
    assert all(run.findings[0].startswith("Nothing found") for run in empty)


def test_row_order_does_not_matter(result):
    mixed = howhard.explain(
        items=ITEMS.sample(fraction=1, shuffle=True, seed=1), difficulty="level"
    )
    assert_frame_equal(mixed.items.sort("item_id"), result.items)


def test_equal_questions_share_a_pool():
    copies = ITEMS.head(60).with_columns(
        pl.col("item_id") + "b", pl.col("question").str.to_uppercase()
    )
    pools = howhard.explain(items=pl.concat([ITEMS.head(60), copies]), difficulty="level")
    assert pools.items["pool"][:60].equals(pools.items["pool"][60:])


def test_a_task_detector_is_no_explanation():
    items = planted(negation=0).with_columns(task=pl.col("question").str.contains("%"))
    result = howhard.explain(items=items, difficulty="level", group="task")
    assert chosen(result) == []
    assert result.summary["r2_group"] > 0.3


def test_effects_within_groups_are_found():
    items = ITEMS.with_columns(task=pl.col("question").str.contains("%"))
    result = howhard.explain(items=items, difficulty="level", group="task")
    first = result.hypotheses.row(0, named=True)
    assert first["hypothesis"] == NEGATION
    assert first["within_d_low"] < -1 / 0.7 < first["within_d_high"] < 0
    assert result.summary["gain_over_group_low"] > 0


def test_own_columns_count_only_when_named():
    rng = np.random.default_rng(3)
    trick, topic = rng.random(ITEMS.height) < 0.3, rng.choice(["art", "law", "tax"], ITEMS.height)
    items = ITEMS.with_columns(
        trick=np.where(trick, "Yes", "no"),
        topic=topic,
        level=pl.col("level") + 2 * trick - 2 * (topic == "law"),
    )
    assert "user" not in howhard.explain(items=items, difficulty="level").hypotheses["source"]
    named = howhard.explain(items=items, difficulty="level", hypothesis_column=["trick", "topic"])
    assert {'The item is marked "trick".', 'The item\'s topic is "law".'} <= set(chosen(named))


def test_an_ordered_column_is_explained_in_its_own_order():
    names = np.array(["low", "middle", "high"])[np.digitize(ITEMS["level"], [-0.3, 0.8])]
    items = ITEMS.with_columns(level=names)
    result = howhard.explain(items=items, difficulty="level", scale="low,middle,high")
    weights = dict(result.hypotheses.select("hypothesis", "coefficient").rows())
    assert weights[PERCENT] > 0 > weights[NEGATION]


def test_the_stored_model_predicts_as_the_run_did(result, tmp_path):
    explanation = Explanation.from_run(result.save(tmp_path).folder)
    again = explanation.predict(label_by_rule(explanation.hypotheses, read_items(ITEMS)))
    assert again == pytest.approx(result.items["predicted"].to_numpy())


@pytest.mark.parametrize("irt", ["rasch", "2pl"])
def test_a_run_of_measure_brings_its_scale_along(irt):
    responses = answered(ITEMS.head(200))
    measured = howhard.measure(responses, irt=irt)
    result = howhard.explain(measured, ITEMS.reverse())
    mine = result.items.drop_nulls("difficulty").sort("item_id")
    assert_frame_equal(mine["difficulty", "n"], measured.items["difficulty", "n"])
    assert result.documents["calibration"] == measured.documents["calibration"]
    whole = howhard.explain(howhard.measure(responses, ITEMS, irt=irt))
    assert_frame_equal(fitted(whole), fitted(result))
    assert not [name for name in whole.items.columns if name.startswith("input_")]


def test_the_command_predicts_items_without_responses(cli, tmp_path):
    ITEMS.drop("level").write_csv("items.csv")
    answered(ITEMS.head(300)).write_csv("responses.csv")
    done = cli("explain", "responses.csv", "--items", "items.csv", "--out", "run")
    assert done.exit_code == 0
    assert PERCENT in done.output
    items = howhard.load("run").items
    assert items["item_id"].equals(ITEMS["item_id"])
    assert (items["difficulty"].null_count(), items["predicted"].null_count()) == (100, 0)
    assert json.loads((tmp_path / "run/summary.json").read_bytes())["r2"] > 0.3


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        (ITEMS, {}, "no difficulty column"),
        (ITEMS, {"difficulty": "levle"}, "levle"),
        (ITEMS.head(8), {"difficulty": "level"}, "at least 15"),
        (ITEMS.with_columns(level=1), {"difficulty": "level"}, "same difficulty"),
        (ITEMS, {"difficulty": "level", "group": "item_id"}, "hold several items"),
        (ITEMS, {"difficulty": "level", "hypothesis_column": "level"}, "difficulty itself"),
        (ITEMS, {"difficulty": "level", "hypothesis_column": "question"}, "too many different"),
    ],
)
def test_bad_input_names_its_cure(items, options, message):
    with pytest.raises(howhard.InputError, match=message):
        howhard.explain(items=items, **options)


def test_the_main_job_needs_no_pytorch_or_network(tmp_path):
    ITEMS.write_csv(tmp_path / "items.csv")
    script = (
        "import socket, sys, howhard; socket.socket.connect = None;"
        "howhard.explain(items='items.csv', difficulty='level').save('run');"
        "assert not {'torch', 'onnxruntime'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "run/report.html").is_file()


@pytest.mark.browser
@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_report_opens_with_findings_and_keeps_text_as_text(tmp_path, width):
    items = ITEMS.with_columns(pl.col("question") + " </script><img src=x onerror=alert(1)>")
    result = howhard.explain(answered(items), items).save(tmp_path)
    with opened(tmp_path / "report.html", width) as page:
        text = page.inner_text("body")
        assert text.index(result.findings[0]) < text.index("Cohen's d on the test pool")
        assert "</script><img" in text


def test_winogrande_gets_little_or_nothing(shared_data):
    items = shared_data / "winogrande/items_with_difficulty.csv"
    first = howhard.explain(items=items, difficulty="difficulty").findings[0]
    assert first.startswith(("Nothing found", "Little or nothing found"))


def test_the_ceiling_allows_for_the_prior_that_few_models_need(tmp_path):
    items = planted(1500, noise=1.2).select("item_id", "question", "level")
    responses = answered(items, models=4)
    measured = howhard.measure(responses, items).save(tmp_path)
    best = np.corrcoef(measured.items["difficulty"], items["level"])[0, 1] ** 2
    for given_as in ({"responses": tmp_path}, {"items": tmp_path / "items.csv"}):
        assert howhard.explain(**given_as).summary["r2_ceiling"] == pytest.approx(best, abs=0.12)


@pytest.mark.parametrize("pool", ["generation", "test"])
def test_one_wild_difficulty_hides_nothing_and_is_named(result, pool):
    row = result.items["pool"].index_of(pool)
    wild = ITEMS.with_columns(ITEMS["level"].clone().scatter(row, 9999))
    found = howhard.explain(items=wild, difficulty="level")
    assert chosen(found)[:2] == [PERCENT, NEGATION]
    assert found.summary["extremes"]["farthest_item"] == ITEMS["item_id"][row]
    assert not found.findings[0].startswith("Little")
    assert "9,999" in found.findings[1]
    assert result.summary["extremes"] is None


def test_a_column_of_accuracy_is_read_as_ease():
    found = howhard.explain(ITEMS.with_columns(pass_rate=-pl.col("level")), difficulty="pass_rate")
    assert found.items["difficulty"].equals(ITEMS["level"])
    assert f"Harder: {PERCENT}" in repr(found)
    assert "sign was turned" in repr(found)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"groups": "task"}, TypeError, "'groups'.* 'group'"),
        ({"seed": -1}, howhard.InputError, "seed"),
    ],
)
def test_a_wrong_keyword_is_never_passed_over(options, error, message):
    with pytest.raises(error, match=message):
        howhard.explain(items=ITEMS, difficulty="level", **options)
