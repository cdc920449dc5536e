"""What an encoder is, and the form in which its vectors are handed on."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from howhard.arrays import Ints, Vectors
from howhard.errors import HowhardError, InputError


@runtime_checkable
class Encoder(Protocol):
    """Anything that turns texts into vectors.

    Results call it by its ``name``, if it has one. Its vectors are kept on disk only if it has a
    ``cache_key`` string, which you change whenever they change.
    """

    def encode(self, texts: Sequence[str], /) -> ArrayLike:
        """Return one vector per text, in order."""


EncoderSpec = str | os.PathLike[str] | NDArray[Any] | Encoder


class EncoderUnavailable(HowhardError):
    """An encoder's files are not on this machine and could not be downloaded."""


@dataclass(frozen=True)
class UnitRows:
    """Vectors that are scaled to length one as they are taken: a copy of a million is 1.5 GB."""

    vectors: Vectors
    lengths: Vectors | None = None

    def __getitem__(self, rows: Ints | slice) -> Vectors:
        taken = self.vectors[rows]
        return taken if self.lengths is None else taken / self.lengths[rows, None]


def unit_rows(values: ArrayLike, count: int, origin: str) -> UnitRows:
    """Check that `values` holds `count` usable vectors."""
    try:
        vectors = np.asarray(values, dtype=np.float32)
    except (TypeError, ValueError):
        raise InputError(f"{origin}: vectors must hold numbers, and be of one width.") from None
    if vectors.ndim != 2 or len(vectors) != count:
        raise InputError(
            f"{origin}: expected one vector for each of {count:,} texts, "
            f"but got an array of shape {vectors.shape}."
        )
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    unusable = np.flatnonzero(~np.isfinite(lengths) | (lengths == 0))
    if unusable.size:
        raise InputError(
            f"{origin}: vector {unusable[0] + 1:,} is all zeros or has a missing or infinite "
            "value. Encode that text again."
        )
    return UnitRows(vectors, None if np.allclose(lengths, 1, rtol=0, atol=1e-6) else lengths)
