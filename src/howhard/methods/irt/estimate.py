"""The estimator: marginal likelihood over normal abilities, by accelerated EM.

With the item prior on, each item too has a posterior, which the likelihood averages over. That
removes the stretch of the scale that estimating many items from few models would cause.
"""

from dataclasses import dataclass, replace

import numpy as np

from howhard.arrays import Floats
from howhard.methods.irt.bands import Bands
from howhard.methods.irt.counts import Counts, Evidence, Totals
from howhard.methods.irt.curves import LOGISTIC_VARIANCE, Curves, Values
from howhard.methods.irt.fixed_point import solve
from howhard.methods.irt.grid import Grid
from howhard.methods.irt.linking import is_tightly_linked
from howhard.methods.irt.posterior import Posterior, posterior
from howhard.methods.irt.prior import ItemPrior
from howhard.methods.irt.uncertainty import Coupling, coupling

_MANY_ITEMS, _MANY_MODELS = 100, 30
_NARROW_VARIANCE = 0.02
_LOOSE_TOLERANCE, _TIGHT_TOLERANCE = 5e-3, 1e-5
_LONGEST_STEP = 1.5
_BORROWED_ITEMS = 10
_FARTHEST_PIVOT = 20.0
# Bounds on the standard deviation of ability in logits, which perfect patterns push to the limits.
_LEAST_SPREAD, _MOST_SPREAD = 0.01, 10.0
_USUAL_SPREAD = 1.5
STEEPEST_SLOPE = 20.0


@dataclass(frozen=True)
class Fit:
    """Curves and standardised abilities, whose mean is 0.

    Attributes
    ----------
    curves
        Their uncertainty is what would remain if the abilities were known.
    coupling
        What estimating items and abilities together adds to it. None where that is negligible.
    loglik
        The marginal log-likelihood at the estimates.
    """

    curves: Curves
    prior: ItemPrior
    ability: Floats
    ability_variance: Floats
    coupling: Coupling | None
    loglik: float
    iterations: int
    converged: bool


def fit(counts: Counts, *, slopes: bool = False, item_prior: bool = True) -> Fit:
    """Fit the Rasch model, or with `slopes` the 2PL, to responses that form one linked group."""
    easy = _is_well_determined(counts)
    if counts.quick and not easy:
        counts = replace(counts, quick=False)
    totals = Totals.of(counts) if counts.attempts is None and not slopes else None
    em = _Em(counts, totals or counts, slopes, item_prior)
    start = _start(counts, totals or counts)
    tolerance = _LOOSE_TOLERANCE if counts.quick else _TIGHT_TOLERANCE
    solution = solve(em.update, start.stacked(), tolerance)
    curves, found = em.settle(solution.state)
    loglik = marginal_loglik(em.evidence, curves, found.grid)
    prior, ability, variance = em.prior(curves), found.mean, found.variance
    if totals:
        curves = curves.take(totals.item_column)
        ability, variance = ability[totals.model_row], variance[totals.model_row]
    coupled = None
    if not easy or (slopes and variance.mean() > _NARROW_VARIANCE):
        each = posterior(counts, em.seen(curves), found.grid) if totals else found
        coupled = coupling(counts, curves, each)
    curves, ability = curves.rescaled(ability.mean(), 1), ability - ability.mean()
    return Fit(
        curves, prior, ability, variance, coupled, loglik, solution.iterations, solution.converged
    )


def marginal_loglik(evidence: Evidence, curves: Curves, grid: Grid | None = None) -> float:
    """The log-likelihood of the curves, with ability integrated out."""
    found = posterior(evidence, curves.without_uncertainty(), grid)
    intercepts = evidence.item_weight @ (evidence.item_correct * curves.intercept)
    return float(evidence.model_weight @ found.log_evidence + intercepts)


