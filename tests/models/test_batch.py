"""The batch route: request files out, results files in."""

import json

import pytest

from howhard.errors import HowhardError, InputError, WaitingForBatch
from howhard.models import Caller, Stage, choice_prompt
from howhard.models.routes import batch
from tests.scripted import answer_batches, completion, result_line, text_prompt, write_lines

WORDS = ["a", "b", "c"]
SHOUTED = ["A", "B", "C"]


def shout(request):
    return request.user.upper()


def ask(folder, words=WORDS, model="batch/m", **options):
    caller = Caller({"batch_dir": folder, **options})
    return caller.ask(model, [text_prompt("Shout.", word) for word in words], "Asking")


def waiting(folder, *arguments, **options):
    with pytest.raises(WaitingForBatch) as stop:
        ask(folder, *arguments, **options)
    return str(stop.value)


def requests(folder, number):
    content = (folder / f"requests-{number}.jsonl").read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def failure(line, status, message):
    response = {"status_code": status, "body": {"error": {"message": message}}}
    return {"custom_id": line["custom_id"], "response": response, "error": None}


def test_requests_go_out_once_and_results_join_on_their_ids(tmp_path):
    for _ in range(2):
        assert f"requests-1.jsonl -> {tmp_path / 'results-1.jsonl'}" in waiting(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["requests-1.jsonl"]
    first = requests(tmp_path, 1)[0]
    assert (first["method"], first["url"]) == ("POST", "/v1/chat/completions")
    assert (first["body"]["model"], first["body"]["messages"][1]["content"]) == ("m", "a")
    answer_batches(tmp_path, shout)
    assert ask(tmp_path) == SHOUTED
    assert ask(tmp_path / "another run") == SHOUTED


def test_only_new_items_are_asked_after_the_input_changes(tmp_path):
    waiting(tmp_path)
    answer_batches(tmp_path, shout)
    waiting(tmp_path, ["new", "c", "a"])
    assert answer_batches(tmp_path, shout) == 1
    assert ask(tmp_path, ["new", "c", "a"]) == ["NEW", "C", "A"]


def test_absent_expired_failed_and_unusable_lines_are_asked_again(tmp_path):
    words = ["good", "absent", "expired", "failed", "unusable"]
    waiting(tmp_path, words)
    good, _, expired, failed, unusable = requests(tmp_path, 1)
    write_lines(
        tmp_path / "results-1.jsonl", [result_line(good, "GOOD"), result_line(unusable, "")]
    )
    never_ran = {"response": None, "error": {"code": "batch_expired", "message": "Too late."}}
    errors = [failure(failed, 500, "Oops"), {"custom_id": expired["custom_id"], **never_ran}]
    write_lines(tmp_path / "results-1-errors.jsonl", errors)
    message = waiting(tmp_path, words)
    assert "has a line for them: 1." in message
    assert "unusable reply: 3. The commonest error: Oops" in message
    assert answer_batches(tmp_path, shout) == 4
    assert ask(tmp_path, words) == [word.upper() for word in words]


def test_two_unusable_replies_leave_a_value_missing(tmp_path):
    for _ in range(2):
        waiting(tmp_path)
        answer_batches(tmp_path, lambda request: shout(request) * (request.user != "b"))
    assert ask(tmp_path) == ["A", None, "C"]


def test_a_refused_field_is_dropped_and_costs_no_attempt(tmp_path):
    waiting(tmp_path)
    said = "'temperature' does not support 0"
    write_lines(
        tmp_path / "results-1.jsonl", [failure(r, 400, said) for r in requests(tmp_path, 1)]
    )
    assert said in waiting(tmp_path)
    for before, now in zip(requests(tmp_path, 1), requests(tmp_path, 2), strict=True):
        assert before["custom_id"] == now["custom_id"]
        assert before["body"].keys() - now["body"].keys() == {"temperature"}


def test_a_reasoning_model_is_known_by_name_or_by_its_empty_replies(tmp_path):
    waiting(tmp_path / "named", model="batch/gpt-5-mini")
    body = requests(tmp_path / "named", 1)[0]["body"]
    assert "temperature" not in body
    assert body["max_completion_tokens"] > 8000

    waiting(tmp_path)
    cut = {"response": {"status_code": 200, "body": completion("", "length")}}
    lines = [{"custom_id": line["custom_id"], **cut} for line in requests(tmp_path, 1)]
    write_lines(tmp_path / "results-1.jsonl", lines)
    waiting(tmp_path)
    assert requests(tmp_path, 2)[0]["body"]["max_completion_tokens"] > 8000


def test_each_model_has_its_own_files_within_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "MAX_REQUESTS", 2)
    prompts = [choice_prompt("", word, SHOUTED) for word in WORDS]
    stages = [Stage(model, prompts, "Asking") for model in ("batch/one", "batch/two")]
    with pytest.raises(WaitingForBatch, match="6 batch requests"):
        Caller({"batch_dir": tmp_path}).gather(stages)
    models = [[line["body"]["model"] for line in requests(tmp_path, n)] for n in range(1, 5)]
    assert models == [["one", "one"], ["one"], ["two", "two"], ["two"]]
    answer_batches(tmp_path, shout)
    caller = Caller({"batch_dir": tmp_path})
    assert [[each.label for each in values] for values in caller.gather(stages)] == [SHOUTED] * 2
    assert (caller.usage()["calls"], caller.usage()["input_tokens"]) == (6, 60)


def test_the_cap_holds_for_requests_written(tmp_path):
    with pytest.raises(HowhardError, match="--max-calls 2"):
        ask(tmp_path, max_calls=2)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_results_are_read_as_windows_saves_them(tmp_path, encoding):
    waiting(tmp_path)
    lines = [result_line(line, "é\u2028é") for line in requests(tmp_path, 1)]
    text = "".join(json.dumps(line, ensure_ascii=False) + "\r\n" for line in lines) + "\r\n"
    (tmp_path / "results-1.jsonl").write_bytes(text.encode(encoding))
    assert ask(tmp_path) == ["é\u2028é"] * 3


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda results, sent: results[:-20], "line 3 is not a JSON object"),
        (lambda results, sent: sent, "no `response`"),
        (lambda results, sent: results.replace(b'id": "', b'id": "x'), "No custom_id"),
    ],
)
def test_a_wrong_results_file_is_named(tmp_path, spoil, message):
    waiting(tmp_path)
    answer_batches(tmp_path, shout)
    path = tmp_path / "results-1.jsonl"
    path.write_bytes(spoil(path.read_bytes(), (tmp_path / "requests-1.jsonl").read_bytes()))
    with pytest.raises(InputError, match=message) as refusal:
        ask(tmp_path)
    assert "results-1.jsonl" in str(refusal.value)


def test_python_users_are_told_to_name_a_folder():
    with pytest.raises(InputError, match="batch_dir"):
        ask(None)
