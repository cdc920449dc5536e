"""What the edits did to the solvers' accuracy: arrays in, estimates out."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from howhard.arrays import Bools, Floats, Ints
from howhard.stats.resample import Estimate, bootstrap_interval

SUPPORTED, CONTRADICTED, UNDECIDED = "supported", "contradicted", "too few to tell"

FEWEST_MOVED = 6
"""With fewer items that differ from their control, not even a sign test could reach 5%."""


@dataclass(frozen=True)
class Trials:
    """Accepted edits. Scores are edits x solvers: 1, 0, or NaN for missing.

    Attributes
    ----------
    source
        A number for the item that each edit was made from.
    harder
        Whether the edit was predicted to make it harder, rather than easier.
    difficulty
        The unedited item's, in logits.
    control
        Scores on the item's paraphrase; all NaN where the edit has no valid one.
    """

    source: Ints
    harder: Bools
    difficulty: Floats
    original: Floats
    edited: Floats
    control: Floats

    def __len__(self) -> int:
        return self.source.size

    def where(self, edits: Bools) -> Self:
        """Some of the edits."""
        return type(self)(*(getattr(self, field.name)[edits] for field in fields(self)))

    @property
    def change(self) -> Floats:
        """Each edit's accuracy less its original's, over the solvers that answered both."""
        return known_mean(self.edited - self.original)

    @property
    def effect(self) -> Floats:
        """Each edit's accuracy less its paraphrase's, over the solvers that answered both."""
        return known_mean(self.edited - self.control)

    @property
    def controlled(self) -> int:
        """How many edits can be compared with a paraphrase."""
        return int(np.sum(~np.isnan(self.effect)))

    def as_predicted(self, differences: Floats) -> Floats:
        """Differences in accuracy, signed so that a move in the predicted direction is positive."""
        return np.where(self.harder, -differences, differences)


def known_mean(values: Floats, axis: int = -1) -> Floats:
    """The mean of what is not NaN; NaN where nothing is."""
    with np.errstate(invalid="ignore"):
        mean: Floats = np.nansum(values, axis) / np.sum(~np.isnan(values), axis)
    return mean


def few_moved(differences: Floats, source: Ints) -> bool:
    """Whether too few items show any difference for resampling to say how large one can be."""
    return np.unique(source[np.abs(differences) > 0]).size < FEWEST_MOVED


def mean_by_item(differences: Floats, source: Ints, seed: int) -> Estimate:
    """The mean over edits, with an interval that resamples items, each with all its edits.

    Where few moved, resampling would give a width near 0. The interval then reaches past zero on
    both sides by the share of items that could move, and yet be missed one time in forty.
    """
    known = ~np.isnan(differences)
    members = np.unique(source[known], return_inverse=True)[1]
    sums, sizes = np.bincount(members, differences[known]), np.bincount(members)
    mean = bootstrap_interval(
        # Rounded, so that sevenths which cancel are 0, and not just above it.
        lambda rows: np.round(sums[rows].sum(axis=1) / sizes[rows].sum(axis=1), 12),
        sizes.size,
        seed=seed,
    )
    if not sizes.size or not few_moved(differences, source):
        return mean
    unseen = 1 - 0.025 ** (1 / sizes.size)
    low = np.nanmin([mean.low, min(mean.value, 0) - unseen])
    high = np.nanmax([mean.high, max(mean.value, 0) + unseen])
    return Estimate(mean.value, max(low, -1.0), min(high, 1.0))


def direction_figures(trials: Trials, seed: int) -> dict[str, float]:
    """For edits of one direction: the paper's figures, and the same against the control."""
    paired = ~np.isnan(trials.edited - trials.original)
    before, after = (np.where(paired, s, np.nan) for s in (trials.original, trials.edited))
    moves = np.sign(trials.as_predicted(trials.change))
    moves = moves[~np.isnan(moves)]
    by_solver = known_mean(trials.as_predicted((after - before).T))
    return {
        "edits": len(trials),
        "accuracy_before": float(known_mean(known_mean(before))),
        "accuracy_after": float(known_mean(known_mean(after))),
        **mean_by_item(trials.change, trials.source, seed).named("change"),
        "alignment": float(known_mean((moves > 0).astype(float))),
        "unmoved": float(known_mean((moves == 0).astype(float))),
        "solvers_aligned": int(np.sum(by_solver > 0)),
        "controlled": trials.controlled,
        **mean_by_item(trials.effect, trials.source, seed).named("effect"),
    }


def effect_as_predicted(trials: Trials, seed: int) -> Estimate:
    """The accuracy that edits moved in the predicted direction, beyond their controls."""
    return mean_by_item(trials.as_predicted(trials.effect), trials.source, seed)


def verdict(effect: Estimate, expected: float) -> str:
    """Supported above zero; contradicted if it cannot be even half of what was `expected`."""
    if effect.low > 0:
        return SUPPORTED
    return CONTRADICTED if effect.high < 0 or effect.high < expected / 2 else UNDECIDED
