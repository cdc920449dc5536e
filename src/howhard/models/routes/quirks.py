"""What a server will not take, known beforehand or learnt from its error messages."""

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

_REFUSALS = (
    ("temperature", r"temperature", Quirk.NO_TEMPERATURE),
    ("logprobs", r"log.?prob", Quirk.NO_LOGPROBS),
    ("max_tokens", r"max_tokens", Quirk.NO_MAX_TOKENS),
    ("max_completion_tokens", r"max_completion_tokens", Quirk.NO_MAX_COMPLETION_TOKENS),
    ("response_format", r"response.?format|schema|structured.?output|grammar", Quirk.NO_SCHEMA),
    ("messages", r"system.{0,20}(role|message|prompt)|developer instr|'system'", Quirk.NO_SYSTEM),
)


def batch_quirks(model: str) -> frozenset[Quirk]:
    """Learning from an error costs a batch round, so OpenAI's reasoning models go by name."""
    reasoning = {Quirk.THINKS, Quirk.NO_TEMPERATURE, Quirk.NO_LOGPROBS}
    return KNOWN_QUIRKS["openai"].union(reasoning if re.match(r"o\d|gpt-[5-9]", model) else ())


def refused_quirk(message: str, body: Mapping[str, Any]) -> Quirk | None:
    """The quirk that an error message reveals about the body that was sent."""
    for field, pattern, quirk in _REFUSALS:
        if field in body and re.search(pattern, message, re.IGNORECASE):
            return quirk
    return None
