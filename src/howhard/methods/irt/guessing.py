"""Which models do better than guessing."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from howhard.arrays import Bools, Floats
from howhard.methods.irt.counts import Counts

# One side of a 95% interval.
_FALSE_DISCOVERY_RATE = 0.025
# How often a pool that only guesses may be said to hold a model that does not.
_FALSE_ALARMS = 0.005
# Models that cover this much of the way from chance to perfection are short of items, not of skill.
_REAL_LEAD, _CLEAR_SDS = 0.1, 3.0
# With fewer responses than this, a lead could hide in the noise.
_FEWEST_RESPONSES = 50
# Guessers succeed on all items about alike. This is the most of the variance that items explain.
_ITEMS_SHARE = 0.15
_NEARLY_ALL = 0.9
_MOST_OPTIONS, _FEWEST_MODELS, _FEWEST_ATTEMPTS, _CROWD = 10, 20, 100, 2 / 3


@dataclass(frozen=True)
class Guessing:
    """One-sided binomial tests, held to a false discovery rate by Benjamini and Hochberg's rule.

    Attributes
    ----------
    level, items
        The mean chance of a lucky guess, and the number of items for which it is known.
    whole
        Whether those are nearly all the items.
    assumed
        Whether that chance was only inferred from where the scores crowd.
    tested, above : (models,) arrays
        Which models answered such items, and which of them beat chance there.
    rest_accuracy
        The accuracy of the others, pooled.
    rest_guess
        Whether that is near enough to chance to call them guessers.
    """

    level: float
    items: int
    whole: bool
    assumed: bool
    tested: Bools
    above: Bools
    rest_accuracy: float | None
    rest_guess: bool

    @classmethod
    def find(cls, counts: Counts, chance: Floats) -> Self | None:
        """`chance` holds each item's, or NaN. None is returned if none is known or suggested."""
        if assumed := bool(np.isnan(chance).all()):
            if (level := _crowded_level(counts)) is None:
                return None
            chance = np.full(chance.size, level)
        known = np.isfinite(chance).astype(np.float64)
        sums = counts.over_items(np.column_stack([known, np.nan_to_num(chance)]))
        tried, lucky = np.broadcast_to(sums, (counts.shape[0], 2)).T
        correct, tested = counts.model_scores(known), tried > 0
        above = np.zeros(tested.size, dtype=bool)
        above[tested] = _discoveries(_p_values(correct[tested], tried[tested], lucky[tested]))
        right, total, due = (float(each[~above].sum()) for each in (correct, tried, lucky))
        margin = max(_REAL_LEAD * (total - due), _CLEAR_SDS * math.sqrt(due))
        guess = total >= _FEWEST_RESPONSES and right - due <= margin
        accuracy = right / total if total else None
        level, items = float(np.nanmean(chance)), int(known.sum())
        whole = items >= _NEARLY_ALL * chance.size
        return cls(level, items, whole, assumed, tested, above, accuracy, guess)

    @property
    def dominates(self) -> bool:
        """Whether most models only guess, throughout."""
        return bool(self.whole and self.rest_guess and 2 * self.above.sum() < self.tested.sum())

    def figures(self) -> dict[str, Any]:
        """What the summary keeps."""
        return {
            "level": self.level,
            "assumed": self.assumed,
            "items": self.items,
            "models_above": self.above.sum(),
            "models_at_chance": self.tested.sum() - self.above.sum(),
            "accuracy_at_chance": self.rest_accuracy,
            "guessing": self.rest_guess,
            "guessing_dominates": self.dominates,
        }


def _p_values(correct: Floats, tried: Floats, lucky: Floats) -> Floats:
    from scipy.special import betainc

    p, ahead = np.ones(tried.size), correct > lucky
    p[ahead] = betainc(correct[ahead], (tried - correct + 1)[ahead], (lucky / tried)[ahead])
    return p


def _discoveries(p: Floats) -> Bools:
    """None, unless Simes's test first finds that not all are guessing."""
    rising = np.sort(p)
    rates = rising * p.size / np.arange(1, p.size + 1)
    if rates.min() > _FALSE_ALARMS:
        return np.zeros(p.size, dtype=bool)
    return np.asarray(p <= rising[rates <= _FALSE_DISCOVERY_RATE].max())


def _crowded_level(counts: Counts) -> float | None:
    """One over a number of options, if most of many models score within luck of that."""
    tried = counts.model_attempts
    accuracy = counts.model_correct / tried
    if tried.size < _FEWEST_MODELS or np.median(tried) < _FEWEST_ATTEMPTS:
        return None
    levels = 1 / np.arange(2, _MOST_OPTIONS + 1)
    level = float(levels[np.abs(levels - np.median(accuracy)).argmin()])
    sds = np.abs(accuracy - level) / np.sqrt(level * (1 - level) / tried)
    alike = np.var(counts.item_correct / counts.item_attempts) < _ITEMS_SHARE * level * (1 - level)
    return level if alike and np.mean(sds < 2) > _CROWD else None
