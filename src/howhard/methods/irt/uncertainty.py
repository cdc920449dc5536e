"""What estimating items and abilities together adds to their errors.

By Louis's identity, the observed information is the information with abilities known, less the
posterior variance of each model's score. With every item's parameters scaled to unit variance
that is ``I - U'U``, where U has a row for each model and orthonormal polynomial of its posterior.
The inverse is exact along the leading modes of ``U'U``, and averaged over the rest.

Errors are those on the scale that this sample of models defines: its mean ability and, for the
2PL, its variance count as fixed.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from howhard.arrays import Floats
from howhard.methods.irt.counts import Counts, Matrix, total
from howhard.methods.irt.curves import Curves
from howhard.methods.irt.posterior import Posterior

_WIDE_POSTERIOR_ITEMS = 30
_FIRST_MODES, _MOST_MODES = 16, 256
_MOST_WORK = 2 * 10**9
_POWER_STEPS = 3
_WEAK_MODE = 0.5
_STRONGEST_MODE = 1 - 1e-5
_CACHE_CELLS = 2**13


@dataclass(frozen=True)
class Coupling:
    """Factors by which variances grow.

    Attributes
    ----------
    strengths : (modes,) array
        The leading eigenvalues of ``U'U``.
    modes : (parameters, items, modes) array
        Their eigenvectors. An item's parameters are its level and, for the 2PL, its slope.
    blocks : (parameters, parameters, items) array
        Each item's own part of ``U'U``.
    models : (models,) array
        The factor for each ability.
    """

    strengths: Floats
    modes: Floats
    blocks: Floats
    models: Floats

    def items(self, direction: Floats) -> Floats:
        """The factor along a (parameters, items) direction for each item."""
        unit = direction / np.linalg.norm(direction, axis=0)
        shares = np.einsum("pj,pjm->jm", unit, self.modes) ** 2
        own = np.einsum("pj,pqj,qj->j", unit, self.blocks, unit)
        rest = np.maximum(1 - shares.sum(axis=1), 1e-9)
        rest_strength = np.clip((own - shares @ self.strengths) / rest, 0, self.strengths.min())
        return np.asarray(shares @ (1 / (1 - self.strengths)) + rest / (1 - rest_strength))


@dataclass(frozen=True)
class _Scores:
    """The matrix U, as ``(I + axes diag(stretch) axes') [parts]``, with a part per parameter."""

    parts: list[Matrix]
    axes: Floats
    stretch: Floats

    def times(self, vectors: Floats) -> Floats:
        pieces = np.split(vectors.astype(np.float32), len(self.parts))
        return self._stretched(sum(u @ v for u, v in zip(self.parts, pieces, strict=True)))

    def transposed_times(self, vectors: Floats) -> Floats:
        stretched = self._stretched(vectors).astype(np.float32)
        return np.vstack([part.T @ stretched for part in self.parts], dtype=np.float64)

    def _stretched(self, vectors: Any) -> Floats:
        return np.asarray(vectors + (self.axes * self.stretch) @ (self.axes.T @ vectors))


def coupling(counts: Counts, curves: Curves, found: Posterior) -> Coupling:
    """Analyse the observed information of a fit."""
    degrees = 3 if np.median(counts.model_attempts) < _WIDE_POSTERIOR_ITEMS else 2
    weights = found.polynomial_weights(degrees)
    parts = _score_parts(counts, curves, found, weights)
    scores = _Scores(parts, *_population_axes(weights, found.grid.nodes, slopes=len(parts) == 2))
    strengths, modes = _leading_modes(scores)
    along_axes = np.array([part.T @ scores.axes.astype(np.float32) for part in parts])
    growth = (1 + scores.stretch) ** 2 - 1
    blocks = np.array([[total(first * second, 0) for second in parts] for first in parts])
    blocks += np.einsum("pja,a,qja->pqj", along_axes, growth, along_axes)
    models = counts.shape[0]
    own = sum(total(part * part, 1)[:models] for part in parts)
    own += scores.axes[:models] ** 2 @ (growth * np.sum(along_axes**2, axis=(0, 1)))
    shares = scores.times(modes)[:models] ** 2
    factors = 1 + shares @ (1 / (1 - strengths)) + np.maximum(own - shares.sum(axis=1), 0)
    return Coupling(strengths, modes.reshape(len(parts), counts.shape[1], -1), blocks, factors)


def _score_parts(counts: Counts, curves: Curves, found: Posterior, weights: Floats) -> list[Matrix]:
    z, chance = found.grid.nodes, found.values.chance
    parts = [_cell_products(counts.attempts, weights, -chance * curves.level_sd[:, None])]
    if curves.slope_sd.any():
        sd = curves.slope_sd[:, None]
        tilt = _cell_products(counts.attempts, weights, chance * sd * (curves.pivot[:, None] - z))
        parts.append(tilt + _cell_products(counts.correct, (weights @ z)[..., None], sd))
    return parts


def _cell_products(cells: Matrix | None, left: Floats, right: Floats) -> Matrix:
    """``cells * (left[d] @ right.T)`` for each d, stacked, without filling in a sparse matrix."""
    columns = right.astype(np.float32)
    if cells is None or isinstance(cells, np.ndarray):
        products = left.astype(np.float32) @ columns.T
        if cells is not None:
            products *= cells
        return products.reshape(-1, len(right))
    from scipy.sparse import vstack

    stacked = vstack([cells] * len(left), format="csr", dtype=np.float32)
    rows = left.astype(np.float32).reshape(-1, left.shape[-1])
    row_of = np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(stacked.indptr))
    for start in range(0, stacked.nnz, _CACHE_CELLS):
        some = slice(start, start + _CACHE_CELLS)
        pairs = rows.take(row_of[some], axis=0), columns.take(stacked.indices[some], axis=0)
        stacked.data[some] *= np.einsum("ck,ck->c", *pairs)
    return stacked


