"""Rows of cells, as in a spreadsheet, to a table: find the header, drop what is empty."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from howhard.arrays import Bools, Ints
from howhard.data import limits
from howhard.data.formats.table import Table
from howhard.data.formats.words import WordCodes, Words
from howhard.data.names import is_known
from howhard.errors import InputError

HEAD_ROWS = 30
UNNAMED = "unnamed_"
_BLOCK_CELLS = 200_000

Row = Sequence[str]


class Block(NamedTuple):
    """Rows whose cells are numbered already, and their positions among `rows` rows of the file."""

    codes: WordCodes
    positions: Ints
    rows: int


class Grid:
    """Takes a file's rows in order, and keeps each different cell once.

    With `coded`, the table stays in that form. See `Table.words`.
    """

    def __init__(self, origin: str, *, coded: bool = False) -> None:
        self.origin = origin
        self.words = Words()
        self.rows = 0
        self._coded = coded
        self._header: list[str] = []
        self._codes: list[WordCodes] = []
        self._numbers: list[Ints] = []
        self._kept = 0

    @property
    def width(self) -> int:
        """The number of columns; 0 until the header is found."""
        return len(self._header)

    def add_rows(self, rows: Iterable[Row]) -> None:
        """Take rows of text. The first call that brings any must bring the header."""
        numbered = (self._counted(row) for row in rows)
        cells: list[str] = []
        numbers: list[int] = []
        for part in ([] if self._header else self._below_header(numbered), numbered):
            width = self.width
            for number, row in part:
                if len(row) != width:
                    if not _filled(row):
                        continue
                    row = _fitted(row, width, f"{self.origin}, row {number}")
                cells += row
                numbers.append(number)
                if len(cells) >= _BLOCK_CELLS:
                    self._keep(self.words.codes(cells), np.array(numbers))
                    cells, numbers = [], []
        if cells:
            self._keep(self.words.codes(cells), np.array(numbers))

    def add_block(self, block: Block) -> None:
        """Take rows that are as wide as the header."""
        self._keep(block.codes, block.positions + self.rows + 1)
        self.rows += block.rows

    def table(self) -> Table:
        """Return the rows and columns that hold anything. The grid cannot be used again."""
        if not self._header:
            raise InputError(f"{self.origin} is empty.")
        if not self._kept:
            return Table(pl.DataFrame(), self.origin)
        words = self.words.texts()
        trimmed = words.str.strip_chars().fill_null("")
        codes, numbers = self._filled_rows(trimmed)
        has_text = trimmed.ne("").to_numpy()
        used = [at for at, name in enumerate(self._header) if name or has_text[codes[:, at]].any()]
        names = [self._header[at] or f"{UNNAMED}{number}" for number, at in enumerate(used, 1)]
        check_names(names, self.origin)
        frame = pl.from_numpy(
            codes if len(used) == self.width else codes[:, used], names, orient="row"
        )
        table = Table(frame, self.origin, numbers, words=words)
        return table if self._coded else table.only(names)

    def _counted(self, row: Row) -> tuple[int, Row]:
        self.rows += 1
        return self.rows, row

    def _below_header(self, rows: Iterable[tuple[int, Row]]) -> list[tuple[int, Row]]:
        head = []
        for number, row in rows:
            limits.check(len(row), limits.COLUMNS, "columns", self.origin)
            if _filled(row):
                head.append((number, row))
            if len(head) == HEAD_ROWS:
                break
        if not head:
            return []
        at = find_header([row for _, row in head])
        self._header = [cell.strip() for cell in head[at][1]]
        check_names(self._header, self.origin)
        return head[at + 1 :]

    def _keep(self, codes: WordCodes, numbers: Ints) -> None:
        self._kept += len(numbers)
        check_size(self._kept, self.width, self.origin, responses=self._coded)
        self._codes.append(codes.reshape(-1, self.width))
        self._numbers.append(numbers)

    def _filled_rows(self, trimmed: pl.Series) -> tuple[WordCodes, Ints]:
        """Join the blocks, column by column, without empty rows and repeats of the header."""
        has_text = trimmed.ne("").to_numpy()
        known = [at for at, name in enumerate(self._header) if is_known(name)][:2]
        is_name = [(at, trimmed.eq(self._header[at]).to_numpy()) for at in known]

        def is_data(block: WordCodes) -> Bools:
            kept: Bools = has_text[block[:, 0]]
            kept[~kept] = has_text[block[~kept]].any(axis=1)
            if is_name and self.width > 1:
                for row in np.flatnonzero(np.all([its[block[:, at]] for at, its in is_name], 0)):
                    kept[row] = trimmed.gather(block[row]).to_list() != self._header
            return kept

        masks = list(map(is_data, self._codes))
        numbers = np.concatenate(self._numbers)[np.concatenate(masks)]
        codes = np.empty((len(numbers), self.width), np.min_scalar_type(len(trimmed)), order="F")
        stop = len(numbers)
        while self._codes:
            block, kept = self._codes.pop(), masks.pop()
            block = block if kept.all() else block[kept]
            codes[stop - len(block) : stop] = block
            stop -= len(block)
        return codes, numbers


def find_header(rows: Sequence[Row]) -> int:
    """Return the position of the header among a file's first rows, below any title or notes."""
    # A header may leave its corner empty, as pandas and R do.
    widths = [_filled(row) + (_filled(row[:1]) == 0 and _filled(row[1:3]) == 2) for row in rows]
    widest_above = 0
    for at, row in enumerate(rows):
        if widest_above < max(widths[at], 2) and any(map(is_known, row)):
            return at
        widest_above = max(widest_above, widths[at])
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


def check_size(rows: int, columns: int, origin: object, *, responses: bool) -> None:
    """Refuse a table with too many cells, or too many items."""
    limits.check(rows * columns, limits.CELLS, "cells", origin)
    if not responses:
        limits.check_items(rows, origin, "rows")


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _fitted(row: Row, width: int, place: str) -> Row:
    """Return a row at the header's width, if no cell can have slipped into another column."""
    if len(row) > width and not _filled(row[width:]):
        return row[:width]
    cure = (
        "Put double quotes around a cell that holds the separator, and name every column."
        if len(row) > width
        else "Give every row all its cells, put double quotes around a cell that holds a line "
        "break, and delete any notes below the table."
    )
    cells = f"{len(row)} cells" if len(row) > 1 else f"only the cell {row[0][:40]!r}"
    raise InputError(f"{place} has {cells}, but the header has {width}. {cure}")
