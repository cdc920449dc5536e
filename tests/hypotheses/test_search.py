"""`explain` with a scripted model, from end to end."""

import json

import numpy as np
import polars as pl
import pytest

import howhard
from benchmarks.hypotheses_world import make_world, numbers_after, scripted_model, stage_of
from howhard.data.items import read_items
from howhard.methods.explain import Explanation, label_by_rule, label_items
from howhard.models import Caller
from tests.fake_server import chatting, serving
from tests.scripted import Scripted, answer_batches

SMALL = {"rounds": 2, "candidates": 10}


@pytest.fixture(scope="module")
def world():
    return make_world(250, decoys=5, noise=0)


@pytest.fixture(scope="module")
def searched():
    """A run large enough to screen, with every request that it made."""
    world = make_world(900, decoys=19, noise=0.02, seed=1)
    proposer, labeller = scripted_model(world, "big"), scripted_model(world, "cheap")
    run = howhard.explain(
        items=world.frame,
        model=proposer,
        labeller=labeller,
        rounds=3,
        labels_per_call=12,
        compare="judge",
    )
    return world, run, proposer.requests, labeller.requests


def operations(table):
    return set(numbers_after("operation", " ".join(table["hypothesis"])))


def changing(world, stage, change):
    """The world's model, with its replies at one stage passed through `change`."""
    script = scripted_model(world).script
    return Scripted(lambda r: change(script(r), r) if stage_of(r) == stage else script(r))


def test_planted_causes_are_found_and_add_to_the_built_in_ones(searched):
    _, run, _, _ = searched
    assert operations(run.hypotheses.filter("selected")) == {0, 1, 2, 3, 4}
    assert run.summary["gain_over_builtin_low"] > 0
    assert run.summary["search"]["drafts"] == 30
    assert run.summary["search"]["candidates"] == 24
    assert run.summary["search"]["consistency"]["agreement"] == pytest.approx(0.96, abs=0.025)


def test_each_model_does_its_own_job_and_sees_only_its_pool(searched):
    _, run, proposed, labelled = searched
    assert {stage_of(request) for request in labelled} == {"label"}
    assert [stage_of(request) for request in proposed[:7]] == ["propose"] * 6 + ["refine"]
    pool = run.items["pool"].to_numpy()
    drafted_from = numbers_after("Problem", " ".join(request.user for request in proposed[:7]))
    assert set(pool[drafted_from]) == {"generation"}
    assert "test" not in pool[numbers_after("Problem", proposed[-1].system)]


def test_only_survivors_are_labelled_further(searched):
    _, run, _, _ = searched
    sizes = run.summary["pools"]
    table = run.hypotheses.filter(pl.col("source") == "model")
    screened = table.filter(pl.col("dropped") == "screened out")
    assert len(screened) == run.summary["search"]["screened_out"] > 3
    assert set(screened["items_labelled"]) == {200}
    assert set(table.filter("selected")["items_labelled"]) == {900}
    others = table.filter(~pl.col("selected"), pl.col("dropped").is_null())
    assert set(others["items_labelled"]) == {sizes["verification"]}


def test_the_judge_is_compared_on_the_test_pool(searched):
    _, run, _, _ = searched
    judge = run.summary["comparison"]["judge"]
    # Its estimates are the truth plus noise of equal variance.
    assert judge["r2_low"] < 0.5 < judge["r2_high"]
    assert judge["hypotheses_add"] == pytest.approx(judge["r2_with_hypotheses"] - judge["r2"])
    assert judge["hypotheses_add"] > 0
    assert judge["hypotheses_lead"] == pytest.approx(run.summary["r2"] - judge["r2"])
    assert any("a few-shot judge (big)" in sentence for sentence in run.findings)


