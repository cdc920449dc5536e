"""Ridge regression with its penalty chosen by leave-one-out error."""

from dataclasses import dataclass

import numpy as np

from howhard.arrays import Floats

_PENALTIES = np.logspace(-4, 3, 29)
"""Relative to the number of rows times the columns' mean variance."""


@dataclass(frozen=True)
class Linear:
    """A fitted linear model."""

    intercept: float
    weights: Floats

    def predict(self, features: Floats) -> Floats:
        """One prediction for each row of `features`."""
        return features @ self.weights + self.intercept


def fit_ridge(features: Floats, target: Floats) -> tuple[Linear, Floats]:
    """Fit a ridge to two or more rows. Columns are not rescaled: their scale sets their penalty.

    Returns
    -------
    The model, and for each row the prediction of the fit that leaves that row out.
    """
    means = features.mean(axis=0, dtype=np.float64)
    centred, response = features - means, target - target.mean()
    spectrum, axes = np.linalg.eigh(centred.T @ centred)
    rotated = centred @ axes
    penalties = _PENALTIES * (spectrum.mean() if spectrum.any() else 1.0)
    inverse = 1 / (spectrum[:, None] + penalties)
    weights = inverse * (rotated.T @ response)[:, None]
    residuals = response[:, None] - rotated @ weights
    leverage = np.square(rotated, out=rotated) @ inverse + 1 / target.size
    errors = residuals / (1 - leverage)
    best = int(np.argmin((errors**2).sum(axis=0)))
    chosen = axes @ weights[:, best]
    return Linear(float(target.mean() - means @ chosen), chosen), target - errors[:, best]
