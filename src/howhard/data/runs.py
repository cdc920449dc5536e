"""What every verb returns, and how a run folder is opened."""

import hashlib
import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from io import BufferedReader
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
import polars as pl

from howhard.arrays import Ints
from howhard.data import csv_text
from howhard.data.formats import read_file
from howhard.data.large_tables import LargeTable
from howhard.errors import InputError
from howhard.version import __version__

FORMAT_VERSION = 1
SUMMARY = "summary.json"
REPORT = "report.html"
PENDING = ".howhard-pending"
"""Holds a complete new run while its files move into place."""


@dataclass(frozen=True, eq=False)
class Run:
    """The outcome of one command: what its run folder holds, less the report.

    Attributes
    ----------
    command
        The verb that made it.
    rows
        ``items.csv``: a frame, or for a corpus a table on disk. Read it through `items`, or to
        spare memory through `batches`, `select` and `take`.
    summary
        ``summary.json``: settings, units and figures, as plain JSON values.
    tables
        Further tables by name: ``"models"`` is ``models.csv``.
    documents
        JSON values by name, such as a fitted model.
    sheets
        Files for a person to fill in, by file name.
    folder
        Where the run was opened from, if it was.
    """

    command: str
    rows: pl.DataFrame | LargeTable
    summary: Mapping[str, Any]
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    documents: Mapping[str, Any] = field(default_factory=dict)
    sheets: Mapping[str, bytes] = field(default_factory=dict)
    folder: Path | None = None

    def __post_init__(self) -> None:
        header = {
            "format_version": FORMAT_VERSION,
            "howhard_version": __version__,
            "command": self.command,
        }
        summary = {**header, **plain(self.summary), "command": self.command}
        tables = {name: table.fill_nan(None) for name, table in self.tables.items()}
        object.__setattr__(self, "summary", summary)
        object.__setattr__(self, "tables", tables)
        if isinstance(self.rows, pl.DataFrame):
            object.__setattr__(self, "rows", self.rows.fill_nan(None))

    @cached_property
    def items(self) -> pl.DataFrame:
        """``items.csv``, whole. A missing number is null, never NaN."""
        return self.rows if isinstance(self.rows, pl.DataFrame) else pl.concat(self.batches())

    @property
    def schema(self) -> pl.Schema:
        """The items' columns and their types."""
        return (self.rows if isinstance(self.rows, pl.DataFrame) else self.rows.empty).schema

    def batches(self, *columns: str) -> Iterator[pl.DataFrame]:
        """The items in order, a frame at a time, with all their columns or some."""
        if isinstance(self.rows, pl.DataFrame):
            return iter([self.rows[list(columns)] if columns else self.rows])
        return self.rows.batches(columns)

    def select(self, *columns: str) -> pl.DataFrame:
        """Some columns of every item."""
        return pl.concat(self.batches(*columns))

    def take(self, rows: Ints) -> pl.DataFrame:
        """The items at some positions, in the order given."""
        return self.rows[rows] if isinstance(self.rows, pl.DataFrame) else self.rows.take(rows)


RunSource = Run | str | os.PathLike[str]


