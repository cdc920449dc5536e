"""What the judge usually gives texts like this one, learnt from its ratings of other texts."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.features.reading_level import as_typed
from howhard.methods.audit.rated import Rated
from howhard.stats.block_ridge import block_penalties, fit_block_ridge

FOLDS = 10
# Keeps a fit to a handful of texts from passing through every one of them.
LEAST_PENALTY = 5.0
# In standard deviations: one freak text must not be given a freak level.
FARTHEST = 4.0


@dataclass(frozen=True)
class TextModel:
    """Ridge regressions from a text's reading level, and any vectors, to its rating.

    A text's checksum picks the regression that was fitted without it or its copies, so a rating
    never vouches for itself, and a row gets the same answer in any batch.

    Attributes
    ----------
    means, spreads
        Standardise the signs of reading level.
    weights, intercepts
        A row and a value for each fold.
    """

    language: str
    means: Floats
    spreads: Floats
    weights: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, sample: Rated, ratings: Floats, language: str) -> Self:
        """Fit to texts whose ratings, as the scale's numbers, are `ratings`."""
        signs = np.ma.masked_invalid(sample.reading_level(language))
        means, spreads = signs.mean(axis=0).filled(0), signs.std(axis=0).filled(0)
        spreads = np.where(spreads > 1e-9, spreads, 1.0)
        inputs = _beside_vectors(_standardised(signs.data, means, spreads), sample)
        is_vector = np.arange(inputs.shape[1]) >= means.size
        # A unit vector's coordinates are small, so the same weight must cost them less.
        least = np.where(is_vector, LEAST_PENALTY / 100, LEAST_PENALTY)
        penalties = np.maximum(block_penalties(inputs, ratings, is_vector.astype(np.int64)), least)
        folds = _folds(sample)
        others = [
            folds != fold if (folds != fold).any() else folds == fold for fold in range(FOLDS)
        ]
        fits = [fit_block_ridge(inputs[rows], ratings[rows], penalties) for rows in others]
        weights, intercepts = map(np.array, zip(*fits, strict=True))
        return cls(language, means, spreads, weights, intercepts)

    def read(self, batch: Rated) -> tuple[Floats, Floats]:
        """Each text's usual rating, and its standardised signs of reading level."""
        signs = _standardised(batch.reading_level(self.language), self.means, self.spreads)
        folds = _folds(batch)
        usual = np.einsum("ij,ij->i", _beside_vectors(signs, batch), self.weights[folds])
        return usual + self.intercepts[folds], signs

    def to_json(self) -> dict[str, Any]:
        """The model as JSON values."""
        return {name: np.asarray(values).tolist() for name, values in vars(self).items()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The model that `to_json` stored."""
        arrays = {name: np.array(values) for name, values in stored.items() if name != "language"}
        return cls(stored["language"], **arrays)


def _standardised(signs: Floats, means: Floats, spreads: Floats) -> Floats:
    return np.asarray(np.nan_to_num((signs - means) / spreads).clip(-FARTHEST, FARTHEST))


def _beside_vectors(signs: Floats, batch: Rated) -> Floats:
    return signs if batch.vectors is None else np.hstack([signs, batch.vectors[:]])


def _folds(batch: Rated) -> Ints:
    texts = as_typed(batch.texts).str.to_lowercase().to_list()
    return np.array([zlib.crc32(text.encode()) % FOLDS for text in texts], dtype=np.int64)
