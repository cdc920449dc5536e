"""Hypotheses that a model labels: screen them, label the rest, and check the labeller."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from howhard.arrays import Bools, Floats
from howhard.data.items import Items
from howhard.methods.explain.hypotheses import Hypothesis
from howhard.methods.explain.llm.consistency import (
    RELABELLED_ITEMS,
    agreement_by_column,
    consistency,
)
from howhard.methods.explain.llm.drafting import Proposer, groups_of, stand_ins
from howhard.methods.explain.llm.labelling import LABELLING, Labeller, Sheet
from howhard.methods.explain.llm.merging import count_repeats, equal_columns
from howhard.methods.explain.llm.screening import hopeless, screened_count
from howhard.methods.explain.selection import MOST_SELECTED
from howhard.methods.explain.sources import Candidates, Evidence
from howhard.models import model_name

SCREENING, FINISHING = "Screening", "Labelling the other pools"


@dataclass
class ModelSource:
    """The user's `own` hypotheses and those of a `proposer`, labelled by a model.

    Attributes
    ----------
    total_items
        How many items the run has, for a dry run's estimate.
    figures
        What the search counted, filled in as it goes.
    unfinished
        Why the figures cannot be trusted, if a stage left most of its labels missing.
    """

    proposer: Proposer | None
    labeller: Labeller
    own: Sequence[Hypothesis] = ()
    seed: int = 0
    total_items: int = 0
    figures: dict[str, Any] = field(default_factory=lambda: {"labels": 0, "missing_labels": 0})
    unfinished: str | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """The entries for a run's settings."""
        proposer = self.proposer
        return {
            "model": proposer and model_name(proposer.model),
            "labeller": model_name(self.labeller.model),
            "own_hypotheses": len(self.own),
            **(asdict(proposer.search) if proposer else {}),
            "labels_per_call": self.labeller.per_call,
        }

    @property
    def summary(self) -> dict[str, Any]:
        """The entries that a finished search adds to the run's summary."""
        unfinished = {"unfinished": self.unfinished} if self.unfinished else {}
        return {"search": self.figures, "usage": self.labeller.caller.usage(), **unfinished}

    def propose(self, evidence: Evidence) -> Candidates:
        """Draft hypotheses on the generation pool, and label them on the verification pool."""
        # The user's sentences come first, so a twin of one never replaces it.
        hypotheses = list(self.own)
        if self.proposer:
            self.proposer.expect(evidence)
            self._expect(evidence, hypotheses + stand_ins(self.proposer.search.candidates))
            hypotheses = list(count_repeats(hypotheses + self.proposer.draft(evidence)))
            self.figures |= self.proposer.figures
        self._expect(evidence, hypotheses)
        labels, kept, agreement = self._verify(evidence, _sentences(hypotheses))
        twins = {column: twin for column, twin in equal_columns(labels).items() if kept[column]}
        fates = dict.fromkeys(np.flatnonzero(~kept).tolist(), "screened out")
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
        return self._fill(FINISHING, Sheet(items, _sentences(hypotheses)))[0]

    def _verify(self, evidence: Evidence, sentences: list[str]) -> tuple[Floats, Bools, Floats]:
        """Labels on the verification pool, the columns kept, and each one's self-agreement."""
        rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(evidence.verification))
        labels = np.full((len(evidence.items), len(sentences)), np.nan)
        kept = np.ones(len(sentences), dtype=bool)
        screened = self._screened(rows.size, len(sentences))
        if screened:
            first = rows[:screened]
            [labels[first]] = self._fill(SCREENING, Sheet(evidence.items.take(first), sentences))
            groups = groups_of(evidence)[first]
            kept = ~hopeless(labels[first], evidence.difficulty[first], groups)
        columns, rest, twice = np.flatnonzero(kept), rows[screened:], rows[:RELABELLED_ITEMS]
        survivors = [sentences[column] for column in columns]
        again = np.full((twice.size, len(sentences)), np.nan)
        # In reverse order, since at temperature 0 the same prompt would only be answered the same.
        labels[np.ix_(rest, columns)], again[:, columns[::-1]] = self._fill(
            LABELLING,
            Sheet(evidence.items.take(rest), survivors),
            Sheet(evidence.items.take(twice), survivors[::-1], sample=1),
        )
        self.figures |= {
            "screened_items": screened,
            "consistency": consistency(labels[twice], again, seed=self.seed),
        }
        return labels, kept, agreement_by_column(labels[twice], again)

    def _screened(self, verification_items: int, sentences: int) -> int:
        """How many items to screen on: none where dropping hypotheses would save no call."""
        return screened_count(verification_items) if sentences > self.labeller.per_call else 0

    def _expect(self, evidence: Evidence, hypotheses: Sequence[Hypothesis]) -> None:
        """Tell a dry run the most that labelling so many hypotheses can take."""
        sentences, verification = _sentences(hypotheses), int(evidence.verification.sum())
        screened = self._screened(verification, len(sentences))
        stages = {
            SCREENING: (screened, sentences),
            LABELLING: (verification - screened + min(RELABELLED_ITEMS, verification), sentences),
            FINISHING: (self.total_items - verification, sentences[:MOST_SELECTED]),
        }
        for stage, (count, asked) in stages.items():
            self.labeller.expect(stage, Sheet(evidence.items, asked), count)

    def _fill(self, stage: str, *sheets: Sheet) -> list[Floats]:
        self.labeller.expect(stage, sheets[0], 0)
        filled = self.labeller.fill(*sheets, stage=stage)
        asked = sum(labels.size for labels in filled)
        missing = sum(int(np.isnan(labels).sum()) for labels in filled)
        self.figures["labels"] += asked
        self.figures["missing_labels"] += missing
        if missing > asked / 2:
            reason = self.labeller.caller.why_missing() or "it could not tell"
            self.unfinished = (
                f"{stage}: {model_name(self.labeller.model)} left {missing:,} of {asked:,} labels "
                f"missing, most often because {reason}. "
                "Run again to retry them, or try another --labeller or a lower --labels-per-call."
            )
        return filled


def _sentences(hypotheses: Sequence[Hypothesis]) -> list[str]:
    return [each.sentence for each in hypotheses]
