"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import fastexcel
import polars as pl

from howhard.data import limits, names
from howhard.data.formats.grid import HEAD_ROWS, table_from_rows
from howhard.data.formats.table import Table
from howhard.errors import InputError

_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def read_workbook(path: Path, sheet: str | None, *, responses: bool = False) -> Table:
    """Read one sheet as text: the named one, or else the only one that holds a fitting table."""
    try:
        _check_size(path)
        book = fastexcel.read_excel(path)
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
    return table_from_rows(cells.iter_rows(), origin, coded=responses)


def _check_size(path: Path) -> None:
    """A sheet is unpacked to a full rectangle, however few of its cells are filled."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check(size, limits.WORKBOOK_BYTES, "bytes when unpacked", path)
        for name in archive.namelist():
            with archive.open(name) as member:
                extent = _EXTENT.search(member.read(4096))
            if extent:
                columns = sum(26**at * (byte - 64) for at, byte in enumerate(extent[1][::-1]))
                origin = f"{path}, which reaches to cell {(extent[1] + extent[2]).decode()},"
                limits.check(columns * int(extent[2]), limits.WORKBOOK_CELLS, "cells", origin)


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
