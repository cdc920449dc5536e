"""A frame that knows where it came from, so that every error can name the place."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from howhard.arrays import Floats, Ints
from howhard.data.formats.cells import as_numbers, as_text, is_blank
from howhard.data.names import fold, quoted
from howhard.errors import InputError


@dataclass(frozen=True)
class Table:
    """A table as the user gave it. Cells from CSV and Excel files are text, as they were typed.

    Attributes
    ----------
    origin
        The file, or a word for a frame.
    row_numbers
        Each row's number in the file, where that is not its position counted from 1.
    unit
        What the file's rows are called.
    words
        Set only for responses. The frame then holds positions in this list of the different
        cells, which takes a tenth of the memory; `cells` looks them up.
    """

    frame: pl.DataFrame
    origin: str
    row_numbers: Ints | None = None
    unit: str = "row"
    words: pl.Series | None = None

    def __len__(self) -> int:
        return self.frame.height

    def place(self, row: int, column: str | None = None) -> str:
        """Name a row, counted from 0 in the frame, as the user would find it in the file."""
        place = f"{self.origin}, {self.row_name(row)}"
        return place if column is None else f"{place}, column {column!r}"

    def row_name(self, row: int) -> str:
        """Name a row without its file."""
        return f"{self.unit} {row + 1 if self.row_numbers is None else self.row_numbers[row]}"

    def positions(self, rows: ArrayLike) -> Ints:
        """Return the positions of the rows that a mask or a list of positions picks."""
        return np.arange(len(self))[np.asarray(rows) if np.size(rows) else slice(0)]

    def take(self, rows: ArrayLike) -> Self:
        """Return the rows at some positions, or under a mask. They keep their places."""
        positions = self.positions(rows)
        numbers = positions + 1 if self.row_numbers is None else self.row_numbers[positions]
        return replace(self, frame=self.frame[positions], row_numbers=numbers)

    def find(self, *synonyms: str) -> str | None:
        """Return the column that matches the earliest of some names, in any case, or None."""
        for name in synonyms:
            matches = self._columns_by_name.get(fold(name), [])
            if name in matches:
                return name
            if len(matches) > 1:
                raise InputError(
                    f"{self.origin} has columns {quoted(matches)}, which all read as {name!r}. "
                    "Rename or delete all but one."
                )
            if matches:
                return matches[0]
        return None

    def column(self, name: str) -> str:
        """Return the table's own spelling of a column that must be there."""
        found = self.find(name)
        if found is None:
            raise InputError(
                f"{self.origin} has no column {name!r}. "
                f"Its columns are {quoted(self.frame.columns, 20)}."
            )
        return found

    def cells(self, name: str) -> pl.Series:
        """Return a column as it was given."""
        cells = self.frame.get_column(self.column(name))
        return cells if self.words is None else self.words.gather(cells).alias(cells.name)

    def only(self, columns: Sequence[str]) -> Self:
        """Return some of the columns, as they were given."""
        return replace(self, frame=pl.DataFrame(list(map(self.cells, columns))), words=None)

    def text(self, name: str) -> pl.Series:
        """Return a column as trimmed text, null where blank. The number 7.0 reads as ``7``."""
        return as_text(self.cells(name))

    def filled(self, name: str) -> pl.Series:
        """Return a column as trimmed text, and refuse a blank cell in it."""
        cells = self.text(name)
        if cells.has_nulls():
            place = self.place(cells.is_null().arg_true()[0], cells.name)
            raise InputError(f"{place} is empty. Fill it in, or delete the {self.unit}.")
        return cells

    def strings(self, name: str) -> list[str | None]:
        """Return a column as a list of trimmed texts, None where blank."""
        return self.text(name).to_list()

    def numbers(self, name: str) -> Floats:
        """Return a column as finite numbers, NaN where blank."""
        cells = self.cells(name)
        numbers = as_numbers(cells)
        unread = ~np.isfinite(numbers) & ~is_blank(cells)
        if unread.any():
            row = int(unread.argmax())
            raise InputError(
                f"{self.place(row, cells.name)}: {as_text(cells)[row]!r} cannot be read as a "
                "number. Write it as in 1234.5, or leave the cell empty."
            )
        return numbers

    def values(self, name: str) -> list[Any]:
        """Return a column as Python values, with JSON lists and objects in text cells decoded."""
        if (cells := self.cells(name)).dtype.is_nested():
            return cells.to_list()
        return [_decoded(cell) for cell in self.strings(name)]

    @cached_property
    def _columns_by_name(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for name in self.frame.columns:
            columns.setdefault(fold(name), []).append(name)
        return columns


def _decoded(cell: str | None) -> Any:
    if cell is None or cell[0] not in "[{":
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return cell
