"""A hypothesis: one sentence that is true or false of each item."""

from dataclasses import dataclass
from typing import Literal

Source = Literal["builtin", "model", "user"]
About = Literal["question", "answer", "metadata"]


@dataclass(frozen=True)
class Threshold:
    """True of an item whose built-in property `name` is `at_least` this value."""

    name: str
    at_least: float


@dataclass(frozen=True)
class Category:
    """True of an item whose `column` holds `value`."""

    column: str
    value: str | bool


@dataclass(frozen=True)
class Hypothesis:
    """A sentence that may separate hard items from easy ones.

    Attributes
    ----------
    sentence
        The claim about one item, such as "The question uses percentages."
    source
        Who wrote it.
    about
        What decides it: the "question" with its choices, the reference "answer", or "metadata"
        that is in neither.
    rule
        How code checks it. Without a rule, only a reader or a language model can.
    """

    sentence: str
    source: Source
    about: About = "question"
    rule: Threshold | Category | None = None
