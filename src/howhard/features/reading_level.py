"""The classic signs of reading level, length and word frequency, shaped for a linear model."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.features.batches import text_batches
from howhard.features.words import WORD, word_table

_BATCH_ROWS = 20_000
_STOP = r"[.!?。！？।؟]"
_CAPITALISES_NOUNS = {"de"}

_text, _zipf, _letters = pl.col("text"), pl.col("zipf"), pl.col("letters").cast(pl.Float64)
# From 0 for an everyday word to 3 for one that few learners know; rarer is then no harder.
_rarity = 5.5 - _zipf.clip(2.5, 5.5)
# A name is rare and often long, yet no obstacle to a reader.
_vocabulary = ~pl.col("is_name")
_OF_WORDS = {
    "rarity_load": (_rarity * _vocabulary).sum().sqrt(),
    "length_load": ((_letters - 4).clip(0) * _vocabulary).sum().sqrt(),
    "long_rare_load": (_rarity * (_letters - 3).clip(0) * _vocabulary).sum().sqrt(),
    "rarest_words": _rarity.filter(_vocabulary).top_k(3).mean(),
    "longest_words": _letters.filter(_vocabulary).top_k(3).mean(),
    "uncommon_words": ((_zipf < 4) & _vocabulary).sum().sqrt(),
    "words": pl.len().log1p(),
    "rarity_with_names": _rarity.sum().sqrt(),
    "mean_rarity": _rarity.mean(),
    "letters_per_word": _letters.mean(),
    "names": pl.col("is_name").sum().log1p(),
    "sentences": pl.col("opens").sum().log1p(),
}
_OF_TEXT = {
    "characters": _text.str.len_chars().log1p(),
    "commas": _text.str.count_matches(r"[,;，；、،]").log1p(),
    "numbers": _text.str.count_matches(r"\d+").log1p(),
}
READING_LEVEL = (*_OF_WORDS, *_OF_TEXT)


def as_typed(texts: pl.Series) -> pl.Series:
    """Undo what a word processor does to quotation marks, dashes and spaces."""
    return texts.str.normalize("NFKC").str.replace_many(list("‘’“”–—"), list("''\"\"--"))


def reading_level(texts: Sequence[str | None] | pl.Series, language: str = "en") -> Floats:
    """Measure each text alone. Counts are damped, since each further word matters less.

    Returns
    -------
    Shape (texts, `READING_LEVEL`). NaN where a text has no words to measure.
    """
    frame = pl.DataFrame({"text": as_typed(pl.Series(texts, dtype=pl.String))})
    batches = [_measure(batch, language) for batch in text_batches(frame, _BATCH_ROWS)]
    return np.concatenate([np.empty((0, len(READING_LEVEL))), *batches])


def _measure(batch: pl.DataFrame, language: str) -> Floats:
    words = _words(batch, language).group_by("row").agg(**_OF_WORDS)
    texts = batch.select(**_OF_TEXT).with_row_index("row")
    joined = texts.join(words, on="row", how="left", maintain_order="left")
    return joined.select(pl.col(READING_LEVEL).cast(pl.Float64)).to_numpy()


def _words(batch: pl.DataFrame, language: str) -> pl.DataFrame:
    """Every word with its length and frequency, and whether it opens a sentence or is a name."""
    tokens = batch.select(token=_text.str.extract_all(f"{WORD}|{_STOP}")).with_row_index("row")
    tokens = tokens.explode("token").drop_nulls()
    spellings = tokens["token"].unique()
    known = word_table(spellings, language).unique("row", keep="first")
    known = known.select("letters", "zipf", token=spellings.gather(known["row"])).with_columns(
        capital=pl.col("token").str.contains(r"^\p{Lu}") & (language not in _CAPITALISES_NOUNS)
    )
    row, capital = pl.col("row"), pl.col("capital")
    # Capitals on nearly every word are a heading's, or shouting.
    names_show = capital.mean().over("row") < 0.9
    return (
        tokens.join(known, on="token", how="left", maintain_order="left")
        .with_columns(opens=_zipf.shift().is_null() | (row != row.shift()))
        .drop_nulls("zipf")
        .with_columns(is_name=capital & names_show & ~pl.col("opens"))
    )
