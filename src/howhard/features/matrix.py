"""Compute the properties of many items at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.features.answers import ANSWERS, with_solution
from howhard.features.batches import text_batches
from howhard.features.choices import CHOICES
from howhard.features.numbers import numbers_in
from howhard.features.reading import READING, word_statistics
from howhard.features.wording import WORDING
from howhard.features.words import sentences_of

PROPERTIES = {each.name: each for each in (*READING, *WORDING, *ANSWERS, *CHOICES)}

_SCHEMA = {
    "question": pl.String(),
    "answer": pl.String(),
    "choices": pl.List(pl.String),
    "key": pl.Int64(),
}
_POINTER = len("(10)")
_BATCH_ROWS = 10_000


@dataclass(frozen=True)
class Features:
    """Named properties of some items.

    Attributes
    ----------
    names
        Keys of `PROPERTIES`.
    values
        Shape (items, names). NaN where an item lacks the part that a property needs.
    """

    names: tuple[str, ...]
    values: Floats

    def column(self, name: str) -> Floats:
        """Every item's value of one property."""
        return self.values[:, self.names.index(name)]


def feature_matrix(
    texts: Sequence[str | None],
    answers: Sequence[str | None] | None = None,
    choices: Sequence[Sequence[str] | None] | None = None,
    keys: Sequence[int | None] | None = None,
    *,
    language: str = "en",
    names: Sequence[str] | None = None,
) -> Features:
    """Count the properties of each item. No row depends on another.

    Parameters
    ----------
    texts
        The questions.
    answers, choices, keys
        Each item's reference answer, its choices, and the position of the right choice from 0.
    language
        The language of the word frequencies.
    names
        The properties wanted. By default, all those of the parts that are passed.
    """
    given = {"question": texts, "answer": answers, "choices": choices, "key": keys}
    if names is None:
        names = [name for name, each in PROPERTIES.items() if given[each.part] is not None]
    blank = [None] * len(texts)
    parts = pl.DataFrame(
        {part: blank if values is None else values for part, values in given.items()}, _SCHEMA
    )
    if not names or parts.is_empty():
        return Features(tuple(names), np.empty((len(texts), len(names))))
    batches = [_compute(batch, names, language) for batch in text_batches(parts, _BATCH_ROWS)]
    return Features(tuple(names), np.concatenate(batches))


def item_features(
    items: Items, *, language: str = "en", names: Sequence[str] | None = None
) -> Features:
    """Count the properties of items as read, by default all of them.

    Options written inside a question count as its choices. An answer that only points to a choice,
    such as "(B)", is read as that choice's text.
    """
    keys = items.reference_choices()
    answers = [
        options[key] if options and key is not None and len(answer or "") <= _POINTER else answer
        for answer, options, key in zip(items.answers, items.options, keys, strict=True)
    ]
    return feature_matrix(items.texts, answers, items.options, keys, language=language, names=names)


def _compute(parts: pl.DataFrame, names: Sequence[str], language: str) -> Floats:
    wanted = [PROPERTIES[name] for name in names]
    read = {column for each in wanted for column in each.value.meta.root_names()}
    for part in ("question", "answer"):
        if any(column.startswith(f"{part}.") for column in read):
            parts = parts.hstack(word_statistics(parts[part], language))
    frame = (
        parts.lazy()
        .with_columns(question_lower=pl.col("question").str.to_lowercase())
        .with_columns(
            sentences=sentences_of(pl.col("question")),
            question_numbers=numbers_in(pl.col("question_lower")),
        )
        .pipe(with_solution)
    )
    values = frame.select(each.value.cast(pl.Float64).alias(each.name) for each in wanted).collect()
    known = parts.select(pl.col(each.part).is_not_null().alias(each.name) for each in wanted)
    # An average over nothing, or the largest of no numbers, counts as 0.
    return np.where(known.to_numpy(), np.nan_to_num(values.to_numpy()), np.nan)
