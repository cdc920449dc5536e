"""How many of the ratings that nobody has checked would differ from the reviewer's."""

from dataclasses import dataclass

import numpy as np

from howhard.arrays import Bools, Floats, Ints
from howhard.methods.audit.reviewer import Evidence, Reviewer
from howhard.stats.proportions import wilson
from howhard.stats.resample import Estimate

FOLDS = 10
FEWEST_RANDOM = 5


@dataclass(frozen=True)
class Remaining:
    """Shares of the unchecked rows: where `suggested` would differ, and the judge's own rating."""

    suggested: Estimate
    uncorrected: Estimate


def estimate_remaining(
    guess: Reviewer,
    reviewed: Evidence,
    human: Ints,
    random: Bools,
    *,
    risk: Floats,
    suggested_risk: Floats,
    seed: int,
) -> Remaining:
    """Estimate from the random rows, each predicted by a fit that has not seen it.

    Parameters
    ----------
    reviewed, human, random
        All the rows that a person rated. Those not drawn at random only help the fits.
    risk, suggested_risk
        The full fit's probabilities for the unchecked rows.
    """
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(random))
    chances = np.empty((human.size, guess.values.size))
    for fold in np.array_split(rows, min(FOLDS, rows.size)):
        others = np.setdiff1d(np.arange(human.size), fold)
        fitted = guess.calibrated(reviewed.take(others), human[others])
        chances[fold] = fitted.chances(reviewed.take(fold))

    def share(levels: Ints, unchecked_risk: Floats) -> Estimate:
        # Each round takes the riskiest rows out of the pool that earlier samples were drawn from.
        # The model supplies that difference alone; the level comes from the person's ratings.
        change = unchecked_risk.mean() - (1 - chances[rows, levels]).mean()
        rate = float(np.clip((levels != human[rows]).mean() + change, 0, 1))
        # The unchecked rows are a finite set, whose own share varies too.
        size = 1 / (1 / rows.size + 1 / unchecked_risk.size)
        return wilson(rate * size, size)

    return Remaining(
        share(chances[rows].argmax(axis=1), suggested_risk), share(reviewed.levels[rows], risk)
    )
