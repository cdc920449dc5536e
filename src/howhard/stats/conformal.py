"""Split conformal prediction: bounds that a new score stays under at a stated rate."""

import math

import numpy as np

from howhard.arrays import Floats


def conformal_bound(scores: Floats, level: float) -> float:
    """Return the value that an exchangeable new score stays within with chance `level` or more.

    It is infinite when there are too few scores to promise that level: under 9 for 90%.
    """
    rank = math.ceil(round((len(scores) + 1) * level, 9))
    return float(np.sort(scores)[rank - 1]) if rank <= len(scores) else math.inf
