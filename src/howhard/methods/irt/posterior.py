"""Each model's ability given the item curves, under a standard normal prior."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.methods.irt.counts import Evidence
from howhard.methods.irt.curves import Curves, Values
from howhard.methods.irt.grid import Grid

_FIRST_SPAN = (-5.0, 5.0)
_TAIL_SDS = 6.0
_SCOUTS, _MODELS_AT_ONCE = 32, 256
# Lower log-densities add nothing, and arithmetic that underflows is slow.
_NEGLIGIBLE = -30.0


@dataclass(frozen=True)
class Posterior:
    """Posteriors of standardised ability, a row for each model.

    Attributes
    ----------
    values
        The curves at the grid's nodes.
    log_density : (models, nodes) array
        Up to a constant for each model.
    weights : (models, nodes) array
        The posterior mean of a smooth function is these times its values at the nodes.
    log_evidence
        The log of each model's marginal likelihood, less the intercepts of its right answers.
    """

    grid: Grid
    values: Values
    log_density: Floats
    weights: Floats
    mean: Floats
    variance: Floats
    log_evidence: Floats

    def polynomial_weights(self, degrees: int) -> Floats:
        """Weights for a function's covariance with each orthonormal polynomial of a posterior.

        Returns a (degrees, models, nodes) array, from degree 1 up.
        """
        weights = np.empty((degrees, *self.weights.shape))
        for rows, points, density, _ in _densities(self.log_density, self.grid):
            density /= density.sum(axis=1, keepdims=True)
            basis = [np.ones_like(density)]
            for degree in range(degrees):
                term = basis[-1] * self.grid.points[points]
                for lower in basis[-2:]:
                    term -= lower * (density * term * lower).sum(axis=1, keepdims=True)
                basis.append(term / np.sqrt((density * term**2).sum(axis=1, keepdims=True)))
                weights[degree, rows] = (density * basis[-1]) @ self.grid.interpolation[:, points].T
        return weights


def posterior(evidence: Evidence, curves: Curves, grid: Grid | None = None) -> Posterior:
    """Find the posteriors, on `grid` if it serves, and otherwise on a finer or wider one."""
    steepest = float(np.abs(curves.slope).max())
    information = float(evidence.over_items(curves.slope[:, None] ** 2).max()) / 4
    if grid is None or not grid.resolves(steepest, information):
        grid = Grid.covering(*(grid.span if grid else _FIRST_SPAN), steepest, information)
    while True:
        found = _on_grid(evidence, curves, grid)
        reach = _TAIL_SDS * np.sqrt(found.variance) + 2 * grid.step
        lowest, highest = (found.mean - reach).min(), (found.mean + reach).max()
        low, high = grid.span
        if not (lowest < low or highest > high) or grid.is_at_its_limit:
            return found
        margin = (high - low) / 8
        lowest, highest = max(lowest, 2 * low), min(highest, 2 * high)
        low = lowest - margin if lowest < low else low
        high = highest + margin if highest > high else high
        grid = Grid.covering(low, high, steepest, information)


def _on_grid(evidence: Evidence, curves: Curves, grid: Grid) -> Posterior:
    z, values = grid.nodes, curves.at(grid.nodes)
    log_density = np.outer(evidence.model_scores(curves.slope), z)
    log_density -= evidence.over_items(values.cost) + z**2 / 2
    weights, peak = np.empty_like(log_density), np.empty(len(log_density))
    for rows, points, density, log_peak in _densities(log_density, grid):
        weights[rows], peak[rows] = density @ grid.interpolation[:, points].T, log_peak
    mass = weights.sum(axis=1)
    weights /= mass[:, None]
    mean = weights @ z
    variance = np.maximum(weights @ z**2 - mean**2, 1e-12)
    log_evidence = peak + np.log(mass * grid.step / math.sqrt(2 * math.pi))
    return Posterior(grid, values, log_density, weights, mean, variance, log_evidence)


def _densities(log_density: Floats, grid: Grid) -> Iterator[tuple[Ints, slice, Floats, Floats]]:
    """For a few like models at a time: rows, live points, densities over the peak, log peaks.

    A log-density is concave, so a look at a few points shows where it can matter.
    """
    stride = max(grid.points.size // _SCOUTS, 1)
    rough = log_density @ np.ascontiguousarray(grid.interpolation[:, ::stride])
    live = rough > rough.max(axis=1, keepdims=True) + _NEGLIGIBLE
    starts = np.maximum(live.argmax(axis=1) - 1, 0) * stride
    stops = (live.shape[1] - live[:, ::-1].argmax(axis=1)) * stride + 1
    order = np.argsort(starts + stops, kind="stable")
    for rows in np.array_split(order, math.ceil(order.size / _MODELS_AT_ONCE)):
        points = slice(starts[rows].min(), stops[rows].max())
        density = log_density[rows] @ grid.interpolation[:, points]
        peak = density.max(axis=1)
        density -= peak[:, None]
        np.maximum(density, _NEGLIGIBLE, out=density)
        yield rows, points, np.exp(density, out=density), peak
