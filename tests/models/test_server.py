"""The server route, against servers on loopback that behave as the providers' documents say."""

import re
import socket
import threading
import time
from email.utils import formatdate

import pytest
from pydantic import BaseModel, Field

from howhard.errors import HowhardError, InputError
from howhard.models import Caller, Stage, choice_prompt, json_prompt, providers
from howhard.models.routes import http
from howhard.models.store import cache_folder
from tests.fake_server import Answer, error, serving
from tests.scripted import Scripted, completion, text_prompt

KEY = "sk-test-0123456789abcdef"


def ask(model, count=1, **options):
    prompts = [choice_prompt("Rate.", f"text {n}", ["A1", "B2"]) for n in range(count)]
    return [choice and choice.label for choice in Caller(options).ask(model, prompts, "Rating")]


def fine(body):
    return completion("B2")


def after(*faults):
    """A responder that gives these answers, and then good ones."""
    waiting = iter(faults)
    return lambda body: next(waiting, None) or fine(body)


@pytest.fixture
def server(monkeypatch):
    """A server that also stands in for every provider, so that no test can reach a real one."""
    with serving(fine) as running:
        for name, (_, variable) in providers.PROVIDERS.items():
            monkeypatch.setitem(providers.PROVIDERS, name, (f"{running.url}/{name}", variable))
            if variable:
                monkeypatch.setenv(variable, f"key-of-{name}")
        yield running


def test_a_key_goes_to_its_provider_alone(server, monkeypatch):
    names = ["openai", "anthropic", "google", "openrouter"]
    ask(f"openai/m@{server.url}")
    monkeypatch.setenv("HOWHARD_API_KEY", "own")
    for model in (server.model, "ollama/m", *(f"{name}/m" for name in names)):
        ask(model)
    assert [(each.path, each.headers.get("authorization")) for each in server.posted] == [
        ("/v1/chat/completions", None),
        ("/v1/chat/completions", "Bearer own"),
        ("/v1/ollama/chat/completions", None),
        *((f"/v1/{name}/chat/completions", f"Bearer key-of-{name}") for name in names),
    ]


def test_a_redirect_does_not_carry_the_key_elsewhere(server):
    with serving(fine) as elsewhere:
        server.respond = lambda body: Answer(307, headers={"Location": f"{elsewhere.url}/x"})
        with pytest.raises(InputError, match="URL"):
            ask("openai/m")
    assert elsewhere.posted == []


