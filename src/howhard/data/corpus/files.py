"""The files of a corpus: which they are, their order, and the columns that they share."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import polars as pl

from howhard.data import runs
from howhard.data.formats import PARQUET_SUFFIXES, TABLE_SUFFIXES, file_suffix
from howhard.data.formats.cells import EXACT_INTEGERS
from howhard.data.formats.parquet import read_errors, scan_parquet, unpacked_size
from howhard.data.names import quoted
from howhard.errors import InputError

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_PROBED_ROWS = 1000


@dataclass(frozen=True)
class Part:
    """One file.

    Attributes
    ----------
    path, shown
        Where any machine finds it, and what the user calls it.
    state
        Its size and the second when it was written.
    partition
        The columns that folder names such as ``lang=en`` give it.
    row_bytes
        The memory that one of its first rows takes.
    """

    path: Path
    shown: Path
    state: tuple[int, int]
    height: int
    partition: Mapping[str, str | None]
    row_bytes: float

    @classmethod
    def open(cls, shown: Path, folder: Path) -> tuple[Self, pl.Schema]:
        """Read a file's footer and first rows."""
        with read_errors(shown):
            state, scan = _state(shown), scan_parquet(shown)
            height = scan.select(pl.len()).collect().item()
            head = scan.head(_PROBED_ROWS).collect()
        pairs = (name.split("=", 1) for name in shown.relative_to(folder).parts[:-1] if "=" in name)
        partition = {
            unquote(name): None if value == _HIVE_NULL else unquote(value)
            for name, value in pairs
            if unquote(name) not in head.columns
        }
        row_bytes = unpacked_size(head) / max(head.height, 1)
        part = cls(shown.absolute(), shown, state, height, partition, row_bytes)
        return part, pl.Schema({**head.schema, **dict.fromkeys(partition, pl.String())})

    def read(self, start: int, stop: int, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
        """Some rows, with the columns and types of `schema`."""
        if not self.path.is_file():
            raise InputError(
                f"{self.path} is not there. Keep the files in place until the run ends, and with "
                "--ray, at the same path on every machine."
            )
        given = [pl.lit(value, pl.String).alias(name) for name, value in self.partition.items()]
        with read_errors(self.shown):
            scan = scan_parquet(self.path).slice(start, stop - start).with_columns(given)
            if _state(self.path) != self.state:
                raise InputError(f"{self.shown} has changed since the run began. Run it again.")
            frame = scan.select(pl.selectors.by_name(*schema)).collect()
            return pl.DataFrame([self._cast(frame[name], kind) for name, kind in schema.items()])

    def _cast(self, cells: pl.Series, kind: pl.DataType) -> pl.Series:
        to_decimals = cells.dtype.is_integer() and kind.is_float()
        if to_decimals and (cells.cast(pl.Float64).abs() >= EXACT_INTEGERS).any():
            raise InputError(
                f"{self.shown}, column {cells.name!r} holds long whole numbers, which other "
                "files hold as decimals that lose digits. Write it as text in every file."
            )
        return cells.cast(kind)


def is_corpus(source: object) -> bool:
    """Whether `source` is the path of a folder that is not a run folder."""
    if not isinstance(source, str | os.PathLike):
        return False
    return Path(source).expanduser().is_dir() and not runs.is_run(Path(source).expanduser())


def find_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The Parquet files, with ``part-2`` before ``part-10``; and any tables in other formats."""
    try:
        found = sorted(_walk(folder, set()), key=lambda path: [*map(_natural, path.parts)])
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    parquet = [path for path in found if path.suffix.lower() in PARQUET_SUFFIXES]
    others = {*TABLE_SUFFIXES} - {*PARQUET_SUFFIXES, ".json"}
    return parquet, [path for path in found if file_suffix(path) in others]


def shared_schema(parts: Sequence[tuple[Part, pl.Schema]]) -> pl.Schema:
    """The first file's columns, each in a type that holds every file's values."""
    (first, shared), *others = parts
    shared, set_by = pl.Schema(shared), dict.fromkeys(shared, first)
    cure = "Give every file the same columns and types, or keep them in separate folders."
    for part, schema in others:
        for has, lacks, names in (
            (first, part, [name for name in shared if name not in schema]),
            (part, first, [name for name in schema if name not in shared]),
        ):
            if names:
                raise InputError(
                    f"{lacks.shown} has no column {quoted(names)}, but {has.shown} has. {cure}"
                )
        for name, kind in schema.items():
            if (common := _common_type(shared[name], kind)) is None:
                raise InputError(
                    f"The column {name!r} is {kind} in {part.shown}, but {shared[name]} in "
                    f"{set_by[name].shown}. {cure}"
                )
            if common != shared[name]:
                shared[name], set_by[name] = common, part
    return shared


def _common_type(one: pl.DataType, other: pl.DataType) -> pl.DataType | None:
    """Writers choose a file's types from its values, so a column may be narrower, or all blank."""
    kinds = (one, other)
    if one == other:
        return one
    if all(kind in (pl.String, pl.Categorical, pl.Enum) for kind in kinds):
        return pl.String()
    if pl.Null in kinds:
        return other if one == pl.Null else one
    if isinstance(one, pl.List) and isinstance(other, pl.List):
        inner = _common_type(pl.Series(dtype=one.inner).dtype, pl.Series(dtype=other.inner).dtype)
        return inner and pl.List(inner)
    if isinstance(one, pl.Struct) and isinstance(other, pl.Struct):
        ours, theirs = pl.Schema(one.to_schema()), pl.Schema(other.to_schema())
        if ours.names() == theirs.names():
            fields = {name: _common_type(ours[name], theirs[name]) for name in ours}
            known = {name: kind for name, kind in fields.items() if kind}
            return pl.Struct(known) if known == fields else None
    if one.is_numeric() and other.is_numeric():
        empty = (pl.DataFrame(schema={"cells": kind}) for kind in kinds)
        return pl.concat(empty, how="vertical_relaxed").dtypes[0]
    return None


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Names that start with ``_`` or a dot are writers' markers and unfinished work."""
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "_")) and "=" not in path.name:
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in visited and not runs.is_run(path):
            yield from _walk(path, visited)


def _natural(name: str) -> list[str | int]:
    return [int(run) if at % 2 else run for at, run in enumerate(re.split(r"([0-9]+)", name))]


def _state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, int(status.st_mtime)
