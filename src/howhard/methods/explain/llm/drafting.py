"""Write hypotheses from the generation pool: propose, merge and refine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.data.items import Items
from howhard.errors import HowhardError, InputError
from howhard.methods.explain.hypotheses import Hypothesis
from howhard.methods.explain.llm.contrasts import Sampler, within_groups
from howhard.methods.explain.llm.merging import count_repeats, merge_drafts, related_parts
from howhard.methods.explain.llm.proposing import PER_ROUND, proposing_prompt, refining_prompt
from howhard.methods.explain.llm.settings import Search
from howhard.methods.explain.llm.showing import show
from howhard.methods.explain.sources import Evidence
from howhard.models import Caller, ModelSpec, Prompt, model_name

PROPOSING, REFINING = "Proposing", "Refining"
REFINED_PER_CALL = 60

_TYPICAL = (
    "Solving it requires at least {} steps of some kind, which a real hypothesis would name here "
    "(followed by two or three short examples of that kind, in brackets)."
)


def stand_ins(count: int) -> list[Hypothesis]:
    """Sentences of a usual length, by which a dry run sizes prompts that are yet to be written."""
    return [Hypothesis(_TYPICAL.format(number), "model") for number in range(count)]


def groups_of(evidence: Evidence) -> Ints:
    """Each item's group; all 0 in a run without groups."""
    one_group = np.zeros(len(evidence.items), dtype=np.int64)
    return one_group if evidence.groups is None else evidence.groups


@dataclass(frozen=True)
class Proposer:
    """A model that writes hypotheses. `figures` is filled in with what it counted."""

    model: ModelSpec
    caller: Caller
    search: Search = field(default_factory=Search)
    seed: int = 0
    figures: dict[str, Any] = field(default_factory=dict)

    @property
    def _refining_calls(self) -> int:
        return math.ceil(self.search.candidates / REFINED_PER_CALL)

    def expect(self, evidence: Evidence) -> None:
        """Tell a dry run what refining will take."""
        search, calls = self.search, self._refining_calls
        drafts = dict.fromkeys(stand_ins(search.rounds * len(search.kinds) * PER_ROUND // calls), 1)
        most = search.candidates // calls
        like = refining_prompt(drafts, evidence.items, evidence.difficulty, most, grouped=False)
        self.caller.expect(self.model, like, REFINING, calls)

    def draft(self, evidence: Evidence) -> list[Hypothesis]:
        """At most `search.candidates` hypotheses, from the generation pool alone."""
        pool, grouped = ~evidence.verification, evidence.groups is not None
        items, groups = evidence.items.take(pool), groups_of(evidence)[pool]
        difficulty = within_groups(evidence.difficulty[pool], groups)
        lengths = np.array([len(show(items, row)) for row in range(len(items))])
        sampler = Sampler(difficulty, lengths, groups, np.random.default_rng(self.seed))
        search = self.search
        prompts = [
            proposing_prompt(items, contrast, turn // len(search.kinds), search.candidates, grouped)
            for turn, contrast in enumerate(sampler.contrasts(search))
        ]
        if not prompts:
            raise InputError(
                f"Difficulty does not vary within the generation pool{'’s groups' * grouped}, so "
                f"there is nothing to contrast. Run without --model{' or --group' * grouped}."
            )
        merged = merge_drafts(self._propose(prompts))
        self.figures["distinct_drafts"] = len(merged)
        return self._refine(related_parts(merged, self._refining_calls), items, difficulty, grouped)

    def _propose(self, prompts: list[Prompt[list[Hypothesis]]]) -> list[Hypothesis]:
        replies = self.caller.ask(self.model, prompts, PROPOSING)
        drafts = [draft for reply in replies for draft in reply or ()]
        if not drafts:
            raise HowhardError(
                f"{model_name(self.model)} proposed no hypothesis, most often because "
                f"{self.caller.why_missing()}. Try another model."
            )
        self.figures.update(rounds=len(prompts), drafts=len(drafts))
        return drafts

    def _refine(
        self, parts: list[Mapping[Hypothesis, int]], items: Items, difficulty: Floats, grouped: bool
    ) -> list[Hypothesis]:
        """A part whose refinement fails keeps its commonest drafts as they are."""
        shares = [len(each) for each in np.array_split(range(self.search.candidates), len(parts))]
        prompts = [
            refining_prompt(part, items, difficulty, share, grouped)
            for part, share in zip(parts, shares, strict=True)
        ]
        self.caller.expect(self.model, prompts[0], REFINING, len(prompts))
        replies = self.caller.ask(self.model, prompts, REFINING)
        self.figures["refined"] = all(replies)
        kept = zip(replies, parts, shares, strict=True)
        return list(count_repeats(h for reply, part, n in kept for h in reply or list(part)[:n]))
