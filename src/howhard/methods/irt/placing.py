"""From responses to models and items on one scale: a new one, or that of an earlier run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.errors import InputError
from howhard.methods.irt.bands import Bands, band_sums
from howhard.methods.irt.calibration import Calibration, Measured
from howhard.methods.irt.counts import Counts, Matrix
from howhard.methods.irt.estimate import fit, marginal_loglik
from howhard.methods.irt.prior import ItemPrior

_FEWEST_FOR_SLOPES = 3
_LEAST_CORRELATION, _SETTLED_CORRELATION = 0.05, 0.02
_MOST_REFITS = 3


@dataclass(frozen=True)
class Placement:
    """The models and items that could be put on the scale.

    Attributes
    ----------
    models, items
        Their rows and columns among all the responses. Every other field follows these.
    counts
        Their responses, as weighted in the fit.
    prior
        Of the items' parameters; None where the items were not all fitted here.
    repeat_correlation
        Between attempts by one model at one item, beyond what ability and difficulty explain.
    """

    models: Ints
    items: Ints
    counts: Counts
    calibration: Calibration
    ability: Measured
    bands: Bands
    loglik: float
    converged: bool
    iterations: int | None = None
    prior: ItemPrior | None = None
    repeat_correlation: float = 0.0


def on_new_scale(
    counts: Counts,
    item_ids: Sequence[str],
    groups: tuple[Ints, Ints],
    *,
    slopes: bool = False,
    item_prior: bool = True,
) -> Placement:
    """Fit the first of the linked groups."""
    return _allowing_for_repeats(
        counts, lambda weighted: _fitted(weighted, item_ids, groups, slopes, item_prior)
    )


def on_anchor(counts: Counts, item_ids: Sequence[str], anchor: Calibration) -> Placement:
    """Place models by the anchor's items, and then any other items by those models."""
    return _allowing_for_repeats(counts, lambda weighted: _anchored(weighted, item_ids, anchor))


def _fitted(
    counts: Counts,
    item_ids: Sequence[str],
    groups: tuple[Ints, Ints],
    slopes: bool,
    item_prior: bool,
) -> Placement:
    models, items = (np.flatnonzero(group == 1) for group in groups)
    counts = counts.take(models, items)
    if slopes and not (min(counts.shape) >= _FEWEST_FOR_SLOPES and counts.has_disagreement):
        raise InputError(
            f"The 2PL needs at least {_FEWEST_FOR_SLOPES} models that share at least as many "
            f"items, and that differ on some. There are {models.size:,} and {items.size:,}. "
            "Use --irt rasch."
        )
    found = fit(counts, slopes=slopes, item_prior=item_prior)
    ids = [item_ids[item] for item in items.tolist()]
    calibration = Calibration.of(ids, found.curves, found.coupling, item_prior=item_prior)
    variance = found.ability_variance * (found.coupling.models if found.coupling else 1)
    unit = calibration.ability_sd
    return Placement(
        models,
        items,
        counts,
        calibration,
        Measured(unit * found.ability, unit * np.sqrt(variance)),
        Bands.of(counts, found.ability, found.ability_variance),
        found.loglik,
        found.converged,
        found.iterations,
        found.prior,
    )


def _anchored(counts: Counts, item_ids: Sequence[str], anchor: Calibration) -> Placement:
    ability = anchor.place_models(item_ids, counts)
    placed = np.isfinite(ability.value)
    models = np.flatnonzero(placed)
    ability = Measured(ability.value[models], ability.se[models])
    tried = counts.over_models(placed[:, None].astype(np.float64))[:, 0] > 0
    items = np.flatnonzero(np.broadcast_to(tried, len(item_ids)))
    new = items[anchor.positions(item_ids)[items] < 0]
    converged = True
    if new.size:
        new_ids = [item_ids[item] for item in new.tolist()]
        added, converged = anchor.calibrate(new_ids, counts.take(models, new), ability)
        anchor = anchor.joined(added)
    calibration = anchor.take(anchor.positions(item_ids)[items])
    counts, unit = counts.take(models, items), anchor.ability_sd
    bands = Bands.of(counts, ability.value / unit, (ability.se / unit) ** 2)
    loglik = marginal_loglik(counts, calibration.curves)
    return Placement(models, items, counts, calibration, ability, bands, loglik, converged)


def _allowing_for_repeats(counts: Counts, place: Callable[[Counts], Placement]) -> Placement:
    """Place, and if a model tends to repeat its own answers, again with its attempts discounted.

    Five identical replies at temperature 0 are one response, not five.
    """
    placement = place(counts)
    if counts.attempts is None or counts.attempts.max() <= 1:
        return placement
    for _ in range(_MOST_REFITS):
        correlation = _repeat_correlation(counts, placement)
        if abs(correlation - placement.repeat_correlation) < _SETTLED_CORRELATION:
            break
        placement = place(_discounted(counts, correlation))
        placement = replace(placement, repeat_correlation=correlation)
    return placement


def _repeat_correlation(counts: Counts, placement: Placement) -> float:
    """One less the variance within cells over the variance that the fit expects; 0 if in doubt."""
    counts, bands = counts.take(placement.models, placement.items), placement.bands
    right, tried = _cells(counts.correct), _cells(counts.attempts)
    within = np.sum(
        right * (tried - right) / np.maximum(tried - 1, 1), where=tried > 1, dtype=float
    )
    repeats = band_sums(_with_cells(counts.attempts, tried * (tried > 1)), bands.member)
    variance = placement.calibration.curves.at(bands.ability, bands.ability_variance).variance
    expected = float(np.sum(repeats * variance.T))
    shortfall = expected - float(within)
    clear = shortfall > max(_LEAST_CORRELATION * expected, 2.5 * expected**0.5)
    return shortfall / expected if clear else 0.0


def _discounted(counts: Counts, correlation: float) -> Counts:
    """Divide each cell by its design effect."""
    effect = 1 + np.maximum(_cells(counts.attempts) - 1, 0) * np.float32(correlation)
    matrices = (counts.correct, counts.attempts)
    right, tried = (_with_cells(matrix, _cells(matrix) / effect) for matrix in matrices)
    return Counts(right, tried, counts.quick)


def _cells(matrix: Matrix) -> Floats:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.data, dtype=np.float32)


def _with_cells(matrix: Matrix, cells: Floats) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return cells
    return type(matrix)((cells, matrix.indices, matrix.indptr), shape=matrix.shape)
