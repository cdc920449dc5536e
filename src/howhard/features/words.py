"""Words, with their length, syllables and frequency in any language that wordfreq lists."""

import math
from collections.abc import Sequence

import polars as pl

from howhard.errors import InputError

# Chinese characters stand alone, because splitting them into words takes a dictionary.
_LETTERS = r"[[\p{L}\p{M}]--\p{Han}]+"
WORD = rf"\p{{Han}}|{_LETTERS}(?:['’]{_LETTERS})*"
# A sentence runs to a line's end, or to a stop that is not inside a number or an address.
_SENTENCE = r"[\p{L}\p{N}](?:[^.!?。！？।؟\n]|[.!?][\p{L}\p{N}])*"
_TITLE = r"(?-u:\b)(Mrs?|Ms|Dr|Prof|St|Jr|vs|e\.g|i\.e)\."
_VOWELS = r"[aeiouyà-æè-ïò-öø-ýąęěıőűůœаеёиоуыэюяіїєαεηιουωάέήίόύώ]+|\p{Lo}"
_SILENT_ENDING = (
    r"[aeiouy][^aeiouy]*(?:[^aeiouyl]e|[^aeiouytdl]ed|[^aeiouyscxzghl]es)$|[aeiouy]l+e[sd]?$"
)

_EVERYDAY_ZIPF = 5.0
_FLUENT_SHARE = 0.4
SAMPLE_TEXTS = 300


def sentences_of(text: pl.Expr) -> pl.Expr:
    """Split each text into a list of its sentences."""
    return text.str.replace_all(_TITLE, "$1").str.extract_all(_SENTENCE)


def word_table(texts: Sequence[str | None] | pl.Series, language: str = "en") -> pl.DataFrame:
    """List every word of every text.

    Parameters
    ----------
    texts
        A text without letters, or a missing one, gets no rows.
    language
        A language code such as "en" or "fr".

    Returns
    -------
    polars.DataFrame
        `row` (the text's position), `word` (in lower case), `letters`, `syllables` and `zipf`:
        the base-10 logarithm of the word's uses in a billion words, or 0 if it is not listed.
    """
    words = _words(texts)
    vocabulary = words.select(pl.col("word").unique())
    word = pl.col("word")
    syllables = word.str.count_matches(_VOWELS).cast(pl.Int32)
    if language == "en":
        syllables -= word.str.contains(_SILENT_ENDING).cast(pl.Int32)
    vocabulary = vocabulary.with_columns(
        letters=word.str.len_chars(),
        syllables=syllables.clip(lower_bound=1),
        zipf=pl.Series(_zipf(vocabulary["word"].to_list(), language), dtype=pl.Float64),
    )
    return words.join(vocabulary, on="word", maintain_order="left")


def guess_language(texts: Sequence[str | None]) -> str:
    """Name the language whose everyday words make up most of the texts; English if none does."""
    import wordfreq

    words = _words(texts[:: max(1, len(texts) // SAMPLE_TEXTS)])["word"]
    words = words.filter(~words.str.contains("^[a-z]$"))

    def everyday_share(language: str) -> float:
        # Read directly: wordfreq would keep all forty lists in memory.
        bands = wordfreq.read_cBpack(wordfreq.available_languages("small")[language])
        everyday = [word for band in bands[: round(100 * (9 - _EVERYDAY_ZIPF))] for word in band]
        return int(words.is_in(everyday).sum()) / max(1, len(words))

    if (english := everyday_share("en")) >= _FLUENT_SHARE:
        return "en"
    shares = {code: everyday_share(code) for code in sorted(wordfreq.available_languages("small"))}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > max(english, _FLUENT_SHARE / 2) else "en"


def _words(texts: Sequence[str | None] | pl.Series) -> pl.DataFrame:
    word = pl.col("word").str.to_lowercase().str.replace_all("’", "'", literal=True)
    return (
        pl.DataFrame({"word": pl.Series(texts, dtype=pl.String)})
        .with_row_index("row")
        .with_columns(word.str.extract_all(WORD))
        .explode("word")
        .drop_nulls()
    )


def _zipf(words: list[str], language: str) -> list[float]:
    import wordfreq
    from wordfreq.preprocess import preprocess_text

    if language not in (known := wordfreq.available_languages()):
        raise InputError(
            f"There are no word frequencies for the language '{language}'. "
            f"Choose one of: {', '.join(sorted(known))}."
        )
    frequencies = wordfreq.get_frequency_dict(language)

    def zipf(word: str) -> float:
        key = word if word.isascii() else preprocess_text(word, language)
        # "Janet's" and "l'eau" are not listed whole; they are as rare as their rarest part.
        frequency = frequencies.get(key) or min(frequencies.get(p, 0.0) for p in key.split("'"))
        return math.log10(frequency) + 9 if frequency else 0.0

    return [zipf(word) for word in words]
