"""Responses drawn from known abilities and difficulties, for trying out and testing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from howhard.arrays import Floats
from howhard.methods.irt.curves import probability

_SPREAD = 1.5


@dataclass(frozen=True)
class Simulation:
    """Responses with the truth behind them, on the scale that `measure` reports.

    Attributes
    ----------
    responses : (models, items) array
        1 for right, 0 for wrong, NaN for missing.
    ability : (models,) array
        Its mean is 0. Where slopes vary, its variance is 1.
    difficulty, discrimination : (items,) arrays
    """

    responses: Floats
    ability: Floats
    difficulty: Floats
    discrimination: Floats


def simulate(
    models: int | ArrayLike,
    items: int | ArrayLike,
    *,
    slope_sd: float = 0.0,
    missing: float = 0.0,
    seed: int = 0,
) -> Simulation:
    """Draw responses from the Rasch model, or with `slope_sd` from the 2PL.

    Parameters
    ----------
    models, items
        How many to draw from a normal distribution with a standard deviation of 1.5 logits, or
        the abilities and the difficulties themselves.
    slope_sd
        The standard deviation of the log of the items' slopes.
    missing
        The chance that a cell is left empty.
    """
    rng = np.random.default_rng(seed)
    ability, difficulty = (
        rng.normal(0, _SPREAD, given) if isinstance(given, int) else np.asarray(given, dtype=float)
        for given in (models, items)
    )
    slope = np.exp(rng.normal(0, slope_sd, difficulty.size))
    responses = np.empty((ability.size, difficulty.size))
    for row, own in zip(responses, ability, strict=True):
        row[:] = rng.random(row.size) < probability(own, difficulty, slope)
        if missing:
            row[rng.random(row.size) < missing] = np.nan
    origin, unit = ability.mean(), ability.std() if slope_sd else 1.0
    return Simulation(
        responses, (ability - origin) / unit, (difficulty - origin) / unit, slope * unit
    )
