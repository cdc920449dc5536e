"""The test-pool items of a run, in the random order in which they are offered for editing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats
from howhard.data.items import Items, read_items
from howhard.data.runs import Run
from howhard.errors import InputError
from howhard.methods.ask import Question, final_answer, gradable
from howhard.methods.edit.claims import Claim
from howhard.methods.explain import Explanation, label_by_rule

_WORDS_OF_A_MARKER = 3


@dataclass(frozen=True)
class Originals:
    """Items that can be graded, with what the run knows of them.

    Attributes
    ----------
    difficulty
        In logits; NaN if the run's unit is another.
    stored_labels
        The run's ``labels.csv`` for these items.
    """

    items: Items
    questions: list[Question]
    difficulty: Floats
    stored_labels: pl.DataFrame
    language: str

    @classmethod
    def of(cls, run: Run, seed: int) -> Self:
        """Shuffle the run's test pool."""
        pool = np.flatnonzero(run.items["pool"].eq_missing("test").to_numpy())
        order = np.random.default_rng(seed).permutation(pool)
        items = read_items(run, run.summary["columns"]).take(order)
        asked = gradable(items)
        usable = [row for row, question in enumerate(asked) if isinstance(question, Question)]
        if not usable:
            raise InputError(
                f"No test-pool item of {run.folder or 'the run'} can be graded: {asked[0]} "
                "Then run `howhard explain` again."
            )
        rows = order[usable]
        in_logits = run.summary["units"]["difficulty"] == "logits"
        difficulty = run.items["difficulty"][rows].to_numpy() if in_logits else np.nan
        ids = run.items[rows].select("item_id")
        return cls(
            items.take(usable),
            [question for question in asked if isinstance(question, Question)],
            np.broadcast_to(difficulty, rows.shape),
            ids.join(run.tables["labels"], on="item_id", how="left", maintain_order="left"),
            Explanation.from_run(run).language,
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
        for column, claim in enumerate(claims):
            if claim.on_solution:
                labels[~self.worked, column] = np.nan
            elif claim.hypothesis.rule is None and claim.sentence in self.stored_labels.columns:
                labels[:, column] = self.stored_labels[claim.sentence].cast(pl.Float64).to_numpy()
        return labels
