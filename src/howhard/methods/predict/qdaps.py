"""The arithmetic of Q-DAPS (Mozafari, Piryani and Jatowt 2026), and the default difficulty."""

import math

import numpy as np

from howhard.arrays import Floats

TOP_SCORE = 100.0
DEFAULT_ALPHA = 0.5

# Frozen output of `python -m benchmarks.predict_default`: the logistic curve that puts mean
# plausibility on the scale of the direct rating, so that a file can mix the two.
CURVE_INTERCEPT = 1.87
CURVE_SLOPE = 1.68


def debias(plausibility: Floats, popularity: Floats, alpha: float) -> Floats:
    """Discount famous answers: ``plausibility * (1 - alpha * popularity)``."""
    return plausibility * (1 - alpha * popularity)


def qdaps(plausibility: Floats) -> float:
    """Return the entropy of the normalised plausibilities of N candidates, over log2 N.

    The score is NaN where it is undefined: under two candidates, nothing plausible, or an
    unknown value among them.
    """
    total = math.fsum(plausibility)  # Exact sums, so that the same scores in any order tie.
    if len(plausibility) < 2 or not total > 0:
        return math.nan
    shares = plausibility / total
    shares = shares[shares > 0]
    entropy = -math.fsum(shares * np.log2(shares))
    return min(abs(entropy) / math.log2(len(plausibility)), 1.0)


def popularity_bounds(views: Floats) -> tuple[float, float]:
    """Return the range of the views once they are clipped at their IQR fences."""
    first, third = np.quantile(views, [0.25, 0.75])
    reach = 1.5 * (third - first)
    return float(max(views.min(), first - reach)), float(min(views.max(), third + reach))


def scale_views(views: Floats, low: float, high: float) -> Floats:
    """Clip views to the bounds and scale them to [0, 1]. Unknown views stay NaN."""
    above_low = np.clip(views, low, high) - low
    return above_low / (high - low) if high > low else above_low


def default_difficulty(direct_rating: Floats, mean_plausibility: Floats) -> Floats:
    """Return difficulty from 0 to 1: the direct rating, or without one, mean plausibility.

    Both inputs run from 0 to 100, with NaN where absent. Each row is scored alone.
    """
    share = mean_plausibility / TOP_SCORE
    hard = math.exp(CURVE_INTERCEPT) * share**CURVE_SLOPE
    from_candidates = hard / (hard + (1 - share) ** CURVE_SLOPE)
    return np.where(np.isnan(direct_rating), from_candidates, direct_rating / TOP_SCORE)
