"""Have the editor write each edit, and a neutral paraphrase of each item."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from pydantic import BaseModel, Field

from howhard.arrays import Floats
from howhard.features import PROPERTIES, item_features
from howhard.methods.ask import final_answer
from howhard.methods.edit.attempts import Attempt, Draft, Outcome
from howhard.methods.edit.claims import Claim
from howhard.methods.edit.originals import Originals
from howhard.methods.edit.planning import Flip, Plan
from howhard.methods.explain import Threshold, item_parts, show_item
from howhard.models import Caller, ModelSpec, Prompt, Stage, json_prompt, prompt_file, quote

Shape = TypeVar("Shape", bound=BaseModel)

EDITING, PARAPHRASING = "Editing", "Paraphrasing"
_SPARE_TOKENS = 600


class Edit(BaseModel):
    """The editor's reply."""

    plan: str = ""
    possible: bool
    question: str = ""
    choices: list[str] = []
    answer: str = ""
    aliases: list[str] = []

    # A model that is not held to the schema may well write the answer 18 as a number.
    model_config = {"coerce_numbers_to_str": True}


class Paraphrase(BaseModel):
    """The editor's reply when asked for the control."""

    question: str = Field(min_length=1)


@dataclass(frozen=True)
class Editor:
    """Writes the prompts for a plan. None of them says which way difficulty should move.

    Attributes
    ----------
    claims, labels
        Every hypothesis that can be edited, and their truth for the originals (items x claims).
    """

    originals: Originals
    claims: Sequence[Claim]
    labels: Floats

    def rewrite(self, plan: Plan, model: ModelSpec, caller: Caller) -> list[Attempt]:
        """Each item's edits, then its paraphrase."""
        prompts = [self.edit_prompt(row, flip) for row in plan for flip in plan[row]]
        controls = [self.paraphrase_prompt(row, flips) for row, flips in plan.items()]
        edits, paraphrases = caller.gather(
            (Stage(model, prompts, EDITING), Stage(model, controls, PARAPHRASING))
        )
        replies, attempts = iter(edits), []
        joint = _joint(self.originals.items.ids)
        for (row, flips), paraphrase in zip(plan.items(), paraphrases, strict=True):
            stem = self.originals.items.ids[row] + joint
            for number, flip in enumerate(flips, start=1):
                attempts.append(_edited(Attempt(f"{stem}edit{number}", row, flip), next(replies)))
            attempts.append(self._paraphrased(Attempt(f"{stem}paraphrase", row, None), paraphrase))
        return attempts

    def edit_prompt(self, row: int, flip: Flip) -> Prompt[Edit]:
        """Ask for one flip."""
        lines = [f"Make this statement {str(flip.satisfy).upper()}:", quote(flip.claim.sentence)]
        if flip.claim in self._measures:
            now = self._measures[flip.claim][row]
            lines.append(f"Code checks it, and measures {now:.4g} for this item.")
        if flip in self._typical:
            lines.append(
                f"Where it is {str(flip.satisfy).lower()}, a typical item measures "
                f"{self._typical[flip]:.4g}: come as near to that as is natural."
            )
        if others := [claim for claim in self.claims if claim != flip.claim]:
            lines += ["Where you can, leave these as they are:", self._statements(row, others)]
        return self._prompt("edit", row, lines, Edit)

    def paraphrase_prompt(self, row: int, flips: Sequence[Flip]) -> Prompt[Paraphrase]:
        """Ask for the control of an item's flips."""
        lines = ["Statements:", self._statements(row, [flip.claim for flip in flips])]
        return self._prompt("paraphrase", row, lines, Paraphrase)

    def _prompt(self, name: str, row: int, lines: list[str], shape: type[Shape]) -> Prompt[Shape]:
        item = show_item(self.originals.items, row)
        system = prompt_file(__package__, f"prompts/{name}.txt")
        user = "\n".join([item, "", *lines])
        return json_prompt(system, user, shape, max_tokens=_SPARE_TOKENS + len(item.encode()) // 2)

    def _statements(self, row: int, claims: Sequence[Claim]) -> str:
        truth = {0.0: " (now false)", 1.0: " (now true)"}
        holds = dict(zip(self.claims, self.labels[row].tolist(), strict=True))
        return quote("\n".join(f"- {each.sentence}{truth.get(holds[each], '')}" for each in claims))

    @cached_property
    def _measures(self) -> dict[Claim, Floats]:
        """What code counts for each built-in claim, since a model cannot guess how it counts."""
        names = {
            claim: rule.name
            for claim in self.claims
            if isinstance(rule := claim.hypothesis.rule, Threshold)
            and not PROPERTIES[rule.name].is_flag
        }
        items, language = self.originals.items, self.originals.language
        features = item_features(items, language=language, names=sorted(set(names.values())))
        return {claim: np.nan_to_num(features.column(name)) for claim, name in names.items()}

    @cached_property
    def _typical(self) -> dict[Flip, float]:
        """The median on each side. Barely crossing a threshold would test next to nothing."""
        sides = {
            Flip(claim, holds): self._measures[claim][self.labels[:, column] == holds]
            for column, claim in enumerate(self.claims)
            if claim in self._measures
            for holds in (False, True)
        }
        return {flip: np.sort(side)[side.size // 2] for flip, side in sides.items() if side.size}

    def _paraphrased(self, attempt: Attempt, reply: Paraphrase | None) -> Attempt:
        if reply is None:
            return attempt.rejected(Outcome.NO_REPLY)
        original = draft_of(self.originals, attempt.row)
        return replace(attempt, draft=replace(original, question=reply.question.strip()))


def draft_of(originals: Originals, row: int) -> Draft:
    """An unedited item's content."""
    items = originals.items
    answer = item_parts(items, row)["Reference answer"]
    return Draft(items.texts[row], answer, items.choices[row] or (), items.aliases[row][1:])


def _joint(ids: Sequence[str]) -> str:
    """What joins a source's id to its suffix, such that no new id is an old one."""
    joint = "-"
    while any(f"{joint}edit" in each or f"{joint}paraphrase" in each for each in ids):
        joint += "-"
    return joint


def _edited(attempt: Attempt, reply: Edit | None) -> Attempt:
    if reply is None:
        return attempt.rejected(Outcome.NO_REPLY)
    if not reply.possible:
        return attempt.rejected(Outcome.DECLINED, reply.plan)
    # An alias of a number or of a choice could only be a second, unchecked answer.
    is_text = not reply.choices and not any(map(str.isdigit, final_answer(reply.answer)))
    choices, aliases = _filled(reply.choices), _filled(reply.aliases) if is_text else []
    draft = Draft(reply.question.strip(), reply.answer.strip(), choices, aliases)
    return replace(attempt, draft=draft)


def _filled(texts: Sequence[str]) -> list[str]:
    return [text.strip() for text in texts if text.strip()]
