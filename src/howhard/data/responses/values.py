"""What a cell of a response table is worth."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howhard.data.formats import Table
from howhard.data.formats.cells import as_numbers, as_text, is_blank
from howhard.data.formats.words import Words
from howhard.errors import InputError

_RIGHT = ("true", "correct", "right", "yes", "pass", "passed", "y", "t", "wahr", "vrai", "✓")
_WRONG = ("false", "incorrect", "wrong", "no", "fail", "failed", "n", "f", "falsch", "faux", "✗")
_WORDS = dict.fromkeys(_RIGHT, 1.0) | dict.fromkeys(_WRONG, 0.0)
_FEW_WORDS = 100
UNREADABLE = np.inf


@np.errstate(over="ignore")
def cell_scores(cells: pl.Series) -> NDArray[np.float32]:
    """Return each cell's score: NaN where blank, `UNREADABLE` where it is no score."""
    cells = cells.alias("")  # Polars reads a name such as ^a$ as a pattern.
    numbers = as_numbers(cells)
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return numbers.astype(np.float32)
    words = as_text(cells).str.to_lowercase()
    named = words.replace_strict(_WORDS, default=UNREADABLE, return_dtype=pl.Float64).to_numpy()
    scores = np.where(np.isnan(numbers), named, numbers)
    return np.where(is_blank(cells), np.nan, scores).astype(np.float32)


def table_scores(table: Table, columns: Sequence[str]) -> NDArray[np.float32]:
    """Return some columns as a rows x columns array of scores, NaN where blank."""
    frame = table.frame[list(columns)]
    scores: NDArray[np.float32]
    if table.words is not None:
        scores = _word_scores(table.words, frame)[frame.to_numpy().T].T
    elif all(dtype.is_numeric() or dtype == pl.Boolean for dtype in frame.dtypes):
        scores = frame.cast(pl.Float32).to_numpy()
    else:
        cells = [column if column.dtype == pl.String else as_text(column) for column in frame]
        words = Words()
        codes = words.codes(pl.concat(cells))
        scores = cell_scores(words.texts())[codes].reshape(len(columns), -1).T
    if (bad := np.isinf(scores)).any():
        row, column = map(int, np.unravel_index(bad.argmax(), bad.shape))
        raise unreadable(table.place(row, columns[column]), table.text(columns[column])[row])
    return scores


def _word_scores(words: pl.Series, codes: pl.DataFrame) -> NDArray[np.float32]:
    """Score the words that the codes stand for. Most of a long table's other words are ids."""
    # What a comma means depends on all the other words.
    if codes.width > 1 or words.str.contains(",", literal=True).any():
        return cell_scores(words)
    used = codes.to_series().unique().sort()
    if len(used) > _FEW_WORDS:
        return cell_scores(words)
    scores = np.full(len(words), np.nan, np.float32)
    scores[used.to_numpy()] = _scores_of_few(tuple(words.gather(used)))
    return scores


@lru_cache(maxsize=16)  # With a file for each model, thousands of files hold the same few words.
def _scores_of_few(words: tuple[str | None, ...]) -> NDArray[np.float32]:
    return cell_scores(pl.Series(words, dtype=pl.String))


def unreadable(place: str, cell: str) -> InputError:
    """Return the error for a cell that is no response."""
    return InputError(
        f"{place}: {cell[:60]!r} is not a response. Write 1 or 0, true or false, correct or "
        "incorrect, or a score between 0 and 1, and leave a missing response empty."
    )


def graded(
    scores: NDArray[Any], threshold: float | None, place: Callable[..., str]
) -> NDArray[Any]:
    """Check that scores lie between 0 and 1, and cut them at the threshold if there is one.

    A threshold of 1 or more allows scores on a longer scale, such as 1 to 5.
    """
    highest = np.finfo(np.float32).max if threshold is not None and threshold >= 1 else 1
    outside = (scores < 0) | (scores > highest)
    if outside.any():
        at = np.unravel_index(outside.argmax(), scores.shape)
        raise InputError(
            f"{place(*map(int, at))}: {scores[at]:g} is not a score between 0 and 1. Leave a "
            "missing response empty. For a longer scale, such as 1 to 5, give the lowest score "
            "that counts as correct with --threshold."
        )
    if threshold is None:
        return scores
    # Both sides are rounded alike, so that a score of 0.7 meets a threshold of 0.7.
    passed = scores.astype(np.float32, copy=False) >= np.float32(threshold)
    return np.where(np.isnan(scores), np.float32("nan"), passed)
