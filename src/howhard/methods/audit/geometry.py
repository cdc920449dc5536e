"""The geometric consistency of ratings with an embedding space (Ehara 2026).

Every pair of differently rated items has a slack: how far the harder lies beyond the easier along
one direction. Sums of slacks reduce to sums by level, so no pair is ever formed.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from howhard.arrays import Bools, Floats, Ints, Vectors
from howhard.models.encoders import UnitRows

GEOMETRIC_METHODS = ("exactw", "most2")
_BLOCK_ROWS = 4096  # Few enough for sums in single precision.


@dataclass(frozen=True)
class LevelSums:
    """The number of items at each level, and the sum of their vectors. Add batches with ``+``."""

    counts: Floats
    sums: Floats

    @classmethod
    def of(cls, vectors: UnitRows | Floats, levels: Ints, level_count: int) -> Self:
        """Sum up a batch. Rows without a rating are left out."""
        sums = np.zeros((level_count, vectors[:0].shape[1]))
        for start in range(0, len(levels), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            sums += (np.arange(level_count)[:, None] == levels[block]) @ vectors[block]
        return cls(np.bincount(levels[levels >= 0], minlength=level_count).astype(float), sums)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.counts + other.counts, self.sums + other.sums)

    def direction(self, method: str) -> Floats:
        """The unit vector from easier to harder, by ``exactw`` or ``most2``."""
        if method == "exactw":
            towards = self._all_differences()
        else:
            easier, harder = np.sort(np.argsort(-self.counts, kind="stable")[:2])
            towards = (
                self.sums[harder] / self.counts[harder] - self.sums[easier] / self.counts[easier]
            )
        return towards / (np.linalg.norm(towards) or 1.0)

    def consistency(self) -> float:
        """The sum of all slacks along the best direction, for each pair of items.

        Equally rated pairs count, with no slack: a judge gains nothing by using few levels.
        """
        pairs = self.counts.sum() * (self.counts.sum() - 1) / 2
        return float(np.linalg.norm(self._all_differences()) / max(pairs, 1))

    def _all_differences(self) -> Floats:
        return _below_less_above(self.counts) @ self.sums


@dataclass(frozen=True)
class Geometry:
    """A direction, with each level's number of items and their summed positions along it."""

    direction: Floats
    counts: Floats
    totals: Floats

    @classmethod
    def fit(cls, sums: LevelSums, method: str) -> Self:
        """Find the direction of `method` for a set with two or more levels in use."""
        direction = sums.direction(method)
        return cls(direction, sums.counts, sums.sums @ direction)

    def positions(self, vectors: Vectors) -> Floats:
        """How far along the direction each vector lies."""
        return (vectors @ self.direction.astype(vectors.dtype)).astype(np.float64)

    def risk(self, positions: Floats, levels: Ints) -> Floats:
        """The negative of the sum of each item's slacks."""
        own = _below_less_above(self.counts)[levels] * positions
        return _below_less_above(self.totals)[levels] - own

    def too_high(self, positions: Floats, levels: Ints) -> Bools:
        """Whether each item lies on the easier side of its level's centre."""
        centres = self.totals / np.maximum(self.counts, 1)
        centres[0], centres[-1] = -np.inf, np.inf
        return positions < centres[levels]

    def to_json(self) -> dict[str, Any]:
        """The geometry as JSON values."""
        return {name: values.tolist() for name, values in vars(self).items()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The geometry that `to_json` stored."""
        return cls(**{name: np.array(values) for name, values in stored.items()})


def _below_less_above(by_level: Floats) -> Floats:
    running = np.cumsum(by_level)
    return np.asarray((running - by_level) - (running[-1] - running))
