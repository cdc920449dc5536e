"""How strongly the responses to an item suggest that its answer key is wrong.

Two accounts of each item compete. If its key is sound, accuracy rises with ability, at a
difficulty like that of the other items. If its key is wrong, a model is marked right only when it
fails the real question and then happens on the key, so accuracy is low, flat or falling.
"""

import math
from itertools import product

import numpy as np

from howhard.arrays import Floats
from howhard.methods.irt.bands import Bands, Table
from howhard.methods.irt.curves import LOGISTIC_VARIANCE, Curves, logistic

_SHARE_OF_WRONG_KEYS = 0.03
# Slopes are multiples of the typical item's.
_SOUND_SLOPES = (0.6, 1.0, 1.6)
_WRONG_SLOPES = (0.0, 1.0)
_CHANCES_OF_HITTING_THE_KEY = (0.05, 0.25, 1.0)
# Thousands of models are not thousands of independent witnesses, nor is any curve exactly right.
_MOST_RESPONSES = 300
_CACHE_ITEMS = 1024


def suspicion(bands: Bands, curves: Curves) -> Floats:
    """The log-odds that each item's key is wrong."""
    responses = bands.attempts.sum(axis=0)
    trust = np.minimum(_MOST_RESPONSES / responses, 1)
    steps = int(np.clip(3 * math.sqrt(min(responses.max(), _MOST_RESPONSES)), 16, 52))
    slope = float(np.median(curves.slope))

    def sound_curves(multiple: float, steps: int) -> tuple[Floats, Floats]:
        easiness, weights = _easiness(curves, steps)
        intercepts = easiness * _attenuation(multiple * slope)
        return logistic(intercepts[:, None] + multiple * slope * bands.ability), weights

    sound = [sound_curves(multiple, steps) for multiple in _SOUND_SLOPES]
    real = [sound_curves(multiple, steps // 2) for multiple in _WRONG_SLOPES]
    wrong = [
        (hit * (1 - chance), weights)
        for hit, (chance, weights) in product(_CHANCES_OF_HITTING_THE_KEY, real)
    ]
    correct, attempts = bands.correct * trust, bands.attempts * trust
    evidence = _log_evidence(wrong, correct, attempts) - _log_evidence(sound, correct, attempts)
    return evidence + math.log(_SHARE_OF_WRONG_KEYS / (1 - _SHARE_OF_WRONG_KEYS))


def _attenuation(slope: Floats | float) -> Floats:
    """An item's intercept over the log-odds of its accuracy in the whole pool."""
    return np.asarray(np.sqrt(1 + np.square(slope) / LOGISTIC_VARIANCE))


def _easiness(curves: Curves, steps: int) -> tuple[Floats, Floats]:
    """Log-odds of accuracy that span the items', and their weights under a normal distribution."""
    attenuation = _attenuation(curves.slope)
    easiness = curves.intercept / attenuation
    variance = easiness.var() + np.median((curves.level_sd / attenuation) ** 2)
    z = np.linspace(-4, 4, steps)
    weights = np.exp(-(z**2) / 2)
    return easiness.mean() + z * max(math.sqrt(variance), 0.5), weights / weights.sum()


def _log_evidence(account: list[tuple[Floats, Floats]], correct: Table, attempts: Table) -> Floats:
    """Each item's log-likelihood, averaged over families of (curves at the bands, weights)."""
    chance = np.clip(np.vstack([curves for curves, _ in account]), 1e-6, 1 - 1e-6)
    log_weight = np.log(np.concatenate([weights for _, weights in account]) / len(account))
    log_wrong = np.log1p(-chance).astype(np.float32)
    log_odds = np.log(chance).astype(np.float32) - log_wrong
    evidence = np.empty(correct.shape[1])
    for start in range(0, evidence.size, _CACHE_ITEMS):
        some = slice(start, start + _CACHE_ITEMS)
        tried = attempts if attempts.shape[1] == 1 else attempts[:, some]
        terms = log_odds @ correct[:, some]
        terms += log_wrong @ tried + log_weight[:, None].astype(np.float32)
        peak = terms.max(axis=0)
        terms -= peak
        evidence[some] = peak + np.log(np.exp(np.maximum(terms, -50, out=terms)).sum(axis=0))
    return evidence
