"""The reply cache: its keys, its format, and two processes at once."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import fields, replace
from pathlib import Path

import pytest

from howhard.errors import InputError
from howhard.models import Caller, Request, Store, choice_prompt
from howhard.models.store import cache_folder
from tests.fake_server import chatting, serving
from tests.scripted import text_prompt


def run_sql(script):
    with closing(sqlite3.connect(cache_folder() / "replies.sqlite")) as database:
        database.executescript(script)


def test_every_field_of_a_request_is_in_its_key():
    others = {"system": "t", "user": "v", "schema": {"type": "object"}, "choices": ("a",)}
    others |= {"pattern": "a", "scored": True, "max_tokens": 1, "temperature": 0.5}
    others |= {"sample": 1, "attempt": 1}
    assert others.keys() == {field.name for field in fields(Request)}
    plain = Request("s", "u")
    changed = [replace(plain, **{name: value}) for name, value in others.items()]
    assert len({each.key for each in (plain, Request("su", ""), *changed)}) == len(others) + 2
    assert Request("s", "u", temperature=0).key == plain.key


def test_the_middle_of_a_question_the_model_and_the_server_all_tell_entries_apart():
    prompts = [text_prompt("", f"{'x' * 5000} {middle} {'y' * 5000}") for middle in "ab"]
    respond = chatting(lambda request: request.user.split()[1])
    with serving(respond) as one, serving(respond) as two:
        for model in 2 * [one.model, f"other@{one.url}", two.model]:
            assert Caller().ask(model, prompts, "Asking") == ["a", "b"]
    assert (len(one.posted), len(two.posted)) == (4, 2)


def test_a_failed_call_is_made_again_by_the_next_run():
    prompts = [text_prompt("", "x")]
    with serving(chatting(lambda request: "")) as server:
        assert Caller().ask(server.model, prompts, "Asking") == [None]
        server.respond = chatting(lambda request: "fine")
        assert Caller().ask(server.model, prompts, "Asking") == ["fine"]


def test_a_cache_of_format_1_is_read():
    """A failure here means that users would pay again for the replies that they have."""
    run_sql(Path(__file__).with_name("replies_format_1.sql").read_text(encoding="utf-8"))
    prompt = choice_prompt("Rate it.", "Où est le café ?", ["A1", "A2"])
    caller = Caller({"max_calls": 0})
    assert caller.ask("judge@http://127.0.0.1:8000/v1", [prompt], "Rating") == [("A2", -0.25)]


def test_entries_are_plain_json_that_names_the_model():
    with serving(chatting(lambda request: "hello")) as server:
        Caller().ask(server.model, [text_prompt("", "x")], "Asking")
    with closing(sqlite3.connect(cache_folder() / "replies.sqlite")) as database:
        [(version,)] = database.execute("PRAGMA user_version")
        [(value,)] = database.execute("SELECT value FROM entries")
    entry = json.loads(value)
    assert (version, entry["model"], entry["text"]) == (1, server.model, "hello")


def test_a_newer_or_damaged_cache_is_refused_and_left_alone():
    path = cache_folder() / "replies.sqlite"
    run_sql("PRAGMA user_version = 2")
    for content, message in ((path.read_bytes(), "newer howhard"), (b"junk" * 99, "Move that")):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message), Store("replies"):
            pass
        assert path.read_bytes() == content


WRITER = """
import sys
from howhard.models import Caller
from tests.scripted import text_prompt

class Model:
    name, cache_key = "own", "v1"
    def reply(self, request):
        return request.user

texts = [str(n) for n in range(int(sys.argv[1]), int(sys.argv[1]) + 1000)]
print("ready", flush=True)
input()
assert Caller().ask(Model(), [text_prompt("", text) for text in texts], "Asking") == texts
"""


def test_two_processes_create_and_fill_one_cache_at_once(pytestconfig):
    pipes = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "text": True,
        "cwd": pytestconfig.rootpath,
    }
    with (
        subprocess.Popen([sys.executable, "-c", WRITER, "0"], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", WRITER, "500"], **pipes) as second,
    ):
        assert first.stdout.readline() == second.stdout.readline() == "ready\n"
        for writer in (first, second):
            print(file=writer.stdin, flush=True)
        assert (first.wait(), second.wait()) == (0, 0)
    with closing(sqlite3.connect(cache_folder() / "replies.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM entries").fetchone() == (1500,)
