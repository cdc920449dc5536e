"""Batches and chosen rows of a corpus, as tables whose errors name the file and its row."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howhard.arrays import Ints
from howhard.data import limits
from howhard.data.corpus.files import Part, find_files, is_corpus, shared_schema
from howhard.data.formats import PARQUET_SUFFIXES, Table
from howhard.data.items import ItemColumns, Items, find_columns, read_items
from howhard.data.large_tables import detached
from howhard.data.names import quoted
from howhard.data.tables import ReadOptions
from howhard.errors import InputError

BATCH_ROWS = 20_000
BATCH_BYTES = 8_000_000
_SUSPECTS = 1000


@dataclass(frozen=True)
class CorpusTable(Table):
    """Some rows of a corpus. Their `row_numbers` count through all the files."""

    corpus: "Corpus" = field(kw_only=True)

    @property
    def rows(self) -> Ints:
        """The rows' positions in the corpus."""
        assert self.row_numbers is not None
        return self.row_numbers - 1

    def row_name(self, row: int) -> str:
        number = bisect_right(self.corpus.starts, self.rows[row]) - 1
        own = self.rows[row] - self.corpus.starts[number] + 1
        return f"{self.corpus.parts[number].shown}, row {own}"

    def place(self, row: int, column: str | None = None) -> str:
        return self.row_name(row) + ("" if column is None else f", column {column!r}")


@dataclass(frozen=True)
class Corpus:
    """Parquet files that make one table. It holds no rows, so it can be sent to a worker.

    Attributes
    ----------
    notices
        What the user should know of the folder.
    """

    origin: str
    parts: Sequence[Part]
    schema: pl.Schema
    options: ReadOptions
    notices: Sequence[str]

    def __len__(self) -> int:
        return self.starts[-1]

    @cached_property
    def starts(self) -> list[int]:
        """Where each file starts, and the last one ends."""
        return [0, *accumulate(part.height for part in self.parts)]

    @cached_property
    def spans(self) -> list[range]:
        """The rows of each batch. Small files share one, and long texts make them shorter."""
        edges, room = [0], 1.0
        for part, start in zip(self.parts, self.starts, strict=False):
            end, full = start + part.height, min(BATCH_ROWS, BATCH_BYTES / max(part.row_bytes, 1))
            while (edge := start + max(round(room * full), 1)) <= end:
                edges.append(edge)
                start, room = edge, 1.0
            room -= (end - start) / full
        return [range(a, b) for a, b in zip(edges, [*edges[1:], len(self)], strict=True) if a < b]

    @cached_property
    def header(self) -> Table:
        """The columns, without rows."""
        return Table(self.schema.to_frame(), self.origin)

    @cached_property
    def columns(self) -> ItemColumns:
        """Which columns play which part."""
        return find_columns(self.header, self.options)

    @property
    def summary(self) -> dict[str, Any]:
        """What a run records of its input."""
        return {"path": self.origin, "n_files": len(self.parts), "n_rows": len(self)}

    def read(self, span: range, columns: Sequence[str] | None = None) -> CorpusTable:
        """Consecutive rows, with all the columns or some."""
        schema = {name: self.schema[name] for name in columns or self.schema}
        first, last = (bisect_right(self.starts, row) - 1 for row in (span[0], span[-1]))
        frames = [
            part.read(max(span.start - start, 0), min(span.stop - start, part.height), schema)
            for part, start in zip(self.parts[first : last + 1], self.starts[first:], strict=False)
        ]
        return self._table(pl.concat(frames, rechunk=True), np.arange(span.start, span.stop))

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[CorpusTable]:
        """Every row, in order."""
        return (self.read(span, columns) for span in self.spans)

    def take(self, rows: Ints, columns: Sequence[str] | None = None) -> CorpusTable:
        """The rows at some positions, in the order given."""
        wanted, places = np.unique(rows, return_inverse=True)
        frames = [self.header.frame[list(columns or self.schema)]]
        for span in self.spans:
            own = wanted[slice(*np.searchsorted(wanted, [span.start, span.stop]))]
            if own.size:
                between = self.read(range(own[0], own[-1] + 1), columns)
                frames.append(detached(between.frame[own - own[0]]))
        return self._table(pl.concat(frames)[places], wanted[places])

    def ids(self, table: CorpusTable) -> pl.Series:
        """The rows' ids: without an id column, their positions in the corpus."""
        ids = table.filled(self.columns.id) if self.columns.id else pl.Series(table.rows)
        return ids.cast(pl.String).alias("item_id")

    def items(self, table: CorpusTable, repeats_within: str | None = None) -> Items:
        """Rows with all their columns, as items."""
        items = read_items(table, self.options, repeats_within=repeats_within)
        return items if self.columns.id else replace(items, ids=self.ids(table).to_list())

    def check_items(self, repeats_within: str | None = None) -> None:
        """Refuse a blank text or id, or an id that repeats, before any row is scored."""
        self.items(self.read(range(1)), repeats_within)
        assert self.columns.text
        if self.columns.id is None:
            for table in self.batches([self.columns.text]):
                table.filled(self.columns.text)
            return
        key = [self.columns.id, *filter(None, [repeats_within])]
        hashes = self.hashes(key, filled=[self.columns.text])
        ordered = np.sort(hashes)
        repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])[:_SUSPECTS]
        # Different ids may share a hash, so the rows themselves decide.
        suspects = np.flatnonzero(np.isin(hashes, repeated))[: 2 * _SUSPECTS]
        self.items(self.take(suspects), repeats_within)

    def hashes(self, key: Sequence[str], filled: Sequence[str] = ()) -> NDArray[np.uint64]:
        """A number for each row's `key` columns. No cell of those or of `filled` may be blank."""
        hashes = np.empty(len(self), dtype=np.uint64)
        for table in self.batches([*key, *filled]):
            cells = {name: table.filled(name) for name in (*key, *filled)}
            hashes[table.rows] = pl.DataFrame({name: cells[name] for name in key}).hash_rows()
        return hashes

    def distinct(self, column: str, most: int) -> CorpusTable:
        """The first row with each different value of a column. It stops once past `most`."""
        found = self.take(np.empty(0, dtype=np.int64), [column])
        for table in self.batches([column]):
            both = self._table(
                pl.concat([found.frame, table.frame]), np.append(found.rows, table.rows)
            )
            found = both.take(both.text(column).is_first_distinct().to_numpy())
            found = replace(found, frame=detached(found.frame))
            if len(found) > most:
                break
        return found

    def _table(self, frame: pl.DataFrame, rows: Ints) -> CorpusTable:
        return CorpusTable(frame, self.origin, rows.astype(np.int64) + 1, corpus=self)


