"""The normal distribution from which items' intercepts and slopes are taken to come."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from howhard.arrays import Floats
from howhard.methods.irt.curves import Curves

# One imagined item this far from the rest keeps the prior weak where there are few items.
_IMAGINED_DISTANCE = 3.0
# With few models the spread of items is barely identified, and its estimate would collapse.
_LEAST_INTERCEPT_SD = 1.0
_LEAST_SLOPE_SHARE = 0.3
_LEAST_SLOPE_SD = 0.05
# These only keep estimates finite where the data cannot, as for an item that no model gets right.
_VAGUE_SD = 15.0
_MEAN_SD = 5.0
_WIDEST = 30.0
_ASSUMED_SD = 2.0


@dataclass(frozen=True)
class ItemPrior:
    """The mean and covariance of (intercept, slope), or under Rasch of the intercept alone."""

    mean: Floats
    covariance: Floats

    @classmethod
    def learned(cls, curves: Curves, weight: Floats, responses: float, *, slopes: bool) -> Self:
        """The prior under which these curves, with their uncertainty, are most likely.

        A few `responses` to each item cannot tell a wide spread from an endless one, so their
        number limits it.
        """
        parameters = _parameters(curves, slopes)
        count, size = weight.sum(), len(parameters)
        mean = parameters @ weight / (count + 1 / _MEAN_SD**2)
        deviations = parameters - mean[:, None]
        tilt = np.array([-curves.pivot * curves.slope_sd, curves.slope_sd])[:size]
        scatter = (deviations * weight) @ deviations.T + (tilt * weight) @ tilt.T
        scatter[0, 0] += weight @ curves.level_sd**2
        covariance = (scatter + _IMAGINED_DISTANCE**2 * np.eye(size)) / (count + 1)
        narrowing = np.ones(size)
        narrowing[0] = min((1 + responses) / np.sqrt(covariance[0, 0]), 1)
        covariance *= np.outer(narrowing, narrowing)
        least = np.array(
            [_LEAST_INTERCEPT_SD, max(_LEAST_SLOPE_SHARE * abs(mean[-1]), _LEAST_SLOPE_SD)]
        )[:size]
        return cls(mean, _bounded(covariance, least))

    @classmethod
    def vague(cls, curves: Curves, weight: Floats, *, slopes: bool) -> Self:
        """A prior too wide to move any estimate that the data determine."""
        parameters = _parameters(curves, slopes)
        mean = parameters @ weight / (weight.sum() + 1)
        return cls(mean, _VAGUE_SD**2 * np.eye(len(parameters)))

    @classmethod
    def assumed(cls, mean: float) -> Self:
        """A Rasch prior for items whose spread cannot be learned, as from a single model."""
        return cls(np.array([mean]), np.array([[_ASSUMED_SD**2]]))

    @property
    def has_slopes(self) -> bool:
        return self.mean.size == 2

    def pull(self, curves: Curves) -> tuple[Floats, Floats]:
        """The gradient of the log density at each item's parameters, and the precision matrix."""
        precision = np.linalg.inv(self.covariance).astype(np.float64)
        return precision @ (self.mean[:, None] - _parameters(curves, self.has_slopes)), precision


def _parameters(curves: Curves, slopes: bool) -> Floats:
    return np.array([curves.intercept, curves.slope] if slopes else [curves.intercept])


def _bounded(covariance: Floats, sds: Floats) -> Floats:
    """The nearest covariance that is in no direction below ``diag(sds**2)``, nor far above it."""
    units = np.outer(sds, sds)
    spreads, axes = np.linalg.eigh(covariance / units)
    return np.asarray((axes * np.clip(spreads, 1, _WIDEST**2)) @ axes.T * units)
