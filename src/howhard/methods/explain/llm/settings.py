"""The options that steer a language model's search for hypotheses."""

from dataclasses import dataclass
from typing import Literal, get_args

from howhard.errors import InputError

Kind = Literal["group", "pair"]
Mix = Literal["group", "pair", "mixed"]
Strength = Literal["small", "large", "mixed"]

MAX_ROUNDS = 200
MAX_CANDIDATES = 1000
MAX_PER_CALL = 100
LABELS_PER_CALL = 60


@dataclass(frozen=True)
class Search:
    """How hypotheses are proposed. `explain` describes each field."""

    rounds: int = 30
    contrast: Mix = "mixed"
    contrast_strength: Strength = "mixed"
    candidates: int = 60

    def __post_init__(self) -> None:
        check_range("--rounds", self.rounds, MAX_ROUNDS)
        check_range("--candidates", self.candidates, MAX_CANDIDATES)
        _check_choice("--contrast", self.contrast, get_args(Mix))
        _check_choice("--contrast-strength", self.contrast_strength, get_args(Strength))

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The kinds of contrast to draw."""
        return ("group", "pair") if self.contrast == "mixed" else (self.contrast,)


def check_range(option: str, value: int, most: int) -> None:
    """Refuse anything but a whole number from 1 to `most`."""
    if value not in range(1, most + 1):
        raise InputError(f"{option} is {value!r}. Give a whole number from 1 to {most:,}.")


def _check_choice(option: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{option} is {value!r}. Choose from {', '.join(choices)}.")