def test_a_proxy_is_used_except_for_this_machine(server, monkeypatch):
    with serving(fine) as proxy:
        monkeypatch.setenv("http_proxy", f"http://me:p%40ss@127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "unused")
        ask(server.model)
        monkeypatch.setattr("howhard.models.connections._LOOPBACK", re.compile("nothing"))
        ask(f"other@{server.url}")
    [posted] = proxy.posted
    assert (len(server.posted), posted.path) == (1, f"{server.url}/chat/completions")
    assert posted.headers["proxy-authorization"] == "Basic bWU6cEBzcw=="


def test_a_missing_key_stops_all_models_before_any_call_but_not_a_cached_run(server, monkeypatch):
    ask("openai/m")
    monkeypatch.delenv("OPENAI_API_KEY")
    assert ask("openai/m") == ["B2"]
    first, prompts = Scripted(lambda request: "hi"), [text_prompt("", "x")]
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        Caller().gather([Stage(model, prompts, "Asking") for model in (first, "openai/m")])
    assert first.requests == []


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_a_key_that_the_server_echoes_reaches_no_file_or_message(
    server, cli, tmp_path, monkeypatch, status
):
    monkeypatch.setenv("HOWHARD_API_KEY", KEY)
    echo = error(status, f"Trouble with Bearer {KEY}")
    server.respond = lambda body: echo if "bad" in body["messages"][-1]["content"] else fine(body)
    (tmp_path / "in.csv").write_text("text\ngood\nbad\nfine\n", encoding="utf-8")
    result = cli("rate", "in.csv", "--model", server.model, "--scale", "cefr")
    assert result.exit_code == (status == 401)
    assert KEY not in result.output
    files = [path for each in (tmp_path, cache_folder()) for path in each.rglob("*.*")]
    assert "replies.sqlite" in {path.name for path in files}
    assert not any(KEY.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (error(401, "Incorrect API key provided: sk-te***ef"), "refused the key.*OPENAI_API_KEY"),
        (Answer(400, [{"error": {"message": "API key not valid."}}]), "refused the key"),
        (error(429, "You exceeded your quota.", "insufficient_quota"), "no credit"),
        (error(429, "Limit met.", "project_spend_limit_exceeded"), "no credit"),
        (error(400, "Your credit balance is too low."), "no credit"),
        (error(402, "Payment required"), "no credit"),
        (error(200, "Payment required", 402), "no credit"),
        (error(403, "No access"), "may use m"),
        (error(404, "No such model"), "Check the model name 'm'"),
        (error(429, "Daily limit", retry_after=3600), "in 60 minutes"),
    ],
)
def test_a_fault_that_no_retry_mends_stops_at_once(server, monkeypatch, answer, message):
    monkeypatch.setattr("howhard.models.routes.server._HEAD_START_SECONDS", 60)
    server.respond = lambda body: answer
    with pytest.raises(HowhardError, match=message):
        ask("openai/m", 100)
    assert len(server.posted) == 1


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "Slow down", "rate_limit_exceeded"),
        Answer(429, b"Too many requests", {"Retry-After": "soon"}),
        error(429, "Slow down", retry_after=formatdate(0, usegmt=True)),
        error(408, "Timed out"),
        Answer(502, b"<html>Bad gateway</html>"),
        error(200, "The provider went down", 502),
        Answer(None),
        Answer(200, b'{"choices": [{"message": {"content": "A1"'),
        Answer(200, b"[" * 100_000),
        {"choices": []},
        completion("A1", "content_filter"),
        completion('{"label": "A1', "length"),
        {"choices": [{"message": {"content": None, "refusal": "No."}}]},
    ],
    ids=range(13),
)
def test_a_passing_fault_is_retried(server, fault):
    server.respond = after(fault, fault)
    assert ask(server.model) == ["B2"]
    assert len(server.posted) == 3


def test_a_slow_reply_times_out_and_is_retried(server, monkeypatch):
    monkeypatch.setenv("HOWHARD_TIMEOUT", "0.2")
    retried = threading.Event()

    def respond(body):
        if len(server.posted) == 1:
            return retried.wait(30) and completion("A1")
        return fine(body)

    server.respond = respond
    assert ask(server.model) == ["B2"]
    retried.set()


@pytest.mark.parametrize("header", [{"retry_after": 0.2}, {"retry_after_ms": 200}])
def test_it_waits_as_long_as_the_server_asks(server, header):
    server.respond = after(error(429, "Slow down", **header))
    start = time.monotonic()
    ask(server.model)
    assert time.monotonic() - start >= 0.2


def test_a_server_that_always_fails_stops_the_run_early(server):
    server.respond = lambda body: error(500, "Out of memory")
    with pytest.raises(HowhardError, match=r"every call .* Out of memory"):
        ask(server.model, 1000, concurrency=4)
    assert len(server.posted) <= 8 * http.TRIES


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(HowhardError, match="server is running"):
            ask(f"m@http://127.0.0.1:{closed.getsockname()[1]}", 100)


def test_the_cap_counts_retries(server):
    server.respond = lambda body: error(500, "Down")
    with pytest.raises(HowhardError, match="--max-calls 10"):
        ask(server.model, 100, max_calls=10)
    assert len(server.posted) == 10


def test_one_rejected_request_is_missing_and_not_repeated(server):
    flagged = error(403, "Flagged by moderation")
    server.respond = lambda body: flagged if "text 1" in str(body) else fine(body)
    assert ask(server.model, 3) == ["B2", None, "B2"]
    assert len(server.posted) == 3


def test_calls_run_together_up_to_the_concurrency(server):
    ask(server.model)
    together = threading.Barrier(4, timeout=30)
    server.respond = lambda body: fine(body) if "text 1" in str(body) else fine(together.wait())
    assert ask(server.model, 10, concurrency=4) == ["B2"] * 10