def fit_curves(
    bands: Bands, known: Curves, *, slopes: bool, item_prior: bool
) -> tuple[Curves, bool]:
    """Fit new items to abilities on the scale of the `known` ones; say whether that converged."""
    correct, attempts = bands.correct.T.astype(np.float64), bands.attempts.T.astype(np.float64)
    scores = np.array([correct.sum(axis=1), correct @ bands.ability])[: 1 + slopes]
    slope, tried, old = float(np.median(known.slope)), attempts.sum(axis=1), known.slope.size
    # The known items steady the prior of a few new ones, and give way to many.
    weight = np.append(np.ones(len(correct)), np.full(old, min(_BORROWED_ITEMS / old, 1)))

    def update(state: Floats) -> tuple[Floats, Floats]:
        curves = Curves(*state)
        if item_prior:
            prior = ItemPrior.learned(curves.joined(known), weight, tried.mean(), slopes=slopes)
        else:
            prior = ItemPrior.vague(curves.joined(known), weight, slopes=slopes)
            curves = curves.without_uncertainty()
        values = curves.at(bands.ability, bands.ability_variance)
        curves = _improve(curves, prior, scores, attempts, bands.ability, values)
        curves = curves.with_slopes_between(-STEEPEST_SLOPE, STEEPEST_SLOPE)
        return curves.stacked(), _sharpness(curves)

    intercept = _log_odds(scores[0], tried) - slope * (attempts @ bands.ability) / tried
    start = Curves.known(intercept, np.full(intercept.size, slope))
    solution = solve(update, start.stacked(), _TIGHT_TOLERANCE)
    return Curves(*solution.state), solution.converged


def _sharpness(curves: Curves) -> Floats:
    """Roughly the reciprocal of each field's standard error."""
    level = 1 / curves.level_sd
    # The pivot matters only as far as the slope is uncertain.
    return Curves(level, level, level * curves.slope_sd, level, level).stacked()


def _improve(
    curves: Curves, prior: ItemPrior, scores: Floats, attempts: Floats, at: Floats, values: Values
) -> Curves:
    """Take one Newton step for each item.

    Parameters
    ----------
    scores : (1 or 2, items) array
        Right answers and, for slopes, the sum of the abilities that gave them.
    attempts : (items or 1, abilities) array
        Attempts by models of each ability in `at`, where the curves have `values`.
    """
    powers = np.vander(at, 3, increasing=True)
    pull, precision = prior.pull(curves)
    gradient = scores - ((attempts * values.chance) @ powers[:, : len(scores)]).T + pull
    moments = ((attempts * values.variance) @ powers).T
    level_precision = np.maximum(moments[0], 0) + precision[0, 0]
    pivot, slope_variance, slope_step = np.zeros((3, level_precision.size))
    if prior.has_slopes:
        pivot = (moments[1] + precision[0, 1]) / level_precision
        pivot = np.clip(pivot, -_FARTHEST_PIVOT, _FARTHEST_PIVOT)
        slope_precision = moments[2] + precision[1, 1] - level_precision * pivot**2
        slope_variance = 1 / np.maximum(slope_precision, 1 / prior.covariance[1, 1])
        slope_step = slope_variance * (gradient[1] - pivot * gradient[0])
    level_step = gradient[0] / level_precision
    damping = np.maximum(1, np.hypot(level_step, slope_step) / _LONGEST_STEP)
    return Curves(
        curves.intercept + (level_step - pivot * slope_step) / damping,
        curves.slope + slope_step / damping,
        pivot,
        level_precision**-0.5,
        np.sqrt(slope_variance),
    )


