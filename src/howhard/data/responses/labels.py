"""The columns of a response table that name models, items and attempts."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from howhard.data import names
from howhard.data.formats import Table
from howhard.data.responses.observed import Codes, distinct, first_appearances

_TRIAL = re.compile(r"trial_?(num|number|index|id|no)")


def labels_in(table: Table, column: str) -> tuple[list[str], Codes]:
    """Return a column's different labels and each row's position among them."""
    firsts, codes = first_appearances(table.frame[column])
    labels, trimmed = distinct(table.take(firsts).filled(column))
    return labels, codes if len(labels) == len(firsts) else trimmed[codes]


def joint_labels(table: Table, columns: Sequence[str]) -> tuple[list[str], Codes | None]:
    """Label rows by several columns together, such as wave and rater."""
    if not columns:
        return [], None
    labels, codes = labels_in(table, columns[0])
    for column in columns[1:]:
        more, more_codes = labels_in(table, column)
        pairs = pl.Series(codes.astype(np.int64) * len(more) + more_codes).cast(pl.UInt64)
        firsts, joint = first_appearances(pairs)
        labels = [f"{labels[codes[row]]}/{more[more_codes[row]]}" for row in firsts]
        codes = joint
    return labels, codes


def attempt_columns(table: Table) -> list[str]:
    """Return the columns that tell repeated responses apart."""
    named = [column for name in names.ATTEMPT if (column := table.find(name))]
    return named + [name for name in table.frame.columns if _TRIAL.fullmatch(name)]


def row_places(table: Table) -> Callable[[int], str]:
    """Keep the means to name a row, and let the cells go."""
    return Table(pl.DataFrame(), table.origin, table.row_numbers, table.unit).place
