from dataclasses import replace

import polars as pl
import pytest

import howhard
from benchmarks import edit_world
from benchmarks.edit_world import CAUSE, CORRELATE, FAULTS, Crate, faulty
from howhard.features import PROPERTIES
from howhard.methods.edit.claims import KEY_ALONE
from howhard.methods.explain import Category, Hypothesis, Threshold
from tests.scripted import Scripted, answer_batches

STEPS = Hypothesis(
    "The reference answer takes 2 or more steps.", "builtin", "answer", Threshold("answer_steps", 2)
)
FINAL = Hypothesis(
    "It ends on 12 or more.", "builtin", "answer", Threshold("answer_final_size", 12)
)
TAGGED = Hypothesis('The item is marked "new".', "user", "metadata", Category("new", True))
WRONG_KEY = Hypothesis("The reference answer has an error.", "model", "answer")


def verdicts(result, kind="edit"):
    return set(result.edits.filter(kind=kind)["verdict"])


def row(result, sentence):
    return result.hypotheses.row(by_predicate=pl.col("hypothesis") == sentence, named=True)


def checking(**changes):
    return Scripted(lambda request: edit_world.checker(request) | changes, "checker")


def test_the_cause_is_supported_and_the_correlate_is_not(edited):
    cause, correlate = row(edited, CAUSE), row(edited, CORRELATE)
    assert cause["verdict"] == "supported"
    assert cause["logits"] == pytest.approx(2, abs=1)
    assert correlate["coefficient"] > 0.5
    assert correlate["verdict"] != "supported"
    assert correlate["effect_low"] < 0 < correlate["effect_high"]


def test_only_test_pool_items_are_edited_each_the_way_it_can_go(world, edited):
    test_pool = set(world.run.items.filter(pool="test")["item_id"])
    assert set(edited.items["source_id"]) <= test_pool
    assert edited.items["source_id"].n_unique() == 50
    assert set(edited.items["item_id"]).isdisjoint(world.run.items["item_id"])
    for each in edited.edits.filter(kind="edit").iter_rows(named=True):
        had = Crate.read(each["source_question"]).has(each["hypothesis"])
        assert (each["made"], each["direction"]) == (
            ("false", "easier") if had else ("true", "harder")
        )


def test_the_figures_follow_from_the_replies(edited):
    replies = edited.replies
    accuracy = dict(replies.group_by("item_id").agg(pl.col("correct").mean()).rows())
    harder = edited.items.filter(direction="harder")
    after, before, control = (
        pl.Series([accuracy[name] for name in names])
        for names in (harder["item_id"], harder["source_id"], harder["source_id"] + "-paraphrase")
    )
    figures = edited.summary["directions"]["harder"]
    assert figures["change"] == pytest.approx((after - before).mean())
    assert figures["effect"] == pytest.approx((after - control).mean())
    assert figures["alignment"] == pytest.approx((after < before).mean())
    assert harder["accuracy_after"].to_list() == after.to_list()

    own = dict(replies.filter(model="solver-2").select("item_id", "correct").rows())
    changes = [own[new] - own[old] for new, old in harder.select("item_id", "source_id").rows()]
    listed = edited.models.filter(pl.col("hypothesis").is_null(), model="solver-2")
    assert listed.filter(direction="harder")["change"].item() == pytest.approx(
        sum(changes) / len(changes)
    )


def test_the_control_takes_out_the_effect_of_rewording(world):
    def only_knows_originals(request):
        crate = Crate.read(request.user)
        return str(crate.value + crate.reworded)

    result = world.edit(
        hypothesis=CORRELATE, direction="harder", solver=Scripted(only_knows_originals)
    )
    figures = result.summary["directions"]["harder"]
    assert (figures["change"], figures["alignment"], figures["effect"]) == (-1, 1, 0)
    assert result.hypotheses["verdict"].to_list() == ["too few to tell"]


def test_edits_that_move_the_other_way_contradict(world):
    def prefers_doubling(request):
        crate = Crate.read(request.user)
        return str(crate.value + (not crate.doubles))

    result = world.edit(hypothesis=CAUSE, count=8, solver=Scripted(prefers_doubling))
    assert result.hypotheses.select("verdict", "effect").row(0) == ("contradicted", -1)


def test_three_edits_are_too_few_to_tell(world):
    assert set(world.edit(count=3).hypotheses["verdict"]) == {"too few to tell"}


