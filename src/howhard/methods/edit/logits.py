"""The edits' effect on the run's own scale.

Both steps solve the Rasch model's likelihood equation for one unknown: the amount which, added
to some known log-odds, makes the expected number of right answers the observed number.
"""

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.methods.edit.effects import Trials
from howhard.methods.irt import probability
from howhard.stats.resample import UNKNOWN, Estimate, bootstrap_interval

_AMOUNTS = np.linspace(-20, 20, 201)


def place_solvers(scores: Floats, difficulty: Floats) -> Floats:
    """Each solver's ability, from its scores (solvers x items) on items of known difficulty."""
    return _solve(_totals(np.broadcast_to(-difficulty, scores.shape), scores))


def logit_effect(trials: Trials, ability: Floats, seed: int) -> Estimate:
    """How far difficulty moved as predicted, beyond the controls, with an interval by item.

    In each direction, one shift is fitted to all the edits and one to their paraphrases. A shift
    for each item would be infinite wherever a small panel is all right or all wrong.
    """
    log_odds = ability - trials.difficulty[:, None]
    log_odds = np.where(np.isnan(trials.edited - trials.control), np.nan, log_odds)
    known = ~np.isnan(log_odds).all(axis=1)
    if not known.any():
        return UNKNOWN
    trials, log_odds = trials.where(known), log_odds[known]
    items, member = np.unique(trials.source, return_inverse=True)
    edited, control = (_totals(log_odds, scores) for scores in (trials.edited, trials.control))

    def effect(rows: Ints) -> Floats:
        drawn = np.array([np.bincount(draw, minlength=items.size) for draw in rows], dtype=float)
        weights, moved = drawn[:, member], np.zeros(len(rows))
        for sign, edits in ((-1, trials.harder), (1, ~trials.harder)):
            own = weights * edits
            easing = _solve(own @ edited) - _solve(own @ control)
            moved += sign * own.sum(axis=1) * np.nan_to_num(easing)
        mean: Floats = moved / weights.sum(axis=1)
        return mean

    return bootstrap_interval(effect, items.size, seed=seed)


def _totals(log_odds: Floats, scores: Floats) -> Floats:
    """For each row: the answers given, those right, and those expected right at each amount."""
    given = ~np.isnan(log_odds + scores)
    expected = [np.sum(probability(log_odds, -amount), axis=1, where=given) for amount in _AMOUNTS]
    return np.column_stack([given.sum(axis=1), np.sum(scores, axis=1, where=given), *expected])


def _solve(totals: Floats) -> Floats:
    """Half a right and half a wrong answer are added, which keeps a perfect score finite."""
    given, right, expected = totals[:, 0], totals[:, 1], totals[:, 2:]
    wanted = given * (right + 0.5) / (given + 1)
    amounts = [np.interp(target, curve, _AMOUNTS) for target, curve in zip(wanted, expected, strict=True)]
    return np.where(given > 0, amounts, np.nan)
