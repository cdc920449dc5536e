"""CSV and TSV files, with whichever separator they were saved."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from howhard.data import limits
from howhard.data.formats.grid import HEAD_ROWS, find_header, table_from_rows
from howhard.data.formats.table import Table
from howhard.data.names import is_known
from howhard.errors import InputError

_NO_SEPARATOR = "\x1f"
_SEPARATORS = (",", "\t", ";", "|", _NO_SEPARATOR)
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def read_delimited(text: str, origin: str, *, coded: bool = False) -> Table:
    """Read separated text. Rows are numbered as a spreadsheet shows them."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text, candidate))
    return table_from_rows(_rows(text, separator, origin), origin, coded=coded)


def _lines(text: str) -> Iterator[str]:
    """Cut at line ends alone; `str.splitlines` also cuts at characters that cells may hold."""
    end = "\n" if "\n" in text else "\r"
    start = 0
    while start < len(text):
        stop = text.find(end, start) + 1 or len(text)
        yield text[start:stop]
        start = stop


def _fit(text: str, separator: str) -> tuple[bool, bool, int]:
    """Rate a separator: does it reveal known column names, and rows as wide as the header?"""
    try:
        head = islice(csv.reader(_lines(text), delimiter=separator), HEAD_ROWS)
        rows = [row for row in head if "".join(row).strip()]
    except csv.Error:
        rows = []
    if not rows:
        return False, False, 0
    header = rows[find_header(rows)]
    widths = Counter(map(len, rows))
    return any(map(is_known, header)), len(header) > 1, widths[len(header)]


def _rows(text: str, separator: str, origin: str) -> Iterator[list[str]]:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(
            f"{origin}, line {reader.line_num}: {error}. A cell that starts with a double quote "
            'must end with one, and a quote inside it is written twice ("").'
        ) from error
