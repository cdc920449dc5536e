"""Retries, the budget, dry runs and the user's own models."""

from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howhard.data.runs import Run
from howhard.errors import HowhardError, InputError
from howhard.models import Caller, Reply, Stage, plannable
from tests.scripted import Scripted, answer_batches, text_prompt


def prompts(*texts):
    return [text_prompt("Shout.", str(text)) for text in texts]


def shouting(cache_key=None):
    model = Scripted(lambda request: request.user.upper())
    model.cache_key = cache_key
    return model


@given(st.lists(st.text("abc", min_size=1, max_size=2)), st.sampled_from([1, 4]))
def test_values_keep_their_order_and_equal_requests_are_made_once(texts, concurrency):
    model, caller = shouting(), Caller({"concurrency": concurrency})
    for _ in range(2):
        assert caller.ask(model, prompts(*texts), "Asking") == [text.upper() for text in texts]
    assert len(model.requests) == caller.usage()["calls"] == len(set(texts))


def test_an_unusable_reply_is_retried_and_then_missing():
    model = Scripted(lambda request: "ok" if request.user == "late" and request.attempt else "")
    caller = Caller()
    assert caller.ask(model, prompts("late", "never"), "Asking") == ["ok", None]
    used = caller.usage()
    assert (used["calls"], used["unusable"], used["missing"]) == (7, 6, 1)
    assert used["output_tokens"] == 7
    assert "empty" in caller.why_missing()


def test_retries_can_be_warmer_and_get_more_room_after_a_cut():
    model = Scripted(lambda request: Reply("so", cut_off=request.attempt < 2))
    Caller().ask(model, [replace(text_prompt("", "x", max_tokens=9), warmer=True)], "Asking")
    assert [(r.temperature, r.max_tokens) for r in model.requests] == [(0, 9), (0.1, 18), (0.2, 18)]


def test_mostly_unusable_replies_stop_the_stage_early_unless_it_is_patient():
    model = Scripted(lambda request: Reply("I would rather", cut_off=True))
    with pytest.raises(HowhardError, match=r"17 of 17 .* cut off.*I would rather"):
        Caller().ask(model, prompts(*range(1000)), "Asking")
    assert len(model.requests) == 17
    patient = Stage(model, prompts(*range(30)), "Asking", patient=True)
    assert Caller().gather([patient]) == ([None] * 30,)


def test_a_third_of_replies_being_unusable_does_not_stop_it():
    model = Scripted(lambda request: "ok" * (int(request.user) % 3 > 0))
    assert Caller().ask(model, prompts(*range(300)), "Asking").count("ok") == 200


@pytest.mark.parametrize("concurrency", [1, 8])
def test_the_cap_is_hard_and_a_rerun_goes_on_from_it(concurrency):
    model = shouting("v1")
    for made in (7, 14):
        with pytest.raises(HowhardError, match="--max-calls 7"):
            Caller({"max_calls": 7, "concurrency": concurrency}).ask(
                model, prompts(*range(20)), "Asking"
            )
        assert len(model.requests) == made
    assert all(Caller({"max_calls": 6}).ask(model, prompts(*range(20)), "Asking"))
    assert all(Caller({"max_calls": 0}).ask(model, prompts(*range(20)), "Asking"))


def test_own_models_reach_the_disk_only_under_a_cache_key():
    models = [shouting(key) for key in (None, None, "v1", "v1", "v2")]
    for model in models:
        Caller().ask(model, prompts("a"), "Asking")
    assert [len(model.requests) for model in models] == [1, 1, 1, 0, 1]


def test_an_own_models_crash_loses_no_earlier_reply():
    model = shouting("v1")
    model.script = lambda request: str(1 / (5 - int(request.user)))
    with pytest.raises(ZeroDivisionError):
        Caller().ask(model, prompts(*range(9)), "Asking")
    assert all(Caller({"max_calls": 0}).ask(model, prompts(*range(5)), "Asking"))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("gpt-5", "not a model name"),
        ("openai/", "not a model name"),
        ("openai/gpt-oss-120b@localhost:8000/v1", "whole address"),
        ("m@http://", "no server address"),
        ("m@http://localhost:port", "no server address"),
        ("m@http://me:hunter2@localhost/v1", "cannot hold a password"),
        ("m@http://localhost/v1?key=hunter2", "cannot hold a password"),
        (len, "not a model"),
    ],
)
def test_bad_names_are_refused_before_any_call(model, message):
    with pytest.raises(InputError, match=message) as refusal:
        Caller().check(model)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("options", [{"max_calls": -1}, {"concurrency": 0}, {"concurrency": 10**6}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match="Give"):
        Caller(options)


@plannable
def twice(model, **options):
    """Shout three words, and then shout each reply with an ending."""
    caller = Caller(options)
    caller.expect(model, prompts("A!")[0], "Second", 99)
    caller.expect(model, prompts("A!")[0], "Second", 3)
    [first] = caller.gather([Stage(model, prompts("a", "b", "c", "a"), "First")])
    second = caller.ask(model, prompts(*(f"{word}!" for word in first[:3])), "Second")
    return Run("twice", pl.DataFrame({"word": second}), {"usage": caller.usage()})


def test_a_dry_run_makes_no_call_and_foretells_the_real_one():
    model = shouting("v1")
    plan = twice(model, dry_run=True).summary["dry_run"]
    assert model.requests == []
    assert [(row["calls"], row["estimated"]) for row in plan["stages"]] == [(3, False), (3, True)]
    used = twice(model).summary["usage"]
    assert (plan["calls"], plan["input_tokens"]) == (used["calls"], used["input_tokens"])
    assert plan["batch_rounds"] == 0
    assert twice(model, dry_run=True).summary["dry_run"]["calls"] == 0


def test_a_dry_run_counts_down_the_batch_rounds(tmp_path):
    for rounds in (2, 1):
        files = set(tmp_path.iterdir())
        plan = twice("batch/m", dry_run=True, batch_dir=tmp_path).summary["dry_run"]
        assert (plan["batch_rounds"], plan["calls"]) == (rounds, 3 * rounds)
        assert set(tmp_path.iterdir()) == files
        with pytest.raises(HowhardError, match="Waiting"):
            twice("batch/m", batch_dir=tmp_path)
        answer_batches(tmp_path, lambda request: request.user.upper())
    assert twice("batch/m", batch_dir=tmp_path).items["word"].to_list() == ["A!", "B!", "C!"]


def test_an_own_models_reasoning_is_not_its_answer():
    class Thinker:
        name = "thinker"

        def reply(self, request):
            return f"<think>\nPerhaps no.\n</think> {request.user}"

    assert Caller().ask(Thinker(), prompts("yes"), "Asking") == ["yes"]