def test_a_saved_run_labels_and_predicts_new_items(searched, tmp_path):
    world, run, _, _ = searched
    run.save(tmp_path)
    explanation = Explanation.from_run(tmp_path)
    items, hypotheses = read_items(world.frame.head(30)), explanation.hypotheses
    labels = label_by_rule(hypotheses, items)
    open_ = [column for column, each in enumerate(hypotheses) if each.rule is None]
    sentences = [hypotheses[column].sentence for column in open_]
    labels[:, open_] = label_items(items, sentences, scripted_model(world), Caller())
    assert explanation.predict(labels) == pytest.approx(run.items["predicted"][:30].to_numpy())
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Against other predictors" in page
    assert "no person checked them" in page


def test_the_test_pools_difficulty_reaches_no_prompt(world):
    def requests_of(frame):
        model = scripted_model(world)
        run = howhard.explain(items=frame, model=model, compare="judge", **SMALL)
        return run, model.requests

    run, requests = requests_of(world.frame)
    in_test = run.items["pool"] == "test"
    flipped = pl.when(in_test).then(-3 * pl.col("difficulty")).otherwise("difficulty")
    other, other_requests = requests_of(world.frame.with_columns(difficulty=flipped))
    assert other_requests == requests
    assert other.items["predicted"].equals(run.items["predicted"])
    assert other.summary["r2"] != run.summary["r2"]


def test_shuffled_difficulty_selects_nothing_and_labels_no_other_pool(world):
    shuffled = world.frame.with_columns(pl.col("difficulty").shuffle(0))
    run = howhard.explain(items=shuffled, model=scripted_model(world), **SMALL)
    assert run.summary["n_selected"] == 0
    assert run.summary["usage"]["calls"] == 4 + 1 + run.summary["pools"]["verification"] + 50
    assert "Of 10 model-labelled hypotheses, none was selected." in run.findings


def test_a_group_detector_is_not_selected(world):
    grouped = world.frame.with_columns(task=pl.Series(world.truth[:, 0]).cast(pl.String))
    model = scripted_model(world)
    run = howhard.explain(items=grouped, model=model, group="task", **SMALL)
    assert 0 not in operations(run.hypotheses.filter("selected"))
    assert "several kinds of question" in model.requests[0].system


def test_own_sentences_take_the_same_path_through_a_server(world, cli, tmp_path):
    world.frame.write_csv("items.csv")
    lines = ["# mine", world.sentences[0], "", world.sentences[0].upper(), world.sentences[7]]
    (tmp_path / "mine.txt").write_text("\r\n".join(lines), encoding="utf-16")
    with serving(chatting(scripted_model(world).script)) as server:
        arguments = ["--hypotheses", "mine.txt", "--labeller", server.model]
        assert cli("explain", "--items", "items.csv", *arguments).exit_code == 0
    own = howhard.load("howhard-explain").hypotheses.filter(pl.col("source") == "user")
    assert own.select("hypothesis", "selected").rows() == [
        (world.sentences[0], True),
        (world.sentences[7], False),
    ]


def test_equal_label_columns_merge_into_the_users_sentence(world):
    twin = "It takes operation 0."
    run = howhard.explain(
        items=world.frame, model=scripted_model(world), hypotheses=[twin], **SMALL
    )
    rows = {row["hypothesis"]: row for row in run.hypotheses.to_dicts()}
    assert rows[twin]["selected"]
    assert rows[world.sentences[0]]["dropped"] == f"same labels as: {twin}"


def test_batch_rounds_match_the_dry_run(world, cli, tmp_path):
    world.frame.write_csv("items.csv")
    given = {"model": "batch/m", "batch_dir": tmp_path / "run" / "batch", **SMALL}
    plan = howhard.explain(items="items.csv", dry_run=True, **given).summary["dry_run"]
    assert not (tmp_path / "run").exists()
    command = "explain --items items.csv --model batch/m --rounds 2 --candidates 10 --out run"
    script, answered = scripted_model(world).script, []
    while (status := cli(*command.split()).exit_code) == 3:
        answered.append(answer_batches(given["batch_dir"], script))
    assert status == 0
    assert answered == [stage["calls"] for stage in plan["stages"]]
    assert plan["batch_rounds"] == len(answered) == 4
    assert (
        howhard.explain(items="items.csv", dry_run=True, **given).summary["dry_run"]["calls"] == 0
    )


