"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from howhard.data import limits
from howhard.data.formats.grid import UNNAMED, check_size
from howhard.errors import InputError

_PANDAS_INDEX = {"__index_level_0__": f"{UNNAMED}1"}


def read_parquet(
    path: Path, *, columns: Sequence[str] | None = None, responses: bool = False
) -> pl.DataFrame:
    """Read a file, or those of `columns` that it has. Its footer gives its shape beforehand."""
    with read_errors(path):
        limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes", path)
        scan = scan_parquet(path)
        names = [name for name in scan.collect_schema() if columns is None or name in columns]
        limits.check(len(names), limits.COLUMNS, "columns", path)
        check_size(scan.select(pl.len()).collect().item(), len(names), path, responses=responses)
        scan = scan if columns is None else scan.select(names)
        parts, size = [pl.DataFrame(schema=scan.collect_schema())], 0
        for part in scan.collect_batches():
            size += int(part.estimated_size())
            limits.check(size, limits.FILE_BYTES, "bytes when unpacked", path)
            parts.append(part)
    return pl.concat(parts)


def scan_parquet(path: Path) -> pl.LazyFrame:
    """Open a file without reading its rows."""
    return pl.scan_parquet(path, glob=False).rename(_PANDAS_INDEX, strict=False)


@contextmanager
def read_errors(path: Path) -> Iterator[None]:
    """Turn a failure to read a file into a message that names it."""
    try:
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{path} cannot be read as Parquet ({str(error).splitlines()[0]}). Write it again."
        ) from error
