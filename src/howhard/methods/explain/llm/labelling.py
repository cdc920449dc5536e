"""Ask a model which sentences are true of which items. It is never shown a difficulty."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, create_model

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.methods.explain.llm.settings import LABELS_PER_CALL
from howhard.methods.explain.llm.showing import show
from howhard.models import Caller, ModelSpec, Prompt, Reply, json_prompt, prompt_file, quote

STAGE = "Labelling"
_TOKENS_EACH = 12
_SYNONYMS = {"true": "yes", "1": "yes", "y": "yes", "false": "no", "0": "no", "n": "no"}


class Verdict(StrEnum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


_LABELS = {Verdict.YES: 1.0, Verdict.NO: 0.0, Verdict.UNKNOWN: math.nan}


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

    def fill(self, *sheets: Sheet) -> list[Floats]:
        """The labels of each sheet, shaped (items, sentences), all asked in one batch round."""
        plans = [
            (index, columns, labelling_prompts(sheet.items, sentences, sheet.sample))
            for index, sheet in enumerate(sheets)
            for columns, sentences in self._calls(sheet.sentences)
        ]
        prompts = [prompt for _, _, of_call in plans for prompt in of_call]
        replies = iter(self.caller.ask(self.model, prompts, STAGE))
        labels = [np.full((len(sheet.items), len(sheet.sentences)), np.nan) for sheet in sheets]
        for index, columns, of_call in plans:
            for row in range(len(of_call)):
                labels[index][row, columns] = next(replies) or np.nan
        return labels

    def calls_per_item(self, sentences: int) -> int:
        """How many calls one item takes."""
        return math.ceil(sentences / self.per_call)

    def _calls(self, sentences: Sequence[str]) -> list[tuple[slice, Sequence[str]]]:
        edges = np.linspace(0, len(sentences), self.calls_per_item(len(sentences)) + 1)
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
    shape, longest = _verdicts(len(sentences)), _TOKENS_EACH * (len(sentences) + 2)
    return [
        _as_labels(json_prompt(system, show(items, row), shape, max_tokens=longest, sample=sample))
        for row in range(len(items))
    ]


def _as_labels(prompt: Prompt[BaseModel]) -> Prompt[list[float]]:
    def read(reply: Reply) -> list[float]:
        return [_LABELS[verdict] for _, verdict in prompt.read(reply)]

    return Prompt(prompt.request, read)


@cache
def _verdicts(count: int) -> type[BaseModel]:
    # An entry for every number, so that a skipped sentence can neither pass for "no" nor shift
    # the answers that follow it.
    fields: dict[str, Any] = {
        f"statement_{n}": Annotated[Verdict, BeforeValidator(_plain), Field(alias=str(n))]
        for n in range(1, count + 1)
    }
    return create_model("Verdicts", __config__={"extra": "forbid"}, **fields)


def _plain(value: object) -> str:
    word = str(value).strip(" .").casefold()
    return _SYNONYMS.get(word, word)
