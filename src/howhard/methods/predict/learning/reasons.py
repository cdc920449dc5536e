"""Put into words the terms that move each prediction most."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats
from howhard.features import PROPERTIES
from howhard.methods.predict.learning.recipe import Blocks, Evidence, Recipe

MOST_REASONS = 3
SEPARATOR = " | "

_LEAST_SHARE = 0.1  # Of the first reason, below which a further one is not worth stating.
_WHOLE_BLOCKS = {
    "meaning": "Its topic and wording.",
    "group": "Its group.",
    "rating": "The model's direct rating.",
    "candidates": "How plausible its wrong answers are.",
}


class _Term(NamedTuple):
    sentence: str
    holds: Bools
    adds: Floats


def reasons(recipe: Recipe, evidence: Evidence, contributions: Blocks) -> pl.Series:
    """For each item, sentences with what each adds to the difficulty of an average item."""
    size = len(evidence.blocks["question"])
    terms = list(_terms(recipe, evidence, contributions, size))
    if not terms:
        return pl.repeat("", size, eager=True)
    sentences = pl.Series([text for t in terms for text in (f"Not so: {t.sentence}", t.sentence)])
    holds, adds = np.array([t.holds for t in terms]).T, np.array([t.adds for t in terms]).T
    weight, rows = np.abs(adds, order="C"), np.arange(size)
    least, stated = _LEAST_SHARE * weight.max(axis=1), []
    for _ in range(MOST_REASONS):
        term = weight.argmax(axis=1)
        amount = pl.Series(np.where(weight[rows, term] >= least, adds[rows, term], 0)).round(2)
        weight[rows, term] = -1
        sentence = sentences.gather(2 * term + holds[rows, term])
        sign = pl.when(amount > 0).then(pl.lit("+")).otherwise(pl.lit(""))
        text = pl.format("{} ({}{})", sentence, sign, amount.cast(pl.Decimal(scale=2)))
        stated.append(pl.when(amount != 0).then(text))
    return pl.select(pl.concat_str(stated, separator=SEPARATOR, ignore_nulls=True)).to_series()


def _terms(
    recipe: Recipe, evidence: Evidence, contributions: Mapping[str, Floats], size: int
) -> Iterator[_Term]:
    for block, parts in contributions.items():
        if block in _WHOLE_BLOCKS:
            yield _Term(_WHOLE_BLOCKS[block], np.ones(size, dtype=bool), parts.sum(axis=1))
        elif block in ("columns", "hypotheses"):
            for column, hypothesis in enumerate(getattr(recipe, block)):
                holds = evidence.blocks[block][:, column] == 1
                yield _Term(hypothesis.sentence, holds, parts[:, column])
        else:
            end = 0
            for count in (each for each in recipe.counts if each.block == block):
                start, end = end, end + 1 + len(count.cuts)
                sentence = PROPERTIES[count.name].sentence(count.stated_at)
                holds = evidence.counts[count.name] >= count.stated_at
                yield _Term(sentence, holds, parts[:, start:end].sum(axis=1))
