"""Questions, their candidate answers and their ratings, as far as the items bring them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.data.names import fold
from howhard.data.runs import is_run, open_run
from howhard.data.tables import TableSource
from howhard.errors import InputError
from howhard.methods.ask import final_answer
from howhard.methods.predict.qdaps import TOP_SCORE

_EXAMPLE = '[{"answer": "Lyon", "plausibility": 40}, ...]'


@dataclass(frozen=True)
class Candidate:
    """A wrong answer, with its plausibility from 0 to 100."""

    answer: str
    plausibility: float
    justification: str | None = None


@dataclass(frozen=True)
class Question:
    """An item as the model sees it.

    Attributes
    ----------
    text
        The question, with any choices.
    references
        The accepted answers in short, the main one first. Empty where none is known.
    options
        Its choices, less the right one where that is known.
    """

    text: str
    references: tuple[str, ...]
    options: tuple[str, ...] = ()


@dataclass
class Judgement:
    """What is known of one question. NaN and None stand for "not known".

    Attributes
    ----------
    relative
        The plausibilities come from comparisons, so only their ratios mean anything.
    best_answer
        For a question without a reference, the answer that the model holds to be right.
    flag
        What a reader should know about the candidates.
    """

    question: Question
    candidates: list[Candidate]
    rating: float
    reason: str | None = None
    uncertainty: float = np.nan
    relative: bool = False
    best_answer: str | None = None
    flag: str | None = None

    @property
    def plausibilities(self) -> Floats:
        """The candidates' scores."""
        return np.array([each.plausibility for each in self.candidates], dtype=np.float64)


def with_earlier_candidates(source: TableSource) -> TableSource:
    """A run of `predict` as items that bring its candidates. Any other source stays as it is."""
    if not is_run(source):
        return source
    run = open_run(source)
    # Pairwise scores would pass for levels of plausibility.
    if "candidates" not in run.tables or run.summary["settings"].get("asking") == "pairwise":
        return source
    entries = pl.struct("answer", "plausibility", "justification").alias("candidates")
    lists = run.tables["candidates"].group_by("item_id").agg(entries)
    items = run.items.drop("candidates", strict=False)
    return replace(run, rows=items.join(lists, on="item_id", how="left", maintain_order="left"))


def brings_judgements(items: Items) -> bool:
    """Whether the table has a column of candidates or of direct ratings."""
    return items.table.find("candidates", "direct_rating") not in (None, *items.columns.choices)


def as_given(items: Items) -> list[Judgement]:
    """What the items bring with them, which may be nothing."""
    parts = _questions(items), _given_candidates(items), _given_ratings(items).tolist()
    return [Judgement(*each) for each in zip(*parts, strict=True)]


def _questions(items: Items) -> list[Question]:
    questions = []
    parts = items.whole_texts(), items.options, items.aliases, items.reference_choices()
    for shown, options, aliases, right in zip(*parts, strict=True):
        if options and right is not None:
            wrong = (*options[:right], *options[right + 1 :])
            questions.append(Question(shown, (options[right],), wrong))
        else:
            references = tuple(filter(None, map(final_answer, aliases)))
            # With a reference that names no option, the wrong options cannot be told apart.
            questions.append(Question(shown, references, () if references else (*(options or ()),)))
    return questions


def _given_candidates(items: Items) -> list[list[Candidate]]:
    """The scored candidates that each item brings in a ``candidates`` column, if any."""
    column = items.table.find("candidates")
    if column is None or column in items.columns.choices:
        return [[] for _ in items.ids]
    lists = []
    for row, cell in enumerate(items.table.values(column)):
        try:
            if not isinstance(cell, list | None):
                raise ValueError("this is not a list")
            lists.append([_candidate(entry) for entry in cell or []])
        except ValueError as error:
            place = items.table.place(row, column)
            raise InputError(f"{place}: {error}. Write it as {_EXAMPLE}.") from None
    return lists


def _given_ratings(items: Items) -> Floats:
    """The rating from 0 to 100 that each item brings in a ``direct_rating`` column, or NaN."""
    column = items.table.find("direct_rating")
    if column is None:
        return np.full(len(items), np.nan)
    ratings = items.table.numbers(column).copy()
    if (outside := (ratings < 0) | (ratings > TOP_SCORE)).any():
        row = int(outside.argmax())
        raise InputError(
            f"{items.table.place(row, column)} is {ratings[row]:g}. Give a rating from 0 to 100."
        )
    if are_shares(ratings[~np.isnan(ratings)].tolist()):
        raise InputError(
            f"The column {column!r} of {items.table.origin} runs from 0 to 1. "
            "Multiply it by 100, since ratings run from 0 to 100."
        )
    return ratings


def are_shares(scores: Sequence[float]) -> bool:
    """Whether scores that should run to 100 seem to run from 0 to 1."""
    return any(0 < score < 1 for score in scores) and max(scores) <= 1


def _candidate(entry: Any) -> Candidate:
    if not isinstance(entry, dict):
        raise ValueError(f"the candidate {str(entry)[:40]!r} has no plausibility")
    fields = entry if "answer" in entry else {fold(name): entry[name] for name in entry}
    answer, score = fields.get("answer"), fields.get("plausibility")
    if answer is None or not (answer := str(answer).strip()):
        raise ValueError("a candidate has no answer")
    try:
        plausibility = float(str(score))
    except ValueError:
        plausibility = np.nan
    if not 0 <= plausibility <= TOP_SCORE:
        raise ValueError(f"the plausibility of {answer[:40]!r} is {score!r}, not 0 to 100")
    reason = fields.get("justification")
    return Candidate(answer, plausibility, str(reason) if reason else None)
