"""Tables that stay on disk, and are read a batch at a time."""

import io
import tempfile
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from howhard.arrays import Ints
from howhard.errors import HowhardError


class LargeTable(ABC):
    """A table with at least one row.

    Attributes
    ----------
    empty
        Its columns, without rows.
    """

    empty: pl.DataFrame
    height: int

    @abstractmethod
    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """All the rows in order, with all the columns or some."""

    def take(self, rows: Ints) -> pl.DataFrame:
        """The rows at some positions, in the order given."""
        wanted, places = np.unique(rows, return_inverse=True)
        parts, start = [self.empty], 0
        for batch in self.batches():
            first, last = np.searchsorted(wanted, [start, start + batch.height])
            parts.append(detached(batch[wanted[first:last] - start]))
            start += batch.height
            if last == wanted.size:
                break
        return pl.concat(parts)[places]


def detached(frame: pl.DataFrame) -> pl.DataFrame:
    """A copy of some rows. Until it is made, their texts keep their whole batch in memory."""
    plain = frame.write_ipc(None, compat_level=pl.CompatLevel.oldest())
    return pl.read_ipc(plain.getvalue()).cast(frame.schema)


class Spool(LargeTable):
    """A table in a temporary file without a name, of which even a killed process leaves nothing."""

    def __init__(self) -> None:
        self.empty, self.height = pl.DataFrame(), 0
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (open as long as self is)
        self._sizes: list[int] = []
        self._reading = threading.Lock()
        weakref.finalize(self, self._file.close)

    def append(self, batch: pl.DataFrame) -> None:
        """Add rows, with the same columns as the earlier ones."""
        content = io.BytesIO()
        batch.write_parquet(content, compression="lz4", statistics=False)
        unwritten = content.getbuffer()
        self._sizes.append(len(unwritten))
        try:
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            raise HowhardError(
                f"Cannot keep the results in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from None
        self.empty, self.height = batch.clear(), self.height + batch.height

    def drop(self, columns: Sequence[str]) -> None:
        """Leave out some columns, once every row is there."""
        self.empty = self.empty.drop(columns)

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        start = 0
        for size in self._sizes:
            with self._reading:
                self._file.seek(start)
                content = self._file.read(size)
            start += size
            names = list(columns or self.empty.columns)
            yield pl.read_parquet(content, columns=names)[names]