def test_an_edit_that_drags_the_cause_along_is_reported(world):
    def drags(old, new):
        new = replace(new, doubles=new.blue)
        return {"question": new.question, "answer": new.solution}

    result = world.edit(script=faulty(drags), hypothesis=CORRELATE)
    found = row(result, CORRELATE)
    assert (found["verdict"], found["tangled_with"]) == ("supported", CAUSE)
    assert found["effect_alone_low"] < 0 < found["effect_alone_high"]
    assert "may have played a part" in repr(result)


@pytest.mark.parametrize(
    ("fault", "hypothesis", "verdict"),
    [
        ("rewrites only the solution", STEPS, "question unchanged"),
        ("rewords the question and rewrites the solution", STEPS, "only the solution changed"),
        ("rewords the question and rewrites the solution", None, "property did not flip"),
        ("gives a wrong answer", STEPS, "answer not confirmed"),
    ],
)
def test_a_faulty_editor_is_rejected(world, fault, hypothesis, verdict):
    solver = Scripted(lambda request: "1")
    run = world.selecting(hypothesis) if hypothesis else None
    result = world.edit(run, faulty(FAULTS[fault]), count=6, solver=solver)
    assert verdicts(result) == {verdict}
    assert result.items.is_empty()
    assert verdict in result.summary["unfinished"]
    assert not solver.requests


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ({"possible": False}, "declined by the editor"),
        ({"answer": ""}, "answer cannot be graded"),
        ({"choices": ["red", "green"]}, "answer cannot be graded"),
        ({"possible": "perhaps"}, "no reply from the editor"),
    ],
)
def test_edits_that_need_no_checker_cost_no_call(world, reply, verdict):
    checker = checking()
    result = world.edit(script=faulty(lambda old, new: reply), count=2, checker=checker)
    assert (verdicts(result), verdicts(result, "paraphrase")) == ({verdict}, {"not needed"})
    assert not checker.requests


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"sound": False}, "question unsound"),
        ({"relation": "unrelated"}, "changed too much"),
        ({"answer": "not sure"}, "answer not confirmed"),
        ({"statements": ["gained"]}, "no reply from the checker"),
    ],
)
def test_the_checker_rejects(world, changes, verdict):
    assert verdicts(world.edit(count=2, checker=checking(**changes))) == {verdict}


def test_a_right_alias_does_not_rescue_a_wrong_answer(world):
    fault = faulty(lambda old, new: {"answer": new.value + 1, "aliases": [new.value]})
    assert verdicts(world.edit(script=fault, count=2)) == {"answer not confirmed"}


def test_code_checks_a_built_in_hypothesis(world):
    run = world.selecting(STEPS)
    checker = checking()
    assert verdicts(world.edit(run, count=4, checker=checker)) == {"accepted"}
    assert "counting all its working, takes 2 or more steps" in checker.requests[0].user
    unflipped = world.edit(run, faulty(lambda old, new: {"answer": old.solution}), count=4)
    assert set(unflipped.edits.filter(kind="edit")["note"]) == {"as measured by code"}


def test_a_paraphrase_that_flips_the_hypothesis_is_no_control(world):
    def checker(request):
        check = edit_world.checker(request)
        return (
            check | {"statements": ["gained", "same"]} if check["relation"] == "reworded" else check
        )

    result = world.edit(count=4, checker=Scripted(checker))
    assert (row(result, CAUSE)["controlled"], row(result, CORRELATE)["controlled"]) == (0, 4)
    assert result.summary["directions"]["harder"]["change"] is not None
    assert "4 accepted edits" in repr(result)


def test_no_prompt_gives_away_the_direction_or_the_key(world):
    editor, checker = Scripted(edit_world.editor), checking()
    world.edit(count=4, model=editor, checker=checker)
    for request in [*editor.requests, *checker.requests]:
        assert not {"harder", "easier"} & set(request.user.split())
    assert not any("####" in request.user for request in checker.requests)


def test_hypotheses_about_the_key_or_metadata_are_skipped(world):
    result = world.edit(world.selecting(FINAL, TAGGED, WRONG_KEY, STEPS), count=2)
    assert result.hypotheses["verdict"].to_list()[:3] == ["skipped"] * 3
    assert set(result.edits["hypothesis"]) == {STEPS.sentence, None}
    assert "Skipped for being about metadata and not the question: “The item" in repr(result)
    assert all(any(name.startswith(start) for name in PROPERTIES) for start in KEY_ALONE)


