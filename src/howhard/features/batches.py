"""Take texts a batch at a time, which bounds the memory that lists of their words take."""

from collections.abc import Iterator

import numpy as np
import polars as pl

_BATCH_BYTES = 4_000_000


def text_batches(frame: pl.DataFrame, most_rows: int) -> Iterator[pl.DataFrame]:
    """Cut a frame into slices of at most so many rows, and fewer where its texts are long."""
    sizes = frame.select(pl.sum_horizontal(pl.col(pl.String).str.len_bytes())).to_series()
    before = np.concatenate([[0], np.cumsum(sizes.to_numpy(), dtype=np.int64)])
    start = 0
    while start < frame.height:
        stop = min(start + most_rows, int(np.searchsorted(before, before[start] + _BATCH_BYTES)))
        yield frame[start:stop]
        start = stop
