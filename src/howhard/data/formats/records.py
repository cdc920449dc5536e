"""JSON and JSON Lines files, and Python records in general."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TextIO

import numpy as np
import polars as pl

from howhard.data import limits, names
from howhard.data.formats.cells import EXACT_INTEGERS, as_text
from howhard.data.formats.grid import UNNAMED, check_names, check_size
from howhard.data.formats.json_text import json_values
from howhard.data.formats.table import Table
from howhard.data.formats.text import BLOCK, read_block
from howhard.data.formats.words import Words
from howhard.errors import InputError

_PLAIN: dict[frozenset[type], type[pl.DataType]] = {
    frozenset(): pl.String,
    frozenset({str}): pl.String,
    frozenset({bool}): pl.Boolean,
    frozenset({int}): pl.Int64,
    frozenset({float}): pl.Float64,
    frozenset({int, float}): pl.Float64,
}


def read_records(file: TextIO, origin: str, *, coded: bool = False) -> Table:
    """Read JSON Lines, a JSON list of records, or the layouts that pandas writes."""
    if coded:
        start = file.tell()
        if (table := _many_flat_lines(file, origin)) is not None:
            return table
        file.seek(start)
    lines, values = [], []
    for line, value in json_values(file, origin):
        lines.append(line)
        values.append(value)
        check_size(len(values), 1, origin, responses=coded)
    if not values:
        raise InputError(f"{origin} is empty.")
    if len(values) == 1:
        return _document(values[0], origin)
    return replace(table_from_records(values, origin), row_numbers=np.array(lines), unit="line")


def table_from_records(records: Sequence[Any], origin: str) -> Table:
    """Build a table from objects with named fields, or from plain texts."""
    if all(isinstance(record, str) for record in records):
        return table_from_columns({"text": records}, origin)
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(
                f'{origin}, record {number}: expected named fields, as in {{"question": "..."}}.'
            )
    keys = dict.fromkeys(chain.from_iterable(records))
    limits.check(len(keys) * len(records), limits.CELLS, "cells", origin)
    columns = {key: [record.get(key) for record in records] for key in keys}
    return table_from_columns(columns, origin)


def table_from_columns(columns: Mapping[str, Sequence[Any]], origin: str) -> Table:
    """Build a table from equally long lists of Python values."""
    header = [str(name).strip() for name in columns]
    check_names(header, origin)
    if len(set(map(len, columns.values()))) > 1:
        raise InputError(f"{origin}: the columns differ in length. Write null for a missing value.")
    try:
        frame = pl.DataFrame(list(map(series_from_values, header, columns.values())))
    except UnicodeError as error:
        raise InputError(f"{origin} holds a broken character: {error}.") from error
    return Table(frame, origin, unit="record")


def series_from_values(name: str, values: Sequence[Any]) -> pl.Series:
    """Keep a column's type where all its values share one; else write them as text or JSON."""
    kinds = frozenset(map(type, values)) - {type(None)}
    huge = int in kinds and any(type(v) is int and abs(v) > EXACT_INTEGERS for v in values)
    if kinds in _PLAIN and not huge:
        return pl.Series(name, values, dtype=_PLAIN[kinds])
    if kinds == {list} and all(type(part) is str for value in values for part in value or ()):
        return pl.Series(name, values, dtype=pl.List(pl.String))
    return pl.Series(name, list(map(value_text, values)), dtype=pl.String)


def value_text(value: Any) -> str | None:
    """Write a Python value as the text of one cell."""
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return None if value is None or value != value else str(value)


def _many_flat_lines(file: TextIO, origin: str) -> Table | None:
    """Read millions of short JSON Lines through Polars; None for any other file.

    See `Table.words`. Whatever is irregular is left to `json_values`, which can name the place.
    """
    words, parts, rows = Words(), list[pl.DataFrame](), 0
    while block := read_block(file, limits.WHOLE_BYTES, origin):
        lines = block.rstrip().count("\n") + 1
        if not parts and (len(block) < BLOCK or lines < BLOCK // 2_000):
            return None
        try:
            part = pl.read_ndjson(io.BytesIO(block.encode()), infer_schema_length=None)
        except pl.exceptions.PolarsError:
            return None
        inexact = any(
            cells.dtype.is_float() and (cells.abs() > EXACT_INTEGERS).any() for cells in part
        )
        if part.height != lines or inexact or any(dtype.is_nested() for dtype in part.dtypes):
            return None
        rows += lines
        check_size(rows, part.width, origin, responses=True)
        parts.append(pl.DataFrame({cells.name: words.codes(as_text(cells)) for cells in part}))
    if not parts:
        return None
    frame = pl.concat(parts, how="diagonal_relaxed").fill_null(0)
    return Table(frame, origin, unit="line", words=words.texts())


def _document(value: Any, origin: str) -> Table:
    if isinstance(value, list):
        return table_from_records(value, origin)
    if not isinstance(value, dict) or not value:
        raise InputError(f"{origin} holds no table. Give a list of objects, one for each row.")
    parts = list(value.values())
    if value.keys() - {"index"} == {"columns", "data"}:
        return _split_frame(value, origin)
    named = any(map(names.is_known, value))
    lists = [part for part in parts if isinstance(part, list) and part]
    is_row = {names.fold(key) for key in value} & {*names.TEXT, *names.MODEL}
    if len(lists) == 1 and isinstance(lists[0][0], dict) and not is_row:
        return table_from_records(lists[0], origin)
    if all(isinstance(part, dict) for part in parts):
        if not named:
            return table_from_records(
                [{f"{UNNAMED}1": key} | row for key, row in value.items()], origin
            )
        keys = dict.fromkeys(chain.from_iterable(parts))
        value = {name: [column.get(key) for key in keys] for name, column in value.items()}
        return table_from_columns(value, origin)
    if named:
        if all(isinstance(part, list) for part in parts):
            return table_from_columns(value, origin)
        return table_from_records([value], origin)
    if len(lists) == 1:
        return table_from_records(lists[0], origin)
    if lists:
        raise InputError(
            f"{origin} holds several lists. Give one list of objects, one for each row."
        )
    return table_from_records([value], origin)


def _split_frame(value: Mapping[str, Any], origin: str) -> Table:
    """Read what pandas writes with ``orient="split"``."""
    try:
        columns = dict(zip(value["columns"], zip(*value["data"], strict=True), strict=True))
        index = {f"{UNNAMED}1": list(value["index"])} if "index" in value else {}
    except (TypeError, ValueError) as error:
        raise InputError(f"{origin}: each row of 'data' needs a value for each column.") from error
    check_names(list(map(str, value["columns"])), origin)
    return table_from_columns(index | columns, origin)
