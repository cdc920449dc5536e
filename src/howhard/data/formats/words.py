"""Number the different cells of a table, so that each is stored once."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

WordCodes = NDArray[np.unsignedinteger]


class Words:
    """The different texts seen so far. The empty text is number 0."""

    def __init__(self) -> None:
        self._categories = pl.Categories.random()
        # Polars forgets the categories once no series uses them.
        self._empty = pl.Series([""], dtype=pl.Categorical(self._categories))

    def codes(self, cells: pl.Series | Sequence[str]) -> WordCodes:
        """Return each cell's number, in the narrowest type that holds them. Null is empty."""
        texts = pl.Series(cells, dtype=pl.String).fill_null("")
        codes = texts.cast(self._empty.dtype).to_physical().to_numpy()
        return codes.astype(np.min_scalar_type(codes.max(initial=0)))

    def texts(self) -> pl.Series:
        """Return the texts in the order of their numbers, with null for the empty one."""
        return self._categories.to_series().scatter(0, None)
