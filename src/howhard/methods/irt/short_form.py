"""A few items that measure these models nearly as well as all of them."""

from dataclasses import dataclass

import numpy as np

from howhard.arrays import Bools, Floats, Ints
from howhard.methods.irt.bands import Table


@dataclass(frozen=True)
class ShortForm:
    """Items in the order chosen, and the reliability of ability once each has been added."""

    items: Ints
    reliability: Floats
    reliability_of_all: float


def default_size(items: int) -> int:
    """A quarter of the items, up to 100."""
    return min(max(items // 4, 1), 100)


def short_form(information: Table, band_sizes: Floats, eligible: Bools, size: int) -> ShortForm:
    """Add, one at a time, the item that most lowers the mean squared error of ability.

    Ranking items by information alone would pick near-twins of middling difficulty, and leave the
    strongest and the weakest models unmeasured.
    """
    share = band_sizes / band_sizes.sum()
    precision = np.ones(share.size)
    barred = np.where(eligible, 0, -np.inf).astype(np.float32)
    items, reliability = [], []
    for _ in range(min(size, int(eligible.sum()))):
        best = int(np.argmax((share / precision**2).astype(np.float32) @ information + barred))
        barred[best] = -np.inf
        precision += information[:, best]
        items.append(best)
        reliability.append(1 - share @ (1 / precision))
    of_all = float(1 - share @ (1 / (1 + information.sum(axis=1))))
    return ShortForm(np.array(items, dtype=np.int64), np.array(reliability), of_all)
