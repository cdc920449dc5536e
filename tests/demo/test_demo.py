import re
import socket

import polars as pl
import pytest

import howhard
from howhard.data.items import read_items
from howhard.methods.ask import gradable, grade
from howhard.methods.demo import QUESTIONS, RESPONSES


@pytest.fixture(scope="module")
def questions():
    items = read_items(QUESTIONS)
    return dict(zip(items.ids, gradable(items), strict=True))


def test_the_demo_runs_offline_and_says_whose_responses_it_explains(cli, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    done = cli("demo")
    assert done.exit_code == 0
    assert "The responses are real" in done.output
    assert "SmolLM2-1.7B-Instruct" in done.output
    result = howhard.load("howhard-demo")
    assert result.items["difficulty"].count() == 300
    assert result.summary["n_selected"] > 0
    plan = howhard.edit(result, model="batch/m", solver="batch/s", dry_run=True)
    assert plan.summary["dry_run"]["calls"] > 0


def test_every_solver_replied_to_every_question_and_is_graded_as_ask_would(questions):
    responses = pl.read_csv(RESPONSES)
    for _, own in responses.group_by("model"):
        assert own["item_id"].to_list() == list(questions)
    for item_id, correct, reply in responses.select("item_id", "correct", "reply").rows():
        assert grade(reply, questions[item_id].key).correct == correct


def test_the_questions_differ_and_their_working_adds_up(questions):
    assert len({question.text for question in questions.values()}) == 300
    equations = re.findall(r"([-0-9.+*/ ]+) = (-?[0-9.]+)\n", QUESTIONS.read_text(encoding="utf-8"))
    assert len(equations) > 150
    for left, right in equations:
        assert pl.select(pl.sql_expr(re.sub(r"[0-9.]+", r"(\g<0> * 1.0)", left))).item() == (
            pytest.approx(float(right))
        )
