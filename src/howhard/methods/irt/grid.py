"""The two sets of abilities on which the estimator works.

A model's log-likelihood is smooth in its ability however many items it answered, so a few dozen
Chebyshev *nodes* describe it. Its posterior can be very narrow, so integrals need hundreds of
evenly spaced *points*. Work on responses and items happens at the nodes alone, and one
interpolation matrix carries it to the points and back.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial import chebyshev

from howhard.arrays import Floats

_INTERPOLATION_ERROR = 1e-6
_FEWEST_NODES, _MOST_NODES = 16, 256
# The trapezoid rule's error on a normal density is 2 exp(-2 pi^2 / 1.25^2), or 7e-6.
_STEP_IN_SDS = 1.25
_SPARE = 1.1
_WIDEST_LOGITS = 250.0


@dataclass(frozen=True)
class Grid:
    """Standardised abilities.

    Attributes
    ----------
    nodes : (nodes,) array
    points : (points,) array
    interpolation : (nodes, points) array
        Values at the nodes times this matrix are values at the points.
    steepest
        The largest slope whose curve the nodes can follow.
    """

    nodes: Floats
    points: Floats
    interpolation: Floats
    steepest: float

    @classmethod
    def covering(cls, low: float, high: float, steepest: float, information: float) -> Self:
        """A grid from `low` to `high`, with a little room for slopes and information to grow."""
        middle, half = (low + high) / 2, (high - low) / 2
        steepest = max(steepest * _SPARE, 0.1)
        # A logistic curve has poles at i pi / slope, which set how fast interpolation converges.
        needed = -math.log(_INTERPOLATION_ERROR) / math.asinh(math.pi / (steepest * half))
        size = min(max(math.ceil(needed), _FEWEST_NODES), _MOST_NODES)
        nodes = chebyshev.chebpts1(size)
        step = _step(steepest, information * _SPARE)
        points = np.linspace(-1, 1, math.ceil(2 * half / step) + 1)
        to_series = chebyshev.chebvander(nodes, size - 1) * 2 / size
        to_series[:, 0] /= 2
        interpolation = to_series @ chebyshev.chebvander(points, size - 1).T
        return cls(middle + half * nodes, middle + half * points, interpolation, steepest)

    @property
    def span(self) -> tuple[float, float]:
        return float(self.points[0]), float(self.points[-1])

    @property
    def step(self) -> float:
        return float(self.points[1] - self.points[0])

    @property
    def is_at_its_limit(self) -> bool:
        """Whether a wider grid could no longer follow the curves."""
        low, high = self.span
        return (high - low) * self.steepest > _WIDEST_LOGITS

    def resolves(self, steepest: float, information: float) -> bool:
        """Whether the grid is fine enough for such slopes, and for a model so well measured."""
        return steepest <= self.steepest and self.step <= _step(steepest, information)


def _step(steepest: float, information: float) -> float:
    return min(_STEP_IN_SDS / math.sqrt(1 + information), 1 / max(steepest, 2.0))
