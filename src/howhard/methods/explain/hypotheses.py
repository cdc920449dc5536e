"""A hypothesis: one sentence that is true or false of each item."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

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

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The hypothesis that `dataclasses.asdict` turned into JSON values."""
        rule = stored["rule"]
        if rule is not None:
            rule = Category(**rule) if "column" in rule else Threshold(**rule)
        return cls(stored["sentence"], stored["source"], stored["about"], rule)
