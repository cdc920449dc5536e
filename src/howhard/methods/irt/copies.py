"""Models that answer too much alike to be separate evidence."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from howhard.arrays import Floats, Ints
from howhard.methods.irt.counts import Counts

# Near-copies differ on at most this share of the items on which unrelated models would.
_NEAR = 0.25
_FALSE_ALARMS = 0.01
_SORTS = 12


@dataclass(frozen=True)
class Copies:
    """For each model, the row of the first that it repeats exactly, and of the first in its family.

    A family is a chain of copies and near-copies. Agreement that chance explains, as on a short
    test or among models that fail everything, makes neither. `duplicates` counts every model
    whose responses repeat an earlier one's, whatever the cause.
    """

    original: Ints
    family: Ints
    duplicates: int

    @classmethod
    def find(cls, counts: Counts, variance: Floats) -> Self:
        """`variance` is that of each model's total score, given its ability."""
        rows = np.arange(counts.shape[0])
        surprise = math.log(rows.size**2 / 2 / _FALSE_ALARMS)
        # Unrelated models differ on at least as many items as their variances add up to.
        telling = 2 * variance > surprise
        words = _packed(counts)
        first: dict[bytes, int] = {}
        patterns = _patterns(counts) if words is None else [row.tobytes() for row in words]
        same = np.array([first.setdefault(pattern, row) for row, pattern in enumerate(patterns)])
        original, duplicates = np.where(telling, same, rows), rows.size - len(first)
        if words is None or not telling.any():
            return cls(original, original, duplicates)
        distinct = np.flatnonzero(original == rows)
        pairs = distinct[_near_pairs(words[distinct], variance[distinct], surprise)]
        return cls(original, _first_of_component(pairs, rows.size)[original], duplicates)

    @property
    def design_effect(self) -> float:
        """The factor by which exact copies raise the variance of an item's estimate (Kish)."""
        return float(np.sum(np.bincount(self.original) ** 2) / self.original.size)


def _packed(counts: Counts) -> NDArray[np.uint64] | None:
    """Each model's responses as bits, where they are a grid of single right-or-wrong attempts."""
    matrices = [matrix for matrix in (counts.correct, counts.attempts) if matrix is not None]
    if not all(matrix.dtype == np.uint8 for matrix in matrices):
        return None
    if counts.attempts is not None and counts.attempts.max() > 1:
        return None
    octets = np.hstack([np.packbits(matrix, axis=1) for matrix in matrices])
    return np.ascontiguousarray(np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8)))).view(np.uint64)


def _patterns(counts: Counts) -> list[bytes]:
    parts: list[Any] = [m for m in (counts.correct, counts.attempts) if m is not None]
    if not counts.is_dense:
        arrays = [counts.correct.indices, *(matrix.data for matrix in parts)]
        parts = [np.split(array, counts.correct.indptr[1:-1]) for array in arrays]
    return [b"".join(row.tobytes() for row in rows) for rows in zip(*parts, strict=True)]


def _near_pairs(words: NDArray[np.uint64], variance: Floats, surprise: float) -> Ints:
    """Compare neighbours after sorting on one word after another: near-copies soon meet."""
    found = []
    for word in np.unique(np.linspace(0, words.shape[1] - 1, _SORTS).astype(int)):
        order = np.argsort(words[:, word], kind="stable")
        rows = words[order]
        differing = np.bitwise_count(rows[1:] ^ rows[:-1]).sum(axis=1, dtype=np.uint32)
        expected = variance[order[1:]] + variance[order[:-1]]
        close = np.flatnonzero(differing < _NEAR * expected)
        seen, due = np.maximum(differing[close], 1e-9), expected[close]
        # Chernoff's bound on the chance of so few differences.
        close = close[due - seen - seen * np.log(due / seen) > surprise]
        found.append([order[close], order[close + 1]])
    return np.hstack(found)


def _first_of_component(pairs: Ints, size: int) -> Ints:
    """SciPy's routine would take ten times as long to import as the whole fit does to run."""
    first = np.arange(size)
    while ((ends := first[pairs])[0] != ends[1]).any():
        np.minimum.at(first, ends.max(axis=0), ends.min(axis=0))
        while not np.array_equal(first, first[first]):
            first = first[first]
    return first