@dataclass
class _Em:
    """One EM step at a time. The grid carries over from each to the next."""

    counts: Counts
    evidence: Evidence
    slopes: bool
    item_prior: bool
    grid: Grid | None = None

    def update(self, state: Floats) -> tuple[Floats, Floats]:
        curves = self._curves(state)
        found = self._posterior(curves)
        scores = [self.evidence.item_correct]
        attempts = self.evidence.over_models(found.weights)
        if self.counts.attempts is not None:
            # Rounding in the product must not look like a wrong answer to an item all get right.
            attempts *= (self.counts.item_attempts / attempts.sum(axis=1))[:, None]
        if self.slopes:
            scores.append(self.counts.item_scores(found.mean))
        nodes, prior = found.grid.nodes, self.prior(curves)
        curves = _improve(curves, prior, np.array(scores), attempts, nodes, found.values)
        curves = curves.rescaled(*self._population(found, float(curves.slope[0])))
        return self._curves(curves.stacked()).stacked(), _sharpness(curves)

    def settle(self, state: Floats) -> tuple[Curves, Posterior]:
        """The final curves, rising on the whole, and the posteriors under them."""
        curves = self._curves(state)
        if curves.slope.sum() < 0:
            curves = curves.rescaled(0, -1)
        return curves, self._posterior(curves)

    def prior(self, curves: Curves) -> ItemPrior:
        counts, weight = self.counts, self.evidence.item_weight
        if not self.item_prior:
            return ItemPrior.vague(curves, weight, slopes=self.slopes)
        if not counts.has_disagreement:
            accuracy = counts.item_correct / counts.item_attempts
            return ItemPrior.assumed(float(_log_odds(accuracy.sum(), np.array(accuracy.size))))
        return ItemPrior.learned(curves, weight, counts.item_attempts.mean(), slopes=self.slopes)

    def seen(self, curves: Curves) -> Curves:
        """The curves as the likelihood sees them."""
        return curves if self.item_prior else curves.without_uncertainty()

    def _curves(self, state: Floats) -> Curves:
        bounds = (-STEEPEST_SLOPE, STEEPEST_SLOPE) if self.slopes else (_LEAST_SPREAD, _MOST_SPREAD)
        return Curves(*state).with_slopes_between(*bounds)

    def _posterior(self, curves: Curves) -> Posterior:
        found = posterior(self.evidence, self.seen(curves), self.grid)
        self.grid = found.grid
        return found

    def _population(self, found: Posterior, spread: float) -> tuple[float, float]:
        """The abilities' mean and standard deviation, which the next step makes 0 and 1."""
        weight = self.evidence.model_weight
        models = weight.sum()
        mean = weight @ found.mean / models
        scatter = weight @ (found.mean - mean) ** 2
        if models == 1:
            return mean, 1.0
        if self.slopes:
            return mean, np.sqrt((scatter + weight @ found.variance) / models)
        # MacKay's form of the update is quick even where ability explains little.
        explained = max(float(weight @ (1 - found.variance)), 1e-9)
        if self.item_prior:
            # A gamma prior of shape 2 keeps the spread of a few models off zero and infinity.
            scatter, explained = scatter + 1, explained + spread / _USUAL_SPREAD
        return mean, np.clip(np.sqrt(scatter / explained), 0.5, 2.0)


def _is_well_determined(counts: Counts) -> bool:
    """Whether EM is quick, and each item's or model's error is independent of the others'."""
    per_model = 1 / np.mean(1 / counts.model_attempts)
    shared = counts.attempts is None or np.median(counts.item_attempts) >= _MANY_MODELS
    return bool(per_model >= _MANY_ITEMS and shared and is_tightly_linked(counts))


def _start(counts: Counts, evidence: Evidence) -> Curves:
    """Cohen's normal approximation, from the log-odds of each model's and item's accuracy."""
    model_logits = _log_odds(counts.model_correct, counts.model_attempts)
    item_attempts = evidence.over_models(np.ones((evidence.model_weight.size, 1)))[:, 0]
    item_logits = _log_odds(evidence.item_correct, item_attempts)
    model_spread = max(float(model_logits.var()), 0.05) if model_logits.size > 1 else 1.0
    item_spread = _log_odds(counts.item_correct, counts.item_attempts).var() / LOGISTIC_VARIANCE
    overlap = min(item_spread * model_spread / LOGISTIC_VARIANCE, 0.5)
    variance = model_spread * (1 + item_spread) / (1 - overlap)
    intercept = item_logits * np.sqrt(1 + variance / LOGISTIC_VARIANCE)
    return Curves.known(intercept, np.full(intercept.size, np.sqrt(variance)))


def _log_odds(correct: Floats, attempts: Floats) -> Floats:
    return np.log((correct + 0.5) / (attempts - correct + 0.5))
