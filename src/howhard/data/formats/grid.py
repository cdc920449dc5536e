"""Rows of cells, as in a spreadsheet, to a table: find the header, drop what is empty."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howhard.data import limits
from howhard.data.formats.table import Table
from howhard.data.names import is_known
from howhard.errors import InputError

HEAD_ROWS = 30
UNNAMED = "unnamed_"
_BLOCK_CELLS = 20_000

Row = Sequence[str]


def table_from_rows(rows: Iterable[Row], origin: str, *, coded: bool = False) -> Table:
    """Build a table of text cells from a file's rows, which are read once and not kept.

    With `coded`, the table stores each different cell once. See `Table.words`.
    """
    numbered = enumerate(rows, 1)
    head = list(islice(((number, row) for number, row in numbered if _filled(row)), HEAD_ROWS))
    if not head:
        raise InputError(f"{origin} is empty.")
    at = find_header([row for _, row in head])
    header = [cell.strip() for cell in head[at][1]]
    check_names(header, origin)
    words, codes, numbers = _encode(chain(head[at + 1 :], numbered), len(header), origin)
    filled = words.str.strip_chars().ne("").to_numpy()[codes]
    kept = filled.any(axis=1)
    if not kept.all():
        codes, numbers = codes[kept], numbers[kept]
    used = filled.any(axis=0)
    kept_columns = [at for at, name in enumerate(header) if name or used[at]]
    if len(kept_columns) < len(header):
        codes = codes[:, kept_columns]
    names = [header[at] or f"{UNNAMED}{position}" for position, at in enumerate(kept_columns, 1)]
    check_names(names, origin)
    frame = pl.from_numpy(np.asfortranarray(codes), schema=names, orient="row")
    table = Table(frame, origin, numbers, words=words.scatter(0, None))
    return table if coded else table.only(names)


def find_header(rows: Sequence[Row]) -> int:
    """Return the position of the header among a file's first rows, below any title or notes."""
    widths = [_filled(row) for row in rows]
    for at, row in enumerate(rows):
        below_narrower = all(width < max(widths[at], 2) for width in widths[:at])
        if below_narrower and any(map(is_known, row)):
            return at
    return next(at for at, width in enumerate(widths) if 2 * width > max(widths))


def check_names(names: Sequence[str], origin: str) -> None:
    """Refuse column names that repeat, or too many of them."""
    limits.check(len(names), limits.COLUMNS, "columns", origin)
    for name, times in Counter(names).items():
        if name and times > 1:
            raise InputError(
                f"{origin} has {times} columns named {name!r}. "
                "The first row must give each column a name of its own."
            )


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _encode(
    rows: Iterator[tuple[int, Row]], width: int, origin: str
) -> tuple[pl.Series, NDArray[Any], NDArray[np.int64]]:
    """Return the distinct cells (the empty one first), each cell's code, and the row numbers."""
    code_of: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    blocks = [np.empty(0, np.uint8)]
    numbers = [np.empty(0, np.int64)]
    total = 0
    while block := list(islice(rows, max(1, _BLOCK_CELLS // width))):
        total += len(block) * width
        limits.check(total, limits.CELLS, "cells", origin)
        cells = chain.from_iterable(
            row if len(row) == width else _fitted(row, width, f"{origin}, row {number}")
            for number, row in block
        )
        codes = np.fromiter(map(code_of.__getitem__, cells), np.uint32, len(block) * width)
        blocks.append(codes.astype(np.min_scalar_type(len(code_of))))
        numbers.append(np.array([number for number, _ in block]))
    words = pl.Series(list(code_of), dtype=pl.String)
    return words, np.concatenate(blocks).reshape(-1, width), np.concatenate(numbers)


def _fitted(row: Row, width: int, place: str) -> Row:
    """Return a row at the header's width, if no cell can have slipped into another column."""
    if not _filled(row):
        return [""] * width
    if len(row) > width and not _filled(row[width:]):
        return row[:width]
    cure = (
        "Put double quotes around a cell that holds the separator."
        if len(row) > width
        else "Give every row all its cells, put double quotes around a cell that holds a line "
        "break, and delete any notes below the table."
    )
    raise InputError(f"{place} has {len(row)} cells, but the header has {width}. {cure}")
