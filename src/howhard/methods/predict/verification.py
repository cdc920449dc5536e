"""The paper's verification of a candidate list: no repeats, no right answer, and enough of them.

The rules err towards keeping a candidate: ``Virginia`` is not ``West Virginia``.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from howhard.methods.ask import normalise
from howhard.methods.predict.candidates import Candidate

Words = tuple[str, ...]

_TITLE = re.compile("the|sir|dame|dr|mrs?|mount|mt|about|approximately|around|in|on|at")
_MONTH = re.compile(
    "(?:jan|febr)uary|march|april|may|ju(?:ne|ly)|august|(?:octo|(?:sept|nov|dec)em)ber"
)
_ASKS_FOR_PERSON = frozenset(["who", "whom", "whose"])
_GLOSS = re.compile(r"(.+) \(([^()]+)\)\W*")
_QUALIFIED = re.compile(r"([^,]+), [^,0-9]+")


@dataclass(frozen=True)
class _Answer:
    """An answer's words, and the shorter ways to write it, such as ``Paris`` for Paris, France."""

    words: Words
    short_forms: frozenset[Words]


def verified(
    candidates: Sequence[Candidate], question: str, references: Sequence[str]
) -> tuple[list[Candidate], list[str]]:
    """Return the candidates that pass, and what is wrong with each of the others."""
    asked = frozenset(normalise(question).split())
    right = [_answer(reference, asked) for reference in references]
    kept: list[Candidate] = []
    seen: set[Words] = set()
    faults = []
    for candidate in candidates:
        answer = _answer(candidate.answer, asked)
        if candidate.answer in ("", "..."):
            faults.append("a candidate is empty")
        elif any(_same(answer, reference) for reference in right):
            faults.append("a candidate is the right answer")
        elif answer.words in seen:
            faults.append("a candidate is repeated")
        else:
            kept.append(candidate)
            seen.add(answer.words)
    return kept, faults


def _same(first: _Answer, second: _Answer) -> bool:
    return first.words in second.short_forms or second.words in first.short_forms


def _answer(text: str, asked: frozenset[str]) -> _Answer:
    words = _words(text, asked)
    forms = {words}
    if gloss := _GLOSS.fullmatch(text):
        forms |= {_words(part, asked) for part in gloss.groups()}
    elif qualified := _QUALIFIED.fullmatch(text):
        forms.add(_words(qualified[1], asked))
    if asked & _ASKS_FOR_PERSON and _is_name(text, words):
        forms |= {words[-1:], (words[0], words[-1])}
    return _Answer(words, frozenset(forms))


def _words(text: str, asked: frozenset[str]) -> Words:
    """The words that tell an answer from others: not titles, and not the question's own."""
    words = normalise(text).split()
    if "and" in words or any(map(_MONTH.fullmatch, words)):
        parts = " ".join(words).split(" and ") if "and" in words else words
        return tuple(sorted(parts))
    telling = [
        w for w in words if not _TITLE.fullmatch(w) and not (w in asked and w.isalpha() and w[1:])
    ]
    return tuple(telling or words)


def _is_name(text: str, words: Words) -> bool:
    written = text.split()
    return 2 <= len(words) <= 4 and all(w[0].isupper() and "'" not in w[-2:] for w in written)
