"""Prompt styles: the ways in which one model can be asked, each a solver of its own."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from howhard.errors import InputError
from howhard.methods.ask.keys import ChoiceKey, Key, NumberKey
from howhard.methods.ask.questions import Question
from howhard.models import Request, prompt_file, quote

DEFAULT_STYLE = "steps"

# The optional last character lets a model end its answer where it would have gone on in words.
_NUMBER = r"\$?-?[0-9]{1,12}(,[0-9]{3}){0,4}([./][0-9]{1,6})?[ .\n]?"
_LINE_CHARACTERS = 60


@dataclass(frozen=True)
class Style:
    """How a solver is asked.

    Attributes
    ----------
    opening
        A regular expression for what comes before the answer, to which ``hf/`` models are held.
        With None, they write freely.
    letters
        Whether such a model may name a choice by its letter. The smallest know the options'
        words far better than their letters.
    """

    instruction: str
    max_tokens: int = 1024
    opening: str | None = None
    letters: bool = True

    def request(self, question: Question) -> Request:
        """The call that puts the question to a solver."""
        form = _form(question.key, letters=self.letters)
        pattern = None if self.opening is None else f"{self.opening}({form})"
        user = f"{quote(question.text)}\n{_wanted(question.key)}"
        return Request(self.instruction, user, pattern=pattern, max_tokens=self.max_tokens)


_STYLES = {
    "steps": Style(""),
    "brief": Style("", 160, r"Working: [^\n:]{1,160}\s{1,2}Answer: "),
    "direct": Style("", 48, "The answer is "),
    "examples": Style("", 48, "The answer is ", letters=False),
}


def is_style(name: str) -> bool:
    """Whether a name is a style's, and not a model's."""
    return name in _STYLES or (name.endswith(".txt") and "#" not in name)


def style_named(name: str) -> Style:
    """A built-in style, or the instruction in a ``.txt`` file."""
    if name in _STYLES:
        return replace(_STYLES[name], instruction=prompt_file(__package__, f"prompts/{name}.txt"))
    if not name.endswith(".txt"):
        raise InputError(
            f"{name!r} is not a prompt style. After '#', give {', '.join(_STYLES)}, "
            "or a .txt file that holds your own instruction."
        )
    try:
        return Style(Path(name).read_text(encoding="utf-8-sig").strip())
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read the prompt style {name}: {error}. Give a UTF-8 text file."
        ) from None


def _wanted(key: Key) -> str:
    if isinstance(key, NumberKey):
        return "Give the answer as a number."
    if isinstance(key, ChoiceKey):
        return "Choose one option." if key.labels else f"Answer {' or '.join(key.options)}."
    return "Give the answer in as few words as possible."


def _form(key: Key, *, letters: bool) -> str:
    if isinstance(key, ChoiceKey):
        capitalised = (option[:1].upper() + option[1:] for option in key.options)
        replies = dict.fromkeys([*(key.labels if letters else ()), *key.options, *capitalised])
        return f"({'|'.join(re.escape(reply) for reply in replies if reply)})[.\\n]?"
    if isinstance(key, NumberKey):
        return _NUMBER
    longest = max(_LINE_CHARACTERS, 2 * max(map(len, key.aliases)))
    return rf"[^\s.][^\n]{{0,{longest}}}\n?"