def plain(value: Any) -> Any:
    """Turn NumPy values, tuples and paths into JSON values. NaN and infinity become None."""
    if type(value) in (str, int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    return str(value) if isinstance(value, os.PathLike) else value


def digest(content: bytes) -> str:
    """The fingerprint by which a run knows that a file is still as it wrote it."""
    return hashlib.sha256(content).hexdigest()


def file_digest(path: Path) -> str:
    """The `digest` of a file of any size."""
    with _opened(path.parent, path.name) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_summary(folder: Path) -> dict[str, Any] | None:
    """The folder's summary with its list of files, or None if howhard wrote none there."""
    try:
        summary = json.loads(_current(folder, SUMMARY).read_bytes())
    except (OSError, ValueError):
        return None
    if not (isinstance(summary, dict) and {"format_version", "command", "files"} <= set(summary)):
        return None
    if summary["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} was written by a later howhard (format {summary['format_version']}). "
            "Upgrade howhard to use it."
        )
    if any(Path(name).name != name for name in summary["files"]):
        raise InputError(f"{folder / SUMMARY} lists files outside its folder. Make the run again.")
    return summary


def is_run(source: object) -> TypeGuard[RunSource]:
    """Whether `source` is a run, or the path of a run folder."""
    if isinstance(source, str | os.PathLike):
        return read_summary(Path(source)) is not None
    return isinstance(source, Run)


def open_run(source: RunSource, *commands: str) -> Run:
    """Open a run folder, or pass a run through. It must come from one of `commands`, if named."""
    run = source if isinstance(source, Run) else _read_folder(Path(source))
    if commands and run.command not in commands:
        wanted = " or ".join(f"`howhard {command}`" for command in commands)
        raise InputError(
            f"{run.folder or 'This result'} comes from `howhard {run.command}`. "
            f"Give a run of {wanted}."
        )
    return run


def stored_table(path: Path) -> pl.DataFrame | None:
    """The table at `path` with its types and exact text, if it is one of a run folder's."""
    summary = read_summary(path.parent) if path.suffix == ".csv" else None
    if summary is None or path.name not in summary["files"]:
        return None
    entry = summary["files"][path.name]
    content = _read_file(path.parent, path.name)
    unchanged = digest(content) == entry["sha256"]
    return csv_text.from_csv(content, entry["columns"]) if unchanged else None


def _read_folder(folder: Path) -> Run:
    summary = read_summary(folder)
    if summary is None:
        raise InputError(
            f"{folder} is not a run folder: it holds no {SUMMARY} written by howhard. "
            "Give the folder that a command's --out named."
        )
    tables, documents, sheets, large = {}, {}, {}, None
    for name, entry in summary.pop("files").items():
        path = folder / name
        if name == "items.csv" and "corpus" in summary and file_digest(path) == entry["sha256"]:
            large = _SavedTable(path, entry, summary["corpus"]["n_rows"])
        elif path.suffix == ".csv":
            tables[path.stem] = _read_table(folder, name, entry)
        elif path.suffix == ".json":
            documents[path.stem] = _read_document(folder, name, entry)
        elif name != REPORT and _current(folder, name).is_file():
            sheets[name] = _read_file(folder, name)
    rows = large or tables.pop("items")
    return Run(summary["command"], rows, summary, tables, documents, sheets, folder)


class _SavedTable(LargeTable):
    """The items of a corpus in their run folder, for as long as no other run replaces them."""

    def __init__(self, path: Path, entry: Mapping[str, Any], height: int) -> None:
        self._path, self._entry, self.height = path.absolute(), entry, height
        self._checked = self._state()
        self.empty = next(self.batches()).clear()

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        path = self._path
        with _opened(path.parent, path.name) as file:
            if self._state() != self._checked and file_digest(path) != self._entry["sha256"]:
                raise InputError(f"{path} has changed since it was opened. Load the run again.")
            for batch in csv_text.batches_from_csv(file, self._entry["columns"]):
                yield batch[list(columns)] if columns else batch

    def _state(self) -> tuple[int, int]:
        status = _current(self._path.parent, self._path.name).stat()
        return status.st_size, status.st_mtime_ns


def _read_table(folder: Path, name: str, entry: Mapping[str, Any]) -> pl.DataFrame:
    content = _read_file(folder, name)
    if digest(content) == entry["sha256"]:
        return csv_text.from_csv(content, entry["columns"])
    return _read_edited_table(folder / name, entry["columns"])


def _read_edited_table(path: Path, kinds: Mapping[str, str]) -> pl.DataFrame:
    """Read a table that was saved again, say from Excel with a column added."""
    table = read_file(path)
    typed = []
    for name, kind in kinds.items():
        if kind == "boolean":
            typed.append(table.text(name).str.to_lowercase() == "true")
        elif kind != "text":
            numbers = pl.Series(table.column(name), table.numbers(name), nan_to_null=True)
            typed.append(numbers.cast(pl.Int64) if kind == "integer" else numbers)
    return csv_text.unescaped(table.frame.with_columns(typed))


def _read_document(folder: Path, name: str, entry: Mapping[str, Any]) -> Any:
    content = _read_file(folder, name)
    if digest(content) == entry["sha256"]:
        return json.loads(content)
    raise InputError(f"{folder / name} has changed since the run wrote it. Make the run again.")


def _read_file(folder: Path, name: str) -> bytes:
    with _opened(folder, name) as file:
        return file.read()


@contextmanager
def _opened(folder: Path, name: str) -> Iterator[BufferedReader]:
    try:
        with _current(folder, name).open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(
            f"Cannot read {folder / name}, a part of the run: {error.strerror}. "
            "Restore it, or make the run again."
        ) from None


def _current(folder: Path, name: str) -> Path:
    pending = folder / PENDING / name
    return pending if pending.is_file() else folder / name
