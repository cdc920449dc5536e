"""Stability selection by LASSO, with a penalty set by what shuffled difficulties would give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from howhard.arrays import Bools, Floats, Ints
from howhard.methods.explain.design import Design
from howhard.stats.ridge import fit_ridge

SUBSAMPLES = 100
STABILITY = 0.6
"""The share of subsamples in which a hypothesis must be picked."""
MOST_SELECTED = 15
NEAR_REPEAT = 0.7
"""Two hypotheses say much the same if their labels correlate this strongly."""
FALSE_ALARMS = 0.025
"""The chance of selecting anything from a source that has nothing to do with difficulty."""

_SHUFFLES, _SHUFFLES_AT_ONCE = 1000, 100
_BLOCKS, _BLOCKS_LEFT_OUT = 20, 5
_LEAST_PENALTY = 2.0  # In standard errors.
_LEAST_NOISE = 0.25  # Of the spread of difficulty; keeps the LASSO well posed on a perfect fit.
_LEAST_T = 2.0
_RIDGE = 1e-6  # Makes the fit unique where two candidates have equal labels.


@dataclass(frozen=True)
class Selection:
    """What stability selection made of some candidates.

    Attributes
    ----------
    chosen
        Positions of the selected candidates, strongest first.
    stability
        For each candidate, the share of subsamples that picked it or another threshold of its
        property, or a near-repeat.
    strength
        Orders the candidates: the mean size of the LASSO's weight, or for those it never picked,
        a negative number that rises with their correlation with difficulty.
    p_value
        How often shuffled difficulties gave some candidate as strong a correlation as the best.
    """

    chosen: list[int]
    stability: Floats
    strength: Floats
    p_value: float


def select(design: Design, families: Ints, eligible: Bools, *, seed: int = 0) -> Selection:
    """Select a short list of candidates without near-repeats.

    Parameters
    ----------
    families
        Candidates with the same number are thresholds of one property: at most one is selected.
    eligible
        The others are never selected, but count among the things that were tried.
    """
    rng = np.random.default_rng(seed)
    x, y = design.labels, design.difficulty
    if not (x.any() and y.std() > 0):
        return Selection([], np.zeros(families.size), np.full(families.size, -1.0), 1.0)
    y = y / y.std()
    correlations = x.T @ y / y.size
    chance = _best_by_chance(design, y, rng)
    best = np.abs(correlations).max() * (1 - 1e-9)
    p_value = float((1 + (chance >= best).sum()) / (1 + chance.size))
    penalty = max(float(np.quantile(chance, 0.5)), _LEAST_PENALTY / np.sqrt(y.size))
    lasso = _Lasso(x, y, np.sign(correlations) * eligible, rng)
    weights = lasso.on_subsamples(penalty * lasso.noise(penalty), rng)

    same_family = families[:, None] == families
    repeats = same_family | (np.abs(lasso.gram) >= NEAR_REPEAT * y.size)
    stability = ((weights > 0).astype(np.float32) @ repeats > 0).mean(axis=0) * eligible
    weight = weights.mean(axis=0)
    strength = np.where(weight > 0, weight, np.abs(correlations) - 1)
    order = np.lexsort((-strength, -np.bincount(families, weight)[families]))
    stable = order[(stability[order] >= STABILITY) & (weight[order] > 0)]
    chosen = _without_repeats(stable.tolist(), repeats) if p_value <= FALSE_ALARMS else []
    chosen = _at_best_thresholds(
        design, prune(design, chosen[:MOST_SELECTED]), families, lasso.gram
    )
    return Selection(prune(design, chosen), stability, strength, p_value)


def merge(design: Design) -> list[int]:
    """Make one short list of all the design's columns. Of near-repeats, the earlier stays."""
    x = design.labels
    repeats = np.abs(x.T @ x) >= NEAR_REPEAT * len(x)
    return prune(design, _without_repeats(range(x.shape[1]), repeats))


def prune(design: Design, columns: Sequence[int]) -> list[int]:
    """Drop the weakest column of a joint fit until few are left and each adds to the others."""
    kept, y = list(columns), design.difficulty
    while kept:
        x = design.labels[:, kept]
        inverse = np.linalg.inv(x.T @ x + 1e-6 * np.eye(len(kept)))
        weights = inverse @ (x.T @ y)
        variance = np.sum((y - x @ weights) ** 2) / max(design.freedom - len(kept), 1)
        # Signed, so that a hypothesis cannot stay as "easier" when its own items are harder.
        t = weights * np.sign(x.T @ y) / np.sqrt(np.diag(inverse) * (variance + 1e-12 * y.var()))
        if len(kept) <= MOST_SELECTED and t.min() >= _LEAST_T:
            break
        kept.pop(int(t.argmin()))
    return kept


