"""Length and reading level of the question. These hold in any language, but for the two grades."""

import polars as pl

from howhard.features.properties import Property
from howhard.features.words import word_table

RARE_ZIPF = 3.0  # Once in a million words.

_WORD_STATISTICS = {
    "words": pl.len(),
    "distinct": pl.col("word").n_unique(),
    "letters": pl.col("letters").sum(),
    "syllables": pl.col("syllables").sum(),
    "long": (pl.col("syllables") >= 3).sum(),
    "rare": (pl.col("zipf") < RARE_ZIPF).sum(),
    "rarity": (9 - pl.col("zipf")).mean(),
    "rarest": (9 - pl.col("zipf")).max(),
}


def word_statistics(texts: pl.Series, language: str) -> pl.DataFrame:
    """Sum up each text's words, in columns named after the series, such as `question.words`."""
    found = word_table(texts, language).group_by("row").agg(**_WORD_STATISTICS)
    rows = texts.to_frame().with_row_index("row").select("row")
    every = rows.join(found, on="row", how="left", maintain_order="left").drop("row")
    return every.select(pl.all().fill_null(0).cast(pl.Float64).name.prefix(f"{texts.name}."))


def _reading(name: str, value: pl.Expr, template: str, single: str | None = None) -> Property:
    return Property(name, "question", value, template, single)


_text = pl.col("question")
_words = pl.col("question.words")
_sentences = pl.col("sentences").list.len()
_sentence_lengths = pl.col("sentences").list.eval(pl.element().str.count_matches(r"\S+"))
_per_sentence = _words / _sentences.clip(lower_bound=1)


def _per_word(statistic: str) -> pl.Expr:
    return pl.col(f"question.{statistic}") / _words.clip(lower_bound=1)


READING = (
    _reading("words", _words, "The question has {n} or more words"),
    _reading("characters", _text.str.len_chars(), "The question is {n} or more characters long"),
    _reading("sentences", _sentences, "The question has {n} or more sentences"),
    _reading("lines", _text.str.count_matches(r"\S.*"), "The question takes {n} or more lines"),
    _reading(
        "distinct_words",
        pl.col("question.distinct"),
        "The question uses {n} or more different words",
    ),
    _reading(
        "repeated_words",
        100 * (_words - pl.col("question.distinct")) / _words.clip(lower_bound=1),
        "At least {n}% of the question's words repeat an earlier word",
    ),
    _reading(
        "words_per_sentence", _per_sentence, "The question's sentences average {n} or more words"
    ),
    _reading(
        "longest_sentence",
        _sentence_lengths.list.max(),
        "The question has a sentence of {n} or more words",
    ),
    _reading(
        "last_sentence",
        _sentence_lengths.list.last(),
        "The question's last sentence has {n} or more words",
    ),
    _reading(
        "letters_per_word", _per_word("letters"), "The question's words average {n} or more letters"
    ),
    _reading(
        "long_words",
        pl.col("question.long"),
        "The question has {n} or more words of at least three syllables",
        "The question has a word of at least three syllables",
    ),
    _reading(
        "rare_words",
        pl.col("question.rare"),
        "The question has {n} or more rare words (used less than once in a million)",
        "The question has a rare word (used less than once in a million)",
    ),
    _reading(
        "word_rarity",
        pl.col("question.rarity"),
        "The question's words average {n} or more in rarity (3 is everyday, 6 is rare)",
    ),
    _reading(
        "rarest_word",
        pl.col("question.rarest"),
        "The question has a word of rarity {n} or more (3 is everyday, 6 is rare)",
    ),
    _reading(
        "flesch_kincaid",
        0.39 * _per_sentence + 11.8 * _per_word("syllables") - 15.59,
        "The question reads at Flesch-Kincaid grade {n} or above",
    ),
    _reading(
        "gunning_fog",
        0.4 * (_per_sentence + 100 * _per_word("long")),
        "The question has a Gunning Fog index of {n} or above",
    ),
    _reading(
        "commas",
        _text.str.count_matches(r"[,;]\s|[，；、]"),
        "The question has {n} or more commas or semicolons",
        "The question has a comma or semicolon",
    ),
    _reading(
        "names",
        _text.str.extract_all(r"[\p{Ll},] \p{Lu}\p{Ll}+")
        .list.eval(pl.element().str.slice(2))
        .list.n_unique(),
        "The question has {n} or more different capitalised names inside its sentences",
        "The question has a capitalised name inside a sentence",
    ),
)
