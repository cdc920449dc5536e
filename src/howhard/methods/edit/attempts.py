"""An attempt to rewrite an item, and what can become of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import polars as pl

from howhard.methods.ask import Question
from howhard.methods.edit.planning import Flip


class Outcome(StrEnum):
    """The verdict on an attempt. All but the first are rejections."""

    ACCEPTED = "accepted"
    NO_REPLY = "no reply from the editor"
    DECLINED = "declined by the editor"
    QUESTION_UNCHANGED = "question unchanged"
    UNGRADABLE = "answer cannot be graded"
    NOT_FLIPPED = "property did not flip"
    UNCHECKED = "no reply from the checker"
    UNSOUND = "question unsound"
    CHANGED_TOO_MUCH = "changed too much"
    SOLUTION_ONLY = "only the solution changed"
    ANSWER_UNCONFIRMED = "answer not confirmed"
    NOT_NEEDED = "not needed"


@dataclass(frozen=True)
class Draft:
    """An item's content. A choice is named as the answer by its text."""

    question: str
    answer: str
    choices: Sequence[str] = ()
    aliases: Sequence[str] = ()


@dataclass(frozen=True)
class Attempt:
    """One rewrite of the item in `row`: an edit, or without a `flip` its paraphrase.

    Attributes
    ----------
    question
        The draft as the solvers will see it. A rejected attempt has none.
    outcome
        Stays `ACCEPTED` for as long as no check has rejected it.
    note
        The reason behind a rejection, where there is more to say.
    flipped
        Every claim whose truth is known to differ from the original's.
    """

    item_id: str
    row: int
    flip: Flip | None
    draft: Draft | None = None
    question: Question | None = None
    outcome: Outcome = Outcome.ACCEPTED
    note: str | None = None
    flipped: tuple[Flip, ...] = ()

    @property
    def accepted(self) -> bool:
        """Whether it has passed every check so far."""
        return self.outcome == Outcome.ACCEPTED

    @property
    def side_effects(self) -> list[Flip]:
        """The claims that it flipped without being asked to."""
        return [each for each in self.flipped if each != self.flip]

    def rejected(self, outcome: Outcome, note: str | None = None) -> Self:
        """The same attempt with a verdict against it."""
        return replace(self, question=None, outcome=outcome, note=note)


def drafts_frame(drafts: Sequence[Draft | None]) -> pl.DataFrame:
    """Drafts as the columns of an item file."""
    rows = [
        (each.question, each.answer, list(each.choices) or None, list(each.aliases) or None)
        if each
        else (None,) * 4
        for each in drafts
    ]
    texts = pl.List(pl.String)
    schema = {"question": pl.String(), "answer": pl.String(), "choices": texts, "aliases": texts}
    return pl.DataFrame(rows, schema=pl.Schema(schema), orient="row")
