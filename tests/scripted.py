"""Scripted language models, for tests and benchmarks."""

import json
import re
from pathlib import Path

from howhard.models import Prompt, Reply, Request


class Scripted:
    """A model whose reply is ``script(request)``: a string, a Reply, or a dict to send as JSON."""

    def __init__(self, script, name="scripted"):
        self.script, self.name, self.requests = script, name, []

    def reply(self, request):
        self.requests.append(request)
        answer = self.script(request)
        if isinstance(answer, Reply):
            return answer
        text = as_text(answer)
        return Reply(text, input_tokens=request.estimated_tokens, output_tokens=len(text) // 4 + 1)


def text_prompt(system, user, **sampling):
    """A prompt for free text, which takes any reply that is neither empty nor cut off."""

    def read(reply):
        if reply.cut_off or not reply.text:
            raise ValueError("it is empty or cut off")
        return reply.text

    return Prompt(Request(system, user, **sampling), read)


def as_text(answer):
    return answer if isinstance(answer, str) else json.dumps(answer)


def quoted(message):
    """The texts that `quote` fenced in a message, in order."""
    return [text for _, text in re.findall(r'("{3,})\n(.*?)\n\1(?!")', message, re.DOTALL)]


def as_request(body):
    """What a script may know of a posted chat body."""
    messages = {message["role"]: message["content"] for message in body["messages"]}
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    choices = (schema or {}).get("properties", {}).get("label", {}).get("enum", ())
    return Request(
        messages.get("system", ""),
        messages["user"],
        schema,
        tuple(choices),
        temperature=body.get("temperature", 1.0),
    )


def completion(answer, finish_reason="stop", **choice):
    """A chat completion that holds the answer."""
    message = {"role": "assistant", "content": as_text(answer)}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason, **choice}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 2},
    }


def answer_batches(folder, script):
    """Write the results, in reverse order, of each request file that has none; count them."""
    answered = 0
    for path in sorted(Path(folder).glob("requests-*.jsonl")):
        target = path.with_name(path.name.replace("requests", "results"))
        if not target.exists():
            lines = [json.loads(line) for line in path.read_bytes().splitlines()]
            results = [result_line(line, script(as_request(line["body"]))) for line in lines]
            write_lines(target, reversed(results))
            answered += len(lines)
    return answered


def result_line(request_line, answer):
    response = {"status_code": 200, "body": completion(answer)}
    return {"custom_id": request_line["custom_id"], "response": response, "error": None}


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
