"""The judge's prompts."""

import os
from collections.abc import Mapping
from pathlib import Path

from howhard.data.formats.text import read_text
from howhard.data.items import Items
from howhard.data.scales import CEFR, Scale
from howhard.errors import InputError
from howhard.models import Choice, Prompt, choice_prompt, prompt_file, quote

Rubric = str | os.PathLike[str] | Mapping[str, str]

LONGEST_RUBRIC = 100_000


def criteria_for(scale: Scale, rubric: Rubric | None, encoding: str | None = None) -> str:
    """What the judge is told about the levels: the user's rubric, or else our own wording."""
    if rubric is None:
        return prompt_file(
            __package__, f"prompts/{'cefr' if scale.levels == CEFR else 'general'}.txt"
        )
    if isinstance(rubric, Mapping):
        return _described_levels(scale, {str(level): text for level, text in rubric.items()})
    if not os.path.isfile(rubric):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InputError(
            f"The rubric {str(rubric)[:80]!r} is not a file. Save its text, and name that file."
        )
    text = read_text(Path(rubric), encoding).strip()
    if not 0 < len(text) <= LONGEST_RUBRIC:
        raise InputError(
            f"The rubric {rubric} has {len(text):,} characters. "
            f"Describe the levels in 1 to {LONGEST_RUBRIC:,}."
        )
    return text


def judge_prompts(items: Items, scale: Scale, criteria: str) -> list[Prompt[Choice]]:
    """One prompt for each item, which shows its text and choices, and no other column."""
    levels = ", ".join(scale.levels)
    system = prompt_file(__package__, "prompts/judge.txt", levels=levels, criteria=criteria)
    closing = f"Reply with exactly one of: {levels}."
    if not any(" " in level for level in scale.levels):
        # Small models that no schema holds would otherwise go on to recite the level's criteria.
        closing += " Answer in one word."
    texts = items.whole_texts()
    return [choice_prompt(system, f"{quote(text)}\n{closing}", scale.levels) for text in texts]


def _described_levels(scale: Scale, descriptions: Mapping[str, str]) -> str:
    if not descriptions or descriptions.keys() - set(scale.levels):
        raise InputError(
            f"The rubric describes {list(descriptions)}, but the scale is {list(scale.levels)}. "
            "Use the scale's levels as its keys."
        )
    described = (level for level in scale.levels if level in descriptions)
    return "\n".join(f"{level}: {descriptions[level]}" for level in described)
