"""Find the numbers and the arithmetic in a text."""

import polars as pl

from howhard.features.properties import whole_words

NUMERAL = r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+"
FRACTION = r"[0-9]/[0-9]|[¼-¾⅐-⅞]|\\[dt]?frac"
PERCENT = r"%|percent"

_OPERAND_END = r"[0-9%)]"
_OPERAND_START = r"\s*[$€£(]?\s*\.?[0-9]"
OPERATIONS = {
    "additions": r"\+",
    "subtractions": rf"\s[-–−]{_OPERAND_START}|{_OPERAND_END}[-–−]{_OPERAND_START}",
    "multiplications": rf"[*×·]|\\times|\\cdot|(?:\s|{_OPERAND_END})x{_OPERAND_START}",
    "divisions": rf"÷|\\div|\\[dt]?frac|/{_OPERAND_START}",
}
OPERATION = "|".join(OPERATIONS.values())

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
CARDINALS = {
    **{word: value for value, word in enumerate(f"{_UNITS} {_TEENS}".split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), start=2)},
}
_SPELLED = {
    **CARDINALS,
    **{"hundred": 100, "thousand": 1000, "million": 10**6, "dozen": 12},
    **{"half": 2, "twice": 2, "double": 2, "thrice": 3, "triple": 3},
}
SPELLED_NUMBER = whole_words(" ".join(_SPELLED))
NUMBER = f"{NUMERAL}|{SPELLED_NUMBER}"


def numbers_in(text: pl.Expr, pattern: str = NUMBER) -> pl.Expr:
    """List the values that `pattern` finds in lower-case text, in digits or in English words."""
    found = pl.element().str.replace_all(",", "", literal=True)
    spelled = found.replace_strict(_SPELLED, default=None, return_dtype=pl.Float64)
    value = pl.coalesce(spelled, found.str.extract(f"({NUMERAL})").cast(pl.Float64))
    # Hundreds of digits would overflow to infinity.
    return text.str.extract_all(pattern).list.eval(value.clip(upper_bound=1e18))


def significant_digits(text: pl.Expr) -> pl.Expr:
    """Count the digits of a text's least round numeral: 2 for "1,500", 3 for "0.125"."""
    digits = pl.element().str.replace_all("[.,]", "").str.strip_chars("0").str.len_bytes()
    return text.str.extract_all(NUMERAL).list.eval(digits).list.max().fill_null(0)
