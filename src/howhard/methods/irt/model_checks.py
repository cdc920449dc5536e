"""What the pool of models can show: who beats chance, who differs, and whether it is enough."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from howhard.arrays import Bools, Floats, Ints
from howhard.methods.irt.calibration import Measured
from howhard.methods.irt.counts import Counts
from howhard.stats.proportions import Z95

FALSE_DISCOVERY_RATE = 0.01
GOOD_RELIABILITY = 0.9
_LEAST_RELIABILITY = 0.05
_EXACT_ERRORS = 200
_ERROR_STEP = math.log(1.05)


def above_chance(counts: Counts, chance: Floats) -> tuple[Bools, Bools]:
    """Which models answered items whose `chance` is known, and which of them beat guessing there.

    One-sided binomial tests, held to a false discovery rate by Benjamini and Hochberg's rule.
    """
    from scipy.special import betainc

    known = np.isfinite(chance).astype(np.float64)
    sums = counts.over_items(np.column_stack([known, np.nan_to_num(chance)]))
    tried, guessed = np.broadcast_to(sums, (counts.shape[0], 2)).T
    correct, tested = counts.model_scores(known), tried > 0
    ahead = correct > guessed
    p = np.ones(tested.size)
    p[ahead] = betainc(correct[ahead], (tried - correct + 1)[ahead], guessed[ahead] / tried[ahead])
    rising = np.sort(p[tested])
    passing = rising[rising <= FALSE_DISCOVERY_RATE * np.arange(1, rising.size + 1) / rising.size]
    return tested, p <= passing.max(initial=-1)


@dataclass(frozen=True)
class Standing:
    """How the models compare. Two differ if the 95% interval of their gap leaves out 0.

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
    def of(cls, ability: Measured) -> Self:
        order = np.argsort(ability.value, kind="stable")
        value, se = ability.value[order], ability.se[order]
        if se.size > _EXACT_ERRORS:
            # Rounding errors up leaves few distinct ones, so pairs are counted without being formed.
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


def _tiers(falling: Floats, se: Floats) -> Ints:
    tiers, tier, best, best_se = [], 1, falling[0], se[0]
    for value, error in zip(falling.tolist(), se.tolist(), strict=True):
        if best - value > Z95 * math.hypot(best_se, error):
            tier, best, best_se = tier + 1, value, error
        tiers.append(tier)
    return np.array(tiers)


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
    factor = GOOD_RELIABILITY / (1 - GOOD_RELIABILITY) * (1 - reliability) / reliability
    return max(math.ceil(models * (factor - 1)), 0)
