"""Get each question's direct rating and scored candidates: as given, or from a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any, Literal, get_args

import numpy as np

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.errors import InputError
from howhard.methods.predict.candidates import (
    Candidate,
    Question,
    given_candidates,
    given_ratings,
    questions_of,
)
from howhard.methods.predict.qdaps import TOP_SCORE
from howhard.models import Caller, Choice, ModelSpec, Stage
from howhard.stats.bradley_terry import bradley_terry

Way = Literal["listwise", "pointwise", "pairwise"]

DEFAULT_CANDIDATES = 10
MOST_CANDIDATES = 20


@dataclass(frozen=True)
class Asking:
    """How a model is asked. The fields are `predict`'s options."""

    candidates: int = DEFAULT_CANDIDATES
    way: Way = "listwise"
    own_options: bool = True
    uncertainty: bool = False

    def __post_init__(self) -> None:
        if self.candidates not in (0, *range(2, MOST_CANDIDATES + 1)):
            raise InputError(
                f"--candidates is {self.candidates}. Give 2 to {MOST_CANDIDATES}, "
                "or 0 for the direct rating alone."
            )
        if self.way not in get_args(Way):
            raise InputError(f"--asking is {self.way!r}. Give one of {', '.join(get_args(Way))}.")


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


def as_given(items: Items) -> list[Judgement]:
    """What the items bring with them, which may be nothing."""
    parts = questions_of(items), given_candidates(items), given_ratings(items).tolist()
    return [Judgement(*each) for each in zip(*parts, strict=True)]


def complete(
    judgements: Sequence[Judgement], model: ModelSpec, asking: Asking, caller: Caller
) -> None:
    """Fill in what the judgements lack: in one round of calls if listwise, else in two."""
    from howhard.methods.predict import prompting

    unrated = [each for each in judgements if np.isnan(each.rating)]
    bare = [each for each in judgements if asking.candidates and not each.candidates]
    closed = [each for each in bare if asking.own_options and each.question.options]
    open_ = [each for each in bare if not (asking.own_options and each.question.options)]
    listings = [prompting.Listing(each.question, asking.candidates) for each in open_]
    together = closed if asking.way == "listwise" else []
    doubted = judgements if asking.uncertainty else []
    _expect_rescoring(bare, model, asking, caller)
    stages: list[Stage[Any]] = [
        Stage(model, [prompting.rating_prompt(each.question) for each in unrated], "Rating"),
        Stage(model, [prompting.options_prompt(each.question) for each in together], "Options"),
        Stage(model, [prompting.uncertainty_prompt(each.question) for each in doubted], "Answers"),
        # Patient, because a list that fails verification may still be of use.
        Stage(model, [listing.prompt() for listing in listings], "Candidates", patient=True),
    ]
    ratings, scored, doubts, _ = caller.gather(stages)

    for each, rated in zip(unrated, ratings, strict=True):
        each.rating, each.reason = rated or (np.nan, None)
    for each, doubt in zip(doubted, doubts, strict=True):
        each.uncertainty = np.nan if doubt is None else doubt
    for each, candidates in zip(together, scored, strict=True):
        each.candidates = candidates or []
    for each, listing in zip(open_, listings, strict=True):
        each.candidates, each.best_answer = listing.candidates, listing.best_answer
        if 0 < len(each.candidates) < asking.candidates:
            each.flag = "short list"
    if asking.way != "listwise":
        for each in closed:
            each.candidates = [Candidate(option, np.nan) for option in each.question.options]
        (_pointwise if asking.way == "pointwise" else _pairwise)(bare, model, caller)
    for each in closed:
        if each.candidates and not each.question.references:
            each.best_answer = each.candidates.pop(int(each.plausibilities.argmax())).answer
    for each in bare:
        each.flag = each.flag if each.candidates else "no candidates"


def _pointwise(judgements: Sequence[Judgement], model: ModelSpec, caller: Caller) -> None:
    from howhard.methods.predict.prompting import point_prompt

    prompts = [point_prompt(j.question, each.answer) for j in judgements for each in j.candidates]
    replies = iter(caller.ask(model, prompts, "Scoring"))
    for judgement in judgements:
        scored = list(islice(replies, len(judgement.candidates)))
        judgement.candidates = [each for each in scored if each]
        if None in scored:
            judgement.flag = "short list"


def _pairwise(judgements: Sequence[Judgement], model: ModelSpec, caller: Caller) -> None:
    from howhard.methods.predict.prompting import pair_prompt

    prompts = [
        pair_prompt(each.question, each.candidates[first].answer, each.candidates[second].answer)
        for each in judgements
        for first, second in _pairs(len(each.candidates))
    ]
    replies = iter(caller.ask(model, prompts, "Scoring"))
    for each in judgements:
        count = len(each.candidates)
        wins = _wins(count, list(islice(replies, len(_pairs(count)))))
        each.relative = True
        # With half of its comparisons each, the candidates are all linked to one another.
        if not count or (wins + wins.T).sum(axis=1).min() < (count - 1) / 2:
            each.candidates = []
            continue
        each.candidates = [
            replace(candidate, plausibility=TOP_SCORE * strength)
            for candidate, strength in zip(each.candidates, bradley_terry(wins), strict=True)
        ]


def _pairs(count: int) -> list[tuple[int, int]]:
    """Every pair once, ordered so that each candidate is shown first about half of the time."""
    return [(a, b) if (a + b) % 2 else (b, a) for a, b in combinations(range(count), 2)]


def _wins(count: int, choices: Sequence[Choice | None]) -> Floats:
    wins = np.zeros((count, count))
    for pair, choice in zip(_pairs(count), choices, strict=True):
        if choice:
            wins[pair if choice.label == "A" else pair[::-1]] += 1
    return wins


def _expect_rescoring(
    bare: Sequence[Judgement], model: ModelSpec, asking: Asking, caller: Caller
) -> None:
    from howhard.methods.predict.prompting import point_prompt

    if bare and asking.way != "listwise":
        counts = [asking.own_options * len(j.question.options) or asking.candidates for j in bare]
        calls = sum(n if asking.way == "pointwise" else len(_pairs(n)) for n in counts)
        caller.expect(model, point_prompt(bare[0].question, "an answer"), "Scoring", calls)
