"""Responses summed over models of nearly equal ability, so that later work ignores their number."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from howhard.arrays import Floats, Ints
from howhard.methods.irt.counts import Counts, Matrix, total

Table = NDArray[np.float32]
_BANDS = 30


@dataclass(frozen=True)
class Bands:
    """Narrow bands of standardised ability, rising. Few models each get a band of their own.

    Attributes
    ----------
    member : (models,) array
        Each model's band.
    size, ability, ability_variance : (bands,) arrays
        How many models a band holds, and the means of their abilities and squared errors.
    third : (bands,) array
        0 for a band in the weakest third of the models, 1 in the middle, 2 in the strongest.
    correct : (bands, items) array
    attempts : (bands, items) array, or (bands, 1) where all items agree
    """

    member: Ints
    size: Floats
    ability: Floats
    ability_variance: Floats
    third: Ints
    correct: Table
    attempts: Table

    @classmethod
    def of(cls, counts: Counts, ability: Floats, variance: Floats, most: int = _BANDS) -> Self:
        low, high = np.quantile(ability, [1 / 3, 2 / 3])
        third = (ability > low).astype(np.int64) + (ability > high)
        level = ability
        if ability.size > most:
            edges = np.linspace(ability.min(), ability.max(), most + 1)[1:-1]
            level = (np.digitize(ability, edges) + third).astype(np.float64)
        _, first, member = np.unique(level, return_index=True, return_inverse=True)
        size = np.bincount(member).astype(np.float64)
        means = [np.bincount(member, values) / size for values in (ability, variance)]
        attempts = size[:, None].astype(np.float32)
        if counts.attempts is not None:
            attempts = band_sums(counts.attempts, member)
        correct = band_sums(counts.correct, member)
        return cls(member, size, means[0], means[1], third[first], correct, attempts)

    def accuracy(self, third: int) -> Floats:
        """Each item's accuracy in one third of the models; NaN where none of them tried it."""
        chosen = (self.third == third).astype(np.float32)
        with np.errstate(invalid="ignore"):
            return np.asarray((chosen @ self.correct) / (chosen @ self.attempts), dtype=np.float64)


def band_sums(matrix: Matrix, member: Ints) -> Table:
    """Sum a models x items matrix over the models of each band."""
    rows = np.split(np.argsort(member, kind="stable"), np.cumsum(np.bincount(member))[:-1])
    return np.array([total(matrix[band], axis=0) for band in rows], dtype=np.float32)
