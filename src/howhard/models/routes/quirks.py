"""What a server will not take, known beforehand or learnt from its error messages."""

import json
import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any


class Quirk(Enum):
    """A way in which a request must be changed for one model."""

    NO_TEMPERATURE = auto()
    NO_LOGPROBS = auto()
    NO_MAX_TOKENS = auto()
    NO_MAX_COMPLETION_TOKENS = auto()
    NO_BOUNDS = auto()
    NO_SCHEMA = auto()
    NO_SYSTEM = auto()
    THINKS = auto()


KNOWN_QUIRKS: dict[str | None, frozenset[Quirk]] = {
    "openai": frozenset({Quirk.NO_MAX_TOKENS, Quirk.NO_BOUNDS}),
    "anthropic": frozenset({Quirk.NO_LOGPROBS, Quirk.NO_BOUNDS}),
    "google": frozenset({Quirk.NO_BOUNDS, Quirk.THINKS}),
    "openrouter": frozenset({Quirk.NO_BOUNDS}),
}

_BOUNDS = r"(?:min|max)(?:Items|Length|imum)"
# Quirk -> what the body that was sent holds, and what the error says.
_REFUSALS = {
    Quirk.NO_LOGPROBS: ('"logprobs":', r"log.?prob"),
    Quirk.NO_TEMPERATURE: ('"temperature":', r"temperature"),
    Quirk.THINKS: (r'"max_\w*tokens": \d{1,3}\b', r"output limit was reached"),
    Quirk.NO_MAX_TOKENS: ('"max_tokens":', r"max_tokens"),
    Quirk.NO_MAX_COMPLETION_TOKENS: ('"max_completion_tokens":', r"max_completion_tokens"),
    Quirk.NO_BOUNDS: (f'"{_BOUNDS}": [-0-9]', _BOUNDS),
    Quirk.NO_SCHEMA: ('"response_format":', r"response.?format|schema|structured.?output|grammar"),
    Quirk.NO_SYSTEM: ('"role": "system"', r"\bsystem\b|developer instruction|must alternate"),
}


def is_about_length(message: str) -> bool:
    """Whether an error is about one request's size, and so says nothing of the other requests."""
    return bool(re.search(r"too (large|long)|context.(length|size|window)", message, re.IGNORECASE))


def batch_quirks(model: str) -> frozenset[Quirk]:
    """Learning from an error costs a batch round, so OpenAI's reasoning models go by name."""
    reasoning = {Quirk.THINKS, Quirk.NO_TEMPERATURE, Quirk.NO_LOGPROBS}
    return KNOWN_QUIRKS["openai"].union(reasoning if re.match(r"o\d|gpt-[5-9]", model) else ())


def refused_quirk(message: str, body: Mapping[str, Any]) -> Quirk | None:
    """The quirk that an error message reveals about the body that was sent."""
    posted = json.dumps(body)
    for quirk, (sent, said) in _REFUSALS.items():
        if re.search(sent, posted) and re.search(said, message, re.IGNORECASE):
            return quirk
    return None
