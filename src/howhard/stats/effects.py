"""Effect sizes."""

import numpy as np

from howhard.arrays import Floats
from howhard.stats.resample import UNKNOWN, Estimate


def cohens_d(first: Floats, second: Floats) -> Estimate:
    """The mean of `first` less that of `second`, in pooled standard deviations.

    The interval rests on Welch's standard error, so it holds when a small group has a spread of
    its own. Each group needs two values.
    """
    from scipy.special import stdtrit

    if min(first.size, second.size) < 2 or np.ptp(first) + np.ptp(second) == 0:
        return UNKNOWN
    sizes = np.array([first.size, second.size])
    variances = np.array([first.var(ddof=1), second.var(ddof=1)])
    weights = (sizes - 1) / (sizes.sum() - 2)
    pooled = weights @ variances
    d = float((first.mean() - second.mean()) / np.sqrt(pooled))
    from_means = variances / sizes / pooled
    from_spread = d**2 * (weights * variances / pooled) ** 2 / (2 * (sizes - 1))
    shares = from_means + from_spread
    freedom = shares.sum() ** 2 / (shares**2 / (sizes - 1)).sum()
    margin = float(stdtrit(freedom, 0.975) * np.sqrt(shares.sum()))
    return Estimate(d, d - margin, d + margin)
