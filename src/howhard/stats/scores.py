"""How well predictions match measurements."""

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.stats.resample import UNKNOWN, Estimate, bootstrap_interval


def r2_interval(
    measured: Floats, predicted: Floats, *, clusters: Ints | None = None, seed: int = 0
) -> Estimate:
    """R² with a bootstrap interval. Items of one cluster, such as copies, are drawn together."""
    lost = _share_of_variance((measured - predicted) ** 2, measured, clusters, seed)
    return Estimate(1 - lost.value, 1 - lost.high, 1 - lost.low)


def r2_gain(
    measured: Floats,
    predicted: Floats,
    baseline: Floats,
    *,
    clusters: Ints | None = None,
    seed: int = 0,
) -> Estimate:
    """The R² of `predicted` less that of `baseline`, with a paired interval."""
    saved = (measured - baseline) ** 2 - (measured - predicted) ** 2
    return _share_of_variance(saved, measured, clusters, seed)


def _share_of_variance(
    squares: Floats, measured: Floats, clusters: Ints | None, seed: int
) -> Estimate:
    if measured.size == 0 or np.ptp(measured) == 0:
        return UNKNOWN
    labels = np.arange(measured.size) if clusters is None else clusters
    cluster = np.unique(labels, return_inverse=True)[1]
    centred = measured - measured.mean()
    sums = [np.bincount(cluster, term) for term in (None, centred, centred**2, squares)]

    def share(rows: Ints) -> Floats:
        size, first, second, total = (terms[rows].sum(axis=1) for terms in sums)
        spread = second - first**2 / size
        shares: Floats = total / np.where(spread > 1e-12 * second, spread, np.nan)
        return shares

    return bootstrap_interval(share, sums[0].size, seed=seed)
