"""One ridge regression on some blocks, calibrated on items that it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from howhard.arrays import Bools, Floats
from howhard.data.runs import plain
from howhard.methods.predict.learning.recipe import Blocks
from howhard.stats.block_ridge import block_penalties, fit_block_ridge
from howhard.stats.conformal import conformal_bound
from howhard.stats.scores import r2_interval

LEVEL = 0.9

_MEANING_AXES = 256
_ERROR_QUANTILES = (np.arange(20) + 0.5) / 20


@dataclass(frozen=True)
class Fit:
    """Difficulty as `intercept` plus, for each block, its columns less `centres` times `weights`.

    Attributes
    ----------
    radius
        Half the width of the interval. NaN if too few items were held out to promise `LEVEL`.
    errors
        Evenly spaced quantiles of measured less predicted difficulty, on the held-out items.
    figures
        How many items it was fitted and calibrated on, and its R² on the latter.
    """

    intercept: float
    centres: Blocks
    weights: Blocks
    radius: float
    errors: Floats
    figures: Mapping[str, Any]

    @classmethod
    def of(
        cls, blocks: Blocks, difficulty: Floats, fitted: Bools, held_out: Bools, seed: int
    ) -> Self:
        """Fit on some rows, and calibrate on others."""
        centres = {name: _means(values[fitted]) for name, values in blocks.items()}
        centred = {name: np.nan_to_num(blocks[name] - centres[name]) for name in blocks}
        axes = {name: _axes(name, centred[name][fitted]) for name in blocks}
        design = np.hstack([centred[name] @ axes[name] for name in blocks])
        widths = [each.shape[1] for each in axes.values()]
        x, y = design[fitted], difficulty[fitted]
        weights, intercept = np.zeros(0), float(y.mean())
        if x.size:
            owners = np.repeat(np.arange(len(widths)), widths)
            weights, intercept = fit_block_ridge(x, y, block_penalties(x, y, owners))
        parts = zip(blocks, np.split(weights, np.cumsum(widths)[:-1]), strict=True)

        measured, predicted = difficulty[held_out], design[held_out] @ weights + intercept
        errors = measured - predicted
        radius = conformal_bound(np.abs(errors), LEVEL)
        figures = {"n_fitted": len(y), "n_calibrated": len(errors)}
        return cls(
            intercept,
            centres,
            {name: axes[name] @ part for name, part in parts},
            radius if np.isfinite(radius) else np.nan,
            np.quantile(errors, _ERROR_QUANTILES),
            figures | plain(r2_interval(measured, predicted, seed=seed).named("r2")),
        )

    @property
    def blocks(self) -> Sequence[str]:
        """The names of the blocks that an item needs for this fit."""
        return list(self.weights)

    @property
    def basis(self) -> str:
        """Those names as one cell."""
        return ", ".join(self.blocks)

    def contributions(self, block: str, values: Floats) -> Floats:
        """What each column adds to each item's difficulty. An unknown label adds nothing."""
        parts = (values - self.centres[block]) * self.weights[block]
        parts[np.isnan(parts)] = 0
        return parts

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The fit that `plain` turned into JSON values."""
        centres, weights = (
            {name: np.array(values, dtype=np.float64) for name, values in stored[part].items()}
            for part in ("centres", "weights")
        )
        radius = np.nan if stored["radius"] is None else stored["radius"]
        errors = np.array(stored["errors"])
        return cls(stored["intercept"], centres, weights, radius, errors, stored["figures"])


def _means(values: Floats) -> Floats:
    return np.asarray(np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1))


def _axes(block: str, centred: Floats) -> Floats:
    """The map from a block's columns to those of the regression, which share one penalty."""
    if block == "meaning":
        return np.asarray(np.linalg.svd(centred, full_matrices=False)[2][:_MEANING_AXES].T)
    spread = centred.std(axis=0)
    varies = spread > 1e-9
    # Groups stay unscaled, so that a small group is drawn further toward the mean.
    scale = np.ones(varies.sum()) if block == "group" else spread[varies]
    return np.asarray(np.eye(len(spread))[:, varies] / scale)
