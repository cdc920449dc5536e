"""Parquet files."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from howhard.data import limits
from howhard.errors import InputError


def read_parquet(
    path: Path, *, columns: Sequence[str] | None = None, most_rows: int = limits.ITEMS
) -> pl.DataFrame:
    """Read a file, or those of `columns` that it has. Its footer gives its size beforehand."""
    try:
        limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes", path)
        scan = pl.scan_parquet(path, glob=False)
        names = [name for name in scan.collect_schema() if columns is None or name in columns]
        rows = scan.select(pl.len()).collect().item()
        limits.check(rows, most_rows, "rows", path)
        limits.check(rows * len(names), limits.CELLS, "cells", path)
        return (scan if columns is None else scan.select(names)).collect()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{path} cannot be read as Parquet ({str(error).splitlines()[0]}). Write it again."
        ) from error
