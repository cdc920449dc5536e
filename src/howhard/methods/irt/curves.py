"""Item response curves, and how well each is known."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from howhard.arrays import Floats, Ints

# Three-point Gauss-Hermite rule: (standard deviations from the mean, weight).
_NORMAL_RULE = ((0.0, 2 / 3), (3**0.5, 1 / 6), (-(3**0.5), 1 / 6))
_LARGEST_LOGIT = 200.0
LOGISTIC_VARIANCE = 1.7**2
"""The variance of the normal distribution that is closest to a logistic curve."""


def probability(ability: ArrayLike, difficulty: ArrayLike, discrimination: ArrayLike = 1) -> Floats:
    """The chance of a right answer. The arguments broadcast against each other."""
    gap = np.subtract(ability, difficulty, dtype=np.float64)
    return logistic(np.multiply(discrimination, gap))


def logistic(logit: Floats) -> Floats:
    """The probability with the given log-odds."""
    chance: Floats = 1 / (1 + np.exp(np.minimum(-logit, _LARGEST_LOGIT)))
    return chance


@dataclass(frozen=True)
class Values:
    """Curves at some abilities, as (items, abilities) arrays.

    Attributes
    ----------
    cost
        Minus the log of the chance of a wrong answer.
    chance
        The chance of a right answer.
    variance
        The variance of one response.
    """

    cost: Floats
    chance: Floats
    variance: Floats


@dataclass(frozen=True)
class Curves:
    """For each item, log-odds of ``intercept + slope * z`` at standardised ability ``z``.

    Under Rasch all items share one slope, which is the standard deviation of ability in logits.

    Attributes
    ----------
    pivot
        The ability at which the log-odds are known best.
    level_sd, slope_sd
        Standard deviations of the log-odds at the pivot and of the slope, which are independent.
    """

    intercept: Floats
    slope: Floats
    pivot: Floats
    level_sd: Floats
    slope_sd: Floats

    @classmethod
    def known(cls, intercept: Floats, slope: Floats) -> Self:
        """Curves without uncertainty."""
        return cls(intercept, slope, *np.zeros((3, intercept.size)))

    def stacked(self) -> Floats:
        """The fields as the rows of one array."""
        return np.array([getattr(self, field.name) for field in fields(self)])

    def take(self, items: Ints) -> Self:
        return type(self)(*self.stacked()[:, items])

    def joined(self, other: Self) -> Self:
        return type(self)(*np.hstack([self.stacked(), other.stacked()]))

    def without_uncertainty(self) -> Self:
        return self.known(self.intercept, self.slope)

    def with_slopes_between(self, least: float, most: float) -> Self:
        """Turn any curve whose slope is outside the bounds about its pivot."""
        slope = np.clip(self.slope, least, most)
        intercept = self.intercept + (self.slope - slope) * self.pivot
        return replace(self, intercept=intercept, slope=slope)

    def rescaled(self, origin: float, unit: float) -> Self:
        """The same curves as functions of ``(z - origin) / unit``."""
        return replace(
            self,
            intercept=self.intercept + self.slope * origin,
            slope=self.slope * unit,
            pivot=(self.pivot - origin) / unit,
            slope_sd=self.slope_sd * abs(unit),
        )

    def logits(self, abilities: Floats) -> Floats:
        """The log-odds of a right answer, as an (items, abilities) array."""
        return self.intercept[:, None] + self.slope[:, None] * abilities

    def at(self, abilities: Floats, ability_variance: Floats | None = None) -> Values:
        """Evaluate the curves, averaging over what is not known about them or the abilities."""
        logits = self.logits(abilities)
        spread = self.level_sd[:, None] ** 2
        if self.slope_sd.any():
            spread = spread + (self.slope_sd[:, None] * (abilities - self.pivot[:, None])) ** 2
        if ability_variance is not None:
            spread = spread + np.outer(self.slope**2, ability_variance)
        sd = np.sqrt(spread)
        cost, chance, variance = np.zeros((3, *logits.shape))
        for offset, weight in _NORMAL_RULE if sd.any() else ((0.0, 1.0),):
            odds = np.exp(np.minimum(logits + offset * sd, _LARGEST_LOGIT))
            total = 1 + odds
            right = weight * odds / total
            cost += weight * np.log(total)
            chance += right
            variance += right / total
        return Values(cost, chance, variance)
