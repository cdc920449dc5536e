"""Accept or reject each rewrite: first by code, then by a model that solves it afresh."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import BaseModel

from howhard.data.items import read_items
from howhard.methods.ask import Question, Verdict, gradable, grade
from howhard.methods.edit.attempts import Attempt, Draft, Outcome, drafts_frame
from howhard.methods.edit.claims import Claim
from howhard.methods.edit.originals import Originals
from howhard.methods.edit.planning import Flip, Plan
from howhard.methods.edit.rewriting import draft_of
from howhard.methods.explain import label_by_rule
from howhard.models import Caller, ModelSpec, Prompt, json_prompt, prompt_file, quote

CHECKING = "Checking"
_CHECK_TOKENS = 1500


class Check(BaseModel):
    """The checker's reply."""

    working: str
    answer: str
    sound: bool
    relation: Literal["reworded", "changed", "unrelated"]
    statements: list[Literal["gained", "lost", "same"]]

    model_config = {"coerce_numbers_to_str": True}


@dataclass(frozen=True)
class Checker:
    """Checks the rewrites of a plan, and notes which of the `watched` claims each one flips."""

    originals: Originals
    watched: Sequence[Claim]

    def check(
        self, attempts: Sequence[Attempt], plan: Plan, model: ModelSpec, caller: Caller
    ) -> list[Attempt]:
        """Give each attempt its verdict. Only those that code lets through cost a call."""
        checked = _without_idle_paraphrases(self._by_code(attempts))
        asked = {at: each.question for at, each in enumerate(checked) if each.question}
        rows = [checked[at].row for at in asked]
        prompts = [
            self.prompt(row, new, plan[row]) for row, new in zip(rows, asked.values(), strict=True)
        ]
        replies = caller.ask(model, prompts, CHECKING)
        for (at, question), row, reply in zip(asked.items(), rows, replies, strict=True):
            checked[at] = _by_model(checked[at], question, self._to_read(plan[row]), reply)
        return checked

    def prompt(self, row: int, new: Question, flips: Sequence[Flip]) -> Prompt[Check]:
        """Ask for a fresh solution and a comparison.

        An item's edits and its paraphrase get the same statements and no key, so the checker
        cannot tell what a rewrite was meant to do.
        """
        sentences = [_for_the_checker(claim) for claim in self._to_read(flips)]

        def covers_every_statement(check: Check) -> None:
            if sentences and len(check.statements) != len(sentences):
                raise ValueError(f"it does not judge exactly {len(sentences)} statements")

        parts = {
            "Original question": self.originals.questions[row].text,
            "New question": new.text,
            "Statements": "\n".join(f"{n}. {each}" for n, each in enumerate(sentences, start=1)),
        }
        user = "\n\n".join(f"{title}:\n{quote(text)}" for title, text in parts.items() if text)
        system = prompt_file(__package__, "prompts/check.txt")
        return json_prompt(system, user, Check, covers_every_statement, max_tokens=_CHECK_TOKENS)

    def _to_read(self, flips: Sequence[Flip]) -> list[Claim]:
        on_solution = {flip.claim for flip in flips if flip.claim.on_solution}
        return [claim for claim in self.watched if not claim.by_code or claim in on_solution]

    def _by_code(self, attempts: Sequence[Attempt]) -> list[Attempt]:
        checked = list(attempts)
        drafts = {at: attempt.draft for at, attempt in enumerate(attempts) if attempt.draft}
        if not drafts:
            return checked
        before = [draft_of(self.originals, attempts[at].row) for at in drafts]
        old, new = (
            read_items(drafts_frame(each), need_text=False) for each in (before, [*drafts.values()])
        )
        hypotheses, language = [each.hypothesis for each in self.watched], self.originals.language
        moves = label_by_rule(hypotheses, new, language) - label_by_rule(hypotheses, old, language)
        for at, original, question, moved in zip(drafts, before, gradable(new), moves, strict=True):
            flipped = np.flatnonzero(np.abs(moved) == 1).tolist()
            flips = tuple(Flip(self.watched[column], bool(moved[column] > 0)) for column in flipped)
            attempt = replace(attempts[at], flipped=flips)
            checked[at] = _by_code(attempt, drafts[at], original, question)
        return checked


def _for_the_checker(claim: Claim) -> str:
    """A checker that sees no key takes "the reference answer" for the final answer alone."""
    subject = "The written solution, counting all its working,"
    named = claim.sentence.replace("The reference answer", subject, 1)
    return named if claim.on_solution else claim.sentence


def _without_idle_paraphrases(attempts: Sequence[Attempt]) -> list[Attempt]:
    edited = {attempt.row for attempt in attempts if attempt.flip and attempt.accepted}
    return [
        each.rejected(Outcome.NOT_NEEDED) if each.accepted and each.row not in edited else each
        for each in attempts
    ]


def _by_code(attempt: Attempt, new: Draft, old: Draft, question: Question | str) -> Attempt:
    if not new.question or _wording(new) == _wording(old):
        return attempt.rejected(Outcome.QUESTION_UNCHANGED)
    if isinstance(question, str):
        return attempt.rejected(Outcome.UNGRADABLE, question.partition(". ")[0])
    if attempt.flip and attempt.flip.claim.by_code and attempt.flip not in attempt.flipped:
        return attempt.rejected(Outcome.NOT_FLIPPED, "as measured by code")
    return replace(attempt, question=question)


def _by_model(
    attempt: Attempt, question: Question, claims: Sequence[Claim], check: Check | None
) -> Attempt:
    if check is None:
        return attempt.rejected(Outcome.UNCHECKED)
    moves = dict(zip(claims, check.statements, strict=False))
    seen = [Flip(claim, move == "gained") for claim, move in moves.items() if move != "same"]
    # "More steps" need not cross a threshold, so for an edit's other rules code has the last word.
    noted = [each for each in seen if not (attempt.flip and each.claim.by_code)]
    attempt = replace(attempt, flipped=tuple(dict.fromkeys([*attempt.flipped, *noted])))
    if fault := _fault(attempt.flip, check, moves, seen):
        return attempt.rejected(*fault)
    if grade(f"Answer: {check.answer}", question.key) != Verdict.RIGHT:
        return attempt.rejected(Outcome.ANSWER_UNCONFIRMED, f"the checker answered {check.answer}")
    return attempt


def _fault(
    flip: Flip | None, check: Check, moves: Mapping[Claim, str], seen: Sequence[Flip]
) -> tuple[Outcome, str | None] | None:
    if not check.sound:
        return Outcome.UNSOUND, check.working
    if check.relation == "unrelated" or (flip is None and check.relation != "reworded"):
        return Outcome.CHANGED_TOO_MUCH, None
    if flip and flip.claim.on_solution and check.relation == "reworded":
        return Outcome.SOLUTION_ONLY, None
    if flip and flip.claim in moves and flip not in seen:
        return Outcome.NOT_FLIPPED, "as judged by the checker"
    return None


def _wording(draft: Draft) -> list[str]:
    return " ".join([draft.question, *draft.choices]).casefold().split()
