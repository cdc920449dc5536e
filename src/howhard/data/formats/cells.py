"""What cells mean as text and as numbers, however they were typed or stored."""

import json

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats

BLANKS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—")
EXACT_INTEGERS = 2**53
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\ufeff"


def as_text(cells: pl.Series) -> pl.Series:
    """Return cells as trimmed text, null where empty. Lists and structs become JSON."""
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        values = [
            None if value is None else json.dumps(value, ensure_ascii=False, default=str)
            for value in cells.to_list()
        ]
        return pl.Series(cells.name, values, dtype=pl.String)
    if cells.dtype.is_float():
        text = cells.fill_nan(None).cast(pl.String)
        return text.zip_with(cells.abs() > EXACT_INTEGERS, text.str.strip_suffix(".0"))
    if cells.dtype in (pl.Binary, pl.Duration):
        return pl.Series(
            cells.name, [cell if cell is None else str(cell) for cell in cells], pl.String
        )
    return cells.cast(pl.String).str.strip_chars(_SPACES).replace("", None)


def is_blank(cells: pl.Series) -> Bools:
    """Mark the cells that are empty or say that a value is missing, such as ``NA``."""
    return as_text(cells).fill_null("").str.to_lowercase().is_in(BLANKS).to_numpy()


def as_numbers(cells: pl.Series) -> Floats:
    """Return cells as numbers, NaN where they are none.

    Percentages and decimal commas are read. ``1,234`` could mean two things, so it is read only
    where another cell shows what the comma stands for. So could ``1.234`` beside ``0,5``.
    """
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64).to_numpy(writable=True)
    text = as_text(cells).str.replace("−", "-", literal=True)
    percent = text.str.ends_with("%").fill_null(False).to_numpy()
    text = _without_commas(text.str.strip_suffix("%").str.strip_chars_end())
    numbers: Floats = text.cast(pl.Float64, strict=False).to_numpy() / np.where(percent, 100, 1)
    return numbers


def _without_commas(text: pl.Series) -> pl.Series:
    grouped = text.str.contains(r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$")
    decimal = text.str.contains(r"^[+-]?\d*,\d+([eE][+-]?\d+)?$")
    if (decimal & ~grouped).any():
        thousands = text.str.contains(r"^[+-]?[1-9]\d{0,2}\.\d{3}$")
        if (text.str.contains(r"^[+-]?[\d,]*\.\d") & ~thousands).any():
            return text.str.replace(",", ".", literal=True).zip_with(decimal & ~grouped, text)
        text = text.set(thousands.fill_null(False), None)
        return text.str.replace(",", ".", literal=True).zip_with(decimal, text)
    if (grouped & ~decimal).any():
        return text.str.replace_all(",", "", literal=True).zip_with(grouped, text)
    return text
