"""A batch of one judge's ratings: what a scorer is fitted on, and what it scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from howhard.arrays import Floats, Ints
from howhard.data.scales import Scale
from howhard.features.reading_level import reading_level
from howhard.models.encoders import UnitRows

MISSING = -1
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Rated:
    """Texts with their ratings.

    Attributes
    ----------
    levels
        Positions on the scale, from 0; `MISSING` where the judge gave no rating.
    vectors
        Unit-length encoder vectors, where an encoder is used.
    confidence
        Higher where the judge was surer; NaN where that is not known.
    signs
        The texts' `reading_level`, to save measuring it again.
    """

    texts: pl.Series
    levels: Ints
    vectors: UnitRows | None = None
    confidence: Floats | None = None
    signs: Floats | None = None

    def __len__(self) -> int:
        return len(self.levels)

    def take(self, rows: Ints | slice) -> Self:
        """The rows at some positions."""
        return type(self)(
            self.texts[rows],
            self.levels[rows],
            None if self.vectors is None else UnitRows(self.vectors[rows]),
            None if self.confidence is None else self.confidence[rows],
            None if self.signs is None else self.signs[rows],
        )

    def reading_level(self, language: str) -> Floats:
        """The texts' signs of reading level."""
        return reading_level(self.texts, language) if self.signs is None else self.signs


def sample_rows(count: int, seed: int, size: int = SAMPLE_ROWS) -> Ints:
    """The positions, in order, of all of `count` rows, or of a random `size` of them."""
    return np.sort(np.random.default_rng(seed).choice(count, min(count, size), replace=False))


def levels_of(values: Floats, scale: Scale) -> Ints:
    """Turn what `Scale.encode` returns into positions on the scale."""
    return np.where(np.isnan(values), MISSING, np.searchsorted(scale.values, values))


def level_names(levels: Ints, scale: Scale) -> pl.Series:
    """Name positions on the scale, null where missing. Levels that are numbers stay numbers."""
    names = pl.Series(scale.levels)
    for kind in (pl.Int64, pl.Float64):
        numbers = names.cast(kind, strict=False)
        if numbers.drop_nulls().n_unique() == len(names):
            names = numbers
            break
    return names.extend_constant(None, 1).gather(levels)
