"""The three pools of items, and what the rest of the method may know of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats, Ints
from howhard.data.items import Items
from howhard.errors import InputError
from howhard.methods.explain.design import Design
from howhard.stats.splits import split, text_numbers

POOLS = ("generation", "verification", "test")
SHARES = (0.4, 0.4, 0.2)
FEWEST_ITEMS = 15


@dataclass(frozen=True)
class Pools:
    """Each item's pool.

    Attributes
    ----------
    numbers
        A position in `POOLS`, or -1 for an item without a difficulty.
    texts
        A number that equal questions share.
    groups
        Each item's group, if the run has groups.
    """

    numbers: Ints
    texts: Ints
    groups: pl.Series | None = None

    @classmethod
    def draw(
        cls, items: Items, measured: Bools, groups: pl.Series | None = None, *, seed: int = 0
    ) -> Self:
        """Deal the `measured` items into pools. Equal questions share a pool."""
        questions = np.array(_with_choices(items), dtype=object)
        texts = text_numbers(questions.tolist())
        if (distinct := np.unique(texts[measured]).size) < FEWEST_ITEMS:
            raise InputError(
                f"{items.table.origin} has {distinct} different questions with a difficulty, and "
                f"explaining takes at least {FEWEST_ITEMS}. Add more; a few hundred work best."
            )
        numbers = np.full(len(items), -1)
        numbers[measured] = split(questions[measured].tolist(), SHARES, seed=seed)
        if np.bincount(numbers[measured], minlength=len(POOLS)).min() < 2:
            raise InputError(
                f"{items.table.origin} repeats a few questions so often that a pool stays empty. "
                "Remove the copies, or name the column that tells items apart with --text-column."
            )
        return cls(numbers, texts, groups)

    @property
    def verification(self) -> Bools:
        """The verification pool."""
        return self._pool("verification")

    @property
    def training(self) -> Bools:
        """The generation and verification pools."""
        return self._pool("generation") | self.verification

    @property
    def test(self) -> Bools:
        """The test pool."""
        return self._pool("test")

    def names(self) -> pl.Series:
        """Each item's pool by name, or null."""
        return pl.Series([*POOLS, None]).gather(self.numbers)

    def group_numbers(self, rows: Bools) -> Ints:
        """The groups of some items as whole numbers from 0; all 0 without groups."""
        if self.groups is None:
            return np.zeros(rows.sum(), dtype=np.int64)
        return self.groups.filter(rows).rank("dense").to_numpy().astype(np.int64) - 1

    def design(self, rows: Bools, labels: Floats, difficulty: Floats) -> Design:
        """Prepare a regression on `rows`, given those rows' labels and every item's difficulty."""
        return Design.of(labels, difficulty[rows], self.group_numbers(rows), self.texts[rows])

    def _pool(self, name: str) -> Bools:
        return np.asarray(self.numbers == POOLS.index(name))


def _with_choices(items: Items) -> Sequence[str]:
    """Items that share a stem such as "Which is right?" are told apart by their choices."""
    pairs = zip(items.texts, items.choices, strict=True)
    return ["\n".join([text, *sorted(choices or ())]) for text, choices in pairs]
