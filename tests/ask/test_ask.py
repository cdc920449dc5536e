import polars as pl
import pytest

import howhard
from howhard.models import Reply
from tests.fake_server import chatting, serving
from tests.scripted import Scripted, answer_batches, quoted

ITEMS = pl.DataFrame(
    {
        "item_id": ["007", "7", "city", "pet"],
        "question": ["What is 999 + 1?", "What is 9 * 2?", "Capital of Norway?", "Which barks?"],
        "choices": [None, None, None, '["cat", "dog"]'],
        "answer": ["1,000", "9 * 2 = 18\n#### 18", "Oslo", "dog"],
    }
)
RIGHT = {"999": "Answer: 1000", "9 * 2": "$18.00", "Norway": "oslo.", "barks": "B"}


def replying(name="solver", **changes):
    replies = RIGHT | changes
    return Scripted(lambda r: next(v for k, v in replies.items() if k in quoted(r.user)[0]), name)


def test_each_kind_of_answer_is_graded():
    result = howhard.ask(ITEMS, solver=[replying("a"), replying("b", Norway="Bergen", barks="cat")])
    assert result.items.select("item_id", "accuracy", "graded_as").rows() == [
        ("007", 1, "number"),
        ("7", 1, "number"),
        ("city", 0.5, "text"),
        ("pet", 0.5, "choice"),
    ]
    assert result.responses.columns[:4] == ["model", "item_id", "correct", "reply"]
    assert result.models.select("model", "accuracy").rows() == [("a", 1), ("b", 0.5)]


def test_a_solver_never_sees_the_reference():
    solver = replying()
    howhard.ask(ITEMS.head(3), solver=solver)
    assert not any(key in r.user for r in solver.requests for key in ("1,000", "18", "Oslo"))


@pytest.mark.parametrize(
    "reply", ["", "I'm sorry, I cannot help with that.", Reply("First, Oslo is", cut_off=True)]
)
def test_a_failed_reply_is_missing_and_not_wrong(reply):
    result = howhard.ask(ITEMS, solver=replying(Norway=reply))
    assert result.responses["correct"].to_list() == [1, 1, None, 1]
    assert result.summary["accuracy"] == 1
    assert "Missing, not wrong: 1 reply" in repr(result)


@pytest.mark.parametrize(("ruling", "correct"), [("right", 1), ("wrong", 0), ("INCORRECT", None)])
def test_the_judge_settles_only_what_code_cannot(ruling, correct):
    judge = Scripted(lambda request: ruling, "judge")
    solver = replying(Norway="Oslo, once called Christiania", barks="cat")
    result = howhard.ask(ITEMS, solver=solver, judge=judge)
    assert result.responses["correct"].to_list() == [1, 1, correct, 0]
    assert {quoted(request.user)[0] for request in judge.requests} == {"Capital of Norway?"}


def test_each_style_is_a_solver_of_its_own(tmp_path):
    own, model = tmp_path / "pirate.txt", replying("m")
    own.write_text("Answer as a pirate.", encoding="utf-8-sig")
    result = howhard.ask(ITEMS, solver=[model, (model, "direct"), (model, str(own))])
    assert result.models["model"].to_list() == ["m", "m#direct", "m#pirate.txt"]
    assert len({request.system for request in model.requests}) == 3
    assert model.requests[-1].system == "Answer as a pirate."


def test_the_run_feeds_measure(cli):
    ITEMS.write_csv("items.csv")
    with serving(chatting(replying(barks="cat").script)) as server:
        solvers = [f"m@{server.url}", f"m@{server.url}#direct"]
        command = ["ask", "items.csv", "--solver", solvers[0], "--solver", solvers[1]]
        assert "8 calls" in cli(*command, "--dry-run").output
        assert "75% of 8 graded replies were right" in cli(*command).output
        assert "made 0 model calls" in cli(*command).output
    measured = howhard.measure("howhard-ask").items
    assert measured["item_id"].to_list() == ["007", "7", "city", "pet"]
    assert measured["difficulty"].arg_max() == 3


def test_a_batch_panel_takes_one_round(cli):
    ITEMS.write_csv("items.csv")
    command = ["ask", "items.csv", "--solver", "batch/a", "--solver", "batch/b#direct"]
    assert cli(*command).exit_code == 3
    assert answer_batches("howhard-ask/batch", replying().script) == 8
    assert "100% of 8 graded replies" in cli(*command).output


def test_with_no_gradable_reply_the_run_is_unfinished(tmp_path):
    result = howhard.ask(ITEMS, solver=Scripted(lambda request: "")).save(tmp_path)
    assert "No reply could be graded" in result.summary["unfinished"]
    assert result.items["accuracy"].null_count() == 4


@pytest.mark.parametrize(
    ("items", "solvers", "message"),
    [
        (ITEMS.drop("answer"), ["batch/a"], "has no answer column"),
        (ITEMS.with_columns(answer=pl.lit("fish")), ["batch/a"], "exactly one of the choices"),
        (ITEMS.head(1).with_columns(answer=pl.lit("x " * 600)), ["batch/a"], "too long to grade"),
        (ITEMS, ["batch/a", "batch/a#steps"], "named twice"),
        (ITEMS, ["batch/a#terse"], "not a prompt style"),
        (ITEMS, ["batch/a#absent.txt"], "Cannot read the prompt style"),
        (ITEMS, [], "No solver"),
    ],
)
def test_bad_input_is_refused_before_any_call(items, solvers, message):
    with pytest.raises(howhard.InputError, match=message):
        howhard.ask(items, solver=solvers)


@pytest.mark.real_model
def test_a_small_open_model_answers_and_judges():
    model = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"
    items = ITEMS.with_columns(pl.col("answer").replace("Oslo", "Kristiania"))
    responses = howhard.ask(items, solver=f"{model}#direct", judge=model).responses
    assert responses["correct"].null_count() == 0
    assert responses["reply"].str.starts_with("The answer is ").all()
    assert responses["judged"].to_list() == [False, False, True, False]


def test_a_lone_pair_is_one_solver_and_a_function_is_none():
    items = [{"question": "2 + 2?", "answer": "4"}]
    result = howhard.ask(items, solver=(Scripted(lambda _: "4"), "direct"))
    assert result.models["model"].to_list() == ["scripted#direct"]
    with pytest.raises(howhard.InputError, match="not a model"):
        howhard.ask(items, solver=len)


def test_a_solver_that_is_mostly_cut_off_is_told_of_max_tokens():
    items = [{"question": f"{n} + 2?", "answer": "4"} for n in range(30)]
    with pytest.raises(howhard.HowhardError, match=r"cut off.*Raise --max-tokens"):
        howhard.ask(items, solver=Scripted(lambda _: howhard.Reply("First we", cut_off=True)))


def test_the_report_shows_the_question_and_not_a_column_named_like_its_clash():
    items = pl.DataFrame({"n": ["What is 1 + 1?"], "input_n": ["other"], "answer": ["2"]})
    solver = Scripted(lambda request: "2")
    run = howhard.ask(items, solver=solver, text_column="n")
    assert run.items[run.summary["columns"]["text"]].to_list() == ["What is 1 + 1?"]