def _population_axes(weights: Floats, z: Floats, *, slopes: bool) -> tuple[Floats, Floats]:
    """The directions that change the sample's mean and variance, and how to stretch each.

    A stretch of -1 holds a figure fixed. Under Rasch the variance is estimated instead, and
    eliminating it from the information matrix lengthens its direction.
    """
    axes, lengths = np.linalg.qr((weights @ np.column_stack([z, z**2])).reshape(-1, 2))
    models = weights.shape[1]
    # Half a model's worth stands for the prior, where a very short test leaves the variance open.
    known_share = max(1 - lengths[1, 1] ** 2 / (2 * models), 0) + 0.5 / models
    return np.asarray(axes), np.array([-1.0, -1.0 if slopes else known_share**-0.5 - 1])


def _leading_modes(scores: _Scores) -> tuple[Floats, Floats]:
    """Eigenpairs of ``U'U`` by subspace iteration, adding more until the last is weak."""
    rows, columns = scores.parts[0].shape[0], sum(part.shape[1] for part in scores.parts)
    affordable = max(_MOST_WORK // sum(part.size for part in scores.parts), _FIRST_MODES)
    most = min(rows, columns, affordable, _MOST_MODES)
    rng, size = np.random.default_rng(0), min(_FIRST_MODES, most)
    modes = np.empty((columns, 0))
    while True:
        modes = np.hstack([modes, rng.normal(size=(columns, size - modes.shape[1]))])
        for _ in range(_POWER_STEPS):
            modes = np.asarray(np.linalg.qr(scores.transposed_times(scores.times(modes)))[0])
        images = scores.times(modes)
        strengths, rotation = np.linalg.eigh(images.T @ images)
        if strengths[0] < _WEAK_MODE or size == most:
            return np.clip(strengths, 0, _STRONGEST_MODE), modes @ rotation
        size = min(4 * size, most)
