"""Parquet files."""

from pathlib import Path

import polars as pl

from howhard.data import limits
from howhard.errors import InputError


def read_parquet(path: Path) -> pl.DataFrame:
    """Read a Parquet file, whose size is known from its footer before anything is unpacked."""
    try:
        scan = pl.scan_parquet(path, glob=False)
        cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
        limits.check(cells, limits.CELLS, "cells", path)
        return scan.collect()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from error
