"""Read the numbers in an answer, exactly."""

import re
from fractions import Fraction

from howhard.features.numbers import CARDINALS, NUMERAL

_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALE = "|".join(_SCALES)
_CARDINAL = "|".join(CARDINALS)
_SPELLED = re.compile(
    rf"\b(?:{_CARDINAL})\b(?:[ -](?:{_CARDINAL}|{_SCALE})\b"
    rf"|(?:(?<=hundred)|(?<=thousand)) and (?:{_CARDINAL})\b)*"
)
_MOST_DIGITS = 400

NUMBER = re.compile(
    r"(?<![\w.])(?P<sign>(?<!\))-|minus |negative )?[$€£¥]?"
    r"(?:(?:(?P<whole>[0-9]+) )?(?P<top>[0-9]+) ?/ ?(?P<bottom>0*[1-9][0-9]*)(?![.,]?[0-9])"
    rf"|(?P<decimal>(?:{NUMERAL})(?:e[-+]?[0-9]{{1,2}}(?![0-9]))?))"
    rf"(?: (?P<scale>{_SCALE})\b)?",
    re.IGNORECASE,
)
_ONLY_NUMBER = re.compile(rf"[$€£¥+]? ?{NUMBER.pattern} ?[%$€£¥]?\.?", re.IGNORECASE)


def value_of(match: re.Match[str]) -> Fraction | None:
    """The value of a match of `NUMBER`, or None for more digits than any answer has."""
    if len(match[0]) > _MOST_DIGITS:
        return None
    if match["decimal"]:
        value = Fraction(match["decimal"].replace(",", ""))
    else:
        value = int(match["whole"] or 0) + Fraction(int(match["top"]), int(match["bottom"]))
    return value * _SCALES.get((match["scale"] or "").lower(), 1) * (-1 if match["sign"] else 1)


def as_number(text: str) -> Fraction | None:
    """The value of a text that is one number, with at most a currency or percent sign."""
    match = _ONLY_NUMBER.fullmatch(text.strip())
    return value_of(match) if match else None


def in_digits(text: str) -> str:
    """Lower-case text with its English number words as digits: "twenty-one" becomes "21"."""
    return _SPELLED.sub(_spelled_value, text)


def same_number(first: Fraction, second: Fraction) -> bool:
    """Whether two values are equal, or one is a recurring decimal that the other rounds."""
    if first == second or abs(first - second) * 100 > 1:
        return first == second
    return _rounds_to(first, second) or _rounds_to(second, first)


def _rounds_to(exact: Fraction, rounded: Fraction) -> bool:
    recurs = 10**_MOST_DIGITS % exact.denominator != 0
    # From 12 places on, rounding only removes the noise of floating point.
    places = range(2 if recurs else 12, 18)
    return rounded != 0 and any(round(exact, place) == rounded for place in places)


def _spelled_value(match: re.Match[str]) -> str:
    total = group = 0
    for word in re.split(r" and |[ -]", match[0]):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        elif group % (100 if CARDINALS[word] >= 10 else 10) or 0 < group % 100 < 20:
            return match[0]  # "one two" and "nineteen eighty" are not sums.
        else:
            group += CARDINALS[word]
    return str(total + group)
