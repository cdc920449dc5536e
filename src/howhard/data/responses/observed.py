"""Responses as one source gave them, before they are checked and put together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howhard.arrays import Ints
from howhard.data.formats.cells import as_text
from howhard.data.formats.words import Words
from howhard.data.items import Items

Codes = NDArray[np.int32]


@dataclass(frozen=True)
class Listed:
    """Responses one after another. Models and items are positions in `models` and `item_ids`.

    Attributes
    ----------
    score
        NaN where the source says that a response is missing.
    attempt
        Each response's attempt as an index into `attempts`, or None where nothing repeats.
    place
        Names the place of a response, given its position.
    """

    models: list[str]
    item_ids: list[str]
    model: Codes
    item: Codes
    score: NDArray[np.float32]
    place: Callable[[int], str]
    attempt: Codes | None = None
    attempts: tuple[str, ...] = ()

    def item_place(self, item: int) -> str:
        return self.place(int(np.argmax(self.item == item)))


@dataclass(frozen=True)
class Grid:
    """A row of scores for each model, NaN where missing. A model may have several rows.

    Attributes
    ----------
    place
        Names the place of a cell, given its row and column.
    attempts
        Each row's attempt, or None.
    """

    models: list[str]
    item_ids: list[str]
    scores: NDArray[Any]
    place: Callable[[int, int], str]
    attempts: pl.Series | None = None

    def item_place(self, item: int) -> str:
        return self.place(0, item)

    def listed(self) -> Listed:
        """Return the observed cells one after another."""
        cells = np.flatnonzero(self.scores == self.scores)
        rows, columns = (axis.astype(np.int32) for axis in np.divmod(cells, len(self.item_ids)))
        models, model = distinct(pl.Series(self.models))
        item_ids, item = distinct(pl.Series(self.item_ids))
        attempts, attempt = ([], None) if self.attempts is None else distinct(self.attempts)
        return Listed(
            models,
            item_ids,
            model[rows],
            item[columns],
            self.scores[rows, columns].astype(np.float32),
            lambda at: self.place(int(rows[at]), int(columns[at])),
            None if attempt is None else attempt[rows],
            tuple(attempts),
        )


@dataclass(frozen=True)
class Source:
    """What one source holds.

    Attributes
    ----------
    name
        For the report, so without folders.
    items
        The items, if the source describes them.
    logs, notes
        How the source was read, for `Responses.provenance`.
    unnamed
        The source does not name its models, so they are called after it, or by their rows.
    """

    name: str
    responses: Grid | Listed
    items: Items | None = None
    logs: Sequence[dict[str, Any]] = ()
    notes: Sequence[str] = ()
    unnamed: bool = False


def distinct(labels: pl.Series) -> tuple[list[str], Codes]:
    """Return the different labels in order of first appearance, and each one's position there."""
    firsts, codes = first_appearances(labels)
    return labels.gather(firsts).to_list(), codes


def first_appearances(cells: pl.Series) -> tuple[Ints, Codes]:
    """Return where each different cell first appears, and each cell's position among those."""
    coded = cells.dtype.is_unsigned_integer() and not cells.has_nulls()
    if coded and int(cells.to_numpy().max(initial=0)) < 4 * len(cells):
        numbers = cells.to_numpy()
    else:
        numbers = Words().codes(cells if cells.dtype == pl.String else as_text(cells))
    first = np.full(int(numbers.max(initial=0)) + 1, len(numbers), np.uint32)
    np.minimum.at(first, numbers, np.arange(len(numbers), dtype=np.uint32))
    firsts = np.sort(first[first < len(numbers)]).astype(np.int64)
    return firsts, np.searchsorted(firsts, first).astype(np.int32)[numbers]
