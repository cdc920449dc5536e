"""Scores of models on items, in a layout whose memory follows the observed cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Dense:
    """A models x items grid.

    Attributes
    ----------
    correct : (models, items) array
        Scores summed over attempts, 0 where missing. Unsigned integers, or float32 when there is
        partial credit.
    attempts : (models, items) array of unsigned integers, or None
        How often each model tried each item, 0 where missing. None means once everywhere.
    """

    correct: NDArray[Any]
    attempts: NDArray[Any] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.correct.shape[0], self.correct.shape[1]


@dataclass(frozen=True)
class Sparse:
    """The observed cells alone, each once, sorted by model and then item.

    Attributes
    ----------
    model, item : (cells,) int32 arrays
        Each cell's row and column.
    correct : (cells,) array
        Scores summed over attempts. Unsigned integers, or float32 when there is partial credit.
    attempts : (cells,) array of unsigned integers, or None
        None means once everywhere.
    """

    shape: tuple[int, int]
    model: NDArray[np.int32]
    item: NDArray[np.int32]
    correct: NDArray[Any]
    attempts: NDArray[Any] | None = None


Scores = Dense | Sparse
