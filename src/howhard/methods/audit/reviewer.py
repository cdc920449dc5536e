"""The chance of each rating a reviewer might give, from the judge's rating and the text.

The starting guess is a bell curve over the scale's levels, centred between the judge's rating and
the text's usual one. Human ratings then adjust it. The adjustments are the weights of a
log-linear model with a normal prior, so a few ratings move it a little, and many a lot.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.methods.audit.rated import sample_rows

# The correlation assumed between a reviewer's rating and the evidence.
RELIABILITY = 0.8
# How far the judge's mean and spread are moved towards a balanced use of the scale.
BALANCE = 0.1

# Prior standard deviations of the adjustments, on standardised inputs.
SHIFT = 2.0  # The reviewer rates everything higher or lower.
SPREAD = 0.25  # They use more or less of the scale.
TRUST = 0.35  # They side with the judge or with the text, where those differ.
SIGN = 0.12  # They weigh a sign of reading level otherwise than the judge.
NOISE = 0.7  # They are more or less predictable.
DOUBT = 0.3  # A published method's risk tells when they differ.
# The likeliest of three cases is kept: the guess is roughly right, it is far off, or the reviewer
# mostly gives the judge's very rating. For each: its prior share, a factor on the widths above,
# and the width for the two terms of that last habit.
CASES = ((0.8, 1.0, 0.2), (0.1, 4.0, 0.2), (0.1, 1.0, 3.0))

_MOST_STEPS = 100
_MOST_CELLS = 30_000  # Human ratings times levels. More would not move so few weights.


@dataclass(frozen=True)
class Evidence:
    """What is known of some rated texts before a person reads them.

    Attributes
    ----------
    levels
        The judge's ratings, as positions on the scale.
    usual
        The text model's estimates, as the scale's numbers.
    signs
        Standardised signs of reading level; shape (texts, signs).
    doubt
        A published method's risk; NaN where there is none.
    """

    levels: Ints
    usual: Floats
    signs: Floats
    doubt: Floats

    def take(self, rows: Any) -> Self:
        """The texts at some positions, or under a mask."""
        return type(self)(self.levels[rows], self.usual[rows], self.signs[rows], self.doubt[rows])


class _Term(NamedTuple):
    """Adds ``(of_text @ weights) * of_level`` to the logits. A prior of None is the case's own."""

    of_text: Floats
    of_level: Floats
    prior: list[float | None]


