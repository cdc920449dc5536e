"""Every row of a corpus beside its results, kept on disk."""

from collections.abc import Iterable

import polars as pl

from howhard.data.corpus.reading import Corpus
from howhard.data.items import beside_input
from howhard.data.large_tables import LargeTable, Spool


def spooled(corpus: Corpus, results: Iterable[pl.DataFrame]) -> LargeTable:
    """What `Items.output` would give, from the results of each batch in turn."""
    spool, repeats = Spool(), None
    for own, table in zip(results, corpus.batches(), strict=True):
        frame, repeated = beside_input(own.insert_column(0, corpus.ids(table)), table.frame)
        repeats = [name for name in repeated if repeats is None or name in repeats]
        spool.append(frame.fill_nan(None))
    spool.drop(repeats or [])
    return spool
