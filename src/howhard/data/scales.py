"""Ordered scales of difficulty, such as CEFR's A1 to C2."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from howhard.arrays import Floats
from howhard.data.formats import Table
from howhard.data.formats.cells import as_numbers, is_blank
from howhard.data.names import quoted
from howhard.errors import InputError

CEFR = ("A1", "A2", "B1", "B2", "C1", "C2")
_USUAL = (
    CEFR,
    ("easy", "medium", "hard"),
    ("very easy", "easy", "medium", "hard", "very hard"),
    ("low", "medium", "high"),
    ("beginner", "intermediate", "advanced"),
    ("elementary", "intermediate", "advanced"),
)
_MOST_STEPS = 100


@dataclass(frozen=True)
class Scale:
    """Levels from easiest to hardest.

    Attributes
    ----------
    values
        Each level as a number, rising: its own where the levels are rising numbers, else 1, 2, ...
        Levels that a file never uses keep their place.
    """

    levels: tuple[str, ...]
    values: tuple[float, ...]

    def __len__(self) -> int:
        return len(self.levels)

    @classmethod
    def parse(cls, scale: str | Sequence[str | float]) -> Self:
        """Read ``cefr``, levels such as ``easy,medium,hard`` or ``1,...,5``, or a list of them."""
        if isinstance(scale, str):
            scale = _levels_in(scale)
        levels = tuple(str(level).strip() for level in scale)
        distinct = {level.casefold() for level in levels}
        if len(levels) < 2 or len(distinct) < len(levels) or distinct & {"", "..."}:
            raise InputError(
                f"{','.join(levels)!r} is not a scale. Give cefr, or two or more different levels "
                "from easiest to hardest, as in easy,medium,hard."
            )
        values = as_numbers(pl.Series(levels))
        if not (np.isfinite(values).all() and (np.diff(values) > 0).all()):
            values = np.arange(1.0, len(levels) + 1)
        return cls(levels, tuple(values.tolist()))

    @classmethod
    def infer(cls, table: Table, column: str) -> Self:
        """Find the scale of a column of numbers, CEFR levels, or words with a usual order."""
        cells = table.cells(column)
        used = table.text(column).filter(~is_blank(cells)).unique(maintain_order=True)
        levels: Sequence[str]
        if np.isfinite(as_numbers(used)).sum() > len(used) / 2:
            levels = _number_levels(table.numbers(column))
        elif isinstance(cells.dtype, pl.Enum):
            levels = cells.dtype.categories.to_list()
        else:
            levels = _word_levels(used.to_list())
        if used.str.to_lowercase().n_unique() < 2 or len(levels) == 1:
            raise InputError(
                f"{table.origin}, column {cells.name!r} holds "
                f"{f'only the level {used[0]!r}' if len(used) else 'no values'}. "
                "At least two different levels are needed."
            )
        if not levels:
            raise InputError(
                f"{table.origin}, column {cells.name!r}: the order of {quoted(used.to_list())} is "
                "not known. List the levels from easiest to hardest with --scale."
            )
        return cls.parse(levels)

    def encode(self, table: Table, column: str) -> Floats:
        """Return a column as the scale's values, NaN where blank. Letter case does not matter."""
        cells = table.text(column)
        by_name = {level.lower(): at for level, at in zip(self.levels, self.values, strict=True)}
        named = cells.str.to_lowercase().replace_strict(
            by_name, default=np.nan, return_dtype=pl.Float64
        )
        values = named.to_numpy(writable=True)
        if self._takes_numbers:
            numbers = as_numbers(cells)
            values = np.where(np.isin(numbers, self.values), numbers, values)
        unknown = np.isnan(values) & ~is_blank(cells)
        if unknown.any():
            row = int(unknown.argmax())
            raise InputError(
                f"{table.place(row, cells.name)}: {cells[row]!r} is not on the scale "
                f"{quoted(self.levels, 12)}. Correct it, empty the cell, or give another --scale."
            )
        return values

    def decode(self, values: ArrayLike) -> list[str | None]:
        """Return the level nearest to each value, the easier of two as near; None for NaN."""
        numbers = np.asarray(values, dtype=float).ravel()
        edges = np.add(self.values[:-1], self.values[1:]) / 2
        nearest = np.where(np.isnan(numbers), len(self), np.searchsorted(edges, numbers))
        levels = (*self.levels, None)
        return [levels[index] for index in nearest.tolist()]

    @property
    def _takes_numbers(self) -> bool:
        """Numbers stand for themselves, and 1 to 6 for the CEFR levels."""
        return self.levels == CEFR or tuple(as_numbers(pl.Series(self.levels))) == self.values


def _levels_in(text: str) -> Sequence[str]:
    if text.strip().casefold() == "cefr":
        return CEFR
    if span := re.fullmatch(r"(-?\d{1,3})(?:,\.\.\.,|\.\.|-)(\d{1,3})", text.replace(" ", "")):
        return [str(number) for number in range(int(span[1]), int(span[2]) + 1)] or [text]
    if span := re.fullmatch(
        r"([ABC][12])(?:,\.\.\.,|\.\.|-)([ABC][12])", text.replace(" ", "").upper()
    ):
        return CEFR[CEFR.index(span[1]) : CEFR.index(span[2]) + 1] or [text]
    return text.split(",")


def _number_levels(numbers: Floats) -> list[str]:
    values = np.unique(numbers[~np.isnan(numbers)])
    if (values == values.round()).all() and values[-1] - values[0] <= _MOST_STEPS:
        values = np.arange(values[0], values[-1] + 1)
    return [repr(value).removesuffix(".0") for value in values.tolist()]


def _word_levels(used: Sequence[str]) -> Sequence[str]:
    """Return the usual scale that the words are on, or else nearly on, so a slip can be named."""
    folded = {word.casefold() for word in used}
    fits = [len(folded & {level.casefold() for level in scale}) for scale in _USUAL]
    if 2 * max(fits) > len(folded):
        return _USUAL[fits.index(max(fits))]
    numbered = [re.fullmatch(r"(\D+)(\d{1,2})", word) for word in used]
    if all(numbered) and len({match[1].casefold() for match in numbered if match}) == 1:
        steps = [int(match[2]) for match in numbered if match]
        stem = used[0].rstrip("0123456789")
        return [f"{stem}{step}" for step in range(min(steps), max(steps) + 1)]
    return []
