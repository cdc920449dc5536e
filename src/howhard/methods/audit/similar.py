"""Texts that are like a flagged one, yet were rated otherwise."""

import numpy as np

from howhard.arrays import Bools, Ints
from howhard.methods.audit.rated import Rated
from howhard.methods.audit.scorer import Scorer

MOST_SIMILAR = 3
_BLOCK = 256


def similar_rows(scorer: Scorer, flagged: Rated, too_high: Bools, pool: Rated) -> list[Ints]:
    """For each flagged text, the nearest rows of `pool` that are rated the way it leans.

    Nearness is in the encoder's space where there is one, and otherwise in reading level.
    """
    own, others = (
        scorer.evidence(batch).signs if batch.vectors is None else batch.vectors[:]
        for batch in (flagged, pool)
    )
    lengths = np.einsum("ij,ij->i", others, others)
    found = []
    products = (
        row for at in range(0, len(own), _BLOCK) for row in own[at : at + _BLOCK] @ others.T
    )
    for product, level, is_high in zip(products, flagged.levels, too_high, strict=True):
        leaning = pool.levels < level if is_high else pool.levels > level
        rows = np.flatnonzero(leaning if leaning.any() else pool.levels != level)
        distances = (lengths - 2 * product)[rows]
        nearest = np.argpartition(distances, np.arange(min(MOST_SIMILAR, rows.size)))
        found.append(rows[nearest[:MOST_SIMILAR]])
    return found
