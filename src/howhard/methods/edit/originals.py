"""The test-pool items of a run, in the random order in which they are offered for editing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats
from howhard.data.items import Items
from howhard.data.runs import Run
from howhard.errors import InputError
from howhard.methods.ask import Question, final_answer, gradable
from howhard.methods.edit.claims import Claim
from howhard.methods.explain import Explanation, items_of, label_by_rule

_WORDS_OF_A_MARKER = 3


@dataclass(frozen=True)
class Originals:
    """Items that can be graded, with what the run knows of them.

    Attributes
    ----------
    difficulty
        The run's if that is `in_logits`, and otherwise 0.
    stored_labels
        The run's ``labels.csv`` for these items.
    ungradable
        How many of the test pool's items were left out.
    """

    items: Items
    questions: list[Question]
    difficulty: Floats
    in_logits: bool
    stored_labels: pl.DataFrame
    language: str
    ungradable: int

    @classmethod
    def of(cls, run: Run, seed: int) -> Self:
        """Shuffle the run's test pool."""
        pool = np.flatnonzero(run.items["pool"].eq_missing("test").to_numpy())
        order = np.random.default_rng(seed).permutation(pool)
        items = items_of(run).take(order)
        asked = gradable(items)
        usable = [row for row, question in enumerate(asked) if isinstance(question, Question)]
        if not usable:
            raise InputError(
                f"No test-pool item of {run.folder or 'the run'} can be graded: "
                f"{str(asked[0]).partition('. ')[0]}. Run `howhard explain` again on items that "
                "each have a short reference answer."
            )
        rows = order[usable]
        in_logits = run.summary["units"]["difficulty"] == "logits"
        ids = run.items[rows].select("item_id")
        return cls(
            items.take(usable),
            [question for question in asked if isinstance(question, Question)],
            run.items["difficulty"][rows].to_numpy() if in_logits else np.zeros(rows.size),
            in_logits,
            ids.join(run.tables["labels"], on="item_id", how="left", maintain_order="left"),
            Explanation.from_run(run).language,
            len(asked) - len(usable),
        )

    @property
    def worked(self) -> Bools:
        """Which items have a worked solution, rather than an answer alone."""
        answers = (answer or "" for answer in self.items.answers)
        spare_words = [len(each.split()) - len(final_answer(each).split()) for each in answers]
        return np.array(spare_words) > _WORDS_OF_A_MARKER

    def labels(self, claims: Sequence[Claim]) -> Floats:
        """Items x claims, by rule or from the run: 1, 0, or NaN where unknown or not editable."""
        labels = label_by_rule([claim.hypothesis for claim in claims], self.items, self.language)
        unworked = ~self.worked
        for column, claim in enumerate(claims):
            if claim.on_solution:
                labels[unworked, column] = np.nan
            elif not claim.by_code and claim.sentence in self.stored_labels.columns:
                labels[:, column] = self.stored_labels[claim.sentence].cast(pl.Float64).to_numpy()
        return labels
