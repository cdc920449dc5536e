"""The edits' effect on the run's own scale.

Every step solves the Rasch model's likelihood equation for one unknown: the amount which, added
to some known log-odds, makes the expected number of right answers the observed number.
"""

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.methods.edit.effects import Trials, few_moved, known_mean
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
    trials, log_odds = _paired(trials, ability)
    if not trials:
        return UNKNOWN
    items, member = np.unique(trials.source, return_inverse=True)
    edited, control = (_totals(log_odds, scores) for scores in (trials.edited, trials.control))

    def effect(rows: Ints) -> Floats:
        cells = rows + items.size * np.arange(len(rows))[:, None]
        drawn = np.bincount(cells.ravel(), minlength=rows.size).reshape(rows.shape)
        weights, moved = drawn[:, member].astype(float), np.zeros(len(rows))
        for sign, edits in ((-1, trials.harder), (1, ~trials.harder)):
            own = weights[:, edits]
            easing = _solve(own @ edited[edits]) - _solve(own @ control[edits])
            moved += sign * own.sum(axis=1) * np.nan_to_num(easing)
        mean: Floats = moved / weights.sum(axis=1)
        return mean

    estimate = bootstrap_interval(effect, items.size, seed=seed)
    unsure = few_moved(trials.effect, trials.source)
    return Estimate(estimate.value, np.nan, np.nan) if unsure else estimate


def expected_effect(trials: Trials, ability: Floats, logits: float) -> float:
    """The effect on accuracy that these edits would show if each moved difficulty by `logits`.

    It is small where the solvers get nearly all of the paraphrases wrong, or right.
    """
    trials, log_odds = _paired(trials, ability)
    for edits in (trials.harder, ~trials.harder):
        totals = _totals(log_odds[edits], trials.control[edits])
        log_odds[edits] += _solve(totals.sum(axis=0, keepdims=True))
    shift = np.where(trials.harder, logits, -logits)[:, None]
    moves = known_mean(probability(log_odds, shift) - probability(log_odds, 0))
    return float(known_mean(np.abs(moves)))


def _paired(trials: Trials, ability: Floats) -> tuple[Trials, Floats]:
    """The edits with a control, and the log-odds of each placed solver that answered both."""
    log_odds = ability - trials.difficulty[:, None]
    log_odds = np.where(np.isnan(trials.edited - trials.control), np.nan, log_odds)
    known = np.sum(~np.isnan(log_odds), axis=1) > 0
    return trials.where(known), log_odds[known]


def _totals(log_odds: Floats, scores: Floats) -> Floats:
    """For each row: the answers given, those right, and those expected right at each amount."""
    given = ~np.isnan(log_odds + scores)
    expected = [np.sum(probability(log_odds, -amount), axis=1, where=given) for amount in _AMOUNTS]
    return np.column_stack([given.sum(axis=1), np.sum(scores, axis=1, where=given), *expected])


def _solve(totals: Floats) -> Floats:
    """Half a right and half a wrong answer are added, which keeps a perfect score finite."""
    given, right, expected = totals[:, 0], totals[:, 1], totals[:, 2:]
    wanted = given * (right + 0.5) / (given + 1)
    above = np.clip(np.sum(expected < wanted[:, None], axis=1), 1, _AMOUNTS.size - 1)
    low, high = (expected[np.arange(len(totals)), side] for side in (above - 1, above))
    with np.errstate(invalid="ignore", divide="ignore"):
        between = np.clip((wanted - low) / (high - low), 0, 1)
    amounts: Floats = _AMOUNTS[above - 1] + between * (_AMOUNTS[1] - _AMOUNTS[0])
    return amounts
