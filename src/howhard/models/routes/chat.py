"""The chat-completions format: a request's body, and the reading of a reply."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from howhard.models.labels import find_label
from howhard.models.request import Failure, Reply, Request
from howhard.models.routes.quirks import Quirk
from howhard.models.schemas import label_schema, without_bounds

# Reasoning counts against the length cap, and the cap itself costs nothing.
THINKING_TOKENS = 8192
LONGEST_ERROR = 400
_PLACEHOLDER_LOGPROB = -9999
_MALFORMED = (AttributeError, LookupError, OverflowError, TypeError, ValueError)


def chat_body(model: str, request: Request, quirks: frozenset[Quirk]) -> dict[str, Any]:
    """The JSON to post, without the parts that this server is known to refuse."""
    length_field = "max_completion_tokens" if Quirk.NO_MAX_TOKENS in quirks else "max_tokens"
    body: dict[str, Any] = {"model": model, "messages": _messages(request, quirks)}
    if not {Quirk.NO_MAX_TOKENS, Quirk.NO_MAX_COMPLETION_TOKENS} <= quirks:
        body[length_field] = request.max_tokens + THINKING_TOKENS * (Quirk.THINKS in quirks)
    if Quirk.NO_TEMPERATURE not in quirks:
        body["temperature"] = request.temperature
    if (request.choices or request.scored) and Quirk.NO_LOGPROBS not in quirks:
        body["logprobs"] = True
    schema = label_schema(request.choices) if request.choices else request.schema
    if schema and Quirk.NO_SCHEMA not in quirks:
        sent = without_bounds(schema) if Quirk.NO_BOUNDS in quirks else schema
        named = {"name": "reply", "strict": True, "schema": sent}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    return body


def _messages(request: Request, quirks: frozenset[Quirk]) -> list[dict[str, str]]:
    system, user = request.system, request.user
    # Some servers drop a schema without saying so, hence the reminder on a retry too.
    if request.schema and (request.attempt or Quirk.NO_SCHEMA in quirks):
        system += f"\n\nReply with one JSON object of this schema: {json.dumps(request.schema)}"
    if system and Quirk.NO_SYSTEM in quirks:
        system, user = "", f"{system}\n\n{user}"
    opening = [{"role": "system", "content": system}] if system else []
    return [*opening, {"role": "user", "content": user}]


def decoded(payload: bytes | str) -> Any:
    """The JSON value, or None if it is not JSON."""
    try:
        return json.loads(payload)
    except (ValueError, RecursionError):
        return None


def error_text(answer: Any) -> str:
    """The code and message of a decoded error, on one line. Gemini wraps its errors in a list."""
    answer = answer[0] if isinstance(answer, list) and answer else answer
    error = answer.get("error") or answer if isinstance(answer, dict) else answer
    if isinstance(error, dict) and error.get("message"):
        fields = (error.get(field) for field in ("type", "code", "param", "message", "metadata"))
        error = ": ".join(dict.fromkeys(str(field) for field in fields if field))
    return " ".join(whole_characters(str(error)).split())


def read_completion(completion: Any, request: Request) -> Reply | Failure:
    """The reply in a decoded chat completion."""
    used, logprobs = [0, 0], []
    # A paid reply is not lost for a count or a log-probability that has an odd form.
    with suppress(*_MALFORMED):
        usage = completion["usage"]
        used = [int(usage.get(f"{part}_tokens") or 0) for part in ("prompt", "completion")]
    try:
        choice = completion["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        if message.get("refusal") or finish in ("content_filter", "refusal", "error"):
            return Failure("the model refused or broke off", False, *used)
        text = without_thoughts(_content(message))
    except _MALFORMED:
        return Failure("the server's answer is not a chat completion")
    with suppress(*_MALFORMED):
        logprobs = _logprobs(choice["logprobs"]["content"], text, request)
    logprob = min(math.fsum(logprobs), 0.0) if logprobs else None
    return Reply(text, logprob, finish == "length", used[0], used[1], len(logprobs) or None)


def thought_too_long(completion: Any) -> bool:
    """Whether reasoning used up the length cap before the answer was complete."""
    try:
        choice = completion["choices"][0]
        if choice.get("finish_reason") != "length":
            return False
        message, content = choice["message"], _content(choice["message"])
        details = (completion.get("usage") or {}).get("completion_tokens_details") or {}
        signs = (message.get("reasoning"), message.get("reasoning_content"), "think>" in content)
        return any(signs) or not content.strip() or bool(details.get("reasoning_tokens"))
    except _MALFORMED:
        return False


def _content(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    return whole_characters(content)


def whole_characters(text: str) -> str:
    """The text with ``?`` for each half of an emoji, which JSON can hold and no file can."""
    return text.encode(errors="replace").decode()


def without_thoughts(content: str) -> str:
    """The answer that follows any ``<think>`` block, whose opening or closing may be absent."""
    return re.sub(r"\A\s*<think>.*", "", content.rpartition("</think>")[2], flags=re.S).strip()


def _logprobs(tokens: Sequence[Mapping[str, Any]], text: str, request: Request) -> list[float]:
    """Those of the tokens that spell the label, or else the text; none unless all are known."""
    label = find_label(text, request.choices) if request.choices else None
    if not (label or (request.scored and text)):
        return []
    span = (label.start, label.end) if label else (0, len(text))
    pieces = [bytes(t["bytes"]) if t.get("bytes") else t["token"].encode() for t in tokens]
    # The tokens may include reasoning, which comes first and may mention the label.
    offset = b"".join(pieces).rfind(text.encode())
    if offset < 0:
        return []
    start, end = (offset + len(text[:place].encode()) for place in span)
    logprobs, position = [], 0
    for token, piece in zip(tokens, pieces, strict=True):
        if position < end and position + len(piece) > start:
            logprobs.append(token.get("logprob"))
        position += len(piece)
    known = [each for each in logprobs if each is not None and _PLACEHOLDER_LOGPROB < each < 1e-3]
    return known if len(known) == len(logprobs) else []
