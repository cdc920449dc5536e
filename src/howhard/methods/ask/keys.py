"""The three kinds of reference answer, and how each reads a reply.

Each returns True for a right answer, False for a wrong one, and None when code cannot tell.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from howhard.methods.ask.normalising import normalise, plain
from howhard.methods.ask.numerals import NUMBER, as_number, in_digits, same_number, value_of
from howhard.methods.ask.replies import GIVES_UP, Statement, statement

YES_NO = {"yes": True, "true": True, "no": False, "false": False}

_FILLER_WORDS = (
    "a an the is are was were be it its he she they there that this has have so thus therefore "
    "of called answer correct option choice i think choose sure"
)
_FILLER = frozenset(_FILLER_WORDS.split())
_HEDGE = re.compile(r"\b(?:or|nor|not|never|neither|either|between)\b|n't\b", re.IGNORECASE)
_DENIED = re.compile(r"(?:\bnot|n't|\b(?:more|less|fewer|greater) than|[<>≠]) *$", re.IGNORECASE)
_EXPRESSION = re.compile(
    r"# ?[-+*×x÷/,:.]? ?#|# ?(?:[\^π]|\\?pi\b|k\b)|[\^√]\{?#|sqrt|\\frac|\\times"
)
_PERCENT = re.compile(r" ?(?:%|per ?cent)")
_QUANTITY = re.compile(r"([$€£¥]?-?[0-9][0-9,.]*) ?(?![ap]m$|s$)([a-z°][\w/]*(?: [a-z]+)?)")
_ORDINAL = re.compile(r"(?<=[0-9])(?:st|nd|rd|th)\b")
_ASKS_FOR_ORDER = re.compile(r"\b(?:sort|arrange|rank|reverse|in (?:\w+ )?order)\b", re.IGNORECASE)
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")
_WORDS_OF_A_SENTENCE = 8
_LETTER = re.compile(r"(?<![\w'])(?![AI] (?!is\b|or\b|and\b)[a-zA-Z])([A-Z])(?![\w'])")


@dataclass(frozen=True)
class NumberKey:
    """A reference that is a number. Any of `values` is right, and 50% is also 0.5."""

    question: str
    values: tuple[Fraction, ...]
    in_percent: bool = False

    def grade(self, stated: Statement) -> bool | None:
        """Read an answer that leads the reply, or else the last sentence with a number."""
        first = stated.sentences[0]
        leads = NUMBER.match(first.lstrip("$ ")) if stated.marked else as_number(first) is not None
        numbered = [sentence for sentence in stated.sentences if re.search("[0-9]", sentence)]
        if numbered and (first in numbered or not self._opens_with_number(first)):
            return self._read(first) if leads else self._read_last(stated.sentences, numbered[-1])
        words = _content(first, self.question)
        value = as_number(words[0]) if len(words) == 1 else None
        return None if value is None else self._accepts(value)

    def _opens_with_number(self, sentence: str) -> bool:
        return as_number("".join(_content(sentence, self.question)[:2])) is not None

    def _read_last(self, sentences: list[str], numbered: str) -> bool | None:
        """Undecided if the reply goes on to spell out a number that would be graded otherwise."""
        right, closing = self._read(numbered), in_digits(sentences[-1].lower())
        spelled = sentences[-1] != numbered and re.search("[0-9]", closing)
        return None if spelled and self._read(closing) not in (right, None) else right

    def _read(self, sentence: str) -> bool | None:
        sentence = re.sub(r"(?<=\S) \((?!or\b)[^()]*\)\W*$", "", sentence)
        if re.search(r"[0-9]\S* (?:\w+ )?\(?or\b.*[0-9]|\b[Bb]etween\W+[0-9]", sentence):
            return False
        sentence = re.split(r"(?<![!<>])=|\bequals\b", sentence)[-1]
        if _EXPRESSION.search(NUMBER.sub("#", sentence)) or sentence.endswith("?"):
            return None
        found = list(NUMBER.finditer(sentence))
        values = {value_of(m) for m in found if not _DENIED.search(sentence[: m.start()][-20:])}
        if found and not values:
            return False
        if len(values) > 1:
            given = {value_of(m) for m in NUMBER.finditer(in_digits(plain(self.question).lower()))}
            values -= given - set(self.values)
        value = values.pop() if len(values) == 1 else None
        if value is None:
            return None
        in_percent = any(value_of(m) == value and _PERCENT.match(sentence, m.end()) for m in found)
        share = value / 100 if in_percent else value
        converts = in_percent != self.in_percent and abs(share) < 1
        return self._accepts(value) or (
            converts and self._accepts(share * 100 if self.in_percent else share)
        )

    def _accepts(self, value: Fraction) -> bool:
        return any(same_number(value, right) for right in self.values)


@dataclass(frozen=True)
class ChoiceKey:
    """A reference that is one of `options`, which a reply names by its text or by its label."""

    question: str
    options: tuple[str, ...]
    right: int
    labels: str = ""

    def grade(self, stated: Statement) -> bool | None:
        """The reply must name one option. Naming two at once is wrong."""
        for row, option in enumerate(self.options):
            in_full = (option, f"{self.labels[row : row + 1]}. {option}")
            if " " in option and stated.text in in_full:
                return option == self.options[self.right]
        readings = [self._read(sentence) for sentence in stated.sentences]
        if stated.marked and readings[0] and not any(readings[1:2]):
            readings = readings[:1]
        named = {reading for reading in readings if reading}
        return named.pop() == {self.right} if len(named) == 1 else None

    def _read(self, sentence: str) -> frozenset[int]:
        by_text = self._by_text(sentence)
        bare = sentence.strip("()[].:*$ ").upper()
        if len(bare) == 1 and bare in self.labels:
            by_label = frozenset({self.labels.index(bare)})
            return by_label if by_text <= by_label else frozenset()
        return by_text or self._by_label(sentence) or self._by_clause(sentence)

    def _by_text(self, text: str) -> frozenset[int]:
        for form in (str.strip, _meaning, lambda words: _content(words, self.question)):
            said = form(text)
            same = [row for row, option in enumerate(self.options) if form(option) == said]
            if said and len(same) == 1 and not text.endswith("?"):
                return frozenset(same)
        return frozenset()

    def _by_label(self, sentence: str) -> frozenset[int]:
        found = [match for match in _LETTER.finditer(sentence) if match[1] in self.labels]
        if not found or _content(sentence[: found[0].start()].strip("(* "), self.question):
            return frozenset()
        first = frozenset({self.labels.index(found[0][1])})
        rest = sentence[found[0].end() :]
        if by_text := self._by_text(rest.lstrip(").:- ")):
            return first if by_text == first else frozenset()
        if len(found) > 1:
            listed = re.fullmatch(r"\W*(?:or|and)?\W*", sentence[found[0].end() : found[1].start()])
            return frozenset(self.labels.index(m[1]) for m in found) if listed else frozenset()
        delimited = re.match(r"[).:,]| [-(]", rest) and not _HEDGE.search(rest)
        return first if delimited or not _content(rest, self.question) else frozenset()

    def _by_clause(self, sentence: str) -> frozenset[int]:
        """Such as "No, it cannot" and "cat or dog"."""
        clauses = re.split(r"[,.;:!/] ?| or | and | - ", sentence)
        named = frozenset[int]().union(*map(self._by_text, clauses))
        opens = normalise(clauses[0]) in YES_NO and self._by_text(clauses[0])
        return named if len(named) > 1 or (opens and not GIVES_UP.search(sentence)) else frozenset()


@dataclass(frozen=True)
class TextKey:
    """A reference that is a short text. Any of `aliases` is right."""

    question: str
    aliases: tuple[str, ...]

    def grade(self, stated: Statement) -> bool | None:
        """Right only if nothing but an alias is left once the question's own words are set aside.

        A reply that has an alias among other words, or only a part of one, is undecided:
        "Mount Everest" for "Everest" looks just like "West Virginia" for "Virginia".
        """
        sentences = stated.sentences
        if self._is_alias(stated.text):
            return True
        short = {words for s in sentences if 0 < len(words := _content(s, self.question)) <= 2}
        ends = sentences[:1] if stated.marked else [sentences[0], sentences[-1]]
        if any(map(self._is_alias, ends)) and (stated.marked or len(short) <= 1):
            return True
        if len(sentences) == 1 and re.search(r"^(?:it is |it's )?not | or ", sentences[0], re.I):
            return False
        said = {word for sentence in sentences for word in _plain_words(sentence)}
        doubtful = any(self._may_mean(alias, said, stated.text) for alias in self.aliases)
        return None if doubtful else False

    def _may_mean(self, alias: str, said: set[str], text: str) -> bool:
        """Whether a reply that is not the alias might say the same in other words."""
        words = _plain_words(alias)
        if said <= words and _ASKS_FOR_ORDER.search(self.question):
            return False
        quantity = _QUANTITY.fullmatch(alias)
        return bool(
            (said and words and (words <= said or said <= words))
            or (quantity and normalise(quantity[1]) in said)
            or (_UNSPACED_SCRIPT.search(alias) and alias in text)
            or (alias.endswith(".") and len(alias.split()) >= _WORDS_OF_A_SENTENCE)
        )

    def _is_alias(self, text: str) -> bool:
        if text.endswith("?") and not any(alias.endswith("?") for alias in self.aliases):
            return False
        said = _content(text, self.question)
        return any(
            normalise(text) == normalise(form) or (said and said == _content(form, self.question))
            for alias in self.aliases
            for form in _forms(alias)
        )


Key = NumberKey | ChoiceKey | TextKey


def open_key(question: str, answers: Sequence[str]) -> Key:
    """The key of a question without choices, whose kind the first of `answers` decides."""
    if (truth := YES_NO.get(normalise(answers[0]))) is not None:
        words = ("true", "false") if normalise(answers[0]) in ("true", "false") else ("yes", "no")
        return ChoiceKey(question, words, 0 if truth else 1)
    values = [as_number(in_digits(plain(answer).lower())) for answer in answers]
    if None in values or re.fullmatch("0[0-9]+", answers[0]):
        return TextKey(question, tuple(answers))
    in_percent = answers[0].rstrip(". ").endswith("%")
    return NumberKey(question, tuple(value for value in values if value is not None), in_percent)


def _forms(alias: str) -> tuple[str, ...]:
    """The alias, and for one such as "5 kg", also "5kg" and "5"."""
    if not (quantity := _QUANTITY.fullmatch(alias)):
        return (alias,)
    return "".join(quantity.groups()), " ".join(quantity.groups()), quantity[1]


def _plain_words(text: str) -> set[str]:
    return {_ORDINAL.sub("", word) for word in _content(text, "")}


def _meaning(text: str) -> str:
    said = normalise(text)
    return str(YES_NO.get(said, said))


def _content(text: str, question: str) -> tuple[str, ...]:
    """The text's words, less filler and those that only repeat what the question asks."""
    ignored, words = _ignored(question), normalise(text).split()
    last_letter = ("a",) if words[-1:] == ["a"] else ()  # The "A" of "vitamin A" is no article.
    return (*(word for word in words if word not in ignored), *last_letter)


@lru_cache(maxsize=1024)
def _ignored(question: str) -> frozenset[str]:
    sentences = statement(question).sentences
    asking = [sentence for sentence in sentences if sentence.endswith("?")] or sentences
    words = normalise(asking[-1]).split() if asking else []
    # A question that offers alternatives, or is denied, would lend its answer to any reply.
    if _HEDGE.search(asking[-1] if asking else ""):
        return _FILLER
    asked = [word for word in words if word.isalpha() and word not in YES_NO]
    return _FILLER | {*asked, *(f"{word}s" for word in asked)}
