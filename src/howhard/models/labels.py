"""Find which of a fixed set of labels a reply gives, without ever guessing."""

import json
import re
from functools import lru_cache
from typing import NamedTuple

_DECORATION = r"""[ \t*_`"'“”\[\]()#>]*"""
_NAME = "answer|label|level|rating|cefr|difficulty"
_LEAD_IN = rf"(?:(?:the |my |final |cefr |difficulty )*(?:{_NAME})\**(?::| is| )?)"


class FoundLabel(NamedTuple):
    """A label, and the characters of the reply that spell it."""

    label: str
    start: int
    end: int


def find_label(text: str, labels: tuple[str, ...]) -> FoundLabel | None:
    """The label that a reply consists of: bare, as ``Answer: B2``, or as a JSON object's value.

    It may be one line among others, as long as no other line gives a different label. A label
    inside a sentence does not count, so ``not sure`` is not ``no``, and ``B1 or B2`` is neither.
    """
    spellings, patterns = _matchers(labels)
    found = [
        FoundLabel(spellings.get(match[1]) or spellings[match[1].lower()], *match.span(1))
        for pattern in patterns
        for match in pattern.finditer(text)
        if match[1] in spellings or match[1].lower() in spellings
    ]
    return found[0] if len({each.label for each in found}) == 1 else None


@lru_cache(maxsize=256)
def _matchers(labels: tuple[str, ...]) -> tuple[dict[str, str], list[re.Pattern[str]]]:
    exact = {form: label for label in labels for form in (label, json.dumps(label)[1:-1])}
    spellings = {form.lower(): label for form, label in exact.items()} | exact
    any_label = "|".join(map(re.escape, sorted(exact, key=len, reverse=True)))
    in_json = rf'\{{\s*"\w+"\s*:\s*"?({any_label})"?\s*\}}'
    among_fields = rf'[{{,]\s*"(?:final_|cefr_)?(?:{_NAME})"\s*:\s*"?({any_label})(?:"|\s*[,}}])'
    # As little decoration as will do, since a label such as ">5" may itself start with some.
    on_a_line = rf"^{_DECORATION}?(?:{_LEAD_IN}{_DECORATION}?)??({any_label}){_DECORATION}"
    ending = rf"(?:[.!]{_DECORATION})?\r?$"
    flags = re.IGNORECASE | re.MULTILINE
    return spellings, [
        re.compile(each, flags) for each in (in_json, among_fields, on_a_line + ending)
    ]
