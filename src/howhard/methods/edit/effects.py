"""What the edits did to the solvers' accuracy: arrays in, estimates out."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from howhard.arrays import Bools, Floats, Ints
from howhard.stats.resample import Estimate, bootstrap_interval

SUPPORTED, CONTRADICTED, UNDECIDED = "supported", "contradicted", "too few to tell"

FEWEST_MOVED = 6
"""With fewer items that differ from their control, not even a sign test could reach 5%."""
SMALLEST_EFFECT = 0.02
"""An effect on accuracy that is surely below this counts against the hypothesis."""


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
        The unedited item's, in the run's logits; NaN if the run has none.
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

    def as_predicted(self, differences: Floats) -> Floats:
        """Differences in accuracy, signed so that a move in the predicted direction is positive."""
        return np.where(self.harder, -differences, differences)


def known_mean(values: Floats, axis: int = -1) -> Floats:
    """The mean of what is not NaN; NaN where nothing is."""
    with np.errstate(invalid="ignore"):
        mean: Floats = np.nansum(values, axis) / np.sum(~np.isnan(values), axis)
    return mean


def mean_by_item(values: Floats, source: Ints, seed: int) -> Estimate:
    """The mean over edits, with an interval that resamples items, each with all its edits."""
    known = ~np.isnan(values)
    members = np.unique(source[known], return_inverse=True)[1]
    sums, sizes = np.bincount(members, values[known]), np.bincount(members)
    return bootstrap_interval(
        lambda rows: sums[rows].sum(axis=1) / sizes[rows].sum(axis=1), sizes.size, seed=seed
    )


def direction_figures(trials: Trials, seed: int) -> dict[str, float]:
    """For edits of one direction: the paper's figures, and the same against the control."""
    paired = ~np.isnan(trials.edited - trials.original)
    before, after = (np.where(paired, s, np.nan) for s in (trials.original, trials.edited))
    moves = trials.as_predicted(trials.change)
    aligned = np.where(np.isnan(moves), np.nan, moves > 0)
    by_solver = known_mean(trials.as_predicted((after - before).T))
    return {
        "edits": len(trials),
        "accuracy_before": float(known_mean(known_mean(before))),
        "accuracy_after": float(known_mean(known_mean(after))),
        **mean_by_item(trials.change, trials.source, seed).named("change"),
        "alignment": float(known_mean(aligned)),
        "unmoved": float(known_mean(np.where(np.isnan(moves), np.nan, moves == 0))),
        "solvers_aligned": int(np.sum(by_solver > 0)),
        "controlled": int(np.sum(~np.isnan(trials.effect))),
        **mean_by_item(trials.effect, trials.source, seed).named("effect"),
    }


def weigh(trials: Trials, seed: int) -> tuple[Estimate, str]:
    """The accuracy that edits moved as predicted, beyond their controls, and the verdict on it."""
    effects = trials.as_predicted(trials.effect)
    estimate = mean_by_item(effects, trials.source, seed)
    if np.unique(trials.source[np.abs(effects) > 0]).size < FEWEST_MOVED:
        return estimate, UNDECIDED
    if estimate.low > 0:
        return estimate, SUPPORTED
    return estimate, CONTRADICTED if estimate.high < SMALLEST_EFFECT else UNDECIDED
