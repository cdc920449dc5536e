"""Random splits that keep equal texts together and do not depend on the order of the rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from howhard.arrays import Ints


def text_numbers(texts: Sequence[str]) -> Ints:
    """Number the distinct texts from 0. Letter case and spacing make no difference."""
    keys = pl.Series(texts, dtype=pl.String).fill_null("").str.to_lowercase()
    numbers = keys.str.replace_all(r"\s+", " ").str.strip_chars().rank("dense")
    return (numbers.cast(pl.Int64) - 1).to_numpy(writable=True)


def split(texts: Sequence[str], shares: Sequence[float], *, seed: int = 0) -> Ints:
    """Give each row a part, from 0, so that the parts hold about `shares` of the rows."""
    groups = text_numbers(texts)
    sizes = np.bincount(groups)
    order = np.random.default_rng(seed).permutation(sizes.size)
    middles = np.empty(sizes.size)
    middles[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) / max(len(texts), 1)
    parts: Ints = np.searchsorted(np.cumsum(shares)[:-1] / np.sum(shares), middles[groups])
    return parts


def folds(texts: Sequence[str], count: int, *, seed: int = 0) -> Ints:
    """Give each row one of `count` folds of about equal size."""
    return split(texts, [1.0] * count, seed=seed)
