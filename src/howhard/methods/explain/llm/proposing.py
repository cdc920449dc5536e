"""The prompts that draft hypotheses from contrasts and refine the drafts."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.methods.explain.hypotheses import Hypothesis
from howhard.methods.explain.llm.contrasts import Contrast, spread
from howhard.methods.explain.llm.showing import show_example
from howhard.models import Prompt, Reply, json_prompt, prompt_file, quote

PER_ROUND = 5
SAMPLE_QUESTIONS = 30
LONGEST_SENTENCE = 500
_TOKENS_EACH = 120


class _Draft(BaseModel):
    # The bounds steer constrained decoding. They are not validated: an overlong list is usable.
    sentence: str = Field(json_schema_extra={"minLength": 20, "maxLength": 300})
    about: Literal["question", "answer"] = "question"


def proposing_prompt(
    items: Items, contrast: Contrast, turn: int, most: int, grouped: bool
) -> Prompt[list[Hypothesis]]:
    """Ask what separates the two sides of a contrast, from the angle whose turn it is.

    The rounds are asked at once and cannot see each other, so the angles keep them from all
    naming the most obvious property.
    """
    angles = prompt_file(__package__, "prompts/angles.txt").splitlines()
    if contrast.kind == "pair":
        pairs = enumerate(zip(contrast.harder, contrast.easier, strict=True), start=1)
        shown = [
            show_example(items, row, f"Pair {number}, {side}")
            for number, pair in pairs
            for side, row in zip(("harder", "easier"), pair, strict=True)
        ]
    else:
        sides = {"Harder": contrast.harder, "Easier": contrast.easier}
        shown = [
            show_example(items, row, f"{side} {number}")
            for side, rows in sides.items()
            for number, row in enumerate(rows, start=1)
        ]
    user = "\n\n".join([*shown, f"Angle: {angles[turn % len(angles)]}"])
    return _hypotheses_prompt("propose", user, min(PER_ROUND, most), grouped)


def refining_prompt(
    drafts: Mapping[Hypothesis, int], items: Items, difficulty: Floats, most: int, grouped: bool
) -> Prompt[list[Hypothesis]]:
    """Ask for at most `most` clear, single and distinct hypotheses from the counted drafts."""
    samples = spread(difficulty, min(SAMPLE_QUESTIONS, most))
    shown = [show_example(items, row, f"Sample {n}") for n, row in enumerate(samples, start=1)]
    listed = "\n".join(f"({times}) {draft.sentence}" for draft, times in drafts.items())
    parts = ["# Sample questions, from easiest to hardest", *shown, f"# Drafts\n{quote(listed)}"]
    return _hypotheses_prompt("refine", "\n\n".join(parts), most, grouped)


def _hypotheses_prompt(name: str, user: str, count: int, grouped: bool) -> Prompt[list[Hypothesis]]:
    standards = prompt_file(__package__, "prompts/standards.txt")
    if grouped:
        standards += "\n\n" + prompt_file(__package__, "prompts/grouped.txt")
    system = prompt_file(__package__, f"prompts/{name}.txt", standards=standards, count=count)
    prompt = json_prompt(system, user, _drafts(count), max_tokens=_TOKENS_EACH * count)

    def read(reply: Reply) -> list[Hypothesis]:
        hypotheses = [
            Hypothesis(" ".join(draft.sentence.split()), "model", draft.about)
            for draft in prompt.read(reply).hypotheses
            if len(draft.sentence.split()) > 1 and len(draft.sentence) <= LONGEST_SENTENCE
        ]
        if not hypotheses:
            raise ValueError("it holds no hypothesis")
        return list(dict.fromkeys(hypotheses))[:count]

    return Prompt(prompt.request, read)


@cache
def _drafts(count: int) -> type[Any]:
    bounded = Annotated[list[_Draft], Field(json_schema_extra={"minItems": 1, "maxItems": count})]
    return create_model("Drafts", hypotheses=bounded)