def test_many_candidates_are_refined_in_parts():
    world = make_world(60, decoys=95)
    model = scripted_model(world)
    run = howhard.explain(items=world.frame, model=model, rounds=10, candidates=100)
    assert sum(stage_of(request) == "refine" for request in model.requests) == 2
    assert operations(run.hypotheses) == set(range(100))


def test_a_failed_refinement_keeps_the_commonest_drafts(world):
    model = changing(world, "refine", lambda reply, _: "No.")
    run = howhard.explain(items=world.frame, model=model, rounds=2, candidates=4)
    assert run.summary["search"]["refined"] is False
    assert operations(run.hypotheses) == {0, 1, 2, 3}


def test_a_model_that_proposes_nothing_is_named(world):
    with pytest.raises(howhard.HowhardError, match=r"scripted proposed no hypothesis.*not JSON"):
        howhard.explain(items=world.frame, model=Scripted(lambda _: "Sorry."), **SMALL)


def test_mostly_missing_labels_leave_the_run_unfinished(world):
    model = changing(world, "label", lambda reply, _: dict.fromkeys(reply, "unknown"))
    run = howhard.explain(items=world.frame, labeller=model, hypotheses=world.sentences[:2])
    assert "left 300 of 300 labels missing" in run.summary["unfinished"]
    assert run.labels[world.sentences[0]].is_null().all()


def test_a_labeller_that_guesses_is_called_inconsistent(world):
    rng = np.random.default_rng(0)
    model = changing(world, "label", lambda reply, _: {n: rng.choice(["yes", "no"]) for n in reply})
    run = howhard.explain(items=world.frame, labeller=model, hypotheses=world.sentences)
    assert any("That is inconsistent" in sentence for sentence in run.findings)


def test_flawed_keys_surface_with_their_items(tmp_path):
    world = make_world(500, decoys=2, noise=0, rare=True, seed=2)
    flawed = world.truth[:, 5] | (np.arange(500) % 50 == 0)
    world.seen[:, 5] = flawed
    frame = world.frame.with_columns(pl.col("difficulty") + pl.Series(2.0 * flawed))
    sentence = "The reference answer botches operation 5 <script>."
    run = howhard.explain(items=frame, labeller=scripted_model(world), hypotheses=[sentence])
    [row] = run.hypotheses.filter(pl.col("source") == "user").to_dicts()
    assert (row["selected"], row["about"], row["items_true"]) == (True, "answer", flawed.sum())
    assert any(f"Check the keys of {flawed.sum()} items" in each for each in run.findings)
    run.save(tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Items to look at" in page
    assert "operation 5 <script>" not in page
    assert json.loads((tmp_path / "summary.json").read_bytes())["settings"]["model"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--hypotheses mine.txt", "Add --labeller MODEL"),
        ("--labeller batch/m", "nothing to label"),
        ("--rounds 3", "Name one with --model"),
        ("--model batch/m --rounds 0", "--rounds is 0"),
        ("--model batch/m --labels-per-call 500", "from 1 to 100"),
        ("--model batch/m --hypotheses absent.txt", "absent.txt cannot be read"),
        ("--model batch/m --hypotheses empty.txt", "empty.txt holds 0 hypotheses"),
        ("--model batch/m --hypotheses long.txt", "long.txt, line 2"),
        ("--compare judge", "Add --model"),
        ("--compare oracle", "Choose from embeddings"),
    ],
)
def test_options_that_cannot_work_are_refused(world, cli, tmp_path, arguments, message):
    world.frame.head(30).write_csv("items.csv")
    for name, text in {"mine": "It is long.", "empty": "\n", "long": "Fine.\n" + "x" * 600}.items():
        (tmp_path / f"{name}.txt").write_text(text, encoding="utf-8")
    result = cli("explain", "--items", "items.csv", *arguments.split())
    assert (result.exit_code, message in " ".join(result.output.split())) == (2, True)
    assert not (tmp_path / "howhard-explain").exists()
