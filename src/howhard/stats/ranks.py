"""Ranks and rank correlation."""

import math

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.stats.proportions import Z95
from howhard.stats.resample import UNKNOWN, Estimate


def ranks(values: Floats) -> Floats:
    """Ranks from 1. Ties share their mean rank, and NaN stays NaN."""
    return pl.Series(values, dtype=pl.Float64, nan_to_null=True).rank().to_numpy(writable=True)


def spearman(first: Floats, second: Floats) -> Estimate:
    """Spearman's rho over the complete pairs, with the interval of Bonett and Wright (2000)."""
    complete = np.isfinite(first) & np.isfinite(second)
    first, second = first[complete], second[complete]
    if first.size < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return UNKNOWN
    rho = float(np.corrcoef(ranks(first), ranks(second))[0, 1])
    if first.size < 4 or math.isclose(abs(rho), 1):
        return Estimate(rho, np.nan, np.nan)
    margin = Z95 * math.sqrt((1 + rho**2 / 2) / (first.size - 3))
    return Estimate(rho, math.tanh(math.atanh(rho) - margin), math.tanh(math.atanh(rho) + margin))