REFUSALS = {
    "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
    "max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
    "logprobs": "Logprobs is not enabled for this model",
    "response_format": "This response_format type is unavailable now",
}


@pytest.mark.parametrize("refused", [*([field] for field in REFUSALS), list(REFUSALS)], ids=str)
def test_refused_fields_are_learnt_once_and_the_others_kept(server, monkeypatch, refused):
    monkeypatch.setenv("HOWHARD_API_KEY", "e")

    def respond(body):
        said = [REFUSALS[field] for field in refused if field in body]
        return Answer(400, [{"error": {"message": said[0]}}]) if said else fine(body)

    server.respond = respond
    assert ask(server.model, 10, concurrency=1) == ["B2"] * 10
    assert len(server.posted) == 10 + len(refused)
    last = server.posted[-1].body
    assert last.keys() & REFUSALS == REFUSALS.keys() - refused
    assert ("max_completion_tokens" in last) == ("max_tokens" in refused)


def test_one_long_prompt_does_not_lift_the_length_cap_of_the_others(server):
    too_long = error(400, "'max_tokens' or 'max_completion_tokens' is too large for the context")
    server.respond = after(too_long, too_long)
    assert ask(server.model, 2, concurrency=1) == ["B2"] * 2
    assert "max_tokens" in server.posted[-1].body


class Score(BaseModel):
    score: int = Field(le=100)


def test_a_schema_loses_its_bounds_and_then_moves_into_the_prompt(server):
    def respond(body):
        if "maximum" in str(body.get("response_format")):
            return error(400, "For 'integer' type, property 'maximum' is not supported")
        if "response_format" in body:
            return error(400, "json_schema is not supported")
        if body["messages"][0]["role"] == "system":
            return error(400, "System role not supported")
        return completion({"score": 7})

    server.respond = respond
    [value] = Caller().ask(server.model, [json_prompt("Score.", "x", Score)], "Scoring")
    [message] = server.posted[-1].body["messages"]
    assert (value.score, len(server.posted)) == (7, 4)
    assert message["content"].startswith("Score.")
    assert '"maximum": 100' in message["content"]


@pytest.mark.parametrize(
    "cut",
    [
        completion("", "length"),
        completion("<think>\nA1\nor", "length"),
        error(400, "Could not finish the message because model output limit was reached."),
    ],
    ids=["empty", "inline", "error"],
)
def test_a_reasoning_model_is_given_room_to_think(server, cut):
    server.respond = lambda body: fine(body) if body["max_completion_tokens"] > 1000 else cut
    assert ask("openai/m", 5, concurrency=1) == ["B2"] * 5
    assert len(server.posted) == 6


def test_each_provider_gets_the_fields_that_it_reads(server):
    for name in ("openai", "ollama", "anthropic"):
        ask(f"{name}/m")
    openai, ollama, anthropic = (each.body for each in server.posted)
    assert "max_tokens" not in openai
    assert "max_tokens" in ollama
    assert "logprobs" not in anthropic
    assert anthropic["response_format"]["json_schema"]["strict"] is True


def test_a_prompt_that_ollama_cut_short_gives_no_value(server):
    server.respond = lambda body: fine(body) | {"usage": {"prompt_tokens": 4096}}
    caller = Caller()
    assert caller.ask("ollama/m", [text_prompt("", "word " * 9000)], "Asking") == [None]
    assert "OLLAMA_CONTEXT_LENGTH" in caller.why_missing()


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
def test_an_address_works_as_people_paste_it(server, ending):
    ask(f"m@http://127.0.0.1:{server.server_port}{ending}")
    assert server.posted[0].path == "/v1/chat/completions"


def test_a_key_echoed_in_a_reply_is_not_kept(monkeypatch):
    monkeypatch.setenv("HOWHARD_API_KEY", "sk-0123456789abcdef")
    with serving(lambda _: completion("You sent sk-0123456789abcdef.")) as server:
        assert Caller().ask(server.model, [text_prompt("", "Hi")], "Asking") == ["You sent [key]."]
