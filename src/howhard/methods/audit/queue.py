"""The order in which to check ratings, and the items for the next review sheet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from howhard.arrays import Bools, Floats, Ints
from howhard.methods.audit.judging import Judged
from howhard.methods.audit.ratings import BaseRatings

RISKIEST = RANDOM = 50
MOST_ROWS = 10_000


@dataclass(frozen=True)
class Queue:
    """What to check.

    Attributes
    ----------
    rank
        Each row's place among its judge's, from 1, with reviewed rows last; NaN without a rating.
    flagged
        Marks the riskiest rows.
    riskiest, random
        The items for the sheet, by their first rows.
    """

    rank: Floats
    flagged: Bools
    riskiest: Ints
    random: Ints


def make_queue(
    ratings: BaseRatings,
    judges: Sequence[Judged],
    riskiest: int | None,
    random: int | None,
    rng: np.random.Generator,
) -> Queue:
    """Take the riskiest items, from each judge in turn, then a random sample of the others."""
    rank = np.full(len(ratings), np.nan)
    waiting = np.zeros(len(ratings), dtype=bool)
    for judged in judges:
        rank[judged.rows] = _ranks(judged)
        waiting[judged.rows] = judged.unchecked
    is_open = np.zeros(len(ratings), dtype=bool)
    is_open[ratings.firsts[waiting]] = True
    count = int((ratings.firsts == np.arange(len(ratings))).sum())
    riskiest = min(RISKIEST, math.ceil(count / 4)) if riskiest is None else riskiest
    random = min(RANDOM, math.ceil(count / 4)) if random is None else random

    rows = np.flatnonzero(waiting & (rank <= riskiest))
    rows = rows[np.argsort(rank[rows], kind="stable")]
    items_so_far = np.isin(
        np.arange(rows.size), np.unique(ratings.firsts[rows], return_index=True)[1]
    )
    rows = rows[items_so_far.cumsum() <= riskiest]
    flagged = np.zeros(len(ratings), dtype=bool)
    flagged[rows], is_open[ratings.firsts[rows]] = True, False
    others = np.flatnonzero(is_open)
    drawn = rng.choice(others, min(random, others.size), replace=False)
    return Queue(rank, flagged, np.unique(ratings.firsts[rows]), drawn)


def _ranks(judged: Judged) -> Floats:
    """Riskiest first, then rows without a risk, then reviewed ones."""
    keys = -judged.scores.risk
    keys[np.isnan(keys)], keys[judged.reviewed] = 1e300, np.inf
    unrated = ~(judged.unchecked | judged.reviewed)
    keys[unrated] = np.nan
    order = np.argsort(keys, kind="stable")
    keys[order] = np.arange(1, order.size + 1, dtype=np.int32)
    keys[unrated] = np.nan
    return keys
