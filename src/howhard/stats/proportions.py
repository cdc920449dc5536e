"""Intervals for shares."""

import math
from statistics import NormalDist

from howhard.stats.resample import UNKNOWN, Estimate

Z95 = NormalDist().inv_cdf(0.975)


def wilson(successes: float, trials: float) -> Estimate:
    """A share with Wilson's score interval."""
    if trials <= 0:
        return UNKNOWN
    centre = (successes + Z95**2 / 2) / (trials + Z95**2)
    margin = Z95 * math.sqrt(successes * (1 - successes / trials) + Z95**2 / 4) / (trials + Z95**2)
    return Estimate(successes / trials, max(0.0, centre - margin), min(1.0, centre + margin))
