"""Ask a model which sentences are true of which items. It is never shown a difficulty."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, SkipValidation, create_model

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.errors import check_count
from howhard.methods.explain.llm.settings import LABELS_PER_CALL, MAX_PER_CALL
from howhard.methods.explain.llm.showing import show
from howhard.models import Caller, ModelSpec, Prompt, Reply, json_prompt, prompt_file, quote

LABELLING = "Labelling"
_TOKENS_EACH = 12
_SIZED_ITEMS = 100
_LONGEST_NOTES, _NOTES_TOKENS = 240, 160
_LABELS = {
    **dict.fromkeys(["yes", "y", "true", "1"], 1.0),
    **dict.fromkeys(["no", "n", "false", "0"], 0.0),
    "unknown": math.nan,
}


class Verdict(StrEnum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Sheet:
    """Items to label against sentences. A sheet with a new `sample` is not served from cache."""

    items: Items
    sentences: Sequence[str]
    sample: int = 0


@dataclass(frozen=True)
class Labeller:
    """A model that judges up to `per_call` sentences about one item in each call."""

    model: ModelSpec
    caller: Caller
    per_call: int = LABELS_PER_CALL

    def __post_init__(self) -> None:
        check_count("--labels-per-call", self.per_call, 1, MAX_PER_CALL)

    def fill(self, *sheets: Sheet, stage: str = LABELLING) -> list[Floats]:
        """The labels of each sheet, shaped (items, sentences), all asked in one batch round."""
        plans = [
            (index, columns, labelling_prompts(sheet.items, sentences, sheet.sample))
            for index, sheet in enumerate(sheets)
            for columns, sentences in self._calls(sheet.sentences)
        ]
        prompts = [prompt for _, _, of_call in plans for prompt in of_call]
        replies = iter(self.caller.ask(self.model, prompts, stage))
        labels = [np.full((len(sheet.items), len(sheet.sentences)), np.nan) for sheet in sheets]
        for index, columns, of_call in plans:
            for row in range(len(of_call)):
                labels[index][row, columns] = next(replies) or np.nan
        return labels

    def expect(self, stage: str, like: Sheet, items: int) -> None:
        """Tell a dry run that so many `items` will be labelled, each like those of a sheet."""
        calls = self._calls(like.sentences)
        sample = like.items.take(np.arange(min(len(like.items), _SIZED_ITEMS)))
        prompts = labelling_prompts(sample, calls[0][1])
        middle = sorted(prompts, key=lambda each: len(each.request.user))[len(prompts) // 2]
        self.caller.expect(self.model, middle, stage, items * len(calls))

    def _calls(self, sentences: Sequence[str]) -> list[tuple[slice, Sequence[str]]]:
        edges = np.linspace(0, len(sentences), math.ceil(len(sentences) / self.per_call) + 1)
        parts = map(slice, edges[:-1].round().astype(int), edges[1:].round().astype(int))
        return [(part, sentences[part]) for part in parts]


def label_items(
    items: Items,
    sentences: Sequence[str],
    model: ModelSpec,
    caller: Caller,
    *,
    per_call: int = LABELS_PER_CALL,
) -> Floats:
    """Have a language model decide which sentences are true of each item.

    Parameters
    ----------
    items
        The model sees each item's question, choices and reference answer, and nothing else.
    sentences
        Claims about one item, such as "Solving it requires converting units."
    per_call
        The most sentences to judge in one call.

    Returns
    -------
    Shape (items, sentences): 1 for yes, 0 for no, and NaN where the model could not tell or
    gave no usable reply.
    """
    return Labeller(model, caller, per_call).fill(Sheet(items, sentences))[0]


def labelling_prompts(
    items: Items, sentences: Sequence[str], sample: int = 0
) -> list[Prompt[list[float]]]:
    """A prompt for each item. The sentences are in the system text, which servers can reuse."""
    numbered = (f"{n}. {' '.join(each.split())}" for n, each in enumerate(sentences, start=1))
    system = prompt_file(__package__, "prompts/label.txt", statements=quote("\n".join(numbered)))
    shape, longest = _verdicts(len(sentences)), _NOTES_TOKENS + _TOKENS_EACH * len(sentences)
    return [
        _as_labels(json_prompt(system, show(items, row), shape, max_tokens=longest, sample=sample))
        for row in range(len(items))
    ]


def _as_labels(prompt: Prompt[BaseModel]) -> Prompt[list[float]]:
    def read(reply: Reply) -> list[float]:
        _notes, *entries = (entry for _, entry in prompt.read(reply))
        words = [str(entry).strip(" .").casefold() for entry in entries]
        if 2 * sum(word in _LABELS for word in words) <= len(words):
            raise ValueError("it gives no yes or no for half of the statements or more")
        return [_LABELS.get(word, math.nan) for word in words]

    return Prompt(prompt.request, read)


@cache
def _verdicts(count: int) -> type[BaseModel]:
    # An entry for every number, so that a skipped sentence can neither pass for "no" nor shift
    # the answers that follow it. One bad entry loses that label alone.
    notes = Field("", json_schema_extra={"maxLength": _LONGEST_NOTES})
    fields: dict[str, Any] = {"notes": (SkipValidation[str], notes)}
    for number in range(1, count + 1):
        fields[f"statement_{number}"] = (SkipValidation[Verdict], Field("", alias=str(number)))
    return create_model("Verdicts", __config__={"extra": "forbid"}, **fields)
