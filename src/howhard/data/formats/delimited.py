"""CSV and TSV files, with whichever separator they were saved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import TextIO

import numpy as np
import polars as pl

from howhard.data import limits
from howhard.data.formats.grid import HEAD_ROWS, Block, Grid, find_header
from howhard.data.formats.table import Table
from howhard.data.formats.text import read_block, read_line
from howhard.data.formats.words import Words
from howhard.data.names import is_known
from howhard.errors import InputError

_NO_SEPARATOR = "\x1f"
_SEPARATORS = (",", "\t", ";", "|", _NO_SEPARATOR)
_EXCEL_HINT = re.compile(r'"?sep=([,;|\t:~^])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def read_delimited(file: TextIO, origin: str, *, coded: bool = False) -> Table:
    """Read separated text. Rows are numbered as a spreadsheet shows them."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    next_block = partial(read_block, file, limits.ROW_CHARACTERS, origin)
    text = next_block()
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=partial(_fit, text))
    grid = Grid(origin, coded=coded)
    for block in chain([text], iter(next_block, "")):
        plain = _plain_block(block, separator, grid.width, grid.words) if coded else None
        if plain:
            grid.add_block(plain)
        else:
            grid.add_rows(_rows(block, file, separator, grid))
    return grid.table()


def _fit(text: str, separator: str) -> tuple[bool, bool, int]:
    """Rate a separator: does it reveal known column names, and rows as wide as the header?"""
    try:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        rows = list(islice((row for row in reader if "".join(row).strip()), HEAD_ROWS))
    except csv.Error:
        rows = []
    if not rows:
        return False, False, 0
    header = rows[find_header(rows)]
    widths = Counter(map(len, rows))
    return any(map(is_known, header)), len(header) > 1, widths[len(header)]


def _rows(block: str, file: TextIO, separator: str, grid: Grid) -> Iterator[list[str]]:
    """Yield the rows that start in a block. A quoted cell may run on into the file."""
    lines = io.StringIO(block, newline="").readlines()
    later = iter(partial(read_line, file, limits.ROW_CHARACTERS, grid.origin), "")
    reader = csv.reader(
        chain(lines, later), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        while reader.line_num < len(lines):
            yield next(reader)
    except csv.Error as error:
        raise InputError(
            f"{grid.origin}, row {grid.rows + 1}: {error}. A cell that starts with a double quote "
            'must end with one, and a quote inside it is written twice (""). '
            f"A cell holds up to {limits.CELL_CHARACTERS:,} characters."
        ) from error


def _plain_block(text: str, separator: str, width: int, words: Words) -> Block | None:
    """Cut a block at every separator, ten times as fast as `csv`; None if that would be wrong."""
    if width < 2:
        return None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text if text.endswith("\n") else f"{text}\n"
    if '"' in text:
        bare = rf'[^"\n\x{ord(separator):02x}]*'
        cells = rf'^(?:(?:{bare}|"{bare}")[\n\x{ord(separator):02x}])*$'
        if not pl.Series([text]).str.contains(cells).item():
            return None
        text = text.replace('"', "")
    data = np.frombuffer(f"\n\n{text}".encode(), np.uint8)
    inside = (data != ord(separator)) & (data != ord("\n"))
    ends = np.flatnonzero(~inside[2:])
    row_ends = np.flatnonzero(data[2:][ends] == ord("\n"))
    empty = data[1:][ends[row_ends]] == ord("\n")
    if (np.diff(row_ends, prepend=-1)[~empty] != width).any():
        return None
    if empty.any():
        ends = np.delete(ends, row_ends[empty])
    # Most responses are one character, which a table of ASCII numbers at once.
    ascii_texts = ["" if chr(byte) in (separator, "\n") else chr(byte) for byte in range(128)]
    short_codes = words.codes(ascii_texts).take(data[1:][ends], mode="clip")
    after_two = inside[1:-1] & inside[:-2]
    in_long = after_two | (inside[2:] & (inside[1:-1] | np.append(inside[3:], False)))
    long_cells = data[2:][in_long].tobytes().decode().replace(separator, "\n")
    long_codes = words.codes(pl.Series([long_cells]).str.split("\n").explode()[:-1])
    codes = short_codes.astype(np.result_type(short_codes, long_codes))
    codes[after_two[ends]] = long_codes
    return Block(codes.reshape(-1, width), np.flatnonzero(~empty), len(row_ends))