@dataclass(frozen=True)
class Reviewer:
    """A model of one reviewer's ratings.

    Attributes
    ----------
    values
        The scale's numbers.
    steps
        The same, standardised by the mean and spread that a reviewer is expected to have.
    used
        1 for the levels that the judge uses.
    means, spreads
        Standardise the three columns of `_summaries`.
    weights
        The adjustments. Empty until the model is calibrated.
    """

    values: Floats
    steps: Floats
    used: Floats
    means: Floats
    spreads: Floats
    weights: Floats

    @classmethod
    def guess(cls, sample: Evidence, values: Floats) -> Self:
        """The starting guess, which needs no human rating."""
        ratings = values[sample.levels]
        mean = ratings.mean() + BALANCE * ((values[0] + values[-1]) / 2 - ratings.mean())
        balanced = np.ptp(values) / 4
        spread = ratings.std() if np.ptp(ratings) else balanced
        spread += BALANCE * (balanced - spread)
        used = np.isin(np.arange(values.size), sample.levels).astype(float)
        summaries = np.ma.masked_invalid(_summaries(sample, values))
        means, spreads = summaries.mean(axis=0).filled(0), summaries.std(axis=0).filled(0)
        spreads = np.where(spreads > 1e-12, spreads, 1.0)
        return cls(values, (values - mean) / spread, used, means, spreads, np.empty(0))

    def calibrated(self, reviewed: Evidence, human: Ints) -> Self:
        """Fit the adjustments to human ratings, which need not be of random texts."""
        rows = sample_rows(human.size, 0, _MOST_CELLS // self.values.size)
        guess, terms = self._design(reviewed.take(rows))
        cube = np.concatenate(
            [
                np.broadcast_to(term.of_level, guess.shape)[..., None] * term.of_text[:, None]
                for term in terms
            ],
            axis=2,
        )
        widths = [width for term in terms for width in term.prior]
        fits = []
        for share, factor, habit in CASES:
            prior = np.array([factor * width if width else habit for width in widths])
            weights, log_evidence = _most_probable(guess, cube * prior, human[rows])
            fits.append((log_evidence + np.log(share), weights * prior))
        return replace(self, weights=max(fits, key=lambda fit: fit[0])[1])

    def chances(self, evidence: Evidence) -> Floats:
        """The chance of each level; shape (texts, levels)."""
        logits, terms = self._design(evidence)
        if self.weights.size:
            ends = np.cumsum([len(term.prior) for term in terms])
            for term, weights in zip(terms, np.split(self.weights, ends[:-1]), strict=True):
                logits += (term.of_text @ weights)[:, None] * term.of_level
        return np.exp(_log_softmax(logits))

    def _design(self, evidence: Evidence) -> tuple[Floats, list[_Term]]:
        """The guess's logits, of shape (texts, levels), and the terms that adjust them."""
        standardised = (_summaries(evidence, self.values) - self.means) / self.spreads
        blend, gap, doubt = np.nan_to_num(standardised).T
        count, always = self.steps.size, np.ones((blend.size, 1))
        distance = (self.steps - RELIABILITY * blend[:, None]) ** 2
        same = (np.arange(count) == evidence.levels[:, None]).astype(float)
        movers = np.column_stack([always, blend, gap, evidence.signs])
        terms = [
            _Term(movers, self.steps, [SHIFT, SPREAD, TRUST, *[SIGN] * evidence.signs.shape[1]]),
            _Term(always, distance, [NOISE]),
            _Term(np.column_stack([doubt.clip(-3, 3), always]), same, [DOUBT, None]),
            _Term(always, self.used, [None]),
        ]
        return -distance / (2 * (1 - RELIABILITY**2)), terms

    def to_json(self) -> dict[str, Any]:
        """The model as JSON values."""
        return {name: values.tolist() for name, values in vars(self).items()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The model that `to_json` stored."""
        return cls(**{name: np.array(values) for name, values in stored.items()})


def _summaries(evidence: Evidence, values: Floats) -> Floats:
    ratings, usual = values[evidence.levels], evidence.usual.clip(values[0], values[-1])
    return np.column_stack([ratings + usual, ratings - usual, evidence.doubt])


def _most_probable(guess: Floats, terms: Floats, human: Ints) -> tuple[Floats, float]:
    """The posterior mode under a standard normal prior, and Laplace's log evidence."""
    given = np.arange(human.size), human

    def log_posterior(weights: Floats) -> float:
        return float(_log_softmax(guess + terms @ weights)[given].sum() - weights @ weights / 2)

    weights = np.zeros(terms.shape[2])
    for _ in range(_MOST_STEPS):
        chances = np.exp(_log_softmax(guess + terms @ weights))
        centred = terms - np.einsum("nl,nlt->nt", chances, terms)[:, None]
        weighted = (centred * np.sqrt(chances)[..., None]).reshape(-1, weights.size)
        curvature = weighted.T @ weighted + np.eye(weights.size)
        step = np.linalg.solve(curvature, centred[given].sum(axis=0) - weights)
        height = log_posterior(weights)
        if np.abs(step).max() < 1e-5:
            break
        while log_posterior(weights + step) < height:
            step /= 2
        weights = weights + step
    return weights, height - float(np.linalg.slogdet(curvature)[1]) / 2


def _log_softmax(logits: Floats) -> Floats:
    lowered = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(lowered - np.log(np.exp(lowered).sum(axis=1, keepdims=True)))
