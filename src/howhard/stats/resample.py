"""Intervals from the bootstrap."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from howhard.arrays import Floats, Ints

_CELLS_PER_BLOCK = 2_000_000


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. NaN stands for "cannot be computed"."""

    value: float
    low: float
    high: float

    def named(self, name: str) -> dict[str, float]:
        """The three numbers as summary keys or columns: `name`, `name_low` and `name_high`."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def bootstrap_interval(
    statistic: Callable[[Ints], Floats], size: int, *, seed: int = 0, draws: int = 2000
) -> Estimate:
    """A statistic of `size` rows with its expanded percentile interval (Hesterberg 2015).

    The expansion takes the percentiles from Student's t, since the plain interval is too narrow
    on few rows.

    Parameters
    ----------
    statistic
        Maps row numbers of shape (draws, size) to one value for each draw, such as
        ``lambda rows: values[rows].mean(axis=1)``. Draws where it is not finite are left out.
    """
    from scipy.special import ndtr, stdtrit

    if size == 0:
        return UNKNOWN
    rng = np.random.default_rng(seed)
    block = max(1, _CELLS_PER_BLOCK // size)
    counts = [min(block, draws - start) for start in range(0, draws, block)]
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(np.arange(size)[None])[0])
        values = np.concatenate([statistic(rng.integers(size, size=(n, size))) for n in counts])
    values = values[np.isfinite(values)]
    if not np.isfinite(value):
        return UNKNOWN
    if size < 3 or values.size == 0:
        return Estimate(value, np.nan, np.nan)
    tail = ndtr(np.sqrt(size / (size - 1)) * stdtrit(size - 1, 0.025))
    low, high = np.quantile(values, [tail, 1 - tail])
    return Estimate(value, float(low), float(high))
