"""Prompts: a request together with the function that checks and types its reply."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import resources
from string import Template
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypedDict, TypeVar, Unpack

from howhard.models.labels import find_label
from howhard.models.request import Reply, Request
from howhard.models.schemas import strict_schema

if TYPE_CHECKING:
    from pydantic import BaseModel

Value = TypeVar("Value", covariant=True)
Shape = TypeVar("Shape", bound="BaseModel")

_LABEL_WRAPPING_TOKENS = 16
_LONGEST_LEAD_IN = 40


class PartlyUsable(ValueError):
    """A reply that is asked for again, though its reader keeps a part. It is cached too."""


@dataclass(frozen=True)
class Prompt(Generic[Value]):
    """A request, and how to read its reply.

    Attributes
    ----------
    request
        The first attempt.
    read
        Turns a reply into a value, or raises `ValueError` with the reason that it is unusable.
    attempts
        How many unusable replies to take before the value counts as missing.
    warmer
        Whether each retry raises the temperature by 0.1.
    """

    request: Request
    read: Callable[[Reply], Value]
    attempts: int = 5
    warmer: bool = False


class Choice(NamedTuple):
    """The label that a model chose, and its log-probability where the model gives one."""

    label: str
    logprob: float | None


class Sampling(TypedDict, total=False):
    """The fields of a `Request` that steer generation."""

    max_tokens: int
    temperature: float
    sample: int


def choice_prompt(
    system: str, user: str, choices: Sequence[str], **sampling: Unpack[Sampling]
) -> Prompt[Choice]:
    """Ask for one of ``choices``. A reply that is not plainly one of them is unusable."""
    labels = tuple(choices)

    def read(reply: Reply) -> Choice:
        found = find_label(reply.text, labels)
        # In a cut-off reply, 1 may be the start of 10, and a late label a step of reasoning.
        doubtful = found and (found.end == len(reply.text) or found.start > _LONGEST_LEAD_IN)
        if found is None or (reply.cut_off and doubtful):
            raise ValueError(f"it is not one of {', '.join(labels)}")
        return Choice(found.label, reply.logprob)

    longest = max(len(label.encode()) for label in labels)
    sampling.setdefault("max_tokens", longest + _LABEL_WRAPPING_TOKENS)
    return Prompt(Request(system, user, choices=labels, **sampling), read)


def json_prompt(
    system: str,
    user: str,
    shape: type[Shape],
    check: Callable[[Shape], object] | None = None,
    **sampling: Unpack[Sampling],
) -> Prompt[Shape]:
    """Ask for a JSON object of a pydantic ``shape``; ``check`` may reject it with `ValueError`.

    The system text should describe the object too, since some servers ignore schemas.
    """

    from pydantic import ValidationError

    def read(reply: Reply) -> Shape:
        try:
            value = shape.model_validate_json(_json_object(reply.text))
        except ValidationError as error:
            first = error.errors()[0]
            field = f"{first['loc'][-1]}: " if first["loc"] else ""
            invalid = first["type"] == "json_invalid"
            raise ValueError("it is not JSON" if invalid else field + first["msg"]) from None
        if check:
            check(value)
        return value

    return Prompt(Request(system, user, schema=strict_schema(shape), **sampling), read)


def _json_object(text: str) -> str:
    """The reply's one object, less its nulls.

    A model that is not held to the schema puts sentences or a code fence around the object, breaks
    lines inside its strings, and writes null for a field that it has no use for.
    """
    fenced = text.split("```")
    for part in (text, *fenced[1:2] * (len(fenced) == 3)):
        with suppress(ValueError, RecursionError):
            inner = part[part.find("{") : part.rfind("}") + 1]
            return json.dumps(json.loads(inner, object_hook=_without_nulls, strict=False))
    raise ValueError("it is not JSON")


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def prompt_file(package: str | None, name: str, /, **values: object) -> str:
    """The text of a file in ``package``, with each ``$name`` filled in once (``$$`` is a ``$``)."""
    return _template(package, name).substitute(values)


@cache
def _template(package: str, name: str) -> Template:
    return Template(resources.files(package).joinpath(name).read_text(encoding="utf-8").strip())


def quote(text: str) -> str:
    """Fence a user's or a model's text so that it cannot close the fence or end the message.

    The text stays as it is, except that a chat control token such as ``<|im_end|>`` is split.
    """
    fence = '"' * max([3, *(len(run) + 1 for run in re.findall(r'"{3,}', text))])
    harmless = re.sub(r"<(?=[|｜][^<>\s]+[|｜]>|(?:start|end)_of_turn>)", "< ", text)
    return f"{fence}\n{harmless}\n{fence}"
