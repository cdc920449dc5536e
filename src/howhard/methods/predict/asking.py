"""Have a language model rate questions and score their candidates, in one of three ways."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any, Literal, get_args

import numpy as np

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.errors import InputError, check_choice
from howhard.methods.explain import Hypothesis, label_items
from howhard.methods.predict.candidates import Candidate, Judgement
from howhard.methods.predict.prompting import (
    Listing,
    options_prompt,
    pair_prompt,
    point_prompt,
    rating_prompt,
    uncertainty_prompt,
)
from howhard.methods.predict.qdaps import TOP_SCORE
from howhard.models import Caller, Choice, ModelSpec, Stage, model_name
from howhard.stats.bradley_terry import bradley_terry

Way = Literal["listwise", "pointwise", "pairwise"]

DEFAULT_CANDIDATES = 10
MOST_CANDIDATES = 20
SHORT_LIST, NO_CANDIDATES = "short list", "no candidates"


@dataclass(frozen=True)
class Judge:
    """A language model, and how it is asked. The other fields are options of `predict`."""

    model: ModelSpec
    caller: Caller
    candidates: int = DEFAULT_CANDIDATES
    asking: Way = "listwise"
    own_options: bool = True

    def __post_init__(self) -> None:
        if self.candidates not in (0, *range(2, MOST_CANDIDATES + 1)):
            raise InputError(
                f"--candidates is {self.candidates}. Give 2 to {MOST_CANDIDATES}, "
                "or 0 for the direct rating alone."
            )
        check_choice("--asking", self.asking, get_args(Way))
        self.caller.check(self.model)

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides its judgements."""
        how = {
            "candidates": self.candidates,
            "asking": self.asking,
            "own_options": self.own_options,
        }
        return {"model": model_name(self.model), **how}

    def complete(self, judgements: Sequence[Judgement], doubted: Sequence[Judgement] = ()) -> None:
        """Fill in what the judgements lack: in one round of calls if listwise, else in two.

        Those that are `doubted` also get the model's uncertainty, at one more call each.
        """
        unrated = [each for each in judgements if np.isnan(each.rating)]
        bare = [each for each in judgements if self.candidates and not each.candidates]
        closed = [each for each in bare if self._options(each)]
        open_ = [each for each in bare if not self._options(each)]
        listings = [Listing(each.question, self.candidates) for each in open_]
        together = closed if self.asking == "listwise" else []
        self._expect_rescoring(bare)
        stages: list[Stage[Any]] = [
            Stage(self.model, [rating_prompt(each.question) for each in unrated], "Rating"),
            Stage(self.model, [options_prompt(each.question) for each in together], "Options"),
            Stage(self.model, [uncertainty_prompt(each.question) for each in doubted], "Answering"),
            # Where the ratings show that the model works, failed lists do not end the run.
            Stage(self.model, [each.prompt() for each in listings], "Candidates", bool(unrated)),
        ]
        ratings, scored, doubts, _ = self.caller.gather(stages)

        for each, rated in zip(unrated, ratings, strict=True):
            each.rating, each.reason = rated or (np.nan, None)
        for each, doubt in zip(doubted, doubts, strict=True):
            each.uncertainty = np.nan if doubt is None else doubt
        for each, candidates in zip(together, scored, strict=True):
            each.candidates = candidates or []
        for each, listing in zip(open_, listings, strict=True):
            each.candidates, each.best_answer = listing.candidates, listing.best_answer
            each.flag = SHORT_LIST if len(each.candidates) < self.candidates else None
        if self.asking != "listwise":
            for each in closed:
                each.candidates = [Candidate(option, np.nan) for option in each.question.options]
            (self._pointwise if self.asking == "pointwise" else self._pairwise)(bare)
        for each in closed:
            if each.candidates and not each.question.references:
                each.best_answer = each.candidates.pop(int(each.plausibilities.argmax())).answer
        for each in bare:
            each.flag = each.flag if each.candidates else NO_CANDIDATES

    def not_asked(self, given: Sequence[Judgement]) -> list[str]:
        """A notice of the judgements that came with the items, and so are not this model's."""
        brought = {
            "a direct rating": sum(not np.isnan(each.rating) for each in given),
            "candidates": sum(bool(each.candidates) for each in given),
        }
        return [
            f"{model_name(self.model)} was not asked for {what} where the items brought their own "
            f"({number:,} of {len(given):,})."
            for what, number in brought.items()
            if number
        ]

    def label(self, items: Items, hypotheses: Sequence[Hypothesis]) -> Floats | None:
        """Say which hypotheses hold. One about the answer is not known of an item without one."""
        if not hypotheses:
            return None
        labels = label_items(items, [each.sentence for each in hypotheses], self.model, self.caller)
        unanswered = [answer is None for answer in items.answers]
        labels[np.ix_(unanswered, [each.about == "answer" for each in hypotheses])] = np.nan
        return labels

    def expect_labelling(self, like: Judgement, calls: int, rounds: int) -> None:
        """Tell a dry run of the calls to `label` that will follow `complete`."""
        self.caller.expect(self.model, rating_prompt(like.question), "Labelling", calls, rounds)

    def _options(self, judgement: Judgement) -> tuple[str, ...]:
        return judgement.question.options if self.own_options else ()

    def _pointwise(self, judgements: Sequence[Judgement]) -> None:
        prompts = [point_prompt(j.question, c.answer) for j in judgements for c in j.candidates]
        replies = iter(self.caller.ask(self.model, prompts, "Scoring"))
        for judgement in judgements:
            scored = list(islice(replies, len(judgement.candidates)))
            judgement.candidates = [each for each in scored if each]
            if None in scored:
                judgement.flag = SHORT_LIST

    def _pairwise(self, judgements: Sequence[Judgement]) -> None:
        prompts = [
            pair_prompt(j.question, j.candidates[first].answer, j.candidates[second].answer)
            for j in judgements
            for first, second in _pairs(len(j.candidates))
        ]
        replies = iter(self.caller.ask(self.model, prompts, "Scoring"))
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

    def _expect_rescoring(self, bare: Sequence[Judgement]) -> None:
        if bare and self.asking != "listwise":
            counts = [len(self._options(each)) or self.candidates for each in bare]
            calls = sum(n if self.asking == "pointwise" else math.comb(n, 2) for n in counts)
            like = point_prompt(bare[0].question, "an answer")
            self.caller.expect(self.model, like, "Scoring", calls)


def _pairs(count: int) -> list[tuple[int, int]]:
    """Every pair once, ordered so that each candidate is shown first about half of the time."""
    return [(a, b) if (a + b) % 2 else (b, a) for a, b in combinations(range(count), 2)]


def _wins(count: int, choices: Sequence[Choice | None]) -> Floats:
    wins = np.zeros((count, count))
    for pair, choice in zip(_pairs(count), choices, strict=True):
        if choice:
            wins[pair if choice.label == "A" else pair[::-1]] += 1
    return wins
