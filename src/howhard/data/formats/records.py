"""JSON and JSON Lines files, and Python records in general."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from howhard.data import limits
from howhard.data.formats.grid import UNNAMED, check_names
from howhard.data.formats.table import Table
from howhard.data.names import is_known
from howhard.errors import InputError

_PLAIN: dict[frozenset[type], type[pl.DataType]] = {
    frozenset(): pl.String,
    frozenset({str}): pl.String,
    frozenset({bool}): pl.Boolean,
    frozenset({int}): pl.Int64,
    frozenset({float}): pl.Float64,
    frozenset({int, float}): pl.Float64,
}
_EXACT_INTEGERS = 2**53


def json_values(
    text: str, origin: object, *, unique_keys: bool = True
) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value in a text, with the line it starts on.

    `unique_keys` refuses an object that repeats a key, which only a file edited by hand does.
    """
    decoder = json.JSONDecoder(object_pairs_hook=_object if unique_keys else None)
    position, counted, line = 0, 0, 1
    while True:
        while text[position : position + 1].isspace():
            position += 1
        if position == len(text):
            return
        line += text.count("\n", counted, position)
        counted = position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{origin}, line {error.lineno}, column {error.colno}: this is not valid JSON "
                f"({error.msg}). Mend that place, or write the file again if it was cut short."
            ) from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{origin}, line {line}: this JSON is unusable ({error}).") from error
        yield line, value


def read_records(text: str, origin: str) -> Table:
    """Read JSON Lines, a JSON list of records, or the layouts that pandas writes."""
    numbered = list(json_values(text, origin))
    if len(numbered) == 1:
        return _document(numbered[0][1], origin)
    table = table_from_records([value for _, value in numbered], origin)
    return replace(table, row_numbers=np.array([line for line, _ in numbered]), unit="line")


def table_from_records(records: Sequence[Any], origin: str) -> Table:
    """Build a table from objects with named fields, or from plain texts."""
    if all(isinstance(record, str) for record in records):
        return table_from_columns({"text": records}, origin)
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(
                f'{origin}, record {number}: expected named fields, as in {{"question": "..."}}.'
            )
    names = dict.fromkeys(chain.from_iterable(records))
    limits.check(len(names) * len(records), limits.CELLS, "cells", origin)
    columns = {name: [record.get(name) for record in records] for name in names}
    return table_from_columns(columns, origin)


def table_from_columns(columns: Mapping[str, Sequence[Any]], origin: str) -> Table:
    """Build a table from equally long lists of Python values."""
    names = [str(name).strip() for name in columns]
    check_names(names, origin)
    if len(set(map(len, columns.values()))) > 1:
        raise InputError(f"{origin}: the columns differ in length. Write null for a missing value.")
    try:
        frame = pl.DataFrame(list(map(series_from_values, names, columns.values())))
    except UnicodeError as error:
        raise InputError(f"{origin} holds a broken character: {error}.") from error
    return Table(frame, origin, unit="record")


def series_from_values(name: str, values: Sequence[Any]) -> pl.Series:
    """Keep a column's type where all its values share one; else write them as text or JSON."""
    kinds = frozenset(map(type, values)) - {type(None)}
    huge = int in kinds and any(type(v) is int and abs(v) > _EXACT_INTEGERS for v in values)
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


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"the key {key!r} appears twice in one object")
    return fields


def _document(value: Any, origin: str) -> Table:
    if isinstance(value, list):
        return table_from_records(value, origin)
    if not isinstance(value, dict) or not value:
        raise InputError(f"{origin} holds no table. Give a list of objects, one for each row.")
    parts = list(value.values())
    named = any(map(is_known, value))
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
    lists = [part for part in parts if isinstance(part, list) and part]
    if len(lists) == 1:
        return table_from_records(lists[0], origin)
    if lists:
        raise InputError(
            f"{origin} holds several lists. Give one list of objects, one for each row."
        )
    return table_from_records([value], origin)
