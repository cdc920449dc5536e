"""Run tables as CSV that a spreadsheet opens safely and that howhard reads back exactly."""

import io
import json
from collections.abc import Callable, Iterator, Mapping
from typing import BinaryIO

import polars as pl

# A spreadsheet computes a cell that starts with one of these signs, so such a cell is written
# after an apostrophe. Signed numbers and single tokens, such as ids, can do no harm and stay.
_FORMULA = r"^'*(?:[=@\t\r]|[+-][\w.,-]*[^\w.,-])"
_SIGNED_NUMBER = r"^'*[+-][\d.,]+(?:[eE]\+\d+|%)$"

_BATCH_BYTES = 8_000_000
_SLICE_ROWS = 1000
_KINDS: Mapping[str, type[pl.DataType]] = {
    "text": pl.String,
    "integer": pl.Int64,
    "number": pl.Float64,
    "boolean": pl.Boolean,
}


def column_kinds(frame: pl.DataFrame) -> dict[str, str]:
    """Name the kind of each column, which CSV itself cannot record."""
    return {name: _kind(dtype) for name, dtype in frame.schema.items()}


def to_csv(frame: pl.DataFrame, *, header: bool = True) -> bytes:
    """Write a frame as UTF-8 CSV. Lists and objects become JSON text."""
    flat = frame.with_columns(_as_text(column) for column in frame if _kind(column.dtype) == "text")
    buffer = io.BytesIO()
    _map_text(flat, _escape).write_csv(buffer, include_header=header)
    return buffer.getvalue()


def from_csv(content: bytes, kinds: Mapping[str, str], *, header: bool = True) -> pl.DataFrame:
    """Read back what `to_csv` wrote."""
    schema = {name: _KINDS[kind] for name, kind in kinds.items()}
    cells = pl.read_csv(content, has_header=False, infer_schema=False).slice(int(header))
    cells.columns = list(schema)
    return _map_text(cells, _unescape, names=False).with_columns(
        cells[name] == "true" if dtype is pl.Boolean else cells[name].cast(dtype)
        for name, dtype in schema.items()
        if dtype is not pl.String
    )


def batches_from_csv(file: BinaryIO, kinds: Mapping[str, str]) -> Iterator[pl.DataFrame]:
    """Read back what `to_csv` wrote, a few megabytes at a time."""
    header = True
    while lines := file.readlines(_BATCH_BYTES):
        # After an odd number of quotation marks, a line ends inside a cell.
        marks = sum(line.count(b'"') for line in lines)
        while marks % 2 and (line := file.readline()):
            lines.append(line)
            marks += line.count(b'"')
        yield from_csv(b"".join(lines), kinds, header=header)
        header = False


def unescaped(frame: pl.DataFrame) -> pl.DataFrame:
    """Take the protective apostrophes out of a run table that another reader has read."""
    return _map_text(frame, _unescape)


def _kind(dtype: pl.DataType) -> str:
    if dtype == pl.Boolean:
        return "boolean"
    if dtype.is_float():
        return "number"
    fits_int64 = dtype.is_integer() and dtype not in (pl.UInt64, pl.Int128)
    return "integer" if fits_int64 else "text"


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return column
    # As Python values, a whole column of embeddings would take eight times its size.
    slices = (part.to_series().to_list() for part in column.to_frame().iter_slices(_SLICE_ROWS))
    texts = [None if value is None else _cell_text(value) for part in slices for value in part]
    return pl.Series(column.name, texts, dtype=pl.String)


def _cell_text(value: object) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_NUMBER)


def _escape(text: pl.Expr) -> pl.Expr:
    return pl.when(_is_formula(text)).then("'" + text).otherwise(text)


def _unescape(text: pl.Expr) -> pl.Expr:
    return pl.when(_is_formula(text)).then(text.str.strip_prefix("'")).otherwise(text)


def _map_text(
    frame: pl.DataFrame, change: Callable[[pl.Expr], pl.Expr], *, names: bool = True
) -> pl.DataFrame:
    changed = frame.with_columns(change(pl.col(pl.String)).name.keep())
    if names:
        header = pl.DataFrame({"name": frame.columns}, schema={"name": pl.String})
        changed.columns = header.select(change(pl.col("name"))).to_series().to_list()
    return changed
