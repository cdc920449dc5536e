"""Labels and difficulties made ready for a regression."""

from dataclasses import dataclass

import numpy as np

from howhard.arrays import Floats, Ints


@dataclass(frozen=True)
class Design:
    """Centred labels and difficulties, with a row for each distinct item.

    Attributes
    ----------
    labels
        Shape (rows, hypotheses). Each column has unit variance, or is all 0 if it never varies.
        A label that is not known is 0, the column's mean.
    spread
        What each column was divided by.
    difficulty
        In its own unit.
    groups
        Each row's group. Labels and difficulties are centred within it.
    """

    labels: Floats
    spread: Floats
    difficulty: Floats
    groups: Ints

    @classmethod
    def of(cls, labels: Floats, difficulty: Floats, groups: Ints, texts: Ints) -> "Design":
        """Build the design, given each item's group and text as whole numbers.

        Copies of an item are one piece of evidence, so they become one row. Rows are in the order
        of `texts`, whatever their order in the input.
        """
        weights = np.random.default_rng(0).integers(2**20, size=labels.shape[1])
        pattern = (np.nan_to_num(labels, nan=2) @ weights).astype(np.int64)
        _, first, row = np.unique(
            np.column_stack([texts, groups, pattern]),
            axis=0,
            return_index=True,
            return_inverse=True,
        )
        groups = np.unique(groups[first], return_inverse=True)[1]
        centred = centre(labels[first], groups)
        spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / first.size)
        spread[spread == 0] = 1
        centred /= spread
        mean_difficulty = np.bincount(row, difficulty) / np.bincount(row)
        return cls(centred, spread, centre(mean_difficulty[:, None], groups)[:, 0], groups)

    @property
    def freedom(self) -> int:
        """The rows, less one for each group's mean."""
        return self.groups.size - int(self.groups.max()) - 1


def centre(values: Floats, groups: Ints) -> Floats:
    """Subtract from each column its mean within each group. NaN becomes 0."""
    from scipy.sparse import csr_array

    members = csr_array((np.ones(groups.size), (groups, np.arange(groups.size))))
    known = ~np.isnan(values)
    centred = np.where(known, values, 0.0)
    means = (members @ centred) / np.maximum(members @ known, 1)
    centred -= means[groups]
    centred *= known
    return centred
