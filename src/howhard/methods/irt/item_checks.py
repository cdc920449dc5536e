"""How each item behaves: its fit, how well it tells models apart, and its flags."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from howhard.arrays import Bools, Floats
from howhard.methods.irt.bands import Bands, Table
from howhard.methods.irt.curves import Curves
from howhard.methods.irt.suspicion import suspicion

FEWEST_RESPONSES = 5
_NEARLY_ALL = 0.95
_MISFIT = 0.3
_FLAT = 1 / 3
_CLEAR_SDS = 3.0
_LARGEST_LOGIT = 15.0


@dataclass(frozen=True)
class ItemChecks:
    """Diagnostics, an entry for each item.

    Attributes
    ----------
    columns
        Figures for the item table.
    flags
        Which items have each flag.
    variance, information : (bands, items) arrays
        The variance of one response, and its Fisher information about standardised ability.
    """

    columns: dict[str, Floats]
    flags: dict[str, Bools]
    variance: Table
    information: Table

    @classmethod
    def of(cls, bands: Bands, curves: Curves, *, partial_credit: bool, check_keys: bool) -> Self:
        residuals = _Residuals(bands, curves)
        infit, infit_sd, outfit = residuals.mean_squares()
        if partial_credit:
            # Mean squares presume scores of 0 or 1.
            infit = outfit = np.full(infit.size, np.nan)
        slope, slope_se = residuals.own_slopes()
        typical = np.median(curves.slope)
        odds = suspicion(bands, curves) if check_keys else np.full(slope.size, np.nan)
        accuracy, enough = residuals.accuracy, residuals.responses >= FEWEST_RESPONSES
        columns = {
            "suspicion": odds,
            "accuracy_weak": bands.accuracy(0),
            "accuracy_strong": bands.accuracy(2),
            "ability_correlation": residuals.ability_correlation(),
            "infit": np.where(enough, infit, np.nan),
            "outfit": np.where(enough, outfit, np.nan),
        }
        flat = slope < np.minimum(_FLAT * typical, typical - _CLEAR_SDS * slope_se)
        unsolved = enough & (accuracy == 0)
        stands_out = unsolved & (check_keys and unsolved.mean() <= 1 - _NEARLY_ALL)
        flags = {
            "suspect_key": (odds > 0) | stands_out,
            "all_wrong": accuracy == 0,
            "nearly_all_wrong": enough & (accuracy > 0) & (accuracy <= 1 - _NEARLY_ALL),
            "all_right": accuracy >= 1,
            "saturated": enough & (accuracy >= _NEARLY_ALL),
            "low_discrimination": enough & flat,
            "misfit": enough & (np.abs(infit - 1) > np.maximum(_MISFIT, _CLEAR_SDS * infit_sd)),
        }
        information = residuals.variance * np.square(curves.slope, dtype=np.float32)
        return cls(columns, flags, residuals.variance, information)


class _Residuals:
    """Observed against expected, as (bands, items) arrays."""

    def __init__(self, bands: Bands, curves: Curves) -> None:
        self.bands, self.slope = bands, curves.slope
        logits = np.outer(bands.ability.astype(np.float32), curves.slope.astype(np.float32))
        logits += curves.intercept.astype(np.float32)
        odds = np.exp(np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT))
        wrong = 1 / (1 + odds)
        self.chance = odds * wrong
        self.variance = self.chance * wrong
        self.weight = bands.attempts * self.variance
        self.squares = bands.correct * wrong**2 + (bands.attempts - bands.correct) * self.chance**2
        self.responses = _sum(bands.attempts)
        self.accuracy = _sum(bands.correct) / self.responses

    def mean_squares(self) -> tuple[Floats, Floats, Floats]:
        """Infit, its standard deviation where the model holds, and outfit."""
        weight = _sum(self.weight)
        spread = np.sqrt(np.abs(weight - 4 * _sum(self.weight * self.variance))) / weight
        outfit = _sum(self.squares / self.variance) / self.responses
        return _sum(self.squares) / weight, spread, outfit

    def own_slopes(self) -> tuple[Floats, Floats]:
        """The slope that one Newton step would give each item, and its standard error."""
        z, weight = self.bands.ability, _sum(self.weight)
        pivot = _sum(self.weight, z) / weight
        information = np.maximum(_sum(self.weight, z**2) - weight * pivot**2, 1e-9)
        surplus = self.bands.correct - self.bands.attempts * self.chance
        score = _sum(surplus, z) - pivot * _sum(surplus)
        return self.slope + score / information, information**-0.5

    def ability_correlation(self) -> Floats:
        """Each item's correlation with ability, less what the item itself added to ability."""
        bands, z = self.bands, self.bands.ability
        mean = _sum(bands.attempts, z) / self.responses
        spread = _sum(bands.attempts, z**2) / self.responses - mean**2
        own_part = self.slope * _sum(self.squares, bands.ability_variance)
        covariance = (_sum(bands.correct, z) - own_part) / self.responses - self.accuracy * mean
        variances = spread * self.accuracy * (1 - self.accuracy)
        return np.clip(covariance / np.sqrt(np.where(variances > 1e-6, variances, np.nan)), -1, 1)


def _sum(table: Table, weights: Floats | None = None) -> Floats:
    """Sum over the bands."""
    summed = table.sum(axis=0) if weights is None else weights.astype(np.float32) @ table
    return np.asarray(summed, dtype=np.float64)
