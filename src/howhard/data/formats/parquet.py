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
            # Responses repeat their texts by design, and are read without copying them.
            size += int(part.estimated_size()) if responses else unpacked_size(part)
            limits.check(size, limits.FILE_BYTES, "bytes when unpacked", path)
            parts.append(part)
    return pl.concat(parts)


def unpacked_size(frame: pl.DataFrame) -> int:
    """The bytes that a frame takes once the texts that Parquet stored only once are copied."""
    return sum(map(_unpacked_size, frame))


def _unpacked_size(cells: pl.Series) -> int:
    match cells.dtype:
        case pl.Struct():
            return unpacked_size(cells.struct.unnest())
        case pl.List() | pl.Array():
            return _unpacked_size(cells.explode())
        case pl.String():
            sizes = cells.str.len_bytes()
        case pl.Categorical() | pl.Enum():
            sizes = cells.cat.len_bytes()
        case pl.Binary():
            sizes = cells.bin.size()
        case _:
            return int(cells.estimated_size())
    return int(sizes.cast(pl.Int64).sum())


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
