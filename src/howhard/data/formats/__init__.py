"""One file to one table: CSV, TSV, JSON, JSON Lines, Parquet and Excel."""

from pathlib import Path

from howhard.data.formats.delimited import read_delimited
from howhard.data.formats.parquet import read_parquet
from howhard.data.formats.records import read_records
from howhard.data.formats.table import Table
from howhard.data.formats.text import open_text, read_text
from howhard.errors import InputError

__all__ = [
    "JSON_SUFFIXES",
    "PARQUET_SUFFIXES",
    "TABLE_SUFFIXES",
    "Table",
    "file_suffix",
    "open_text",
    "read_file",
    "read_text",
]

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".jsonlines")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES, *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES)
_SAVE_AGAIN = "Save its table as .xlsx, .csv or .parquet."
_OTHER_FORMATS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers", ".docx", ".pdf"), _SAVE_AGAIN),
    **dict.fromkeys((".arrow", ".feather", ".rds", ".rdata", ".sav", ".dta"), _SAVE_AGAIN),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z", ".bz2", ".xz", ".zst"), "Unpack it first."),
    **dict.fromkeys((".pkl", ".pickle"), f"Opening a pickle can run code. {_SAVE_AGAIN}"),
    **dict.fromkeys((".npy", ".npz"), f"Pass the array in Python. Or: {_SAVE_AGAIN.lower()}"),
}


def read_file(
    path: Path, *, encoding: str | None = None, sheet: str | None = None, responses: bool = False
) -> Table:
    """Read the table in a file, in the format that the file's name gives.

    Parameters
    ----------
    encoding
        For text files in none of UTF-8, UTF-16 and Windows-1252.
    sheet
        For workbooks with several tables.
    responses
        The file holds responses: many cells, and few different ones. See `Table.words`.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist. Check its name and folder.")
    if path.is_dir():
        raise InputError(f"{path} is a folder, and not a run folder. Name a file in it.")
    suffix = file_suffix(path)
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{path}: howhard does not read {suffix} files. {_OTHER_FORMATS[suffix]}")
    if suffix in WORKBOOK_SUFFIXES:
        from howhard.data.formats.excel import read_workbook

        return read_workbook(path, sheet, responses=responses)
    if suffix in PARQUET_SUFFIXES:
        return Table(read_parquet(path, responses=responses), str(path))
    with open_text(path, encoding) as file:
        read = read_records if suffix in JSON_SUFFIXES else read_delimited
        return read(file, str(path), coded=responses)


def file_suffix(path: Path) -> str:
    """Return the ending that names a file's format, looking past ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
