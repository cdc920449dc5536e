"""A property: something about an item that code can count, and the words that state it."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

Part = Literal["question", "answer", "choices", "key"]


@dataclass(frozen=True, eq=False)
class Property:
    """One column of the feature matrix.

    Attributes
    ----------
    name
        A stable identifier. Fitted models refer to it.
    part
        What an item must have for the property to be known: a "question", a reference "answer",
        "choices", or a "key" that is one of its choices.
    value
        The expression that computes it.
    template
        The sentence for "the value is `{n}` or more". Without `{n}`, the property is yes or no.
    single
        A better sentence for "the value is 1 or more", if there is one.
    """

    name: str
    part: Part
    value: pl.Expr
    template: str
    single: str | None = None

    @property
    def about(self) -> Literal["question", "answer"]:
        """Whether the question with its choices decides it, or the reference answer too."""
        return "answer" if self.part in ("answer", "key") else "question"

    @property
    def is_flag(self) -> bool:
        """Whether the value is only ever 0 or 1."""
        return "{n}" not in self.template

    @property
    def noun(self) -> str:
        """A short name for a reader, such as "answer steps"."""
        return self.name.replace("_", " ")

    def sentence(self, at_least: float) -> str:
        """State that the value is `at_least` this much."""
        if at_least == 1 and self.single:
            return f"{self.single}."
        return f"{self.template.format(n=f'{at_least:,.12g}')}."


def whole_words(words: str) -> str:
    """Make a pattern that matches any of the space-separated words; "_" stands for a space."""
    # Unicode word boundaries would put the regex engine on its slow path.
    return rf"(?-u:\b)(?:{'|'.join(words.split()).replace('_', ' ')})(?-u:\b)"
