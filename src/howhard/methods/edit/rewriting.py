"""Have the editor write each edit, and a neutral paraphrase of each item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import BaseModel, Field

from howhard.arrays import Floats
from howhard.features import item_features
from howhard.methods.edit.attempts import Attempt, Draft, Outcome
from howhard.methods.edit.claims import Claim
from howhard.methods.edit.originals import Originals
from howhard.methods.edit.planning import Flip
from howhard.methods.explain import Threshold, item_parts, show_item
from howhard.models import Caller, ModelSpec, Prompt, Stage, json_prompt, prompt_file, quote

Shape = TypeVar("Shape", bound=BaseModel)

_SPARE_TOKENS = 600


class Edit(BaseModel):
    """The editor's reply."""

    plan: str = Field(max_length=600)
    possible: bool
    question: str
    choices: list[str] = []
    answer: str
    aliases: list[str] = []


class Paraphrase(BaseModel):
    """The editor's reply when asked for the control."""

    question: str = Field(min_length=1)


@dataclass(frozen=True)
class Editor:
    """Writes the prompts for one plan. None of them says which way difficulty should move.

    Attributes
    ----------
    claims, labels
        Every hypothesis under test, and their truth for the originals (items x claims).
    """

    originals: Originals
    claims: Sequence[Claim]
    labels: Floats

    def rewrite(
        self, plan: Mapping[int, Sequence[Flip]], model: ModelSpec, caller: Caller
    ) -> list[Attempt]:
        """Each item's edits, then its paraphrase."""
        counts = self._counts()
        prompts = [self.edit_prompt(row, flip, counts) for row in plan for flip in plan[row]]
        controls = [self.paraphrase_prompt(row, flips) for row, flips in plan.items()]
        edits, paraphrases = caller.gather(
            (Stage(model, prompts, "Editing"), Stage(model, controls, "Paraphrasing"))
        )
        replies, attempts = iter(edits), []
        for (row, flips), paraphrase in zip(plan.items(), paraphrases, strict=True):
            source = self.originals.items.ids[row]
            for number, flip in enumerate(flips, start=1):
                attempts.append(_edited(Attempt(f"{source}-edit{number}", row, flip), next(replies)))
            attempts.append(self._paraphrased(Attempt(f"{source}-paraphrase", row, None), paraphrase))
        return attempts

    def edit_prompt(
        self, row: int, flip: Flip, counts: Mapping[Claim, Floats] | None = None
    ) -> Prompt[Edit]:
        """Ask for one flip."""
        lines = [f"Make this statement {str(flip.satisfy).upper()}:", quote(flip.claim.sentence)]
        if counts and flip.claim in counts:
            lines.append(f"Code checks it, and measures {counts[flip.claim][row]:.3g} at present.")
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

    def _counts(self) -> dict[Claim, Floats]:
        """What code measures for each built-in claim, since a model cannot guess how it counts."""
        rules = {claim: claim.hypothesis.rule for claim in self.claims}
        names = {claim: rule.name for claim, rule in rules.items() if isinstance(rule, Threshold)}
        features = item_features(
            self.originals.items,
            language=self.originals.language,
            names=list(dict.fromkeys(names.values())),
        )
        return {claim: features.column(name) for claim, name in names.items()}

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


def _edited(attempt: Attempt, reply: Edit | None) -> Attempt:
    if reply is None:
        return attempt.rejected(Outcome.NO_REPLY)
    if not reply.possible:
        return attempt.rejected(Outcome.DECLINED, reply.plan)
    choices, aliases = ([e.strip() for e in texts if e.strip()] for texts in (reply.choices, reply.aliases))
    draft = Draft(reply.question.strip(), reply.answer.strip(), choices, aliases)
    return replace(attempt, draft=draft)
