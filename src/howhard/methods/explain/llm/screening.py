"""Give up early on hypotheses that part of the verification pool shows to be hopeless."""

import numpy as np

from howhard.arrays import Bools, Floats, Ints
from howhard.methods.explain.design import centre

SCREENED_ITEMS = 200
SMALLEST_EFFECT = 0.35
"""The Cohen's d below which a hypothesis is not worth the rest of its labels."""

_MARGIN = 1.28  # standard errors: a one-sided 90% bound
_LEADERS = 5
_FEWEST_SAVED = 50


def screened_count(verification_items: int) -> int:
    """How many items to screen on; none if that would leave too few labels to save."""
    worthwhile = verification_items >= SCREENED_ITEMS + _FEWEST_SAVED
    return max(SCREENED_ITEMS, verification_items // 4) if worthwhile else 0


def hopeless(labels: Floats, difficulty: Floats, groups: Ints) -> Bools:
    """Mark the columns whose effect is surely small, both alone and beside the strongest ones.

    The rule is a bound on the effect, not a test for one. A rare property has a wide bound,
    so it is kept however little it has shown.
    """
    leaders, left = _leaders(labels, difficulty, groups)
    bounds = np.maximum(_largest_effect(labels, difficulty), _largest_effect(labels, left))
    bounds[leaders] = np.inf
    return bounds < SMALLEST_EFFECT


def _largest_effect(labels: Floats, values: Floats) -> Floats:
    yes, no = labels == 1, labels == 0
    with np.errstate(divide="ignore", invalid="ignore"):
        gap = values @ yes / yes.sum(axis=0) - values @ no / no.sum(axis=0)
        error = np.sqrt(1 / yes.sum(axis=0) + 1 / no.sum(axis=0))
        bound: Floats = np.abs(gap) / values.std() + _MARGIN * error
    return np.nan_to_num(bound, nan=np.inf)


def _leaders(labels: Floats, difficulty: Floats, groups: Ints) -> tuple[list[int], Floats]:
    """The few strongest columns, and what they and the groups leave of difficulty."""
    columns = centre(labels, groups)
    columns /= np.maximum(np.linalg.norm(columns, axis=0), 1e-9)
    left = centre(difficulty[:, None], groups)[:, 0]
    leaders: list[int] = []
    for _ in range(_LEADERS):
        leaders.append(int(np.abs(left @ columns).argmax()))
        left = left - columns[:, leaders] @ np.linalg.lstsq(columns[:, leaders], left)[0]
    return leaders, left
