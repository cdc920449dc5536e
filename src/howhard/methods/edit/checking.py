"""Accept or reject each rewrite: first by code, then by a model that solves it afresh."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel

from howhard.data.items import read_items
from howhard.methods.ask import Question, Verdict, gradable, grade
from howhard.methods.edit.attempts import Attempt, Draft, Outcome, drafts_frame
from howhard.methods.edit.claims import Claim
from howhard.methods.edit.originals import Originals
from howhard.methods.edit.planning import Flip
from howhard.methods.edit.rewriting import draft_of
from howhard.methods.explain import label_by_rule
from howhard.models import Caller, ModelSpec, Prompt, json_prompt, prompt_file, quote

_CHECK_TOKENS = 1500


class Check(BaseModel):
    """The checker's reply."""

    working: str
    answer: str
    sound: bool
    relation: Literal["reworded", "changed", "unrelated"]
    statements: list[Literal["gained", "lost", "same"]]


def check_by_code(
    attempts: Sequence[Attempt], originals: Originals, watched: Sequence[Claim]
) -> list[Attempt]:
    """Reject what needs no model to reject, and note which `watched` rules each rewrite flips."""
    drafts = {at: attempt.draft for at, attempt in enumerate(attempts) if attempt.draft}
    if not drafts:
        return list(attempts)
    before = [draft_of(originals, attempts[at].row) for at in drafts]
    old, new = (read_items(drafts_frame(d), need_text=False) for d in (before, [*drafts.values()]))
    hypotheses = [claim.hypothesis for claim in watched]
    flipped = np.abs(np.subtract(*(label_by_rule(hypotheses, i, originals.language) for i in (old, new))))
    checked = list(attempts)
    for at, original, question, flips in zip(drafts, before, gradable(new), flipped, strict=True):
        changed = tuple(watched[column].sentence for column in np.flatnonzero(flips == 1))
        checked[at] = _by_code(replace(attempts[at], changed=changed), drafts[at], original, question)
    return without_idle_paraphrases(checked)


def check_by_model(
    attempts: Sequence[Attempt],
    originals: Originals,
    plan: Mapping[int, Sequence[Flip]],
    model: ModelSpec,
    caller: Caller,
) -> list[Attempt]:
    """Have the checker solve and compare each surviving rewrite, seeing no answer or direction."""
    cases = {
        at: (attempt.question, _to_read([attempt.flip] if attempt.flip else plan[attempt.row]))
        for at, attempt in enumerate(attempts)
        if attempt.accepted and attempt.question
    }
    prompts = [
        check_prompt(originals.questions[attempts[at].row], *case) for at, case in cases.items()
    ]
    checked = list(attempts)
    for (at, case), check in zip(cases.items(), caller.ask(model, prompts, "Checking"), strict=True):
        checked[at] = _by_model(attempts[at], *case, check)
    return checked


def check_prompt(original: Question, new: Question, sentences: Sequence[str]) -> Prompt[Check]:
    """Ask for a fresh solution and a comparison."""

    def covers_every_statement(check: Check) -> None:
        if sentences and len(check.statements) != len(sentences):
            raise ValueError(f"it does not judge exactly {len(sentences)} statements")

    numbered = "\n".join(f"{number}. {each}" for number, each in enumerate(sentences, start=1))
    parts = {"Original question": original.text, "New question": new.text, "Statements": numbered}
    user = "\n\n".join(f"{title}:\n{quote(text)}" for title, text in parts.items() if text)
    system = prompt_file(__package__, "prompts/check.txt")
    return json_prompt(system, user, Check, covers_every_statement, max_tokens=_CHECK_TOKENS)


def without_idle_paraphrases(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Set aside the paraphrases of items that have no edit left, so that they cost no call."""
    edited = {attempt.row for attempt in attempts if attempt.flip and attempt.accepted}
    return [
        each.rejected(Outcome.NOT_NEEDED) if each.accepted and each.row not in edited else each
        for each in attempts
    ]


def _to_read(flips: Sequence[Flip]) -> list[str]:
    return [flip.claim.sentence for flip in flips if flip.claim.needs_reader]


def _by_code(attempt: Attempt, new: Draft, old: Draft, question: Question | str) -> Attempt:
    if not new.question or _wording(new) == _wording(old):
        return attempt.rejected(Outcome.QUESTION_UNCHANGED)
    if isinstance(question, str):
        return attempt.rejected(Outcome.UNGRADABLE, question.partition(". ")[0])
    claim = attempt.flip.claim if attempt.flip else None
    if claim and claim.hypothesis.rule and claim.sentence not in attempt.changed:
        return attempt.rejected(Outcome.NOT_FLIPPED, "as measured by code")
    return replace(attempt, question=question)


def _by_model(
    attempt: Attempt, question: Question, sentences: Sequence[str], check: Check | None
) -> Attempt:
    if check is None:
        return attempt.rejected(Outcome.UNCHECKED)
    if not check.sound:
        return attempt.rejected(Outcome.UNSOUND, check.working)
    flip, moves = attempt.flip, dict(zip(sentences, check.statements, strict=False))
    if check.relation == "unrelated" or (flip is None and check.relation != "reworded"):
        return attempt.rejected(Outcome.CHANGED_TOO_MUCH)
    if flip and flip.claim.on_solution and check.relation == "reworded":
        return attempt.rejected(Outcome.SOLUTION_ONLY)
    if flip and moves and moves[flip.claim.sentence] != ("gained" if flip.satisfy else "lost"):
        return attempt.rejected(Outcome.NOT_FLIPPED, "as judged by the checker")
    if grade(f"Answer: {check.answer}", question.key) != Verdict.RIGHT:
        return attempt.rejected(Outcome.ANSWER_UNCONFIRMED, f"the checker answered {check.answer}")
    moved = (sentence for sentence, move in moves.items() if move != "same")
    return replace(attempt, changed=tuple(dict.fromkeys([*attempt.changed, *moved])))


def _wording(draft: Draft) -> list[str]:
    return " ".join([draft.question, *draft.choices]).casefold().split()
