"""The search from end to end: propose, merge, refine, screen, label and check the labeller."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from howhard.arrays import Bools, Floats, Ints
from howhard.data.items import Items
from howhard.errors import HowhardError
from howhard.methods.explain.hypotheses import Hypothesis
from howhard.methods.explain.llm.consistency import (
    RELABELLED_ITEMS,
    agreement_by_column,
    consistency,
)
from howhard.methods.explain.llm.contrasts import Sampler
from howhard.methods.explain.llm.labelling import Labeller, Sheet
from howhard.methods.explain.llm.merging import count_repeats, equal_columns, merge_drafts
from howhard.methods.explain.llm.proposing import proposing_prompt, refining_prompt
from howhard.methods.explain.llm.screening import hopeless, screened_count
from howhard.methods.explain.llm.settings import Search
from howhard.methods.explain.sources import Candidates, Evidence
from howhard.models import ModelSpec, model_name

PROPOSING, REFINING = "Proposing", "Refining"


@dataclass
class ModelSource:
    """Hypotheses that a model proposes or the user wrote, labelled by a model.

    Attributes
    ----------
    proposer
        None to test only the user's `own` hypotheses.
    figures
        What the search counted, filled in as it goes.
    """

    proposer: ModelSpec | None
    labeller: Labeller
    own: Sequence[Hypothesis] = ()
    search: Search = field(default_factory=Search)
    seed: int = 0
    figures: dict[str, Any] = field(default_factory=dict)

    def propose(self, evidence: Evidence) -> Candidates:
        """Draft hypotheses on the generation pool, and label them on the verification pool."""
        drafted = [] if self.proposer is None else self._draft(self.proposer, evidence)
        hypotheses = list(count_repeats([*self.own, *drafted]))
        labels, kept, agreement = self._verify(evidence, [each.sentence for each in hypotheses])
        # The user's sentences come first, so a twin of one never replaces it.
        twins = {column: twin for column, twin in equal_columns(labels).items() if kept[column]}
        fates = {column: "screened out" for column in np.flatnonzero(~kept).tolist()}
        fates |= {c: f"same labels as: {hypotheses[twin].sentence}" for c, twin in twins.items()}
        self.figures |= {
            "candidates": len(hypotheses),
            "screened_out": int((~kept).sum()),
            "equal_labels": len(twins),
        }
        notes = {
            hypothesis: {"dropped": fates.get(column), "labeller_agreement": agreement[column]}
            for column, hypothesis in enumerate(hypotheses)
        }
        dropped = frozenset(hypotheses[column] for column in fates)
        return Candidates(tuple(hypotheses), labels, True, dropped, notes)

    def label(self, hypotheses: Sequence[Hypothesis], items: Items) -> Floats:
        """Label the remaining items for the selected hypotheses."""
        return self._fill(Sheet(items, [each.sentence for each in hypotheses]))[0]

    def _draft(self, model: ModelSpec, evidence: Evidence) -> list[Hypothesis]:
        pool = ~evidence.verification
        items, difficulty = evidence.items.take(pool), evidence.difficulty[pool]
        lengths = np.array([len(text) for text in items.texts])
        rng = np.random.default_rng(self.seed)
        sampler = Sampler(difficulty, lengths, _groups(evidence)[pool], rng)
        grouped = evidence.groups is not None
        prompts = [
            proposing_prompt(items, contrast, turn // len(self.search.kinds), grouped)
            for turn, contrast in enumerate(sampler.contrasts(self.search))
        ]
        caller = self.labeller.caller
        replies = caller.ask(model, prompts, PROPOSING)
        drafts = [draft for reply in replies for draft in reply or ()]
        if not drafts:
            raise HowhardError(
                f"{model_name(model)} proposed no usable hypothesis. Try another model."
                if prompts
                else "Difficulty does not vary within the generation pool's groups, so there is "
                "nothing to contrast. Run without --model, or without --group."
            )
        merged = merge_drafts(drafts)
        prompt = refining_prompt(merged, items, difficulty, self.search.candidates, grouped)
        [refined] = caller.ask(model, [prompt], REFINING)
        self.figures |= {
            "rounds": len(prompts),
            "drafts": len(drafts),
            "distinct_drafts": len(merged),
            "refined": refined is not None,
        }
        return refined or list(merged)

    def _verify(self, evidence: Evidence, sentences: list[str]) -> tuple[Floats, Bools, Floats]:
        """Labels on the verification pool, the columns kept, and each one's self-agreement."""
        rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(evidence.verification))
        labels = np.full((len(evidence.items), len(sentences)), np.nan)
        kept = np.ones(len(sentences), dtype=bool)
        screened = self.screened(rows.size, len(sentences))
        if screened:
            first = rows[:screened]
            [labels[first]] = self._fill(Sheet(evidence.items.take(first), sentences))
            kept = ~hopeless(labels[first], evidence.difficulty[first], _groups(evidence)[first])
        columns, rest, twice = np.flatnonzero(kept), rows[screened:], rows[:RELABELLED_ITEMS]
        survivors = [sentences[column] for column in columns]
        again = np.full((twice.size, len(sentences)), np.nan)
        # In reverse order, since at temperature 0 the same prompt would only be answered the same.
        labels[np.ix_(rest, columns)], again[:, columns[::-1]] = self._fill(
            Sheet(evidence.items.take(rest), survivors),
            Sheet(evidence.items.take(twice), survivors[::-1], sample=1),
        )
        self.figures |= {
            "screened_items": screened,
            "consistency": consistency(labels[twice], again, seed=self.seed),
        }
        return labels, kept, agreement_by_column(labels[twice], again)

    def screened(self, verification_items: int, sentences: int) -> int:
        """How many items to screen on: none where dropping hypotheses would save no call."""
        return screened_count(verification_items) if sentences > self.labeller.per_call else 0

    def _fill(self, *sheets: Sheet) -> list[Floats]:
        filled = self.labeller.fill(*sheets)
        for labels in filled:
            self.figures["labels"] = self.figures.get("labels", 0) + labels.size
            missing = int(np.isnan(labels).sum())
            self.figures["missing_labels"] = self.figures.get("missing_labels", 0) + missing
        return filled


def _groups(evidence: Evidence) -> Ints:
    one_group = np.zeros(len(evidence.items), dtype=np.int64)
    return one_group if evidence.groups is None else evidence.groups
