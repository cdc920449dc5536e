"""The items that a report lists: all of them, or of a corpus the first in some order."""

import polars as pl

from howhard.arrays import Ints
from howhard.data.runs import Run
from howhard.report.parts import Block, Text

MOST_OF_A_CORPUS = 10_000


def order_by(run: Run, column: str, *, descending: bool = False) -> Ints:
    """The items' positions by a column, with ties in input order and empty cells last."""
    order = pl.arg_sort_by(column, descending=descending, nulls_last=True, maintain_order=True)
    return run.select(column).select(order).to_series().to_numpy()


def leading(run: Run, order: Ints, which: str) -> tuple[pl.DataFrame, list[Block]]:
    """The items to list, and a note if there are more. `which` says what comes first."""
    if "corpus" not in run.summary or order.size <= MOST_OF_A_CORPUS:
        return run.take(order), []
    note = f"These are the {MOST_OF_A_CORPUS:,} {which}; items.csv has all {order.size:,}."
    return run.take(order[:MOST_OF_A_CORPUS]), [Text(note)]
