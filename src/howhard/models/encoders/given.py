"""Vectors that the user computed beforehand."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from howhard.data import names
from howhard.data.tables import read_table
from howhard.errors import InputError
from howhard.models.encoders.base import UnitRows, unit_rows


def read_vectors(path: Path, texts: Sequence[str]) -> UnitRows:
    """Read a ``.npy`` file with a row per text, or look the texts up in a table of vectors."""
    if path.suffix.lower() != ".npy":
        return _looked_up(path, texts)
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError):
        raise InputError(
            f"{path} cannot be read as an array of numbers. Write it with numpy.save."
        ) from None
    return unit_rows(array, len(texts), str(path))


def _looked_up(path: Path, texts: Sequence[str]) -> UnitRows:
    table = read_table(path)
    text_column = table.find(*names.TEXT)
    vector_column = table.find("vector", "embedding", "embeddings")
    if text_column is None or vector_column is None:
        raise InputError(f"{path} needs a 'text' column and a 'vector' column to be an encoder.")
    row_of = {text: row for row, text in enumerate(table.strings(text_column))}
    rows = [row_of.get(text.strip(), -1) for text in texts]
    if -1 in rows:
        raise InputError(
            f"{path} has no vector for the text {texts[rows.index(-1)][:60]!r}. "
            "Add it, or choose another encoder."
        )
    column = table.frame[vector_column]
    values = column.to_numpy() if column.dtype == pl.Array else table.values(vector_column)
    return UnitRows(unit_rows(values, len(table), str(path))[np.array(rows, dtype=np.int64)])
