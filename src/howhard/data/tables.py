"""Any source of a table to a `Table`: files, frames, run folders and results."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

import numpy as np
import polars as pl

from howhard.data import limits, runs
from howhard.data.formats import Table, read_file
from howhard.data.formats.grid import UNNAMED, check_names
from howhard.data.formats.records import series_from_values, table_from_records
from howhard.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ReadOptions", "Table", "TableSource", "read_table"]

TableSource: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pd.DataFrame | runs.Run"


class ReadOptions(TypedDict, total=False):
    """How to read a table, where its own names and bytes do not say."""

    id_column: str | None
    text_column: str | None
    answer_column: str | None
    choices_column: str | None
    encoding: str | None
    sheet: str | None


def read_table(
    source: TableSource, options: ReadOptions | None = None, *, responses: bool = False
) -> Table:
    """Read a file, a Polars or pandas frame, a list of records, or the items of a run.

    Parameters
    ----------
    responses
        The table holds responses: many cells, and few different ones. See `Table.words`.
    """
    table = _any_table(source, options or {}, responses)
    if table.frame.is_empty():
        raise InputError(
            f"{table.origin} has no rows of data. Its first row must name the columns."
        )
    return table


def _any_table(source: Any, options: ReadOptions, responses: bool) -> Table:
    if isinstance(source, runs.Run):
        return Table(_items_of(source), f"the {source.command} result")
    if isinstance(source, str | os.PathLike):
        return _from_path(Path(source).expanduser(), options, responses)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return Table(source.lazy().collect(), "the table")
    if isinstance(source, list):
        return table_from_records(source, "the list")
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return Table(_from_pandas(source), "the table")
    raise InputError(
        f"A {type(source).__name__} is not a table. "
        "Give a path, a Polars or pandas frame, or the result of another command."
    )


def _from_path(path: Path, options: ReadOptions, responses: bool) -> Table:
    if runs.read_summary(path):
        frame = _items_of(runs.open_run(path))
        return Table(frame, str(path / "items.csv"), np.arange(frame.height) + 2)
    if (stored := runs.stored_table(path)) is not None:
        return Table(stored, str(path), np.arange(stored.height) + 2)
    return read_file(
        path, encoding=options.get("encoding"), sheet=options.get("sheet"), responses=responses
    )


def _items_of(run: runs.Run) -> pl.DataFrame:
    limits.check_items(run.rows.height, run.folder or "This result")
    return run.items


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Convert by column, since Polars' own conversion needs pyarrow and refuses mixed types."""
    index = frame.index
    if any(index.names) or index.dtype.kind not in "iu":
        names = [name or f"{UNNAMED}{level}" for level, name in enumerate(index.names, 1)]
        if not set(names) <= set(frame.columns):
            frame = frame.reset_index(names=names, allow_duplicates=True)
    check_names([str(name).strip() for name in frame.columns], "the table")
    return pl.DataFrame([_series(str(name).strip(), cells) for name, cells in frame.items()])


def _series(name: str, cells: Any) -> pl.Series:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return pl.Series(name, cells.to_numpy(), nan_to_null=True)
    values = [
        None if missing else value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        for value, missing in zip(cells.tolist(), cells.isna().tolist(), strict=True)
    ]
    series = series_from_values(name, values)
    if getattr(cells.dtype, "ordered", False) and series.dtype == pl.String:
        return series.cast(pl.Enum([str(level) for level in cells.dtype.categories]))
    return series
