"""What an encoder is, and the form in which its vectors are handed on."""

import os
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from howhard.arrays import Vectors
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


def unit_length(values: ArrayLike, count: int, origin: str) -> Vectors:
    """Check that `values` holds `count` usable vectors, and scale each to length one."""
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
    # Vectors that are already scaled are not copied: a million of them take 1.5 GB.
    if np.allclose(lengths, 1, rtol=0, atol=1e-6):
        return vectors
    scaled: Vectors = vectors / lengths[:, None]
    return scaled
