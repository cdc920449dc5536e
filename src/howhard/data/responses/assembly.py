"""Put the responses of all sources together, each cell once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howhard.arrays import Bools
from howhard.data.responses.observed import Codes, Grid, Listed, distinct
from howhard.data.responses.values import graded
from howhard.data.scores import Dense, Scores, Sparse
from howhard.errors import InputError

# A grid costs two bytes a cell and a list nine bytes a response, and grids compute faster.
_DENSE_FROM = 0.15
_CACHED_CELLS = 40_000


@dataclass(frozen=True)
class Assembled:
    """Scores of the models and items that have any, and what was set aside."""

    models: list[str]
    item_ids: list[str]
    scores: Scores
    responses: int
    repeated_rows: int = 0

    @property
    def cells(self) -> int:
        """How many pairs of a model and an item have a response."""
        attempts = self.scores.attempts
        return self.scores.correct.size if attempts is None else int(np.count_nonzero(attempts))


def assemble(parts: Sequence[Grid | Listed], threshold: float | None) -> Assembled:
    """Grade sources and join them on ids. A response given twice counts once, and must agree."""
    first = parts[0]
    if len(parts) == 1 and isinstance(first, Grid) and (dense := _from_grid(first, threshold)):
        return dense
    listed = [part.listed() if isinstance(part, Grid) else part for part in parts]
    listed = [replace(part, score=graded(part.score, threshold, part.place)) for part in listed]
    return _from_list(listed[0] if len(listed) == 1 else _joined(listed))


def _from_grid(grid: Grid, threshold: float | None) -> Assembled | None:
    """Take a well-filled grid without repeats as it is, which saves listing its cells."""
    models, item_ids, values = grid.models, grid.item_ids, grid.scores
    if len(set(models)) < len(models) or len(set(item_ids)) < len(item_ids):
        return None
    if threshold is not None:
        values = graded(values, threshold, grid.place)
    right, seen, whole = _right_and_seen(values)
    count = np.count_nonzero(seen)
    if count < _DENSE_FROM * values.size:
        return None
    correct: NDArray[Any] = right.view(np.uint8)
    if not whole:
        correct = np.where(seen, graded(values, None, grid.place), 0).astype(np.float32, copy=False)
    if count < values.size:
        rows, columns = np.asarray(seen.any(axis=1)), np.asarray(seen.any(axis=0))
        if not (rows.all() and columns.all()):
            models, item_ids = list(compress(models, rows)), list(compress(item_ids, columns))
            correct, seen = correct[rows][:, columns], seen[rows][:, columns]
    attempts = None if count == seen.size else np.ascontiguousarray(seen).view(np.uint8)
    return Assembled(models, item_ids, Dense(np.ascontiguousarray(correct), attempts), int(count))


def _right_and_seen(values: NDArray[Any]) -> tuple[Bools, Bools, bool]:
    """Mark the ones and what is not NaN, and say if the rest are zeros, in one pass over memory."""
    right, seen = np.empty_like(values, bool), np.empty_like(values, bool)
    arrays = (values.T, right.T, seen.T) if values.flags.f_contiguous else (values, right, seen)
    rows, columns = arrays[0].shape
    step, zeros = max(1, _CACHED_CELLS // columns), 0
    for start in range(0, rows, step):
        block, its_right, its_seen = (array[start : start + step] for array in arrays)
        np.equal(block, 1, out=its_right)
        np.equal(block, block, out=its_seen)
        zeros += int(np.count_nonzero(block == 0))
    return right, seen, bool(np.count_nonzero(right) + zeros == np.count_nonzero(seen))


def _joined(parts: Sequence[Listed]) -> Listed:
    starts = np.cumsum([0, *(len(part.score) for part in parts)])

    def place(at: int) -> str:
        part = int(np.searchsorted(starts, at, side="right")) - 1
        return parts[part].place(at - int(starts[part]))

    models, model = _recoded([(part.models, part.model) for part in parts])
    item_ids, item = _recoded([(part.item_ids, part.item) for part in parts])
    attempts, attempt = _recoded(
        [
            (["1"], np.zeros_like(part.item))
            if part.attempt is None
            else (part.attempts, part.attempt)
            for part in parts
        ]
    )
    score = np.concatenate([part.score for part in parts])
    return Listed(models, item_ids, model, item, score, place, attempt, tuple(attempts))


def _recoded(parts: Sequence[tuple[Sequence[str], Codes]]) -> tuple[list[str], Codes]:
    labels, codes = distinct(pl.Series(chain.from_iterable(names for names, _ in parts)))
    starts = np.cumsum([0, *(len(names) for names, _ in parts)])
    return labels, np.concatenate(
        [codes[start:][own] for start, (_, own) in zip(starts, parts, strict=False)]
    )


def _from_list(listed: Listed) -> Assembled:
    order = np.flatnonzero(~np.isnan(listed.score)).astype(np.uint32)
    if not order.size:
        raise InputError(
            "Every response is missing. Check the file, and the metric if it is a log."
        )
    tries = max(len(listed.attempts), 1)
    key = listed.model[order].astype(np.int64)
    key *= len(listed.item_ids)
    key += listed.item[order]
    if listed.attempt is not None:
        key *= tries
        key += listed.attempt[order]
    if (key[1:] < key[:-1]).any():
        order = order[np.argsort(key)]
        key.sort()
    repeated = np.flatnonzero(key[1:] == key[:-1]) + 1
    if repeated.size:
        _refuse_conflicts(listed, order[repeated - 1], order[repeated])
        key, order = np.delete(key, repeated), np.delete(order, repeated)
    count = len(order)
    key //= tries
    correct, attempts, firsts = _summed(listed.score[order], key)
    key = key if firsts is None else key[firsts]
    models, model = _in_use(listed.models, (key // len(listed.item_ids)).astype(np.int32))
    item_ids, item = _in_use(listed.item_ids, (key % len(listed.item_ids)).astype(np.int32))
    sparse = Sparse((len(models), len(item_ids)), model, item, correct, attempts)
    return Assembled(models, item_ids, _best_layout(sparse), count, repeated.size)


def _refuse_conflicts(listed: Listed, earlier: NDArray[Any], later: NDArray[Any]) -> None:
    conflicts = np.flatnonzero(listed.score[earlier] != listed.score[later])
    if conflicts.size:
        first, second = sorted((int(earlier[conflicts[0]]), int(later[conflicts[0]])))
        raise InputError(
            f"{listed.place(second)}: model {listed.models[listed.model[second]]!r} scores "
            f"{listed.score[second]:g} on item {listed.item_ids[listed.item[second]]!r}, which "
            f"conflicts with {listed.score[first]:g} in {listed.place(first)}. Delete one, or "
            "number repeated attempts in a column named 'attempt'."
        )


def _summed(
    score: NDArray[np.float32], cell: NDArray[np.int64]
) -> tuple[NDArray[Any], NDArray[Any] | None, NDArray[Any] | None]:
    """Return each cell's sum, attempts and first position; the last two None without repeats."""
    whole = ((score == 0) | (score == 1)).all()
    is_first = np.concatenate([[True], cell[1:] != cell[:-1]])
    if is_first.all():
        return score.astype(np.uint8) if whole else score, None, None
    firsts = np.flatnonzero(is_first)
    attempts = np.diff(firsts, append=len(cell))
    counter = np.min_scalar_type(attempts.max())
    correct = np.add.reduceat(score, firsts)
    return correct.astype(counter) if whole else correct, attempts.astype(counter), firsts


def _in_use(labels: Sequence[str], codes: Codes) -> tuple[list[str], Codes]:
    used = np.zeros(len(labels), bool)
    used[codes] = True
    return list(compress(labels, used)), (np.cumsum(used, dtype=np.int32) - 1)[codes]


def _best_layout(cells: Sparse) -> Scores:
    size = cells.shape[0] * cells.shape[1]
    if len(cells.correct) < _DENSE_FROM * size:
        return cells
    correct = np.zeros(cells.shape, cells.correct.dtype)
    correct[cells.model, cells.item] = cells.correct
    if cells.attempts is None and len(cells.correct) == size:
        return Dense(correct)
    attempts = np.zeros(cells.shape, np.uint8 if cells.attempts is None else cells.attempts.dtype)
    attempts[cells.model, cells.item] = 1 if cells.attempts is None else cells.attempts
    return Dense(correct, attempts)