def open_corpus(source: object, options: ReadOptions) -> Corpus:
    """Open a folder of Parquet files, or a single one. Only footers and first rows are read."""
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    if path and not path.exists():
        raise InputError(f"{path} does not exist. Check its name and folder.")
    if path is None or not (is_corpus(path) or path.suffix.lower() in PARQUET_SUFFIXES):
        raise InputError("--ray reads Parquet. Give a Parquet file, or a folder of them.")
    files, others = find_files(path) if path.is_dir() else ([path], [])
    if not files:
        raise InputError(
            f"{path} is not a run folder, and holds no .parquet files. "
            + (f"Name one table, such as {others[0]}." if others else "Name a table instead.")
        )
    opened = [Part.open(file, path if path.is_dir() else path.parent) for file in files]
    if not (opened := [(part, schema) for part, schema in opened if part.height]):
        raise InputError(f"{path} has no rows of data.")
    names = quoted([str(other.relative_to(path)) for other in others])
    notices = [f"Only Parquet files were read; left out: {names}."] if others else []
    parts = [part for part, _ in opened]
    limits.check(sum(part.height for part in parts), limits.CORPUS_ROWS, "rows", path)
    named = ReadOptions(
        id_column=options.get("id_column"),
        text_column=options.get("text_column"),
        answer_column=options.get("answer_column"),
        choices_column=options.get("choices_column"),
    )
    return Corpus(str(path), parts, shared_schema(opened), named, notices)


def refuse_unstreamed(asked: Mapping[str, object]) -> None:
    """Refuse the first option that was given, of some that need the whole table in memory."""
    for option, given in asked.items():
        if given:
            raise InputError(
                f"{option} cannot be used with a folder of Parquet, nor with --ray. "
                "Leave it out, or give a single file without --ray."
            )
