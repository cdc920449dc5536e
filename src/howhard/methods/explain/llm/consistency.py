"""How far two labellings of the same items agree."""

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.stats.resample import bootstrap_interval

RELABELLED_ITEMS = 50


def consistency(first: Floats, second: Floats, *, seed: int = 0) -> dict[str, float]:
    """The share of equal labels and Cohen's kappa, with intervals bootstrapped by item.

    Chance agreement is worked out for each hypothesis. Pooled over them, a labeller would get
    credit for merely knowing which hypotheses are common.
    """
    both = np.isfinite(first) & np.isfinite(second)
    cells = [both, first == second, both & (first == 1), both & (second == 1)]

    def totals(rows: Ints) -> list[Floats]:
        draws = (rows[:, :, None] == np.arange(len(first))).sum(axis=1, dtype=np.float64)
        return [draws @ each for each in cells]

    def agreement(rows: Ints) -> Floats:
        pairs, equal, _, _ = totals(rows)
        share: Floats = equal.sum(axis=1) / pairs.sum(axis=1)
        return share

    def kappa(rows: Ints) -> Floats:
        pairs, equal, yes, yes_again = totals(rows)
        apart_by_chance = yes + yes_again - 2 * yes * yes_again / np.maximum(pairs, 1)
        value: Floats = 1 - (pairs - equal).sum(axis=1) / apart_by_chance.sum(axis=1)
        return value

    return {
        "items": len(first),
        "pairs": int(both.sum()),
        **bootstrap_interval(agreement, len(first), seed=seed).named("agreement"),
        **bootstrap_interval(kappa, len(first), seed=seed).named("kappa"),
    }


def agreement_by_column(first: Floats, second: Floats) -> Floats:
    """The share of equal labels for each hypothesis; NaN where no item has both."""
    pairs = (np.isfinite(first) & np.isfinite(second)).sum(axis=0)
    shares: Floats = (first == second).sum(axis=0) / np.where(pairs, pairs, np.nan)
    return shares
