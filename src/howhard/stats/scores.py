"""How well predictions match measurements."""

import numpy as np

from howhard.arrays import Floats
from howhard.stats.resample import Estimate, bootstrap_interval


def r2(measured: Floats, predicted: Floats) -> float:
    """The share of the variance of `measured` that `predicted` accounts for; NaN if it has none."""
    return float(_r2(measured[None], predicted[None])[0]) if measured.size else np.nan


def r2_interval(measured: Floats, predicted: Floats, *, seed: int = 0) -> Estimate:
    """R² with an interval bootstrapped by item."""
    return bootstrap_interval(
        lambda rows: _r2(measured[rows], predicted[rows]), measured.size, seed=seed
    )


def r2_gain(measured: Floats, predicted: Floats, baseline: Floats, *, seed: int = 0) -> Estimate:
    """The R² of `predicted` less that of `baseline`, with a paired interval."""
    return bootstrap_interval(
        lambda rows: _r2(measured[rows], predicted[rows]) - _r2(measured[rows], baseline[rows]),
        measured.size,
        seed=seed,
    )


def _r2(measured: Floats, predicted: Floats) -> Floats:
    variance = np.where(np.ptp(measured, axis=1) > 0, measured.var(axis=1), np.nan)
    share: Floats = 1 - ((measured - predicted) ** 2).mean(axis=1) / variance
    return share
