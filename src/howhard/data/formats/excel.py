"""Excel workbooks."""

from pathlib import Path

import fastexcel

from howhard.data.formats.grid import table_from_rows
from howhard.data.formats.table import Table
from howhard.errors import InputError


def read_workbook(path: Path, sheet: str | None, *, compact: bool = False) -> Table:
    """Read one sheet of a workbook as text."""
    try:
        book = fastexcel.read_excel(path)
        cells = book.load_sheet(sheet or 0, header_row=None, skip_rows=0, dtypes="string")
    except fastexcel.FastExcelError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from error
    return table_from_rows(cells.to_polars().fill_null("").iter_rows(), str(path), compact=compact)
