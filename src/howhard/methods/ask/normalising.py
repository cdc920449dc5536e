"""Reduce a short answer to what matters when comparing it with another."""

import re
import unicodedata
from functools import lru_cache

from howhard.methods.ask.numerals import NUMBER, in_digits, value_of

_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'", "‘": "'", "⁄": "/"})
_MARKUP = (
    (r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}", r"\1"),
    (r"(?<=[0-9])(?=\\[dt]?frac|[¼-¾⅐-⅞])", " "),
    (r"\\[dt]?frac\{(-?[0-9]+)\}\{([0-9]+)\}", r"\1/\2"),
    (r"(?<![⁰¹²³⁴-⁹⁻])(?=[⁰¹²³⁴-⁹⁻])", "^"),
    (r"(?<=[0-9])(?:\{,\}|,\\!|\\,|[\u2009\u202f])(?=[0-9]{3})", ","),
    (r"\\(?=[$%])|\\[()\[\]]|`|(?<![0-9])\*\*|\*\*(?![0-9])", ""),
)
_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_FORMULA = re.compile(r"[=^*<>\\]|[\w)] ?\+ ?[\w(]|^[\W_]*$")
_MEANINGFUL = frozenset("#/-.")
_LOOSE_SIGNS = re.compile(r"[$€£¥]|(?<![0-9])[./]|[./](?![0-9])|-(?![0-9])|(?<=\w)-|(?<![a-z])#")


def plain(text: str) -> str:
    """Text without Markdown emphasis and the commonest LaTeX, in standard characters."""
    for pattern, replacement in _MARKUP:
        text = re.sub(pattern, replacement, text)
    return unicodedata.normalize("NFKC", text).translate(_SIGNS).strip()


@lru_cache(maxsize=1024)  # Grading compares the same few texts many times over.
def normalise(text: str) -> str:
    """A key that is equal for two ways of writing one short answer.

    Letter case, accents on Latin letters, punctuation, a leading English article and the form of
    a number make no difference. Signs that carry meaning do: ``C``, ``C++`` and ``C#`` stay
    apart, as do ``5`` and ``-5``. A formula loses only its spaces.
    """
    text = _ACCENTS.sub("", unicodedata.normalize("NFD", plain(text).casefold()))
    if _FORMULA.search(text.strip("*")):
        return "".join(text.replace("$", "").split()).removesuffix(".") or text
    text = NUMBER.sub(_canonical, in_digits(text.replace("&", " and ")))
    text = re.sub(r"(?<=[a-z])'(?=[a-z])|(?<=\b[a-z])\.(?=[a-z]\b)", "", text)
    kept = "".join(
        " " if unicodedata.category(sign)[0] == "P" and sign not in _MEANINGFUL else sign
        for sign in text
    )
    words = _LOOSE_SIGNS.sub(" ", kept).split()
    return " ".join(words[1:] if len(words) > 1 and words[0] in ("a", "an", "the") else words)


def _canonical(match: re.Match[str]) -> str:
    value = value_of(match)
    is_code = re.fullmatch(r"0[0-9]+", match[0])
    return match[0] if value is None or is_code else str(value)
