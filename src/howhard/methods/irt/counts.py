"""Responses as the estimator sees them: a few sums over models and over items."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.data.scores import Dense, Scores

_LARGE_CELLS = 500_000

Matrix = Any
"""A models x items NumPy array, or SciPy CSR array."""


class Evidence(Protocol):
    """What a fit needs of the responses. A row or a column may stand for several alike."""

    @property
    def model_weight(self) -> Floats: ...
    @property
    def item_weight(self) -> Floats: ...
    @property
    def item_correct(self) -> Floats: ...

    def over_items(self, values: Floats) -> Floats:
        """Sum (items, k) values over each model's attempts. One row if all models agree."""

    def over_models(self, values: Floats) -> Floats:
        """Sum (models, k) values over the attempts at each item. One row if all items agree."""

    def model_scores(self, slope: Floats) -> Floats:
        """Sum the slopes over each model's right answers."""


@dataclass(frozen=True)
class Counts:
    """Right answers and attempts, cell by cell.

    Attributes
    ----------
    attempts
        None where every model answered every item once.
    quick
        Form products in single precision. Their rounding is far below any standard error, but
        would keep a slow fit from settling.
    """

    correct: Matrix
    attempts: Matrix | None
    quick: bool = False

    @classmethod
    def of(cls, scores: Scores) -> Self:
        if isinstance(scores, Dense):
            return cls(scores.correct, scores.attempts, scores.correct.size > _LARGE_CELLS)
        from scipy.sparse import csr_array

        starts = np.searchsorted(scores.model, np.arange(scores.shape[0] + 1, dtype=np.int32))
        layout = (scores.item, starts.astype(np.int32))
        attempts = np.ones(scores.item.size) if scores.attempts is None else scores.attempts
        matrices = (cells.astype(np.float32) for cells in (scores.correct, attempts))
        right, tried = (csr_array((cells, *layout), shape=scores.shape) for cells in matrices)
        return cls(right, tried, right.size > _LARGE_CELLS)

    def take(self, models: Ints, items: Ints) -> Self:
        """Some rows and columns, each given in rising order."""
        if (models.size, items.size) == self.shape:
            return self
        attempts = None if self.attempts is None else self.attempts[models][:, items]
        return type(self)(self.correct[models][:, items], attempts, self.quick)

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.correct.shape[0]), int(self.correct.shape[1])

    @property
    def is_dense(self) -> bool:
        return isinstance(self.correct, np.ndarray)

    @property
    def model_weight(self) -> Floats:
        return np.ones(self.shape[0])

    @property
    def item_weight(self) -> Floats:
        return np.ones(self.shape[1])

    @cached_property
    def model_correct(self) -> Floats:
        return total(self.correct, axis=1)

    @cached_property
    def item_correct(self) -> Floats:
        return total(self.correct, axis=0)

    @cached_property
    def model_attempts(self) -> Floats:
        models, items = self.shape
        return np.full(models, float(items)) if self.attempts is None else total(self.attempts, 1)

    @cached_property
    def item_attempts(self) -> Floats:
        models, items = self.shape
        return np.full(items, float(models)) if self.attempts is None else total(self.attempts, 0)

    @cached_property
    def has_disagreement(self) -> bool:
        """Whether any item's responses are neither all right nor all wrong."""
        return bool(((self.item_correct > 0) & (self.item_correct < self.item_attempts)).any())

    def over_items(self, values: Floats) -> Floats:
        if self.attempts is None:
            return np.atleast_2d(values.sum(axis=0))
        if _rows_agree(values):
            return np.outer(self.model_attempts, values[0])
        return self._product(self._attempts, values)

    def over_models(self, values: Floats) -> Floats:
        if self.attempts is None:
            return np.atleast_2d(values.sum(axis=0))
        if _rows_agree(values):
            return np.outer(self.item_attempts, values[0])
        return self._product(self._attempts.T, values)

    def model_scores(self, slope: Floats) -> Floats:
        if _rows_agree(slope):
            return self.model_correct * float(slope[0])
        return self._product(self._right, slope)

    def item_scores(self, abilities: Floats) -> Floats:
        """Sum the abilities over each item's right answers."""
        return self._product(self._right.T, abilities)

    @property
    def _precision(self) -> type:
        return np.float32 if self.quick else np.float64

    @cached_property
    def _right(self) -> Matrix:
        return self.correct.astype(self._precision, copy=False)

    @cached_property
    def _attempts(self) -> Matrix:
        assert self.attempts is not None
        return self.attempts.astype(self._precision, copy=False)

    def _product(self, matrix: Matrix, values: Floats) -> Floats:
        return np.asarray(matrix @ values.astype(self._precision, copy=False), dtype=np.float64)


@dataclass(frozen=True)
class Totals:
    """Complete responses under Rasch, where models or items with equal totals are alike.

    Attributes
    ----------
    model_row, item_column
        For each model and item, the position of its total.
    """

    model_correct: Floats
    model_row: Ints
    model_weight: Floats
    item_correct: Floats
    item_column: Ints
    item_weight: Floats

    @classmethod
    def of(cls, counts: Counts) -> Self:
        return cls(*_distinct(counts.model_correct), *_distinct(counts.item_correct))

    def over_items(self, values: Floats) -> Floats:
        return np.atleast_2d(self.item_weight @ values)

    def over_models(self, values: Floats) -> Floats:
        return np.atleast_2d(self.model_weight @ values)

    def model_scores(self, slope: Floats) -> Floats:
        return self.model_correct * float(slope[0])


def total(matrix: Matrix, axis: int) -> Floats:
    """Sum a matrix along an axis, without overflow or rounding."""
    if matrix.dtype == np.uint8:
        # NumPy adds bytes fastest into narrow integers.
        narrowest = np.min_scalar_type(int(matrix.max(initial=0)) * matrix.shape[axis])
        return np.asarray(matrix.sum(axis=axis, dtype=narrowest), dtype=np.float64)
    if isinstance(matrix, np.ndarray):
        return np.asarray(matrix.sum(axis=axis, dtype=np.float64))
    ones = np.ones(matrix.shape[axis])
    return np.asarray(matrix @ ones if axis else ones @ matrix)


def _rows_agree(values: Floats) -> bool:
    return np.array_equal(values[0], values[-1]) and bool((values == values[0]).all())


def _distinct(totals: Floats) -> tuple[Floats, Ints, Floats]:
    values, positions, repeats = np.unique(totals, return_inverse=True, return_counts=True)
    return values, positions, repeats.astype(np.float64)
