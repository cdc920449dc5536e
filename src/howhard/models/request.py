"""What is sent to a language model, what comes back, and the Protocol for your own model."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Request:
    """One call to a language model.

    Attributes
    ----------
    system, user
        The text that is the same for many calls, and the text that varies.
    schema
        A JSON schema that the reply must follow, if any.
    choices
        The only replies allowed, if the reply is one of a fixed set.
    pattern
        A regular expression for the reply. Only ``hf/`` models are held to it.
    scored
        Whether the log-probability of the whole reply is wanted.
    max_tokens
        The longest reply wanted.
    temperature
        0 for the likeliest reply. Left out for providers that refuse it.
    sample
        Tells deliberate repeats apart: requests that are equal in this too are made once.
    attempt
        How many unusable replies this request has had.
    """

    system: str
    user: str
    schema: Mapping[str, Any] | None = None
    choices: tuple[str, ...] = ()
    pattern: str | None = None
    scored: bool = False
    max_tokens: int = 512
    temperature: float = 0.0
    sample: int = 0
    attempt: int = 0

    @cached_property
    def key(self) -> str:
        """A digest of every field."""
        form = (self.schema, self.choices, self.pattern, self.scored)
        sampling = (int(self.max_tokens), float(self.temperature), int(self.sample), self.attempt)
        return digest(self.system, self.user, *form, *sampling)

    @property
    def estimated_tokens(self) -> int:
        """The rough length of the input, for plans; a model's own tokenizer may differ."""
        schema = json.dumps(self.schema) if self.schema else ""
        return len((self.system + self.user + schema).encode()) // CHARACTERS_PER_TOKEN + 1


@dataclass(frozen=True)
class Reply:
    """A model's answer to one request.

    Attributes
    ----------
    text
        The answer, without any reasoning that the model marked as such.
    logprob
        The natural log-probability of the whole chosen label, or of a ``scored`` reply.
    cut_off
        Whether the reply ended at ``max_tokens``.
    input_tokens, output_tokens
        As the model counted them; 0 where it did not.
    logprob_tokens
        How many tokens `logprob` covers, if not all of the output: it leaves out reasoning.
    """

    text: str
    logprob: float | None = None
    cut_off: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    logprob_tokens: int | None = None


@dataclass(frozen=True)
class Failure:
    """A call that gave no reply; ``final`` if asking again cannot help."""

    reason: str
    final: bool = False
    input_tokens: int = 0
    output_tokens: int = 0


class LanguageModel(Protocol):
    """A model of your own, accepted wherever a model's name is.

    Its replies are kept on disk only if it also has a ``cache_key`` string, which you change
    whenever its behaviour changes.
    """

    @property
    def name(self) -> str:
        """What results call this model."""

    def reply(self, request: Request, /) -> str | Reply:
        """Answer one request."""


ModelSpec = str | LanguageModel


def model_name(model: ModelSpec) -> str:
    """The name to record for a model."""
    return model if isinstance(model, str) else model.name


def digest(*values: object) -> str:
    """A short, stable fingerprint of JSON values, for cache keys."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]
