"""What the pool of models can show: who really differs, and whether there are enough."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.methods.irt.calibration import Measured
from howhard.methods.irt.counts import Counts
from howhard.stats.proportions import Z95

_GOOD_RELIABILITY = 0.9
_LEAST_RELIABILITY = 0.05
_ONE_SIDED_Z95 = 1.645
_EXACT_ERRORS = 200
_ERROR_STEP = math.log(1.05)


@dataclass(frozen=True)
class Standing:
    """How the models compare. Two differ if the 95% interval of their gap leaves out 0.

    As in Fisher's protected test, none differs unless the pool as a whole is more spread than
    luck explains.

    Attributes
    ----------
    better, worse
        How many models are clearly above and clearly below each.
    tier
        From 1. The next tier starts at the first model that is clearly below this tier's best.
    """

    better: Ints
    worse: Ints
    tier: Ints

    @classmethod
    def of(cls, ability: Measured, reliability: float | None) -> Self:
        if not _is_above_zero(reliability, ability.value.size):
            nobody = np.zeros(ability.value.size, dtype=np.int64)
            return cls(nobody, nobody, nobody + 1)
        order = np.argsort(ability.value, kind="stable")
        value, se = ability.value[order], ability.se[order]
        if se.size > _EXACT_ERRORS:
            # Rounded up, the errors take few values, so pairs can be counted without forming them.
            se = np.exp(np.ceil(np.log(se) / _ERROR_STEP) * _ERROR_STEP)
        better, worse = np.zeros((2, se.size), dtype=np.int64)
        levels, level_of = np.unique(se, return_inverse=True)
        for index, level in enumerate(levels):
            rivals, gap = value[level_of == index], Z95 * np.sqrt(levels**2 + level**2)[level_of]
            better += rivals.size - np.searchsorted(rivals, value + gap, side="right")
            worse += np.searchsorted(rivals, value - gap, side="left")
        back = np.argsort(order)
        return cls(better[back], worse[back], _tiers(value[::-1], se[::-1])[::-1][back])

    @property
    def share_of_pairs_that_differ(self) -> float | None:
        models = self.better.size
        return float(self.better.sum() / math.comb(models, 2)) if models > 1 else None


def unless_luck(reliability: float | None, counts: Counts) -> float | None:
    """The 2PL's reliability of ability, or 0 if the plain scores differ no more than by luck.

    Slopes fitted to a few equal models find a pattern in their noise; Cochran's Q fits none.
    """
    accuracy = counts.item_correct / counts.item_attempts
    moments = counts.over_items(np.column_stack([accuracy, accuracy * (1 - accuracy)]))
    expected, variance = moments.T
    spread = np.mean((counts.model_correct - expected) ** 2 / np.maximum(variance, 1e-9))
    plain = 1 - 1 / max(float(spread), 1)
    return reliability if reliability is None or _is_above_zero(plain, counts.shape[0]) else 0.0


def _is_above_zero(reliability: float | None, size: int) -> bool:
    """A chi-square test at the 5% level, by Wilson and Hilferty's approximation."""
    if reliability is None:
        return False
    spread = math.sqrt(2 / (9 * (size - 1)))
    return 1 - reliability < (1 - spread**2 + _ONE_SIDED_Z95 * spread) ** -3


def _tiers(falling: Floats, se: Floats) -> Ints:
    tiers, best = np.zeros(falling.size, dtype=np.int64), 0
    while True:
        tiers[best] = 1
        below = falling[best] - falling[best:] > Z95 * np.sqrt(se[best] ** 2 + se[best:] ** 2)
        if not below.any():
            return np.cumsum(tiers)
        best += int(below.argmax())


def reliability(estimates: Floats, variance: Floats, prior_variance: float) -> float | None:
    """The share of the estimates' variance that is not noise, given how the prior shrank them."""
    if estimates.size < 2:
        return None
    noise = np.mean(variance * np.maximum(1 - variance / prior_variance, 0))
    return float(max(1 - noise / max(estimates.var(ddof=1), 1e-12), 0))


def models_needed(reliability: float | None, models: int) -> int | None:
    """How many more models would make the difficulties reliable, by Spearman and Brown."""
    if reliability is None or reliability < _LEAST_RELIABILITY:
        return None
    factor = _GOOD_RELIABILITY / (1 - _GOOD_RELIABILITY) * (1 - reliability) / reliability
    return max(math.ceil(models * (factor - 1)), 0)
