"""Draw harder and easier items to set side by side."""

from dataclasses import dataclass

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.methods.explain.design import centre
from howhard.methods.explain.llm.settings import Kind, Search, Strength
from howhard.stats.ranks import ranks

BUCKETS = 5
REUSE_PENALTY = 0.25
"""An item's chance of being drawn is multiplied by this each time it has been shown."""

SIDE: dict[Kind, int] = {"group": 8, "pair": 4}
GAPS: dict[Strength, tuple[float, ...]] = {
    "small": (0.25, 0.5),
    "large": (1.0,),
    "mixed": (0.5, 0.75, 1.0),
}
"""How far apart the two buckets are, as shares of the distance from the easiest to the hardest."""

_LENGTH_TOLERANCE = 0.1
_OTHER_GROUP = 30.0


@dataclass(frozen=True)
class Contrast:
    """Rows of harder and of easier items. In a pair contrast they are matched by position."""

    kind: Kind
    harder: list[int]
    easier: list[int]


class Sampler:
    """Draws contrasts from difficulty buckets of equal size, preferring items not yet shown.

    A harder item's partner comes from its own group where it can. In a pair it is also of about
    the same length, so that the proposer has to look past length.
    """

    def __init__(
        self,
        difficulty: Floats,
        lengths: Ints,
        groups: Ints,
        rng: np.random.Generator,
        buckets: int = BUCKETS,
        reuse_penalty: float = REUSE_PENALTY,
    ) -> None:
        self._bucket = (_percentiles(difficulty) * buckets).astype(int)
        self._length, self._groups = _percentiles(lengths), groups
        self._rng, self._log_penalty = rng, np.log(reuse_penalty)
        self._uses = np.zeros(difficulty.size)

    def contrasts(self, search: Search) -> list[Contrast]:
        """Every round's contrast; none if all items are equally hard."""
        if np.unique(self._bucket).size < 2:
            return []
        kinds = [kind for _ in range(search.rounds) for kind in search.kinds]
        return [self._contrast(kind, search.contrast_strength) for kind in kinds]

    def _contrast(self, kind: Kind, strength: Strength) -> Contrast:
        easy, hard = (np.flatnonzero(self._bucket == each) for each in self._two_buckets(strength))
        harder, easier = [], []
        for _ in range(min(SIDE[kind], easy.size, hard.size)):
            row = self._draw(hard, np.zeros(hard.size))
            unlike = _OTHER_GROUP * (self._groups[easy] != self._groups[row])
            if kind == "pair":
                unlike += ((self._length[easy] - self._length[row]) / _LENGTH_TOLERANCE) ** 2 / 2
            partner = self._draw(easy, unlike)
            harder.append(row)
            easier.append(partner)
            hard, easy = hard[hard != row], easy[easy != partner]
        return Contrast(kind, harder, easier)

    def _two_buckets(self, strength: Strength) -> tuple[int, int]:
        # Tied difficulties, such as levels, share a bucket and can leave others empty.
        filled = np.unique(self._bucket)
        gap = max(1, round(self._rng.choice(GAPS[strength]) * (filled.size - 1)))
        low = self._rng.integers(filled.size - gap)
        return filled[low], filled[low + gap]

    def _draw(self, rows: Ints, unlike: Floats) -> int:
        log_weights = self._uses[rows] * self._log_penalty - unlike
        row = int(rows[np.argmax(log_weights + self._rng.gumbel(size=rows.size))])
        self._uses[row] += 1
        return row


def within_groups(difficulty: Floats, groups: Ints) -> Floats:
    """Difficulty counted from the mean of each item's group."""
    # Rounding error must not rank the items of groups in which difficulty never varies.
    return centre(difficulty[:, None], groups)[:, 0].round(12)


def _percentiles(values: Floats | Ints) -> Floats:
    """Each value's place between 0 and 1; ties share one."""
    places: Floats = (ranks(values.astype(np.float64)) - 0.5) / values.size
    return places


def spread(difficulty: Floats, count: int) -> Ints:
    """Up to `count` rows at evenly spaced quantiles of difficulty, easiest first."""
    places = np.unique(((np.arange(count) + 0.5) / count * difficulty.size).astype(int))
    rows: Ints = np.argsort(difficulty, kind="stable")[places]
    return rows