def test_a_new_sentence_is_labelled_first(world):
    run = world.selecting(STEPS)
    result = world.edit(run, hypothesis=CORRELATE, direction="easier", count=5)
    assert result.items.select("hypothesis", "made").rows() == [(CORRELATE, "false")] * 5


def test_without_logits_the_effect_is_in_accuracy_alone(world):
    summary = {**world.run.summary, "units": {"difficulty": "level"}}
    result = world.edit(replace(world.run, summary=summary), hypothesis=CAUSE, count=30)
    assert result.hypotheses.select("verdict", "logits").row(0) == ("supported", None)


def test_the_accepted_edits_are_an_item_file(world, tmp_path):
    def as_choice(old, new):
        return {"choices": ["0", str(new.value), "1"], "answer": str(new.value)}

    world.edit(script=faulty(as_choice), count=3).save(tmp_path)
    oracle = Scripted(lambda request: "B")
    for source in (tmp_path, tmp_path / "items.csv"):
        assert howhard.ask(source, solver=oracle).items["accuracy"].to_list() == [1] * 6


def test_a_dry_run_counts_the_calls(world):
    plan = world.edit(count=5, dry_run=True).summary["dry_run"]
    assert plan["calls"] == world.edit(count=5).summary["usage"]["calls"] == 15 + 15 + 4 * 20


def answer_everything(request):
    if "Original question" in request.user:
        return edit_world.checker(request)
    return edit_world.editor(request) if request.schema else str(Crate.read(request.user).value)


def test_the_command_runs_in_three_batch_rounds(world, cli, tmp_path):
    world.run.save("run")
    command = ["edit", "run", "--model", "batch/m", "--solver", "batch/s", "--count", 3]
    assert "3 batch rounds" in cli(*command, "--dry-run").output
    for _ in range(3):
        assert cli(*command).exit_code == 3
        answer_batches("howhard-edit/batch", answer_everything)
    done = cli(*command)
    assert done.exit_code == 0
    assert "Accepted: 6 of 6 edits" in done.output
    assert pl.read_csv("howhard-edit/items.csv").columns[:2] == ["item_id", "source_id"]


@pytest.mark.parametrize(
    ("hypotheses", "reason"), [((), "selected no hypothesis"), ((FINAL,), "answer key alone")]
)
def test_with_nothing_to_edit_the_command_says_why(world, cli, hypotheses, reason):
    world.selecting(*hypotheses).save("run")
    done = cli("edit", "run", "--model", "batch/m", "--solver", "batch/s")
    assert done.exit_code == 1
    assert reason in done.output
    assert howhard.load("howhard-edit").items.is_empty()


def test_bad_input(world):
    with pytest.raises(howhard.InputError, match="--count is 0"):
        world.edit(count=0)
    with pytest.raises(howhard.InputError, match="Choose from harder, easier or both"):
        world.edit(direction="up")
    with pytest.raises(howhard.InputError, match="Give a run of `howhard explain`"):
        world.edit(replace(world.run, command="measure"))
    unanswered = replace(world.run, rows=world.run.items.with_columns(answer=pl.lit("")))
    with pytest.raises(howhard.InputError, match="no reference answer"):
        world.edit(unanswered)


@pytest.mark.browser
def test_the_report_shows_each_edit_as_a_diff(world, tmp_path):
    from tests.browser import PHONE, opened

    markup = " <img src=x onerror=alert(1)>"
    fault = faulty(lambda old, new: {"question": new.question + markup})
    world.edit(script=fault, count=8).save(tmp_path)
    with opened(tmp_path / "report.html", PHONE) as page:
        assert page.locator(".diff").count() == 8 * 3
        assert page.locator("ins", has_text=markup.strip()).count() == 8 * 2
        assert page.locator("del", has_text="gains").count() == 8 * 3


def test_a_panel_that_is_always_wrong_is_named_as_the_reason_for_no_verdict(world):
    result = world.edit(count=5, solver=Scripted(lambda _: "Answer: 99999"))
    assert set(result.hypotheses["verdict"]) == {"too few to tell"}
    assert any(each.startswith("Nearly every reply was wrong") for each in result.findings)