def _at_best_thresholds(
    design: Design, columns: Sequence[int], families: Ints, signed_gram: Floats
) -> list[int]:
    """Move each chosen threshold to where it adds most to the others.

    Neighbouring thresholds differ on few items, whose noise would decide. So they are compared on
    the fitted values of a ridge on all candidates (preconditioning: Paul et al. 2008).
    """
    chosen, x, gram = list(columns), design.labels, signed_gram
    if not (np.bincount(families)[families[chosen]] > 1).any():
        return chosen
    smooth = fit_ridge(x, design.difficulty)[0].predict(x)
    pull = x.T @ smooth * np.sign(x.T @ design.difficulty)
    for place in [*range(len(chosen))] * 2:
        others = np.delete(chosen, place)
        cuts = np.flatnonzero(families == families[chosen[place]])
        cuts = cuts[(np.abs(gram[np.ix_(cuts, others)]) < NEAR_REPEAT * len(x)).all(axis=1)]
        shared = gram[np.ix_(others, cuts)]
        overlap = np.linalg.lstsq(gram[np.ix_(others, others)], shared)[0]
        own = np.maximum(gram[cuts, cuts] - (shared * overlap).sum(axis=0), 1e-6)
        chosen[place] = int(cuts[np.argmax((pull[cuts] - pull[others] @ overlap) / np.sqrt(own))])
    return chosen


def _without_repeats(ranked: Sequence[int], repeats: Bools) -> list[int]:
    kept: list[int] = []
    for candidate in ranked:
        if not repeats[candidate, kept].any():
            kept.append(candidate)
    return kept


def _best_by_chance(design: Design, y: Floats, rng: np.random.Generator) -> Floats:
    """The strongest correlation of any candidate, for each shuffle of `y` within groups."""
    by_group = np.argsort(design.groups, kind="stable")
    shuffled = np.empty((_SHUFFLES_AT_ONCE, y.size), dtype=np.float32)
    x = design.labels.astype(np.float32)
    best = []
    for _ in range(_SHUFFLES // _SHUFFLES_AT_ONCE):
        shuffled[:, by_group] = y[np.argsort(design.groups + rng.random(shuffled.shape), axis=1)]
        best.append(np.abs(shuffled @ x).max(axis=1))
    return np.concatenate(best).astype(np.float64) / y.size


class _Lasso:
    """LASSO fits on subsets of the rows, in which each weight keeps its given sign.

    Rows are dealt into blocks once and a subsample is a choice of blocks, so the cost of the
    hundred fits does not grow with the number of items.
    """

    def __init__(self, x: Floats, y: Floats, signs: Floats, rng: np.random.Generator) -> None:
        self.x, self.y, self.signs = x, y, signs
        self.blocks = rng.permutation(y.size) % _BLOCKS
        parts = (x[self.blocks == block] * signs for block in range(_BLOCKS))
        self.block_grams = [part.T @ part for part in parts]
        self.gram = np.sum(self.block_grams, axis=0)

    def noise(self, penalty: float) -> float:
        """The spread of what a fit leaves unexplained, as in the scaled LASSO (Sun, Zhang 2012)."""
        noise = 1.0
        for _ in range(4):
            weights = self._fit(penalty * noise, []) * self.signs
            noise = max(float(np.std(self.y - self.x @ weights)), _LEAST_NOISE)
        return noise

    def on_subsamples(self, penalty: float, rng: np.random.Generator) -> Floats:
        """The size of each weight, with a row for each subsample."""
        draws = (rng.permutation(_BLOCKS)[:_BLOCKS_LEFT_OUT] for _ in range(SUBSAMPLES))
        return np.array([self._fit(penalty, left_out.tolist()) for left_out in draws])

    def _fit(self, penalty: float, left_out: list[int]) -> Floats:
        """With its signs fixed, the LASSO is non-negative least squares on a working set.

        SciPy solves that exactly, and importing scikit-learn would double the command's time.
        """
        from scipy.linalg import solve_triangular
        from scipy.optimize import nnls

        used = ~np.isin(self.blocks, left_out)
        pull = self.x.T @ (self.y * used) * self.signs - penalty * used.sum()
        weights, slack, working = np.zeros(pull.size), pull.copy(), np.zeros(0, np.int64)
        while (entering := np.argsort(-slack, kind="stable")[: min(40, (slack > 0).sum())]).size:
            working = np.concatenate([working, entering])
            rows = self.gram[working] - sum(self.block_grams[block][working] for block in left_out)
            root = np.linalg.cholesky(rows[:, working] + _RIDGE * used.size * np.eye(working.size))
            target = solve_triangular(root, pull[working], lower=True)
            weights[working] = nnls(root.T, target, maxiter=30 * working.size)[0]
            slack = pull - weights[working] @ rows
            slack[working] = 0
        return weights
