"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import fastexcel
import polars as pl

from howhard.data import limits, names
from howhard.data.formats.grid import HEAD_ROWS, Grid
from howhard.data.formats.table import Table
from howhard.errors import InputError

_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')
_ERROR_CELL = re.compile(rb'(c r="\w+"[^<>]*) t="e"')
_UNCOMPUTED = re.compile(rb'(<c r="\w+"(?: s="\d+")?)><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>')
_SHARED_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>")
_SHARED_TEXT_CELL = re.compile(rb't="s"[^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<')
_LAST_COLUMN = 16_384


def read_workbook(path: Path, sheet: str | None, *, responses: bool = False) -> Table:
    """Read one sheet as text: the named one, or else the only one that holds a fitting table."""
    try:
        book = fastexcel.read_excel(_prepared(path))
        several = len(book.sheet_names) > 1
        name = book.sheet_names[0]
        if several:
            name = _named(book, sheet, path) if sheet else _only_table(book, responses, path)
        cells = _cells(book, name)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, OSError, EOFError) as error:
        raise InputError(
            f"{path} cannot be read as an Excel workbook ({str(error).splitlines()[0]}). "
            "Save it again as .xlsx or .csv, without a password."
        ) from error
    origin = f"{path}, sheet {name!r}" if several else str(path)
    grid = Grid(origin, coded=responses)
    grid.add_rows(cells.iter_rows())
    return grid.table()


def _prepared(path: Path) -> bytes:
    """Return the workbook with errors and uncomputed formulas as text; they would read as empty."""
    prepared = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(prepared, "w") as copy:
        parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
        size = sum(part.file_size for part in parts)
        limits.check(size, limits.WHOLE_BYTES, "bytes when unpacked", path)
        shared = b"".join(archive.read(part) for part in parts if "sharedStrings" in part.filename)
        shared_sizes = list(map(len, _SHARED_TEXT_END.split(shared)))
        for part in parts:
            xml = archive.read(part)
            if "worksheets/" in part.filename:
                _check_extent(xml, path)
                _check_shared_texts(xml, shared_sizes, path)
                if b' t="e"' in xml:
                    xml = _ERROR_CELL.sub(rb'\1 t="str"', xml)
                if b"</f>" in xml:
                    xml = _UNCOMPUTED.sub(rb'\1 t="str"><v>=\2</v></c>', xml)
            copy.writestr(part.filename, xml)
    return prepared.getvalue()


def _check_extent(xml: bytes, path: Path) -> None:
    """A sheet is unpacked to a full rectangle, however few of its cells are filled."""
    last = _FILLED_CELL.search(xml, max(xml.rfind(b'c r="', 0, xml.rfind(b"c>")), 0))
    if last and int(last[2]) * _LAST_COLUMN > limits.WORKBOOK_CELLS:
        letters = max({cell[1] for cell in _FILLED_CELL.finditer(xml)}, key=_column_number)
        origin = f"{path}, which reaches to cell {(letters + last[2]).decode()},"
        limits.check(_column_number(letters) * int(last[2]), limits.WORKBOOK_CELLS, "cells", origin)


def _check_shared_texts(xml: bytes, sizes: Sequence[int], path: Path) -> None:
    """A workbook stores a text once, but it is unpacked for every cell that holds it."""
    if xml.count(b't="s"') * max(sizes) > limits.WHOLE_BYTES:
        numbers = (int(cell[1]) for cell in _SHARED_TEXT_CELL.finditer(xml))
        size = sum(sizes[number] for number in numbers if number < len(sizes))
        limits.check(size, limits.WHOLE_BYTES, "bytes when unpacked", path)


def _column_number(letters: bytes) -> int:
    return int(sum(26**at * (byte - 64) for at, byte in enumerate(letters[::-1])))


def _named(book: fastexcel.ExcelReader, sheet: str, path: Path) -> str:
    for name in book.sheet_names:
        if name.strip().casefold() == sheet.strip().casefold():
            return name
    raise InputError(
        f"{path} has no sheet {sheet!r}. Its sheets are {names.quoted(book.sheet_names, 20)}."
    )


def _only_table(book: fastexcel.ExcelReader, responses: bool, path: Path) -> str:
    """Pass over hidden sheets, empty ones and notes; never choose between two like tables."""
    heads = {}
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, n_rows=HEAD_ROWS, dtypes="string")
        if sheet.visible == "visible" and sheet.width:
            heads[name] = {
                names.fold(cell) for row in sheet.to_polars().rows() for cell in row if cell
            }

    def with_any(columns: Sequence[str]) -> list[str]:
        return [name for name in heads if heads[name] & set(map(names.fold, columns))]

    own = with_any(names.MODEL if responses else names.TEXT)
    fitting = own or with_any((*names.ITEM_ID, *names.TEXT)) or list(heads) or book.sheet_names[:1]
    if len(fitting) > 1:
        raise InputError(
            f"{path} has tables on several sheets: {names.quoted(fitting, 20)}. "
            "Name one with --sheet."
        )
    return fitting[0]


def _cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Load cells as text. That rounds numbers to nine decimals, so those are loaded again."""
    text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    text = text.fill_null("")
    rounded = pl.all().str.contains(r"^-?(\d+\.\d{9}|0\.0{4}\d+)$")
    if text.is_empty() or not any(text.select(rounded.any()).row(0)):
        return text
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    return pl.DataFrame(map(_unrounded, text, numbers))


def _unrounded(text: pl.Series, numbers: pl.Series) -> pl.Series:
    lost = (text.cast(pl.Float64, strict=False) - numbers).abs() > numbers.abs() * 1e-14
    return numbers.cast(pl.String).zip_with(lost.fill_null(False), text)
